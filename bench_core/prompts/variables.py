"""A row's variables: all that a prompt may use of a task. What is expected is never among them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from bench_core.schema import Chunk, Task, digest
from bench_core.schema.origin import WRITTEN_FROM

BUILT_IN = ("question", "input_text", "context", "choices", "turn")
"""Every task has these. They are in its content key, so they are never what tells two tasks apart."""
_NOT_IN_A_NAME = re.compile(r"\W+")


class Passages(list[dict[str, Any]]):
    """A list to loop over, and text where it is written whole."""

    def __str__(self) -> str:
        return "\n\n".join(chunk["content"] for chunk in self)


class Choices(list[str]):
    def __str__(self) -> str:
        return "\n".join(f"{letter}. {text}" for letter, text in zip(ascii_uppercase, self, strict=False))


def passages(chunks: Sequence[Chunk]) -> Passages:
    return Passages(chunk.model_dump(exclude_none=True) for chunk in chunks)


@lru_cache(maxsize=4096)
def _names(column: str) -> tuple[str, ...]:
    """`Customer Plan` is `customer_plan`, and `Plan` is both `Plan` and `plan`."""
    spelt = _NOT_IN_A_NAME.sub("_", column).strip("_")
    return tuple(name for name in dict.fromkeys([spelt, spelt.lower()]) if name and name != column)


def _named(columns: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for column, value in columns.items():
        yield from ((name, value) for name in _names(column))
    yield from ((column, value) for column, value in columns.items() if column.isidentifier())


def column_variables(task: Task) -> dict[str, Any]:
    """The user's own columns, and the settings that say how to answer, such as `tone`. A blank cell is absent."""
    own = {"task_id": task.task_id, "category": task.category, "subcategory": task.subcategory}
    shown = {key: task.metadata[key] for key in _ASKED_FOR if key in task.metadata}
    columns = task.columns | shown
    columns.pop(WRITTEN_FROM, None)
    return {name: value for name, value in own.items() if value} | dict(_named(columns))


_ASKED_FOR = ("tone", "audience", "role", "min_words", "max_words", "cluster")


def variables(task: Task, question: str, turn: int = 1) -> dict[str, Any]:
    given = (question, question, passages(task.context), Choices(task.settings.choices), turn)
    return column_variables(task) | dict(zip(BUILT_IN, given, strict=True))


def variable_marks(task: Task, names: Iterable[str]) -> dict[str, str]:
    """A short fingerprint of each of these variables. A spreadsheet's "5" and JSON's 5 have the same."""
    given = column_variables(task)
    values = {name: given.get(name, "") for name in names}
    return {name: digest(v if isinstance(v, dict | list) else as_text(v))[:12] for name, v in values.items()}


def as_text(value: Any) -> str:
    """A value as a prompt shows it: lists, mappings and truth values as JSON."""
    if isinstance(value, bool) or type(value) in (dict, list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
