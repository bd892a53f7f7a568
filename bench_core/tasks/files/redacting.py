"""Redact a table before its rows are read, so that no id is derived from personal data and no error quotes any."""

import re
from collections.abc import Iterator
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
        for place, (number, row) in enumerate(table.rows):
            try:
                table.rows[place] = number, self._row(row, sources.get(number))
            except InputError as error:
                raise InputError(f"{table.name}, row {number}: {error}") from None
        table.columns = list(redactor.row(dict.fromkeys(table.columns)))
        self.columns.update(table.columns)
        table.notes = [redactor.message(note) for note in table.notes]

    def _row(self, row: Row, source: Row | None) -> Row:
        parsed = {column: _parsed_if_python(cell) for column, cell in row.items()}
        redacted = self.redactor.row(parsed, source)
        for column, cell in row.items():
            if parsed[column] is not cell and redacted.get(column) == parsed[column]:
                redacted[column] = cell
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


def _parsed_if_python(cell: Any) -> Any:
    """Parse a cell as pandas writes lists and objects. As text, a placeholder for a number would break it."""
    return cells.structure(cell) if isinstance(cell, str) and _PYTHON_LITERAL.match(cell) else cell
