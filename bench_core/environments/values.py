"""Compare JSON values with expected ones, which may hold matchers at any depth.

{"$any_of": [a, b]}     one of these
{"$contains": "text"}   a string that holds this text
{"$any": true}          any value that is present
{"$optional": true}     beside any of the above: the key may also be left out
"""

import json
import math
from collections.abc import Callable
from typing import Any

from bench_core.errors import InputError, suggest
from bench_core.language.folding import fold
from bench_core.text import excerpt

MATCHERS = ("$any_of", "$contains", "$any", "$optional")
MAX_DEPTH = 40
MAX_ARGUMENT_CHARACTERS = 200_000


def plain(text: str) -> str:
    """A string without its case, accents and spacing."""
    return " ".join(fold(text).split())


def is_matcher(value: Any) -> bool:
    return isinstance(value, dict) and any(key in value for key in MATCHERS)


def is_optional(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.get("$optional"))


def matches(expected: Any, actual: Any, normalise: Callable[[str], str] = plain) -> bool:
    """Lists match in order, 2 matches 2.0, and a string, a number and a boolean never match one another."""
    if is_matcher(expected):
        if "$any_of" in expected:
            return any(matches(option, actual, normalise) for option in expected["$any_of"])
        if "$contains" in expected:
            return isinstance(actual, str) and plain(expected["$contains"]) in plain(actual)
        return True
    if isinstance(expected, dict):
        return isinstance(actual, dict) and not mismatched_keys(expected, actual, normalise)
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(expected) == len(actual)
            and all(matches(wanted, given, normalise) for wanted, given in zip(expected, actual, strict=True))
        )
    if isinstance(expected, str):
        return isinstance(actual, str) and (expected == actual or normalise(expected) == normalise(actual))
    if isinstance(expected, bool) or isinstance(actual, bool):
        return expected is actual
    if isinstance(expected, float) and isinstance(actual, float):
        return math.isclose(expected, actual, rel_tol=1e-12)
    return bool(expected == actual)


def mismatched_keys(expected: dict[str, Any], actual: dict[str, Any], normalise: Callable[[str], str]) -> list[str]:
    """The keys that are missing, wrong or not expected. An optional key that is null counts as left out."""
    wrong = [key for key, wanted in expected.items() if not _key_matches(wanted, actual, key, normalise)]
    return wrong + [key for key in actual if key not in expected]


def _key_matches(wanted: Any, actual: dict[str, Any], key: str, normalise: Callable[[str], str]) -> bool:
    if actual.get(key) is None and is_optional(wanted):
        return True
    return key in actual and matches(wanted, actual[key], normalise)


def fits(pattern: dict[str, Any], actual: dict[str, Any]) -> bool:
    """Like `matches`, but keys that the pattern does not name are ignored, at any depth."""
    return all(
        isinstance(actual.get(key), dict) and fits(wanted, actual[key])
        if isinstance(wanted, dict) and not is_matcher(wanted)
        else _key_matches(wanted, actual, key, plain)
        for key, wanted in pattern.items()
    )


def example(expected: Any, required: tuple[str, ...] = ()) -> Any:
    """One value that matches. Optional keys are left out unless they are `required`."""
    if is_matcher(expected):
        options = expected.get("$any_of", [expected.get("$contains", "as requested")])
        return example(options[0]) if options else None
    if isinstance(expected, dict):
        return {key: example(value) for key, value in expected.items() if key in required or not is_optional(value)}
    return [example(item) for item in expected] if isinstance(expected, list) else expected


def check_matchers(expected: Any) -> None:
    """Refuse a misspelt or ill-formed matcher, which would otherwise fail every answer."""
    if isinstance(expected, dict):
        for key in expected:
            if key not in MATCHERS and (is_matcher(expected) or str(key).lower().startswith(("$any", "$opt"))):
                raise InputError(f"'{key}' is not a matcher. {suggest(str(key), MATCHERS)}")
        if not isinstance(expected.get("$any_of", []), list) or not isinstance(expected.get("$contains", ""), str):
            raise InputError("$any_of takes a list, and $contains a string")
    for child in _children(expected):
        check_matchers(child)


def parse_arguments(arguments: dict[str, Any] | str) -> dict[str, Any] | None:
    """A call's arguments as an object, or None if they are malformed. A blank string means no arguments."""
    value: Any = arguments
    if isinstance(arguments, str):
        if len(arguments) > MAX_ARGUMENT_CHARACTERS:
            return None
        try:
            value = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) and _is_storable(value, MAX_DEPTH) else None


def _is_storable(value: Any, depth: int) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, str):
        # A JSON escape can spell half of a surrogate pair, which UTF-8 cannot hold.
        return value.isascii() or value.encode(errors="replace").decode() == value
    keys = list(value) if isinstance(value, dict) else []
    return depth > 0 and all(_is_storable(child, depth - 1) for child in keys + _children(value))


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def show(value: Any, limit: int = 60) -> str:
    """A value, or what a matcher accepts, in a few words."""
    if not is_matcher(value):
        return excerpt(json.dumps(value, ensure_ascii=False, default=str), limit)
    if "$any_of" in value:
        return excerpt(" or ".join(show(option) for option in value["$any_of"]), limit) or "no value"
    return f"text with {show(value['$contains'])}" if "$contains" in value else "any value"
