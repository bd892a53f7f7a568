"""The columns that the user marks as personal, and how far each of their values is looked for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from bench_core.personal_data.cues import Surroundings
from bench_core.personal_data.detector import find
from bench_core.personal_data.found import Found
from bench_core.personal_data.known_values import KnownValues, is_common_word, words_of
from bench_core.personal_data.placeholders import PLACEHOLDER
from bench_core.personal_data.walking import texts_in

_NO_VALUE = frozenset({"", "na", "nan", "null", "none"})
_SHORTEST_NUMBER_IN_ITS_ROW, _SHORTEST_NUMBER_IN_ANY_ROW = 3, 6
_SHORTEST_WORD = 3
_MOST_WORDS_IN_A_NAME = 5


@lru_cache(maxsize=4096)
def _spellings(field: str) -> frozenset[str]:
    """Return the names that a field answers to. `metadata.user_id` is also `user_id`, `userId` and `User ID`."""
    parts = field.split(".")
    return frozenset("".join(words_of(" ".join(parts[first:]))) for first in range(len(parts)))


class MarkedColumns:
    """A marked name means a column, or a key at any depth.

    A value that could mean something else, such as the customer 1042 or the name Will, is looked for in its own row
    alone. So are the parts of a full name. Any other value is looked for in every row.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = {"".join(words_of(column.removeprefix("metadata."))): column for column in columns}
        self._seen: set[str] = set()
        self.everywhere = KnownValues()
        self.includes = lru_cache(maxsize=4096)(self._includes)
        self.as_found = lru_cache(maxsize=4096)(_as_found)

    def __bool__(self) -> bool:
        return bool(self._columns)

    @property
    def unseen(self) -> list[str]:
        """The marked columns that no row has had so far."""
        return [column for name, column in self._columns.items() if name not in self._seen]

    def _includes(self, field: str) -> bool:
        return bool(self._columns) and not self._columns.keys().isdisjoint(_spellings(field))

    @staticmethod
    def is_value(text: str) -> bool:
        return "".join(words_of(text)) not in _NO_VALUE and not PLACEHOLDER.fullmatch(text)

    def learn(self, row: Mapping[str, Any]) -> None:
        """Take note of the row's marked values, to look for them in other rows."""
        self.values_in(row, None)

    def values_in(self, row: Mapping[str, Any], source: Mapping[str, Any] | None) -> KnownValues:
        """Return the values to look for in this row alone. The others are added to `everywhere`."""
        own = KnownValues()
        if self._columns:
            for text, surroundings in texts_in(list(self._parts_to_read([dict(row), source])), self.includes):
                if self.includes(surroundings.field):
                    self._seen |= _spellings(surroundings.field)
                    if self.is_value(text):
                        self._add(text, self.as_found(text, surroundings.field), own)
        return own

    def _parts_to_read(self, rows: list[Any]) -> Iterator[dict[str, Any]]:
        """Yield the marked fields, and the texts that may be JSON and hold some. Most of a row is neither."""
        waiting: list[tuple[str, Any]] = [("", rows)]
        while waiting:
            field, value = waiting.pop()
            if self.includes(field) or (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
                yield {field: value}
            elif isinstance(value, dict):
                waiting += [(str(key), item) for key, item in value.items()]
            elif isinstance(value, list | tuple):
                waiting += [(field, item) for item in value]

    def _add(self, text: str, found: Found, own: KnownValues) -> None:
        words = words_of(text)
        joined = "".join(words)
        if joined.isdigit():
            is_distinctive = len(joined) >= _SHORTEST_NUMBER_IN_ANY_ROW
            is_findable = len(joined) >= _SHORTEST_NUMBER_IN_ITS_ROW
        else:
            is_findable = len(joined) >= (_SHORTEST_WORD if joined.isascii() else 2)
            is_distinctive = is_findable and (len(words) > 1 or not is_common_word(joined))
        if is_distinctive:
            self.everywhere.add(text, found.kind, found.value)
        elif is_findable:
            own.add(text, found.kind, found.value)
        if found.kind == "personal" and joined.isalpha() and 1 < len(words) <= _MOST_WORDS_IN_A_NAME:
            for word in words:
                if len(word) >= _SHORTEST_WORD:
                    own.add(word, "personal", word)


def _as_found(text: str, field: str) -> Found:
    """Return a marked value as a finding. An email or a phone gets the placeholder that it has in any other text."""
    value = text.strip()
    found = find(value, Surroundings(field))
    if len(found) == 1 and (found[0].start, found[0].end) == (0, len(value)):
        return found[0]._replace(start=0, end=len(text))
    return Found(0, len(text), "personal", "".join(words_of(value)))
