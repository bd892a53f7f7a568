"""Corrected references for a stored run: its answers stand as long as the question that they answer is the same."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from bench_core.analysis.wording import counted, listed
from bench_core.config.run import RunConfig
from bench_core.errors import InputError, notices
from bench_core.prompts.defaults import default_prompt
from bench_core.prompts.variables import variable_marks
from bench_core.runs.plan.plan import Tasks, load_datasets, with_robustness
from bench_core.runs.plan.spec import describe_datasets
from bench_core.runs.redaction import redactor_of
from bench_core.schema import Task, digest
from bench_core.schema.run_spec import Correction, RunSpec
from bench_core.store.database import Store
from bench_core.store.runs import change_spec, replace_tasks
from bench_core.store.tables import Run, now
from bench_core.tasks import read_outputs
from bench_core.tasks.files.redacted_ids import redacted_tasks
from bench_core.tasks.files.redacting import Redacting


def corrected_tasks(store: Store, run: Run, config: RunConfig, tasks: Tasks) -> Tasks:
    """Return the run's tasks as the config's datasets now have them, under the ids that the run knows."""
    variables = run.spec.variables

    def asked(task: Task) -> str:
        return digest([default_prompt(task).chat, task.turns, task.capability, variable_marks(task, variables)])

    by_question: dict[str, list[Task]] = defaultdict(list)
    for task in with_robustness(config, _now_in(store, run, config)):
        by_question[asked(task)].append(task)
    found = [_counterpart(task, by_question.get(asked(task), [])) for _, task in tasks]
    lacking = [task.task_id for (_, task), new in zip(tasks, found, strict=True) if new is None and not task.variant]
    if not any(found):
        raise InputError(
            f"the config's dataset has none of the questions of run '{run.run_id}'. "
            "To rescore it as it is, leave 'dataset' out; other questions need a new run."
        )
    if lacking:
        kept = f"{counted(len(lacking), 'task')} that the dataset no longer asks in the same words ({listed(lacking)})"
        notices.warning("The stored references stay for %s. Other questions need a new run.", kept)
    return [
        (name, new.model_copy(update={"task_id": old.task_id}) if new else old)
        for (name, old), new in zip(tasks, found, strict=True)
    ]


def _now_in(store: Store, run: Run, config: RunConfig) -> list[Task]:
    """Return the tasks that the config's datasets hold now.

    The file of a graded run may still hold the outputs, with a row for each model, so it is first read as outputs.
    """
    redactor = redactor_of(store, config)
    if run.kind == "grade":
        redacting = Redacting(redactor) if redactor else None
        with suppress(InputError):
            read = (
                read_outputs(Path(file), config.columns, run_has_checks=bool(config.checks), redacting=redacting)
                for file in config.dataset
            )
            return list({output.task.task_id: output.task for outputs in read for output in outputs}.values())
    with Redacting(redactor).errors() if redactor else nullcontext():
        datasets = [data.tasks for data in load_datasets(config, store.workspace)]
    if redactor:
        datasets = [list(redacted_tasks(redactor, tasks).values()) for tasks in datasets]
    return [task for tasks in datasets for task in tasks]


def _counterpart(task: Task, candidates: Sequence[Task]) -> Task | None:
    """Return the candidate that is the new version of this task, or None.

    The candidates ask the same question. One with the same id is preferred, but an id that was derived from the content
    changes with the reference, so the question alone may have to identify it.
    """
    if same_id := [each for each in candidates if each.task_id == task.task_id]:
        return same_id[0]
    if len({each.content_key() for each in candidates}) > 1:
        raise InputError(f"the dataset asks task '{task.task_id}' several times, with other answers. Give it that id.")
    return next(iter(candidates), None)


def store_corrections(store: Store, run_id: str, before: Tasks, after: Tasks) -> None:
    """Put the corrected tasks in the run. Labels and opinions that were about the old references no longer apply."""
    changed = [new for (_, old), (_, new) in zip(before, after, strict=True) if old != new]
    if not changed:
        return

    def corrected(spec: RunSpec) -> RunSpec:
        correction = Correction(at=now(), tasks=len(changed), earlier_datasets=spec.datasets)
        return spec.changed(datasets=describe_datasets(after), corrections=[*spec.corrections, correction])

    replace_tasks(store, run_id, changed)
    change_spec(store, run_id, corrected)
    notices.warning("Taken from the corrected dataset: %s.", counted(len(changed), "task"))
