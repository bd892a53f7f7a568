"""Which encoding a text file was saved in."""

import codecs

import chardet

ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
}
"""The encodings that spreadsheets and editors save in. A user may also name any other that Python knows."""
_DETECTED = (*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32")


def detected_encoding(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_DETECTED, no_match_encoding=None)
    return codecs.lookup(found["encoding"] or "utf-8").name
