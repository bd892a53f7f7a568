"""Print how much labelled personal data is redacted, how much else changes, and how fast that is.

    python -m benchmarks.redaction LABELLED.jsonl [--names] [--half tuning] [--plain FILE...] [--conversations N]

Each labelled row has a `text` and its `spans`, each with a `kind` and a `value`. The rules were tuned on the rows at
even places, counted from 0. A `--plain` file holds recorded outputs, whose changed rows are counted.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from bench_core.config.redaction import RedactSettings
from bench_core.personal_data import Redactor
from bench_core.personal_data.placeholders import PLACEHOLDER

KINDS = (
    *("CREDIT_CARD", "EMAIL_ADDRESS", "IBAN_CODE", "IP_ADDRESS", "PHONE_NUMBER", "US_SSN", "US_DRIVER_LICENSE"),
    *("PERSON", "STREET_ADDRESS"),
)
NO_PERSONAL_DATA = "Sentences with none of these"
_HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def is_gone(value: str, text: str, redacted: str) -> bool:
    """A value is gone if no word or group of digits of it is left, beyond those that the rest of the text has."""
    words = set(re.findall(r"\w{2,}", value))
    left = Counter(re.findall(r"\w{2,}", PLACEHOLDER.sub(" ", redacted)))
    elsewhere = Counter(re.findall(r"\w{2,}", text.replace(value, " ")))
    return value not in redacted and all(left[word] <= elsewhere[word] for word in words)


def measure(redactor: Redactor, rows: Sequence[dict[str, Any]]) -> dict[str, list[bool]]:
    """Return, for each kind, whether each value went, and for the sentences with none, whether each changed."""
    outcomes: dict[str, list[bool]] = {kind: [] for kind in (*KINDS, NO_PERSONAL_DATA)}
    for row in rows:
        redacted = redactor.text(row["text"])
        spans = [span for span in row["spans"] if span["kind"] in KINDS]
        for span in spans:
            outcomes[span["kind"]].append(is_gone(span["value"], row["text"], redacted))
        if not spans:
            outcomes[NO_PERSONAL_DATA].append(redacted != row["text"])
    return outcomes


def conversation(number: int, chance: random.Random) -> dict[str, Any]:
    """Return a scripted support chat with an order id. One in five also has an email address and a phone number."""
    order = chance.randrange(10**7, 10**8)
    contact = f" Write to pat{number}@example.com or call 415-555-{number % 10_000:04}." if number % 5 == 0 else ""
    said = [
        (
            "system",
            "You are the support assistant of an online shop. Be brief and polite, and follow the refund policy.",
        ),
        ("user", f"Hello, I bought a pair of boots {number % 28 + 2} days ago, and one of them has a broken zip."),
        ("assistant", "I am sorry to hear that. Could you tell me your order number, so that I can look it up?"),
        ("user", f"It is order {order}. I would like my money back rather than another pair.{contact}"),
        ("assistant", f"Thank you. I have refunded ${number % 200}.99 for order {order}. It will arrive in 3-5 days."),
    ]
    return {
        "conversation_id": f"chat-{number}",
        "timestamp": f"2025-03-{number % 28 + 1:02}T{number % 24:02}:{number % 60:02}:{number % 59:02}Z",
        "topic": "refunds",
        "customer_id": f"C{chance.randrange(10**6):06}",
        "messages": [{"role": role, "content": content} for role, content in said],
    }


def _read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def _print_speed(workspace: Path, settings: RedactSettings, count: int) -> None:
    chance = random.Random(0)
    rows = [conversation(number, chance) for number in range(count)]
    for columns in ([], ["customer_id"]):
        start = process_time()
        Redactor(workspace, settings.model_copy(update={"columns": columns})).rows(rows)
        print(f"Marked columns {columns}: {count / (process_time() - start):,.0f} conversations a CPU second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--names", action="store_true")
    parser.add_argument("--half", choices=_HALVES)
    parser.add_argument("--plain", type=Path, nargs="*", default=[])
    parser.add_argument("--conversations", type=int, default=0)
    options = parser.parse_args()
    settings = RedactSettings(names=options.names)
    with TemporaryDirectory() as folder:
        redactor = Redactor(Path(folder), settings)
        for half in [options.half] if options.half else _HALVES:
            for kind, marks in measure(redactor, _read(options.labelled)[_HALVES[half]]).items():
                print(f"{half}: {kind}: {sum(marks)} of {len(marks)}")
        for path in options.plain:
            rows = _read(path)
            print(f"{path.name}: {sum(redactor.row(row) != row for row in rows):,} of {len(rows):,} rows change")
        if options.conversations:
            _print_speed(Path(folder), settings, options.conversations)


if __name__ == "__main__":
    main()
