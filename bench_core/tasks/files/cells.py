"""One cell as the type that its field needs. A value reads the same from a CSV cell as from JSON or YAML."""

import ast
import json
import math
import re
import unicodedata
import warnings
from typing import Any

from bench_core.errors import InputError
from bench_core.safe_yaml import Spelled, typed
from bench_core.tasks.files.documents import parse_json
from bench_core.tasks.files.limits import MAX_CELL_CHARACTERS
from bench_core.text import excerpt

_TRUE = frozenset({"true", "yes", "y", "t", "1", "1.0", "pass", "passed", "correct", "right", "wahr", "vrai"})
_FALSE = frozenset({"false", "no", "n", "f", "0", "0.0", "fail", "failed", "incorrect", "wrong", "falsch", "faux"})
_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "\\n"})
_THOUSANDS = re.compile(
    r"[1-9][0-9]{0,2}(?:(?:[ \xa0\u202f'][0-9]{3})+|(?:,[0-9]{3}){2,}|(?:,[0-9]{3})+(?=\.))(?:[.,][0-9]+)?"
)
_DOTTED_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:(?:\.[0-9]{3})+,[0-9]+|(?:\.[0-9]{3}){2,})")
_AMBIGUOUS_COMMA = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_PYTHON_TEXT = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_MAX_PYTHON_LITERAL = 200_000


class ErrorCell(str):
    """A spreadsheet cell that shows an error, such as `#REF!`, in place of a value."""


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_missing(value: Any) -> bool:
    """Blank, or a placeholder such as `N/A`. For numbers and verdicts: in an answer, `NA` is sodium."""
    return is_blank(value) or (isinstance(value, str) and value.strip().lower() in _MISSING)


def bounded(cell: str) -> str:
    if len(cell) > MAX_CELL_CHARACTERS:
        raise InputError(f"the cell has more than {MAX_CELL_CHARACTERS:,} characters, which is the limit.")
    return cell


def text(value: Any) -> str:
    """Trimmed, with accents composed: macOS stores `é` as two characters, and it must equal the usual one."""
    if type(value) is str:
        return unicodedata.normalize("NFC", bounded(value).strip())
    if isinstance(value, ErrorCell):
        raise InputError(f"the cell holds {value}. Recalculate and save the workbook, or type the value.")
    if isinstance(value, Spelled):
        return str(value)
    return "" if value is None else json.dumps(typed(value), ensure_ascii=False)


def name(value: Any) -> str:
    """An id, a category or a model's name: one value, never a list."""
    if isinstance(value, dict | list):
        raise InputError(f"expected one value, not {excerpt(text(value), 40)}.")
    return text(value).replace("\xa0", " ")


def as_given(value: Any) -> Any:
    """A value with its own type, unless that would respell it, as it would version 1.10 or the code +44."""
    if isinstance(value, Spelled) and not isinstance(value.value, bool) and repr(value.value) != value:
        return str(value)
    return typed(value)


def structure(value: Any) -> Any:
    """The list or mapping that a cell spells out, in JSON or as pandas writes one. Any other value is unchanged."""
    if not isinstance(value, str):
        return value
    cell = value.strip()
    if not cell.startswith(("[", "{")):
        return value
    try:
        return parse_json(cell)
    except json.JSONDecodeError:
        return _python_literal(cell)
    except InputError:
        raise
    except ValueError:
        return value


def json_value(value: Any) -> Any:
    """A list or mapping, which a cell must spell correctly."""
    parsed = structure(value)
    if not isinstance(parsed, dict | list):
        raise InputError(f"expected a JSON list or object, not '{excerpt(text(value), 60)}'.")
    return parsed


def texts(value: Any) -> list[str]:
    """A list, or a cell with `|` or line breaks between its items. A comma is part of the text."""
    parsed = structure(value)
    if isinstance(parsed, dict) and "text" in parsed:
        parsed = parsed["text"]
    if isinstance(parsed, list):
        return [text(item["text"] if isinstance(item, dict) and "text" in item else item) for item in parsed]
    cell = text(value)
    if cell.startswith(('["', "['")) and not isinstance(parsed, dict):
        raise InputError(f'\'{excerpt(cell, 60)}\' starts as a list but is not valid JSON. Write ["a", "b"] or a|b.')
    parts = [part.strip() for part in cell.split("|" if "|" in cell else "\n")]
    # A bar at the start is notation, as in |x|.
    return [part for part in parts if part] if parts[0] else [cell]


def is_boolean(word: str) -> bool:
    return word.lower() in _TRUE or word.lower() in _FALSE


def boolean(value: Any) -> bool:
    word = text(value).lower()
    if word not in _TRUE and word not in _FALSE:
        raise InputError(f"'{excerpt(word, 40)}' is neither true nor false. Write true or false, yes or no, 1 or 0.")
    return word in _TRUE


def number(value: Any) -> float:
    """A number that cannot be negative, with a decimal point or a decimal comma."""
    cell = text(value).removeprefix("$")
    if _AMBIGUOUS_COMMA.fullmatch(cell):
        raise InputError(f"'{cell}' could be {cell.replace(',', '')} or {cell.replace(',', '.')}. Write one of those.")
    if _DOTTED_THOUSANDS.fullmatch(cell):
        cell = cell.replace(".", "")
    elif _THOUSANDS.fullmatch(cell):
        cell = re.sub(r"[ \xa0\u202f']", "", cell.replace(",", "") if "." in cell or cell.count(",") > 1 else cell)
    try:
        result = float(cell.replace(",", "."))
    except ValueError:
        result = math.nan
    if not 0 <= result < 2**53:
        raise InputError(f"expected a number, 0 or more, not '{excerpt(text(value), 40)}'.")
    return result


def whole_number(value: Any) -> int:
    cell = text(value)
    result = number(cell.replace(",", "") if _AMBIGUOUS_COMMA.fullmatch(cell) else cell)
    if not result.is_integer():
        raise InputError(f"expected a whole number, not '{cell}'.")
    return int(result)


def _python_literal(cell: str) -> Any:
    if len(cell) > _MAX_PYTHON_LITERAL:
        return cell
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of backslashes that are not escapes.
            # NumPy prints ['a' 'b'], which Python would join into one text.
            if _PYTHON_TEXT.sub("", cell).split() in (["[", "]"], ["[]"]):
                return [ast.literal_eval(item) for item in _PYTHON_TEXT.findall(cell)]
            return json.loads(json.dumps(ast.literal_eval(cell), allow_nan=False))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell
