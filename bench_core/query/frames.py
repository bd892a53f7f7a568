"""Whole frames (see `analysis.columns`) for a caller that asks once, such as a command or a report."""

from collections.abc import Sequence

import pandas as pd

from bench_core.analysis.checks import require_check
from bench_core.analysis.reading import matching
from bench_core.errors import InputError, suggest
from bench_core.query.engine import Engine
from bench_core.query.selection import Selection
from bench_core.store.database import Store
from bench_core.store.runs import get_run, system_models
from bench_core.store.tables import Run


def frame(
    store: Store,
    run_ids: Sequence[str],
    check: str | None = None,
    columns: Sequence[str] = ("*",),
    engine: Engine | None = None,
) -> pd.DataFrame:
    """Return one row per run, model, task and repeat. With `check`, the verdicts are that check's alone.

    A caller that has an engine passes it, so that the columns which it holds are not read again.
    """
    results = (engine or Engine(store)).results([get_run(store, run_id) for run_id in run_ids])
    selection = Selection(check=check)
    if check is not None:
        rows, checks = results.frame(Selection(), ["run_id", "response_id"]), results.checks()
        for run_id in run_ids:
            require_check(rows[rows["run_id"] == run_id], checks, check, f"run '{run_id}'")
    return results.frame(selection, matching(results.names(selection), columns))


def system_frame(store: Store, system: str, check: str | None = None) -> pd.DataFrame:
    """Return the rows of `RUN:MODEL`, or of `RUN` if it has one model."""
    run_id, _, model = system.partition(":")
    if len(models := system_models(store, system)) > 1:
        raise InputError(f"run '{run_id}' has several models, so write {run_id}:MODEL. {suggest('', models)}")
    rows = frame(store, [run_id], check)
    return rows[rows["model_name"] == model] if model else rows


def checks_frame(store: Store, runs: Sequence[Run]) -> pd.DataFrame:
    """Return one row for each result and check, with what stands on the checks that were reviewed."""
    return Engine(store).results(runs).checks()
