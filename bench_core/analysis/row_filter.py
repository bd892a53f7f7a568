"""The rows behind a bar, cell or point of a chart, described in plain values that a URL can hold."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import is_original, numbers, outcomes
from bench_core.analysis.columns import FIELDS, VERDICT
from bench_core.analysis.flags import has_flag
from bench_core.analysis.systems import LIKE_FOR_LIKE_INPUTS, like_for_like, like_for_like_by_capability
from bench_core.analysis.trust.disagreement import VERDICTS, disagree, raters
from bench_core.analysis.trust.thresholds import THRESHOLD_INPUTS, is_movable
from bench_core.analysis.weak_spots.failures import CAUSE, FAILURE_INPUTS, failure_kinds
from bench_core.analysis.weak_spots.slices import Condition, slice_mask
from bench_core.errors import InputError
from bench_core.stats.grouped import Mask

OUTCOMES = ("failed", "passed", "unscored")
ANY_CAUSE = "wrong_for_any_cause"


def broad_kind(kind: str) -> str:
    """Return one kind of failure for all wrong answers, as each capability has too many causes to show at once."""
    return ANY_CAUSE if kind == "wrong" or kind.startswith(CAUSE) else kind


@dataclass(frozen=True)
class RowFilter:
    """A filter on results. A row is selected if it meets every field that is set."""

    model: str | None = None
    outcome: str | None = None
    failure: str | None = None
    flag: str | None = None
    variant: str | None = None
    """A kind of robustness variant. None selects the original tasks."""
    ranked: str | None = None
    """`overall` or `capability` selects the rows that this leaderboard rests on."""
    conditions: list[Condition] = field(default_factory=list)
    ranges: list[tuple[str, float, float]] = field(default_factory=list)
    """Each range is a numeric column with its lowest and highest value, both included."""
    differ: tuple[str, str] | None = None
    """Two raters who disagree."""
    verdicts: list[str] = field(default_factory=list)
    """The verdicts of the grader, the judge and a reviewer, in that order. Each is `pass`, `fail` or `none`."""
    only: str | None = None
    """`movable` selects the rows whose verdict a threshold decides, and `audited` those with a blind label.

    `unsure` selects those whose verdict is a guess, and `settled` the others.
    """

    @property
    def columns(self) -> list[str]:
        """The columns that `filter_mask` reads for this filter."""
        columns = [*VERDICT, "model_name", *(name for name, _, _ in self.ranges)]
        needs = [
            (self.conditions, [*FIELDS, *(name for name, _ in self.conditions)]),
            (self.failure, FAILURE_INPUTS),
            (self.flag, ["flags"]),
            (self.only, [*THRESHOLD_INPUTS, "unsure"]),
            (self.ranked, LIKE_FOR_LIKE_INPUTS),
            (self.verdicts or self.differ, [*VERDICTS.values(), *(self.differ or ())]),
        ]
        for part, names in needs:
            if part:
                columns += names
        return columns


def filter_mask(frame: pd.DataFrame, asked: RowFilter) -> Mask:
    """Return a mask of the rows that meet the filter. Pass every model's, as suspect references span models."""
    mask = (frame["variant"] == asked.variant).to_numpy() if asked.variant else is_original(frame)
    mask = mask & slice_mask(frame, asked.conditions)
    if asked.model:
        mask &= (frame["model_name"] == asked.model).to_numpy()
    if asked.outcome:
        verdicts = outcomes(frame)
        mask &= np.isnan(verdicts) if asked.outcome == "unscored" else verdicts == (asked.outcome == "passed")
    if asked.failure:
        kinds = failure_kinds(frame)
        wanted = [kind for kind in kinds.cat.categories if asked.failure in (kind, broad_kind(kind))]
        mask &= kinds.isin(wanted).to_numpy()
    if asked.flag:
        mask &= has_flag(frame, asked.flag)
    for column, verdict in zip(VERDICTS.values(), asked.verdicts, strict=False):
        passed = numbers(frame, column)
        mask &= np.isnan(passed) if verdict == "none" else passed == (verdict == "pass")
    return mask & _chart_mask(frame, asked)


def _chart_mask(frame: pd.DataFrame, asked: RowFilter) -> Mask:
    """Return the mask for the fields that a click on a chart sets, which have no control on the page."""
    mask = np.ones(len(frame), dtype=bool)
    if asked.only in ("unsure", "settled"):
        mask &= frame["unsure"].to_numpy() == (asked.only == "unsure")
    elif asked.only:
        mask &= is_movable(frame) if asked.only == "movable" else frame["audit_passed"].notna().to_numpy()
    if asked.ranked:
        shared, _ = like_for_like(frame) if asked.ranked == "overall" else like_for_like_by_capability(frame)
        mask &= frame.index.isin(shared.index)
    for column, low, high in asked.ranges:
        if column not in frame or frame[column].dtype != "float64":
            raise InputError(f"these results have no figure called '{column}'.")
        mask &= (numbers(frame, column) >= low) & (numbers(frame, column) <= high)
    if asked.differ:
        if unknown := set(asked.differ) - set(raters(frame)):
            raise InputError(f"these results have no verdicts from '{unknown.pop()}'.")
        mask &= disagree(frame, *asked.differ)
    return mask
