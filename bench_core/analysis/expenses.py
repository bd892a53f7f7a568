"""What a system's answers cost and how long they take, and how to say that one system is cheaper or faster."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import counts, numbers, optional
from bench_core.stats.grouped import Codes, Floats, Mask, ratio, totals

EXPENSE_INPUTS = ["status", "cost", "latency_ms"]

# Smaller differences than these come and go between two runs of one system, so no sentence makes anything of them.
_LEAST_COST_SHARE = 0.05
_LEAST_LATENCY_SHARE = 0.10
_LEAST_LATENCY_MS = 50


class Expenses(NamedTuple):
    """One system's figures. None is unknown, and is never taken to be zero."""

    cost: float | None
    """US dollars for one answer."""
    latency_ms: float | None
    """The median time for one answer."""


def costs_per_answer(rows: pd.DataFrame, group: Codes, size: int) -> Floats:
    """Return what each group paid for one answer, or NaN if the cost of any of its answers is unknown.

    A call that failed brought no answer, so failing often does not make a system look cheap.
    """
    cost, answered = numbers(rows, "cost"), _answered(rows)
    unpriced = counts(np.isnan(cost) & answered, group, size)
    per_answer = ratio(totals(np.nan_to_num(cost), group, size), counts(answered, group, size))
    return np.where(unpriced > 0, np.nan, per_answer)


def median_latencies(rows: pd.DataFrame, group: Codes, size: int) -> Floats:
    """Return each group's median time for an answer, or NaN unless most of its answers were timed."""
    latency, answered = numbers(rows, "latency_ms"), _answered(rows)
    timed = answered & ~np.isnan(latency)
    medians = np.full(size, np.nan)
    for each in np.flatnonzero(2 * counts(timed, group, size) > counts(answered, group, size)):
        medians[each] = np.median(latency[timed & (group == each)])
    return medians


def expenses_of(rows: pd.DataFrame, chosen: Mask) -> Expenses:
    """Return the figures of the chosen rows, which are all of one system."""
    group = chosen.astype(np.intp)
    return Expenses(optional(costs_per_answer(rows, group, 2)[1]), optional(median_latencies(rows, group, 2)[1]))


def _answered(rows: pd.DataFrame) -> Mask:
    return (rows["status"] != "provider_error").to_numpy()


def is_cheaper(own: Expenses, other: Expenses) -> bool:
    if own.cost is None or other.cost is None:
        return False
    return own.cost < other.cost * (1 - _LEAST_COST_SHARE)


def is_faster(own: Expenses, other: Expenses) -> bool:
    if own.latency_ms is None or other.latency_ms is None:
        return False
    return other.latency_ms - own.latency_ms >= max(other.latency_ms * _LEAST_LATENCY_SHARE, _LEAST_LATENCY_MS)


def cost_in_words(own: Expenses, other: Expenses) -> str | None:
    """Complete "It is ...", as in "75% cheaper". Return None if a cost is unknown, or the two are about the same."""
    if own.cost is None or other.cost is None:
        return None
    if is_cheaper(own, other):
        return f"{_share_saved(own.cost, other.cost)} cheaper" if own.cost else "free to call"
    if is_cheaper(other, own):
        return _excess(own.cost, other.cost, "more expensive", "as expensive") if other.cost else "not free to call"
    return None


def speed_in_words(own: Expenses, other: Expenses) -> str | None:
    """Complete "It is ...", as in "40% faster". Return None if a latency is unknown, or the two are about the same."""
    if not own.latency_ms or not other.latency_ms:
        return None
    if is_faster(own, other):
        return f"{_share_saved(own.latency_ms, other.latency_ms)} faster"
    return _excess(own.latency_ms, other.latency_ms, "slower", "as slow") if is_faster(other, own) else None


def _share_saved(own: float, other: float) -> str:
    saved = 1 - own / other
    return "over 99%" if saved > 0.99 else f"{saved:.0%}"


def _excess(own: float, other: float, more: str, times: str) -> str:
    factor = own / other
    return f"{factor - 1:.0%} {more}" if factor < 2 else f"{round(factor, 1):,g} times {times}"


def per_thousand(cost: float | None) -> str:
    """Write the cost of 1,000 answers, given that of one, whose own figure would be mostly zeros."""
    if cost is None:
        return "unknown"
    dollars = 1000 * cost
    if 0 < dollars < 0.1:
        return f"${np.format_float_positional(dollars, precision=2, fractional=False)}"
    return f"${dollars:,.2f}"


def duration(latency_ms: float | None) -> str:
    """Write a time in seconds, however short it is, so that two times can be compared at a glance."""
    if latency_ms is None:
        return "unknown"
    if latency_ms < 10:
        return "under 0.01 s"
    return f"{latency_ms / 1000:,.{2 if latency_ms < 1000 else 1}f} s"
