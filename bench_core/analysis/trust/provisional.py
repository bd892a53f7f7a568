"""Whether the grading or the unscored rows leave a comparison's verdict open, and how to settle it."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, is_scored, numbers
from bench_core.analysis.compare.pairing import Pairs
from bench_core.analysis.trust.audited import Audited, labels_to_settle
from bench_core.analysis.trust.grader_error import is_own_criterion
from bench_core.analysis.trust.judge_quality import judge_quality
from bench_core.analysis.wording import counted, points

UNCHECKED_CRITERION = "the judge has not been shown to agree with people on your criterion"
INPUTS = ["status", "passed", "grader_passed", "review_passed", "audit_passed", "label", "flags", "by_checks", "unsure"]
"""The columns that this module reads, besides those of a paired test."""
_REMEDIES = {
    "truncated": "run again with a higher max_tokens",
    "provider_error": "resume the run",
    "judge_error": "resume the run",
}


def verdict_of(low: float, high: float) -> str:
    """Return the verdict that an interval for a difference gives, by whether it excludes zero."""
    if low > 0:
        return "better"
    return "worse" if high < 0 else "inconclusive"


def rests_on_an_unchecked_criterion(*systems: pd.DataFrame) -> bool:
    """Tell whether the judge decides any of these systems' rows by a team's criterion, and is not known to be usable.

    Only labels that were not picked by hand count towards that.
    """
    judge, people, clusters, is_needed = [], [], [], False
    for rows in systems:
        rated = is_own_criterion(rows) & is_scored(rows)
        is_needed |= bool((rated & rows["review_passed"].isna().to_numpy()).any())
        audit = numbers(rows, "audit_passed")
        judge.append(numbers(rows, "grader_passed")[rated])
        people.append(np.where(np.isnan(audit), numbers(rows, "label"), audit)[rated])
        clusters.append(codes(rows["cluster"])[0][rated])
    return (
        is_needed
        and judge_quality(np.concatenate(judge), np.concatenate(people), np.concatenate(clusters)).trust != "usable"
    )


def caveat(pairs: Pairs, observed: pd.Series, verdict: str, audit: Audited | None) -> str | None:
    """Return the sentences that say why the verdict is provisional and how to settle it, or None if it is settled.

    `observed` is the paired test on the tasks that both sides scored.
    """
    causes: list[str] = []
    remedies: list[str] = []
    unscored = _unscored(pairs)
    as_graded = str(observed["verdict"]) if audit else verdict
    if len(unscored) and any(test["verdict"] != as_graded for test in pairs.extremes):
        causes.append(f"{counted(len(unscored), 'unscored result')} could go either way")
        remedies += dict.fromkeys(_REMEDIES[status] for status in unscored.unique())

    guessed = float(np.mean([side["unsure"].mean() for side in (pairs.first, pairs.second)]))
    if cause := _doubt_about_the_grading(pairs, observed, audit, guessed):
        causes.append(cause)
        if audit:
            remedy = f"label about {counted(audit.more_labels, 'more answer')} in the blind audit on the Review page"
        else:
            answers = counted(labels_to_settle(observed, guessed), "answer")
            remedy = f"label about {answers} yourself in the blind audit on the Review page"
        remedies.append(f"have a judge read the unsure answers, or {remedy}" if guessed else remedy)
    if not causes:
        return None
    return f"This is provisional: {', and '.join(causes)}. To settle it, {', and '.join(remedies)}."


def _doubt_about_the_grading(pairs: Pairs, observed: pd.Series, audit: Audited | None, guessed: float) -> str | None:
    """Return the clause that says why better grading might give another verdict, or None if it would not."""
    if audit and audit.verdict != "inconclusive":  # People have taken the grader's place.
        return None
    if audit and not audit.ci_low <= observed["difference"] <= audit.ci_high:
        return f"the blind audit puts the gap at {points(audit.difference, '+')} points"
    if rests_on_an_unchecked_criterion(pairs.first, pairs.second):
        return UNCHECKED_CRITERION
    if observed["verdict"] != "inconclusive":  # Its interval allows for the grader's error already.
        return None
    # With the error known, the interval would be that of luck alone, somewhere within the error's reach.
    luck = pairs.change(*pairs.verdicts(), with_grader_error=False).iloc[0]
    if luck["ci_low"] + observed["bias_under"] <= 0 <= luck["ci_high"] - observed["bias_over"]:
        return None
    effect = f"could move the gap by {points(min(max(observed['bias_under'], observed['bias_over']), 1))} points"
    if guessed >= 0.01:
        return f"the grader is unsure of {guessed:.0%} of the two sides' answers, and its error {effect}"
    return f"the grader's error {effect}"


def _unscored(pairs: Pairs) -> pd.Series:
    """Return the status of each unscored row, among the tasks that both sides were given."""
    sides = ((pairs.first, pairs.first_task), (pairs.second, pairs.second_task))
    return pd.concat(
        [side["status"][~is_scored(side) & (task < len(pairs.cluster))].astype(str) for side, task in sides]
    )
