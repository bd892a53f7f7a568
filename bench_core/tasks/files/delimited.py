"""CSV and its relatives: commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice

from bench_core.errors import InputError
from bench_core.tasks.files import limits
from bench_core.tasks.files.table import HEADER_SEARCH_ROWS, Table, find_header, table_from_grid

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(rb'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_GUARD = re.compile(r"\A'(?=\s*[=+\-@＝＋－＠]|[\t\r\n])")
"""The apostrophe with which a run's own `results.csv` keeps text from being a formula."""
_SAMPLE_BYTES = 200_000


def read_delimited(data: bytes, name: str, mapped: Collection[str], header_row: int | None) -> Table:
    # The setting is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    if declared := _SEPARATOR_LINE.match(data):
        separator, data = declared[1].decode("latin-1"), data[declared.end() :]
    else:
        sample = data.lstrip()[:_SAMPLE_BYTES].decode(errors="ignore")
        separator = max(_SEPARATORS, key=lambda candidate: _fit(sample, candidate, mapped))
    _check_shape(data, name, separator)
    try:
        grid = _grid(data, name, separator, quoted=True)
    except _QuoteError:
        if separator == "\t" and not data.lstrip().startswith(b'"'):
            # Most programs that write tabs quote nothing, so there a quotation mark is part of the text.
            grid = _grid(data, name, separator, quoted=False)
        else:
            padding = rb'(?<=[^"]") +(?=[\r\n%s]|\Z)' % re.escape(separator.encode())
            grid = _grid(re.sub(padding, b"", data), name, separator, quoted=True)
    return table_from_grid(name, grid, mapped, header_row)


class _QuoteError(InputError):
    pass


def _fit(sample: str, separator: str, mapped: Collection[str]) -> tuple[int, bool, bool, float, int]:
    """How well a separator explains the first rows: by known names, then by rows as wide as their header."""
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    grid = list(islice(filter(None, rows), HEADER_SEARCH_ROWS))
    if not grid:
        return 0, False, False, 0, 0
    position, known = find_header(grid, mapped)
    width = len(grid[position])
    # Under the wrong separator, a quoted cell is torn apart and leaves its doubled quotes behind.
    is_whole = not any('""' in cell for cells in grid for cell in cells)
    return (
        known,
        width > 1,
        is_whole,
        sum(len(cells) == width for cells in grid[position:]) / len(grid[position:]),
        width,
    )


def _check_shape(data: bytes, name: str, separator: str) -> None:
    ending, between = b"\n" if b"\n" in data else b"\r", separator.encode()
    if data.count(ending) > limits.MAX_ROWS or data.count(between) > limits.MAX_VALUES:
        marks = limits.marks_outside_quotes(data, ending + between)
        limits.check_limit(name, marks.count(ending), limits.MAX_ROWS, "rows")
        limits.check_limit(name, len(marks), limits.MAX_VALUES, "cells")


def _grid(data: bytes, name: str, separator: str, *, quoted: bool) -> list[list[str]]:
    # Windows programs that translate line ends twice leave CR CR LF.
    text = io.TextIOWrapper(io.BytesIO(data.replace(b"\r\r\n", b"\n")), encoding="utf-8")
    rows = csv.reader(text, delimiter=separator, quotechar='"' if quoted else None, skipinitialspace=True, strict=True)
    grid: list[list[str]] = []
    try:
        grid.extend(islice(rows, limits.MAX_ROWS + 1))
    except csv.Error as error:
        where = f"{name}, row {len(grid) + 1}"
        if "field limit" in str(error):
            raise InputError(
                f"{where}: a cell has more than {limits.MAX_CELL_CHARACTERS:,} characters, which is the limit."
            ) from None
        raise _QuoteError(
            f"{where}: a quotation mark opens a cell but does not close it at the cell's end. "
            'Put the whole cell in quotes, and write each quotation mark inside it twice ("").'
        ) from None
    limits.check_limit(name, len(grid), limits.MAX_ROWS, "rows")
    if grid and grid[0][:2] == ["run_id", "task_id"]:
        return [[_GUARD.sub("", cell) for cell in cells] for cells in grid]
    if b'="' in data:
        return [[_without_text_formula(cell) for cell in cells] for cells in grid]
    return grid


def _without_text_formula(cell: str) -> str:
    """`="00420"` is how exporters stop Excel from dropping the zeros."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2 else cell
