"""A comparison in words: a headline that a manager can repeat, and then how sure it is."""

from typing import NamedTuple

import pandas as pd

from bench_core.analysis.expenses import (
    Expenses,
    cost_in_words,
    duration,
    is_cheaper,
    is_faster,
    per_thousand,
    speed_in_words,
)
from bench_core.analysis.wording import counted, points


class Side(NamedTuple):
    """What the sentences need to know of one of the two systems."""

    name: str
    expenses: Expenses
    worst_loss: float
    """How far it may be below the other, with every unscored result counted against it."""
    unscored: int
    """How many results on the shared tasks are unscored, on both sides together."""

    def saves_on(self, other: "Side") -> bool:
        return is_cheaper(self.expenses, other.expenses) or is_faster(self.expenses, other.expenses)


def gap_headline(test: pd.Series, first: Side, second: Side) -> tuple[str, list[str]]:
    """Return the headline and the evidence for a test that has a winner."""
    headline = (
        f"{second.name} is {test['verdict']} than {first.name} by {points(abs(test['difference']))} points "
        f"on {counted(test['n'], 'shared task')}"
    )
    if expense := _expense_in_words(second, first):
        is_saving = second.saves_on(first) and not is_cheaper(first.expenses, second.expenses)
        headline += f", {'and' if is_saving == (test['verdict'] == 'better') else 'but'} it is {expense}"
    more = "more" if test["verdict"] == "better" else "fewer"
    size = f"The gap amounts to about {in_a_hundred(test['difference'])} {more} passes in every 100 tasks."
    return f"{headline}.", [size, likely_gap(test["ci_low"], test["ci_high"])]


def in_a_hundred(gap: float) -> str:
    """Write the size of a gap as a number of tasks in 100. Only a small one keeps its decimal."""
    return f"{100 * abs(gap):.0f}" if abs(gap) >= 0.02 else points(abs(gap))


def likely_gap(low: float, high: float) -> str:
    """Put the 95% interval of a gap into words. It must not include zero."""
    least, most = sorted([abs(low), abs(high)])
    return f"Its true size is likely to lie between {points(least)} and {points(most)} points."


def level_headline(test: pd.Series, first: Side, second: Side) -> tuple[str, list[str]]:
    """Return the headline and the evidence for a test without a winner.

    The headline is about the cheaper system, or else the faster one: what it may lose, and what it saves.
    """
    first_saves = first.saves_on(second) and not is_cheaper(second.expenses, first.expenses)
    own, other = (first, second) if first_saves else (second, first)
    upside = _expense_in_words(own, other) or f"at best {points(other.worst_loss)} points higher"
    risk = f"at worst {points(own.worst_loss)} points lower than {other.name}"
    headline = f"No clear winner: {own.name} is {risk}, and {upside}."
    evidence = [
        f"On {counted(test['n'], 'shared task')}, {second.name} is {standing(test['difference'])} {first.name}, "
        f"with a {interval_text(test)}."
    ]
    if own.unscored:
        evidence.append(f"The worst case also counts {counted(own.unscored, 'unscored result')} against {own.name}.")
    return headline, evidence


def _expense_in_words(own: Side, other: Side) -> str | None:
    """Return the difference in cost, or if there is none to speak of, the difference in speed."""
    return cost_in_words(own.expenses, other.expenses) or speed_in_words(own.expenses, other.expenses)


def cost_and_speed(first: Side, second: Side) -> list[str]:
    """Return the sentences that give both sides' cost and latency, as far as those are known."""
    said = []
    unpriced = [side.name for side in (second, first) if side.expenses.cost is None]
    if len(unpriced) == 1:
        said.append(f"The price of {unpriced[0]} is unknown, so their costs cannot be compared.")
    elif first.expenses.cost or second.expenses.cost:
        said.append(
            f"For 1,000 answers, {second.name} costs {per_thousand(second.expenses.cost)} "
            f"and {first.name} costs {per_thousand(first.expenses.cost)}."
        )
    if speed_in_words(second.expenses, first.expenses):
        said.append(
            f"A typical answer takes {duration(second.expenses.latency_ms)} from {second.name} "
            f"and {duration(first.expenses.latency_ms)} from {first.name}."
        )
    return said


def interval_text(test: pd.Series) -> str:
    return f"95% interval of {points(test['ci_low'], '+')} to {points(test['ci_high'], '+')} points"


def standing(gap: float) -> str:
    """Complete "The second is ... the first"."""
    if not gap:
        return "level with"
    return f"{points(abs(gap))} points {'above' if gap > 0 else 'below'}"
