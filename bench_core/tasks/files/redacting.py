"""Redact a table before its rows are read, so that no id is derived from personal data and no error quotes any."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench_core.config.redaction import RedactSettings
from bench_core.errors import InputError, suggest
from bench_core.personal_data import Redactor
from bench_core.personal_data.redactor import Checks
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import name_key
from bench_core.tasks.files.shapes.rewriting import plain_layout
from bench_core.tasks.files.table import Row, Table

_WHEN = re.compile(r"(?:metadata)?(?:timestamp|ts|time|date|datetime|starttime|startedat|created|createdat)")
_WHO = re.compile(r"(?:metadata)?(?:conversation|session|thread|chat|trace|request|user|customer)id")
_PYTHON_LITERAL = re.compile(r"[\s\[]*[\[{]\s*'")


@dataclass
class Redacting:
    """The redaction of one import. It applies to every table, or else to those that are production logs."""

    redactor: Redactor
    logs_only: bool = False
    has_begun: bool = False
    columns: set[str] = field(default_factory=set)

    def applies_to(self, table: Table) -> bool:
        return not self.logs_only or is_production_log(table)

    def table(self, table: Table, written: list[tuple[int, Row]]) -> None:
        """Redact the table in place. `written` holds its rows as they were before an adapter reshaped them."""
        self.has_begun = True
        redactor = self.redactor
        sources = dict(written) if redactor.marked and written is not table.rows else {}
        if redactor.marked:
            for _, row in written:
                redactor.marked.learn(row)
        for places in _rows_of_each_task(table):
            numbers, rows = zip(*(table.rows[place] for place in places), strict=True)
            try:
                redacted = self._together(rows, [sources[number] for number in numbers if number in sources])
            except InputError as error:
                raise InputError(f"{table.name}, row {numbers[0]}: {error}") from None
            for place, number, row in zip(places, numbers, redacted, strict=True):
                table.rows[place] = number, row
        table.columns = list(redactor.row(dict.fromkeys(table.columns)))
        self.columns.update(table.columns)
        table.notes = [redactor.message(note) for note in table.notes]

    def _together(self, rows: Sequence[Row], sources: list[Row]) -> list[Row]:
        parsed = [{column: _parsed_if_python(cell) for column, cell in row.items()} for row in rows]
        redacted: list[Row] = self.redactor.row({"": parsed}, {"": sources})[""]
        for row, before, after in zip(rows, parsed, redacted, strict=True):
            for column, cell in row.items():
                if before[column] is not cell and after.get(column) == before[column]:
                    after[column] = cell
        return redacted

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Redact the message of any InputError, which is shown and also stored with its job."""
        try:
            yield
        except InputError as error:
            if self.has_begun or not self.logs_only:
                error.args = (self.redactor.message(str(error)),)
            raise

    def require_marked_columns(self) -> None:
        """Refuse a marked column that no row has, as a misspelt one would leave its values in."""
        if unseen := self.redactor.marked.unseen:
            raise InputError(f"redact.columns: no row has '{unseen[0]}'. {suggest(unseen[0], self.columns)}")


def redacting_for(workspace: Path, settings: RedactSettings | None, checks: Checks = ()) -> Redacting | None:
    """Return what the `redact` setting asks for. Where it is not given, production logs alone are redacted."""
    if settings is not None and not settings.enabled:
        return None
    return Redacting(Redactor(workspace, settings, checks), logs_only=settings is None)


def is_production_log(table: Table) -> bool:
    """Tell whether the table has a logging tool's shape, or says when each row happened and in whose session."""
    names = [name_key(column) for column in table.columns]
    return table.is_from_a_logger or (any(map(_WHEN.fullmatch, names)) and any(map(_WHO.fullmatch, names)))


def _rows_of_each_task(table: Table) -> Iterable[list[int]]:
    """Group the rows' places by id. What one model's answer gives away must go from the question in all of them."""
    column = plain_layout(table, True).column("task_id")
    places: dict[str | int, list[int]] = defaultdict(list)
    for place, (_, row) in enumerate(table.rows):
        task_id = row.get(column) if column else None
        places[place if cells.is_missing(task_id) else str(task_id)].append(place)
    return places.values()


def _parsed_if_python(cell: Any) -> Any:
    """Parse a cell as pandas writes lists and objects. As text, a placeholder for a number would break it."""
    return cells.structure(cell) if isinstance(cell, str) and _PYTHON_LITERAL.match(cell) else cell
