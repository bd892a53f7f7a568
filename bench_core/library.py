"""The functions of the Python API. Import them from `bench_core`.

Each takes `workspace`, which defaults to `CAPBENCH_WORKSPACE` and then to `./runs`, and raises InputError for
anything that the caller can fix. Those that take `check` go by that named check's verdicts, in place of the whole one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd

from bench_core.analysis import checks
from bench_core.analysis.compare.pairwise import Pairwise
from bench_core.analysis.compare.sources import source_warnings
from bench_core.analysis.compare.verdict import Comparison
from bench_core.analysis.compare.verdict import compare as compare_frames
from bench_core.analysis.ranking import classes, recommendation
from bench_core.analysis.ranking.leaderboard import leaderboard as rank
from bench_core.analysis.ranking.prompt_grid import PromptGrid
from bench_core.analysis.ranking.prompt_grid import prompt_grid as build_grid
from bench_core.analysis.trust.agreement import agreement as measure_agreement
from bench_core.analysis.weak_spots import discovery
from bench_core.config.gates import parse_rules
from bench_core.config.load import load_config, parse_config
from bench_core.config.objects import as_file, as_settings
from bench_core.config.pairwise import parse_pairwise
from bench_core.errors import InputError, notices, suggest
from bench_core.jobs.tracking import as_job
from bench_core.query.frames import checks_frame, frame, system_frame
from bench_core.query.pairs import pairwise_of
from bench_core.reports.exports import results_table
from bench_core.reports.gate import gate_run, optional_gate
from bench_core.reports.gate_formats import gate_text
from bench_core.reports.scorecard import current_scorecard
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.tables import Run

Workspace = str | Path | None
Rows: TypeAlias = str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]


def run(
    config: str | Path | Mapping[str, Any] | None = None,
    *,
    workspace: Workspace = None,
    dry_run: bool = False,
    **overrides: Any,
) -> Any:
    """Run a config, given as a file or a dict, to its end, and give the Run. Keywords replace its top-level settings.

    `dataset` may be a DataFrame or a list of rows, and `models` and `checks` may hold functions. A dry run gives the
    pre-flight, and stores nothing.
    """
    from bench_core.runs.lifecycle import run_config
    from bench_core.runs.plan.judge_offer import with_default_judge
    from bench_core.runs.plan.preflight import preflight

    with TemporaryDirectory() as folder:
        if isinstance(config, str | Path):
            settings = load_config(config, **as_settings(overrides, Path(folder)))
        elif config is None or isinstance(config, Mapping):
            settings = parse_config(as_settings({**(config or {}), **overrides}, Path(folder)))
        else:
            raise InputError("the config is a path or a dict. Give rows as dataset=...")
        store = Store(workspace)
        if dry_run:
            return preflight(store, with_default_judge(store, settings))
        with as_job(store, "run") as job:
            return job.made(run_config(store, settings, job))


def grade(*files: Rows, workspace: Workspace = None, tasks: Rows | None = None, **settings: Any) -> Run:
    """Score recorded outputs into a run: files, DataFrames or lists of rows. `tasks` are joined to them by id.

    Keywords are config settings, such as `run_id` or `checks`.
    """
    from bench_core.runs.recorded import grade_files

    if not files:
        raise InputError("name at least one file of recorded outputs.")
    with TemporaryDirectory() as name:
        folder = Path(name)
        paths, config = [as_file(each, folder) for each in files], parse_config(as_settings(settings, folder))
        store, task_file = Store(workspace), None if tasks is None else str(as_file(tasks, folder))
        with as_job(store, "import") as job:
            return job.made(grade_files(store, paths, config, job, tasks=task_file))


def assert_gate(
    run_id: str | Run,
    rules: str | Path | Mapping[str, Any],
    *,
    baseline: str | None = None,
    model: str | None = None,
    check: str | None = None,
    workspace: Workspace = None,
) -> None:
    """Raise AssertionError, with each rule and its evidence, unless the gate passes. This is for use in a test."""
    __tracebackhide__ = True
    store = Store(workspace)
    name = run_id.run_id if isinstance(run_id, Run) else runs.resolved(store, run_id)
    stated = parse_rules(dict(rules), "rules") if isinstance(rules, Mapping) else rules
    gate = gate_run(store, name, stated, baseline and runs.resolved(store, baseline), model, check=check)
    if gate.verdict != "pass":
        raise AssertionError(gate_text(gate))


def list_runs(*, workspace: Workspace = None) -> pd.DataFrame:
    """Return one row per stored run, newest first."""
    return pd.DataFrame([runs.run_facts(found) for found in runs.list_runs(Store(workspace))])


def load_results(run_id: str, *, workspace: Workspace = None) -> pd.DataFrame:
    """Return one row per model, task and repeat, with the columns of `results.csv`."""
    store, (run_id,) = _opened(workspace, run_id)
    return results_table(store, runs.get_run(store, run_id))


def leaderboard(*run_ids: str, check: str | None = None, workspace: Workspace = None) -> pd.DataFrame:
    """Rank the models on the tasks that they share, overall and by capability. `attrs["notes"]` has the caveats."""
    if not run_ids:
        raise InputError("name at least one run.")
    board = rank(frame(*_opened(workspace, *run_ids), check))
    table = pd.concat([board.overall, board.by_capability], ignore_index=True)
    table.attrs["notes"] = [*filter(None, [board.caveat]), *board.notes]
    table.attrs["provisional"] = bool(board.caveat)
    return table


def recommend(
    *run_ids: str, accepted_loss: float, check: str | None = None, workspace: Workspace = None
) -> recommendation.Recommendation:
    """Name the cheapest and the fastest model that is shown to be within this loss of the best. 0.03 is 3 points."""
    if not run_ids:
        raise InputError("name at least one run.")
    found = recommendation.candidates(frame(*_opened(workspace, *run_ids), check))
    return recommendation.recommend(found, accepted_loss)


def check_rates(run_id: str, *, workspace: Workspace = None) -> pd.DataFrame:
    """Return each named check's pass rate and interval, by model. It is empty if the run had only `default`."""
    store, (run_id,) = _opened(workspace, run_id)
    return checks.check_rates(frame(store, [run_id]), checks_frame(store, [runs.get_run(store, run_id)]))


