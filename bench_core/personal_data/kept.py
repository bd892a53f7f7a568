"""Values that look personal and are not, such as a company's own support address."""

from collections.abc import Iterable

from bench_core.personal_data.cues import Surroundings
from bench_core.personal_data.detector import find
from bench_core.personal_data.found import Found
from bench_core.personal_data.known_values import words_of


class KeptValues:
    """Each entry is a value in any spelling, or `@example.com` for all the addresses of a domain."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._domains: tuple[str, ...] = ()
        self._values: set[str] = set()
        for entry in entries:
            if entry.startswith("@"):
                self._domains += (entry.casefold(),)
            else:
                self._values.add("".join(words_of(entry)))
                self._values.update(found.value for found in find(entry, Surroundings("phone")))

    def holds(self, found: Found) -> bool:
        return found.value in self._values or (found.kind == "email" and found.value.endswith(self._domains))
