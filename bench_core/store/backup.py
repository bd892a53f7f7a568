"""Save a whole workspace as one zip file while it is in use, and make a new workspace from such a file.

Neither opens a `Store`, which would upgrade the database: a backup is what one takes before an upgrade.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

from bench_core import __version__
from bench_core.errors import InputError, StoreError
from bench_core.store.database import DATABASE_NAME, connect_read_only
from bench_core.store.tables import ACTIVE, now
from bench_core.store.written_files import record_name

_MANIFEST = "capbench-backup.json"
_SCRATCH = ".capbench-"
"""How the name of a folder starts in which a backup is being made or restored."""
_SYSTEM_FOLDER = "lost+found"
# Whatever else a workspace holds is taken, so that a new kind of file is never forgotten.
_NOT_COPIED = {
    *(DATABASE_NAME + suffix for suffix in ("", "-wal", "-shm", "-journal")),
    *(".cache", ".locks", _MANIFEST, _SYSTEM_FOLDER),
}
_FILES_OF_KEYS = (".env", "secrets.toml")
_INTERRUPTED = "It was still at work when the backup was taken."


@dataclass(frozen=True)
class Contents:
    runs: int
    files: int
    """The files besides the database."""
    unfinished: list[str]
    """The runs that were at work when the backup was taken."""


def back_up(workspace: Path, target: Path, *, replace: bool = False) -> Contents:
    """Write the backup. The file appears once it is whole, and only its owner can read it."""
    if not (workspace / DATABASE_NAME).is_file():
        raise InputError(f"{workspace} is no workspace, as it has no {DATABASE_NAME}. Name one with --workspace.")
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name the file to write, such as {target / 'backup.zip'}.")
    if target.exists() and not replace:
        raise InputError(f"{target} exists. Choose another name, or add --force to replace it.")
    if target.exists() and not _is_backup(target):
        raise InputError(f"{target} exists and is not a backup, so it is left as it is. Choose another name.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=_SCRATCH, dir=target.parent) as scratch:
            partial = Path(scratch, "backup.zip")
            contents = _write_archive(workspace, partial, Path(scratch, DATABASE_NAME))
            partial.chmod(0o600)
            partial.replace(target)
    except OSError as error:
        raise StoreError(f"no backup was made: {error.filename or target}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise StoreError(f"no backup was made: {workspace / DATABASE_NAME}: {error}.") from None
    return contents


def _write_archive(workspace: Path, path: Path, database_copy: Path) -> Contents:
    # The database comes first. Any file that it refers to was written before it, and so is there to be copied.
    runs, unfinished = _copy_database(workspace / DATABASE_NAME, database_copy)
    files = 0
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.write(database_copy, DATABASE_NAME)
        for file in _files(workspace):
            with suppress(FileNotFoundError):  # A run has replaced or removed it meanwhile.
                archive.write(file, file.relative_to(workspace))
                files += 1
        manifest = {"capbench": __version__, "made_at": now(), "workspace": str(workspace)}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
    return Contents(runs, files, unfinished)


def _copy_database(source: Path, path: Path) -> tuple[int, list[str]]:
    """Copy the database as it is at one moment, and return its number of runs and the ids of the active ones."""
    is_writable = os.access(source, os.W_OK) and os.access(source.parent, os.W_OK)
    live = sqlite3.connect(source, timeout=60) if is_writable else connect_read_only(source)
    with closing(live), closing(sqlite3.connect(path)) as copy:
        live.backup(copy)
        (damage,) = copy.execute("PRAGMA quick_check(1)").fetchone()
        if damage != "ok":
            raise sqlite3.DatabaseError(f"it is damaged ({damage})")
        return _count_runs(copy)


def _count_runs(database: sqlite3.Connection) -> tuple[int, list[str]]:
    rows = database.execute("SELECT run_id, status FROM runs ORDER BY created_at").fetchall()
    return len(rows), [run_id for run_id, status in rows if status in ACTIVE]


def _files(folder: Path, within: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the files to copy. Links are followed, except one that leads back to a folder that it is `within`."""
    if folder.resolve() in within:
        return
    try:
        entries = sorted(folder.iterdir())
    except FileNotFoundError:  # Its run has been pruned meanwhile.
        return
    for entry in entries:
        if (not within and entry.name in _NOT_COPIED) or entry.name.startswith(_SCRATCH):
            continue
        if entry.is_dir():
            yield from _files(entry, (*within, folder.resolve()))
        elif entry.is_file() and not (entry.name in _FILES_OF_KEYS or entry.suffix == ".partial" or _is_backup(entry)):
            yield entry


