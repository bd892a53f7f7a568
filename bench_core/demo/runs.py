"""Fill a workspace with the demo runs. Every response is graded afresh, by the same runner as any other."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from bench_core.config.load import load_config
from bench_core.config.paths import bundled
from bench_core.config.run import RunConfig
from bench_core.demo import support_bot, systems, tickets
from bench_core.demo.recordings import read_recording
from bench_core.demo.stand_ins import StandIn
from bench_core.jobs.tracking import Progress, as_job
from bench_core.runs.lifecycle import execute, plan_to_resume, register
from bench_core.runs.plan.plan import Plan, plan_run
from bench_core.runs.recorded import register_outputs
from bench_core.schema import RecordedOutput
from bench_core.store.database import Store
from bench_core.store.runs import list_runs, update_run
from bench_core.store.tables import Run
from bench_core.tasks import load_dataset

BASELINE = "demo-release-1"
RECORDINGS = "datasets/demo/recorded"
RECORDED_WITH = "configs/smollm.yaml"
_SIMULATED = "answers come from the answer key, and settings, errors, latency and cost are simulated."

Begin = Callable[[Store, str, str], tuple[Run, Plan]]
"""A function that stores a run under this id and with these notes, without executing it."""


def fill_demo(store: Store, progress: Progress | None = None) -> list[Run]:
    """Return the demo runs, oldest first. Those that the workspace lacks are added, and an interrupted one is finished.

    The demo's monitor is added too. `progress` is told of each run's results in turn.
    """
    # A run of the user's own may have one of these ids, but not these notes too.
    stored = {(run.requested_id, run.config.get("notes")): run for run in list_runs(store)}
    finished = []
    for run_id, notes, begin in _demo_runs():
        run = stored.get((run_id, notes))
        if run is None or run.status != "complete":
            run, plan = begin(store, run_id, notes) if run is None else (run, plan_to_resume(store, run))
            if run_id == BASELINE:
                update_run(store, run.run_id, baseline=True)
            with as_job(store, "run", run.run_id, progress) as job:
                run = job.made(execute(store, run.run_id, plan, job))
        if run_id == tickets.RUN_ID and not run.spec.comparisons:
            tickets.compare_in_pairs(store, run.run_id)
        finished.append(run)
    support_bot.fill_monitor(store)
    return finished


def _demo_runs() -> list[tuple[str, str, Begin]]:
    releases = (
        (BASELINE, "the baseline release", systems.RELEASE_1),
        ("demo-release-2", "a new system prompt", systems.RELEASE_2),
        ("demo-release-3", "a faster release, with a regression to find", systems.RELEASE_3),
    )
    return [
        (
            "demo-governed",
            "Demo: governed cases, decided by two scripted, rule-based agents.",
            partial(_from_config, "configs/governed_mock.yaml"),
        ),
        (
            "demo-agents",
            "Demo: two scripted agents, four attempts a task. Erratic fails at random, Patchy on the same tasks.",
            partial(_from_config, "configs/demo_agents.yaml"),
        ),
        (
            "demo-costs",
            f"Demo: a dear system and a cheap one. Both are scripted: their {_SIMULATED}",
            partial(_scripted, [systems.PREMIUM, systems.BUDGET]),
        ),
        (tickets.RUN_ID, tickets.NOTES, tickets.begin),
        *(
            (run_id, f"Demo: {what}. Assistant is scripted: its {_SIMULATED}", partial(_scripted, [system]))
            for run_id, what, system in releases
        ),
        (
            "demo",
            "Demo: the recorded answers of three real models, which are the three sizes of SmolLM2. "
            "Three expected answers are wrong on purpose, to show what a bad one does: Australia's capital, "
            "Germany's currency and the number of planets.",
            _real_models,
        ),
    ]


def _from_config(path: str, store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    config = load_config(bundled(path), run_id=run_id, notes=notes)
    plan = plan_run(config, store.workspace)
    return register(store, plan), plan


def _scripted(stand_ins: Sequence[StandIn], store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    tasks = load_dataset("demo", workspace=store.workspace).tasks
    outputs = [RecordedOutput(task, system.config.name, system.answer(task)) for system in stand_ins for task in tasks]
    config = RunConfig(run_id=run_id, notes=notes, judge_model=None, models=[system.config for system in stand_ins])
    return register_outputs(store, [(Path("demo"), outputs)], config, "grade")


def _real_models(store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    recorded_with = load_config(bundled(RECORDED_WITH))
    models = [model.model_copy(update={"provider": "recorded", "api_base": None}) for model in recorded_with.models]
    sources = []
    for key in recorded_with.dataset:
        tasks = load_dataset(key, workspace=store.workspace).tasks
        recorded = {model.name: read_recording(bundled(RECORDINGS) / f"{model.name}.jsonl", tasks) for model in models}
        tasks = [task for task in tasks if all(task.task_id in answers for answers in recorded.values())]
        outputs = [RecordedOutput(task, name, said[task.task_id]) for name, said in recorded.items() for task in tasks]
        sources.append((Path(key), outputs))
    config = RunConfig(run_id=run_id, notes=notes, judge_model=None, models=models)
    return register_outputs(store, sources, config, "grade")
