"""What a log's columns are to a monitor. Their names decide, unless its config lists the `slices`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from bench_core.schema import Task
from bench_core.schema.logged_chats import LOGGED_TURNS

TIMESTAMP = "timestamp"
_LONGEST_VALUE = 60

_IDENTIFIERS = {"id", "ids", "uuid", "guid", "key", "hash", "email", "phone", "ip", "address", "number", "no", "ref"}
_PEOPLE = {"user", "username", "customer", "client", "account", "member", "patient", "session", "visitor", "name"}
_SYSTEM = {"model", "prompt", "version", "release", "build", "commit", "deploy", "deployment", "variant", "experiment"}
# A worse system causes more thumbs down. Sliced by such a column, its drop would look like a change in the traffic.
_OUTCOMES = {
    *("thumb", "thumbs", "rating", "rated", "stars", "score", "csat", "nps", "feedback", "vote", "liked", "helpful"),
    *("satisfied", "satisfaction", "sentiment", "resolved", "resolution", "escalated", "escalation", "handoff"),
    *("handover", "outcome", "result", "status", "success", "ok", "pass", "passed", "failed", "correct", "flagged"),
    *("fallback", "refused", "error", "latency", "duration", "tokens", "turns", "comment", "note", "notes"),
}
_TIMES = {"timestamp", "time", "date", "datetime", "day", "weekday", "week", "month", "hour", "at"}


@lru_cache(maxsize=4096)
def _words(column: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])", column)) or (column,)


def describes_the_system(column: str) -> bool:
    """Tell whether a column says what answered, as a model's name does. A change in it is no change of traffic."""
    return not _SYSTEM.isdisjoint(_words(column)) and _words(column)[-1] not in _OUTCOMES


def identifies(column: str) -> bool:
    """Tell whether a column names one person or conversation, as `customer_id` does and `customer_tier` does not."""
    words = _words(column)
    return not describes_the_system(column) and (words[-1] in _IDENTIFIERS or _PEOPLE.issuperset(words))


def names_a_person(column: str) -> bool:
    """Tell whether a column says who the customer is, as `user_id` and `email` do, and `order_id` does not."""
    return identifies(column) and not (_PEOPLE - {"session"} | {"email", "phone"}).isdisjoint(_words(column))


@lru_cache(maxsize=4096)
def _is_a_slice(column: str) -> bool:
    words = _words(column)
    return not (identifies(column) or column == LOGGED_TURNS or words[-1] in _TIMES or _OUTCOMES.intersection(words))


def columns_of(task: Task) -> dict[str, str]:
    """Return the conversation's columns that hold one value, as text."""
    named = {"category": None if task.category == "general" else task.category, "subcategory": task.subcategory}
    return {
        column: str(value).lower() if isinstance(value, bool) else str(value)
        for column, value in (named | task.columns).items()
        if isinstance(value, str | int | float)
    }


def slices_of(columns: dict[str, str], wanted: Sequence[str] | None) -> dict[str, str]:
    return {
        column: value
        for column, value in columns.items()
        if (_is_a_slice(column) if wanted is None else column in wanted) and len(value) <= _LONGEST_VALUE
    }
