"""Phone numbers. One with a country code is validated; a national one is told by its form or by the words near it."""

import re
from collections.abc import Iterator

from bench_core.personal_data.cues import Cue, Surroundings, cue_for
from bench_core.personal_data.figures import digits_of, is_quantity
from bench_core.personal_data.found import Found

_RUN = re.compile(r"(?=[\d+(])(?:\(?\+ ?|\()?\d(?:(?:[ ./-]|\)[ .-]?|[ -]?\(| [/-] )?\d){6,}")
_EXTENSION = re.compile(r"(?i) ?(?:x|ext\.? ?)\d{1,6}\b")
_PIECE = re.compile(r"[^ ]*\d")
_FEWEST_DIGITS, _MOST_DIGITS, _MOST_NATIONAL_DIGITS = 7, 15, 13
_DIGITS_COMPARED = 10

_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[ .-]?)?(?:\(\d{3}\)[ .-]?\d{3}[ .-]?|\d{3}[ .-]\d{3}[ .-])\d{4}")
_NATIONAL_FORM = re.compile(
    r"""(?=(?:\D*\d){8,12}$)(?:8[ ]?)?\(\d{2,5}\)[ -]?\d{2,8}(?:[ .-]\d{2,5}){0,3}   # an area code in brackets
    | (?=(?:\D*\d){9,12}$)0[1-9]\d{0,4}(?:(?:[ ./-]|[ ][/-][ ])\d{2,8}){1,4}         # a trunk prefix, and groups
    | 1[3-9]\d[ -]\d{4}[ -]\d{4} | [6-9]\d{4}[ -]\d{5}                               # Chinese and Indian mobiles
    | 8[ -]9\d\d[ -]\d{3}[ -]\d\d[ -]\d\d | [6-9]\d\d[ ]\d\d[ ]\d\d[ ]\d\d           # Russian and Spanish ones
    """,
    re.VERBOSE,
)
_UNGROUPED_WITH_TRUNK_PREFIX = re.compile(r"0[1-9]\d{8,9}")
_THOUSANDS = re.compile(r"[1-9]\d?(?:[ .]\d{3})+|\d{3}(?:[ .]\d{3})*[ .]000")
_PART_OF_A_CODE = re.compile(r"(?:[A-Za-z0-9][_/.-]?|# ?)$")
_CODE_GOES_ON = re.compile(r"[A-Za-z0-9]|[_-][A-Z0-9]")
_LABEL_AFTER = re.compile(
    r"(?i)[ ,(-]{1,3}(?:office|home|work|mobile|cell|fax|phone)\b(?! [a-z])"
    r"| is my (?:\w+ )?(?:phone|mobile|cell|number)"
)


def phones(text: str, surroundings: Surroundings) -> Iterator[Found]:
    for run in _RUN.finditer(text):
        cue = cue_for(text, run.start(), surroundings)
        if cue.labels("ordinary") and "+" not in run[0][:2]:
            continue
        pieces = list(_PIECE.finditer(text, *run.span()))
        first, follows_other_digits = 0, False
        while first < len(pieces):
            ends = [piece.end() for piece in pieces[first : first + _MOST_DIGITS]]
            found = _phone_at(text, pieces[first].start(), ends, cue, follows_other_digits)
            follows_other_digits = found is None
            if found:
                yield found
            first += sum(end <= found.end for end in ends) if found else 1


def _phone_at(text: str, start: int, ends: list[int], cue: Cue, follows_other_digits: bool) -> Found | None:
    """Return the phone number that starts here. It may end at any of `ends`, as other figures can follow it."""
    if text[start] == "(" and ")" not in text[start : ends[-1]]:
        start += 1
    lengths = {end: len(digits_of(text[start:end])) for end in ends}
    possible = [end for end in reversed(ends) if _FEWEST_DIGITS <= lengths[end] <= _MOST_DIGITS]
    if not possible:
        return None
    found = _international(text, start, possible, cue)
    if found is None and not cue.labels("bank", "id", "card"):
        end = next((end for end in possible if _NORTH_AMERICAN.fullmatch(text, start, end)), None)
        if end is None and not follows_other_digits:
            end = _national_end(text, start, possible, ends[-1], cue)
        if end is not None and _stands_alone(text, start, end, cue):
            found = Found(start, end, "phone", comparable(digits_of(text[start:end])))
    if found and (extension := _EXTENSION.match(text, found.end)):
        return found._replace(end=extension.end())
    return found


def _international(text: str, start: int, ends: list[int], cue: Cue) -> Found | None:
    has_plus = "+" in text[start : start + 2]
    if not (has_plus or text.startswith("00", start)) or text[start - 1 : start].isdigit():
        return None
    import phonenumbers  # Its tables take a twentieth of a second to load.

    is_announced = cue.kind in ("phone", "contact")
    unassigned = None
    for end in ends:
        digits = digits_of(text[start:end].replace("(0)", ""))
        is_grouped = not text[start + 1 : end].isdigit()
        if not has_plus and (cue.labels("bank") or not (is_grouped or is_announced)):
            continue
        try:
            number = phonenumbers.parse("+" + digits.removeprefix("00"))
        except phonenumbers.NumberParseException:
            continue
        if is_quantity(text, start, end):
            continue
        found = Found(start, end, "phone", comparable(str(number.national_number)))
        if phonenumbers.is_valid_number(number):
            return found
        # New ranges are opened all the time, and people mistype.
        if has_plus and len(digits) >= 10 and (is_announced or phonenumbers.is_possible_number(number)):
            unassigned = unassigned or found
    return unassigned


def _national_end(text: str, start: int, ends: list[int], end_of_run: int, cue: Cue) -> int | None:
    for end in ends:
        # With no cue, the number must be the whole run, or be followed by a second one.
        is_whole = end == end_of_run or (text[end + 1] in "0(" and end_of_run - end > _FEWEST_DIGITS)
        is_announced = cue.kind in ("phone", "contact")
        if (is_whole or is_announced) and _NATIONAL_FORM.fullmatch(text[start:end]):
            return end
    for end in ends:
        written = text[start:end]
        digits = len(digits_of(written))
        if digits > _MOST_NATIONAL_DIGITS:
            continue
        if cue.labels("phone") or _LABEL_AFTER.match(text, end):
            return end
        if written.isdigit():
            is_likely = cue.labels("contact") or (cue.kind == "phone" and 9 <= digits <= 12)
            if is_likely or _UNGROUPED_WITH_TRUNK_PREFIX.fullmatch(written):
                return end
        elif cue.labels("contact") or (
            cue.kind in ("phone", "contact") and end == end_of_run and not _THOUSANDS.fullmatch(written)
        ):
            return end
    return None


def _stands_alone(text: str, start: int, end: int, cue: Cue) -> bool:
    """Tell whether the digits are a number of their own, and no quantity or part of a code such as ORD-2024-001234."""
    if is_quantity(text, start, end):
        return False
    if _CODE_GOES_ON.match(text, end) and not _EXTENSION.match(text, end):
        return False
    return cue.labels("phone") or not _PART_OF_A_CODE.search(text, max(0, start - 2), start)


def comparable(digits: str) -> str:
    """Return the digits that a number has both with its country code and with a trunk prefix."""
    return digits.lstrip("0")[-_DIGITS_COMPARED:]
