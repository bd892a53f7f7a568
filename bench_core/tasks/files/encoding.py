"""Any text file as UTF-8."""

import codecs

from bench_core.errors import InputError

_ENCODINGS = ["utf_16", "utf_16_be", "utf_16_le", "utf_32", "cp932", "gb18030", "cp949", "cp950"]
_ENCODINGS += [f"cp125{page}" for page in range(7)]
_FIX = 'Save it as UTF-8 (in Excel, "CSV UTF-8").'


def as_utf8(data: bytes, name: str) -> tuple[bytes, list[str]]:
    """The text without a byte-order mark, and a note if it was in another encoding."""
    notes = []
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        if not data[: error.start].isascii():
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{name} mixes encodings: line {line} is not UTF-8, as those above are. Retype it."
            ) from None
        text = None
    if text is None or "\x00" in text.rstrip("\x00"):
        from charset_normalizer import from_bytes

        # Short files fit several equally well, and then Windows-1252 is by far the likeliest.
        fits = from_bytes(
            data, cp_isolation=_ENCODINGS, threshold=0.5, preemptive_behaviour=False, enable_fallback=False
        )
        best = min(
            fits, key=lambda fit: (fit.chaos, -fit.coherence, "cp1252" not in fit.could_be_from_charset), default=None
        )
        if best is None or "\x00" in (text := str(best)):
            raise InputError(f"{name} is not a text file, or its encoding cannot be told. {_FIX}")
        if not best.encoding.startswith("utf"):
            page = "cp1252" if "cp1252" in best.could_be_from_charset else best.encoding
            word = next((word for word in text.replace(",", " ").split() if not word.isascii()), "")[:30]
            notes.append(f"The file was read as {page}. If '{word}' is misspelt, that was misjudged. {_FIX}")
    # Joined files carry a mark at each seam, and old Windows tools end a file with Ctrl-Z.
    plain = text.encode().removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return plain.rstrip(b"\x1a\x00"), notes
