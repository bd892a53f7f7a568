"""A day's figures. They are sums, so a conversation is added or taken out without reading the others again."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from bench_core.analysis.monitor.fields import columns_of, describes_the_system, slices_of
from bench_core.analysis.trust.grader_error import NONE, UNKNOWN, ErrorRates, error_rates
from bench_core.schema import DEFAULT_CHECK, UNSURE, Response, Result, Task, Verdict, digest, text_of
from bench_core.schema.verdicts import WHOLE_RESULT

NO_ERROR = "(no error)"
"""The series of the conversations that ended without a provider's error. Every conversation counts in it."""
LABELS = "(labels in the log)"
SAMPLED = "sampled"
"""The flag of a verdict that the judge gives on its sample alone, and that so stands for other conversations too."""
SYSTEM_PROMPT = "system prompt"
MOST_VALUES = 100
"""A column with more values than this in one day names conversations, and does not group them."""
_MOST_FIELDS = 20
_MOST_SERIES = 40
_FEWEST_KEPT = 5
_LATENCY_STEP = 1.05
_FILLED_IN = re.compile(r"\S*\d\S*|\[[^\]]*\]|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b", re.IGNORECASE)

Tally = list[float]
"""The number of verdicts, their weight, the weight of the passes, and the sum of the squared weights."""


class Conversation(NamedTuple):
    task: Task
    response: Response
    result: Result
    label: bool | None
    weight: float
    """How many conversations its sampled verdicts stand for."""


class Series(BaseModel):
    """One version of one check, or of the whole result, on one day."""

    check: str
    tally: Tally = [0, 0, 0, 0]
    is_watched: bool = False
    """The whole result is not watched where one check decides it, as that would give each alert twice."""
    is_judged: bool = False
    may_pass: float = 0
    may_fail: float = 0
    """These two are the weights of the fails and of the passes that the grader may have got wrong."""


class DayFigures(BaseModel):
    conversations: int = 0
    cost: float = 0
    with_cost: int = 0
    latencies: dict[int, int] = {}
    """A histogram, in steps of 5%."""
    systems: dict[str, dict[str, int]] = {}
    """How many conversations each model, prompt and version had, by column."""
    series: dict[str, Series] = {}

    def latency_ms(self, quantile: float) -> float | None:
        left = quantile * sum(self.latencies.values())
        for step, count in sorted(self.latencies.items()):
            left -= count
            if left <= 0:
                return float(f"{_LATENCY_STEP**step:.3g}")
        return None


class DaySlices(BaseModel):
    tallies: dict[str, dict[str, dict[str, Tally]]] = {}
    """By series, column and value."""
    crowded: list[str] = []
    """The columns that have had too many values."""

    def keeping(self, is_kept: Callable[[str, str], bool]) -> "DaySlices":
        """Return a copy with those slices alone whose column and value `is_kept` accepts."""
        tallies = {
            key: {
                field: {value: tally for value, tally in values.items() if is_kept(field, value)}
                for field, values in fields.items()
            }
            for key, fields in self.tallies.items()
        }
        return DaySlices(tallies=tallies, crowded=self.crowded)

    def without_rare_values(self) -> "DaySlices":
        """Return what may outlive the conversations: a value that few of them share could be somebody's own words."""
        everyone = self.tallies.get(NO_ERROR, {})
        return self.keeping(lambda field, value: everyone.get(field, {}).get(value, [0])[0] >= _FEWEST_KEPT)


class _Count(NamedTuple):
    key: str
    check: str
    passed: bool
    is_watched: bool = True
    is_judged: bool = False
    error: ErrorRates = NONE


def series_key(verdict: Verdict) -> str:
    return f"{verdict.check}|{verdict.version}|{verdict.threshold}"


def whole_key(result: Result) -> str:
    return f"{WHOLE_RESULT}|{result.scorer_version}|{result.threshold}"


