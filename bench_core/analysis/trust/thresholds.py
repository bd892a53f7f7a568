"""What a different pass threshold would change. Rules, judges and reviewers keep their verdicts wherever it moves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, groups, is_original, is_sequential, numbers, outcomes
from bench_core.analysis.ranking.leaderboard import RANKING_INPUTS
from bench_core.analysis.reading import reads
from bench_core.analysis.systems import like_for_like
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.stats.bias import widened
from bench_core.stats.grouped import Codes, Floats, Mask, ratio, renumber, totals
from bench_core.stats.intervals import as_if_watched, effective_n, wilson

SECOND_OPINIONS = ["judge_passed", "review_passed", "audit_passed"]
THRESHOLD_INPUTS = ["status", "score", "threshold", "passed", "grader_passed", "by_rule", "silent", *SECOND_OPINIONS]
"""The columns that `is_movable` and `with_threshold` read."""
THRESHOLDS = tuple(step / 20 for step in range(21))


def has_second_opinion(frame: pd.DataFrame) -> Mask:
    """Return a mask of the rows that a judge or a reviewer has given a verdict."""
    return np.logical_or.reduce([frame[name].notna().to_numpy() for name in SECOND_OPINIONS])


def is_movable(frame: pd.DataFrame) -> Mask:
    """Return a mask of the rows whose standing verdict comes from comparing the score with the threshold."""
    return _by_score(frame) & ~has_second_opinion(frame) & ~frame["silent"].to_numpy()


@reads(*THRESHOLD_INPUTS)
def usual_threshold(frame: pd.DataFrame) -> float | None:
    """Return the commonest threshold of the rows that one can move, or None if there is no such row."""
    movable = frame["threshold"][is_movable(frame)]
    return float(movable.mode().iloc[0]) if len(movable) else None


@reads(*THRESHOLD_INPUTS)
def count_fixed(frame: pd.DataFrame) -> int:
    """Count the rows whose verdict no threshold can move."""
    return int((~is_movable(frame)).sum())


def with_threshold(frame: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Return the frame with `passed`, `grader_passed` and `threshold` as they would be at another threshold."""
    reached = numbers(frame, "score") >= threshold

    def moved(name: str, where: Mask) -> pd.arrays.BooleanArray:
        kept = frame[name].to_numpy(dtype=bool, na_value=False)
        return pd.arrays.BooleanArray((reached & where) | (kept & ~where), frame[name].isna().to_numpy() & ~where)

    return frame.assign(
        passed=moved("passed", is_movable(frame)),
        grader_passed=moved("grader_passed", _by_score(frame)),
        threshold=float(threshold),
    )


@reads("threshold")
def stands_at(frame: pd.DataFrame, threshold: float) -> bool:
    """Tell whether every row was graded at this threshold, so that trying it changes nothing."""
    return bool((frame["threshold"] == threshold).all())


@reads(*RANKING_INPUTS, *THRESHOLD_INPUTS, stored=True)
def threshold_curve(frame: pd.DataFrame, thresholds: Sequence[float] = THRESHOLDS) -> pd.DataFrame:
    """Return the overall leaderboard's pass rates at each threshold.

    Columns: `model_name`, `threshold`, `scripted`, `n`, `pass_rate`, `ci_low`, `ci_high`, and `position`, the plain
    order by pass rate. For tested ranks at one threshold, use `leaderboard(with_threshold(frame, threshold))`.
    """
    rows, _ = like_for_like(frame)
    steps = np.unique(np.asarray(thresholds, dtype=float))
    group, keys = groups(rows, ["model_name"])
    keys["scripted"] = totals(rows["scripted"].to_numpy(), group, len(keys)) > 0
    at_best = outcomes(with_threshold(rows, -np.inf))
    scored = ~np.isnan(at_best)
    # Count the thresholds at which each row passes. A verdict that no threshold moves passes at all or at none.
    cleared = np.where(is_movable(rows), np.searchsorted(steps, numbers(rows, "score"), side="right"), len(steps))
    cleared = np.where(at_best == 1, cleared, 0)[scored]
    n, rate, effective = _rates(cleared, len(steps), group[scored], len(keys), codes(rows["cluster"])[0][scored])

    low, high = wilson(rate, as_if_watched(effective) if is_sequential(rows) else effective)
    # People's pass rate does not move with the threshold, so the grader's error is kept as it is at the one in use.
    verdicts = outcomes(rows)
    bias = row_bias(rows, verdicts).by_group(verdicts, group, len(keys))
    low, high = widened(rate, low, high, bias.at((slice(None), np.newaxis)))
    table = keys.loc[keys.index.repeat(len(steps))].reset_index(drop=True)
    table.insert(1, "threshold", np.tile(steps, len(keys)))
    table = table.assign(n=np.repeat(n, len(steps)), pass_rate=rate.ravel(), ci_low=low.ravel(), ci_high=high.ravel())
    position = table.groupby("threshold")["pass_rate"].rank(method="min", ascending=False)
    return table.assign(position=position.astype("Int64"))


