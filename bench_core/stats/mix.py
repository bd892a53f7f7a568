"""How much of a daily rate's movement comes from the mix of easy and hard groups, and not from any group's own rate."""

import numpy as np

from bench_core.stats.grouped import Floats

_SHRINKAGE = 3.0
"""Every group starts with this many samples of average difficulty, so that a rare one is not taken at its word."""


def mix_effect(rates: Floats, sizes: Floats, shares: Floats) -> Floats:
    """Return how far each day's mix alone moves the overall rate. The arrays have a row a group and a column a day.

    A group's difficulty is estimated by least squares with a level for each day. So it comes from comparing groups on
    the same day, and a drop that hits all of them is never put down to the mix.
    """
    day_sizes = np.maximum(sizes.sum(0), 1e-12)
    day_rates = (rates * sizes).sum(0) / day_sizes
    normal_matrix = np.diag(sizes.sum(1) + _SHRINKAGE) - (sizes / day_sizes) @ sizes.T
    ease = np.linalg.solve(normal_matrix, (sizes * (rates - day_rates)).sum(1))
    return np.asarray((ease - np.average(ease, weights=sizes.sum(1))) @ shares)


def spread(rates: Floats, sizes: Floats) -> float:
    """Return the variance of the daily rates, with each day weighted by its size."""
    return float(np.average((rates - np.average(rates, weights=sizes)) ** 2, weights=sizes))
