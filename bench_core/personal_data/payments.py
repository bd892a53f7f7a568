"""Payment cards and IBANs. Both carry check digits, so most need no word to announce them."""

import re
from collections.abc import Iterator

from stdnum import iban, luhn

from bench_core.personal_data.cues import Cue, Surroundings, cue_for
from bench_core.personal_data.figures import compact, digits_of
from bench_core.personal_data.found import Found

_RUN = re.compile(r"\d(?:[ \r\n\t.,_/-]{0,3}\d){11,}")
_GROUP = re.compile(r"\d+")
_SHORTEST_CARD, _LONGEST_CARD = 12, 19
_PRINTED_GROUPS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3), (8, 8)}
# Visa, Mastercard, American Express and Discover.
_LARGE_NETWORK = re.compile(
    r"4\d{15}|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|6011|64[4-9]\d|65\d\d)\d{12}|3[47]\d{13}"
)
# Visa's other lengths, Diners Club, JCB, UnionPay, Maestro, Mir, RuPay, Troy and Elo.
_OTHER_NETWORK = re.compile(
    r"4\d{18}|3(?:0[0-59]|[689]\d)\d{11}(?:\d\d)?|35\d{14,17}|(?:2131|1800)\d{11}|(?:62|81)\d{14,17}"
    r"|(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{8,15}|(?:220[0-4]|9792|(?:50|5[6-8]|6\d|82)\d\d)\d{12}"
)
_WITH_EXPIRY = re.compile(rf"(?P<card>{_LARGE_NETWORK.pattern})(?:0[1-9]|1[0-2])[23]\d(?:\d{{3,4}})?")
"""A card that runs on into its month and year, and perhaps its security code, as when it is typed on a phone's keys."""
_FRACTION = re.compile(r"(?<![\w.])\d+\.$")

_IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2} ?\d\d(?=(?P<rest>(?:[ .-]{0,2}[A-Za-z0-9]){11,30}))")
_END_OF_A_GROUP = re.compile(r"[A-Za-z0-9](?![A-Za-z0-9])")
_MISTYPED_IBAN = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_SHORTEST_IBAN = 15


def cards(text: str, surroundings: Surroundings) -> Iterator[Found]:
    """Yield the cards in each run of digits, which may also hold an expiry date, a code or a second card."""
    for run in _RUN.finditer(text):
        groups = list(_GROUP.finditer(text, *run.span()))
        cue = cue_for(text, run.start(), surroundings)
        first = 0
        while first < len(groups):
            count = _groups_in_card(text, groups[first : first + _LONGEST_CARD], cue, is_first=first == 0)
            if count:
                start, end = groups[first].start(), groups[first + count - 1].end()
                yield Found(start, end, "card", digits_of(text[start:end]))
            first += count or 1


def _groups_in_card(text: str, groups: list[re.Match[str]], cue: Cue, *, is_first: bool) -> int:
    """Return how many of these groups of digits, from the first, make a card. That is 0 if they start none."""
    start = groups[0].start()
    is_a_fraction = len(groups[0][0]) >= _SHORTEST_CARD and _FRACTION.search(text, max(0, start - 20), start)
    if is_a_fraction and cue.kind != "card":
        return 0
    with_expiry = _WITH_EXPIRY.fullmatch(groups[0][0])
    if with_expiry and luhn.is_valid(with_expiry["card"]):
        return 1
    readings, number = [], ""
    for count, group in enumerate(groups, 1):
        number += group[0]
        if len(number) > _LONGEST_CARD:
            break
        if len(number) >= _SHORTEST_CARD:
            sizes = tuple(len(each[0]) for each in groups[:count])
            is_announced = is_first and cue.kind == "card"
            if strength := _strength(number, sizes, cue, is_announced):
                readings.append((strength, count))
    return max(readings, default=(0, 0))[1]


def _strength(number: str, sizes: tuple[int, ...], cue: Cue, is_announced: bool) -> int:
    """Rank the evidence that these digits are a card, from 0 for too little to 4."""
    is_printed_form = len(sizes) == 1 or sizes in _PRINTED_GROUPS
    if not (is_printed_form or is_announced):
        return 0
    if luhn.is_valid(number):
        # This goes even where it is called an order: a lost order id does less harm than a stored card.
        if _LARGE_NETWORK.fullmatch(number):
            return 4
        if _OTHER_NETWORK.fullmatch(number) and not cue.labels("ordinary", "phone", "bank", "id"):
            return 3
        if is_announced and (cue.is_label or is_printed_form):
            return 2
    # A card with one digit mistyped is still nearly all of a card.
    if is_announced and is_printed_form and (cue.is_label or _LARGE_NETWORK.fullmatch(number)):
        return 1
    return 0


def ibans(text: str, surroundings: Surroundings) -> Iterator[Found]:
    for match in _IBAN.finditer(text):
        start = match.start()
        # The pattern may have run on into the next words.
        for last in _END_OF_A_GROUP.finditer(text, *match.span("rest")):
            number = compact(text[start : last.end()])
            if len(number) >= _SHORTEST_IBAN and iban.is_valid(number, check_country=False):
                yield Found(start, last.end(), "bank", number)
                break
        else:
            mistyped = _MISTYPED_IBAN.match(text, start)
            if mistyped and cue_for(text, start, surroundings).kind == "bank":
                yield Found(start, mistyped.end(), "bank", compact(mistyped[0]))
