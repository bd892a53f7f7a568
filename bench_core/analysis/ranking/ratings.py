"""The two ratings: capability rates the model; evaluation reliability rates the measurement, never the model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import counts, groups, numbers
from bench_core.analysis.flags import has_flag
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.trust.known_agreement import KNOWN_AGREEMENT, measured_on
from bench_core.analysis.wording import counted
from bench_core.schema import BY_RULE, CAPABILITY_LABELS, METHODS, shown_name
from bench_core.schema.capabilities import CAPABILITIES
from bench_core.stats.grouped import Codes, Mask, ratio

_RATINGS = [("Strong", 0.85, 0.80), ("Moderate-Strong", 0.70, 0.65), ("Mixed", 0.50, 0.50)]
"""Each rating, with the least pass rate and the least mean score that earn it."""
_LEVELS = ["High", "Medium", "Low"]
"""The levels of reliability. A reason's penalty is an index into them."""

# Each limit pair gives where reliability drops to Medium, and to Low.
_FEW_TASKS = (100, 30)
_WEAK_GRADER = (0.90, 0.70)
_OVERTURNS = (0.10, 0.30)
_FEWEST_SECOND_OPINIONS = 10
_RARE = 0.05
_ESTIMATED = ("short", "long")
_READ_A_SAMPLE = "have a person check a sample of the answers on the Review page"
_ASK_A_JUDGE = "have a judge, which is a language model that you choose, read the unsure answers"
_SHARES = {
    "unscored": (0.05, 0.20, "{} of the results could not be scored.", "run the unscored tasks again"),
    "unsure": (0.25, 0.75, "The grader had to guess at {} of the verdicts.", _ASK_A_JUDGE),
    "judge_failed": (0.02, 0.20, "The judge failed on {} of the results.", "rescore the run once the judge works"),
    "reference_shape": (
        0.20,
        0.50,
        "For {} of the results, the expected answer has a form that does not suit the grading.",
        _READ_A_SAMPLE,
    ),
    "metric_disagreement": (0.25, 0.50, "Different ways of grading disagree on {} of the results.", _READ_A_SAMPLE),
    "offline_faithfulness": (
        0.0,
        1.0,
        "For {} of the answers, the grader could only estimate whether they keep to their source documents.",
        _READ_A_SAMPLE,
    ),
}
"""For each share of the results: its two limits, the reason in words, and the step that would remove the doubt."""


def capability_rating(pass_rate: float, avg_score: float) -> str:
    """Return the best rating whose limits both figures reach."""
    if np.isnan(pass_rate):
        return "Not rated"
    # A mean of scores that all equal a limit can round to just below it.
    reached = (name for name, rate, score in _RATINGS if pass_rate >= rate and avg_score >= score - 1e-9)
    return next(reached, "Weak")


def rating_scale() -> str:
    """Say what earns each rating."""
    steps = ", ".join(f"{name} from {rate:.0%}" for name, rate, _ in _RATINGS)
    return (
        f"By pass rate, a model is {steps}, and Weak below that. Low scores from the grader can lower it. "
        "A model is not rated if most of its verdicts are guesses, or if half of its results are unscored."
    )


def reliability_in_words(ranked: Sequence[Mapping[Any, Any]], *, provisional: bool) -> list[str]:
    """Say how reliable the test is, why, and whether to act on it. `ranked` has the rows that the verdict rests on.

    The least reliable of the rows counts. A provisional verdict has its own caveat, which only Low adds to.
    """
    row = least_reliable(ranked)
    level, step = row["reliability"], row["reliability_step"]
    if provisional and level != "Low":
        return []
    has_winner = len(ranked) > 1 and ranked[0]["rank"] == 1 and not len(ranked[0]["tied_with"])
    act = "trust which model comes first" if has_winner else "use these figures"
    if level == "High":
        return [f"The test itself has high reliability, so you can {act}."]
    reason = row["reliability_reasons"][0]
    is_shared = all(reason in each["reliability_reasons"] for each in ranked)
    whose = "" if is_shared else f", in the case of {shown_name(row['model_name'], row['scripted'])},"
    why = f"The test itself has {level.lower()} reliability, mainly because{whose} {reason[0].lower()}{reason[1:]}"
    is_guessed = any(map(is_mostly_guessed, ranked))
    if level == "Low" or is_guessed:
        step = _ASK_A_JUDGE if is_guessed else step
        return [why, f"Treat this result as a first impression. Before you rely on it, {step}."]
    if has_winner:
        allowed_for = "because the intervals already allow for luck and for any guesses by the grader"
        return [why, f"You can still {act}, {allowed_for}. Before a costly decision, {step}."]
    return [why, f"You can {act}, but before a costly decision, {step}."]


def least_reliable(rows: Sequence[Mapping[Any, Any]]) -> Mapping[Any, Any]:
    """Return the first of the leaderboard rows whose measurement has the lowest reliability."""
    return max(rows, key=lambda row: _LEVELS.index(row["reliability"]))


