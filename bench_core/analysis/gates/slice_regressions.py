"""The limit on how far any one slice may drop from the baseline."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import is_original, outcomes
from bench_core.analysis.compare.pairing import pair
from bench_core.analysis.compare.verdict import compare
from bench_core.analysis.gates.limits import Finding, decide, with_grading_notes
from bench_core.analysis.gates.regressions import absence_notes, change_in_words
from bench_core.analysis.weak_spots.discovery import regressed_slices
from bench_core.analysis.weak_spots.search import FEWEST_CLUSTERS
from bench_core.analysis.weak_spots.slices import describe, slice_labels, sliceable_fields
from bench_core.analysis.wording import counted, points
from bench_core.stats.grouped import means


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
        sentences = [
            f"No such slice was found among {counted(shared.n, 'shared task')}.",
            *blind_spots,
            *absence_notes(absent),
        ]
        evidence = " ".join(sentences)
        return Finding(decide(met=searched and not blind_spots, broken=False), evidence, shared.n)
    worst = beyond[0]
    movement = change_in_words(worst["difference"], worst["n"], worst["ci_low"], worst["ci_high"])
    evidence = f"Where {worst['slice']}, the pass rate {movement}"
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
