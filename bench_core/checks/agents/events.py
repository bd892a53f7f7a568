"""A conversation as one sequence of what the user said, what the agent said, and the calls that it made."""

from typing import Any, Literal, NamedTuple

from bench_core.checks.tool_use.attempt import calls_in, under_offered_name, words_in
from bench_core.checks.tool_use.expectations import offered_tools
from bench_core.checks.whole_chats import whole_trace
from bench_core.environments.values import parse_arguments
from bench_core.errors import InputError
from bench_core.schema import Message, Response, Task
from bench_core.schema.logged_chats import LOGGED_TURNS
from bench_core.targets.history import after_the_question


class Event(NamedTuple):
    kind: Literal["user", "agent", "call"]
    text: str
    """What was said, or the name of the tool."""
    arguments: dict[str, Any] = {}
    is_given: bool = False
    """It is part of the history that the task begins with, and so not the doing of the system under test."""


def events_of(task: Task, response: Response) -> list[Event]:
    tools, history = offered_tools(task), task.script()[0]
    events = []
    for place, message in enumerate([*history, *_after_the_history(task, response)]):
        is_given = place < len(history) and LOGGED_TURNS not in task.metadata
        role, text = message.get("role"), words_in(message)
        if text and role in ("user", "assistant"):
            events.append(Event("user" if role == "user" else "agent", text, {}, is_given))
        for call in calls_in(message):
            name = under_offered_name(call, tools).name
            events.append(Event("call", name, parse_arguments(call.arguments) or {}, is_given))
    return events


def _after_the_history(task: Task, response: Response) -> list[Message]:
    if whole := whole_trace(task, response):
        return whole
    turns = task.played(response).script()[1]
    replies = [*response.earlier_replies[: len(turns) - 1], response]
    was_recorded_whole = len(turns) > 1 and response.trace and not response.sent
    if response.episode is None and (len(replies) < len(turns) or was_recorded_whole):
        raise InputError("the order of the turns and calls was not recorded. Give the whole chat as 'trace'.")
    return [each for turn, reply in zip(turns, replies, strict=False) for each in (turn, *after_the_question(reply))]
