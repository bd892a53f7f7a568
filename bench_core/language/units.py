"""Units that can be told apart or converted, and the period of a rate. Any other word ("16 apples") is no unit."""

from fractions import Fraction
from typing import NamedTuple

from bench_core.language.folding import fold
from bench_core.language.lexicon import mapping, pattern, section


class Unit(NamedTuple):
    dimension: str
    size: Fraction
    """In the dimension's base unit."""


UNITS = {
    fold(spelling) + plural: Unit(dimension, Fraction(size))
    for dimension in section("units")
    for spelling, size in mapping(dimension, "units").items()
    for plural in (("", "s") if len(spelling) > 1 and spelling[-1].isalpha() else ("",))
}
"""By folded spelling."""
CURRENCIES = frozenset(UNITS[sign].dimension for sign in "$€£¥₹")

_PERIODS = mapping("period") | mapping("periodic")
_RATE = pattern(r"(?:\b{per} |/ ?)({period})\b|\b({periodic})\b")


def periods(text: str) -> set[str]:
    """What a text's rates are by: "month" for "$49 a month", "$49/month" and "monthly"."""
    return {_PERIODS[fold(noun or adverb)] for noun, adverb in _RATE.findall(text)}
