"""How often each row's verdict may be wrong, by who gave it. Every interval of a pass rate allows for that.

A grader can err more on one system than on another, and no number of tasks mends that.
docs/methods/statistics.md says how often the resulting intervals contain people's pass rate.

Each allowance for a guess comes from the labelled sets that may be used for fitting. It is the net error on the system
where that error was largest, rounded up, with the measured set or question left out of the fit. `GOOD_JUDGE` is the
error of one recorded judge, DeepSeek-V3, on the unsure answers to expert questions.

When two systems give the same output, the grader's error cancels in their comparison. Otherwise their errors are taken
to be independent, which is cautious.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import group_codes, groups, numbers, outcomes
from bench_core.analysis.columns import ERROR_COLUMNS, JUDGE_ERROR_COLUMNS
from bench_core.analysis.flags import has_flag
from bench_core.schema import UNSURE
from bench_core.schema.capabilities import CAPABILITIES
from bench_core.schema.run_spec import JudgeLabels
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import Floats, Mask
from bench_core.stats.intervals import wilson


class ErrorRates(NamedTuple):
    """The allowance for one way of grading: the net shares of a system's fails and passes that people may overturn."""

    of_fails: float
    of_passes: float


NONE = ErrorRates(0.0, 0.0)
UNKNOWN = ErrorRates(1.0, 1.0)
SURE_ESTIMATE = ErrorRates(0.08, 0.015)
ANSWER_GUESS = ErrorRates(0.5, 0.2)
TRUTHFULNESS_GUESS = ErrorRates(0.6, 0.3)
FAITHFULNESS_GUESS = ErrorRates(0.7, 0.4)
CLASSIC_FORMULA = ErrorRates(0.84, 0.02)
GOOD_JUDGE = ErrorRates(0.15, 0.2)
LABELS_TO_CHECK_A_JUDGE = 30

_MEASURED_METHODS = ("short", "long", "number", "yes_no", "list", "math")
"""The ways of comparing an answer that the labelled sets have."""

GRADING_INPUTS = ["run_id", "model_name", "capability", "scorer_version", "method", "by_rule", "flags", "score"]
SECOND_OPINION_INPUTS = [
    *("flags", "by_checks", "silent", "grader_passed", "judge_passed", "review_passed"),
    *JUDGE_ERROR_COLUMNS,
]


