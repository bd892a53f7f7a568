"""The distinct values of one field, and the ways to group them. Everything here works on a small table of counts.

A value is text, exactly as it was typed. A label is either such a value or a range that spells out its limits
("< 200", "200 to < 300", "≥ 300"), so a label means the same in any set of results.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.stats.grouped import Codes, Floats, Mask, totals

MISSING = "(missing)"

_FEW_VALUES = 6
"""Up to this many numbers are shown one by one, and never in ranges."""
_RANGES = 5
_MOST_THRESHOLDS = 20
_MOST_WORDS_AMONG_NUMBERS = 5
_SHORT_LIST = 100
_ROWS_THAT_SHARE_A_CODE = 6

_CURRENCY = "[$€£¥₹]"
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+,[0-9]{1,2}|[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]{1,3})?)"
_NUMBER = rf"[+-]?{_CURRENCY}?{_DIGITS}(?: ?(?:%|{_CURRENCY}))?"
_RANGE = re.compile(rf"≥ (?P<least>{_NUMBER})|(?:(?P<low>{_NUMBER}) to )?< (?P<high>{_NUMBER})")
# A leading zero marks a code, and a float cannot tell numbers of over 15 digits apart.
_NO_QUANTITY = r"^[+-]?(?:0[0-9]|[0-9]{16})"


class Split(NamedTuple):
    """A division of a field's values into groups."""

    group: Codes
    """The group of each value. A value that is in no group has the number of labels."""
    labels: list[str]


@dataclass(frozen=True)
class FieldValues:
    texts: pd.Index
    """The distinct values. `MISSING` is one of them if some row has none."""
    rows: Codes
    """How many rows have each value."""
    is_measured: bool = False
    """The field is one that we measured, such as a length, and not one that a user typed."""

    @cached_property
    def numbers(self) -> Floats:
        """Each value as a number, or NaN if it is not one."""
        return read_numbers(self.texts)

    @cached_property
    def is_quantity(self) -> bool:
        """Whether the values can be cut into ranges: they are numbers, but for a few words such as "n/a"."""
        is_number = ~np.isnan(self.numbers)
        numerals, words = self.texts[is_number], self.texts[~is_number]
        if len(self._distinct) < 3 or len(words) > _MOST_WORDS_AMONG_NUMBERS or words.str.contains("[0-9]").any():
            return False
        return not (numerals.str.contains(_NO_QUANTITY).any() or _are_versions(numerals))

    @property
    def has_ranges(self) -> bool:
        """Whether the field can be shown in ranges as well as value by value."""
        return len(self.texts) > _FEW_VALUES and self.is_quantity and len(self._distinct) > _FEW_VALUES

    @property
    def prefers_ranges(self) -> bool:
        """Whether ranges are the better way to show the field. They are not for codes, such as stores or years."""
        if not self.has_ranges:
            return False
        numbers = self._distinct
        are_shared = self.rows.sum() >= _ROWS_THAT_SHARE_A_CODE * len(self.texts)
        have_one_width = len(_written(numbers[0])) == len(_written(numbers[-1]))
        are_codes = (numbers % 1 == 0).all() and are_shared and (len(numbers) <= _SHORT_LIST or have_one_width)
        return self.is_measured or not are_codes

    def by_value(self) -> Split:
        """Give each value a group of its own, in the order in which a person would list them."""
        # Padding each run of digits to one width puts "store 9" before "store 10", and 1.9 before 1.10.
        padded = self.texts.str.replace("([0-9]+)", "0" * 20 + r"\1", regex=True)
        padded = padded.str.replace("0*([0-9]{20})", r"\1", regex=True).str.lower()
        keys = {"missing": self.texts == MISSING, "number": self.numbers if self.is_quantity else 0, "padded": padded}
        order = pd.DataFrame(keys | {"text": self.texts}).sort_values([*keys, "text"]).index.to_numpy()
        return Split(np.argsort(order), self.texts[order].tolist())

    def by_range(self) -> Split:
        """Put the numbers into up to five ranges of similar size. Any other value keeps a group of its own."""
        if not self.has_ranges:
            return self.by_value()
        group, labels = self._cut_at(self._round_edges(_RANGES))
        words = sorted(
            np.flatnonzero(np.isnan(self.numbers)), key=lambda at: (self.texts[at] == MISSING, self.texts[at])
        )
        group[words] = len(labels) + np.arange(len(words))
        return Split(group, [*labels, *self.texts[words]])

    def by_threshold(self) -> list[Split]:
        """Return the ways to part a quantity's lower numbers from its higher ones, as in "< 5" and "≥ 5"."""
        if not self.is_quantity:
            return []
        few = len(self._distinct) <= _MOST_THRESHOLDS + 1
        return [self._cut_at([edge]) for edge in (self._distinct[1:] if few else self._round_edges(_MOST_THRESHOLDS))]

    def matching(self, label: str) -> Mask:
        """Return a mask of the values that a label stands for. A value that is spelt like a range is that value."""
        is_value = np.asarray(self.texts == label)
        match = _RANGE.fullmatch(label)
        if is_value.any() or not match:
            return is_value
        low, high = read_numbers(pd.Index([match["least"] or match["low"] or "", match["high"] or ""], dtype="str"))
        return (self.numbers >= np.nan_to_num(low, nan=-np.inf)) & (self.numbers < np.nan_to_num(high, nan=np.inf))

    def respellings(self, label: str) -> Mask:
        """Return a mask of the values that spell a truth value or a whole number in another way: TRUE, or 2.0."""
        if label.lower() in ("true", "false"):
            return np.asarray(self.texts.str.lower() == label.lower())
        if re.fullmatch("-?[0-9]+", label):
            return np.asarray(self.texts.str.fullmatch(rf"{label}\.0+"))
        return np.zeros(len(self.texts), dtype=bool)

    @cached_property
    def _distinct(self) -> Floats:
        """The distinct numbers, in order."""
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    def _cut_at(self, edges: list[float]) -> Split:
        """Cut the numbers at these edges. A range that holds a single value is labelled with that value."""
        group = np.searchsorted(edges, self.numbers, side="right")
        group[np.isnan(self.numbers)] = len(edges) + 1
        limits = [self._spelling(edge) for edge in edges]
        labels = [f"< {limits[0]}", *(f"{low} to < {high}" for low, high in pairwise(limits)), f"≥ {limits[-1]}"]
        for lone in np.flatnonzero(np.bincount(group)[: len(labels)] == 1):
            labels[lone] = self.texts[np.argmax(group == lone)]
        return Split(group, labels)

    def _spelling(self, number: float) -> str:
        """Write a number as the field has it, if it does."""
        return min(self.texts[self.numbers == number], default=_written(number))

    def _round_edges(self, parts: int) -> list[float]:
        """Return edges that give each part a similar number of rows, rounded as far as keeps them apart."""
        known = ~np.isnan(self.numbers)
        rows = totals(self.rows[known], np.searchsorted(self._distinct, self.numbers[known]), len(self._distinct))
        edges = _quantiles(self._distinct, rows, parts)
        if len(edges) < 2:  # One value fills most rows, so the edges come from the distinct values instead.
            edges = _quantiles(self._distinct, np.ones(len(rows)), parts)
        gaps = np.diff(edges)
        nearest = np.minimum(np.append(gaps, np.inf), np.insert(gaps, 0, np.inf))
        digits = -np.floor(np.log10(nearest / 2))
        return sorted({round(float(edge), int(places)) for edge, places in zip(edges, digits, strict=True)})


