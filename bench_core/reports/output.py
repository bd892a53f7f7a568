"""Write a command's output where the user asked for it, without destroying what is there."""

import re
from collections.abc import Mapping
from pathlib import Path

from bench_core.errors import InputError
from bench_core.store import written_files
from bench_core.store.database import Store

# How a report or a gate's answer begins, for those that were written from another workspace.
_OUR_OPENING = re.compile(
    rb"""Release\ gate\ for\ | \#\#\ Release\ gate\ for\ | \#\ Evaluation\ report:
    | <\?xml[^>]*>\s*<testsuites[^>]*name="Release\ gate\ for
    | \s*<!doctype\ html>.*<title>Evaluation\ report
    | \{\s*"format":\ \d+,\s*"capbench" | \{\s*"run_id":[^\n]*\s*"baseline":""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def write_outputs(store: Store, contents: Mapping[Path, bytes], *, force: bool = False) -> None:
    """Write all of these files or none. An earlier output is replaced, unless somebody has changed it."""
    for path, content in contents.items():
        require_replaceable(store, path, content, force=force)
    for path, content in contents.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise _cannot_write(path, error) from None
        written_files.remember(store, path)


def require_replaceable(store: Store, path: Path, content: bytes = b"", *, force: bool = False) -> None:
    """Raise InputError if to write this file would destroy somebody's work. Slow work asks this before it begins."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: cannot write the file (it is a folder). Choose another with --output.")
        if not force and _holds_somebodys_work(store, path, content):
            raise InputError(
                f"{path} exists, and holds something that this command did not write. "
                "Choose another name with --output, or add --force to replace it."
            )
    except OSError as error:
        raise _cannot_write(path, error) from None


def _holds_somebodys_work(store: Store, path: Path, content: bytes) -> bool:
    if not path.is_file() or path.stat().st_size == 0 or written_files.is_as_written(store, path):
        return False
    with path.open("rb") as file:
        existing = file.read(max(len(content) + 1, 1000))
    if existing == content:
        return False
    return written_files.was_edited(store, path) or not _OUR_OPENING.match(existing[:1000])


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot write the file ({error.strerror}). Choose another with --output.")
