"""Which results a question is about, as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench_core.analysis.columns import FIELDS
from bench_core.analysis.row_filter import RowFilter
from bench_core.analysis.weak_spots.slices import Condition


@dataclass(frozen=True)
class Selection:
    """A row is selected if it meets every part that is set. They apply in the order in which they are written here."""

    check: str | None = None
    """The rows that have this check, with its verdicts in the place of the whole result's."""
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each of these columns, the values of which a row must have one."""
    conditions: Sequence[Condition] = ()
    """The slice that a row must be in."""
    row_filter: RowFilter | None = None
    search: str | None = None
    """A phrase that the row's task or output must contain."""
    threshold: float | None = None
    """It leaves no row out, and gives each the verdict that it would have at this pass threshold."""

    @property
    def deciding_columns(self) -> list[str]:
        """The columns that decide which rows are selected. There are none if nothing but the check does."""
        columns = list(self.where)
        if self.conditions:
            columns += [*FIELDS, *(name for name, _ in self.conditions)]
        if self.row_filter:
            columns += self.row_filter.columns
        if self.search:
            columns.append("response_id")
        return columns
