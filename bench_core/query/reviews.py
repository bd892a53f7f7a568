"""The verdicts that stand on a view's reviewed results, and the columns that they change."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from bench_core.analysis.columns import ERROR_COLUMNS, JUDGE_ERROR_COLUMNS, STANDING_COLUMNS, TAG
from bench_core.analysis.flags import has_flag
from bench_core.analysis.trust.grader_error import SECOND_OPINION_INPUTS, ErrorRates, with_second_opinions_error
from bench_core.query.run_reviews import NO_STANDINGS, RunReviews
from bench_core.query.view import Naming, View
from bench_core.schema import digest

JudgeErrors = Mapping[tuple[str, str | None], ErrorRates]
"""The error of each checked judge, by run and version. The version is None for the judge that graded the run."""

_TAG = re.compile(r"(?<!\w)#([^\W\d][\w-]{0,39})")
_MOST_TAGS = 50


class Reviews:
    """A view with what stands laid over it. The view's own columns are never changed, so a label discards none."""

    def __init__(self, view: View, of_runs: Sequence[RunReviews], judge_errors: JudgeErrors) -> None:
        self.view, self._judge_errors = view, judge_errors
        standings = pd.concat([each.standings for each in of_runs] or [NO_STANDINGS], ignore_index=True)
        self._standings = self._placed(standings)
        self._of_results = self._standings[self._standings["check"].isna()]
        self._tags = _tags(of_runs)
        self.tag_names = list(self._tags)
        self.nbytes = int(standings.memory_usage().sum())

        self.changed_columns = {*STANDING_COLUMNS, *ERROR_COLUMNS, *JUDGE_ERROR_COLUMNS, *self._tags}
        """A figure that reads none of these does not depend on the reviews."""
        if self._of_results["judge_failed"].any():
            self.changed_columns.add("flags")

    def _placed(self, standings: pd.DataFrame) -> pd.DataFrame:
        """Index the standings by the position of their result in the view, and drop any whose result it lacks."""
        if standings.empty:
            return standings
        ids = self.view.frame(["response_id"])["response_id"]
        reviewed = ids[ids.isin(standings["response_id"])]
        place = pd.Index(reviewed).get_indexer(standings["response_id"])
        return standings[place >= 0].set_axis(reviewed.index[place[place >= 0]])

    def mark(self, where: Mapping[str, Collection[str]], naming: Naming) -> str:
        """Return a text that changes with whatever stands on the rows of the capabilities and systems in `where`."""
        is_inside = np.ones(len(self._standings), dtype=bool)
        for name in ("capability", "model_name", "stored_model"):
            if name in where and len(self._standings):
                column = self.view.frame([name], naming)[name]
                is_inside &= column.take(self._standings.index).isin(where[name]).to_numpy()
        return digest([int(self._hashes[is_inside].sum()), self._mark_of_all_rows])

    @cached_property
    def _hashes(self) -> np.ndarray:
        if self._standings.empty:
            return np.zeros(0, dtype=np.uint64)
        return pd.util.hash_pandas_object(self._standings, index=False).to_numpy()

    @cached_property
    def _mark_of_all_rows(self) -> str:
        return digest([list(self._judge_errors.items()), self._tags])

    def frame(self, names: Sequence[str], naming: Naming) -> pd.DataFrame:
        """Return these columns of every row of the view."""
        needed = list(names)
        if has_error := not set(names).isdisjoint(ERROR_COLUMNS):
            needed += [*ERROR_COLUMNS, *SECOND_OPINION_INPUTS]
        if has_judges_error := bool(self._judge_errors) and not set(needed).isdisjoint(JUDGE_ERROR_COLUMNS):
            needed += ["run_id", "flags"]
        if tags := [name for name in names if name in self._tags]:
            needed.append("response_id")

        rows = self.view.frame([name for name in dict.fromkeys(needed) if name not in tags], naming)
        rows = _with_standings(rows, self._of_results)
        if "flags" in rows and "flags" in self.changed_columns:
            rows["flags"] = _with_judge_failed(rows["flags"], self._of_results.query("judge_failed").index)
        if has_judges_error:
            rows = self._with_judges_error(rows)
        if has_error:
            rows = with_second_opinions_error(rows)
        for name in tags:
            is_tagged = rows["response_id"].isin(self._tags[name]).to_numpy(dtype=np.int8)
            rows[name] = pd.Categorical.from_codes(is_tagged, pd.Index(["not tagged", "tagged"], dtype="str"))
        return rows[list(names)]

    def checks(self) -> pd.DataFrame:
        """Return one row for each result and check, with what stands on the checks that were reviewed."""
        checks, key = self.view.checks(), ["response_id", "check"]
        reviewed = checks[key][checks["response_id"].isin(self._standings["response_id"])]
        standings = reviewed.astype({"check": "str"}).reset_index().merge(self._standings, on=key)
        return _with_standings(checks, standings.set_index("index"))

    def _with_judges_error(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Fill in the error of the judge that gave each row's second opinion, or else of the one that graded it."""
        unchecked = (np.nan, np.nan)
        error = np.full((len(rows), 2), np.nan, dtype=np.float32)
        rated, runs = has_flag(rows, "judged"), rows["run_id"].array
        if rated.any():
            by_run = np.array([self._judge_errors.get((run_id, None), unchecked) for run_id in runs.categories])
            error[rated] = by_run[runs.codes[rated]]
        opinions = self._of_results.dropna(subset="judge_passed")
        for judge, own in opinions.groupby(["run_id", "judge_version"]).groups.items():
            error[own] = self._judge_errors.get(judge, unchecked)
        return rows.assign(**dict(zip(JUDGE_ERROR_COLUMNS, error.T, strict=True)))


def _with_standings(rows: pd.DataFrame, standings: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with these standings, whose index is their position, in copies of the columns that they fill."""
    changed = rows.copy(deep=False)
    for name in STANDING_COLUMNS:
        if name in rows and len(standings):
            column = rows[name].array.copy()
            column[standings.index.to_numpy()] = standings[name].array
            changed[name] = column
    return changed


def _with_judge_failed(flags: pd.Series, positions: pd.Index) -> pd.Categorical:
    marked = [f"{old},judge_failed".lstrip(",") for old in flags.array[positions]]
    changed = flags.array.add_categories(sorted(set(marked) - set(flags.cat.categories))).copy()
    changed[positions] = marked
    return changed


def _tags(of_runs: Sequence[RunReviews]) -> dict[str, list[int]]:
    """Return the field that each `#tag` in a reviewer's note makes, with the responses that have the tag."""
    tagged: dict[str, list[int]] = defaultdict(list)
    for reviews in of_runs:
        for response_id, graded in sorted(reviews.labelled.items()):
            for label in graded.labels:
                for tag in _TAG.findall(label.reason.lower()):
                    tagged[TAG + tag].append(response_id)
    return dict(islice(tagged.items(), _MOST_TAGS))
