"""What every format is read into, and how the header is found in a grid of cells."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from string import ascii_uppercase
from typing import Any

from bench_core.errors import InputError
from bench_core.tasks.files import limits
from bench_core.tasks.files.columns import can_ask, is_known_name

HEADER_SEARCH_ROWS = 50
_SUMMARY = re.compile(r"(?:(?:grand |sub)?totals?|sum|count|average)[ :]*[0-9]* ?(?:rows?|questions?|tasks?)?", re.I)

Row = dict[str, Any]


@dataclass(slots=True)
class Table:
    name: str
    """The file, and the sheet if there are several, as messages name it."""
    columns: list[str]
    rows: list[tuple[int, Row]]
    """Each with its number as a spreadsheet or an editor shows it."""
    notes: list[str] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    """Rows that could not be read at all."""
    is_from_a_logger: bool = False
    """It came as traces, logged requests or whole chats."""


def find_header(grid: Sequence[Sequence[str]], mapped: Collection[str]) -> tuple[int, int]:
    """The header's position among any title rows, and how many of its names are known."""
    filled = [[cell.strip() for cell in cells if cell.strip()] for cells in grid[:HEADER_SEARCH_ROWS]]
    widest, lone = 0, None
    for index, names in enumerate(filled):
        known = sum(name in mapped or is_known_name(name) for name in names)
        asks = any(name in mapped or can_ask(name) for name in names)
        # A lone "Questions" may be a title above the real header.
        if asks and (known > 1 or len(names) > widest):
            if len(names) > 1:
                return index, known
            lone = index
        widest = max(widest, len(names))
    if lone is not None:
        return lone, 1
    widths = sorted(len(names) for names in filled if names)
    usual = widths[len(widths) // 2] if widths else 0
    return next((index for index, names in enumerate(filled) if len(names) >= usual), 0), 0


def table_from_grid(name: str, grid: list[list[str]], mapped: Collection[str], header_row: int | None = None) -> Table:
    """The rows under the header, without blank rows, repeated headers and footers."""
    if not any(map(_filled, grid)):
        return Table(name, [], [])
    if header_row and not any(map(_filled, grid[header_row - 1 : header_row])):
        raise InputError(f"{name}: row {header_row} is empty, so it cannot be the header.")
    start = next(index for index, cells in enumerate(grid) if _filled(cells))
    del grid[:start]
    widest = max(len(cells) - cells.count("") for cells in grid[:HEADER_SEARCH_ROWS])
    limits.check_limit(name, widest, limits.MAX_COLUMNS, "columns")
    position = header_row - start - 1 if header_row else find_header(grid, mapped)[0]
    has_header = header_row or any(map(is_known_name, grid[position]))
    implied = None if has_header else _implied_header(grid[position:])
    if implied:
        grid.insert(position, implied)
        start -= 1
    header = [" ".join(cell.split()) for cell in grid[position]]
    table = Table(name, _column_names(name, header), [])
    if implied:
        table.notes.append("There is no header. It was read as MMLU's files are: a question, its options, a letter.")
    elif position:
        table.notes.append(f"The header is in row {start + position + 1}; the rows above it were skipped.")
    end = _comments_start(grid, position, _footer_start(grid, position))
    if footer := [index + start + 1 for index in range(end, len(grid)) if _filled(grid[index])]:
        table.notes.append(f"Skipped as a footer: {row_list(footer)}.")
    remarks = []
    for index in range(position + 1, end):
        cells, number = grid[index], start + index + 1
        if not _filled(cells) or cells == grid[position]:
            continue
        if len(header) > 1 and _is_remark(cells):
            remarks.append(number)
        elif len(cells) > len(header) and _filled(cells[len(header) :]):
            fix = "Name every column, and put quotes around text that holds the separator."
            table.problems.append((number, f"it has {len(cells)} cells, but the header has {len(header)}. {fix}"))
        else:
            table.rows.append((number, dict(zip(table.columns, cells, strict=False))))
    if remarks:
        table.notes.append(f"Skipped as a comment or a ruled line: {row_list(remarks)}.")
    unnamed = {column for column, cell in zip(table.columns, header, strict=True) if not cell}
    used = {column for _, row in table.rows for column in unnamed.intersection(row) if row[column].strip()}
    table.columns = [column for column in table.columns if column not in unnamed or column in used]
    return table


def _implied_header(grid: list[list[str]]) -> list[str]:
    """The names for rows that each end in the letter of one of their options; else none."""
    rows = [cells for cells in grid if sum(bool(cell.strip()) for cell in cells) > 2]
    width = max((place for place, cell in enumerate(grid[0], 1) if cell.strip()), default=0)
    letters = list(ascii_uppercase[: max(0, width - 2)])
    fits = all("".join(cells[width - 1 :]).strip().upper() in letters for cells in rows)
    return ["question", *letters, "answer"] if rows and fits and 2 <= len(letters) <= 10 else []


def row_list(numbers: Iterable[int], limit: int = 12) -> str:
    """`row 2`, `rows 2 and 3`, `rows 2, 3, 5 and 40 more`."""
    shown = [str(number) for number in numbers]
    if len(shown) > limit:
        shown[limit:] = [f"{len(shown) - limit:,} more"]
    return f"row {shown[0]}" if len(shown) == 1 else f"rows {', '.join(shown[:-1])} and {shown[-1]}"


def _filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def _is_remark(cells: list[str]) -> bool:
    """A `# comment` alone on its line, or the rule under a Markdown table's header."""
    if len(cells) == 1:
        return cells[0].startswith("# ")
    return "---" in cells[1] and not "".join(cells).strip("-: ")


def _column_names(name: str, header: list[str]) -> list[str]:
    seen = set()
    for column in filter(None, header):
        if column in seen:
            raise InputError(f"{name}: two columns are named '{column}'. Rename or remove one.")
        seen.add(column)
    return [column or f"column {number}" for number, column in enumerate(header, 1)]


def _comments_start(grid: list[list[str]], header: int, end: int) -> int:
    """Find the sentences that stand alone under the last row, in a column that otherwise holds ids."""
    start = end
    while start - 1 > header and sum(bool(cell.strip()) for cell in grid[start - 1]) <= 1:
        start -= 1
    above = grid[max(header + 1, start - HEADER_SEARCH_ROWS) : start]
    comments = [(place, cell) for cells in grid[start:end] for place, cell in enumerate(cells) if cell.strip()]
    for place, comment in comments:
        usual = [cells[place] for cells in above if place < len(cells) and cells[place].strip()]
        if not usual or place >= len(grid[header]) or can_ask(grid[header][place]):
            return end
        are_ids = median(len(cell.split()) for cell in usual) <= 2
        if not are_ids or len(comment.split()) < 3 or len(comment) < 3 * median(map(len, usual)):
            return end
    return start


def _footer_start(grid: list[list[str]], header: int) -> int:
    """Where the data ends: before a totals row, and before lone remarks that a blank row sets apart from full rows."""
    end = index = len(grid)
    while index - 1 > header:
        index -= 1
        cells = [cell.strip() for cell in grid[index] if cell.strip()]
        if not cells:
            above = grid[index - 1]
            if index - 1 > header and sum(bool(cell.strip()) for cell in above) > 1:
                end = index
        elif _SUMMARY.fullmatch(cells[0]) and not any(map(str.isalpha, "".join(cells[1:]))) and index - 1 > header:
            end = index
        elif len(cells) > 1 or cells[0].endswith("?"):
            break
    return end