def classification(system: str, *, check: str | None = None, workspace: Workspace = None) -> classes.Classification:
    """Measure `RUN:MODEL` as a classifier, by a label check. Name the check if the run has several."""
    store, (system,) = _opened(workspace, system)
    known = checks.label_checks(checks_frame(store, [runs.get_run(store, system.partition(":")[0])]))
    if check not in known and (check is not None or len(known) != 1):
        raise InputError(f"name one of the run's label checks. {suggest(check or '', known)}")
    if found := classes.classification(system_frame(store, system, check or known[0])):
        return found
    raise InputError(f"the check scored no reply of '{system}'.")


def prompt_grid(*run_ids: str, check: str | None = None, workspace: Workspace = None) -> PromptGrid:
    """Return the grid of every model under every prompt, and whether the prompt or the model made the difference."""
    if found := build_grid(frame(*_opened(workspace, *run_ids), check)):
        return found
    raise InputError("a grid needs two or more prompts, with each model run once under each.")


def weak_slices(system: str, *, check: str | None = None, workspace: Workspace = None) -> pd.DataFrame:
    """Return the slices on which `RUN:MODEL` passes clearly less often than elsewhere, strongest evidence first."""
    store, (system,) = _opened(workspace, system)
    return discovery.weak_slices(system_frame(store, system, check))


def compare(first: str, second: str, *, check: str | None = None, workspace: Workspace = None) -> Comparison:
    """Compare the second system with the first. Each is `RUN:MODEL`, or `RUN` if the run has one model."""
    store, systems = _opened(workspace, first, second)
    found = compare_frames(*(system_frame(store, system, check) for system in systems))
    sides = [(runs.get_run(store, each.partition(":")[0]).spec, runs.system_models(store, each)[0]) for each in systems]
    return replace(found, warnings=[*found.warnings, *source_warnings(*sides)])


def scorecard(
    run_id: str,
    *,
    rules: str | Path | None = None,
    baseline: str | None = None,
    check: str | None = None,
    accepted_loss: float | None = None,
    workspace: Workspace = None,
) -> dict[str, Any]:
    """Return what the reports say about a run, as `report.json` has it. With a file of `rules`, it holds their gate."""
    store, (run_id, baseline) = _opened(workspace, run_id, baseline or "")
    gate = optional_gate(store, run_id, rules, baseline or None, check)
    return current_scorecard(store, run_id, gate, check, accepted_loss)


def agreement(run_id: str, *, check: str | None = None, workspace: Workspace = None) -> dict[str, Any]:
    """Measure the grader's verdicts against the run's labels.

    The result has `n`, `accuracy`, `balanced_accuracy`, `kappa` and `per_model`.
    """
    rows = frame(*_opened(workspace, run_id), check)
    if rows["label"].isna().all():
        raise InputError(f"run '{run_id}' has no labels. Grade a file that has a true/false `label` column.")
    return measure_agreement(rows)


def pairwise(
    run_id: str,
    config: str | Path | Mapping[str, Any] | None = None,
    *,
    comparison: int | None = None,
    workspace: Workspace = None,
) -> Pairwise:
    """Return the win rates between the run's systems. With a config, its judge is first asked about the pairs.

    `comparison` chooses an earlier one of the run's comparisons, counted from 1.
    """
    from bench_core.review.pairs import judge_pairs

    store, (run_id,) = _opened(workspace, run_id)
    if config is not None:
        settings = parse_pairwise(dict(config) if isinstance(config, Mapping) else Path(config))
        with as_job(store, "pairs", run_id) as job:
            job.outcome = judge_pairs(store, run_id, *settings, job)
        if job.outcome:
            notices.warning("%s", job.outcome)
    return pairwise_of(store, run_id, comparison)


def _opened(workspace: Workspace, *systems: str) -> tuple[Store, list[str]]:
    store = Store(workspace)
    return store, [runs.resolved(store, system) for system in systems]
