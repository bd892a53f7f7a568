"""One function for each kind of limit that a gate can set.

A limit is met only if it would be met with every unknown value at its worst, and broken only if it would be broken
with every one at its best. So a fault is never a score, and it cannot turn a failure into a pass either.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import Floats, Mask, codes, is_scored, numbers, outcomes, with_trait
from bench_core.analysis.columns import METRIC
from bench_core.analysis.compare import compare
from bench_core.analysis.discovery import regressed_slices
from bench_core.analysis.flags import has_flag
from bench_core.analysis.intervals import rate_intervals
from bench_core.analysis.pairing import overall_change, pair
from bench_core.analysis.wording import counted, points
from bench_core.errors import InputError, suggest

Verdict = Literal["pass", "fail", "inconclusive"]

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    evidence: str
    """The figures that decided it, in words."""
    n: int = 0
    value: float | None = None
    low: float | None = None
    """With `high`, the interval that was held against the limit. None where the value is a plain count or sum."""
    high: float | None = None


def undecided(why: str) -> Finding:
    return Finding("inconclusive", why)


def _verdict(*, met: bool, broken: bool) -> Verdict:
    return "fail" if broken else "pass" if met else "inconclusive"


def pass_rate(rows: pd.DataFrame, least: float) -> Finding:
    return _mean_at_least(rows, outcomes(rows), least, ".1%")


def metric_mean(rows: pd.DataFrame, name: str, least: float) -> Finding:
    values = outcomes(rows, METRIC + name)
    known = ~np.isnan(values)
    if not known.any():
        present = [c.removeprefix(METRIC) for c in rows if c.startswith(METRIC) and rows[c].notna().any()]
        return undecided(f"No result has the metric '{name}'. {suggest(name, present)}")
    if ((values < 0) | (values > 1)).any():
        raise InputError(f"min_metrics: '{name}' has values outside 0 to 1, so it is a count or a margin. Remove it.")
    # An unscored row might have had the metric, if others of its capability do.
    applies = known | (~is_scored(rows) & rows["capability"].isin(rows["capability"][known].unique()).to_numpy())
    return _mean_at_least(rows[applies], values[applies], least, ".3f")


def latency(rows: pd.DataFrame, most_ms: float, percentile: float) -> Finding:
    """A percentile is within a limit exactly when that share of calls is, and a share has an interval."""
    times = np.where(rows["status"] == "provider_error", np.nan, numbers(rows, "latency_ms"))
    unknown = np.isnan(times)
    if unknown.all():
        return undecided("No latency was recorded.")
    if percentile == 100:
        return _count_at_most(times > most_ms, unknown, 0, "slower")
    within = np.where(unknown, np.nan, times <= most_ms)
    context = f" Percentile {percentile:g} is {np.nanpercentile(times, percentile):,.0f} ms."
    return _mean_at_least(rows, within, percentile / 100, ".1%", context)


def _mean_at_least(rows: pd.DataFrame, values: Floats, least: float, form: str, context: str = "") -> Finding:
    unknown = np.isnan(values)
    if unknown.all():
        return undecided("No result was scored.")
    group, cluster = np.zeros(len(rows), dtype=np.intp), codes(rows["cluster"])[0]
    low = rate_intervals(np.where(unknown, 0.0, values), group, 1, cluster)["ci_low"].item()
    high = rate_intervals(np.where(unknown, 1.0, values), group, 1, cluster)["ci_high"].item()
    mean, n = float(np.nanmean(values)), int((~unknown).sum())
    evidence = f"{mean:{form}} on {counted(n, 'result')} (95% interval {low:{form}} to {high:{form}}"
    evidence += f"{_allowance(unknown)}).{context}"
    return Finding(_verdict(met=low >= least, broken=high < least), evidence, n, mean, low, high)


def _allowance(unknown: Mask) -> str:
    return f", allowing for {unknown.sum():,} unknown" if unknown.any() else ""


def failures(rows: pd.DataFrame, most: int) -> Finding:
    return _count_at_most(outcomes(rows) == 0, ~is_scored(rows), most, "failed")


def hallucinations(rows: pd.DataFrame, most: int) -> Finding:
    """Over the rows that were checked for them: elsewhere, the lack of a flag says nothing."""
    flagged = has_flag(rows, "hallucination")
    unknown = ~is_scored(rows) & with_trait(rows, "sources")
    applies = flagged | unknown | ~np.isnan(outcomes(rows, METRIC + "faithfulness"))
    if not applies.any():
        return undecided("No result was checked for hallucination. RAG answers and governed cases are.")
    return _count_at_most(flagged[applies], unknown[applies], most, "flagged")


def _count_at_most(found: Mask, unknown: Mask, most: int, what: str) -> Finding:
    count, n = int(found.sum()), int((~unknown).sum())
    evidence = f"{count:,} of {counted(n, 'result')} {what}" + (
        f"; {unknown.sum():,} unknown." if unknown.any() else "."
    )
    return Finding(_verdict(met=n > 0 and count + unknown.sum() <= most, broken=count > most), evidence, n, count)


def unscored_share(rows: pd.DataFrame, most: float) -> Finding:
    count = int((~is_scored(rows)).sum())
    share = count / len(rows)
    evidence = f"{count:,} of {counted(len(rows), 'result')} unscored ({share:.1%})."
    return Finding("pass" if share <= most else "fail", evidence, len(rows), share)


def cost(rows: pd.DataFrame, most: float, *, per_task: bool) -> Finding:
    costs = numbers(rows, "cost")
    unknown = int(np.isnan(costs).sum())
    if unknown == len(rows):
        return undecided("The cost is unknown. Give the model a price.")
    value = float(np.nansum(costs)) / (len(rows) if per_task else 1)
    evidence = f"${value:,.6g} {'each over' if per_task else 'for'} {counted(len(rows), 'result')}"
    evidence += f", without {unknown:,} whose cost is unknown." if unknown else "."
    return Finding(_verdict(met=not unknown, broken=value > most * (1 + _ROUNDING)), evidence, len(rows), value)


def incomparable(baseline: pd.DataFrame, rows: pd.DataFrame) -> str | None:
    """Why a difference between these would say nothing about the system."""
    pairs = pair(baseline, rows)
    if np.isnan(pairs.verdicts()[0]).all():
        return "No scored task is shared with the baseline."
    for column, what in (("scorer_version", "scorer versions"), ("threshold", "pass thresholds")):
        if (baseline[column].to_numpy()[pairs.first_row] != rows[column].to_numpy()[pairs.second_row]).any():
            return f"The two runs have different {what}. Rescore them alike."
    return None


def regression(baseline: pd.DataFrame, rows: pd.DataFrame, margin: float) -> Finding:
    pairs, verdicts = pair(baseline, rows), outcomes(rows)
    unknown = np.isnan(verdicts)

    def change(filling: float) -> pd.DataFrame:
        return overall_change(*pairs.per_task(outcomes(baseline), np.where(unknown, filling, verdicts)), pairs.cluster)

    low, high, seen = change(0.0)["ci_low"].item(), change(1.0)["ci_high"].item(), compare(baseline, rows)
    assert seen.difference is not None, "`incomparable` rules this out"
    evidence = (
        f"{points(seen.difference, '+')} points on {counted(seen.n, 'shared task')} "
        f"(95% interval {points(low, '+')} to {points(high, '+')}{_allowance(unknown)})."
    )
    verdict = _verdict(met=low >= -margin, broken=high < -margin)
    return Finding(verdict, " ".join([evidence, *seen.warnings]), seen.n, seen.difference, low, high)


def slice_regression(baseline: pd.DataFrame, rows: pd.DataFrame, margin: float, fewest_tasks: int) -> Finding:
    """A tripwire. Most slices are too small to be shown safe, so it passes unless one is shown to have dropped."""
    shared = compare(baseline, rows)
    found = regressed_slices(baseline, rows)
    beyond = found[found["ci_high"] < -margin].to_dict("records")
    if not beyond:
        verdict = _verdict(met=shared.clusters >= fewest_tasks, broken=False)
        return Finding(verdict, f"None found in {counted(shared.n, 'shared task')}.", shared.n)
    worst = beyond[0]
    evidence = (
        f"Where {worst['slice']}: {points(worst['difference'], '+')} points on {counted(worst['n'], 'shared task')} "
        f"(95% interval {points(worst['ci_low'], '+')} to {points(worst['ci_high'], '+')})."
    )
    return Finding("fail", evidence, worst["n"], worst["difference"], worst["ci_low"], worst["ci_high"])
