"""What failed rows have in common: something about the task, or one way of going wrong.

A weak spot is about the task: a word of the question, or the expected answer. Some system must fail it more often than
its other tasks by Fisher's exact test, with Bonferroni's correction for every test that was made. The failures that are
in no weak spot are then grouped by how they went wrong. Each theme sets its rows aside, so a failure is in one theme.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bench_core.analysis.weak_spots.theme_features import (
    FEWEST_FAILURES,
    LONGEST_ANSWER,
    OF_THE_TASK,
    Kind,
    feature_matrix,
)
from bench_core.stats.grouped import Codes, Floats, Mask
from bench_core.text import excerpt

MOST_ROWS = 20_000
_ALPHA = 0.01
_MOST_WEAK_SPOTS = 6
_MOST_THEMES = 12
_LEAST_SHARE_OF_FAILURES = 0.05
_NEARLY_ALWAYS = 0.9


@dataclass(frozen=True)
class Theme:
    title: str
    words: list[str]
    """The words that its failed questions and outputs use far more often than the other rows do."""
    is_weak_spot: bool
    """Whether the theme is a kind of task that fails more often. Otherwise it is a way of going wrong."""
    rows: Mask
    """The rows that fit the theme and no theme that was found before it, passed or failed."""
    failures: Mask
    usual_output: str | None


def sample_of_tasks(rows: pd.DataFrame) -> pd.DataFrame:
    """Return about `MOST_ROWS` of these rows: those of a random sample of tasks, each with all its repeats."""
    if len(rows) <= MOST_ROWS:
        return rows
    tasks = rows["task_key"].drop_duplicates()
    chosen = tasks.sample(max(1, len(tasks) * MOST_ROWS // len(rows)), random_state=0)
    return rows[rows["task_key"].isin(chosen)]


def find_themes(rows: pd.DataFrame) -> list[Theme]:
    """Return the themes of the failures among scored rows, the largest first. The rows have `TEXT_COLUMNS`."""
    if (~rows["passed"]).sum() < FEWEST_FAILURES:
        return []
    finder = _Finder(rows)
    themes: list[Theme] = []
    while len(themes) < _MOST_WEAK_SPOTS and (feature := finder.next_weak_spot()) is not None:
        themes.append(finder.take(feature))
    while len(themes) < _MOST_THEMES and (feature := finder.next_way_of_failing()) is not None:
        themes.append(finder.take(feature))
    return sorted(themes, key=lambda theme: -theme.failures.sum())


class _Sample(NamedTuple):
    """Independent tasks of one system, with one way to tell which of them failed."""

    features: Any
    """A sparse matrix of tasks by features."""
    failed: Mask
    first_row: Codes


class _Finder:
    """Takes themes one at a time from the rows that no theme has yet."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows
        self.failed = ~rows["passed"].to_numpy(dtype=bool)
        self.remaining = np.ones(len(rows), dtype=bool)
        self.matrix, self.features = feature_matrix(rows)
        self.kinds = np.array([feature.kind for feature in self.features], dtype=int)
        self.samples = _samples(rows, self.matrix, self.failed)

    def next_weak_spot(self) -> int | None:
        """Return the feature of the task that fails most clearly, if any does."""
        p_values = self._corrected_p_values(*OF_THE_TASK)
        return int(np.argmin(p_values)) if (p_values < _ALPHA).any() else None

    def next_way_of_failing(self) -> int | None:
        """Return the commonest feature of the failed outputs, taking a specific kind before a general one."""
        sizes = _counts(self.matrix, self.remaining)
        failures = _counts(self.matrix, self.remaining & self.failed)
        nearly_always_fails = failures >= _NEARLY_ALWAYS * sizes
        # Where nearly everything fails, no phrase stands out, but most outputs may still go wrong in one way.
        is_in_most = (failures > (self.remaining & self.failed).sum() / 2) & (self.kinds == Kind.OUTPUT_PHRASE)
        stands_out = self._corrected_p_values(Kind.OUTPUT_PHRASE, Kind.OUTPUT_WORD) < _ALPHA
        is_common = failures >= max(FEWEST_FAILURES, _LEAST_SHARE_OF_FAILURES * self.failed.sum())
        for eligible in (
            self.kinds == Kind.MISTAKE,
            (self.kinds == Kind.WHOLE_OUTPUT) & nearly_always_fails,
            self.kinds == Kind.CAUSE,
            (stands_out | is_in_most) & nearly_always_fails,
        ):
            for feature in sorted(np.flatnonzero(eligible & is_common).tolist(), key=lambda column: -failures[column]):
                # The repeats of a single task are no theme.
                if self.rows["task_key"][self._fitting(feature) & self.failed].nunique() > 1:
                    return int(feature)
        return None

    def take(self, feature: int) -> Theme:
        """Make a theme of the remaining rows that have this feature, and set them aside."""
        fitting = self._fitting(feature)
        failures = fitting & self.failed
        self.remaining &= ~fitting
        outputs = self.rows["output"][failures].value_counts()
        usual = excerpt(str(outputs.index[0]), LONGEST_ANSWER) if outputs.iloc[0] > failures.sum() / 2 else None
        return Theme(
            title=self.features[feature].title(self.rows[failures], usual),
            words=self._distinctive_words(failures),
            is_weak_spot=self.features[feature].kind in OF_THE_TASK,
            rows=fitting,
            failures=failures,
            usual_output=usual,
        )

    def _fitting(self, feature: int) -> Mask:
        return np.asarray(self.matrix[:, [feature]].toarray().ravel() > 0) & self.remaining

    def _corrected_p_values(self, *kinds: Kind) -> Floats:
        """Return each feature's least p-value in any sample, times the number of tests. Other kinds get 1."""
        tested = np.isin(self.kinds, kinds)
        least = np.ones(len(self.features))
        for sample in self.samples:
            least = np.minimum(least, _p_values(sample.features, self.remaining[sample.first_row], sample.failed))
        return np.where(tested, least * max(1, tested.sum() * len(self.samples)), 1.0)

    def _distinctive_words(self, failures: Mask) -> list[str]:
        """Return up to six words that a far larger share of these rows has than of the others."""
        inside = _counts(self.matrix, failures) / max(1, failures.sum())
        outside = _counts(self.matrix, ~failures) / max(1, (~failures).sum())
        is_word = np.isin(self.kinds, (Kind.QUESTION_WORD, Kind.OUTPUT_WORD))
        distinctive = np.flatnonzero(is_word & (inside > np.maximum(0.2, 3 * outside)))
        widest_gap_first = sorted(distinctive, key=lambda column: outside[column] - inside[column])
        return list(dict.fromkeys(self.features[column].text for column in widest_gap_first))[:6]


