"""Answer a `Selection` with a frame that has the columns which were asked for, and no others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bench_core.analysis.checks import CHECK_INPUTS, COLUMNS_OF_A_CHECK, ONLY_OF_A_CHECK, for_check
from bench_core.analysis.reading import matching
from bench_core.analysis.row_filter import filter_mask
from bench_core.analysis.trust.thresholds import THRESHOLD_INPUTS, with_threshold
from bench_core.analysis.weak_spots.slices import slice_mask
from bench_core.query.memory import Memory
from bench_core.query.reviews import Reviews
from bench_core.query.selection import Selection
from bench_core.query.view import Naming
from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.search import matching_responses


@dataclass(frozen=True)
class Results:
    """The results of some runs at one moment. A row has the same index in every frame that they give."""

    store: Store
    run_ids: Sequence[str]
    reviews: Reviews
    naming: Naming
    is_finished: bool
    memory: Memory

    def names(self, selection: Selection) -> list[str]:
        """Return the columns that can be asked for."""
        names = list(self.reviews.view.names)
        if self.naming != "stored":
            names += ["stored_model", *self.reviews.tag_names]
        if selection.check is not None:
            names += ONLY_OF_A_CHECK
        return names

    def key(self, selection: Selection, names: Sequence[str]) -> str:
        """Return a text that changes whenever `frame(selection, names)` does.

        A label changes it only if the label is on a selected system and capability, and a verdict is among the columns.
        """
        read = {*names, *matching(self.names(selection), selection.deciding_columns)}
        if selection.threshold is not None:
            read.update(THRESHOLD_INPUTS)
        is_reviewed = not read.isdisjoint(self.reviews.changed_columns)
        reviews = self.reviews.mark(selection.where, self.naming) if is_reviewed else None
        return digest([self.reviews.view.key, self.naming, repr(selection), list(names), reviews])

    def frame(self, selection: Selection, names: Sequence[str], index: pd.Index | None = None) -> pd.DataFrame:
        """Return these columns of the selected rows, or of those among them that `index` lists."""
        if index is None and selection.deciding_columns:
            index = self.index(selection)
        if selection.threshold is None:
            return self._rows(selection.check, names, index)
        rows = self._rows(selection.check, list(dict.fromkeys([*names, *THRESHOLD_INPUTS])), index)
        return with_threshold(rows, selection.threshold)[list(names)]

    def index(self, selection: Selection) -> pd.Index:
        """Return the index of the selected rows."""
        selection = replace(selection, threshold=None)
        return self.memory.keep(("index", self.key(selection, [])), lambda: self._select(selection))

    def checks(self) -> pd.DataFrame:
        """Return one row for each result and check, with the verdict that stands on it if it was reviewed."""
        return self.reviews.checks()

    def _select(self, selection: Selection) -> pd.Index:
        names = matching(self.names(selection), selection.deciding_columns)
        rows = self._rows(selection.check, names, None)
        for name, values in selection.where.items():
            rows = rows[rows[name].isin(values)]
        if selection.conditions:
            rows = rows[slice_mask(rows, selection.conditions)]
        index = rows.index[filter_mask(rows, selection.row_filter)] if selection.row_filter else rows.index
        if selection.search:
            index = index[rows["response_id"][index].isin(self._holding(selection.search))]
        return index

    def _holding(self, phrase: str) -> pd.Index:
        key = ("search", self.reviews.view.key, phrase)
        return self.memory.keep(key, lambda: pd.Index(matching_responses(self.store, self.run_ids, phrase)))

    def _rows(self, check: str | None, names: Sequence[str], index: pd.Index | None) -> pd.DataFrame:
        if check is None:
            rows = self.reviews.frame(names, self.naming)
            return rows if index is None else _at(rows, index)
        verdicts = self._verdicts_of(check)
        if index is not None:
            verdicts = verdicts.loc[index]
        if others := [name for name in names if name not in verdicts]:
            verdicts = pd.concat([verdicts, self._rows(None, others, verdicts.index)], axis="columns")
        return verdicts[list(names)]

    def _verdicts_of(self, check: str) -> pd.DataFrame:
        """Return the rows that have the check, with the columns in which it differs from the whole result."""

        def make() -> pd.DataFrame:
            return for_check(self.reviews.frame(CHECK_INPUTS, "stored"), self.checks(), check)[COLUMNS_OF_A_CHECK]

        return self.memory.keep(("check", self.reviews.view.key, self.reviews.mark({}, "stored"), check), make)


def _at(rows: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Return the rows at these positions. Neighbours, such as the rows of one model, are not copied."""
    if len(index) and index[-1] - index[0] == len(index) - 1 and index.is_monotonic_increasing:
        return rows.iloc[index[0] : index[-1] + 1]
    return rows.take(index)
