"""The part of a row that a system wrote, as a RecordedOutput."""

import re
from collections.abc import Callable
from typing import Any

from bench_core.errors import InputError
from bench_core.safe_yaml import typed
from bench_core.schema import Message, RecordedOutput, Response, Task, text_of
from bench_core.schema.exchange import Simulation
from bench_core.schema.logged_chats import LOGGED_TURNS, exchanges, turns_in
from bench_core.tasks.files import cells, structures
from bench_core.tasks.files.columns import Layout
from bench_core.tasks.files.marks import Marks
from bench_core.tasks.files.table import Row
from bench_core.tasks.files.task_rows import read_cell

_NO_ERROR = re.compile(
    r"(?:no?|f|false|falsch|faux|falso|nein|non|não|0|0[.,]0|ok|success|nil|undefined|\[\]|\{\}|no errors?)\.?",
    re.IGNORECASE,
)


def _action(value: Any) -> dict[str, Any]:
    parsed = typed(cells.structure(value))
    return parsed if isinstance(parsed, dict) else {"action_type": cells.name(value)}


def _error(value: Any) -> str | None:
    """The column holds a message, or says yes or no. "Failed" is a no elsewhere, but here it is a fault."""
    said = cells.text(value)
    return None if _NO_ERROR.fullmatch(said) else said


_READERS: dict[str, Callable[[Any], Any]] = {
    "actual_output": structures.message_text,
    "reasoning": structures.message_text,
    "model_name": cells.name,
    "repeat": cells.whole_number,
    "tool_calls": structures.calls,
    "retrieved": structures.retrieved,
    "citations": cells.texts,
    "action": _action,
    "trace": structures.messages,
    "finish_reason": lambda value: cells.name(value).lower(),
    "latency_ms": cells.number,
    "cost": cells.number,
    "input_tokens": cells.whole_number,
    "cached_tokens": cells.whole_number,
    "output_tokens": cells.whole_number,
    "error": _error,
}
_FREE_TEXT = ("actual_output", "model_name", "action")


def output_reader(layout: Layout, default_model: str, marks: Marks) -> Callable[[Row, Task], RecordedOutput]:
    """A function that reads the outputs of one table. A blank output is an empty answer, not a missing row.

    Where the table records tokens or finish reasons, a blank output that has neither is the provider's fault.
    """
    columns = [
        (column, name, _READERS[name], cells.is_blank if name in _FREE_TEXT else cells.is_missing)
        for column, name in layout.fields.items()
        if name in _READERS
    ]
    model_column, label_column = layout.column("model_name"), layout.column("label")
    tells_endings = layout.column("finish_reason") or layout.column("output_tokens")

    def read(row: Row, task: Task) -> RecordedOutput:
        fields = {
            name: read_cell(column, row[column], reader)
            for column, name, reader, is_absent in columns
            if not is_absent(row.get(column))
        }
        if model_column and "model_name" not in fields:
            raise InputError(f"the model's name ('{model_column}') is empty.")
        model_name, repeat = fields.pop("model_name", default_model), fields.pop("repeat", 0)
        label = marks.verdict(row.get(label_column)) if label_column else None
        text = fields.pop("actual_output", "")
        if "trace" in fields:
            fields |= _from_trace(task, fields["trace"])
            text = text or _last_words(fields["trace"])
        if LOGGED_TURNS in row and task.messages:
            fields["earlier_replies"] = [Response(text=reply) for _, reply in exchanges(task.messages)[:-1]]
        response = Response(text=text, **fields)
        if tells_endings and response.is_void and response.error is None:
            response = response.model_copy(update={"error": "the output is empty, with no tokens and no finish reason"})
        return RecordedOutput(task, model_name, response, repeat, label)

    return read


def _from_trace(task: Task, whole: list[Message]) -> dict[str, Any]:
    """Return the fields of a Response that a recorded trace gives: the trace itself, and a conversation's turns."""
    trace = _after_prompt(whole)
    if not task.has_several_turns:
        return {"trace": trace}
    later_turns, replies = turns_in(trace)
    if not later_turns and not task.customer:  # The trace has the system's side alone.
        replies = [text_of(message.get("content")) for message in trace if message["role"] == "assistant"]
    if task.customer:
        opening = [text_of(each.get("content")) for each in whole[: len(whole) - len(trace)] if each["role"] == "user"]
        said = (
            [*opening[-1:], *later_turns] if task.customer_speaks_first else later_turns[max(len(task.turns) - 1, 0) :]
        )
        earlier = [Response(text=reply) for reply in replies[:-1]]
        return {"trace": trace, "earlier_replies": earlier, "customer": Simulation(said=said)}
    last_replies = replies[-len(task.turns) : -1] if len(replies) >= len(task.turns) else []
    return {"trace": trace, "earlier_replies": [Response(text=reply) for reply in last_replies]}


def _after_prompt(messages: list[Message]) -> list[Message]:
    first_reply = (
        index for index, message in enumerate(messages) if message["role"] not in ("system", "developer", "user")
    )
    return messages[next(first_reply, len(messages)) :]


def _last_words(trace: list[Message]) -> str:
    replies = (message.get("content") for message in reversed(trace) if message["role"] == "assistant")
    return structures.message_text(next(filter(None, replies), ""))
