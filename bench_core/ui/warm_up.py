"""Load the pages' code at start, and rank the newest results while the first visitor's browser loads the app."""

import gc
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from threading import Thread

from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.errors import InputError, StoreError
from bench_core.store.runs import list_runs
from bench_core.ui import views
from bench_core.ui.data import scope_of, store
from bench_core.ui.filters import latest_runs


@asynccontextmanager
async def warm_up(_app: object) -> AsyncIterator[None]:
    for view in pkgutil.iter_modules(views.__path__, f"{views.__name__}."):
        import_module(view.name)
    gc.freeze()  # Streamlit collects garbage after every page. The modules need not be searched each time.
    Thread(target=_read_latest, daemon=True).start()
    yield


def _read_latest() -> None:
    with suppress(InputError, StoreError):  # The page that needs the store will say what is wrong with it.
        if runs := [run for run in list_runs(store()) if run.done]:
            scope_of(latest_runs(runs)).figure(leaderboard)
    import_module("scipy.stats")  # The search for weak slices needs it, and it takes over a second.
