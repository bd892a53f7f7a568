"""Excel workbooks: every visible sheet that has a question column, with cells as the sheet shows them."""

import re
import warnings
import zipfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from bench_core.config.datasets import DatasetOptions
from bench_core.errors import InputError, suggest
from bench_core.tasks.files import limits
from bench_core.tasks.files.cell_formats import shown
from bench_core.tasks.files.cells import ErrorCell
from bench_core.tasks.files.columns import can_ask
from bench_core.tasks.files.table import Table, table_from_grid

MAX_COMPRESSION = 200
"""Real sheets shrink some 5 to 30 times."""

_BLOCK_BYTES = 4 * limits.MEGABYTE
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}[0-9]{1,7}:[A-Z]{1,3}[0-9]{1,7})"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]{1,3}[0-9]{1,7})"(?: s="[0-9]+")?(?: t="n")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


@dataclass(slots=True)
class _Marks:
    """What openpyxl's streaming reader does not report about a sheet."""

    merged: set[str] = field(default_factory=set)
    uncalculated: set[str] = field(default_factory=set)


def read_workbook(path: Path, name: str, mapped: Collection[str], options: DatasetOptions) -> list[Table]:
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of the styles and extensions that it leaves out.
            marks = _scan(zipfile.ZipFile(file), name)
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            tables = {}
            for sheet in _chosen(book.worksheets, options.sheet, name) or sheets:
                title = f"{name}, sheet '{sheet.title}'" if len(sheets) > 1 else name
                grid = _grid(sheet, marks[sheet._worksheet_path], title)
                tables[sheet.title] = table_from_grid(title, grid, mapped, options.header_row)
    except InputError:
        raise
    except Exception as error:  # A damaged archive can fail anywhere in zipfile, the XML parser or openpyxl.
        raise InputError(f"{name} is not a readable Excel workbook ({error}). Save it again as .xlsx or CSV.") from None
    return _task_sheets(tables, mapped) or [Table(name, [], [])]


def sheet_names(path: Path) -> list[str]:
    """The visible ones. Empty for a file that is not a readable workbook, which `read_workbook` then explains."""
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            _scan(zipfile.ZipFile(file), path.name)
            return [
                sheet.title
                for sheet in load_workbook(file, read_only=True).worksheets
                if sheet.sheet_state == "visible"
            ]
    except Exception:
        return []


def _chosen(sheets: list[Any], title: str | None, name: str) -> list[Any]:
    found = [sheet for sheet in sheets if title and sheet.title.strip().casefold() == title.strip().casefold()]
    if title and not found:
        raise InputError(f"{name} has no sheet '{title}'. {suggest(title, [sheet.title for sheet in sheets])}")
    return found


def _task_sheets(tables: dict[str, Table], mapped: Collection[str]) -> list[Table]:
    filled = {title: table for title, table in tables.items() if table.rows or table.problems}
    chosen = [
        title for title, table in filled.items() if any(column in mapped or can_ask(column) for column in table.columns)
    ] or sorted(filled, key=lambda title: -len(filled[title].rows) * len(filled[title].columns))[:1]
    if len(filled) > 1:
        filled[chosen[0]].notes.append(f"Of {len(filled)} sheets, these were read: {', '.join(chosen)}.")
    return [filled[title] for title in chosen]


def _scan(archive: zipfile.ZipFile, name: str) -> dict[str, _Marks]:
    """Check the archive against the limits, by streaming it, before anything is built from it."""
    parts = archive.infolist()
    limits.check_limit(name, len(parts), limits.MAX_FOLDER_FILES, "parts")
    unpacked = sum(part.file_size for part in parts)
    limits.check_size(name, unpacked, limits.MAX_UNPACKED_BYTES, " unpacked")
    if unpacked > max(_BLOCK_BYTES, MAX_COMPRESSION * sum(part.compress_size for part in parts)):
        raise InputError(
            f"{name} unpacks to over {MAX_COMPRESSION} times its size, which is the limit. Save it as CSV."
        )
    marks = {part.filename: _Marks() for part in parts}
    rows = cells = 0
    for part in parts:
        with archive.open(part) as stream:
            tail = b""
            while block := stream.read(_BLOCK_BYTES):
                if not tail and b"<!DOCTYPE" in block and part.filename.endswith((".xml", ".rels")):
                    raise InputError(f"{name} declares XML entities, which no spreadsheet does. Save it again.")
                rows += block.count(b"<row")
                cells += block.count(b"<c") + block.count(b"<si>")
                limits.check_limit(name, rows, limits.MAX_ROWS, "rows")
                limits.check_limit(name, cells, limits.MAX_VALUES, "cells")
                text, tail = tail + block, block[-10_000:]
                marks[part.filename].merged.update(found.decode() for found in _MERGED.findall(text))
                if b"<f>" in text:
                    marks[part.filename].uncalculated.update(found.decode() for found in _UNCALCULATED.findall(text))
    return marks


def _grid(sheet: Any, marks: _Marks, name: str) -> list[list[str]]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    grid: list[list[str]] = []
    count = 0
    for row in sheet.iter_rows():
        count += len(row)
        limits.check_limit(name, count, limits.MAX_VALUES, "cells")
        limits.check_limit(name, len(grid) + 1, limits.MAX_ROWS, "rows")
        grid.append([_text(cell, marks) for cell in row])
    for merged in marks.merged:
        column, top, _, bottom = range_boundaries(merged)
        # A cell merged downwards, such as one category over its questions, belongs to each of those rows.
        if top <= len(grid) and column <= len(grid[top - 1]):
            count += bottom - top
            limits.check_limit(name, count, limits.MAX_VALUES, "cells")
            for cells in filter(any, grid[top:bottom]):
                cells.extend([""] * (column - len(cells)))
                cells[column - 1] = grid[top - 1][column - 1]
    width = max(map(len, grid[:100]), default=0)
    return [cells + [""] * (width - len(cells)) for cells in grid[:100]] + grid[100:]


def _text(cell: Any, marks: _Marks) -> str:
    if cell.value is None:
        missing = marks.uncalculated and getattr(cell, "coordinate", None) in marks.uncalculated
        return ErrorCell("a formula with no saved result") if missing else ""
    if cell.data_type == "e":
        return ErrorCell(cell.value)
    return unescape(cell.value) if isinstance(cell.value, str) else shown(cell.value, cell.number_format or "General")
