"""Datasets that users save in the workspace. A version is named by its content, and never changes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from bench_core.analysis.wording import counted
from bench_core.errors import InputError, suggest
from bench_core.schema import Task
from bench_core.tasks.dataset import Dataset, manifest_path, read_manifest, read_stored, write_stored
from bench_core.tasks.hiding import without_secrets
from bench_core.tasks.registry import REGISTRY

SAVED = "saved in the workspace"
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class NameTaken(InputError):
    """Other tasks are already saved under a name. Only the user can say whether these are a new version of them."""

    def __init__(self, saved: Dataset, new: Dataset, free_name: str) -> None:
        questions = {task.input_text for task in saved.tasks}
        shared = sum(task.input_text in questions for task in new.tasks)
        super().__init__(
            f"A dataset is already saved as '{saved.name}', with {counted(len(saved.tasks), 'task')}. "
            f"It has {shared or 'none'} of the questions that are here."
        )
        self.name, self.free_name = saved.name, free_name


def refuse_taken_name(name: str, tasks: Sequence[Task], workspace: Path) -> None:
    """Raise NameTaken if saving these tasks would make them the newest version of another dataset."""
    new = _as_dataset(name, tasks)
    if (free := free_name(name, tasks, workspace)) != new.name:
        saved = load_saved(new.name, workspace)
        assert saved
        raise NameTaken(saved, new, free)


def free_name(name: str, tasks: Sequence[Task], workspace: Path) -> str:
    """Return the first of `name`, `name_2` and so on under which no other tasks are saved."""
    dataset, saved = _as_dataset(name, tasks), saved_versions(workspace)
    names = (dataset.name if number == 1 else f"{dataset.name[:55]}_{number}" for number in count(1))
    return next(each for each in names if each not in saved or saved[each][0]["version"] == dataset.version)


def save_dataset(name: str, tasks: Sequence[Task], workspace: Path, **provenance: Any) -> str:
    """Save the tasks as the newest version of `name`, and return `name@version`, with the name made safe."""
    dataset = _as_dataset(name, tasks)
    write_stored(dataset, _path(dataset.name, dataset.version, workspace), **provenance)
    return f"{dataset.name}@{dataset.version}"


def saved_name(name: str, tasks: Sequence[Task]) -> str:
    """Return the `name@version` that `save_dataset` would give these tasks."""
    dataset = _as_dataset(name, tasks)
    return f"{dataset.name}@{dataset.version}"


def safe_name(name: str) -> str:
    """Return the name as a saved dataset would have it."""
    safe = re.sub(r"[^\w-]+", "_", name.lower()).strip("_-")[:60]
    if not safe or _WINDOWS_DEVICE.fullmatch(safe):
        raise InputError(f"'{name}' cannot name a dataset. Use letters, digits, '-' and '_', as in golden_set.")
    if safe in REGISTRY:
        raise InputError(f"'{safe}' is a key of the registry. Choose another name.")
    return safe


def _as_dataset(name: str, tasks: Sequence[Task]) -> Dataset:
    safe = safe_name(name)
    if not tasks or len({task.task_id for task in tasks}) < len(tasks):
        raise InputError("a dataset needs at least one task, and each needs its own task_id.")
    return Dataset(safe, without_secrets(tasks).tasks, SAVED)


def saved_versions(workspace: Path) -> dict[str, list[dict[str, Any]]]:
    """The manifests of each saved dataset, newest first."""
    saved: dict[str, list[dict[str, Any]]] = {}
    manifests = filter(None, map(read_manifest, (workspace / "datasets" / "saved").glob("*/*.jsonl")))
    for manifest in sorted(manifests, key=lambda manifest: manifest["created"], reverse=True):
        saved.setdefault(manifest["name"], []).append(manifest)
    return saved


def load_saved(reference: str, workspace: Path) -> Dataset | None:
    """`name@version`, or the newest version of `name`. None if nothing is saved under that name."""
    name, _, wanted = reference.partition("@")
    versions = [manifest["version"] for manifest in saved_versions(workspace).get(name, [])]
    if not versions:
        return None
    if wanted and wanted not in versions:
        raise InputError(f"dataset '{name}' has no version '{wanted}'. {suggest(wanted, versions)}")
    return read_stored(_path(name, wanted or versions[0], workspace))


def without_checks(dataset: Dataset, names: Collection[str]) -> Dataset:
    """Let a run's checks take the place of those of the same names that a saved set has kept from an earlier run."""
    if dataset.origin != SAVED or not names:
        return dataset
    tasks = [
        task.model_copy(update={"checks": [check for check in task.checks if check.get("name") not in names]})
        for task in dataset.tasks
    ]
    return replace(dataset, tasks=tasks)


def delete_version(reference: str, workspace: Path) -> None:
    """Delete `name@version`, which is done to erase a person's data alone."""
    name, _, version = reference.partition("@")
    path = _path(name, version, workspace)
    path.unlink(missing_ok=True)
    manifest_path(path).unlink(missing_ok=True)


def _path(name: str, version: str, workspace: Path) -> Path:
    return workspace / "datasets" / "saved" / name / f"{version}.jsonl"