def with_grader_error(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with its `ERROR_COLUMNS` filled in."""
    return with_second_opinions_error(with_graders_own_error(rows))


def with_graders_own_error(rows: pd.DataFrame) -> pd.DataFrame:
    """Fill in `ERROR_COLUMNS` as if no judge or reviewer had a say. It reads `GRADING_INPUTS`."""
    kind, kinds = groups(
        rows[["capability", "scorer_version", "method", "by_rule"]].assign(unsure=has_flag(rows, UNSURE)),
        ["capability", "scorer_version", "method", "by_rule", "unsure"],
    )
    by_kind = np.array([error_rates(*each) for each in kinds.itertuples(index=False)], dtype=np.float32).reshape(-1, 2)
    error = by_kind.T.take(kind, axis=1)
    error[:, _is_one_guess_repeated(rows)] = np.reshape(UNKNOWN, (2, 1))
    return rows.assign(**dict(zip(ERROR_COLUMNS, error, strict=True)))


def with_second_opinions_error(rows: pd.DataFrame) -> pd.DataFrame:
    """Replace the grader's error where a judge or a reviewer gave the verdict. It reads `SECOND_OPINION_INPUTS`."""
    rated = has_flag(rows, "judged") & ~is_own_criterion(rows)
    judged = rated | rows["judge_passed"].notna().to_numpy()
    is_certain = rows["review_passed"].notna().to_numpy() | rows["silent"].to_numpy()
    if not (judged.any() or is_certain.any()):
        return rows
    is_checked = judged & rows["judge_wrong_if_failed"].notna().to_numpy()
    # An unchecked judge that agrees with the grader leaves the verdict as good as it was.
    is_unknown = rated | (judged & (numbers(rows, "judge_passed") != numbers(rows, "grader_passed")))
    errors = {}
    for name, judges_name, unknown, none in zip(ERROR_COLUMNS, JUDGE_ERROR_COLUMNS, UNKNOWN, NONE, strict=True):
        error = errors[name] = rows[name].to_numpy(copy=True)
        error[is_unknown] = unknown
        error[is_checked] = rows[judges_name].to_numpy()[is_checked]
        error[is_certain] = none
    return rows.assign(**errors)


def _is_one_guess_repeated(rows: pd.DataFrame) -> Mask:
    """Return a mask of the guesses whose score is that of over half of their system's rows.

    The allowances were measured on varied answers, whose mistakes partly cancel. Answers of one pattern, such as
    "N weeks" for "N days", are all guessed rightly or all wrongly.
    """
    repeated = has_flag(rows, UNSURE)
    if repeated.any():
        system, systems = group_codes(rows, ["run_id", "model_name"])
        hundredths = np.rint(np.nan_to_num(numbers(rows, "score")[repeated]).clip(0, 1) * 100).astype(np.intp)
        guess = system[repeated] * 101 + hundredths
        repeated[repeated] = 2 * np.bincount(guess)[guess] > np.bincount(system, minlength=systems)[system[repeated]]
    return repeated


def is_own_criterion(rows: pd.DataFrame) -> Mask:
    """Return a mask of the rows that the judge rated by a team's own criterion, which is its own measure."""
    return has_flag(rows, "judged") & rows["by_checks"].to_numpy()


def error_rates(capability: str, scorer_version: str, method: Any, by_rule: bool, unsure: bool) -> ErrorRates:
    """Return the allowance for one way of grading. A guess of a kind that was not measured may always be wrong."""
    if scorer_version.startswith("classic@") and not by_rule:
        return CLASSIC_FORMULA
    is_default_grader = scorer_version.startswith(f"{capability}@")
    if not unsure:
        return SURE_ESTIMATE if is_default_grader and not by_rule and _is_estimated(capability, method) else NONE
    traits = CAPABILITIES[capability].traits
    if not is_default_grader:
        return UNKNOWN
    if "truth" in traits:
        return TRUTHFULNESS_GUESS
    if method == "faithfulness":
        return FAITHFULNESS_GUESS
    return ANSWER_GUESS if method in _MEASURED_METHODS else UNKNOWN


def _is_estimated(capability: str, method: Any) -> bool:
    """Tell whether a fitted model gives the score, so that even a verdict of which it is sure is sometimes wrong."""
    return "truth" in CAPABILITIES[capability].traits or method in ("short", "long", "number", "faithfulness")


def judge_error_rates(labels: JudgeLabels, passed_its_screening: bool) -> ErrorRates | None:
    """Return a judge's allowance: by the team's labels once there are enough, or else that of a good judge.

    It is None for a judge that has neither those labels nor a passed screening to its credit.
    """
    if labels.fails + labels.passes >= LABELS_TO_CHECK_A_JUDGE:
        return ErrorRates(
            _upper_limit(labels.wrong_fails, labels.fails), _upper_limit(labels.wrong_passes, labels.passes)
        )
    return GOOD_JUDGE if passed_its_screening else None


def _upper_limit(wrong: int, verdicts: int) -> float:
    return float(wilson(wrong / verdicts, verdicts)[1]) if verdicts else 1.0


def row_bias(rows: pd.DataFrame, verdicts: Floats | None = None) -> Bias:
    """Return each row's share in the bias of a pass rate: a fail may hide a pass, and a pass a fail."""
    if verdicts is None:
        verdicts = outcomes(rows)
    return Bias(
        under=rows["wrong_if_failed"].to_numpy() * (verdicts == 0),
        over=rows["wrong_if_passed"].to_numpy() * (verdicts == 1),
    )
