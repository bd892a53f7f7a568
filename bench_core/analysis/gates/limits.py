"""One function for each kind of limit that a gate can set on a run by itself.

A limit is met only if it would be met with every unknown value at its worst, and broken only if it would be broken
with every one at its best. So a fault is never a score, and it cannot turn a failure into a pass either.
Intervals allow for the grader's error, so its guesses cannot decide a limit.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, is_scored, is_sequential, numbers, outcomes, with_trait
from bench_core.analysis.columns import METRIC
from bench_core.analysis.flags import has_flag
from bench_core.analysis.trust.audit import audit_estimate
from bench_core.analysis.trust.audit_order import in_audit_order
from bench_core.analysis.trust.grader_error import row_bias, with_grader_error
from bench_core.analysis.trust.provisional import UNCHECKED_CRITERION, rests_on_an_unchecked_criterion
from bench_core.analysis.wording import counted
from bench_core.errors import InputError, suggest
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import Floats, Mask
from bench_core.stats.intervals import rate_intervals

Verdict = Literal["pass", "fail", "inconclusive"]

_ROUNDING = 1e-9
_GRADED_METRICS = ("faithfulness", "claim_support", "correctness")
_PASSING = "{mean:.1%} of {results} pass (95% interval {low:.1%} to {high:.1%})."
_IN_TIME = "{mean:.1%} of {results} came in time (95% interval {low:.1%} to {high:.1%})."
_MEAN = "The mean of {results} is {mean:.3f} (95% interval {low:.3f} to {high:.3f})."


@dataclass(frozen=True)
class Finding:
    """The outcome of holding some rows against one limit."""

    verdict: Verdict
    evidence: str
    """The figures that decided it, in words."""
    n: int = 0
    value: float | None = None
    low: float | None = None
    """`low` and `high` bound the interval that was held against the limit. They count every unknown value at
    its worst and at its best, and are None for a plain count or sum."""
    high: float | None = None
    provisional: bool = False
    """It rests on an unchecked judge of a team's criterion, or is a count that a rare grading mistake could turn."""


def undecided(why: str) -> Finding:
    return Finding("inconclusive", why)


def decide(*, met: bool, broken: bool) -> Verdict:
    """Return the verdict on a limit, which is `inconclusive` unless it is shown to be met or to be broken."""
    if broken:
        return "fail"
    return "pass" if met else "inconclusive"


def pass_rate(rows: pd.DataFrame, least: float) -> Finding:
    """Hold the pass rate against a minimum. A blind audit that decides the matter overrules the grader."""
    finding = _mean_at_least(rows, outcomes(rows), least, _PASSING, row_bias(rows))
    if rows["audit_passed"].notna().any() and finding.value is not None:
        audit = audit_estimate(in_audit_order(rows)).iloc[0]
        scored_share = finding.n / len(rows)
        at_worst, at_best = audit["ci_low"] * scored_share, 1 - (1 - audit["ci_high"]) * scored_share
        by_people = decide(met=at_worst >= least, broken=at_best < least)
        if by_people != "inconclusive":
            evidence = (
                f"By a blind audit, {audit['estimate']:.1%} of {counted(finding.n, 'result')} pass "
                f"(95% interval {audit['ci_low']:.1%} to {audit['ci_high']:.1%}). "
                f"The grader alone gave {audit['grader_rate']:.1%}."
            )
            evidence += unknown_note(len(rows) - finding.n, by_people)
            return replace(finding, verdict=by_people, evidence=evidence)
    return with_grading_notes(finding, rows)


def with_grading_notes(finding: Finding, *systems: pd.DataFrame) -> Finding:
    """Say where guesses leave a finding open, and make it provisional where an unchecked judge decides it."""
    if finding.value is None:
        return finding
    if finding.verdict != "inconclusive":
        if not rests_on_an_unchecked_criterion(*systems):
            return finding
        caveat = f"This is provisional: {UNCHECKED_CRITERION}. To settle it, label rows in the blind audit."
        return replace(finding, evidence=f"{finding.evidence} {caveat}", provisional=True)
    guesses = sum(int((rows["unsure"].to_numpy() & is_scored(rows)).sum()) for rows in systems)
    if not guesses:
        return finding
    where = " here and in the baseline" if len(systems) > 1 else ""
    note = f"The grader is unsure of {counted(guesses, 'verdict')}{where}, which a judge or a reviewer could settle."
    return replace(finding, evidence=f"{finding.evidence} {note}")


