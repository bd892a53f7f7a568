"""A production log's rows, each with its own time and id. Unlike a file of tasks, a log may hold a row twice."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from bench_core.config.datasets import DatasetOptions
from bench_core.config.monitors import DateOrder
from bench_core.errors import InputError, notices, suggest
from bench_core.schema import RecordedOutput
from bench_core.tasks.files import cells, timestamps
from bench_core.tasks.files.columns import IGNORE, PLACE, SLICE, Layout, detect_layout, is_weak_name, name_key
from bench_core.tasks.files.documents import read_json
from bench_core.tasks.files.formats import data_files, read_tables
from bench_core.tasks.files.joining import HalfAFile
from bench_core.tasks.files.reader import outputs_in
from bench_core.tasks.files.redacting import Redacting
from bench_core.tasks.files.roles.wording import hint_of
from bench_core.tasks.files.shapes import adapted
from bench_core.tasks.files.shapes.rewriting import named
from bench_core.tasks.files.table import Row, Table
from bench_core.tasks.files.timestamps import Moment

Source = Path | Sequence[Mapping[str, Any]]
"""A file or a folder, or rows in memory."""

_ID_NAMES = ("conversation_id", "request_id", "trace_id", "chat_id", "thread_id", "session_id")
_OWN_FIELDS = ("timestamp", "conversation_id")


class Logged(NamedTuple):
    output: RecordedOutput
    id: str | None
    moment: Moment | None
    model: str | None


def read_conversations(
    source: Source,
    mapping: Mapping[str, str],
    options: DatasetOptions,
    redacting: Redacting | None,
    date_order: DateOrder | None,
) -> list[Logged]:
    """Read a log. Besides the usual fields, `mapping` may name the `timestamp` and the `conversation_id`."""
    with redacting.errors() if redacting else nullcontext():
        tables = _tables(source, mapping, options)
        return [each for table in tables for each in _read(table, mapping, redacting, date_order)]


def _tables(source: Source, mapping: Mapping[str, str], options: DatasetOptions) -> Iterator[Table]:
    if not isinstance(source, Path):
        yield read_json(json.dumps(list(source), default=str).encode(), "the conversations")
        return
    for file in data_files(source) if source.is_dir() else [source]:
        yield from read_tables(file, file.name, mapping, options)


def _read(
    written: Table, mapping: Mapping[str, str], redacting: Redacting | None, date_order: DateOrder | None
) -> list[Logged]:
    if not (written.rows or written.problems):
        notices.warning("%s has no rows.", written.name)
        return []
    table = adapted(written, mapping, outputs=True)
    if missing := sorted(mapping.keys() - {*table.columns, *written.columns}):
        notices.warning("%s has no column '%s' to map. %s", table.name, missing[0], suggest(missing[0], table.columns))
    moments = _take_moments(table, written, _names_of_the_time(mapping), date_order)
    if redacting:
        redacting.table(table, written.rows)

    usual = {column: field for column, field in mapping.items() if field not in _OWN_FIELDS}
    layout = detect_layout(table.columns, usual, lambda column, shape: False, outputs=True)
    mapped_id = next((column for column, field in mapping.items() if field == "conversation_id"), None)
    id_column = mapped_id or layout.column("task_id") or named(table.columns, *_ID_NAMES)
    model_column = layout.column("model_name")
    # These keep their own names as columns, so that an alert can speak of the log's `topic`.
    for field in ("task_id", "model_name", "category", "subcategory"):
        if (column := layout.column(field)) and not (field.endswith("category") and column == field):
            usual[column] = SLICE
    if repeat_column := layout.column("repeat"):
        usual[repeat_column] = IGNORE
    if (answer_column := _lone_answer(layout)) and answer_column not in mapping:
        usual[answer_column] = "actual_output"
        notices.warning("%s: '%s' was read as the system's reply.", table.name, answer_column)

    about = []
    for place, (_, row) in enumerate(table.rows):
        about.append((_name_in(row, id_column), moments[place], _name_in(row, model_column)))
        row[PLACE] = str(place)
    table.columns.append(PLACE)
    try:
        outputs = outputs_in(table, usual | {PLACE: "task_id"}, is_redacted=redacting is not None)
    except HalfAFile:
        raise InputError(f"{table.name} has no conversation with both a user's message and a reply.") from None
    if len(outputs) > len(about):
        raise InputError(f"{table.name} has several output columns, and a monitor watches one. Map the rest to ignore.")
    return [Logged(output, *about[int(output.task.task_id)]) for output in outputs]


def _lone_answer(layout: Layout) -> str | None:
    """In a file of tasks, `answer` is the reference. In a log that has no other reply, it is what the system said."""
    column = layout.column("expected_output")
    others = [name for name, field in layout.fields.items() if field == SLICE]
    if layout.has_outputs or any(hint_of(name) in ("output", "answer") for name in others):
        return None
    return column if column and is_weak_name(column, "expected_output") else None


def _name_in(row: Row, column: str | None) -> str | None:
    return None if column is None or cells.is_missing(row.get(column)) else cells.text(row[column])


def _names_of_the_time(mapping: Mapping[str, str]) -> list[str]:
    taken = set(map(name_key, mapping))
    mapped = [column for column, field in mapping.items() if field == "timestamp"]
    return mapped or [name for name in timestamps.NAMES if name_key(name) not in taken]


def _take_moments(
    table: Table, written: Table, wanted: Sequence[str], date_order: DateOrder | None
) -> list[Moment | None]:
    """Read each row's time, and take its column out of the table, where redaction might mistake it for a phone."""
    # An adapter may have left the time out, but each of its rows has the number of the row that it was made from.
    originals = dict(written.rows)
    values = [_time_in(row, wanted) or _time_in(originals.get(number, {}), wanted) for number, row in table.rows]
    try:
        day_first = timestamps.day_comes_first([value for _, value in filter(None, values)], date_order)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    moments: list[Moment | None] = []
    for (number, row), found in zip(table.rows, values, strict=True):
        moments.append(None)
        if found:
            row.pop(found[0], None)
            try:
                moments[-1] = timestamps.read_moment(found[1], day_first)
            except InputError as error:
                table.problems.append((number, f"{found[0]}: {error}"))
    taken = {column for column, _ in filter(None, values)}
    table.columns = [column for column in table.columns if column not in taken]
    return moments


def _time_in(row: Row, wanted: Sequence[str]) -> tuple[str, Any] | None:
    """Return the column that holds the row's time, and its value. The time may also be under `metadata`."""
    nested = row.get("metadata")
    for fields in (row, nested if isinstance(nested, dict) else {}):
        by_key = {name_key(column): column for column in fields}
        for name in wanted:
            column = by_key.get(name_key(name))
            if column is not None and not cells.is_missing(fields[column]):
                return column, fields[column]
    return None