def _is_backup(path: Path) -> bool:
    with suppress(BadZipFile, FileNotFoundError):
        if is_zipfile(path):
            with ZipFile(path) as archive:
                return {_MANIFEST, DATABASE_NAME} <= set(archive.namelist())
    return False


def restore(backup: Path, workspace: Path) -> Contents:
    """Make a workspace from a backup, in a folder that is new or empty. If that fails, the folder stays empty."""
    try:
        _check_restorable(backup, workspace)
        workspace.mkdir(parents=True, exist_ok=True)
        # The scratch folder is inside, as the workspace may be a volume of its own.
        with TemporaryDirectory(prefix=_SCRATCH, dir=workspace) as scratch:
            contents = _unpack(backup, Path(scratch), workspace)
            # The database comes last, so that a folder which has one is whole.
            for entry in sorted(Path(scratch).iterdir(), key=lambda entry: entry.name == DATABASE_NAME):
                entry.rename(workspace / entry.name)
    except (BadZipFile, zlib.error, EOFError, sqlite3.DatabaseError) as error:
        raise InputError(f"{backup} is damaged, so nothing was restored ({error}). Use another backup.") from None
    except OSError as error:
        raise StoreError(f"cannot restore into {workspace}: {error.filename or backup}: {error.strerror}.") from None
    return contents


def _check_restorable(backup: Path, workspace: Path) -> None:
    if not backup.is_file():
        raise InputError(f"{backup}: there is no such file. Name one that `capbench backup` wrote.")
    if not _is_backup(backup):
        raise InputError(f"{backup} was not written by `capbench backup`, or it was cut short.")
    if workspace.is_file() or any(
        entry.name != _SYSTEM_FOLDER and not entry.name.startswith(_SCRATCH) for entry in workspace.glob("*")
    ):
        raise InputError(
            f"{workspace} is not empty, and a restore replaces nothing. Name a new folder with --workspace."
        )


def _unpack(backup: Path, folder: Path, workspace: Path) -> Contents:
    """Unpack into `folder` what is to be `workspace`. Each file is checked against its checksum as it is read."""
    with ZipFile(backup) as archive:
        former = PurePath(json.loads(archive.read(_MANIFEST))["workspace"])
        members = [member for member in archive.infolist() if member.filename != _MANIFEST and not member.is_dir()]
        for member in members:
            # A key that only its owner could read stays so.
            Path(archive.extract(member, folder)).chmod((member.external_attr >> 16) & 0o777 | 0o600)
    # What was written to a file is recorded under its path. Without that record, somebody's edits would be overwritten.
    for member in members:
        record = folder / record_name(former / member.filename)
        if record.is_file():
            record.replace(folder / record_name(workspace / member.filename))
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as database, database:
        runs, unfinished = _count_runs(database)
        _end_what_was_going_on(database)
    return Contents(runs, len(members) - 1, unfinished)


def _end_what_was_going_on(database: sqlite3.Connection) -> None:
    """Mark the work of the former server as interrupted, and end its sign-ins, some of which may have ended since."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for table in tables & {"runs", "jobs"}:
        statement = f"UPDATE {table} SET status = 'interrupted', message = ? WHERE status IN (?, ?)"
        database.execute(statement, (_INTERRUPTED, *ACTIVE))
    if "sign_ins" in tables:
        database.execute("DELETE FROM sign_ins")
