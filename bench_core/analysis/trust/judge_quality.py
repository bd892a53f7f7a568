"""How far a judge can be trusted, by people's labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bench_core.analysis.arrays import optional
from bench_core.analysis.trust.grader_error import LABELS_TO_CHECK_A_JUDGE
from bench_core.analysis.wording import counted
from bench_core.stats.grouped import Codes, Floats
from bench_core.stats.intervals import rate_intervals

Trust = Literal["unchecked", "no better than chance", "weak", "usable"]
_USABLE = 0.7
_LABELS_OF_BOTH_KINDS = "labels from people, with both passes and fails among them"


@dataclass(frozen=True)
class JudgeQuality:
    n: int
    agreement: float | None
    ci_low: float | None
    ci_high: float | None
    false_passes: int
    false_fails: int
    trust: Trust
    """Trust goes by the lower confidence limit of the judge's balanced accuracy, for which chance is a half."""
    sentence: str


def judge_quality(
    judge: Floats, people: Floats, cluster: Codes, *, needed: str = _LABELS_OF_BOTH_KINDS
) -> JudgeQuality:
    """Measure the judge's verdicts against people's. Each is 1, 0 or NaN, and a judge's tie of 0.5 is half right.

    `needed` names what people must give to check the judge.
    """
    correct, one_group = 1 - np.abs(judge - people), np.zeros(len(judge), dtype=np.intp)
    overall = rate_intervals(correct, one_group, 1, cluster).iloc[0]
    by_label = rate_intervals(correct, np.nan_to_num(people).astype(np.intp), 2, cluster)
    least_balanced_accuracy = by_label["rate"].mean() - np.hypot(*(by_label["rate"] - by_label["ci_low"])) / 2
    n = int(overall["n"])
    trust = _trust(n, least_balanced_accuracy)
    sentence = f"The judge is {trust}"
    if n:
        interval = f"{overall['ci_low']:.1%} to {overall['ci_high']:.1%}"
        sentence += f": it agrees with people on {overall['rate']:.1%} of {counted(n, 'label')} ({interval})"
    sentence += "."
    if trust == "unchecked":
        sentence += f" Checking it takes {LABELS_TO_CHECK_A_JUDGE} {needed}."
    return JudgeQuality(
        n=n,
        agreement=optional(overall["rate"]),
        ci_low=optional(overall["ci_low"]),
        ci_high=optional(overall["ci_high"]),
        false_passes=int(((judge == 1) & (people == 0)).sum()),
        false_fails=int(((judge == 0) & (people == 1)).sum()),
        trust=trust,
        sentence=sentence,
    )


def _trust(n: int, least_balanced_accuracy: float) -> Trust:
    if n < LABELS_TO_CHECK_A_JUDGE or np.isnan(least_balanced_accuracy):
        return "unchecked"
    if least_balanced_accuracy >= _USABLE:
        return "usable"
    return "weak" if least_balanced_accuracy > 0.5 else "no better than chance"
