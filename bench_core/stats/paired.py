"""The paired test and its interval, and corrections for making many tests.

One formula serves independent and clustered tasks. A cluster's changes are summed into one net gain or loss, and
gains and losses are counted in units of the typical net change. For independent pass/fail tasks that unit is 1,
and the test is exactly McNemar's exact test.

For a run that could stop on its result, the sign test is Robbins's beta mixture, which holds at every look.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.stats.bias import Bias, PairedBias, of_difference, widened
from bench_core.stats.grouped import Codes, Floats, cluster_totals, ratio, totals
from bench_core.stats.intervals import ALPHA, Z, as_if_watched, wilson

_PRIOR = 3
"""The sequential test has a Beta(3, 3) prior, which decides soonest where about three in four changes go one way."""
_ROUNDING = 1e-9
"""Means over repeats are inexact, so a net change below this is none."""


class ChangeSums(NamedTuple):
    """All that the paired test needs to know of each group."""

    n: Floats
    squared_sizes: Floats
    """The sum of the squares of its clusters' sizes."""
    net: Floats
    absolute: Floats
    squares: Floats
    """`net`, `absolute` and `squares` are the sum, the absolute sum and the sum of squares of their net changes."""


def paired_differences(
    changes: Floats, group: Codes, size: int, cluster: Codes, sequential: bool = False, bias: PairedBias | None = None
) -> pd.DataFrame:
    """Test each group's mean change (second minus first, per task; NaN is left out).

    The columns are those of `paired_test`, and `clusters`. `bias` holds both sides' bias on each task.
    """
    cluster_group, cluster_nets, cluster_sizes = cluster_totals(changes, group, cluster)
    cluster_nets = np.where(np.abs(cluster_nets) < _ROUNDING, 0.0, cluster_nets)
    parts = (cluster_sizes, cluster_sizes**2, cluster_nets, np.abs(cluster_nets), cluster_nets**2)
    sums = ChangeSums(*(totals(part, cluster_group, size) for part in parts))
    group_bias = Bias(np.zeros(size), np.zeros(size))
    if bias is not None:
        group_bias = of_difference(*(side.by_group(changes, group, size) for side in bias))
    table = paired_test(sums, group_bias, sequential)
    table.insert(1, "clusters", np.bincount(cluster_group, minlength=size))
    return table


def paired_test(sums: ChangeSums, bias: Bias, sequential: bool = False) -> pd.DataFrame:
    """Return each group's test. Its interval, p-value and verdict all allow for the bias of its difference.

    The columns are `n`, `difference`, `ci_low`, `ci_high`, `p_value`, `verdict`, `bias_under` and `bias_over`. Two more
    serve a power calculation: `disagreement` (absolute net change per task) and `unit` (the typical net change).
    """
    n, _, net, absolute, squares = sums
    net = np.where(np.abs(net) < _ROUNDING, 0.0, net)
    difference, disagreement = ratio(net, n), np.minimum(ratio(absolute, n), 1)
    low, high = paired_interval(sums, bias, sequential)
    p_value = np.where(n > 0, sign_test(net, absolute, squares, sequential), np.nan)
    is_biased = np.where(difference > 0, bias.over, bias.under) > 0
    p_value = np.where(is_biased, np.maximum(p_value, _p_value_of_interval(difference, low, high)), p_value)
    return pd.DataFrame(
        {
            "n": n.astype(int),
            "difference": difference,
            "ci_low": low,
            "ci_high": high,
            "p_value": p_value,
            "verdict": verdicts(difference, p_value),
            "bias_under": bias.under,
            "bias_over": bias.over,
            "disagreement": disagreement,
            "unit": ratio(squares, absolute),
        }
    )


def paired_interval(
    sums: ChangeSums, bias: Bias, sequential: bool = False, alpha: float = ALPHA
) -> tuple[Floats, Floats]:
    """Return the limits of an interval for each group's difference, which misses it with a chance of `alpha`."""
    from scipy.special import ndtri

    n, squared_sizes, net, absolute, squares = sums
    net = np.where(np.abs(net) < _ROUNDING, 0.0, net)
    gains, losses = _gains_and_losses(net, absolute, squares)
    difference, disagreement = ratio(net, n), np.minimum(ratio(absolute, n), 1)
    # Wilson's limits and the allowance for bias are both at 95%. At another level they are this many times as wide.
    stretch = ndtri(alpha / 2) / ndtri(ALPHA / 2)

    # The design effect includes one imagined cluster that changes as a whole, because such clusters can matter and
    # yet be too rare to have been seen.
    typical_size = ratio(squared_sizes, n)
    effective = n / np.maximum(ratio(squares + typical_size**2, absolute + typical_size), 1)
    disagreement_limits = wilson(disagreement, (as_if_watched(effective) if sequential else effective) / stretch**2)
    low = _lower_limit(difference, gains, losses, disagreement, disagreement_limits, sequential, alpha)
    high = -_lower_limit(-difference, losses, gains, disagreement, disagreement_limits, sequential, alpha)
    return widened(difference, low, high, Bias(stretch * bias.under, stretch * bias.over), least=-1)