def metric_mean(rows: pd.DataFrame, name: str, least: float) -> Finding:
    """Hold the mean of a metric, which must lie between 0 and 1, against a minimum."""
    values = outcomes(rows, METRIC + name)
    known = ~np.isnan(values)
    if not known.any():
        present = [c.removeprefix(METRIC) for c in rows if c.startswith(METRIC) and rows[c].notna().any()]
        return undecided(f"No result has the metric '{name}'. {suggest(name, present)}")
    if ((values < 0) | (values > 1)).any():
        raise InputError(f"min_metrics: '{name}' has values outside 0 to 1, so it is a count or a margin. Remove it.")
    # An unscored row might have had the metric, if others of its capability do.
    applies = known | (~is_scored(rows) & rows["capability"].isin(rows["capability"][known].unique()).to_numpy())
    rows, values = rows[applies], values[applies]
    if name not in _GRADED_METRICS and not name.startswith("rubric."):
        return _mean_at_least(rows, values, least, _MEAN)
    # Reviews change verdicts, and never a metric.
    unreviewed = with_grader_error(rows.assign(passed=rows["grader_passed"], judge_passed=np.nan, review_passed=np.nan))
    known_values = np.nan_to_num(values)
    bias = Bias(
        numbers(unreviewed, "wrong_if_failed") * (1 - known_values),
        numbers(unreviewed, "wrong_if_passed") * known_values,
    )
    return with_grading_notes(_mean_at_least(rows, values, least, _MEAN, bias), unreviewed)


def latency(rows: pd.DataFrame, most_ms: float, percentile: float) -> Finding:
    """Hold a percentile of the latency against a maximum.

    A percentile is within a limit exactly when that share of calls is, and a share has an interval.
    """
    times = np.where(rows["status"] == "provider_error", np.nan, numbers(rows, "latency_ms"))
    unknown = np.isnan(times)
    if unknown.all():
        return undecided("No latency was recorded.")
    if percentile == 100:
        return _count_at_most(times > most_ms, unknown, 0, "took longer", measured="timed")
    within = np.where(unknown, np.nan, times <= most_ms)
    finding = _mean_at_least(rows, within, percentile / 100, _IN_TIME, measured="timed")
    context = f"{percentile:g}% of the calls took at most {np.nanpercentile(times, percentile):,.0f} ms."
    return replace(finding, evidence=f"{finding.evidence} {context}")


def _mean_at_least(
    rows: pd.DataFrame, values: Floats, least: float, wording: str, bias: Bias | None = None, measured: str = "scored"
) -> Finding:
    """Hold a mean against a minimum. Unknown values count as 0 for the lower limit, and as 1 for the upper.

    The evidence quotes the interval of the known values, which is the one that every page shows for them.
    """
    unknown = np.isnan(values)
    if unknown.all():
        return undecided("No result was scored.")
    group, cluster = np.zeros(len(rows), dtype=np.intp), codes(rows["cluster"])[0]

    def interval(unknown_value: float) -> tuple[float, float]:
        filled = np.where(unknown, unknown_value, values)
        table = rate_intervals(filled, group, 1, cluster, is_sequential(rows), bias)
        return table["ci_low"].item(), table["ci_high"].item()

    known_low, known_high = interval(np.nan)
    low, high = (interval(0.0)[0], interval(1.0)[1]) if unknown.any() else (known_low, known_high)
    mean, n = float(np.nanmean(values)), int((~unknown).sum())
    verdict = decide(met=low >= least, broken=high < least)
    evidence = wording.format(mean=mean, results=counted(n, "result"), low=known_low, high=known_high)
    if verdict == "inconclusive" and known_low < least <= known_high:
        if mean < least:
            evidence += " That is less than the rule requires, but the true figure could still be enough."
        else:
            evidence += " That is enough for the rule, but the true figure could still fall short."
    return Finding(verdict, evidence + unknown_note(int(unknown.sum()), verdict, measured), n, mean, low, high)


def unknown_note(unknown: int, verdict: Verdict, measured: str = "scored") -> str:
    """Return the sentence, with a space before it, that says what the results without a value mean for the verdict."""
    if not unknown:
        return ""
    them = "it" if unknown == 1 else "them"
    effect = {
        "pass": f"the rule is met even with {them} counted against the model",
        "fail": f"the rule is not met even with {them} counted in the model's favour",
        "inconclusive": f"to be safe, the rule counts {them} against the model",
    }[verdict]
    return f" This run also has {counted(unknown, 'result')} that could not be {measured}, and {effect}."


def failures(rows: pd.DataFrame, most: int) -> Finding:
    """Hold the number of failed results against a maximum."""
    return _graded_count_at_most(rows, outcomes(rows) == 0, ~is_scored(rows), most, "failed")