@reads(*THRESHOLD_INPUTS, "variant", "model_name", stored=True)
def score_histogram(frame: pd.DataFrame, bins: int = 20) -> pd.DataFrame:
    """Count the scored originals by model and bin: `model_name`, `low`, `high`, `rows`, and `movable` among those.

    A bin holds its lower edge, and the last one holds 1 too.
    """
    score = outcomes(frame, "score")
    shown = is_original(frame) & ~np.isnan(score)
    group, keys = groups(frame[["model_name"]][shown], ["model_name"])
    edges = np.arange(bins + 1) / bins
    cell = group * bins + np.searchsorted(edges[1:-1], score[shown], side="right")
    return pd.DataFrame(
        {
            "model_name": keys["model_name"].repeat(bins).to_numpy(),
            "low": np.tile(edges[:-1], len(keys)),
            "high": np.tile(edges[1:], len(keys)),
            "rows": np.bincount(cell, minlength=len(keys) * bins),
            "movable": np.bincount(cell[is_movable(frame)[shown]], minlength=len(keys) * bins),
        }
    )


def _by_score(frame: pd.DataFrame) -> Mask:
    return ~frame["by_rule"].to_numpy() & ~np.isnan(outcomes(frame, "score"))


def _rates(cleared: Codes, steps: int, group: Codes, size: int, cluster: Codes) -> tuple[Codes, Floats, Floats]:
    """Return each group's n, and its rate and effective n at every step, given how many steps each row clears."""

    def passing(weights: np.ndarray | None, bins: Codes) -> Floats:
        """Sum the weights of the rows that pass, for each group and step."""
        histogram = totals(weights, bins, size * (steps + 1)).reshape(size, steps + 1)
        return histogram[:, :0:-1].cumsum(axis=1)[:, ::-1]

    n, bins = np.bincount(group, minlength=size), group * (steps + 1) + cleared
    rate = ratio(passing(None, bins), n[:, None])
    width = int(cluster.max(initial=0)) + 1
    cluster, keys = renumber(group * width + cluster, size * width)
    if len(keys) == len(group):
        return n, rate, n[:, None].astype(float)

    # A cluster's rows pass in order of score, and its k-th pass adds 2k - 1 to the square of its passes. So one sort
    # gives the squared residuals at every step.
    sizes, cluster_group = np.bincount(cluster), keys // width
    order = np.argsort(cluster * (steps + 1) - cleared)
    earlier_passes = np.arange(len(order)) - (sizes.cumsum() - sizes)[cluster[order]]
    squared_passes = passing(2 * earlier_passes + 1, bins[order])
    squared_sizes = totals(sizes**2, cluster_group, size)[:, None]
    squared_residuals = squared_passes - 2 * rate * passing(sizes[cluster], bins) + rate**2 * squared_sizes
    clusters = np.bincount(cluster_group, minlength=size)[:, None]
    return n, rate, effective_n(rate, n[:, None].astype(float), clusters, squared_residuals, squared_sizes)
