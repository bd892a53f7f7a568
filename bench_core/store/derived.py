"""Where the files that are derived from runs are kept. They can be deleted at any time: the database is the record."""

import shutil
from pathlib import Path
from uuid import uuid4

from bench_core.store.database import Store


def columns_folder(store: Store, run_id: str) -> Path:
    return store.workspace / ".cache" / "frames" / run_id


def figures_folder(store: Store) -> Path:
    return store.workspace / ".cache" / "figures"


def write_whole(path: Path, content: bytes) -> None:
    """Write a file under another name first, so that no reader ever sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def forget_derived(store: Store, run_id: str) -> None:
    """Delete whatever may hold a value of this run. A stored figure can rest on several runs, so all of those go."""
    shutil.rmtree(columns_folder(store, run_id), ignore_errors=True)
    shutil.rmtree(figures_folder(store), ignore_errors=True)
