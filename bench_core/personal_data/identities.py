"""National ids, and the bank accounts that are no IBANs."""

import re
from collections.abc import Iterator
from importlib import import_module

from bench_core.personal_data.cues import Surroundings, cue_for
from bench_core.personal_data.figures import compact, digits_of, is_quantity
from bench_core.personal_data.found import Found, Kind

# The forms that give an id away with no word before it, each with the module of python-stdnum that validates it.
# An id that is plain digits needs such a word, as one order number in ten would pass its check digit.
_FORMS: tuple[tuple[str, str | None], ...] = (
    (r"\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}", "us.ssn"),
    (r"9\d\d-\d\d-\d{4}", "us.itin"),
    (r"\d{3}-\d{3}-\d{3}", "ca.sin"),
    (r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]", None),  # British National Insurance
    (r"\d{7}[A-W][A-IW]?", "ie.pps"),
    (r"[12] ?\d\d ?\d\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d", "fr.nir"),
    (r"\d\d\.?\d{3}\.?\d{3}-?[A-Za-z]", "es.dni"),
    (r"[XYZ]-?\d{7}-?[A-Z]", "es.nie"),
    (r"[A-Za-z]{6}\d\d[A-Za-z]\d\d[A-Za-z]\d{3}[A-Za-z]", "it.codicefiscale"),
    (r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d", "be.nn"),
    (r"756\.?\d{4}\.?\d{4}\.?\d\d", "ch.ssn"),
    (r"(?:19|20)?\d{6}[-+]\d{4}", "se.personnummer"),
    (r"\d{6}-\d{4}", "dk.cpr"),
    (r"\d{6}[-+A-FU-Y]\d{3}[\dA-Y]", "fi.hetu"),
    (r"\d{6}/\d{4}", "cz.rc"),
    (r"\d{3}\.\d{3}\.\d{3}-\d\d", "br.cpf"),
    (r"\d\d?\.\d{3}\.\d{3}-[\dkK]", "cl.rut"),
    (r"2[0347]-\d{8}-\d", "ar.cuit"),
    (r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d", "mx.curp"),
    (r"[2-9]\d{3} \d{4} \d{4}", "in_.aadhaar"),
    (r"[A-Z]{3}P[A-Z]\d{4}[A-Z]", "in_.pan"),
    (r"\d{5}-\d{7}-\d", "pk.cnic"),
    (r"\d{6}(?:19|20)\d{9}[\dXx]", "cn.ric"),
    (r"\d{6}-[1-8]\d{6}", "kr.rrn"),
    (r"\d{6}-\d\d-\d{4}", "my.nric"),
    (r"\d-\d{4}-\d{5}-\d\d-\d", "th.pin"),
    (r"[STFG]\d{7}[A-Z]", None),  # Singapore's NRIC
    (r"784-(?:19|20)\d\d-\d{7}-\d", None),  # Emirates ID
)
_VALIDATED = [(re.compile(form), module) for form, module in _FORMS]
_ANY_FORM = re.compile(
    r"(?<![A-Za-z0-9])(?=[A-Za-z]{0,6}[ -]?\d)(?<![A-Z0-9][./-])(?<!\d{3} )"
    rf"(?:{'|'.join(form for form, _ in _FORMS)})(?![A-Za-z0-9]|[./-]\d| \d{{4}})"
)

_PART = r"[A-Za-z]{0,8}\d[A-Za-z0-9]{0,34}"
# Parts that are joined by spaces are short. After a long one, a space starts another number.
_CODE = re.compile(rf"(?<![A-Za-z0-9]){_PART}(?:(?:[./-]|(?<![A-Za-z0-9]{{8}}) (?=\d)){_PART}){{0,8}}(?![A-Za-z0-9])")
_FEWEST_DIGITS = 6
_FEWEST_DIGITS_IN_AN_ID = 5
_FEWEST_DIGITS_NEAR_A_CUE = 8


def distinctive_ids(text: str, surroundings: Surroundings) -> Iterator[Found]:
    for match in _ANY_FORM.finditer(text):
        if not _is_valid(match[0]) or is_quantity(text, *match.span()):
            continue
        cue = cue_for(text, match.start(), surroundings)
        if not cue.labels("ordinary", "phone", "contact", "bank", "card"):
            yield Found(*match.span(), "id", compact(match[0]))


def _is_valid(number: str) -> bool:
    for form, module in _VALIDATED:
        if form.fullmatch(number):
            if module is None:
                return True
            written = number.replace(" ", "-") if module == "us.ssn" else number
            if import_module(f"stdnum.{module}").is_valid(written):
                return True
    return False


def announced_numbers(text: str, surroundings: Surroundings) -> Iterator[Found]:
    """Yield whatever the words before it call an account or an id, in any country's form."""
    for match in _CODE.finditer(text):
        digits = len(digits_of(match[0]))
        if digits < _FEWEST_DIGITS_IN_AN_ID:
            continue
        cue = cue_for(text, match.start(), surroundings)
        kind: Kind
        if cue.kind == "id" and (cue.is_label or digits >= _FEWEST_DIGITS_NEAR_A_CUE):
            kind = "id"
        elif cue.labels("bank") and digits >= _FEWEST_DIGITS:
            kind = "bank"
        else:
            continue
        if not is_quantity(text, *match.span()):
            yield Found(*match.span(), kind, compact(match[0]))
