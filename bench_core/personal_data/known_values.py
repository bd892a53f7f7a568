"""Values that are known to be personal, found again wherever they recur and however they are spaced or cased."""

import re
from collections.abc import Iterator

from bench_core.language.folding import fold
from bench_core.language.rarity import rarity
from bench_core.language.words import stem
from bench_core.personal_data.found import Found, Kind

# Runs of digits and runs of letters. In Chinese, Japanese and Thai, each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f])+")
_ASCII_WORD = re.compile(r"[a-z]+|\d+")
_LONGEST_VALUE_IN_WORDS = 40
# A long number may be written in groups in one place, and without them in another.
_SHORTEST_GROUPED_NUMBER = 9
_GROUP_SIZES, _GROUP_COUNTS = range(2, 7), range(2, 6)
_COMMON_UP_TO_BITS = 11
_FIGURE_BEFORE = re.compile(r"(?:[$€£¥]|\d[.,:/-])$")
_FIGURE_AFTER = re.compile(r"[.,:/-]\d|%")


def words_of(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [fold(word) for word in _WORD.findall(text)]


def is_common_word(word: str) -> bool:
    return word.isalpha() and rarity(stem(word)) <= _COMMON_UP_TO_BITS


class KnownValues:
    """A set of values. Searching a text takes the same time for a million of them as for one."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[Kind, str]] = {}
        self._lengths: dict[str, set[int]] = {}
        """By a value's first word, how many words it may have."""

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, written: str, kind: Kind, value: str) -> None:
        words = words_of(written)
        if 0 < len(words) <= _LONGEST_VALUE_IN_WORDS:
            joined = "".join(words)
            self._values.setdefault(joined, (kind, value))
            self._lengths.setdefault(words[0], set()).add(len(words))
            if joined.isdigit() and len(joined) >= _SHORTEST_GROUPED_NUMBER:
                self._lengths.setdefault(joined, set()).add(1)
                for size in _GROUP_SIZES:
                    self._lengths.setdefault(joined[:size], set()).update(_GROUP_COUNTS)

    def find(self, text: str, words: list[str]) -> Iterator[Found]:
        """Yield the values in the text, whose `words_of` the caller has."""
        if self._lengths.keys().isdisjoint(words):
            return
        places: list[tuple[int, int]] = []
        for first, word in enumerate(words):
            for length in sorted(self._lengths.get(word, ()), reverse=True):
                joined = "".join(words[first : first + length])
                if first + length > len(words) or joined not in self._values:
                    continue
                places = places or [match.span() for match in _WORD.finditer(text)]
                start, end = places[first][0], places[first + length - 1][1]
                if not _has_another_meaning(text, start, end, joined):
                    yield Found(start, end, *self._values[joined])
                    break


def _has_another_meaning(text: str, start: int, end: int, joined: str) -> bool:
    """Tell the customer Will from "I will", and the customer 1042 from "$1042.50"."""
    if joined.isdigit():
        is_in_a_figure = _FIGURE_BEFORE.search(text, max(0, start - 2), start) or _FIGURE_AFTER.match(text, end)
        return len(joined) < _SHORTEST_GROUPED_NUMBER and bool(is_in_a_figure)
    return text[start:end].islower() and is_common_word(text[start:end])
