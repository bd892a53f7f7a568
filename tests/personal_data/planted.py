"""A card number to plant, and the places in which it must not turn up."""

import re
import zipfile
from pathlib import Path

from tests.support import stored_bytes

CARD = "4012 8888 8888 1881"
_ANY_SPELLING = re.compile(rb"4012\D{0,3}8888\D{0,3}88")


def holds_the_card(data):
    return bool(_ANY_SPELLING.search(data if isinstance(data, bytes) else str(data).encode()))


def files_with_the_card(folder="runs"):
    """Look at every byte under the folder, inside zip files too."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    found = [path for path in files if holds_the_card(stored_bytes(path))]
    for path in files:
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as bundle:
                found += [path / name for name in bundle.namelist() if holds_the_card(bundle.read(name))]
    return found


def logged_chat(number=0, **columns):
    """A conversation that has the card in every kind of field."""
    digits = CARD.replace(" ", "")
    call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": f'{{"number": {digits}}}'}}
    return {
        "conversation_id": f"chat-{number}-{digits}",
        "timestamp": "2025-03-01T10:00:00Z",
        "note": f"paid by {CARD}",
        "metadata": {"payment": {"pan": int(digits)}},
        "messages": [
            {"role": "user", "content": f"Charge {CARD} for order {48213370 + number}."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": f"charged {CARD.replace(' ', '-')}"},
            {"role": "assistant", "content": f"I charged {digits}." if number == 0 else "Done."},
        ],
    } | columns
