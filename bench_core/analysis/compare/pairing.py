"""Line up two sets of results task by task."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, first_rows, is_original, is_sequential, numbers, outcomes
from bench_core.analysis.columns import ERROR_COLUMNS, VERDICT
from bench_core.analysis.identity import with_task_keys
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.stats.bias import Bias, PairedBias
from bench_core.stats.grouped import Codes, Floats, means
from bench_core.stats.paired import paired_differences

CHANGE_COLUMNS = ["n", "first_rate", "second_rate", "difference", "ci_low", "ci_high", "p_value", "verdict"]
PAIRED = [
    *VERDICT,
    *ERROR_COLUMNS,
    *("task_key", "content_key", "variables", "is_copy", "run_id", "model_name", "task_id"),
    *("cluster", "output_mark", "stopping"),
]
"""The columns that `pair` and its paired tests read."""


@dataclass(frozen=True)
class Pairs:
    """The original tasks that both sides attempted, matched by `task_key`. Arrays hold one value per task."""

    first: pd.DataFrame
    second: pd.DataFrame
    first_task: Codes
    """The task of each row of `first`. A row that has no partner gets the number of tasks."""
    second_task: Codes
    first_row: Codes
    """The position of each task's first row in `first`."""
    second_row: Codes
    cluster: Codes

    def per_task(self, first_values: Floats, second_values: Floats) -> tuple[Floats, Floats]:
        """Average both sides' values over repeats. A task that either side did not score is NaN on both."""
        size = len(self.cluster) + 1
        first = means(first_values, self.first_task, size)[:-1]
        second = means(second_values, self.second_task, size)[:-1]
        lacking = np.isnan(first + second)
        return np.where(lacking, np.nan, first), np.where(lacking, np.nan, second)

    def change(self, first: Floats, second: Floats, *, with_grader_error: bool = True) -> pd.DataFrame:
        """Return the paired test of these values by task, as `overall_change` gives it."""
        bias = self.bias if with_grader_error else None
        return overall_change(first, second, self.cluster, is_sequential(self.first, self.second), bias)

    @cached_property
    def bias(self) -> PairedBias:
        """Both sides' bias on each task. Where they gave the same output, the grader errs alike, and it cancels."""
        first, second = row_bias(self.first), row_bias(self.second)
        under = map(np.nan_to_num, self.per_task(first.under, second.under))
        over = map(np.nan_to_num, self.per_task(first.over, second.over))
        outputs = self.per_task(numbers(self.first, "output_mark"), numbers(self.second, "output_mark"))
        same = np.equal(*outputs) & np.equal(*self.verdicts())
        one, two = (Bias(*side).except_where(same) for side in zip(under, over, strict=True))
        return one, two

    @cached_property
    def extremes(self) -> tuple[pd.Series, pd.Series]:
        """The paired test with every unscored row counted against the second side, and then with each in its favour."""

        def filled(second_gets: float) -> pd.Series:
            first = np.nan_to_num(outcomes(self.first), nan=1 - second_gets)
            second = np.nan_to_num(outcomes(self.second), nan=second_gets)
            return self.change(*self.per_task(first, second)).iloc[0]

        return filled(0.0), filled(1.0)

    def verdicts(self) -> tuple[Floats, Floats]:
        """Return each side's share of passes on each task."""
        return self.per_task(outcomes(self.first), outcomes(self.second))


def pair(first: pd.DataFrame, second: pd.DataFrame) -> Pairs:
    """Match the rows of two systems by their tasks. Robustness variants get no partner."""
    if not first["task_key"].cat.categories.equals(second["task_key"].cat.categories):
        first, second = with_task_keys([first, second])
    first_key, width = codes(first["task_key"])
    second_key, _ = codes(second["task_key"])
    outside = width - 1  # Rows that cannot be paired get the code of a missing value.
    first_names, second_names = first["task_key"].cat.categories, second["task_key"].cat.categories
    if not first_names.equals(second_names):
        translation = np.append(first_names.get_indexer(second_names), -1)
        second_key = np.where(translation < 0, outside, translation)[second_key]
    first_key[~is_original(first)] = outside
    second_key[~is_original(second)] = outside

    first_row, second_row = first_rows(first_key, width)[:-1], first_rows(second_key, width)[:-1]
    shared = np.flatnonzero((first_row < len(first)) & (second_row < len(second)))
    task = np.full(width, len(shared))
    task[shared] = np.arange(len(shared))
    cluster = codes(first["cluster"])[0][first_row[shared]]
    return Pairs(first, second, task[first_key], task[second_key], first_row[shared], second_row[shared], cluster)


def paired_change(
    first: Floats,
    second: Floats,
    group: Codes,
    size: int,
    cluster: Codes,
    sequential: bool = False,
    bias: PairedBias | None = None,
) -> pd.DataFrame:
    """Return the columns of `paired_differences`, and both sides' rates on the tasks that both scored."""
    changes = second - first
    table = paired_differences(changes, group, size, cluster, sequential, bias)
    for name, values in (("first_rate", first), ("second_rate", second)):
        table[name] = means(np.where(np.isnan(changes), np.nan, values), group, size)
    return table


def overall_change(
    first: Floats, second: Floats, cluster: Codes, sequential: bool = False, bias: PairedBias | None = None
) -> pd.DataFrame:
    """Return the one row of `paired_change` for all the tasks as a single group."""
    return paired_change(first, second, np.zeros(len(cluster), dtype=np.intp), 1, cluster, sequential, bias)
