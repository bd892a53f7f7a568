"""The figures of finished runs, kept as files so that they outlive the server.

They are JSON and not pickles, as a workspace may come from somebody else.
"""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.derived import figures_folder, write_whole

T = TypeVar("T")
MOST_FILES = 2000


def stored_figure(store: Store, key: str, make: Callable[[], T]) -> T:
    """Return the figure of this key from its file, or else make it and store it."""
    path = figures_folder(store) / f"{digest([key, _code_mark()])}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):  # The file is missing or damaged.
        found: T = json.loads(path.read_bytes(), object_hook=_decoded)
        return found
    figure = make()
    with suppress(OSError):  # A read-only or full disk costs speed, and nothing else.
        write_whole(path, json.dumps(_encoded(figure)).encode())
        _remove_oldest(path.parent)
    return figure


@cache
def _code_mark() -> str:
    """Return a text that changes with the package's code, so that no figure outlives the formula that gave it."""
    files = (path.stat() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return digest([(file.st_size, file.st_mtime_ns) for file in files])


def _remove_oldest(folder: Path) -> None:
    files = list(folder.iterdir())
    if len(files) > MOST_FILES:
        for path in sorted(files, key=lambda path: path.stat().st_mtime)[: MOST_FILES // 2]:
            path.unlink(missing_ok=True)


def _encoded(value: Any) -> Any:
    """Return the value as JSON, in which every object says what `kind` of value it stands for."""
    if isinstance(value, np.generic):
        return value.item()
    if value is pd.NA:
        return {"kind": "missing"}
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    if isinstance(value, tuple):
        return {"kind": "tuple", "items": _encoded(list(value))}
    if isinstance(value, dict):
        return {"kind": "dict", "items": [_encoded([key, item]) for key, item in value.items()]}
    if isinstance(value, pd.DataFrame):
        columns = [[name, str(column.dtype), _encoded(column.tolist())] for name, column in value.items()]
        return {"kind": "table", "index": value.index.tolist(), "columns": columns}
    if is_dataclass(value):
        kind = type(value)
        return {"kind": "record", "module": kind.__module__, "name": kind.__name__, "fields": _encoded(vars(value))}
    return value


def _decoded(stored: dict[str, Any]) -> Any:
    match stored["kind"]:
        case "missing":
            return pd.NA
        case "tuple":
            return tuple(stored["items"])
        case "dict":
            return dict(stored["items"])
        case "table":
            index = pd.Index(stored["index"], dtype="int64")
            return pd.DataFrame({name: pd.Series(values, index, dtype) for name, dtype, values in stored["columns"]})
    kind = vars(sys.modules[stored["module"]])[stored["name"]]
    if not (isinstance(kind, type) and is_dataclass(kind) and kind.__module__.startswith("bench_core.analysis.")):
        raise ValueError(f"{stored['name']} is not a figure.")
    return kind(**stored["fields"])
