"""Quality against cost and latency, on the tasks of the overall leaderboard."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import groups, numbers
from bench_core.analysis.expenses import costs_per_answer, median_latencies
from bench_core.analysis.ranking.leaderboard import RANKING_INPUTS, why_unranked
from bench_core.analysis.reading import reads
from bench_core.analysis.summary import group_rates
from bench_core.analysis.systems import like_for_like
from bench_core.stats.grouped import Floats


@reads(*RANKING_INPUTS, "cost", stored=True)
def frontier(frame: pd.DataFrame) -> pd.DataFrame:
    """Return each system's pass rate, cost and latency, and whether it is on their Pareto frontiers, the best first.

    Columns: `model_name`, `scripted`, `n`, `pass_rate`, `ci_low`, `ci_high`, `avg_latency_ms`, `p95_latency_ms`,
    `median_latency_ms`, `cost_per_task` (dollars an answer; NaN if the cost of any answer is unknown), and
    `on_cost_frontier` and `on_latency_frontier` (by p95): true when no other system is as good on both counts and
    better on one. Also `worst_case` and `unranked`, as on the leaderboard; an unranked system is on no frontier.
    """
    rows, _ = like_for_like(frame)
    group, keys = groups(rows, ["model_name"])
    rates = group_rates(rows, group, len(keys))
    table = keys.join(rates[["scripted", "n", "pass_rate", "ci_low", "ci_high", "avg_latency_ms", "worst_case"]])
    table["unranked"] = why_unranked(rates)
    table["p95_latency_ms"] = pd.Series(numbers(rows, "latency_ms")).groupby(group).quantile(0.95)
    table["median_latency_ms"] = median_latencies(rows, group, len(keys))
    table["cost_per_task"] = costs_per_answer(rows, group, len(keys))
    quality = np.where(table["unranked"].isna(), numbers(table, "pass_rate"), np.nan)
    table["on_cost_frontier"] = _unbeaten(quality, numbers(table, "cost_per_task"))
    table["on_latency_frontier"] = _unbeaten(quality, numbers(table, "p95_latency_ms"))
    return table.sort_values(["pass_rate", "p95_latency_ms"], ascending=[False, True], ignore_index=True)


def best_within_budget(table: pd.DataFrame, budget_ms: float) -> pd.Series | None:
    """Return the best row of a `frontier` table whose p95 latency is known and within the budget.

    It is picked by the share of all its tasks that it passed, so that answering fewer of them is no way to win.
    """
    fitting = table[(table["p95_latency_ms"] <= budget_ms) & table["unranked"].isna()]
    return None if fitting.empty else fitting.loc[fitting["worst_case"].idxmax()]


def _unbeaten(quality: Floats, price: Floats) -> np.ndarray:
    """Return a mask of the Pareto-optimal systems, among those whose quality and price are both known."""
    better, cheaper = quality - quality[:, None], price[:, None] - price
    beaten = ((better >= 0) & (cheaper >= 0) & ((better > 0) | (cheaper > 0))).any(axis=1)
    return ~beaten & ~np.isnan(quality + price)
