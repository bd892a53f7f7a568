"""Visit every text of a row, with what is known of its surroundings, and build the row again."""

import json
import re
from collections.abc import Callable
from typing import Any

from bench_core.errors import InputError
from bench_core.personal_data.cues import Surroundings
from bench_core.safe_yaml import MAX_DEPTH

Change = Callable[[str, Surroundings], str]

_SAID = frozenset({"content", "text", "input_text", "actual_output"})
_END_OF_A_MESSAGE = 200
_STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*["\d])')
_JSON_SCALAR = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+")(?P<is_key>\s*:)?|-?\d[\d.eE+-]*')
_ENCODED_FILE = re.compile(r"data:[\w/.+-]+;base64,[A-Za-z0-9+/=]+|(?=\d*[A-Za-z])[A-Za-z0-9+/]{2000,}=*")
KEY = Surroundings("()")
"""The surroundings of an object's key."""


class Walk:
    """One pass over a row. A whole number is passed as its digits, and stays a number unless those change.

    All that lies under a marked field is given that field's name, whatever its own key is.
    """

    def __init__(self, change: Change, is_marked: Callable[[str], bool]) -> None:
        self._change, self._is_marked = change, is_marked
        self._previous_message = ""

    def value(self, value: Any, field: str = "", depth: int = 0) -> Any:
        if isinstance(value, str):
            return self._text(value, field, depth)
        if depth > MAX_DEPTH:
            raise InputError(f"values are nested more than {MAX_DEPTH} levels deep, which is the limit.")
        if isinstance(value, dict):
            marked = field if self._is_marked(field) else ""
            return {
                self._change(str(key), KEY): self.value(item, marked or str(key), depth + 1)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(item, field, depth + 1) for item in value]
        if type(value) is int or (type(value) is float and value.is_integer()):
            digits = str(int(value))
            changed = self._change(digits, Surroundings(field))
            return value if changed == digits else changed
        return value

    def _text(self, text: str, field: str, depth: int) -> str:
        if len(text) > 100 and _ENCODED_FILE.fullmatch(text):
            return text
        if depth <= MAX_DEPTH and _STARTS_AS_JSON.match(text) and _is_json(text):
            changed = self._json(text, field, depth)
        elif field in _SAID:
            changed = self._change(text, Surroundings(field, self._previous_message))
            self._previous_message = text[-_END_OF_A_MESSAGE:]
        else:
            changed = self._change(text, Surroundings(field))
        # A reader may have given a subclass of str, which keeps a number's spelling.
        return text if changed == text else changed

    def _json(self, text: str, field: str, depth: int) -> str:
        """Change the values in JSON that is written as text, such as a tool's arguments. It stays valid JSON."""
        marked = field if self._is_marked(field) else ""

        def scalar(match: re.Match[str]) -> str:
            nonlocal field
            written = match["string"] or match[0]
            value = json.loads(written, strict=False) if match["string"] else written
            if match["is_key"]:
                field, changed = marked or value, self._change(value, KEY)
            else:
                changed = self._text(value, field, depth + 1)
            if changed == value:
                return match[0]
            return json.dumps(changed, ensure_ascii=False) + (match["is_key"] or "")

        return _JSON_SCALAR.sub(scalar, text)


def texts_in(value: Any, is_marked: Callable[[str], bool] = lambda field: False) -> list[tuple[str, Surroundings]]:
    """Return every text and whole number in a JSON value, in order."""
    texts = []

    def collect(text: str, surroundings: Surroundings) -> str:
        texts.append((text, surroundings))
        return text

    Walk(collect, is_marked).value(value)
    return texts


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True
