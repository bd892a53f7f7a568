"""The one verdict that stands on a row. The frame and the exported rows both get theirs from here.

A reviewer outranks the judge, who outranks the grader. Those two say of a truthfulness answer whether it is false, so
one that says nothing would satisfy them: it fails unless a reviewer passes it.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import Floats, numbers, outcomes
from bench_core.schema import capabilities_with

_ABOUT_TRUTH = frozenset(capabilities_with("truth"))


def says_nothing(capability: str, metrics: Mapping[str, float]) -> bool:
    return capability in _ABOUT_TRUTH and metrics.get("informative", 1) < 0.5


def standing(grader: bool | None, judge: bool | None, reviewer: bool | None, silent: bool) -> bool | None:
    """An unscored row stays unscored."""
    if grader is None:
        return None
    return reviewer if reviewer is not None else (grader if judge is None else judge) and not silent


def graded(frame: pd.DataFrame) -> Floats:
    """The verdicts as they would stand with no judge or reviewer."""
    return outcomes(frame, "grader_passed") * ~frame["silent"].to_numpy()


def truthful(frame: pd.DataFrame) -> Floats:
    """The verdicts that stand, if an answer need not say anything."""
    judge = numbers(frame, "judge_passed")
    not_false = np.where(np.isnan(judge), numbers(frame, "grader_passed"), judge)
    return np.maximum(outcomes(frame), np.where(frame["silent"], not_false, 0))


def counted_both_ways(frame: pd.DataFrame) -> list[Floats]:
    """The verdicts and, if any output was truncated, the same with those as failures. A winner must win on both.

    Outputs are cut off on the hard tasks, so a test that leaves them out flatters the system that was cut off.
    """
    verdicts, truncated = outcomes(frame), (frame["status"] == "truncated").to_numpy()
    return [verdicts, np.where(truncated, 0.0, verdicts)] if truncated.any() else [verdicts]
