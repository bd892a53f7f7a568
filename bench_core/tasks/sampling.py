"""Seeded samples. Each is the start of one fixed order, so a larger sample contains a smaller one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Literal

from bench_core.errors import InputError, suggest
from bench_core.schema import Task
from bench_core.tasks.dataset import Dataset

SAMPLE_PRESETS: dict[str, int | None] = {"quick": 50, "small": 200, "standard": 500, "large": 2000, "full": None}


def sample_tasks(
    datasets: Sequence[Dataset], size: int | None, seed: int, method: Literal["random", "stratified"]
) -> list[tuple[str, Task]]:
    """`size` tasks (None: all) with their dataset's name, in the datasets' own order.

    A task's turn depends on the seed and its id, not on its position, so reordering a file changes nothing.
    Renaming a category can change the sample, unless the tasks have ids of their own and the method is `random`.
    """
    if method not in ("random", "stratified"):
        raise InputError(f"unknown sampling method '{method}'. {suggest(method, ('random', 'stratified'))}")
    if size is not None and size < 1:
        raise InputError(f"the sample size must be at least 1, not {size}.")
    pool = _with_unique_ids(datasets)
    if size is None or size >= len(pool):
        return pool
    order = sorted(range(len(pool)), key=lambda index: _lot(seed, pool[index][1].task_id))
    if method == "stratified":
        strata: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index in order:
            name, task = pool[index]
            strata[str(task.columns.get("source") or name)][task.category].append(index)
        order = _in_turns(_in_turns(categories.values()) for categories in strata.values())
    return [pool[index] for index in sorted(order[:size])]


def _lot(seed: int, task_id: str) -> bytes:
    return blake2b(f"{seed}:{task_id}".encode(), digest_size=16).digest()


def _in_turns(groups: Iterable[list[int]]) -> list[int]:
    """One from each group in turn. A group that runs out leaves its turns to the others."""
    return [
        index
        for _, _, index in sorted(
            (turn, place, index) for place, group in enumerate(groups) for turn, index in enumerate(group)
        )
    ]


def _with_unique_ids(datasets: Sequence[Dataset]) -> list[tuple[str, Task]]:
    """An id that several datasets use gains its dataset's name, in every one of them."""
    if len(datasets) == 1:
        return [(datasets[0].name, task) for task in datasets[0].tasks]
    uses = Counter(task.task_id for dataset in datasets for task in dataset.tasks)
    taken = set(uses)
    pool = []
    for dataset in datasets:
        for task in dataset.tasks:
            if uses[task.task_id] > 1:
                task_id, copy = f"{dataset.name}/{task.task_id}", 1
                while task_id in taken:
                    copy += 1
                    task_id = f"{dataset.name}-{copy}/{task.task_id}"
                taken.add(task_id)
                task = task.model_copy(update={"task_id": task_id})
            pool.append((dataset.name, task))
    return pool
