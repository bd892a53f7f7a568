"""A named list of tasks, and the normalised file that the workspace keeps one in."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from bench_core.errors import InputError
from bench_core.schema import Task
from bench_core.secrets import hide_in
from bench_core.tasks.hiding import without_secrets

VERSION_LENGTH = 12


@dataclass(frozen=True)
class Dataset:
    name: str
    tasks: list[Task]
    origin: str = ""
    """Where the tasks came from: a path, a hub repository or a generator."""
    notes: list[str] = field(default_factory=list)
    """What the reader assumed or left out."""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for the same tasks, whatever their order or the format of their file."""
        return hashlib.sha256("".join(sorted(task.fingerprint() for task in self.tasks)).encode()).hexdigest()

    @property
    def version(self) -> str:
        return self.fingerprint[:VERSION_LENGTH]


def write_stored(dataset: Dataset, path: Path, **provenance: Any) -> None:
    """Write the tasks as JSON Lines, then a manifest beside them. A set without its manifest is unfinished."""
    lines = "".join(task.model_dump_json(exclude_defaults=True) + "\n" for task in dataset.tasks).encode()
    manifest = {
        "name": dataset.name,
        "version": dataset.version,
        "origin": dataset.origin,
        "created": datetime.now(UTC).isoformat(),
        "rows": len(dataset.tasks),
        "sha256": hashlib.sha256(lines).hexdigest(),
        "capabilities": _counts([task.capability for task in dataset.tasks]),
        "categories": _counts([task.category for task in dataset.tasks]),
        **hide_in(provenance),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, lines)
        replace_file(manifest_path(path), json.dumps(manifest, indent=2).encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose a workspace that can be written.") from None


def read_stored(path: Path) -> Dataset:
    """A set that `write_stored` wrote, refused if it has changed since."""
    manifest = read_manifest(path)
    lines = path.read_bytes() if path.is_file() else b""
    if manifest is None or hashlib.sha256(lines).hexdigest() != manifest["sha256"]:
        raise InputError(f"{path} does not match its manifest: it was edited or damaged. Build or save the set again.")
    hidden = without_secrets([Task.model_validate_json(line) for line in lines.splitlines()])
    return Dataset(manifest["name"], hidden.tasks, manifest["origin"], hidden.notes)


def manifest_path(path: Path) -> Path:
    return path.with_suffix(".manifest.json")


def read_manifest(path: Path) -> dict[str, Any] | None:
    """The manifest of a stored set; None if there is no readable one."""
    try:
        manifest: dict[str, Any] = json.loads(manifest_path(path).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest


def _counts(values: Sequence[str]) -> dict[str, int]:
    return dict(Counter(values).most_common())


def replace_file(path: Path, content: bytes) -> None:
    """Two processes may build the same set at once, and a reader must never see half of it."""
    partial = path.with_name(f".{uuid4().hex}.partial")
    partial.write_bytes(content)
    partial.replace(path)
