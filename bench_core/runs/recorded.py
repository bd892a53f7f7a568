"""Store outputs that were made elsewhere as a run, and grade them. No system under test is called."""

from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench_core.checks.preflight.warnings import grading_warnings
from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.config.sending import sent_values
from bench_core.environments.registry import register_environments
from bench_core.errors import InputError, notices
from bench_core.runs.execute.helpers import Helpers
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.lifecycle import execute
from bench_core.runs.plan.judge_offer import with_default_judge
from bench_core.runs.plan.plan import Plan, build_plan, load_datasets
from bench_core.runs.plan.spec import new_run
from bench_core.runs.redaction import after_redaction
from bench_core.schema import RecordedOutput, Task, system_name
from bench_core.schema.run_spec import SystemSpec
from bench_core.store.database import Store
from bench_core.store.responses import Answer, insert_answers
from bench_core.store.runs import insert_run
from bench_core.store.tables import Run
from bench_core.targets.caller import fit_to_store
from bench_core.targets.prices import cost_of
from bench_core.tasks import read_outputs
from bench_core.tasks.files.columns import OUTPUT_FIELDS
from bench_core.tasks.files.joining import HalfAFile
from bench_core.tasks.files.labels import differences, without_varying_labels
from bench_core.tasks.files.redacting import Redacting, redacting_for

Sources = Sequence[tuple[Path, Sequence[RecordedOutput]]]
"""Outputs, with the file that each lot came from."""
_BYTES_A_HELPER = 2_000_000


