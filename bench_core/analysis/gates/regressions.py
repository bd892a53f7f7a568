"""The limits that hold a run against a baseline. A task that the run lacks is unknown, and may have failed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, first_rows, group_codes, is_original, is_scored, is_sequential, outcomes
from bench_core.analysis.compare.pairing import overall_change, pair
from bench_core.analysis.compare.verdict import compare, graded_unlike
from bench_core.analysis.gates.limits import Finding, allowance, decide, with_grading_notes
from bench_core.analysis.weak_spots.discovery import regressed_slices
from bench_core.analysis.weak_spots.search import FEWEST_CLUSTERS
from bench_core.analysis.weak_spots.slices import describe, slice_labels, sliceable_fields
from bench_core.analysis.wording import RESCORE_ALIKE, counted, points
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import means


def absent_from(rows: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Return the baseline's scored rows whose task the run was not given."""
    pairs = pair(baseline, rows)
    return baseline[(pairs.first_task == len(pairs.cluster)) & is_original(baseline) & is_scored(baseline)]


def incomparable(baseline: pd.DataFrame, rows: pd.DataFrame) -> str | None:
    """Return why a difference from the baseline would say nothing about the system, or None if it would."""
    pairs = pair(baseline, rows)
    if np.isnan(pairs.verdicts()[0]).all():
        return "No scored task is shared with the baseline."
    if setting := graded_unlike(pairs):
        return f"The two runs have different {setting}. {RESCORE_ALIKE}"
    return None


def regression(baseline: pd.DataFrame, rows: pd.DataFrame, margin: float, absent: pd.DataFrame) -> Finding:
    """Hold the drop from the baseline against a margin, as a paired test of non-inferiority.

    For the lower limit, the run's unscored rows and the `absent` tasks count as failures. For the upper limit, its
    unscored rows count as passes. A blind audit that decides the matter overrules the grader.
    """
    pairs, verdicts = pair(baseline, rows), outcomes(rows)
    unknown = np.isnan(verdicts)
    before, at_worst = pairs.per_task(outcomes(baseline), np.where(unknown, 0.0, verdicts))
    _, at_best = pairs.per_task(outcomes(baseline), np.where(unknown, 1.0, verdicts))
    absent_task, absent_tasks = group_codes(absent, ["task_key"])
    before_bias, run_bias = (Bias(*(np.append(each, np.zeros(absent_tasks)) for each in side)) for side in pairs.bias)
    low = overall_change(
        np.append(before, means(outcomes(absent), absent_task, absent_tasks)),
        np.append(at_worst, np.zeros(absent_tasks)),
        np.append(pairs.cluster, codes(absent["cluster"])[0][first_rows(absent_task, absent_tasks)]),
        is_sequential(baseline, rows),
        (before_bias, run_bias),
    )["ci_low"].item()
    high = pairs.change(before, at_best)["ci_high"].item()
    observed = compare(baseline, rows)
    assert observed.first_rate is not None and observed.second_rate is not None, "`incomparable` rules this out"
    change = observed.second_rate - observed.first_rate
    evidence = (
        f"{points(change, '+')} points on {counted(observed.n, 'shared task')} "
        f"(95% interval {points(low, '+')} to {points(high, '+')}{allowance(unknown)})."
    )
    evidence = " ".join([evidence, *_absence_notes(absent), *observed.warnings])
    finding = Finding(decide(met=low >= -margin, broken=high < -margin), evidence, observed.n, change, low, high)
    if audit := observed.audited:
        unknown_share = (unknown.sum() + absent_tasks) / observed.n
        by_people = decide(met=audit.ci_low - unknown_share >= -margin, broken=audit.ci_high + unknown_share < -margin)
        if by_people != "inconclusive":
            corrected = f"{points(audit.difference, '+')} ({points(audit.ci_low, '+')} to {points(audit.ci_high, '+')})"
            return replace(finding, verdict=by_people, evidence=f"{evidence} By a blind audit: {corrected}.")
    return with_grading_notes(finding, baseline, rows)