def read_numbers(texts: pd.Index) -> Floats:
    """Read numbers as people type them, such as "1,200", "1,5", "$3.50" and "12%". Any other text gives NaN."""
    is_number = np.asarray(texts.str.fullmatch(_NUMBER))
    plain = texts[is_number].str.replace(f"{_CURRENCY}|[% ]", "", regex=True)
    plain = plain.str.replace(",([0-9]{1,2})$", r".\1", regex=True).str.replace(",", "")
    numbers = np.full(len(texts), np.nan)
    numbers[is_number] = plain.astype("float64")
    return np.where(np.isfinite(numbers), numbers, np.nan)


def is_range(label: str) -> bool:
    return bool(_RANGE.fullmatch(label))


def written(numbers: pd.Index) -> pd.Index:
    """Write numbers that were measured, and so have no spelling of their own."""
    return pd.Index([_written(number) for number in numbers], dtype="str")


def _written(number: float) -> str:
    return np.format_float_positional(number + 0.0, trim="-")


def _are_versions(numerals: pd.Index) -> bool:
    """Tell whether these are versions such as 1.9 and 1.10, which are not in the order of their numbers."""
    if len(numerals) > _SHORT_LIST:
        return False
    decimals = [text.partition(".")[2] for text in numerals if re.fullmatch(r"[0-9]+\.[0-9]+", text)]
    return len(set(map(len, decimals))) > 1 and any(re.fullmatch("[1-9][0-9]*0", part) for part in decimals)


def _quantiles(numbers: Floats, weights: Floats, parts: int) -> Floats:
    """Return the distinct quantiles of sorted, weighted numbers, leaving out any that is the lowest number."""
    reached = np.cumsum(weights)
    quantiles = np.unique(numbers[np.searchsorted(reached, np.arange(1, parts) * reached[-1] // parts, side="right")])
    return quantiles[quantiles > numbers[0]]
