"""The ways in which a check gives a score, from the surest to the least sure. The flag `unsure` starts here."""

from collections.abc import Sequence

from bench_core.schema import UNSURE, Score

SURE = 0.95
"""An estimate is unsure unless the confidence in it, as a pass or as a fail, is at least this."""
_GUESS = 0.75


def is_sure(probability: float) -> bool:
    return max(probability, 1 - probability) >= SURE


def ruled(passed: bool, reason: str, extracted: str | None = None) -> Score:
    """Return a verdict that no threshold moves."""
    return Score(float(passed), reason, extracted, passed)


def estimated(value: float, reason: str, extracted: str | None = None, flags: Sequence[str] = ()) -> Score:
    """Return a score whose `value` is the probability that the answer is right."""
    score = Score(value, reason, extracted, flags=list(flags))
    if not is_sure(value):
        score.flags.append(UNSURE)
    return score


def unproved(value: float, reason: str, extracted: str | None = None, flags: Sequence[str] = ()) -> Score:
    """Return an estimate that is unsure however confident it is, because nothing in the reply proves it."""
    return Score(value, reason, extracted, flags=[*flags, UNSURE])


def guessed(passed: bool, reason: str, extracted: str | None = None) -> Score:
    """Return the likelier verdict, where a rule cannot tell and no model has been fitted to say how likely it is."""
    return Score(_GUESS if passed else 1 - _GUESS, reason, extracted, passed, flags=[UNSURE])
