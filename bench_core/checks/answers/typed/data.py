"""JSON, compared as data, field by field."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from bench_core.checks.answers.typed.lists import asks_for_order
from bench_core.checks.certainty import guessed, ruled
from bench_core.checks.extract.structured import Data, as_data, data_in
from bench_core.language.folding import fold
from bench_core.schema import FIELD, Score, Task
from bench_core.text import excerpt

MOST_FIELDS = 50
_PROSE_WORDS = 6
Likeness = Literal["equal", "nearly", "doubtful", "different"]
"""`nearly` passes and `doubtful` fails, both as guesses: whether they matter is the task's author's to say.

A difference in case or in an array's order is `nearly`. An extra field, "5" for 5, or other wording in a long text is
`doubtful`.
"""


class Field(NamedTuple):
    path: str
    likeness: Likeness
    problem: str = ""
    expected: bool = True


def is_data(reference: str) -> bool:
    """Tell whether the reference is JSON to compare by field.

    An array of plain values is not: it is a list or a point, and may be answered in words.
    """
    data = as_data(reference)
    return isinstance(data, dict) or (data is not None and any(isinstance(item, dict | list) for item in data))


def score_data(task: Task, output: str, only: Collection[str] = ()) -> Score:
    """Grade the output against the reference that it is nearest to.

    Of several JSON values in it, the last is the answer.
    """
    references = [_picked(data, only) for text in task.accepted if (data := as_data(text)) is not None]
    found = data_in(output)
    if not found:
        score = ruled(False, "Holds no valid JSON.")
        score.flags, score.metrics = ["format_miss"], _metrics([*_fields(references[0], None, "", True)], wrong=True)
        return score
    candidates = [each for each in found if type(each) is type(references[0])] or found
    given = _picked(candidates[-1], only)
    in_order = asks_for_order(task.input_text)
    fields = min(([*_fields(each, given, "", in_order)] for each in references), key=_distance)
    score = _verdict(fields, excerpt(json.dumps(given, sort_keys=True, ensure_ascii=False), 400))
    score.metrics = _metrics(fields)
    return score


def _picked(data: Data, only: Collection[str]) -> Data:
    return {key: value for key, value in data.items() if key in only} if only and isinstance(data, dict) else data


def _distance(fields: list[Field]) -> tuple[int, ...]:
    counts = Counter(field.likeness for field in fields)
    return counts["different"], counts["doubtful"], counts["nearly"]


def _verdict(fields: list[Field], given: str) -> Score:
    def told(likeness: Likeness) -> str:
        problems = [f"{field.path or 'it'} {field.problem}" for field in fields if field.likeness == likeness]
        text = "; ".join(problems[:3])
        if len(problems) > 3:
            text += f"; and {len(problems) - 3:,} more"
        return text

    if different := told("different"):
        return ruled(False, f"Differs: {different}.", given)
    if doubtful := told("doubtful"):
        return guessed(False, f"Differs: {doubtful}.", given)
    if nearly := told("nearly"):
        return guessed(True, f"Equal, except that {nearly}.", given)
    return ruled(True, "Every field is equal.", given)


def _metrics(fields: list[Field], wrong: bool = False) -> dict[str, float]:
    """Return the share that is right of each expected field. The items of an array share one metric."""
    marks: dict[str, list[bool]] = defaultdict(list)
    for field in fields:
        if field.expected:
            marks[field.path].append(field.likeness in ("equal", "nearly") and not wrong)
    shares = {FIELD + path: sum(own) / len(own) for path, own in islice(marks.items(), MOST_FIELDS) if path}
    return shares | {"field_accuracy": sum(map(sum, marks.values())) / max(1, sum(map(len, marks.values())))}


def _fields(wanted: Any, given: Any, path: str, in_order: bool) -> Iterator[Field]:
    if isinstance(wanted, dict) and wanted:
        theirs = given if isinstance(given, dict) else {}
        for key, value in wanted.items():
            inner = f"{path}.{key}".removeprefix(".")
            if key in theirs:
                yield from _fields(value, theirs[key], inner, in_order)
            else:
                yield from _missing(value, inner)
        for key in (key for key in theirs if key not in wanted):
            yield Field(excerpt(f"{path}.{key}".removeprefix("."), 40), "doubtful", "is not expected", expected=False)
    elif isinstance(wanted, list) and wanted and isinstance(given, list):
        yield from _items(wanted, given, path, in_order)
    elif isinstance(wanted, list) and any(isinstance(item, dict) for item in wanted):
        yield from _missing(wanted, path)
    else:
        yield Field(path, _likeness(wanted, given), f"is {_shown(given)}, not {_shown(wanted)}")


def _missing(wanted: Any, path: str) -> Iterator[Field]:
    if isinstance(wanted, dict) and wanted:
        yield from (field for key, value in wanted.items() for field in _missing(value, f"{path}.{key}"))
    elif isinstance(wanted, list) and wanted:
        yield from (field for item in wanted for field in _missing(item, f"{path}[]"))
    else:
        yield Field(path, "doubtful" if wanted is None else "different", "is missing")


def _items(wanted: list[Any], given: list[Any], path: str, in_order: bool) -> Iterator[Field]:
    if in_order:
        places = [place if place < len(given) else None for place in range(len(wanted))]
    else:
        places = _paired_places(wanted, given)
    for item, at in zip(wanted, places, strict=True):
        if at is None:
            yield from _missing(item, f"{path}[]")
        else:
            yield from _fields(item, given[at], f"{path}[]", in_order)
    found = [at for at in places if at is not None]
    if len(given) > len(wanted):
        yield Field(f"{path}[]", "different", f"has {len(given):,} items, not {len(wanted):,}")
    elif found != sorted(found):
        yield Field(path, "nearly", "is in another order", expected=False)


def _paired_places(wanted: list[Any], given: list[Any]) -> list[int | None]:
    """Return, for each wanted item, the place of the given item to compare it with, or None if none is left.

    Equal items are paired first, so that one that is left out does not make all that follow it wrong.
    """
    spare: dict[str, list[int]] = defaultdict(list)
    for place in reversed(range(len(given))):
        spare[_canonical(given[place])].append(place)
    twins = []
    for item in wanted:
        equal = spare[_canonical(item)]
        twins.append(equal.pop() if equal else None)
    rest = iter(sorted(place for own in spare.values() for place in own))
    return [next(rest, None) if twin is None else twin for twin in twins]


def _canonical(value: Any) -> str:
    return fold(json.dumps(value, sort_keys=True, ensure_ascii=False))


def _likeness(wanted: Any, given: Any) -> Likeness:
    if wanted == given and isinstance(wanted, bool) == isinstance(given, bool):
        return "equal"
    ours, theirs = (fold(each if isinstance(each, str) else json.dumps(each)).split() for each in (wanted, given))
    both_text = isinstance(wanted, str) and isinstance(given, str)
    if ours == theirs:
        return "nearly" if both_text else "doubtful"
    return "doubtful" if both_text and len(ours) >= _PROSE_WORDS else "different"


def _shown(value: Any) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False), 40)