def _samples(rows: pd.DataFrame, matrix: Any, failed: Mask) -> list[_Sample]:
    """Count the rows by system and task, and return the samples in which to test each feature.

    A task's repeats are one observation, and one task stands for its cluster. A task with repeats is tested as having
    failed if any of them did, and again if most did. More repeats give more chances to fail, so only tasks with the
    same number of them are held against each other.
    """
    from scipy.sparse import csr_matrix

    attempt = rows.groupby(["model_name", "task_key"], observed=True, sort=False).ngroup().to_numpy()
    first_row = np.unique(attempt, return_index=True)[1]
    repeats, failures = np.bincount(attempt), np.bincount(attempt, failed)
    rows_of_task = csr_matrix((np.ones(len(rows)), (attempt, np.arange(len(rows)))))
    features = (rows_of_task @ matrix > 0).tocsr()

    tasks = rows[["model_name", "cluster"]].iloc[first_row].reset_index(drop=True).assign(repeats=repeats)
    samples = []
    for _, alike in tasks.drop_duplicates(["model_name", "cluster"]).groupby(["model_name", "repeats"], observed=True):
        own = alike.index.to_numpy()
        any_failed, most_failed = failures[own] > 0, failures[own] > repeats[own] / 2
        for outcome in [any_failed] if (any_failed == most_failed).all() else [any_failed, most_failed]:
            if outcome.sum() >= FEWEST_FAILURES:
                samples.append(_Sample(features[own], outcome, first_row[own]))
    return samples


def _counts(matrix: Any, rows: Mask) -> np.ndarray:
    """Return how many of these rows have each feature."""
    return np.asarray(matrix.T @ rows.astype(np.int64))


def _p_values(matrix: Any, among: Mask, failed: Mask) -> Floats:
    """Return, for each feature, the p-value of Fisher's one-sided exact test that its rows fail more often."""
    from scipy.stats import hypergeom

    sizes, failures = _counts(matrix, among), _counts(matrix, among & failed)
    p_values, tested = np.ones(len(sizes)), failures >= FEWEST_FAILURES
    # Many features have the same two counts, and each distinct pair is tested once.
    pairs, pair_of_feature = np.unique(np.stack([failures[tested], sizes[tested]]), axis=1, return_inverse=True)
    if tested.any():
        tails = hypergeom.sf(pairs[0] - 1, among.sum(), (among & failed).sum(), pairs[1])
        p_values[tested] = tails[pair_of_feature.ravel()]
    return p_values
