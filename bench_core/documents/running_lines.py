"""Leave out a document's running headers, footers and page numbers, which would land in the middle of its passages."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

_LINES_AT_AN_EDGE = 4
"""A PDF may give a page's header and its footer together, before the text or after it."""
_MOST_PAGES_BEFORE = 50
"""How far a page's printed number may be from its place. Further off, it is likelier to be an invoice's number."""
_FEWEST_ON_ONE_SIDE = 3
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")

_Form = tuple[str, int | None]


def without_running_lines(pages: Sequence[str]) -> list[str]:
    """Return the pages without the lines that repeat at the top or bottom of most, or of most left or right ones."""
    lines = [[line for line in page.splitlines() if line.strip()] for page in pages]
    pages_with: dict[_Form, set[int]] = defaultdict(set)
    for place, own in enumerate(lines):
        for line in [*own[:_LINES_AT_AN_EDGE], *own[-_LINES_AT_AN_EDGE:]]:
            for form in _forms(line, place):
                pages_with[form].add(place)
    with_text = {place for place, own in enumerate(lines) if own}
    sides = [{place for place in with_text if place % 2 == side} for side in (0, 1)]
    running = {form for form, places in pages_with.items() if _is_on_most(places, with_text, sides)}
    kept = ["\n".join(_body(own, place, running)) for place, own in enumerate(lines)]
    # Where nothing else is left, the repeated lines are the text itself.
    return kept if any(kept) else list(pages)


def _forms(line: str, place: int) -> set[_Form]:
    """Return what would be the same on another page: the line, or the line with a number that counts the pages.

    Other numbers must match exactly, or the rows of a table that goes on over several pages would count as one line.
    """
    text = " ".join(line.split())
    forms: set[_Form] = {(text, None)}
    for number in _NUMBER.finditer(text):
        rest, offset = f"{text[: number.start()]}#{text[number.end() :]}", int(number[0]) - place
        if abs(offset) <= _MOST_PAGES_BEFORE or not any(map(str.isalnum, rest)):
            forms.add((rest, offset))
    return forms


def _is_on_most(places: set[int], pages: set[int], sides: list[set[int]]) -> bool:
    if len(places) >= 2 and 2 * len(places) > len(pages):
        return True
    return any(len(places & side) >= max(_FEWEST_ON_ONE_SIDE, 0.8 * len(side)) for side in sides)


def _body(lines: list[str], place: int, running: set[_Form]) -> list[str]:
    def count_running(from_the_edge: list[str]) -> int:
        return len(list(takewhile(lambda line: _forms(line, place) & running, from_the_edge[:_LINES_AT_AN_EDGE])))

    return lines[count_running(lines) : len(lines) - count_running(lines[::-1])]
