"""The limits that hold a run against a baseline. A task that the run lacks is unknown, and may have failed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import (
    codes,
    first_rows,
    group_codes,
    is_original,
    is_scored,
    is_sequential,
    numbers,
    outcomes,
)
from bench_core.analysis.compare.pairing import Pairs, overall_change, pair
from bench_core.analysis.compare.verdict import Comparison, compare, graded_unlike
from bench_core.analysis.gates.limits import Finding, Verdict, decide, unknown_note, with_grading_notes
from bench_core.analysis.trust.audited import Audited
from bench_core.analysis.wording import counted, points
from bench_core.config.gates import FEWEST_TO_SHOW_A_DROP
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import Floats, means


@dataclass(frozen=True)
class _Change:
    """How a run differs from its baseline."""

    pairs: Pairs
    absent: pd.DataFrame
    observed: Comparison
    graded: pd.Series
    """The paired test on the tasks that both scored, without any audit."""
    unscored: int
    low: float
    """The lower limit of the change, with the run's unscored rows and the absent tasks as failures."""
    high: float
    """Its upper limit, with the run's unscored rows as passes."""

    @property
    def difference(self) -> float:
        return float(self.graded["difference"])


def absent_from(rows: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Return the baseline's scored rows whose task the run was not given."""
    pairs = pair(baseline, rows)
    return baseline[(pairs.first_task == len(pairs.cluster)) & is_original(baseline) & is_scored(baseline)]


def incomparable(baseline: pd.DataFrame, rows: pd.DataFrame) -> str | None:
    """Return why a difference from the baseline would say nothing about the system, or None if it would."""
    pairs = pair(baseline, rows)
    if np.isnan(pairs.verdicts()[0]).all():
        return "No scored task is shared with the baseline."
    if unlike := graded_unlike(pairs):
        return f"The two runs were graded with different {unlike.setting}. {unlike.fix}"
    return None


def regression(
    baseline: pd.DataFrame, rows: pd.DataFrame, margin: float, fewest_tasks: int, absent: pd.DataFrame
) -> Finding:
    """Hold the drop from the baseline against a margin, as a paired test of non-inferiority.

    For the lower limit, the run's unscored rows and the `absent` tasks count as failures. For the upper limit, its
    unscored rows count as passes. A blind audit that decides the matter overrules the grader. A run in which nothing
    has changed meets the limit, even if it has too few tasks for the interval to.
    """
    change = _measured(baseline, rows, absent)
    verdict = decide(met=change.low >= -margin, broken=change.high < -margin)
    if audit := change.observed.audited:
        unknown_share = (change.unscored + absent["task_key"].nunique()) / change.observed.n
        by_people = decide(met=audit.ci_low - unknown_share >= -margin, broken=audit.ci_high + unknown_share < -margin)
        if by_people != "inconclusive":
            return _by_the_audit(change, audit, by_people)
    if verdict == "inconclusive" and _is_unchanged(change, fewest_tasks):
        return _unchanged(change)
    advice = ""
    if verdict == "inconclusive" and change.difference >= -margin and not change.unscored and absent.empty:
        advice = f"A drop of {points(-change.low)} points cannot be ruled out."
        if change.pairs.change(*change.pairs.verdicts(), with_grader_error=False)["ci_low"].item() < -margin:
            advice += " Add tasks, or for a small suite use max_shown_regression in place of this limit."
    elif verdict == "inconclusive" and change.difference < -margin:
        advice = "That is more than the rule allows, but the true drop could still be within it."
        if change.high < 0 and change.observed.verdict == "worse":
            advice = f"The drop is real, but it may or may not be more than the {points(margin)} points allowed."
    return with_grading_notes(_finding(change, verdict, advice), baseline, rows)


def shown_regression(
    baseline: pd.DataFrame, rows: pd.DataFrame, margin: float, fewest_tasks: int, absent: pd.DataFrame
) -> Finding:
    """Fail if the run is shown to have dropped by more than the margin, and otherwise say what could have been missed.

    The finding is inconclusive where faults, missing tasks or the grader's error are all that keep a drop from being
    shown, so that none of those is a way to pass.
    """
    change = _measured(baseline, rows, absent)
    observed, audit = change.observed, change.observed.audited
    if audit and audit.ci_high + change.unscored / observed.n < -margin:
        return _by_the_audit(change, audit, "fail")
    if change.high < -margin:
        return with_grading_notes(_finding(change, "fail"), baseline, rows)
    if _is_unchanged(change, fewest_tasks):
        return _unchanged(change)
    at_worst = _with_faults_as_losses(change)
    if at_worst["ci_high"] < -margin:
        if change.pairs.change(*change.pairs.verdicts(), with_grader_error=False)["ci_high"].item() < -margin:
            why = "That would fail, but it may be the grader's error. Have a judge or a reviewer read those answers."
        else:
            why = "A drop may be hidden in the tasks that the run or the baseline has no verdict on."
        return _finding(change, "inconclusive", why)
    cannot_fail = at_worst["clusters"] < FEWEST_TO_SHOW_A_DROP and at_worst["difference"] < -margin
    if cannot_fail or not _covers_enough(change, fewest_tasks):
        return _finding(change, "inconclusive", "Too few tasks could be compared for a drop to be shown.")
    unseen = -min(change.low, at_worst["ci_low"])
    missed = f"A drop of up to {points(unseen)} points could have gone unseen." if unseen > 0 else ""
    return with_grading_notes(_finding(change, "pass", missed), baseline, rows)


def _measured(baseline: pd.DataFrame, rows: pd.DataFrame, absent: pd.DataFrame) -> _Change:
    pairs, verdicts = pair(baseline, rows), outcomes(rows)
    unknown = np.isnan(verdicts)
    before, at_worst = pairs.per_task(outcomes(baseline), np.where(unknown, 0.0, verdicts))
    _, at_best = pairs.per_task(outcomes(baseline), np.where(unknown, 1.0, verdicts))
    low = _with_absent_as_failures(pairs, before, at_worst, absent, with_grader_error=True)["ci_low"]
    high = pairs.change(before, at_best)["ci_high"].item()
    observed = compare(baseline, rows)
    graded = pairs.change(*pairs.verdicts()).iloc[0]
    return _Change(pairs, absent, observed, graded, int(unknown.sum()), float(low), high)


def _with_absent_as_failures(
    pairs: Pairs, before: Floats, after: Floats, absent: pd.DataFrame, *, with_grader_error: bool
) -> pd.Series:
    """Return the paired test of these values by task, together with the baseline's tasks that the run lacks."""
    absent_task, absent_tasks = group_codes(absent, ["task_key"])
    before_bias, run_bias = (Bias(*(np.append(each, np.zeros(absent_tasks)) for each in side)) for side in pairs.bias)
    return overall_change(
        np.append(before, means(outcomes(absent), absent_task, absent_tasks)),
        np.append(after, np.zeros(absent_tasks)),
        np.append(pairs.cluster, codes(absent["cluster"])[0][first_rows(absent_task, absent_tasks)]),
        is_sequential(pairs.first, pairs.second),
        (before_bias, run_bias) if with_grader_error else None,
    ).iloc[0]


def _with_faults_as_losses(change: _Change) -> pd.Series:
    """Return the paired test with every unknown against the run, and with the grader taken at its word.

    An output of the baseline that was cut off was no pass, so the run cannot have lost that task.
    """
    baseline, rows = change.pairs.first, change.pairs.second
    earlier = np.where(baseline["status"] == "truncated", np.nan, np.nan_to_num(outcomes(baseline), nan=1.0))
    before, after = change.pairs.per_task(earlier, np.nan_to_num(outcomes(rows), nan=0.0))
    return _with_absent_as_failures(change.pairs, before, after, change.absent, with_grader_error=False)


def _is_unchanged(change: _Change, fewest_tasks: int) -> bool:
    """Tell whether the run has all the baseline's tasks, with the same output and the same verdict on each.

    An output that was cut off on both sides is the same. A task that the baseline did not score cannot have dropped if
    the run passes it. Any other fault leaves it unknown whether that task changed.
    """
    pairs = change.pairs
    if not change.absent.empty or not _covers_enough(change, fewest_tasks):
        return False
    outputs = pairs.per_task(numbers(pairs.first, "output_mark"), numbers(pairs.second, "output_mark"))
    # A cut-off output gets a value of its own. Other faults get one that differs between the sides.
    first, second = (
        np.where(side["status"] == "truncated", -1.0, np.nan_to_num(outcomes(side), nan=fault))
        for side, fault in ((pairs.first, 1e6), (pairs.second, -1e6))
    )
    before, after = pairs.per_task(first, second)
    is_first_pass = np.isnan(pairs.verdicts()[0]) & (after == 1)
    return bool(((np.equal(*outputs) & (before == after)) | is_first_pass).all())


def _covers_enough(change: _Change, fewest_tasks: int) -> bool:
    """Tell whether the tasks that both sides scored are as many as the rules ask for, or most of the run's."""
    return change.observed.clusters >= fewest_tasks or 2 * change.observed.n > change.pairs.second["task_key"].nunique()


def _unchanged(change: _Change) -> Finding:
    """Return a pass that has no interval, as it says nothing about any task that was not run."""
    tasks = change.observed.n
    evidence = (
        f"Nothing changed on {counted(tasks, 'shared task')}. "
        f"A change that affects up to {change.graded['ci_high']:.1%} of such tasks could have gone unseen."
    )
    return Finding("pass", " ".join([evidence, *change.observed.warnings]), tasks, 0.0)


def _finding(change: _Change, verdict: Verdict, remark: str = "") -> Finding:
    observed, graded = change.observed, change.graded
    evidence = change_in_words(change.difference, observed.n, graded["ci_low"], graded["ci_high"])
    notes = [unknown_note(change.unscored, verdict).strip(), *absence_notes(change.absent), *observed.warnings]
    sentences = filter(None, [f"The pass rate {evidence}", remark, *notes])
    return Finding(verdict, " ".join(sentences), observed.n, change.difference, change.low, change.high)


def _by_the_audit(change: _Change, audit: Audited, verdict: Verdict) -> Finding:
    movement = change_in_words(audit.difference, change.observed.n, audit.ci_low, audit.ci_high)
    evidence = (
        f"By a blind audit, the pass rate {movement} "
        f"The grader alone gave {points(change.difference, '+')}.{unknown_note(change.unscored, verdict)}"
    )
    return replace(_finding(change, verdict), evidence=" ".join([evidence, *change.observed.warnings]))


def change_in_words(difference: float, tasks: int, low: float, high: float) -> str:
    """Complete "The pass rate ..."."""
    movement = (
        f"{'rose' if difference > 0 else 'fell'} by {points(abs(difference))} points" if difference else "is level"
    )
    return f"{movement} on {counted(tasks, 'shared task')} (95% interval {points(low, '+')} to {points(high, '+')})."


def absence_notes(absent: pd.DataFrame) -> list[str]:
    if absent.empty:
        return []
    tasks = counted(absent["task_key"].nunique(), "task")
    advice = "Run them too, declare a sample with sample_size, or choose a newer baseline."
    return [f"The run lacks {tasks} of the baseline, which may have failed. {advice}"]
