"""Public and curated sets, normalised once and kept in the workspace."""

import csv
import hashlib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from bench_core.checks.metrics.classic import PROFILES
from bench_core.errors import InputError
from bench_core.schema import Task
from bench_core.tasks.dataset import Dataset, read_manifest, read_stored, write_stored
from bench_core.tasks.registry import REGISTRY
from bench_core.tasks.registry.entry import Curated, Entry, Public
from bench_core.tasks.registry.originals import download, find_originals


def cache_path(key: str, workspace: Path) -> Path:
    return workspace / "datasets" / "registry" / f"{key}.jsonl"


def is_cached(key: str, workspace: Path) -> bool:
    return read_manifest(cache_path(key, workspace)) is not None


def fetch_public(entry: Entry, source: Public, workspace: Path, folder: Path | None) -> Dataset:
    """Convert a set from its original files in `folder`, or else from the hub, and replace its cached copy."""
    with TemporaryDirectory() as downloads:
        files = find_originals(source, folder) if folder else download(entry.key, source, Path(downloads))
        if not files:
            expected = source.originals[0].replace(r"\w+", "*").replace("\\", "").replace("?:", "")
            raise InputError(f"{folder} does not hold the original files of '{entry.key}' ({expected[:80]}).")
        origin = str(folder.resolve()) if folder else f"hf://datasets/{source.hub[0][0]}"
        dataset = Dataset(entry.key, _converted(entry, source, files), origin)
        hashes = {f"{path.parent.name}/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    write_stored(
        dataset, cache_path(entry.key, workspace), licence=entry.licence, citation=entry.citation, files=hashes
    )
    return dataset


def build_curated(entry: Entry, source: Curated, workspace: Path, folder: Path | None) -> Dataset:
    """Build from the sources in `folder`; a source that it lacks must be cached. With no folder, the hub serves."""
    parts = [_part(REGISTRY[key], workspace, folder) for key in source.sources]
    tasks = [
        task.model_copy(
            update={
                "category": source.broad_category(task),
                "subcategory": task.category,
                "metadata": task.metadata | {"source_version": part.version, "licence": REGISTRY[part.name].licence},
            }
        )
        for part in parts
        for task in part.tasks
    ]
    dataset = Dataset(entry.key, tasks, ", ".join(f"{part.name}@{part.version}" for part in parts))
    sources = {part.name: read_manifest(cache_path(part.name, workspace)) for part in parts}
    write_stored(dataset, cache_path(entry.key, workspace), sources=sources)
    return dataset


def _part(entry: Entry, workspace: Path, folder: Path | None) -> Dataset:
    assert isinstance(entry.source, Public)
    if is_cached(entry.key, workspace) and not (folder and find_originals(entry.source, folder)):
        return read_stored(cache_path(entry.key, workspace))
    return fetch_public(entry, entry.source, workspace, folder)


def _converted(entry: Entry, source: Public, files: list[Path]) -> list[Task]:
    shared = {"source": entry.key, "reference_shape": entry.reference_shape}
    if entry.scoring_profile in PROFILES:
        shared["scoring_profile"] = entry.scoring_profile
    tasks: list[Task] = []
    where = files[0] if len(files) == 1 else files[0].parent
    try:
        for task in source.convert(files):
            tasks.append(task.model_copy(update={"metadata": shared | task.metadata}))
    except (LookupError, TypeError, AttributeError, ValueError, OSError, EOFError, RecursionError, csv.Error) as error:
        raise InputError(
            f"{where} is not in the form of '{entry.key}': at record {len(tasks) + 1}, "
            f"{type(error).__name__}: {str(error)[:200]}. Use the files as their authors publish them."
        ) from error
    if not tasks:
        raise InputError(f"{where} holds no rows of '{entry.key}'.")
    task_id, uses = Counter(task.task_id for task in tasks).most_common(1)[0]
    if uses > 1:
        raise InputError(f"'{task_id}' is in the files of '{entry.key}' {uses} times. Give a folder with one copy.")
    return tasks
