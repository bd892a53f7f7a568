"""Commands that make runs and look after them."""

import atexit
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bench_core.cli.options import (
    EncodingOption,
    HeaderRowOption,
    JsonOption,
    MapOption,
    RunArgument,
    SheetOption,
    WorkspaceOption,
    mapping_of,
    print_json,
)
from bench_core.cli.terminal import BAD_INPUT, INCOMPLETE, print_table, progress_bar, say, tell

if TYPE_CHECKING:
    from bench_core.config.run import RunConfig
    from bench_core.jobs.tracking import JobWatcher
    from bench_core.store.database import Store
    from bench_core.store.tables import JobKind, Run

app = typer.Typer()

RunId = Annotated[str | None, typer.Option("--run-id", help="The run's name. A taken one gets a suffix.")]
Concurrency = Annotated[int | None, typer.Option(help="Calls in flight, over all models.")]
MaxCost = Annotated[float | None, typer.Option(help="Stop, resumably, before spending more than this many dollars.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Call and grade on this Dask cluster.")]
Threshold = Annotated[float | None, typer.Option(help="The pass threshold, from 0 to 1, for every capability.")]
GraderName = Annotated[str | None, typer.Option("--grader", help="default, classic, or file.py:function.")]
ScoringFile = Annotated[Path | None, typer.Option("--config", help="A config whose scoring settings and judge to use.")]


def work_on_run(
    kind: "JobKind",
    run_id: str | None,
    workspace: Path | None,
    as_json: bool,
    work: "Callable[[Store, JobWatcher], Run]",
) -> None:
    """Do the work as a job in this process, and then show how the run stands."""
    from bench_core.jobs.tracking import as_job
    from bench_core.store.database import Store

    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own allocator holds on to 30 MB more.
    try:
        store = Store(workspace)
        atexit.register(store.engine.dispose)  # Closing the last connection folds SQLite's log into the one file.
        with progress_bar() as progress, as_job(store, kind, run_id, progress) as job:
            run = job.made(work(store, job))
    except KeyboardInterrupt:  # While calls are being made, the runner deals with it and returns the run.
        tell("Interrupted. What was stored is kept: `capbench runs` lists it, and `capbench resume RUN` goes on.")
        raise typer.Exit(INCOMPLETE) from None
    from bench_core.cli.outcome import finish

    if run_id is None and run.run_id != run.requested_id:
        tell(f"The name '{run.requested_id}' was taken. Call this run '{run.run_id}' in the commands that follow.")
    finish(store, run, as_json)


def _scoring(threshold: float | None, grader: str | None = None) -> dict[str, Any]:
    thresholds = {} if threshold is None else {"default_pass_threshold": threshold, "pass_thresholds": {}}
    return thresholds | {"grader": grader}


