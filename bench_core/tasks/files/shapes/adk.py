"""The eval sets and test files of Google's Agent Development Kit.

A case's session state is not sent to the system.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench_core.errors import InputError
from bench_core.schema import Message
from bench_core.tasks.files import cells
from bench_core.tasks.files.shapes.exchanges import known_values
from bench_core.tasks.files.shapes.rewriting import filled, first_value, named, rewritten, value_of, without
from bench_core.tasks.files.table import Row, Table

_TOOLS_NOTE = (
    " Tasks that expect tools are graded by their calls. The file defines no tools, so the system needs its own."
)


@dataclass(frozen=True, slots=True)
class _Turn:
    question: str
    reference: str
    calls: list[dict[str, Any]]

    @property
    def columns(self) -> Row:
        task: Row = {"input_text": self.question, "expected_output": self.reference}
        return task | ({"capability": "tool_use", "expected_calls": self.calls} if self.calls else {})


def eval_sets(table: Table, outputs: bool) -> Table | None:
    older = first_value(table, "data")
    is_older = isinstance(older, list) and bool(older) and value_of(older[0], "query") and "name" in table.columns
    if not is_older and not (
        named(table.columns, "eval_id") and named(table.columns, "conversation", "conversation_scenario")
    ):
        return None

    def rows(case: Row) -> Iterator[Row]:
        if is_older:
            return _tasks(case["name"], [_older_turn(each) for each in value_of(case, "data")])
        invocations = value_of(case, "conversation")
        if not invocations:
            raise InputError("the case has no conversation. A scenario for a simulated user cannot be read; remove it.")
        rubrics = [rubric for each in (case, *invocations) for rubric in value_of(each, "rubrics") or []]
        checks = [
            {"type": "rubric", "value": value_of(value_of(each, "rubric_content"), "text_property"), "additional": True}
            for each in value_of(case, "rubrics") or []
        ]
        if len(rubrics) > len(checks):
            raise InputError("a rubric of one invocation has no counterpart. Move it to the case's rubrics.")
        tasks = _tasks(value_of(case, "eval_id"), list(map(_turn, invocations)))
        return (task | ({"checks": checks} if checks else {}) for task in tasks)

    plain = rewritten(table, rows, "Read as an eval set of Google ADK. Its session state is not sent.")
    if "expected_calls" in plain.columns:
        plain.notes[-1] += _TOOLS_NOTE
    return plain


def older_tests(table: Table, outputs: bool) -> Table | None:
    column = named(table.columns, "expected_tool_use")
    if column is None or all(value in ([], "[]") for value in filled(table, column)):
        return None

    def rows(row: Row) -> list[Row]:
        calls = _older_calls(row)
        plain = without(row, column, named(row, "expected_intermediate_agent_responses"))
        return [plain | ({"capability": "tool_use", "expected_calls": calls} if calls else {})]

    return rewritten(table, rows, f"Read as a test file of Google ADK: each query is a task.{_TOOLS_NOTE}")


def _tasks(case_id: Any, turns: list[_Turn]) -> Iterator[Row]:
    """A longer case with tools is a task for each turn, as each turn has expected calls of its own."""
    if len(turns) == 1:
        yield {"task_id": case_id} | turns[0].columns
    elif not any(turn.calls for turn in turns):
        yield {"task_id": case_id, "turns": [{"user": turn.question, "expected": turn.reference} for turn in turns]}
    else:
        history: list[Message] = []
        for number, turn in enumerate(turns, 1):
            names = {"task_id": f"{case_id}/{number}", "cluster": case_id, "history": history or None}
            yield known_values(names) | turn.columns
            reply = {"role": "assistant", "content": turn.reference}
            history = [*history, {"role": "user", "content": turn.question}, reply]


def _turn(invocation: dict[str, Any]) -> _Turn:
    steps = value_of(invocation, "intermediate_data")
    events = value_of(steps, "invocation_events") or []
    parts = [part for event in events for part in value_of(event.get("content"), "parts") or []]
    uses = value_of(steps, "tool_uses") or list(filter(None, (value_of(part, "function_call") for part in parts)))
    return _Turn(
        _text(value_of(invocation, "user_content")),
        _text(value_of(invocation, "final_response")),
        [{"name": use["name"], "arguments": use.get("args")} for use in uses],
    )


def _text(content: Any) -> str:
    parts = value_of(content, "parts") or []
    return "\n".join(part["text"] for part in parts if part.get("text") and not part.get("thought"))


def _older_turn(row: Row) -> _Turn:
    return _Turn(cells.text(row["query"]), cells.text(row.get("reference")), _older_calls(row))


def _older_calls(row: Row) -> list[dict[str, Any]]:
    uses = value_of(row, "expected_tool_use") or []
    listed = uses if isinstance(uses, list) else cells.texts(uses)
    if not all(isinstance(use, dict) for use in listed):
        raise InputError(
            'expected_tool_use must be a list such as [{"tool_name": "find", "tool_input": {}}]. '
            "To keep the column as a label, add --map expected_tool_use=slice."
        )
    return [
        {"name": value_of(use, "tool_name", "name"), "arguments": value_of(use, "tool_input", "args")} for use in listed
    ]