def reliability(rows: pd.DataFrame, group: Codes, rates: pd.DataFrame) -> pd.DataFrame:
    """Return `reliability` and `reliability_reasons` (a list, worst first) for each group of a `group_rates` table.

    `reliability_step` says what to do about the worst reason, and is empty where the reliability is High.
    """
    size = len(rates)

    def share(mask: Mask) -> np.ndarray:
        return ratio(counts(mask, group, size), rates["total"].to_numpy())

    overturned = np.abs(numbers(rows, "judge_passed") - numbers(rows, "grader_passed"))
    evidence = rates[["clusters"]].assign(
        unscored=rates["unscored_share"],
        unsure=rates["unsure_share"],
        judge_failed=share(has_flag(rows, "judge_failed") | (rows["status"] == "judge_error").to_numpy()),
        second_opinions=counts(~np.isnan(overturned), group, size),
        overturns=counts(overturned == 1, group, size),
        unchecked_overturns=counts((overturned == 1) & np.isnan(numbers(rows, "judge_wrong_if_failed")), group, size),
    )
    for flag in ("reference_shape", "metric_disagreement", "offline_faithfulness"):
        evidence[flag] = share(has_flag(rows, flag))
    grader, graders = groups(rows, ["capability", "scorer_version", "method"])
    # An unscored row was compared in no way, so it has only the weight that keeps a group's total above zero.
    weight = np.where(rows["status"] == "scored", 1.0, 1e-9)
    usage = np.bincount(group * len(graders) + grader, weight, size * len(graders)).reshape(size, len(graders))
    by_grader = [_grader_finding(*(None if pd.isna(part) else part for part in key)) for key in graders.to_numpy()]

    levels, reasons, steps = [], [], []
    for row, rows_by_grader in zip(evidence.itertuples(), usage, strict=True):
        of_graders = _main_grader_findings(by_grader, rows_by_grader / rows_by_grader.sum())
        findings = [*_findings(row), *((penalty, reason, _READ_A_SAMPLE) for penalty, reason in of_graders)]
        findings.sort(key=lambda finding: -finding[0])
        penalty, _, step = findings[0]
        levels.append(_LEVELS[penalty])
        reasons.append([reason for _, reason, _ in findings])
        steps.append(step if penalty else "")
    return pd.DataFrame({"reliability": levels, "reliability_reasons": reasons, "reliability_step": steps})


def _findings(row: Any) -> Iterator[tuple[int, str, str]]:
    """Yield the penalty, the reason and the step for each aspect of one group's evidence, apart from its graders."""
    penalty = sum(row.clusters < limit for limit in _FEW_TASKS)
    yield (
        penalty,
        f"It rests on {'only ' if penalty else ''}{counted(row.clusters, 'independent task')}.",
        "add more tasks",
    )
    for name, (medium, low, reason, step) in _SHARES.items():
        share = getattr(row, name)
        if share > medium:
            penalty = 2 if share > low else 1
            yield penalty, reason.format(f"{share:.1%}"), step
    if row.second_opinions >= _FEWEST_SECOND_OPINIONS:
        # To overturn guesses is what a checked judge is for.
        penalty = sum(row.unchecked_overturns / row.second_opinions > limit for limit in _OVERTURNS)
        reason = f"The judge overturned {row.overturns:,} of the {row.second_opinions:,} verdicts it checked."
        yield penalty, reason, _READ_A_SAMPLE


def _main_grader_findings(findings: list[tuple[int, str]], shares: np.ndarray) -> Iterator[tuple[int, str]]:
    """Yield the worst finding that is not rare, and the commonest, each with the share of results that it covers."""
    total: dict[tuple[int, str], float] = defaultdict(float)
    for finding, share in zip(findings, shares, strict=True):
        total[finding] += share
    commonest = max(total, key=lambda finding: total[finding])
    common = [finding for finding in total if total[finding] >= min(_RARE, total[commonest])]
    worst = max(common, key=lambda finding: (finding[0], total[finding]))
    for penalty, reason in dict.fromkeys([worst, commonest]):
        share = float(total[penalty, reason])
        if share < 0.995:
            reason += f" That covers {share:.0%} of the results."
        yield penalty, reason


def _grader_in_words(version: str) -> str:
    """Say what kind of grader a version stands for. The version itself means nothing to a reader."""
    if version.startswith("judge:"):
        return "a model that acts as the judge"
    if version.startswith("classic@"):
        return "the classic word-overlap formulas"
    return "your own checks or another tool"


def _grader_finding(capability: Any, scorer_version: Any, method: Any) -> tuple[int, str]:
    """Return the penalty and the reason for one way of grading, by how well it is known to agree with people."""
    parts = [part for part in scorer_version.split("+") if not part.startswith(BY_RULE)]
    if not parts:
        return 0, "Checks of your own decide the verdicts, by rule."
    if not parts[0].startswith(f"{capability}@"):
        source = _grader_in_words(parts[0])
        return 1, f"The verdicts come from {source}. Only labels of your own can show how often they are right."
    grader = f"The default grader for {CAPABILITY_LABELS.get(capability, capability)}"
    if measured := measured_on(capability, method):
        known, answers = measured
        penalty = sum(known.accuracy < limit for limit in _WEAK_GRADER)
        return penalty, f"{grader} agrees with {known.against} on {known.accuracy:.1%} of {answers}."
    if method is None:
        if capability in KNOWN_AGREEMENT:
            return 1, f"{grader} did not record how it compared these answers. Rescore to see its agreement."
        return 1, f"{grader} has not been measured against people."
    if method in _ESTIMATED or (method != "ranking" and "sources" in CAPABILITIES[capability].traits):
        return 1, f"{grader} has not been measured against people on answers of this kind."
    return 0, f"Rules decide the answers that are compared as {METHODS.get(method, method)}."
