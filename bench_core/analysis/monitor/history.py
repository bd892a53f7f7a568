"""One series over the days, as arrays with a row for all conversations and one for each slice."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bench_core.analysis.monitor.figures import DayFigures, DaySlices, Tally
from bench_core.schema.alerts import Slice
from bench_core.stats.grouped import Floats, ratio

OVERALL = 0
"""The row of all conversations."""


@dataclass(frozen=True)
class History:
    series: str
    check: str
    is_judged: bool
    days: list[str]
    """The days that have conversations, oldest first. A gap in the log is no part of any window."""
    slices: list[Slice | None]
    rates: Floats
    sizes: Floats
    """How many conversations of a simple random sample would be as precise. It is 0 where there are none."""
    shares: Floats
    """The slice's share of the day's conversations."""

    def place(self, day: str) -> int:
        """Return the position of this day, or of the first one after it."""
        return bisect_left(self.days, day)

    def between(self, first: int, end: int) -> "History":
        part = slice(max(first, 0), end)
        arrays = {name: getattr(self, name)[:, part] for name in ("rates", "sizes", "shares")}
        return replace(self, days=self.days[part], **arrays)

    def rows_by_field(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, where in enumerate(self.slices):
            if where is not None:
                rows.setdefault(where[0], []).append(row)
        return rows


def histories(days: Mapping[str, tuple[DayFigures, DaySlices]]) -> list[History]:
    """Return the history of each series that is watched. `days` are in order."""
    watched = {key: each for figures, _ in days.values() for key, each in figures.series.items() if each.is_watched}
    found = []
    for key, series in watched.items():
        own = [day for day, (figures, _) in days.items() if key in figures.series]
        rows: dict[Slice | None, int] = {None: OVERALL}
        cells: list[tuple[int, int]] = []
        tallies: list[Tally] = []
        for place, day in enumerate(own):
            figures, slices = days[day]
            cells.append((OVERALL, place))
            tallies.append(figures.series[key].tally)
            for field, values in slices.tallies.get(key, {}).items():
                cells += [(rows.setdefault((field, value), len(rows)), place) for value in values]
                tallies += values.values()
        sums = np.zeros((len(rows), len(own), 4))
        sums[tuple(np.transpose(cells))] = tallies
        _, weight, passed, squares = np.moveaxis(sums, -1, 0)
        rates, sizes = np.nan_to_num(ratio(passed, weight)), np.nan_to_num(ratio(weight**2, squares))
        shares = weight / weight[OVERALL]
        found.append(History(key, series.check, series.is_judged, own, list(rows), rates, sizes, shares))
    return found
