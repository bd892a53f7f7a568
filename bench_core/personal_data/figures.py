"""The signs that a run of digits is an ordinary figure: a date, a time, an amount or a term of a sum."""

import re

_DATE_OR_TIME = re.compile(
    r"""(?=\d)(?<!\d)(?<!\d[./-])(?:
        (?:19|20)\d\d(?P<a>[./-])(?:0?[1-9]|1[0-2])(?P=a)[0-3]?\d
        | [0-3]?\d(?P<b>[./-])[0-3]?\d(?P=b)(?:19|20)\d\d
        | [0-3]?\d(?P<c>[./])[0-3]?\d(?P=c)\d\d
        | (?:19|20)\d\d[ ]?[/-][ ]?(?:19|20)\d\d
        | [0-2]?\d:[0-5]\d(?::[0-5]\d(?:[.,]\d{1,9})?)?
        | (?<![\d][ ])(?:0[6-9]|1[0-2])[.]?[03]0[ ]?-[ ]?(?:1[2-9]|2[0-3])[.]?[03]0
    )(?![./-]?\d)""",
    re.VERBOSE,
)
_CURRENCIES = "usd|eur|gbp|chf|jpy|cny|inr|brl|rub|idr|vnd|krw|sek|nok|dkk|pln|czk|huf|cad|aud|mxn|rs|rp|kr"
_BEFORE_A_QUANTITY = re.compile(rf"(?i)(?:[$€£¥₹₩₽*×÷^]|\b(?:{_CURRENCIES})\.?|\d ?[=+]|\d>>) ?-?$|\d[.,]$")
_AFTER_A_QUANTITY = re.compile(
    rf"(?i)[.,]\d{{1,2}}(?!\d)|,\d{{3}}(?!\d)| ?(?:[$€£¥₹₩₽%×÷^元円원]|=|\* ?\d"
    rf"|(?:{_CURRENCIES}|dollars?|euros?|pounds?|rupees?|yen|pesos?|cents?|points|bytes|km|kg|ms)\b)"
)
_DECIMAL = re.compile(r"\d+\.\d+(?: [/-] [\d.]+)*")


def without_dates(text: str) -> str:
    """Return a text of the same length in which dates and times are struck out, so that no number takes them in."""
    return _DATE_OR_TIME.sub(lambda match: "~" * len(match[0]), text)


def is_quantity(text: str, start: int, end: int) -> bool:
    """Tell whether the digits have a currency, a unit, decimals or an operator beside them."""
    return bool(
        _DECIMAL.fullmatch(text, start, end)
        or _AFTER_A_QUANTITY.match(text, end)
        or _BEFORE_A_QUANTITY.search(text, max(0, start - 7), start)
    )


def digits_of(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def compact(text: str) -> str:
    """Return an account or identity number without its separators, in lower case."""
    return "".join(filter(str.isalnum, text)).lower()
