"""Keep some of the tasks of stored runs as a dataset of their own, with the checks that they were graded by."""

from collections.abc import Mapping, Sequence
from typing import Any

from bench_core.analysis.wording import listed
from bench_core.checks.registry import needs_operator, with_names
from bench_core.checks.written import WrittenCheck
from bench_core.errors import InputError, notices
from bench_core.schema import Task
from bench_core.store.database import Store
from bench_core.store.runs import get_run, run_tasks
from bench_core.store.tables import MONITOR_DAY, Run
from bench_core.tasks.saved import NameTaken, refuse_taken_name, safe_name, save_dataset, saved_versions


def save_tasks(store: Store, name: str, wanted: Sequence[tuple[str, str]]) -> str:
    """Save the tasks of these (run, task id) pairs, each once, and return the dataset's `name@version`.

    They may become a new version of an earlier regression set, but not of any other dataset.
    """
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

    monitors = monitors_behind(store, runs)
    if not _names_an_earlier_set(store, name, monitors):
        try:
            refuse_taken_name(name, list(tasks.values()), store.workspace)
        except NameTaken as taken:
            raise InputError(f"{taken} Choose another name, such as {taken.free_name}.") from None

    left_out = {check["name"] for run in runs for check in with_names(run.config["checks"]) if needs_operator(check)}
    if left_out:
        notices.warning(
            "A dataset cannot hold a check that runs code or reads a file. Put these in the config that runs it: %s.",
            listed(sorted(left_out)),
        )
    return save_dataset(name, list(tasks.values()), store.workspace, regression_set=True, monitors=monitors)


def monitors_behind(store: Store, runs: Sequence[Run]) -> list[str]:
    """Return the monitors whose conversations these runs hold, also by way of a set that was saved from one.

    A dataset that is made from the runs records them, so that erasing a customer from a monitor reaches it.
    """
    saved = saved_versions(store.workspace)
    monitors: set[str] = set()
    for run in runs:
        if run.kind == MONITOR_DAY:
            monitors.add(run.spec.models[0].name)
        else:
            for dataset in run.spec.datasets:
                monitors |= monitors_of(saved.get(dataset.name.partition("@")[0], []))
    return sorted(monitors)


def monitors_of(versions: Sequence[Mapping[str, Any]]) -> set[str]:
    """Return the monitors that any of a dataset's versions came from. A corrected version holds their text too."""
    return {monitor for manifest in versions for monitor in manifest.get("monitors", [])}


def _names_an_earlier_set(store: Store, name: str, monitors: Sequence[str]) -> bool:
    """Tell whether the name is that of a regression set from one of these monitors, or like this one from none."""
    versions = saved_versions(store.workspace).get(safe_name(name), [])
    earlier = monitors_of(versions)
    has_the_same_source = not earlier.isdisjoint(monitors) or not (earlier or monitors)
    return has_the_same_source and any(manifest.get("regression_set") for manifest in versions)


def _checks_to_keep(run: Run) -> list[WrittenCheck]:
    return [WrittenCheck(check) for check in with_names(run.config["checks"]) if not needs_operator(check)]


def _with_checks(task: Task, checks: Sequence[WrittenCheck]) -> Task:
    """A task's own check is never a template, so each is filled in now."""
    filled = [each.written | ({"value": each.for_task(task).value} if each.templates else {}) for each in checks]
    return task.model_copy(update={"checks": [*filled, *task.checks]}) if checks else task
