"""Tell whether two runs asked the same questions, whatever their tasks' ids, labels and order."""

from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlmodel import col, select

from bench_core.prompts.variables import variable_marks
from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.runs import planned_tasks, run_tasks
from bench_core.store.tables import Run, RunTask, TaskRow


def same_questions(store: Store, one: Run, other: Run) -> bool:
    """Tell whether the two runs' tasks ask and expect the same. A column counts if both runs' prompts use it."""
    if sorted(dataset.hash for dataset in one.spec.datasets) == sorted(dataset.hash for dataset in other.spec.datasets):
        return True
    if _task_count(one) != _task_count(other):
        return False
    # One task is enough to rule out most runs, and then the rest of theirs need not be read.
    if _first_content_key(store, other) not in _content_keys(store, one):
        return False
    variables = tuple(sorted(set(one.spec.variables) & set(other.spec.variables)))
    return _fingerprint(store, one, variables) == _fingerprint(store, other, variables)


def _task_count(run: Run) -> int:
    return sum(dataset.tasks for dataset in run.spec.datasets)


def _version(store: Store, run: Run, *more: Any) -> tuple[Any, ...]:
    """Return a cache key that changes when the run's tasks do, as they do when a reference is corrected."""
    return store.path, run.run_id, run.created_at, *(dataset.hash for dataset in run.spec.datasets), *more


@cached(LRUCache(10_000), key=_version, lock=Lock())
def _first_content_key(store: Store, run: Run) -> str | None:
    query = select(col(TaskRow.content_key)).select_from(RunTask).join(TaskRow).where(RunTask.run_id == run.run_id)
    with store.read() as connection:
        return connection.scalar(query.limit(1))


@cached(LRUCache(2), key=_version, lock=Lock())
def _content_keys(store: Store, run: Run) -> frozenset[str]:
    return frozenset(planned_tasks(store, run.run_id))


@cached(LRUCache(10_000), key=_version, lock=Lock())
def _fingerprint(store: Store, run: Run, variables: tuple[str, ...]) -> str:
    if not variables:
        return digest(sorted(planned_tasks(store, run.run_id)))
    tasks = run_tasks(store, run.run_id)
    return digest(sorted([task.content_key(), *variable_marks(task, variables).values()] for _, task in tasks))
