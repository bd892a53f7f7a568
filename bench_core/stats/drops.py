"""Tests for a rate that is measured every day: whether it has dropped, and whether it has come back.

A rate differs between days by more than sampling explains, so each day counts as fewer samples than it has. How many
fewer depends on the day-to-day noise, which a short history leaves uncertain. A p-value is therefore averaged over all
the levels of noise that the history allows. Noise is a standard deviation in units of sqrt(rate * (1 - rate)).

In every array, the last axis is the days, oldest first. A day with no data has the size 0 and any finite rate.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, rel_entr

from bench_core.stats.grouped import Floats

WINDOWS = np.array([1, 2, 3, 4, 5, 7, 10, 14])
"""The numbers of recent days that are tested. Short windows catch a sudden drop, and long ones a small or slow one."""
BASELINE_DAYS = 28
FEWEST_BASELINE_DAYS = 2
FEWEST_SAMPLES = 10
"""No smaller number of samples begins or ends an alert."""

_WINDOW_SHARES = np.array([0.2, 0.45, 0.1, 0.05, 0.05, 0.05, 0.05, 0.05])
"""How the chance of a false alarm is divided among the windows."""
_NOISE = np.geomspace(0.005, 0.64, 15)
_LOG_PRIOR = -0.5 * (np.log(_NOISE / 0.04) / 0.45) ** 2
"""Before any history, a rate of 90% is expected to vary by about 1.2 points between days, and seldom by more than 3."""
_LINGERING = 0.2
"""The share of the noise's variance that is taken to last from day to day, so that more days do not average it out."""
_WORTH_TESTING = 3.0
_RECOVERY_EVIDENCE = 4.0


class Drop(NamedTuple):
    row: int
    start: int
    """The first day of the window that shows the drop best."""
    baseline_start: int
    before: float
    after: float
    size: float
    p_value: float
    """It allows for the several windows that were tried."""


def _mean(rates: Floats, weights: Floats) -> Floats:
    return np.asarray((rates * weights).sum(-1) / np.maximum(weights.sum(-1), 1e-12)).clip(0, 1)


def _evidence(high: Any, high_size: Any, low: Any, low_size: Any) -> Floats:
    """Return how far one rate lies above another, in standard errors.

    It is the signed root of the binomial deviance. Unlike a z-test's, it stays close to normal when failures are rare.
    """
    pooled = ((high * high_size + low * low_size) / np.maximum(high_size + low_size, 1e-12)).clip(1e-12, 1 - 1e-12)
    deviance = sum(
        2 * size * (rel_entr(rate, pooled) + rel_entr(1 - rate, 1 - pooled))
        for rate, size in ((high, high_size), (low, low_size))
    )
    return np.asarray(np.sign(high - low) * np.sqrt(np.maximum(deviance, 0)))


def _discounted(sizes: Floats) -> Floats:
    """Return the independent samples that each day is worth, with an axis added before the days for each noise."""
    sizes = sizes[..., None, :]
    return np.asarray(sizes / (1 + sizes * _NOISE[:, None] ** 2))


def _noise_chances(rates: Floats, sizes: Floats) -> Floats:
    """Return the posterior probability of each level of noise, given the days of a baseline."""
    weights, rates = _discounted(sizes), rates[..., None, :]
    mean = _mean(rates, weights)
    least = 0.5 / np.maximum(sizes.sum(-1, keepdims=True), 1)
    variance = np.maximum(mean * (1 - mean), least)
    misfit = (weights * (rates - mean[..., None]) ** 2).sum(-1) / variance
    log_weights = np.log(weights, out=np.zeros_like(weights), where=weights > 0).sum(-1)
    log_chances = _LOG_PRIOR + 0.5 * (log_weights - np.log(weights.sum(-1)) - misfit)
    chances = np.exp(log_chances - log_chances.max(-1, keepdims=True))
    return np.asarray(chances / chances.sum(-1, keepdims=True))


