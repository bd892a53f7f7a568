"""Fill a workspace with the demo runs. Every response is graded afresh, by the same runner as any other."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench_core.config.load import load_config
from bench_core.config.models import ModelConfig
from bench_core.config.paths import bundled
from bench_core.config.run import RunConfig
from bench_core.config.validation import read_yaml
from bench_core.demo import support_bot, systems, tickets
from bench_core.demo.recordings import read_recording
from bench_core.demo.stand_ins import StandIn
from bench_core.jobs.tracking import Progress, as_job
from bench_core.runs.lifecycle import execute, plan_to_resume, register
from bench_core.runs.plan.plan import Plan, plan_run
from bench_core.runs.recorded import register_outputs
from bench_core.schema import RecordedOutput, Response, Task
from bench_core.store.database import Store
from bench_core.store.runs import list_runs, update_run
from bench_core.store.tables import Run
from bench_core.tasks import load_dataset

BASELINE = "demo-release-1"
RECORDINGS = "datasets/demo/recorded"
_RECORDED_WITH = "configs/smollm.yaml"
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
        (tickets.RUN_ID, tickets.NOTES, tickets.begin),
        *(
            (run_id, f"Demo: {what}. Assistant is scripted: its {_SIMULATED}", partial(_release, system))
            for run_id, what, system in releases
        ),
        (
            "demo",
            f"Demo: recorded answers of two real SmolLM2 models. Careful and Quick are scripted: their {_SIMULATED}",
            _real_beside_scripted,
        ),
    ]


def _from_config(path: str, store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    config = load_config(bundled(path), run_id=run_id, notes=notes)
    plan = plan_run(config, store.workspace)
    return register(store, plan), plan


def _release(system: StandIn, store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    tasks = load_dataset("demo", workspace=store.workspace).tasks
    config = RunConfig(run_id=run_id, notes=notes, judge_model=None, models=[system.config])
    return register_outputs(store, [(Path("demo"), _scripted_outputs(system, tasks))], config, "grade")


def _real_beside_scripted(store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    settings = read_yaml(bundled(_RECORDED_WITH))
    real = [ModelConfig(**model | {"provider": "recorded", "api_base": None}) for model in settings["models"]]
    scripted = (systems.CAREFUL, systems.QUICK)
    sources = []
    for key in settings["dataset"]:
        tasks = load_dataset(key, workspace=store.workspace).tasks
        recorded = {model.name: read_recording(bundled(RECORDINGS) / f"{model.name}.jsonl", tasks) for model in real}
        tasks = [task for task in tasks if all(task.task_id in answers for answers in recorded.values())]
        outputs = [RecordedOutput(task, name, said[task.task_id]) for name, said in recorded.items() for task in tasks]
        outputs += [output for system in scripted for output in _scripted_outputs(system, tasks)]
        sources.append((Path(key), outputs))
    config = RunConfig(
        run_id=run_id, notes=notes, judge_model=None, models=[*real, *(system.config for system in scripted)]
    )
    return register_outputs(store, sources, config, "grade")


def _scripted_outputs(system: StandIn, tasks: Sequence[Task]) -> list[RecordedOutput]:
    async def answer_all() -> list[Response]:
        return [await system.answer(task) for task in tasks]

    with ThreadPoolExecutor(1) as thread:  # The caller may be running an event loop of its own.
        responses = thread.submit(asyncio.run, answer_all()).result()
    return [RecordedOutput(task, system.config.name, said) for task, said in zip(tasks, responses, strict=True)]
