"""A first look at a file, from which a user can correct how its columns are read."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.errors import InputError
from bench_core.secrets import hide_in_details
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import Layout
from bench_core.tasks.files.formats import read_tables
from bench_core.tasks.files.marks import Marks
from bench_core.tasks.files.redacting import is_production_log
from bench_core.tasks.files.roles import Purpose, layout_of
from bench_core.tasks.files.shapes import adapted
from bench_core.tasks.files.table import Table
from bench_core.text import excerpt

_CELL_CHARACTERS = 300
_ROWS_SAMPLED = 50


@dataclass(frozen=True, slots=True)
class Preview:
    columns: list[str]
    rows: list[dict[str, str]]
    """The first rows, as short text."""
    row_count: int
    mapping: dict[str, str]
    """Every column's field, one of FIELDS. Corrected or not, it can be given to `read_tasks` or `read_outputs`."""
    has_outputs: bool
    """Whether the file holds a system's outputs, and so can be graded."""
    notes: list[str]
    problems: list[str]
    """What the mapping must settle before the file can be read."""
    undecided: list[str]
    """The columns that could be read in two ways. They are slices in `mapping` until someone chooses."""
    decisions: list[str]
    """The roles that were decided from the cells, each with its reason."""
    marks: list[str]
    """How the marks in the label column are read."""
    may_be_outputs: bool
    """Whether it was read as tasks, and could as well be read as recorded outputs, as a file of whole chats can."""
    is_production_log: bool


def preview(
    path: str | Path,
    mapping: Mapping[str, str] | None = None,
    limit: int = 20,
    options: DatasetOptions = WHOLE,
    *,
    as_outputs: bool = False,
) -> Preview:
    """Works whatever the columns are called. Raises InputError only for a file that holds no readable table."""
    path = Path(path)
    mapping = mapping or {}
    written = list(read_tables(path, path.name, mapping, options))
    samples = [deepcopy(replace(table, rows=table.rows[:_ROWS_SAMPLED])) for table in written]
    tables = [adapted(table, mapping, outputs=as_outputs) for table in written]
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    if not columns:
        raise InputError(f"{path.name} is empty: it has no columns.")
    may_be_outputs = not as_outputs and _gains_outputs(tables, samples, mapping)
    if as_outputs or may_be_outputs:
        layout = layout_of(tables, mapping, Purpose(outputs=as_outputs))
    else:
        layout = _likeliest_layout(tables, mapping)
    label = layout.column("label")
    first = [row for table in tables for _, row in table.rows[:limit]][:limit]
    unread = [f"Row {number}: {message}" for table in tables for number, message in table.problems[:limit]]
    return Preview(
        columns=columns,
        rows=[{column: _shown(column, row.get(column)) for column in columns} for row in first],
        row_count=sum(len(table.rows) for table in tables),
        mapping=layout.fields,
        has_outputs=layout.has_outputs,
        notes=[note for table in tables for note in table.notes] + unread,
        problems=[*layout.problems, *(question.text for question in layout.questions)],
        undecided=list(dict.fromkeys(column for question in layout.questions for column in question.columns)),
        decisions=layout.notes,
        marks=Marks(row.get(label) for table in tables for _, row in table.rows).notes(label) if label else [],
        may_be_outputs=may_be_outputs,
        is_production_log=any(map(is_production_log, tables)),
    )


def _gains_outputs(as_tasks: list[Table], samples: list[Table], mapping: Mapping[str, str]) -> bool:
    """Tell whether a file that has no outputs when it is read as tasks has them when it is read to be graded."""
    as_outputs = [adapted(sample, mapping, outputs=True) for sample in samples]
    has_column = [any("actual_output" in table.columns for table in tables) for tables in (as_tasks, as_outputs)]
    return has_column == [False, True] and not layout_of(as_tasks, mapping, Purpose()).has_outputs


def _likeliest_layout(tables: list[Table], mapping: Mapping[str, str]) -> Layout:
    """Nobody has said yet whether the file is to be run or graded. It holds outputs if it has a reference besides."""
    as_tasks = layout_of(tables, mapping, Purpose())
    if as_tasks.has_outputs:
        return as_tasks
    as_outputs = layout_of(tables, mapping, Purpose(outputs=True, is_tentative=True))
    has_reference = as_outputs.column("expected_output") or as_outputs.column("references")
    if as_outputs.has_outputs and has_reference and not as_outputs.problems:
        return as_outputs
    # A choice among several outputs is worth asking for. One column of unknown use may as well stay a label.
    has_rival_outputs = any(each.field == "actual_output" and len(each.columns) > 1 for each in as_outputs.questions)
    if as_outputs.questions and (as_tasks.questions or (has_reference and has_rival_outputs)):
        return as_outputs
    return as_tasks


def _shown(column: str, value: object) -> str:
    (value,) = hide_in_details({column: value}).values()
    return excerpt(value if isinstance(value, str) else cells.text(value), _CELL_CHARACTERS)
