"""Find the personal data in one text, by its form, its check digits and the words before it."""

import re
import unicodedata

from bench_core.personal_data import identities, online, payments
from bench_core.personal_data.cues import Surroundings
from bench_core.personal_data.figures import without_dates
from bench_core.personal_data.found import Found, without_overlaps
from bench_core.personal_data.phones import phones

NOTHING_KNOWN = Surroundings()

# Every number that is looked for has one of these forms. Most texts have none, which is far quicker to see.
_LONG_NUMBER = re.compile(r"\d(?:(?:[^\da-z]{0,3}\d){4}|\d{3}[A-Z]|\d?\.\d+\.\d+\.\d|\d[a-z]\d\d[a-z]\d{3})")
_ODD_CHARACTER = re.compile(r"[\u00a0\u00ad\u2000-\u2015\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]|[^\D0-9]")
_ESCAPED_SPACE = re.compile(r"\\[nrt]|%20")


def find(text: str, surroundings: Surroundings = NOTHING_KNOWN) -> list[Found]:
    """Return all that can be found with no model, in the text's order. Names and street addresses need one."""
    plain = in_plain_characters(text)
    found = [*online.credentials(text, surroundings), *online.emails(plain), *online.ipv6_addresses(plain)]
    undated = without_dates(plain) if _LONG_NUMBER.search(plain) else ""
    if _LONG_NUMBER.search(undated):
        found += payments.ibans(plain, surroundings)
        found += payments.cards(plain, surroundings)
        found += online.ipv4_addresses(plain, surroundings)
        found += identities.distinctive_ids(plain, surroundings)
        # These go by weaker signs, so they may not take in digits that are already accounted for.
        undated = struck_out(undated, found)
        found += phones(undated, surroundings)
        found += identities.announced_numbers(undated, surroundings)
    return without_overlaps(found) if found else found


def in_plain_characters(text: str) -> str:
    """Return a text of the same length whose digits, spaces and dashes are those of ASCII."""
    if not text.isascii():
        text = _ODD_CHARACTER.sub(lambda match: _plain_character(match[0]), text)
    if "\\" in text or "%20" in text:
        text = _ESCAPED_SPACE.sub(lambda match: " " * len(match[0]), text)
    return text


def _plain_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) in ("Zs", "Cf"):
        return " "
    if unicodedata.category(character) == "Pd" or character == "\u2212":
        return "-"
    return unicodedata.normalize("NFKC", character)


def struck_out(text: str, found: list[Found]) -> str:
    """Return a text of the same length with tildes in place of what was found."""
    if not found:
        return text
    characters = list(text)
    for each in found:
        characters[each.start : each.end] = "~" * (each.end - each.start)
    return "".join(characters)
