"""The results of some runs as the grader left them. A column is read when it is first needed, and then kept."""

from collections.abc import Sequence
from threading import Lock
from typing import Literal

import pandas as pd

from bench_core.analysis.columns import CHECK_DTYPES, DTYPES, ERROR_COLUMNS
from bench_core.analysis.compare.verdict import COMPARED
from bench_core.analysis.identity import with_task_keys
from bench_core.analysis.labels import labelled
from bench_core.analysis.ranking.leaderboard import RANKING_INPUTS
from bench_core.analysis.systems import name_systems
from bench_core.analysis.trust.grader_error import GRADING_INPUTS, SECOND_OPINION_INPUTS, with_graders_own_error
from bench_core.query.column_files import ColumnFile, read_columns
from bench_core.query.memory import Memory
from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.tables import Run

Naming = Literal["stored", "shown", "apart"]
"""What `model_name` holds: the name in the store; the label that a page shows, which marks a scripted system; or that
label with the run added, for a model that met the same tasks in two runs. Beside a label, `stored_model` has the name.
"""
_FEW_RUNS = 10
_USUAL = [*RANKING_INPUTS, *COMPARED, *SECOND_OPINION_INPUTS, "prompt_name"]


class View:
    """A row's index is its position in the view, in every frame that is made from it."""

    def __init__(self, store: Store, runs: Sequence[Run], memory: Memory) -> None:
        self._store, self._runs, self._memory = store, runs, memory
        self._files = [ColumnFile(store, run, "results") for run in runs]
        self._reading = Lock()
        # Opening many files takes longer than reading a column of each, so the first pass reads what most pages need.
        self._read_ahead = _sources(_USUAL, "apart") if len(runs) > _FEW_RUNS else set()
        self.key = digest([file.mark for file in self._files])
        """It changes whenever the results of any of the runs do."""
        self.names = list(dict.fromkeys([*DTYPES, *(name for file in self._files for name in file.names)]))
        self.nbytes = sum(file.nbytes for file in self._files)

    def frame(self, names: Sequence[str], naming: Naming = "stored") -> pd.DataFrame:
        """Return these columns of every row."""
        stored = self._stored(_sources(["run_id", *names], naming))
        columns = {}
        for name in names:
            if name == "task_key":
                columns[name] = self._memory.keep((self.key, name), self._task_keys)
            elif name in ERROR_COLUMNS:
                columns[name] = self._memory.keep((self.key, "error"), self._error)[name]
            elif name == "model_name" and naming != "stored":
                columns[name] = self._memory.keep((self.key, name, naming), lambda: self._labels(naming))
            else:
                columns[name] = stored["model_name" if name == "stored_model" else name]
        return pd.DataFrame(columns, stored["run_id"].index, copy=False)

    def checks(self) -> pd.DataFrame:
        """Return one row for each result and check."""

        def read() -> pd.DataFrame:
            files = [ColumnFile(self._store, run, "checks") for run in self._runs]
            return pd.DataFrame(read_columns(files, "checks", CHECK_DTYPES), copy=False)

        return self._memory.keep((self.key, "checks"), read)

    def _stored(self, names: set[str]) -> dict[str, pd.Series]:
        with self._reading:
            names, self._read_ahead = names | self._read_ahead, set()
            columns = {name: self._memory.get((self.key, name)) for name in names}
            if missing := {name for name, column in columns.items() if column is None}:
                for name, column in read_columns(self._files, "results", missing).items():
                    self._memory.put((self.key, name), column)
                    columns[name] = column
        return columns

    def _task_keys(self) -> pd.Series:
        rows = self.frame(["content_key", "variables", "is_copy"])
        if rows["is_copy"].any() or rows["variables"].notna().any():
            rows = self.frame([*rows.columns, "run_id", "model_name", "task_id"])
        return with_task_keys([rows])[0]["task_key"]

    def _error(self) -> pd.DataFrame:
        return with_graders_own_error(self.frame(GRADING_INPUTS))[ERROR_COLUMNS]

    def _labels(self, naming: Naming) -> pd.Series:
        rows = self.frame(["model_name", "scripted", "run_id"])
        if naming == "apart" and len(self._runs) > 1:
            rows = name_systems(self.frame([*rows.columns, "task_key"]))
        return labelled(rows)["model_name"]


def _sources(names: Sequence[str], naming: Naming) -> set[str]:
    """Return the stored columns that these are usually made from."""
    made_from = {
        "task_key": ["content_key", "variables", "is_copy"],
        "stored_model": ["model_name"],
        "model_name": ["model_name"] if naming == "stored" else ["model_name", "scripted"],
        **dict.fromkeys(ERROR_COLUMNS, GRADING_INPUTS),
    }
    return {source for name in names for source in made_from.get(name, [name])}
