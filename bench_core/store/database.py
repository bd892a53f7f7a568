"""Open a workspace's database, bringing it to today's format if it is older."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from copy import copy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, NullPool, event, inspect, text
from sqlalchemy.exc import DatabaseError
from sqlmodel import create_engine

from bench_core import secrets
from bench_core.config.paths import workspace_path
from bench_core.errors import InputError, StoreError
from bench_core.store.scrubbing import scrub_writes
from bench_core.store.tables import EVIDENCE, TABLES, Run

FORMAT = "0003"
"""The id of the newest migration. It is repeated here so that Alembic is imported only when a store needs upgrading."""
DATABASE_NAME = "capbench.db"
_LOCK_WAIT_S = 120


class Store:
    """The database of one workspace. It is cheap to keep open, and safe to share between threads."""

    def __init__(self, workspace: str | Path | None = None, *, verbatim: bool = False) -> None:
        """Open the workspace's database, creating or upgrading it if necessary.

        A `verbatim` store does not remove secrets from what is written to it. It is used to check a bundle exactly as
        it is, and is then thrown away.
        """
        secrets.read_environment()
        self.workspace = workspace_path(workspace)
        self.path = self.workspace / DATABASE_NAME
        self.read_only = self.path.exists() and not all(
            os.access(each, os.W_OK) for each in (self.workspace, self.path)
        )
        self.verbatim = verbatim
        self._snapshot: Connection | None = None
        self._is_writing = False
        if self.read_only:
            self._open_read_only()
            return
        try:
            (self.workspace / ".locks").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{self.workspace}: cannot use this as the workspace ({error.strerror}).") from None
        self.engine = _engine(self.path)
        if not verbatim:
            scrub_writes(self.engine)
        if self._format() != FORMAT:
            with self.lock(".migration"):
                self._migrate()

    def _open_read_only(self) -> None:
        """Open a database that cannot be written.

        One in an older format is migrated in a temporary copy, which is deleted when this store is discarded.
        """
        self.engine = create_engine("sqlite://", creator=partial(connect_read_only, self.path), poolclass=NullPool)
        event.listen(self.engine, "connect", _configure)
        if self._format() != FORMAT:
            self._copy = TemporaryDirectory()
            path = Path(self._copy.name, DATABASE_NAME)
            with closing(connect_read_only(self.path)) as source, closing(sqlite3.connect(path)) as target:
                source.backup(target)
            self.engine = _engine(path)
            self._migrate()

    def lock(self, name: str) -> FileLock:
        """Return a lock between processes, which the operating system releases if its holder dies."""
        self.require_writable()
        return FileLock(self.workspace / ".locks" / f"{name}.lock", thread_local=False)

    def require_writable(self) -> None:
        if self.read_only:
            raise InputError(f"the workspace {self.workspace} is read-only. Work on a copy, or change its permissions.")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Yield a connection that reads one consistent snapshot, and that no writer blocks."""
        with nullcontext(self._snapshot) if self._snapshot else self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator["Store"]:
        """Yield a copy of this store whose reads all see the database as it is now. Use it from one thread only."""
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1 FROM runs LIMIT 1")  # The first read is what fixes the moment.
            frozen = copy(self)
            frozen._snapshot = connection
            yield frozen

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Yield a connection whose writes are all committed or all rolled back.

        The write lock is taken at the start, because SQLite fails without waiting when it has to upgrade a read lock.
        """
        self.require_writable()
        if self._snapshot and self._is_writing:
            yield self._snapshot
            return
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator["Store"]:
        """Yield a copy of this store whose writes are all committed or all rolled back. Use it from one thread only."""
        with self.write() as connection:
            writing = copy(self)
            writing._snapshot, writing._is_writing = connection, True
            yield writing

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DatabaseError as error:
            raise StoreError(f"{self.path}: {error.orig}") from error

    def _format(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(text("SELECT version_num FROM alembic_version"))

    def _migrate(self) -> None:
        found = self._format()
        if found is not None and found > FORMAT:
            raise InputError(
                f"{self.path} was written by a newer Capability Bench (format {found}). Upgrade to open it."
            )
        # The journal mode cannot be changed inside a transaction, so this statement is sent in place of BEGIN.
        with self._transaction("PRAGMA journal_mode = WAL"):
            pass
        with self._transaction("BEGIN IMMEDIATE") as connection:
            if found is None:
                _create(connection)
                return
            held_secrets = upgrade(connection, None if self.read_only else self.workspace, keep_secrets=self.verbatim)
        if held_secrets:
            self.compact()

    def compact(self) -> bool:
        """Write the file afresh, without what was deleted from it. Return whether there was room to do so."""
        with closing(self.engine.raw_connection()) as connection:
            try:
                connection.cursor().execute("VACUUM")
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.OperationalError:
                return False
        return True


def upgrade(
    connection: Connection, workspace: Path | None = None, *, to: str = "head", keep_secrets: bool = False
) -> bool:
    """Apply the migrations that the database lacks, which may also change files in its workspace.

    Return whether they found and removed any secrets.
    """
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "workspace": workspace, "keep_secrets": keep_secrets})
    config.set_main_option("script_location", str(Path(__file__).parents[1] / "migrations").replace("%", "%%"))
    command.upgrade(config, to)
    return bool(config.attributes.get("held_secrets"))


def _create(connection: Connection) -> None:
    """Create the schema of a new database.

    Only our own tables are created, as a program that imports us may have SQLModel tables of its own.
    """
    Run.metadata.create_all(connection, [Run.metadata.tables[str(table.__tablename__)] for table in TABLES])
    for name, columns in EVIDENCE.items():
        connection.exec_driver_sql(never_change_trigger(name, columns))
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (FORMAT,))


def never_change_trigger(table: str, columns: Sequence[str] = ()) -> str:
    change = f"UPDATE OF {', '.join(columns)}" if columns else "UPDATE"
    refuse = f"SELECT RAISE(ABORT, '{table} are evidence and never change')"
    return f"CREATE TRIGGER {table}_never_change BEFORE {change} ON {table} BEGIN {refuse}; END"


def _engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)), connect_args={"timeout": _LOCK_WAIT_S}, max_overflow=-1
    )
    event.listen(engine, "connect", _configure)
    return engine


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Connect to the database without writing anything to its folder.

    If there is no write-ahead log beside it, no other process has it open. It is then opened as immutable, which keeps
    SQLite from trying to create a log.
    """
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False)


def _configure(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # Transactions are begun by hand, above.
    connection.create_function("crc32", 1, zlib.crc32, deterministic=True)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # What has expired must not stay readable in the free pages.
    # In WAL mode this survives a killed process; a power cut can lose the last commits but not damage the file.
    connection.execute("PRAGMA synchronous = NORMAL")
