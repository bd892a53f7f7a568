"""What a monitor has noticed: a drop in quality, or a change that would otherwise be mistaken for one."""

from dataclasses import dataclass
from typing import Literal

Slice = tuple[str, str]
"""A column and one of its values."""


@dataclass(kw_only=True)
class Alert:
    kind: Literal["drop", "mix", "judge"] = "drop"
    series: str
    """One version of one check. Figures of different versions are never compared."""
    check_name: str
    field: str | None = None
    value: str | None = None
    day: str
    """The day on which it began."""
    raised_on: str
    """The day whose conversations showed it."""
    before: float
    after: float
    """These two are pass rates. For a change of mix, they are the slice's share of the conversations."""
    size: float
    """The number of conversations that showed it."""
    note: str = ""
    ended_on: str | None = None
    """The first day that it does not cover."""
    ending: Literal["recovered", "withdrawn", "accepted", "check changed"] | None = None
    acknowledged_by: str | None = None
    sent_to: str = ""
    """The destinations that have had its message, with spaces between them."""
    id: int | None = None

    @property
    def slice(self) -> Slice | None:
        return None if self.field is None or self.value is None else (self.field, self.value)

    @property
    def stands(self) -> bool:
        return self.kind == "drop" and self.ending is None

    def covers(self, day: str) -> bool:
        return self.day <= day and (self.ended_on is None or day < self.ended_on or day <= self.raised_on)

    @property
    def restarts_the_baseline(self) -> bool:
        """Whether the days before it no longer say what is normal."""
        return self.kind == "judge" or self.ending == "accepted"
