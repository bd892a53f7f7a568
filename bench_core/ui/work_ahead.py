"""While a visitor reads one page of a large view, work out the figures that the other pages will need."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock, Thread, get_ident
from time import sleep

import streamlit as st

from bench_core.errors import InputError, StoreError
from bench_core.query.ahead import store_figures_ahead
from bench_core.query.engine import Engine
from bench_core.runs.stored import LARGE_RUN_RESULTS
from bench_core.store.runs import list_runs
from bench_core.store.tables import ACTIVE, Run
from bench_core.ui.data import engine, store

_MOST_RESULTS = 2_000_000
"""A larger view would push other visitors' columns out of memory, for figures that nobody may ask for."""
_working = Lock()
_drawing: set[int] = set()
"""The threads that are drawing a page."""


@contextmanager
def working_ahead_afterwards() -> Iterator[None]:
    """Surround the drawing of a page. The work ahead starts after it, and pauses between figures while it lasts."""
    _drawing.add(get_ident())
    try:
        yield
    finally:
        _drawing.discard(get_ident())
    _start()


def _start() -> None:
    """Start on the runs that the address names, once for each visitor. The server works ahead on one view at a time."""
    run_ids = list(dict.fromkeys(st.query_params.get_all("run")))
    if not run_ids or st.session_state.get("worked_ahead") == run_ids:
        return
    finished = {run.run_id: run for run in list_runs(store()) if run.status not in ACTIVE}
    if not all(run_id in finished for run_id in run_ids):
        return
    runs = [finished[run_id] for run_id in run_ids]
    is_worth_it = LARGE_RUN_RESULTS <= sum(run.done for run in runs) <= _MOST_RESULTS
    if is_worth_it and _working.acquire(blocking=False):
        st.session_state["worked_ahead"] = run_ids
        Thread(target=_work, args=(engine(), runs), name="work ahead", daemon=True).start()


def _work(shared: Engine, runs: Sequence[Run]) -> None:
    try:
        with suppress(InputError, StoreError):  # The page that needs the figure will say what is wrong.
            store_figures_ahead(shared, runs, _wait_for_pages)
    finally:
        _working.release()


def _wait_for_pages() -> None:
    while _drawing:
        sleep(0.05)
