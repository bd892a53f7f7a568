"""Intervals that allow for a grader's bias as well as for sampling error.

More tasks shrink the sampling error, and leave the bias as it is. The two are independent, so their margins are added
in quadrature, as in the method of variance estimates recovery (Zou and Donner, 2008).
"""

from typing import Any, NamedTuple

import numpy as np

from bench_core.stats.grouped import Codes, Floats, Mask, means


class Bias(NamedTuple):
    """How far the true figure may lie from the graded one. Each side is a number, or has one for each row or group."""

    under: Any
    """The graded figure may be this much too low."""
    over: Any
    """The graded figure may be this much too high."""

    def at(self, places: Any) -> "Bias":
        return Bias(self.under[places], self.over[places])

    def by_group(self, values: Floats, group: Codes, size: int) -> "Bias":
        """Return each group's mean bias, over the rows whose value is known."""
        if not (self.under.any() or self.over.any()):
            return Bias(np.zeros(size), np.zeros(size))
        known, sides = ~np.isnan(values), self
        if not known.all():
            group, sides = group[known], self.at(known)
        rows = np.bincount(group, minlength=size)
        return Bias(*(np.nan_to_num(means(side, group, size, rows)) for side in sides))

    def except_where(self, cancels: Mask) -> "Bias":
        return Bias(np.where(cancels, 0.0, self.under), np.where(cancels, 0.0, self.over))


PairedBias = tuple[Bias, Bias]
"""The biases of the first and of the second side of a comparison."""


def of_difference(first: Bias, second: Bias) -> Bias:
    """Return the bias of the second figure less the first, given the bias of each."""
    return Bias(np.hypot(second.under, first.over), np.hypot(second.over, first.under))


def widened(estimate: Any, low: Any, high: Any, bias: Bias, least: float = 0.0) -> tuple[Floats, Floats]:
    """Return the limits of an interval once it allows for the bias. No limit goes under `least`, or over 1."""
    lower = np.where(bias.over > 0, np.maximum(estimate - np.hypot(estimate - low, bias.over), least), low)
    upper = np.where(bias.under > 0, np.minimum(estimate + np.hypot(high - estimate, bias.under), 1), high)
    return lower, upper
