"""What the registry says of a dataset, and the ways in which its tasks are made."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from bench_core.schema import Task

_SPLIT = re.compile(r"[a-z]+(?=-00000-of-00001\.parquet$)")


@dataclass(frozen=True, slots=True)
class Bundled:
    """A file or folder that ships with the package."""

    path: str


@dataclass(frozen=True, slots=True)
class Generated:
    generate: Callable[[int], list[Task]]
    """Takes the seed."""


@dataclass(frozen=True, slots=True)
class Public:
    """A published set. `convert` reads both the hub's form of it and its authors'."""

    hub: tuple[tuple[str, str], ...]
    """A repository and a file in it, for each file."""
    folder: str
    """What the name of the set's own folder holds, in lower case and without punctuation."""
    originals: tuple[str, ...]
    """Patterns for the paths of its original files. The first that matches any is used."""
    convert: Callable[[list[Path]], Iterable[Task]]


@dataclass(frozen=True, slots=True)
class Curated:
    """Other entries' tasks, unchanged but for their provenance and a broad category."""

    sources: tuple[str, ...]
    broad_category: Callable[[Task], str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    key: str
    title: str
    capability: str
    task_format: str
    scoring_profile: str
    reference_shape: str
    licence: str
    citation: str
    caveats: str
    source: Bundled | Generated | Public | Curated | None


def of_split(entry: Entry, split: str) -> Entry | None:
    """A public set's entry for another of its splits. None unless the hub keeps a Parquet file for each split."""
    source = entry.source
    if not (isinstance(source, Public) and split.isalpha() and all(_SPLIT.search(file) for _, file in source.hub)):
        return None
    hub = tuple((repository, _SPLIT.sub(split, file)) for repository, file in source.hub)
    return entry if hub == source.hub else replace(entry, key=f"{entry.key}-{split}", source=replace(source, hub=hub))