def slice_regression(
    baseline: pd.DataFrame, rows: pd.DataFrame, margin: float, fewest_tasks: int, absent: pd.DataFrame
) -> Finding:
    """Fail if any slice is shown to have dropped by more than the margin.

    Most slices are too small to be shown safe, so the limit is met unless one is shown to have dropped. The finding
    is inconclusive where a slice may have dropped on tasks that could not be compared.
    """
    shared = compare(baseline, rows)
    slices = regressed_slices(baseline, rows)
    beyond = slices[slices["ci_high"] < -margin].to_dict("records")
    if not beyond:
        searched = shared.clusters >= fewest_tasks and absent["task_key"].nunique() <= margin * shared.n
        blind_spots = _blind_spots(baseline, rows, margin, absent)
        blind_spots += _hidden_by_the_grader(slices, margin)
        sentences = [f"None found in {counted(shared.n, 'shared task')}.", *blind_spots, *_absence_notes(absent)]
        evidence = " ".join(sentences)
        return Finding(decide(met=searched and not blind_spots, broken=False), evidence, shared.n)
    worst = beyond[0]
    evidence = (
        f"Where {worst['slice']}: {points(worst['difference'], '+')} points on {counted(worst['n'], 'shared task')} "
        f"(95% interval {points(worst['ci_low'], '+')} to {points(worst['ci_high'], '+')})."
    )
    drop = Finding("fail", evidence, worst["n"], worst["difference"], worst["ci_low"], worst["ci_high"])
    return with_grading_notes(drop, baseline, rows)


def _hidden_by_the_grader(slices: pd.DataFrame, margin: float) -> list[str]:
    """Name a slice whose drop would be shown to be over the margin, if it were not for the grader's error."""
    hidden = slices[slices["luck_high"] < -margin].head(1).to_dict("records")
    return [
        f"Where {each['slice']}, the grader gives {points(each['difference'], '+')} points, which may be its error. "
        "Have a judge or a reviewer read those answers."
        for each in hidden
    ]


def _blind_spots(baseline: pd.DataFrame, rows: pd.DataFrame, margin: float, absent: pd.DataFrame) -> list[str]:
    """Say where enough tasks lack a verdict on one side to hide a drop of more than the margin."""
    pairs = pair(baseline, rows)
    before = np.append(means(outcomes(baseline), pairs.first_task, len(pairs.cluster) + 1)[:-1], np.nan)
    earlier, now = before[pairs.second_task], outcomes(rows)
    sentences = []
    if where := _widest_gap(rows, np.isnan(earlier) & (now != 1), margin):
        cause = "it stopped early" if baseline["stopping"].notna().any() else "it lacks them, or did not score them"
        sentences.append(
            f"The baseline has no verdict on {where} that the run does not pass, as {cause}. "
            "Resume the baseline, or choose one that has them."
        )
    if where := _widest_gap(rows, np.isnan(now) & (earlier > 0), margin):
        sentences.append(f"The run did not score {where} that the baseline passed. Resume it.")
    if where := _widest_gap(baseline, baseline.index.isin(absent.index) & (outcomes(baseline) == 1), margin):
        sentences.append(f"The run was not given {where} that the baseline passed.")
    return sentences


def _widest_gap(rows: pd.DataFrame, unknown: np.ndarray, margin: float) -> str | None:
    """Describe the slice with the largest share of unknown tasks, if that is over the margin and could be tested."""
    tasks, unknown = rows[is_original(rows)], unknown[is_original(rows)]
    if tasks["task_key"][unknown].nunique() < FEWEST_CLUSTERS:
        return None
    # Each gap is a share of unknown rows, a number of unknown tasks, and the words for its slice.
    gaps = [(unknown.mean(), tasks["task_key"][unknown].nunique(), "")]
    for field in sliceable_fields(tasks):
        if field != "output_length":
            labels = slice_labels(tasks, field)
            table = pd.DataFrame({"label": labels, "unknown": unknown, "task": tasks["task_key"].to_numpy()})
            shares = table.groupby("label", observed=True)["unknown"].mean()
            counts = table[unknown].groupby("label", observed=True)["task"].nunique()
            counts = counts[counts >= FEWEST_CLUSTERS]
            gaps += [
                (shares[label], count, f" where {describe([(field, str(label))])}") for label, count in counts.items()
            ]
    share, count, where = max(gaps, key=lambda gap: gap[:2])
    return f"{counted(count, 'task')}{where}" if share > margin else None


def _absence_notes(absent: pd.DataFrame) -> list[str]:
    if absent.empty:
        return []
    tasks = counted(absent["task_key"].nunique(), "task")
    advice = "Run them too, declare a sample with sample_size, or choose a newer baseline."
    return [f"The run lacks {tasks} of the baseline, which may have failed. {advice}"]
