"""Street addresses: a house number with a street's name, and the flat, town and postcode that follow them."""

import re
from collections.abc import Iterator

import regex

_NUMBER = r"(?<![\w$€£.,:/#-])\d{1,5}[A-Za-z]?(?:[/-]\d{1,4})?(?![\w%]|[.,:]\d)"
_NAME = r"(?:\p{Lu}[\p{L}'’-]*\.?|\d{1,3}(?:st|nd|rd|th))"
_PARTICLE = r"(?:de|del|della|di|da|do|dos|das|du|des|la|le|los|las|van|von|der|den|of)"
_KIND_AFTER = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|ct|terrace|crescent|close|square|sq|place|pl|way"
    "|highway|hwy|parkway|pkwy|circle|trail|gardens|grove|mews|row|alley|strasse|straße|str|weg|platz|allee|gasse"
    "|utca|út|u|tér|caddesi|sokak|marg|nagar"
)
_KIND_BEFORE = (
    "rue|avenue|av|avda|avenida|boulevard|bd|chemin|allée|impasse|quai|place|calle|carrer|camino|paseo|plaza|rua|travessa"
    "|praça|via|viale|corso|piazza|vicolo|strada|ul|ulica|aleja|jalan|ул|улица"
)
_ENDING = (
    r"stra(?:ss|ß)e|str\.?|weg|platz|allee|gasse|damm|ufer|straat|laan|gracht|plein|kade|gatan?|vägen|gränd|vej|gade"
    "|veien|vegen|katu|tie|kuja|braut|vegur"
)
_KIND_AND_NAME = rf"(?i:{_KIND_BEFORE})\.?(?:[ ](?:{_PARTICLE}[ ]){{0,2}}(?:[dl]['’])?{_NAME}){{1,4}}"
_STREET = regex.compile(
    rf"""{_NUMBER},?[ ](?:{_NAME}[ ]){{1,4}}(?i:{_KIND_AFTER})\b(?:[ ](?:[NS][EW]?|[EW])\b)?
    | (?:{_NUMBER},?[ ])?\b{_KIND_AND_NAME},?[ ]{_NUMBER}
    | {_NUMBER},?[ ]{_KIND_AND_NAME}
    | \b(?:(?:{_NAME}[ ]){{1,2}}(?i:{_KIND_AFTER})\.?|\p{{Lu}}[\p{{L}}-]{{2,}}(?i:{_ENDING}))[ ]{_NUMBER}
    | \b(?i:p\.?[ ]?o\.?[ ]?box|postbox|postfach)[ ]\d{{1,6}}
    """,
    regex.VERBOSE,
)
_FLAT = r"(?i:apt|apartment|suite|ste|unit|flat|floor)\.? #?\d{1,5}[A-Za-z]?\b"
_POSTCODE = r"(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}|\d{4,6}(?:-\d{3,4})?)\b"
_NEXT_PART = re.compile(rf"\.?[,\s>]{{1,5}}{_FLAT}|[,\s>]{{1,5}}(?:[A-Z]{{2}} )?{_POSTCODE}")
_GAP = re.compile(r"[,\s>]{1,5}")
_EARLIER_PART = re.compile(rf"(?:{_FLAT},? |(?<![\w.,$-])\d{{1,5}} ){{1,2}}$")
_NUMBER_AFTER = regex.compile(rf" {_NUMBER}")
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:address(?:es)?|live[sd]? (?:at|on|in)|located|mov(?:ed|ing) to|(?:ship|deliver)\w* to)\b"
)
_HAS_FLAT = re.compile(rf"\.?[,\s>]{{1,5}}{_FLAT}")

Span = tuple[int, int]


def street_addresses(text: str, entities: list[Span], places: list[Span]) -> Iterator[Span]:
    """Yield where the addresses are. `entities` are the text's proper names, and `places` those that are no person's.

    A street whose name has no word for "street" is told by its house number, with a flat after it or a word such as
    "address" before it.
    """
    if not any(map(str.isdigit, text)):
        return
    streets = [match.span() for match in _STREET.finditer(text)]
    for start, end in entities:
        if number := _NUMBER_AFTER.match(text, end):
            end = number.end()
        elif not _EARLIER_PART.search(text, max(0, start - 7), start):
            continue
        if _HAS_FLAT.match(text, end) or _ANNOUNCEMENT.search(text, max(0, start - 50), start):
            streets.append((start, end))
    end_of_place = dict(places)
    for start, end in streets:
        earlier = _EARLIER_PART.search(text, max(0, start - 30), start)
        yield earlier.start() if earlier else start, _end_of_address(text, end, end_of_place)


def _end_of_address(text: str, end: int, end_of_place: dict[int, int]) -> int:
    while True:
        gap = _GAP.match(text, end)
        if part := _NEXT_PART.match(text, end):
            end = part.end()
        elif gap and gap.end() in end_of_place:
            end = end_of_place[gap.end()]
        else:
            return end