def grade_files(
    store: Store,
    paths: Sequence[Path],
    config: RunConfig,
    watcher: Watcher = UNWATCHED,
    mapping: Mapping[str, str] | None = None,
    *,
    tasks: str | None = None,
    options: DatasetOptions = WHOLE,
) -> Run:
    """Store the files' outputs as a run, and grade them.

    `tasks` is a dataset to join the outputs to. Outputs with no questions are otherwise joined to those of the files
    that have no outputs, or else to the config's dataset.
    """
    with closing(Helpers()) as helpers:
        helpers.start(sum(path.stat().st_size for path in paths if path.is_file()) // _BYTES_A_HELPER, config)
        run, plan = register_files(store, paths, config, mapping or {}, tasks, options)
        return execute(store, run.run_id, replace(plan, helpers=helpers), watcher)


def register_files(
    store: Store,
    paths: Sequence[Path],
    config: RunConfig,
    mapping: Mapping[str, str],
    tasks: str | None = None,
    options: DatasetOptions = WHOLE,
) -> tuple[Run, Plan]:
    """Read the files as the config says, and store their outputs ungraded."""
    redacting = redacting_for(store.workspace, config.redact, config.checks)
    with redacting.errors() if redacting else nullcontext():
        sources = _read(store, paths, config, mapping, tasks, options, redacting)
    return register_outputs(store, sources, after_redaction(config, redacting), "grade")


def _read(
    store: Store,
    paths: Sequence[Path],
    config: RunConfig,
    mapping: Mapping[str, str],
    tasks: str | None,
    options: DatasetOptions,
    redacting: Redacting | None,
) -> Sources:
    register_environments(config.environments)
    columns, checked = config.columns | dict(mapping), bool(config.checks)
    read = partial(read_outputs, mapping=columns, run_has_checks=checked, options=options, redacting=redacting)
    sources: list[tuple[Path, Sequence[RecordedOutput]]] = []
    halves: dict[Path, HalfAFile] = {}
    for path in () if tasks else paths:
        try:
            sources.append((path, read(path, may_be_half=len(paths) > 1 or bool(config.dataset))))
        except HalfAFile as half:
            halves[path] = half
    waiting = paths if tasks else [path for path, half in halves.items() if half.has_outputs]
    datasets = [tasks] if tasks else [str(path) for path in halves if path not in waiting] or config.dataset
    if halves and not (waiting and datasets):
        # There is nothing to join, so each file must be whole, whatever its columns are called.
        sources += [(path, read(path)) for path in halves]
        return sorted(sources, key=lambda source: paths.index(source[0]))
    if waiting:
        own = {column: name for column, name in config.columns.items() if name not in OUTPUT_FIELDS}
        loaded = load_datasets(config.model_copy(update={"dataset": datasets, "columns": own}), store.workspace)
        known = [task for data in loaded for task in data.tasks]
        if len({task.task_id for task in known}) < len(known):
            raise InputError("the task files share ids, so an output could belong to either. Name one with --tasks.")
        sources += [(path, read(path, tasks=known)) for path in waiting]
    return sources


def register_outputs(store: Store, sources: Sources, config: RunConfig, kind: str) -> tuple[Run, Plan]:
    """Store the outputs, ungraded. A model of the same name in the config gives its price and its `scripted` mark."""
    tasks = _shared_tasks(sources)
    outputs = [output for _, lot in sources for output in lot]
    described = {system.name: system.model.model_copy(update={"name": system.name}) for system in config.systems}
    described |= {model.name: model for model in config.models}
    models = {
        name: described.get(name) or _recorded_model(name) for name in dict.fromkeys(o.model_name for o in outputs)
    }
    settings = {"models": list(models.values()), "dataset": [str(path.resolve()) for path, _ in sources]}
    asked = [task for _, task in tasks]
    config = config.model_copy(update=settings | {"prompts": []})
    if kind == "grade":
        config = with_default_judge(store, config)
    plan = build_plan(config, tasks, lambda grader: grader.profile(asked), systems=False)
    plan = replace(plan, warnings=list(grading_warnings(plan.grader, asked)))
    for warning in plan.warnings:
        notices.warning("%s", warning)
    sent = [value for model in config.every_model for value in sent_values(model)]
    answers = []
    for output in outputs:
        response = output.response
        cost = cost_of(response, models[output.model_name].price) if response.cost is None else response.cost
        stored = fit_to_store(response, sent, cost=cost)
        task_id = output.task.task_id
        answers.append(
            Answer(output.model_name, task_id, output.repeat, stored, None, output.label, output.external_scores)
        )
    run = new_run(plan, kind, len(answers))
    prompts = {output.model_name: output.prompt_name for output in outputs}
    run.spec = run.spec.changed(models=[_with_prompt(system, prompts[system.name]) for system in run.spec.models])
    with store.write() as connection:
        insert_run(store, connection, run, tasks)
        insert_answers(connection, run.run_id, answers)
    return run, plan


def _with_prompt(system: SystemSpec, prompt: str | None) -> SystemSpec:
    if not prompt:
        return system
    return system.changed(base_model=system.name.removesuffix(system_name("", prompt)), prompt=prompt)


def _recorded_model(name: str) -> ModelConfig:
    if len(name) > 200:
        raise InputError(f"the model name '{name[:40]}…' is over 200 characters. Check the model_name column.")
    return ModelConfig(name=name, provider="recorded", model=name)


def _shared_tasks(sources: Sources) -> list[tuple[str, Task]]:
    """Return each task once. The reader has checked each file by itself, and this checks that they agree."""
    tasks: dict[str, tuple[Path, Task]] = {}
    rows: dict[tuple[str, str, int], Path] = {}
    varying: set[str] = set()
    for path, outputs in sources:
        for output in outputs:
            task_id = output.task.task_id
            first_path, first = tasks.setdefault(task_id, (path, output.task))
            differing, labels = differences(first, output.task) if first is not output.task else ([], set())
            varying |= labels
            if differing:
                raise InputError(
                    f"{path}: task '{task_id}' differs from the task of that id in {first_path}. "
                    "Give different tasks different ids."
                )
            key = (output.model_name, task_id, output.repeat)
            if key in rows:
                raise InputError(
                    f"{path}: '{output.model_name}' already answered task '{task_id}' in {rows[key]}. "
                    "Give each file its own model_name, or number the answers with `repeat`."
                )
            rows[key] = path
    for note in without_varying_labels((task for _, task in tasks.values()), varying):
        notices.warning("%s", note)
    return [(path.stem, task) for path, task in tasks.values()]
