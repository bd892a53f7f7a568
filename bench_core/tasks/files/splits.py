"""The part of a dataset that is one split, such as `test`."""

import re
from collections.abc import Sequence
from pathlib import Path

from bench_core.errors import InputError, suggest
from bench_core.schema import Task
from bench_core.tasks.files.columns import name_key


def files_of_split(folder: Path, files: list[Path], split: str) -> list[Path]:
    """Those with the split's name as a word of their path, as in `test.csv` or `test/part-0.parquet`."""
    word = re.compile(rf"(?<![^\W_]){re.escape(split)}(?![^\W_])", re.IGNORECASE)
    return [file for file in files if word.search(str(file.relative_to(folder)))]


def tasks_of_split(name: str, tasks: Sequence[Task], split: str) -> list[Task]:
    def own(task: Task) -> str:
        return next(
            (str(value).lower() for key, value in task.columns.items() if name_key(key) in ("split", "datasetsplit")),
            "",
        )

    if kept := [task for task in tasks if own(task) == split.lower()]:
        return kept
    known = sorted(set(filter(None, map(own, tasks))))
    fix = suggest(split, known) if known else "It needs a 'split' column, or to be a folder with a file for each split."
    raise InputError(f"{name} has no split '{split}'. {fix}")
