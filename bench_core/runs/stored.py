"""What every kind of work on a stored run needs: its settings, whether it is complete, and its files."""

from collections.abc import Mapping
from typing import Any

from bench_core.checks.context import DatasetProfile
from bench_core.config.environment import load_env
from bench_core.config.load import validated
from bench_core.config.run import RunConfig
from bench_core.schema.results import CUSTOMER_FAULT
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.tables import Run

LARGE_RUN_RESULTS = 100_000


def stored_config(run: Run, changes: Mapping[str, Any]) -> RunConfig:
    """Return the run's config with these settings replaced.

    One that is None stays as it was, except `judge_model`, for which None means no judge.
    """
    load_env()
    stated = {name: value for name, value in changes.items() if value is not None or name == "judge_model"}
    return validated(run.config | stated)


def stored_profile(run: Run) -> DatasetProfile:
    return DatasetProfile.model_validate(run.spec.profile)


def completeness(store: Store, run_id: str) -> tuple[str, str | None]:
    """Return `complete`, or else `incomplete` with a sentence on what the run lacks."""
    run, faults = runs.get_run(store, run_id), runs.fault_counts(store, run_id)
    lacking = {
        "are not answered yet": run.total - run.done,
        # A fault that came with a recorded output cannot be mended here.
        "got a provider error": faults.get("provider_error", 0) if run.kind == "run" else 0,
        "were spoilt by the simulated customer": faults.get(CUSTOMER_FAULT, 0),
        "could not be graded": faults.get("judge_error", 0),
    }
    problems = [f"{number:,} of {run.total:,} rows {what}" for what, number in lacking.items() if number]
    if problems:
        return "incomplete", f"{'; '.join(problems)}."
    return "complete", None


def export(store: Store, run_id: str, **latest: Any) -> None:
    """Write the run's folder, and a large run's figures. `latest` holds the run's fields that are not stored yet."""
    from bench_core.reports.exports import write_run_folder  # pandas is not needed before this point.

    run = Run(**dict(runs.get_run(store, run_id)) | latest)
    write_run_folder(store, run)
    if run.status == "complete" and run.done >= LARGE_RUN_RESULTS:
        from bench_core.query.ahead import store_figures_ahead
        from bench_core.query.engine import Engine

        store_figures_ahead(Engine(store), [run])
