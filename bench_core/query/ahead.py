"""The slowest figures of a large view, worked out before anybody waits for them."""

from collections.abc import Callable, Sequence

from bench_core.analysis.ranking.leaderboard import leaderboard, standings
from bench_core.analysis.trust.thresholds import threshold_curve
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.query.engine import Engine
from bench_core.query.selection import Selection
from bench_core.store.tables import Run

_FIGURES = (leaderboard, weak_slices, standings, threshold_curve)


def store_figures_ahead(engine: Engine, runs: Sequence[Run], give_way: Callable[[], None] = lambda: None) -> None:
    """Store the slowest figures of these finished runs together, as their pages will ask for them.

    `give_way` is called after each figure, and may wait for more urgent work to end.
    """
    everything = (engine.results(runs, "apart"), Selection())
    for analysis in _FIGURES:
        engine.figure(analysis, [everything])
        give_way()
