"""A system's replies as chat messages: for the trace, and for the history that it is sent with the next turn."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Any

from bench_core.environments.values import parse_arguments
from bench_core.schema import Message, Response, ToolCall, text_of

_EMPTY = {"arguments": "{}"}


def text_message(reply: Response) -> Message:
    """Return a reply whose calls no tool answers. Providers refuse a call without its result, so it becomes text."""
    calls = (json.dumps(call.model_dump(exclude={"id"})) for call in reply.tool_calls)
    message = {"role": "assistant", "content": reply.text or "\n".join(calls)}
    if phase := reply.state.get("message", {}).get("phase"):
        message["phase"] = phase
    return message


def assistant_message(text: str, calls: Sequence[ToolCall]) -> Message:
    if not calls:
        return {"role": "assistant", "content": text}
    return {"role": "assistant", "content": text or None, "tool_calls": [_wire_call(call) for call in calls]}


def _wire_call(call: ToolCall) -> dict[str, Any]:
    arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def numbered(calls: Sequence[ToolCall], first_number: int, trace: Sequence[Message]) -> list[ToolCall]:
    """Give an id to each call that has none, or one that was used before."""
    used = {message.get("tool_call_id") for message in trace} | {None, ""}
    with_ids = []
    for number, call in enumerate(calls, start=first_number):
        with_ids.append(call.model_copy(update={"id": f"step{number:05}"}) if call.id in used else call)
        used.add(with_ids[-1].id)
    return with_ids


def sendable(message: Message, state: dict[str, Any]) -> Message:
    """Return a message that has calls, with the model's reasoning state added and any malformed arguments emptied.

    Servers refuse a history that has malformed arguments.
    """
    calls = [
        call if parse_arguments(call["function"]["arguments"]) else call | {"function": call["function"] | _EMPTY}
        for call in message["tool_calls"]
    ]
    extras: Iterable[dict[str, Any]] = chain(state.get("calls", []), repeat({}))
    return (
        message
        | state.get("message", {})
        | {"tool_calls": [call | own for call, own in zip(calls, extras, strict=False)]}
    )


def after_the_question(reply: Response) -> list[Message]:
    """Return what a system says that it did in one turn, ending with its words. Its trace may repeat earlier turns."""
    asked = [place for place, message in enumerate(reply.trace, 1) if message.get("role") in ("system", "user")]
    trace = reply.trace[max(asked, default=0) :]
    if not trace and reply.tool_calls:
        trace = [assistant_message("", reply.tool_calls)]
    last = trace[-1] if trace else {}
    if last.get("role") == "assistant" and not last.get("tool_calls") and text_of(last.get("content")) == reply.text:
        return trace
    return [*trace, assistant_message(reply.text, [])]


def said_in(trace: Sequence[Message]) -> str:
    """Return all that the system said to the user in these messages."""
    texts = (text_of(message.get("content")).strip() for message in trace if message.get("role") == "assistant")
    return "\n\n".join(filter(None, texts))
