"""Remember what was written to each file, so that one which somebody has edited since is never overwritten."""

import hashlib
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePath

from bench_core.schema import digest
from bench_core.store.database import Store


def _record_of(store: Store, path: Path) -> Path:
    return store.workspace / record_name(path.resolve())


def record_name(path: PurePath) -> Path:
    """Return where in a workspace the record of the file with this absolute path is kept."""
    return Path(".written", digest(str(path)))


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remember(store: Store, path: Path) -> None:
    """Note the file as it is now. A read-only workspace keeps no such record."""
    if store.read_only or not path.is_file():
        return
    record = _record_of(store, path)
    with suppress(OSError):  # A full disk costs the record, not the file.
        record.parent.mkdir(exist_ok=True)
        record.write_text(_fingerprint(path))


def forget(store: Store, path: Path) -> None:
    _record_of(store, path).unlink(missing_ok=True)


def is_as_written(store: Store, path: Path) -> bool:
    record = _record_of(store, path)
    return record.is_file() and path.is_file() and record.read_text() == _fingerprint(path)


def was_edited(store: Store, path: Path) -> bool:
    return _record_of(store, path).is_file() and path.is_file() and not is_as_written(store, path)


def set_aside(path: Path, word: str) -> Path:
    """Rename `results.csv` to `results.WORD.csv`, or to the first such name that is free."""
    for number in count(1):
        aside = path.with_suffix(f".{word}{path.suffix}" if number == 1 else f".{word}-{number}{path.suffix}")
        if not aside.exists():
            break
    return path.rename(aside)
