"""Any text file as UTF-8."""

from collections import Counter

from bench_core.errors import InputError
from bench_core.language.encodings import detected_encoding

_MOST_LETTERS_SHOWN = 40
_FIX = 'Choose the encoding (--encoding NAME), or save the file as UTF-8 (in Excel, "CSV UTF-8").'


def as_utf8(data: bytes, name: str, encoding: str | None = None) -> tuple[bytes, list[str]]:
    """Return the text without byte-order marks and NULs, and notes on what was assumed about it."""
    # Old Windows tools end a file with Ctrl-Z.
    chosen = encoding or detected_encoding(data.removesuffix(b"\x1a"))
    try:
        text = data.decode(chosen).rstrip("\x1a\x00")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name} is not a text file in {chosen}: line {line} cannot be read. {_FIX}") from None
    notes = []
    if not encoding and not chosen.startswith("utf") and not text.isascii():
        notes.append(
            f"The file was read as {chosen}, which gives {_letters(text)}. If any is wrong, the guess was. {_FIX}"
        )
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        notes.append(f"NUL characters were left out. The first is in line {line}.")
    # Joined files carry a mark at each seam.
    return text.replace("\x00", "").removeprefix("\ufeff").replace("\n\ufeff", "\n").encode(), notes


def _letters(text: str) -> str:
    """List the distinct characters outside ASCII. A wrong encoding spoils some letters and leaves others right."""
    counts = Counter(text)
    found = [character for character, _ in counts.most_common() if character.isprintable() and not character.isascii()]
    return " ".join(sorted(found[:_MOST_LETTERS_SHOWN])) or "no letter outside ASCII"