def count_in(
    figures: DayFigures,
    slices: DaySlices,
    conversations: Sequence[Conversation],
    wanted_slices: Sequence[str] | None,
    sign: int = 1,
) -> None:
    """Add graded conversations to a day's figures, or with a `sign` of -1 take them out again."""
    for conversation in conversations:
        columns = columns_of(conversation.task)
        _count_usage(figures, conversation, columns, sign)
        own = [pair for pair in slices_of(columns, wanted_slices).items() if pair[0] not in slices.crowded]
        for count in _counts(conversation):
            weight = conversation.weight if count.is_judged else 1.0
            has_room = count.key in figures.series or (sign > 0 and len(figures.series) < _MOST_SERIES)
            if not (weight and has_room):
                continue
            step = (sign, sign * weight, sign * weight * count.passed, sign * weight**2)
            _count_series(figures, count, step)
            if count.is_watched:
                _count_slices(slices.tallies.setdefault(count.key, {}), own, step)
    _drop_crowded_fields(slices)
    for key in [key for key, series in figures.series.items() if series.tally[0] <= 0]:
        del figures.series[key]
        slices.tallies.pop(key, None)


def _counts(conversation: Conversation) -> Iterator[_Count]:
    task, result = conversation.task, conversation.result
    yield _Count(NO_ERROR, NO_ERROR, conversation.response.fault is None)
    if conversation.label is not None:
        yield _Count(LABELS, LABELS, conversation.label)
    if result.passed is not None:
        is_judged = any(SAMPLED in result.checks[name].flags for name in result.required)
        error = _error(task, result, result.scorer_version, result.by_checks)
        yield _Count(whole_key(result), WHOLE_RESULT, result.passed, len(result.required) > 1, is_judged, error)
    for name, verdict in result.checks.items():
        if verdict.passed is not None:
            error = _error(task, verdict, verdict.version, name != DEFAULT_CHECK)
            yield _Count(series_key(verdict), name, verdict.passed, True, SAMPLED in verdict.flags, error)


def _error(task: Task, graded: Result | Verdict, version: str, is_own_check: bool) -> ErrorRates:
    if "judged" in graded.flags and not is_own_check:
        return UNKNOWN
    return error_rates(task.capability, version, graded.method, graded.by_rule, UNSURE in graded.flags)


def _count_series(figures: DayFigures, count: _Count, step: Sequence[float]) -> None:
    if count.key not in figures.series:
        figures.series[count.key] = Series(check=count.check, is_watched=count.is_watched, is_judged=count.is_judged)
    series = figures.series[count.key]
    _add(series.tally, step)
    if count.error is not NONE:
        series.may_fail += step[2] * count.error.of_passes
        series.may_pass += (step[1] - step[2]) * count.error.of_fails


def _count_slices(fields: dict[str, dict[str, Tally]], own: Sequence[tuple[str, str]], step: Sequence[float]) -> None:
    for field, value in own:
        if field not in fields and len(fields) >= _MOST_FIELDS:
            continue
        values = fields.setdefault(field, {})
        tally = values.setdefault(value, [0, 0, 0, 0])
        _add(tally, step)
        if tally[0] <= 0:
            del values[value]


def _add(tally: Tally, step: Sequence[float]) -> None:
    for place, amount in enumerate(step):
        tally[place] += amount


def _drop_crowded_fields(slices: DaySlices) -> None:
    crowded = [field for field, values in slices.tallies.get(NO_ERROR, {}).items() if len(values) > MOST_VALUES]
    slices.crowded += crowded
    for fields in slices.tallies.values():
        for field in crowded:
            fields.pop(field, None)


def _count_usage(figures: DayFigures, conversation: Conversation, columns: dict[str, str], sign: int) -> None:
    response = conversation.response
    figures.conversations += sign
    if response.cost is not None:
        figures.cost += sign * response.cost
        figures.with_cost += sign
    if response.latency_ms is not None:
        step = round(math.log(max(response.latency_ms, 1), _LATENCY_STEP))
        figures.latencies[step] = figures.latencies.get(step, 0) + sign
    systems = slices_of(columns, [column for column in columns if describes_the_system(column)])
    for column, value in (systems | _prompt_mark(conversation.task)).items():
        counts = figures.systems.setdefault(column, {})
        if value in counts or (sign > 0 and len(counts) < MOST_VALUES):
            counts[value] = counts.get(value, 0) + sign
            if counts[value] <= 0:
                del counts[value]


def _prompt_mark(task: Task) -> dict[str, str]:
    """Fingerprint the system prompt without its dates, numbers and placeholders, which a template fills in."""
    if not task.messages or task.messages[0]["role"] not in ("system", "developer"):
        return {}
    return {SYSTEM_PROMPT: digest(_FILLED_IN.sub("", text_of(task.messages[0].get("content"))))[:6]}
