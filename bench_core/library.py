"""The functions of the Python API. Import them from `bench_core`.

Each takes `workspace`, which defaults to `CAPBENCH_WORKSPACE` and then to `./runs`, and raises InputError for
anything that the caller can fix. Those that take `check` go by that named check's verdicts, in place of the whole one.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bench_core.analysis import checks, classes, discovery
from bench_core.analysis.agreement import agreement as measure_agreement
from bench_core.analysis.compare import Comparison
from bench_core.analysis.compare import compare as compare_frames
from bench_core.analysis.leaderboard import leaderboard as rank
from bench_core.analysis.pairwise import Pairwise
from bench_core.analysis.prompt_grid import PromptGrid
from bench_core.analysis.prompt_grid import prompt_grid as build_grid
from bench_core.config.load import load_config, parse_config
from bench_core.config.pairwise import parse_pairwise
from bench_core.errors import InputError, notices, suggest
from bench_core.reports.exports import results_table
from bench_core.reports.gate import optional_gate
from bench_core.reports.scorecard import current_scorecard
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.frames import checks_frame, frame, system_frame
from bench_core.store.tables import Run

Workspace = str | Path | None


def run(config: str | Path | Mapping[str, Any], *, workspace: Workspace = None, **overrides: Any) -> Run:
    """Run a config, given as a file or a dict, to its end. Keywords replace its top-level settings."""
    from bench_core.runner.lifecycle import run_config

    settings = (
        parse_config({**config, **overrides}) if isinstance(config, Mapping) else load_config(config, **overrides)
    )
    return run_config(Store(workspace), settings)


def grade(*files: str | Path, workspace: Workspace = None, **settings: Any) -> Run:
    """Score files of recorded outputs into a run. Keywords are config settings, such as `run_id` or `grader`."""
    from bench_core.runner.recorded import grade_files

    if not files:
        raise InputError("name at least one file of recorded outputs.")
    return grade_files(Store(workspace), [Path(file) for file in files], parse_config(settings))


def list_runs(*, workspace: Workspace = None) -> pd.DataFrame:
    """One row per stored run, newest first."""
    return pd.DataFrame([runs.run_facts(found) for found in runs.list_runs(Store(workspace))])


def load_results(run_id: str, *, workspace: Workspace = None) -> pd.DataFrame:
    """One row per model, task and repeat, with the columns of `results.csv`."""
    store = Store(workspace)
    return results_table(store, runs.get_run(store, run_id))


def leaderboard(*run_ids: str, check: str | None = None, workspace: Workspace = None) -> pd.DataFrame:
    """Models ranked on the tasks that they share, overall and then by capability. `attrs["notes"]` has the caveats."""
    if not run_ids:
        raise InputError("name at least one run.")
    board = rank(frame(Store(workspace), run_ids, check))
    table = pd.concat([board.overall, board.by_capability], ignore_index=True)
    table.attrs["notes"] = [*filter(None, [board.caveat]), *board.notes]
    table.attrs["provisional"] = bool(board.caveat)
    return table


def check_rates(run_id: str, *, workspace: Workspace = None) -> pd.DataFrame:
    """Each named check's pass rate and interval, by model. Empty for a run that had `default` alone."""
    store = Store(workspace)
    return checks.check_rates(frame(store, [run_id]), checks_frame(store, [runs.get_run(store, run_id)]))


def classification(system: str, *, check: str | None = None, workspace: Workspace = None) -> classes.Classification:
    """`RUN:MODEL` as a classifier, by a label check. Its name is needed where the run has several."""
    store = Store(workspace)
    known = checks.label_checks(checks_frame(store, [runs.get_run(store, system.partition(":")[0])]))
    if check not in known and (check is not None or len(known) != 1):
        raise InputError(f"name one of the run's label checks. {suggest(check or '', known)}")
    if found := classes.classification(system_frame(store, system, check or known[0])):
        return found
    raise InputError(f"the check scored no reply of '{system}'.")


def prompt_grid(*run_ids: str, check: str | None = None, workspace: Workspace = None) -> PromptGrid:
    """Every model under every prompt, and whether the prompt or the model made the difference."""
    if found := build_grid(frame(Store(workspace), run_ids, check)):
        return found
    raise InputError("a grid needs two or more prompts, with each model run once under each.")


def weak_slices(system: str, *, check: str | None = None, workspace: Workspace = None) -> pd.DataFrame:
    """The slices on which `RUN:MODEL` passes clearly less often than elsewhere, strongest evidence first."""
    return discovery.weak_slices(system_frame(Store(workspace), system, check))


def compare(first: str, second: str, *, check: str | None = None, workspace: Workspace = None) -> Comparison:
    """The second system against the first. Each is `RUN:MODEL`, or `RUN` if the run has one model."""
    store = Store(workspace)
    return compare_frames(*(system_frame(store, system, check) for system in (first, second)))


def scorecard(
    run_id: str,
    *,
    rules: str | Path | None = None,
    baseline: str | None = None,
    check: str | None = None,
    workspace: Workspace = None,
) -> dict[str, Any]:
    """What the reports say about a run, as `report.json` has it. With a file of `rules`, it holds their gate."""
    store = Store(workspace)
    return current_scorecard(store, run_id, optional_gate(store, run_id, rules, baseline, check), check)


def agreement(run_id: str, *, check: str | None = None, workspace: Workspace = None) -> dict[str, Any]:
    """The grader's verdicts against the run's labels: `n`, `accuracy`, `balanced_accuracy`, `kappa`, `per_model`."""
    rows = frame(Store(workspace), [run_id], check)
    if rows["label"].isna().all():
        raise InputError(f"run '{run_id}' has no labels. Grade a file that has a true/false `label` column.")
    return measure_agreement(rows)


def pairwise(
    run_id: str, config: str | Path | Mapping[str, Any] | None = None, *, workspace: Workspace = None
) -> Pairwise:
    """Win rates between the run's systems. With a config, its judge first gets the pairs that lack a result."""
    from bench_core.runner.pairwise import judge_pairs, pairwise_of

    store = Store(workspace)
    if config is not None:
        settings = parse_pairwise(dict(config) if isinstance(config, Mapping) else Path(config))
        if problem := judge_pairs(store, run_id, *settings):
            notices.warning("%s", problem)
    return pairwise_of(store, run_id)
