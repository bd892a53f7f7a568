"""Keep some of the tasks of stored runs as a dataset of their own, with the checks that they were graded by."""

from collections.abc import Sequence
from typing import Any

from bench_core.analysis.wording import listed
from bench_core.checks.registry import needs_operator, with_names
from bench_core.checks.written import WrittenCheck
from bench_core.errors import notices
from bench_core.schema import Task
from bench_core.store.database import Store
from bench_core.store.runs import get_run, run_tasks
from bench_core.store.tables import MONITOR_DAY, Run
from bench_core.tasks import save_dataset


def save_tasks(store: Store, name: str, wanted: Sequence[tuple[str, str]], **provenance: Any) -> str:
    """Save the tasks of these (run, task id) pairs, each once, and return the dataset's `name@version`."""
    keys = set(wanted)
    runs = [get_run(store, run_id) for run_id in sorted({run_id for run_id, _ in keys})]
    by_content: dict[str, Task] = {}
    for run in runs:
        checks = _checks_to_keep(run)
        for _, task in run_tasks(store, run.run_id):
            if (run.run_id, task.task_id) in keys:
                by_content[task.content_key()] = _with_checks(task, checks)
    tasks: dict[str, Task] = {}
    for content_key, task in by_content.items():
        task_id = f"{task.task_id}-{content_key[:6]}" if task.task_id in tasks else task.task_id
        tasks[task_id] = task.model_copy(update={"task_id": task_id})

    left_out = {check["name"] for run in runs for check in with_names(run.config["checks"]) if needs_operator(check)}
    if left_out:
        notices.warning(
            "A dataset cannot hold a check that runs code or reads a file. Put these in the config that runs it: %s.",
            listed(sorted(left_out)),
        )
    # Erasing a customer from a monitor finds the sets that were saved from it by this.
    if monitors := sorted({run.spec.models[0].name for run in runs if run.kind == MONITOR_DAY}):
        provenance["monitors"] = monitors
    return save_dataset(name, list(tasks.values()), store.workspace, **provenance)


def _checks_to_keep(run: Run) -> list[WrittenCheck]:
    return [WrittenCheck(check) for check in with_names(run.config["checks"]) if not needs_operator(check)]


def _with_checks(task: Task, checks: Sequence[WrittenCheck]) -> Task:
    """A task's own check is never a template, so each is filled in now."""
    filled = [each.written | ({"value": each.for_task(task).value} if each.templates else {}) for each in checks]
    return task.model_copy(update={"checks": [*filled, *task.checks]}) if checks else task