def hallucinations(rows: pd.DataFrame, most: int) -> Finding:
    """Hold the number of hallucination flags against a maximum.

    Only the rows that were checked for hallucination count. On the others, the lack of a flag says nothing.
    """
    flagged = has_flag(rows, "hallucination")
    unknown = ~is_scored(rows) & with_trait(rows, "sources")
    applies = flagged | unknown | ~np.isnan(outcomes(rows, METRIC + "faithfulness"))
    if not applies.any():
        return undecided("No result was checked for hallucination. RAG answers and governed cases are.")
    return _graded_count_at_most(rows[applies], flagged[applies], unknown[applies], most, "had a hallucination flag")


def _graded_count_at_most(rows: pd.DataFrame, offending: Mask, unknown: Mask, most: int, description: str) -> Finding:
    """Hold a count of the grader's verdicts against a maximum. The limit must hold whichever way its guesses went.

    Other verdicts are taken as they are, or a limit of none could never be met. Where their rare mistakes could
    turn the finding, it is provisional.
    """
    finding = _count_at_most(offending, unknown, most, description)
    count, guessed = int(offending.sum()), rows["unsure"].to_numpy()
    may_be_missed = numbers(rows, "wrong_if_passed") * (~offending & ~unknown)
    may_be_false = numbers(rows, "wrong_if_failed") * offending
    if finding.verdict == "pass":
        holds_despite_guesses = count + unknown.sum() + np.ceil(may_be_missed[guessed].sum()) <= most
        holds_despite_all = round(count + may_be_missed.sum()) <= most
    else:
        holds_despite_guesses = count - np.ceil(may_be_false[guessed].sum()) > most
        holds_despite_all = round(count - may_be_false.sum()) > most
    if not holds_despite_guesses:
        finding = replace(finding, verdict="inconclusive")
    if finding.verdict != "inconclusive" and not holds_despite_all:
        caveat = "This is provisional: the grader is sometimes wrong even when it is sure. To settle it, review rows."
        return replace(finding, evidence=f"{finding.evidence} {caveat}", provisional=True)
    return with_grading_notes(finding, rows)


def _count_at_most(offending: Mask, unknown: Mask, most: int, description: str, measured: str = "scored") -> Finding:
    """Hold a count against a maximum, which is met only if it would be with every unknown row offending too."""
    count, n = int(offending.sum()), int((~unknown).sum())
    verdict = decide(met=n > 0 and count + unknown.sum() <= most, broken=count > most)
    evidence = f"{count:,} of {counted(n, 'result')} {description}."
    return Finding(verdict, evidence + unknown_note(int(unknown.sum()), verdict, measured), n, count)


def unscored_share(rows: pd.DataFrame, most: float, is_part: bool = False) -> Finding:
    """Hold the share of unscored results against a maximum.

    The share of a whole run is exact. That of a part is an estimate: one fault in the first ten tasks proves nothing.
    """
    unscored = ~is_scored(rows)
    count = int(unscored.sum())
    share = count / len(rows)
    evidence = f"{count:,} of {counted(len(rows), 'result')} could not be scored ({share:.1%})."
    if not is_part:
        return Finding("pass" if share <= most else "fail", evidence, len(rows), share)
    one_group, cluster = np.zeros(len(rows), dtype=np.intp), codes(rows["cluster"])[0]
    rate = rate_intervals(unscored.astype(float), one_group, 1, cluster, sequential=True).iloc[0]
    low, high = rate["ci_low"], rate["ci_high"]
    evidence += f" Its 95% interval is {low:.1%} to {high:.1%}."
    return Finding(decide(met=high <= most, broken=low > most), evidence, len(rows), share, float(low), float(high))


def cost(rows: pd.DataFrame, most: float, *, per_task: bool) -> Finding:
    """Hold the total cost, or the mean cost of a result, against a maximum. An unknown cost rules out a pass."""
    costs = numbers(rows, "cost")
    unknown = int(np.isnan(costs).sum())
    if unknown == len(rows):
        return undecided("The cost is unknown. Give the model a price.")
    value = float(np.nansum(costs)) / (len(rows) if per_task else 1)
    evidence = f"The {counted(len(rows), 'result')} cost ${value:,.6g} {'each' if per_task else 'in all'}."
    if unknown:
        evidence += f" The true figure may be higher, as the cost of {unknown:,} of them is unknown."
    return Finding(decide(met=not unknown, broken=value > most * (1 + _ROUNDING)), evidence, len(rows), value)