@app.command()
def run(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML run config.")],
    run_id: RunId = None,
    sample: Annotated[int | None, typer.Option(help="Use this many tasks.")] = None,
    cases: Annotated[list[str] | None, typer.Option(help="Governed cases to run, by id or scenario.")] = None,
    threshold: Threshold = None,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    reuse: Annotated[
        bool | None, typer.Option("--reuse/--no-reuse", help="Take the answers of identical calls in recent runs.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate and check, with one call to each model.")
    ] = False,
    scheduler: Scheduler = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a config, as a new measurement."""
    from bench_core.config.load import load_config
    from bench_core.runs.lifecycle import run_config

    settings = load_config(
        config,
        run_id=run_id,
        sample_size=sample,
        cases=cases or None,
        concurrency=concurrency,
        max_cost=max_cost,
        reuse=reuse,
        **_scoring(threshold),
    )
    if dry_run and scheduler:
        raise typer.BadParameter("--dry-run makes its calls from this machine. Leave out --scheduler.")
    if dry_run:
        _preflight(settings, workspace, as_json)
    else:
        work_on_run(
            "run", None, workspace, as_json, lambda store, job: run_config(store, settings, job, scheduler=scheduler)
        )


def _preflight(config: "RunConfig", workspace: Path | None, as_json: bool) -> None:
    from bench_core.runs.plan.judge_offer import with_default_judge
    from bench_core.runs.plan.preflight import preflight
    from bench_core.store.database import Store

    store = Store(workspace)
    found = preflight(store, with_default_judge(store, config))
    if as_json:
        print_json(asdict(found))
    else:
        checks = [f"{'ok    ' if ok else 'FAILED'} {text}" for ok, text in found.checks()]
        for sample in found.samples:
            say(f"{sample.title}:\n{indent(sample.text, '    ')}\n")
        say("\n".join([*found.sentences(), *checks, *(f"Warning: {warning}" for warning in found.warnings)]))
    if not found.ready:
        raise typer.Exit(BAD_INPUT)


@app.command()
def grade(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tasks with model_name and actual_output.")],
    run_id: RunId = None,
    config: ScoringFile = None,
    threshold: Threshold = None,
    grader: GraderName = None,
    tasks: Annotated[
        str | None, typer.Option(metavar="DATASET", help="Join the outputs to these tasks, by id.")
    ] = None,
    columns: MapOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    encoding: EncodingOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score recorded outputs into a run, without calling the system under test."""
    from bench_core.config.datasets import DatasetOptions
    from bench_core.config.load import load_config
    from bench_core.runs.recorded import grade_files

    settings = load_config(config, run_id=run_id, **_scoring(threshold, grader))
    mapping, options = mapping_of(columns), DatasetOptions(sheet=sheet, header_row=header_row, encoding=encoding)
    work_on_run(
        "import",
        None,
        workspace,
        as_json,
        lambda store, job: grade_files(store, files, settings, job, mapping, tasks=tasks, options=options),
    )


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A log file or folder, or an evidence bundle.")],
    run_id: RunId = None,
    config: ScoringFile = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a log of Inspect AI, lm-evaluation-harness, promptfoo or tau-bench, or a bundle, as a run."""
    from bench_core.config.load import load_config
    from bench_core.runs.importing import import_path

    settings = load_config(config, run_id=run_id)
    work_on_run("import", None, workspace, as_json, lambda store, job: import_path(store, path, settings, job))


@app.command()
def resume(
    run_id: RunArgument,
    config: Annotated[Path | None, typer.Option(help="Take corrected endpoints, keys and limits from this.")] = None,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    scheduler: Scheduler = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Finish a run, and make its failed calls again."""
    from bench_core.runs import lifecycle
    from bench_core.runs.plan.connections import reconnect_by_config

    changes: dict[str, Any] = {"concurrency": concurrency, "max_cost": max_cost, "scheduler": scheduler}

    def work(store: "Store", job: "JobWatcher") -> "Run":
        if config:
            reconnect_by_config(store, run_id, config)
        return lifecycle.resume(store, run_id, job, **changes)

    work_on_run("run", run_id, workspace, as_json, work)


@app.command()
def rescore(
    run_id: RunArgument,
    config: ScoringFile = None,
    threshold: Threshold = None,
    grader: GraderName = None,
    max_cost: MaxCost = None,
    scheduler: Scheduler = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run's stored responses again, with no call to its models. A config's dataset corrects the references."""
    from bench_core.config.load import load_scoring
    from bench_core.runs import rescoring

    changes: dict[str, Any] = load_scoring(
        config, ("dataset", "dataset_options", "columns", "models", "redact"), **_scoring(threshold, grader)
    ) | {"scheduler": scheduler, "max_cost": max_cost}
    work_on_run(
        "rescore", run_id, workspace, as_json, lambda store, job: rescoring.rescore(store, run_id, job, **changes)
    )


@app.command()
def judge(
    run_id: RunArgument,
    budget: Annotated[int, typer.Option(min=1, help="How many more rows to send.")] = 50,
    unsure: Annotated[bool, typer.Option("--unsure", help="Send every unsure row, whatever the budget.")] = False,
    config: Annotated[Path | None, typer.Option(help="A config that names the judge_model to use.")] = None,
    backend: Annotated[
        str | None, typer.Option(help="`api` (OpenAI), `ollama`, or the local `entailment` model.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="That backend's model, or one that was saved in the app.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Get a judge's second opinion on a run's least certain rows. Both verdicts are kept."""
    from bench_core.config.load import load_scoring
    from bench_core.review.opinions import review_with_judge
    from bench_core.runs.plan.defaults import default_judge
    from bench_core.runs.plan.judge_offer import named_judge
    from bench_core.store.runs import get_run

    changes = load_scoring(config, ("max_cost",))

    def work(store: "Store", job: "JobWatcher") -> "Run":
        if backend or model:
            changes["judge_model"] = named_judge(store, backend, model)
        elif not (changes.get("judge_model") or get_run(store, run_id).config["judge_model"]):
            changes["judge_model"] = default_judge(store)
        (tell if as_json else say)(review_with_judge(store, run_id, "unsure" if unsure else budget, job, **changes))
        return get_run(store, run_id)

    work_on_run("judge", run_id, workspace, as_json, work)


@app.command()
def runs(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the stored runs, newest first."""
    from bench_core.store.database import Store
    from bench_core.store.runs import list_runs, model_labels, results_made, run_facts

    store = Store(workspace)
    found = list_runs(store)
    if as_json:
        print_json([run_facts(run) for run in found])
    elif not found:
        say(f"No runs in {store.workspace} yet. Try: capbench demo")
    else:
        print_table(
            ["Run", "Started (UTC)", "Status", "Results", "Models"],
            [
                [r.run_id, r.created_at[:16].replace("T", " "), r.status, results_made(r), model_labels(r)]
                for r in found
            ],
        )
