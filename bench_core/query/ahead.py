"""The figures that a large run works out as it ends, so that the first visitor does not wait for them."""

from bench_core.analysis.ranking.leaderboard import leaderboard, standings
from bench_core.analysis.trust.thresholds import threshold_curve
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.query.engine import Engine
from bench_core.query.selection import Selection
from bench_core.store.database import Store
from bench_core.store.tables import Run

_FIGURES = (leaderboard, weak_slices, standings, threshold_curve)


def store_figures_ahead(store: Store, run: Run) -> None:
    """Store the slowest figures of a finished run, as its pages will ask for them."""
    engine = Engine(store)
    whole_run = (engine.results([run], "apart"), Selection())
    for analysis in _FIGURES:
        engine.figure(analysis, [whole_run])
