"""The store and the query engine, which every viewer shares, and the results that a page is about."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import plain
from bench_core.analysis.checks import check_names, check_rates, label_checks
from bench_core.analysis.columns import ROW
from bench_core.analysis.reading import matching, reads
from bench_core.analysis.weak_spots.failures import suspect_responses
from bench_core.config.environment import load_env
from bench_core.config.paths import workspace_path
from bench_core.palette import model_colours
from bench_core.query.engine import Engine
from bench_core.query.results import Results
from bench_core.query.selection import Selection
from bench_core.schema import DEFAULT_CHECK
from bench_core.store.database import Store
from bench_core.store.results import Record, RowKey, load_records
from bench_core.store.runs import model_names
from bench_core.store.tables import Run

T = TypeVar("T")


def engine() -> Engine:
    return _open(workspace_path())


def store() -> Store:
    return engine().store


@st.cache_resource(show_spinner=False)
def _open(workspace: Path) -> Engine:
    load_env()
    return Engine(Store(workspace))


@dataclass(frozen=True)
class Scope:
    """The results that a page is about. Narrowing it costs nothing until a figure or some rows are asked for.

    In its frames, `model_name` is the label to show, and `stored_model` the name in the store.
    """

    runs: Sequence[Run]
    results: Results
    selection: Selection = field(default_factory=Selection)

    @property
    def check(self) -> str | None:
        """The check whose verdicts it has, in place of the whole result's."""
        return self.selection.check

    def narrowed(self, **parts: Any) -> "Scope":
        """Return the scope with these parts of its `Selection` replaced."""
        return replace(self, selection=replace(self.selection, **parts))

    def by_check(self, name: str | None) -> "Scope":
        return self.narrowed(check=name)

    def where(self, column: str, value: str | None) -> "Scope":
        return self if value is None else self.among(column, [value])

    def among(self, column: str, values: Iterable[str]) -> "Scope":
        """Return the scope of the rows that have any of these values."""
        wanted = set(values)
        if column in self.selection.where:
            wanted.intersection_update(self.selection.where[column])
        return self.narrowed(where={**self.selection.where, column: sorted(wanted)})

    def figure(self, analysis: Callable[..., T], *arguments: Any) -> T:
        """Return `analysis(rows, *arguments)`, computed once for all viewers."""
        return engine().figure(analysis, [(self.results, self.selection)], arguments)

    def against(self, other: "Scope", analysis: Callable[..., T], *arguments: Any) -> T:
        """Return `analysis(rows, other's rows, *arguments)`, computed once for all viewers."""
        return engine().figure(analysis, [(each.results, each.selection) for each in (self, other)], arguments)

    @property
    def index(self) -> pd.Index:
        """The index of its rows, which is the same in all scopes of the same runs."""
        return self.results.index(self.selection)

    def rows(self, columns: Sequence[str] = ROW, index: pd.Index | None = None) -> pd.DataFrame:
        """Return these columns of its rows, or of those that `index` lists. `*` in a name matches any text."""
        return self.results.frame(self.selection, matching(self.results.names(self.selection), columns), index)

    def values(self, column: str) -> list[str]:
        return self.figure(_distinct, column)

    def suspects(self) -> set[int]:
        """Return the response ids of the failures whose reference is suspect, going by all models of these runs."""
        return set(Scope(self.runs, self.results, Selection(check=self.check)).figure(suspect_responses))

    def check_names(self) -> list[str]:
        """Return the names of these rows' checks, or none if `default` is the one check that they have."""
        if not any(run.spec.has_named_checks for run in self.runs):
            return []
        names = self._of_checks(check_names)
        return [] if names == [DEFAULT_CHECK] else names

    def label_checks(self) -> list[str]:
        """Return the names of the checks that sort answers into classes."""
        return [name for name in self.check_names() if name in self._of_checks(_label_checks)]

    def check_rates(self) -> pd.DataFrame:
        return self._of_checks(check_rates)

    def _of_checks(self, analysis: Callable[[pd.DataFrame, pd.DataFrame], T]) -> T:
        return engine().figure_of_checks(analysis, self.results, self.by_check(None).selection)

    @property
    def colours(self) -> dict[str, str]:
        """The colour of each system's label. A model has one colour in the whole workspace."""
        by_name = model_colours(model_names(store()))
        return {label: by_name[name] for label, (_, name) in self.figure(_stored_names).items()}

    @property
    def systems(self) -> dict[str, str]:
        """The `RUN:MODEL` that each system's label stands for."""
        return {label: ":".join(stored) for label, stored in self.figure(_stored_names).items()}


def scope_of(runs: Sequence[Run], *, apart: bool = True) -> Scope:
    """Return these runs' results. With `apart`, a model that met the same tasks in two runs is two systems."""
    return Scope(runs, engine().results(runs, "apart" if apart else "shown"))


def row_keys(rows: pd.DataFrame) -> list[RowKey]:
    columns = plain(rows[["run_id", "stored_model", "task_id", "repeat"]])
    return [(run, model, task, int(repeat)) for run, model, task, repeat in columns.itertuples(index=False, name=None)]


def records(rows: pd.DataFrame) -> list[Record]:
    """Load the text behind these rows of a scope."""
    return load_records(store(), row_keys(rows))


@reads("response_id", "check", "expected_label")
def _label_checks(rows: pd.DataFrame, checks: pd.DataFrame) -> list[str]:
    return label_checks(checks)


@reads(stored=True)
def _distinct(rows: pd.DataFrame, column: str) -> list[str]:
    return sorted(rows[column].dropna().unique())


@reads("model_name", "run_id", "stored_model", stored=True)
def _stored_names(rows: pd.DataFrame) -> dict[str, tuple[str, str]]:
    firsts = rows[["model_name", "run_id", "stored_model"]].drop_duplicates("model_name")
    return {label: (run, model) for label, run, model in firsts.itertuples(index=False)}
