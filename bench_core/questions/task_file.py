"""Questions as a task file, in the format that the file's name asks for."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from bench_core.errors import InputError
from bench_core.reports.spreadsheet import to_csv, to_xlsx
from bench_core.schema import Task

Rows = list[dict[str, Any]]


def _table(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame([{name: row[name] for name in row if name != "metadata"} | row["metadata"] for row in rows])


def _yaml(rows: Rows) -> bytes:
    return yaml.safe_dump(rows, allow_unicode=True, sort_keys=False).encode()


_WRITERS: dict[str, Callable[[Rows], bytes]] = {
    ".jsonl": lambda rows: "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode(),
    ".json": lambda rows: json.dumps(rows, ensure_ascii=False, indent=2).encode(),
    ".yaml": _yaml,
    ".yml": _yaml,
    ".csv": lambda rows: to_csv(_table(rows)).encode("utf-8-sig"),
    ".xlsx": lambda rows: to_xlsx(_table(rows)),
}


def require_known_format(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: end the file's name in one of {', '.join(_WRITERS)}.")


def task_file(tasks: Sequence[Task], path: Path) -> bytes:
    return _WRITERS[path.suffix.lower()]([task.model_dump(exclude_defaults=True) for task in tasks])
