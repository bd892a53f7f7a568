"""When each row of a log happened, however its export spells a time."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from dateutil import parser

from bench_core.config.monitors import DateOrder
from bench_core.errors import InputError
from bench_core.tasks.files import cells
from bench_core.text import excerpt

NAMES = (
    *("timestamp", "created_at", "start_time", "started_at", "datetime", "time_stamp", "event_time", "logged_at"),
    *("request_time", "created", "created_time", "ts", "date", "day", "time"),
)
_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2\d{2,4}\b")
_YEAR_FIRST = re.compile(r"\d{4}")
_YEARS = range(2000, 2200)
_LATEST_SECOND = 7e9
_MOST_AHEAD = timedelta(days=1)
"""A time may seem this far in the future, because its timezone is not given or a clock is a little fast."""
_ZONE_HOURS = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
"""The abbreviations that logs use for one zone alone. Others, such as CST and IST, stand for several."""


class Moment(NamedTuple):
    when: datetime
    """It has no timezone if the log gave none."""
    is_exact: bool
    """It has a time of day, and not a date alone."""


def day_comes_first(values: Sequence[Any], stated: DateOrder | None = None) -> bool:
    """Tell from a whole column whether 03/04/2026 is the third of April. Raise InputError if it could be either."""
    if stated:
        return stated == "day-first"
    found = [match for value in values if isinstance(value, str) and (match := _DAY_AND_MONTH.match(value.strip()))]
    if not found or any(int(match[3]) > 12 for match in found):
        return False
    if any(int(match[1]) > 12 or match[2] == "." for match in found):
        return True
    if unclear := next((match for match in found if int(match[1]) != int(match[3])), None):
        raise InputError(
            f"'{unclear[0]}' could have the day or the month first. Say which with --date-order day-first or "
            "month-first, with `date_order` in the monitor's config, or under 'Order of dates' in the app."
        )
    return False


def read_moment(value: Any, day_first: bool) -> Moment:
    written = cells.text(value)
    try:
        # The parser would also apply `day_first` to 2026/03/04.
        when = _parsed(written, day_first and not _YEAR_FIRST.match(written))
    except (ValueError, OverflowError):
        when = None
    if when is None or when.year not in _YEARS:
        raise InputError(f"'{excerpt(written, 40)}' is not a time. Write it as 2026-03-04T15:30:00Z, or in Unix time.")
    numbers = _DAY_AND_MONTH.match(written)
    if numbers and int(numbers[1]) != (when.day if day_first else when.month):
        # Where the order does not fit, the parser quietly tries the other one.
        first = "day" if day_first else "month"
        raise InputError(
            f"'{numbers[0]}' does not have the {first} first, which is the order that this log is read in."
        )
    if when.replace(tzinfo=when.tzinfo or UTC) > datetime.now(UTC) + _MOST_AHEAD:
        raise InputError(f"'{excerpt(written, 40)}' is in the future. Correct it, or the clock that wrote it.")
    return Moment(when, when.time() != datetime.min.time())


def _parsed(written: str, day_first: bool) -> datetime | None:
    if _NUMBER.fullmatch(written):
        seconds = float(written)
        while seconds > _LATEST_SECOND:  # It is in milliseconds, microseconds or nanoseconds.
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        # The parser takes what a text lacks from its default, so a whole date is one that no default changes.
        first, second = (
            parser.parse(
                written, default=datetime.combine(default, datetime.min.time()), dayfirst=day_first, tzinfos=_offset
            )
            for default in (date(2001, 1, 1), date(2002, 3, 3))
        )
        return first if first == second else None


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """Return a zone's offset in seconds. Left to itself, the parser would ignore a zone that it does not know."""
    if zone is None or seconds is not None:
        return seconds
    if zone not in _ZONE_HOURS:
        raise ValueError(zone)
    return _ZONE_HOURS[zone] * 3600