def _evidence_by_noise(rates: Floats, high_sizes: Floats, low_sizes: Floats) -> Floats:
    """Return how far one set of days lies above another, for each level of noise, with a continuity correction."""
    sides = []
    for sizes, towards in ((high_sizes, -0.5), (low_sizes, 0.5)):
        weights, days = _discounted(sizes), (sizes > 0).sum(-1, keepdims=True)
        rate = _mean(rates[..., None, :], weights) + towards / sizes.sum(-1, keepdims=True)
        sides += [rate.clip(0, 1), 1 / (1 / weights.sum(-1) + _LINGERING * _NOISE**2 * (1 - 1 / days))]
    return _evidence(*sides)


def _latest(sizes: Floats, days: int) -> Floats:
    """Keep the sizes of the last so many days that have data."""
    later = np.cumsum((sizes > 0)[..., ::-1], axis=-1)[..., ::-1]
    return np.where(later <= days, sizes, 0.0)


def latest_drops(rates: Floats, sizes: Floats, least_drop: float) -> list[Drop]:
    """Test the last day of each row, with the days that lead up to it, against the baseline before those.

    Rows that have plainly not dropped, or by less than `least_drop`, are left out.
    """
    in_window = np.arange(rates.shape[-1])[::-1] < WINDOWS[:, None]
    window, baseline = sizes[:, None] * in_window, _latest(sizes[:, None] * ~in_window, BASELINE_DAYS)
    before, after = _mean(rates[:, None], baseline), _mean(rates[:, None], window)
    rows, windows = np.nonzero(
        (sizes[:, -1:] > 0)
        & (window.sum(-1) >= FEWEST_SAMPLES)
        & ((baseline > 0).sum(-1) >= FEWEST_BASELINE_DAYS)
        & (before - after >= least_drop)
        & (_evidence(before, baseline.sum(-1), after, window.sum(-1)) > _WORTH_TESTING)
    )
    if not len(rows):
        return []
    window, baseline = window[rows, windows], baseline[rows, windows]
    chances = _noise_chances(rates[rows], baseline)
    tails = (chances * ndtr(-_evidence_by_noise(rates[rows], baseline, window))).sum(-1)
    drops = []
    for row in np.unique(rows):
        tried = np.flatnonzero(rows == row)
        best = tried[tails[tried].argmin()]
        drops.append(
            Drop(
                row=int(row),
                start=int((window[best] > 0).argmax()),
                baseline_start=int((baseline[best] > 0).argmax()),
                before=float(before[row, windows[best]]),
                after=float(after[row, windows[best]]),
                size=float(window[best].sum()),
                p_value=float((tails[tried] / _WINDOW_SHARES[windows[tried]]).min()),
            )
        )
    return drops


def recovery_start(rates: Floats, sizes: Floats, start: int, size_then: float, least_drop: float) -> int | None:
    """Return the day from which a rate that dropped on day `start` is back where it was before, or None if it is not.

    It is always held against the days before the drop, so a drop that lasts never becomes normal. `size_then` is the
    number of samples that showed the drop.
    """
    days = np.arange(len(rates))
    baseline = _latest(sizes * (days < start), BASELINE_DAYS)
    firsts = np.flatnonzero(_latest(sizes * (days >= start), int(WINDOWS[-1])))
    if not (baseline.any() and len(firsts)):
        return None
    chances = _noise_chances(rates, baseline)
    recent = sizes * (days >= firsts[:, None])
    shortfall = _mean(rates, baseline) - _mean(rates, recent)
    doubt = _evidence_by_noise(rates, baseline, recent) @ chances

    rising = np.flatnonzero((firsts > start) & (recent.sum(-1) >= FEWEST_SAMPLES))
    low_days = sizes * (days >= start) - recent[rising]
    rising, low_days = rising[low_days.any(-1)], low_days[low_days.any(-1)]
    rise = _evidence_by_noise(rates, recent[rising], low_days) @ chances
    fall = _mean(rates, baseline) - _mean(rates, low_days)
    is_level = (shortfall[rising] < least_drop) | ((doubt[rising] < 2) & (shortfall[rising] < fall / 3))
    if (shown := is_level & (rise > _RECOVERY_EVIDENCE)).any():
        return int(firsts[rising[shown][rise[shown].argmax()]])
    # A drop that was barely shown cannot be followed by a clear rise. Nor can one that late data has undone.
    if recent[0].sum() >= size_then and (doubt[0] < 1 or shortfall[0] < least_drop / 2):
        return int(firsts[0])
    return None
