"""A run's tables as Arrow files, from which single columns are read. There is a file for each revision of the run."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from bench_core.analysis.columns import CHECK_DTYPES
from bench_core.errors import InputError
from bench_core.query.run_tables import RESULT_DTYPES, checks_table, results_table, typed
from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.derived import columns_folder, write_whole
from bench_core.store.runs import get_run, stopping_note
from bench_core.store.tables import ACTIVE, Run

Kind = Literal["results", "checks"]
_DTYPES = {"results": RESULT_DTYPES, "checks": CHECK_DTYPES}
_FORMAT = digest([3, _DTYPES])
"""Raise the number whenever `run_tables` fills a column in another way."""
_IN_EVERY_FILE = "by_rule"


def revision_mark(run: Run) -> str:
    """Return a text that changes whenever the run's tables do."""
    return digest([run.run_id, run.created_at, run.revision, stopping_note(run), _FORMAT])


class ColumnFile:
    """One table of one run, at one revision. It is built from the database if its file is missing or damaged."""

    def __init__(self, store: Store, run: Run, kind: Kind) -> None:
        self._store, self._run_id, self._kind = store, run.run_id, kind
        self.mark = revision_mark(run)
        """This is newer than the run that was given, if the run has grown since."""
        self._in_memory: bytes | None = None
        try:
            if run.status in ACTIVE:  # The file will soon make way for that of the next revision.
                self._in_memory = self._path().read_bytes()
            self.names = self._names()
        except (OSError, ValueError):
            self._build()
            self.names = self._names()

    @property
    def nbytes(self) -> int:
        return len(self._in_memory or b"")

    def read(self, names: Collection[str]) -> pa.Table:
        """Return those of these columns that the table has, and always at least one, which gives its length."""
        with suppress(OSError, ValueError):
            return self._read(names)
        if revision_mark(get_run(self._store, self._run_id)) != self.mark:
            raise InputError(f"run '{self._run_id}' changed while it was being read. Try again.")
        self._build()
        return self._read(names)

    def _path(self) -> Path:
        return columns_folder(self._store, self._run_id) / f"{self.mark}.{self._kind}.arrow"

    def _open(self) -> pa.NativeFile:
        return pa.OSFile(str(self._path())) if self._in_memory is None else pa.BufferReader(self._in_memory)

    def _names(self) -> list[str]:
        with self._open() as file:
            return list(pa.ipc.open_file(file).schema.names)

    def _read(self, names: Collection[str]) -> pa.Table:
        fields = [place for place, name in enumerate(self.names) if name in names or name == _IN_EVERY_FILE]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        with self._open() as file:
            return pa.ipc.open_file(file, options=options).read_all()

    def _build(self) -> None:
        with self._store.snapshot() as still:
            run = get_run(still, self._run_id)
            table = results_table(still, run) if self._kind == "results" else checks_table(still, run)
        sink = pa.BufferOutputStream()
        # Unlike Parquet, this format keeps categories as they are, so it reads several times faster.
        with pa.ipc.new_file(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            writer.write_table(table)
        self.mark, self._in_memory = revision_mark(run), sink.getvalue().to_pybytes()
        with suppress(OSError):  # A read-only or full disk costs speed, and nothing else.
            path = self._path()
            write_whole(path, self._in_memory)
            if run.status not in ACTIVE:
                self._in_memory = None
            for other in path.parent.glob("*.arrow"):
                if not other.name.startswith(self.mark):
                    other.unlink(missing_ok=True)


def read_columns(files: Sequence[ColumnFile], kind: Kind, names: Collection[str]) -> dict[str, pd.Series]:
    """Return these columns for the rows of all the files. A column is missing on the rows of a run that lacks it.

    Arrow joins the runs, as pandas spends longer on each small run's columns than on a large run's rows.
    """
    tables = [file.read(names) for file in files] or [typed(pa.table({}), _DTYPES[kind])]
    joined = pa.concat_tables(tables, promote_options="permissive")
    del tables
    columns = {}
    for name in names:
        columns[name] = _series(joined[name], _DTYPES[kind].get(name))
        joined = joined.drop_columns(name)  # So that a large view is not held twice.
    pa.default_memory_pool().release_unused()
    return columns


def _series(stored: pa.ChunkedArray, dtype: str | None) -> pd.Series:
    if dtype == "boolean":
        values = pd.arrays.BooleanArray(_writable(stored.fill_null(False)), _writable(stored.is_null()))
        return pd.Series(values, copy=False)
    if not pa.types.is_dictionary(stored.type):
        return pd.Series(_writable(stored), copy=False)
    if stored.num_chunks > 1:  # Codes that are wide enough for each run may not be for all.
        most_labels = sum(len(chunk.dictionary) for chunk in stored.chunks)
        stored = stored.cast(pa.dictionary(pa.from_numpy_dtype(np.min_scalar_type(-2 - most_labels)), "large_string"))
    whole = stored.combine_chunks()
    labels = pd.CategoricalDtype(pd.Index(whole.dictionary, dtype="str"))
    codes = _writable(whole.indices.fill_null(-1))
    return pd.Series(pd.Categorical.from_codes(codes, dtype=labels, validate=False), copy=False)


def _writable(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.require(values.to_numpy(zero_copy_only=False), requirements="W")
