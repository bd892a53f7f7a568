"""Tables as CSV and xlsx in which text stays text: no cell is ever a live formula."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*%?")
_LONGEST_XLSX_CELL = 32_767
_MOST_XLSX_ROWS = 1_048_575
_AS_THEY_ARE = (type(None), bool, int)
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def csv_row(values: Iterable[Any]) -> list[Any]:
    """Return the values as safe CSV cells. Most are empty, a number or a plain word, and skip the slower check."""
    return [
        value
        if (kind := type(value)) in _AS_THEY_ARE
        or (kind is str and value[:1].isalnum())
        or (kind is float and not math.isnan(value))
        else _csv_cell(_plain(value))
        for value in values
    ]


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, (dict, list)):
        return _as_json(value) if value else "{}" if isinstance(value, dict) else "[]"
    return None if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)) else value


def _csv_cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. A bare number such as -5 needs none."""
    if isinstance(value, str) and _FORMULA_START.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def _rows(table: pd.DataFrame) -> Iterable[Sequence[Any]]:
    yield [str(name) for name in table.columns]
    yield from table.astype(object).itertuples(index=False, name=None)


def to_csv(table: pd.DataFrame) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_row, _rows(table)))
    return text.getvalue()


def to_xlsx(table: pd.DataFrame) -> bytes:
    """Return the table as a workbook. What Excel cannot hold in one cell or sheet continues in the next."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)

    def cell(sheet: Any, value: Any) -> Any:
        if isinstance(value, int) and abs(value) >= 10**15:  # Excel would round away its last digits.
            value = str(value)
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # openpyxl takes a leading = for a formula.
        return text

    fitted = _in_short_cells(table)
    for number, start in enumerate(range(0, max(1, len(fitted)), _MOST_XLSX_ROWS), 1):
        sheet = book.create_sheet("results" if number == 1 else f"results ({number})")
        for row in _rows(fitted.iloc[start : start + _MOST_XLSX_ROWS]):
            sheet.append([cell(sheet, value) for value in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _in_short_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table in plain values. A text that is too long for a cell goes on in columns such as "Output (2)"."""
    names, columns = [], []
    for name, column in table.items():
        values = [_plain(value) for value in column.astype(object)]
        longest = max((len(value) for value in values if isinstance(value, str)), default=0)
        names.append(name)
        columns.append([value[:_LONGEST_XLSX_CELL] if isinstance(value, str) else value for value in values])
        for part, start in enumerate(range(_LONGEST_XLSX_CELL, longest, _LONGEST_XLSX_CELL), 2):
            names.append(f"{name} ({part})")
            end = start + _LONGEST_XLSX_CELL
            columns.append([value[start:end] if isinstance(value, str) else None for value in values])
    return pd.DataFrame(dict(enumerate(columns)), dtype=object).set_axis(names, axis="columns")