def _p_value_of_interval(difference: Floats, low: Floats, high: Floats) -> Floats:
    """Return the p-value of a normal test with this 95% interval. It is under 5% exactly when that excludes zero."""
    from scipy.special import ndtr

    margin_towards_zero = np.where(difference > 0, difference - low, high - difference)
    return np.asarray(2 * ndtr(-Z * np.nan_to_num(ratio(np.abs(difference), margin_towards_zero))))


def sign_test(net: Floats, absolute: Floats, squares: Floats, sequential: bool = False) -> Floats:
    """Return the two-sided p-value, given the sum, absolute sum and sum of squares of the clusters' net changes."""
    from scipy.special import betainc  # It is slow to import, and a run of one system tests nothing.

    gains, losses = _gains_and_losses(net, absolute, squares)
    if sequential:
        return np.exp(-np.maximum(_log_likelihood_ratio(gains, losses, 0.5), 0))
    more, fewer = np.maximum(gains, losses), np.minimum(gains, losses)
    return np.where(more > 0, np.minimum(2 * betainc(more, fewer + 1, 0.5), 1), 1.0)


def _log_likelihood_ratio(gains: Floats, losses: Floats, share: Floats | float) -> Floats:
    """Return the log of the beta mixture's likelihood ratio against the hypothesis that this is the share of gains.

    If the hypothesis is true, the chance that the ratio ever reaches 1/α is at most α (Ville's inequality).
    """
    from scipy.special import betaln, xlog1py, xlogy

    mixture = betaln(_PRIOR + gains, _PRIOR + losses) - betaln(_PRIOR, _PRIOR)
    return np.asarray(mixture - xlogy(gains, share) - xlog1py(losses, -share))


def _least_share(gains: Floats, losses: Floats, alpha: float) -> Floats:
    """Return the lowest share of gains that the sequential test does not reject, found by bisection."""
    low, high = np.zeros(len(gains)), np.nan_to_num(ratio(gains, gains + losses))
    for _ in range(40):
        middle = (low + high) / 2
        is_rejected = _log_likelihood_ratio(gains, losses, middle) > -np.log(alpha)
        low, high = np.where(is_rejected, middle, low), np.where(is_rejected, high, middle)
    return low


def verdicts(difference: Floats, p_value: Floats) -> np.ndarray:
    """Return `better` or `worse` for each significant difference, and `inconclusive` for the others."""
    return np.where(p_value < ALPHA, np.where(difference > 0, "better", "worse"), "inconclusive")


def _gains_and_losses(net: Floats, absolute: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Return the total gain and the total loss, both counted in units of the typical net change."""
    per_unit = np.nan_to_num(ratio(absolute, squares))
    return np.maximum(absolute + net, 0) / 2 * per_unit, np.maximum(absolute - net, 0) / 2 * per_unit


def _lower_limit(
    difference: Floats,
    gains: Floats,
    losses: Floats,
    disagreement: Floats,
    disagreement_limits: tuple[Floats, Floats],
    sequential: bool,
    alpha: float,
) -> Floats:
    """Return the lower confidence limit of the difference.

    The difference is a product: how often the two systems disagree, times the balance of those disagreements (from -1
    if all are losses to 1 if all are gains). The errors of the two factors are added in quadrature. The limit of the
    balance is Clopper and Pearson's, which inverts the sign test, so the result is above zero exactly when the test is
    significant.
    """
    from scipy.special import betaincinv

    balance = np.nan_to_num(ratio(gains - losses, gains + losses))
    least_share = _least_share(gains, losses, alpha) if sequential else betaincinv(gains, losses + 1, alpha / 2)
    least_balance = np.where(gains > 0, 2 * least_share - 1, -1.0)
    worst_disagreement = np.where(least_balance > 0, *disagreement_limits)
    margin = np.hypot(disagreement * (balance - least_balance), least_balance * (disagreement - worst_disagreement))
    return np.maximum(difference - margin, -1)


def holm(p_values: Floats) -> Floats:
    """Adjust p-values by Holm's step-down method, which bounds the chance of any false finding. NaN is no test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjust p-values by the Benjamini–Hochberg method, which bounds the expected share of false findings."""
    from scipy.stats import false_discovery_control  # It takes about a second to import, and only slices need it.

    return np.asarray(false_discovery_control(p_values, method="bh"))
