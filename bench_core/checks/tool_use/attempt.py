"""One view of what a system did, whether it came from our loop, from a trace made elsewhere, or in one reply."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

import regex

from bench_core.checks.tool_use.expectations import offered_tools
from bench_core.environments.base import State
from bench_core.environments.registry import session_for
from bench_core.environments.session import MAX_CALLS, Step, unanswered_step
from bench_core.schema import Message, Response, Task, Tool, ToolCall
from bench_core.text import excerpt, split_reasoning

_REPORTED_ERROR = regex.compile(r'\s*(?:error\b|exception\b|traceback\b|\{\s*"error"\s*:\s*["{t])', regex.IGNORECASE)
_NOT_IN_PROVIDER_NAMES = regex.compile(r"[^A-Za-z0-9_-]")


@dataclass(slots=True)
class Attempt:
    tools: dict[str, Tool]
    source: Literal["observed", "replayed", "reported"]
    """Whose word the results are: our loop's, a replay's in a fresh environment, or the trace's own."""
    steps: list[Step] = field(default_factory=list)
    claimed: list[str | None] = field(default_factory=list)
    """For each step, the result that the trace shows, if it shows one."""
    remarks: list[tuple[int, str, str]] = field(default_factory=list)
    """What was said between calls: the number of calls made before it, the role, the text."""
    answer: str = ""
    turns: int = 0
    is_conversation: bool = False
    """Whether the user spoke again after the first reply."""
    ended: str = "answered"
    initial_state: State | None = None
    final_state: State | None = None

    @property
    def said(self) -> str:
        """What the user was told. In a conversation that is every reply, as the last may only say goodbye."""
        if not self.is_conversation:
            return self.answer
        replies = [text for _, role, text in self.remarks if role == "assistant"]
        return "\n".join(dict.fromkeys(filter(None, [*replies, self.answer])))


def read_attempt(task: Task, response: Response) -> Attempt:
    attempt = Attempt(offered_tools(task), "reported", answer=response.text.strip())
    calls = _read_messages(response.trace, attempt)
    if not calls and response.tool_calls:
        calls = [(call, 1) for call in response.tool_calls]
        attempt.claimed = [None] * len(calls)
    attempt.turns = max(attempt.turns, 1)
    if len(calls) > MAX_CALLS:
        calls, attempt.ended = calls[:MAX_CALLS], "steps"
    calls = [(under_offered_name(call, attempt.tools), turn) for call, turn in calls]

    episode = response.episode
    if episode is not None:
        attempt.source = "observed"
    elif (session := session_for(task)) and session.can_replay:
        for call, turn in calls:
            session.call(call, turn)
        attempt.source = "replayed"
        # A budget of steps is for one request, and a conversation has several.
        over_budget = attempt.turns > session.setup.max_steps and not attempt.is_conversation
        episode = session.record("steps" if over_budget else attempt.ended)
    else:
        attempt.steps = [_reported_step(*made, claim) for made, claim in zip(calls, attempt.claimed, strict=False)]
        return attempt
    attempt.steps, attempt.ended = episode["steps"], episode["ended"]
    attempt.initial_state, attempt.final_state = episode["initial_state"], episode["final_state"]
    return attempt


def looks_like_error(result: str) -> bool:
    return bool(_REPORTED_ERROR.match(result[:200]))


def _read_messages(trace: list[Message], attempt: Attempt) -> list[tuple[ToolCall, int]]:
    """Collect the calls with their turns, and note results, remarks and the last answer on the attempt."""
    calls: list[tuple[ToolCall, int]] = []
    waiting: list[int] = []
    last_answer = ""
    for message in trace:
        role, text = message.get("role"), _text(message.get("content"))
        if role in ("tool", "function") and waiting:
            # Ids are reused across turns, or missing, in real traces; results then follow the calls' order.
            named = (place for place in waiting[:MAX_CALLS] if calls[place][0].id == message.get("tool_call_id"))
            place = next(named, waiting[0])
            waiting.remove(place)
            attempt.claimed[place] = text
        elif role in ("assistant", "user"):
            text = words_in(message)
            if text:
                attempt.remarks.append((len(calls), role, text))
            if role == "user":
                attempt.is_conversation |= attempt.turns > 0
            else:
                made = calls_in(message)
                attempt.turns += 1
                waiting = list(range(len(calls), len(calls) + len(made)))
                calls += [(call, attempt.turns) for call in made]
                attempt.claimed += [None] * len(made)
                last_answer = "" if made else text
    attempt.answer = attempt.answer or last_answer
    return calls


def words_in(message: Message) -> str:
    return split_reasoning(_text(message.get("content")))[0].strip()


def calls_in(message: Message) -> list[ToolCall]:
    entries = message.get("tool_calls") or message.get("function_call") or []
    if not isinstance(entries, list):
        entries = [entries]
    calls = []
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {}
        function = fields["function"] if isinstance(fields.get("function"), dict) else fields
        arguments = function.get("arguments") or {}
        calls.append(
            ToolCall(
                name=str(function.get("name") or ""),
                arguments=arguments if isinstance(arguments, dict | str) else json.dumps(arguments),
                id=None if fields.get("id") is None else str(fields["id"]),
            )
        )
    return calls


def _text(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return "".join(str(part.get("text", "")) for part in content)
    if content is None:
        return ""
    return content if isinstance(content, str) else json.dumps(content)


def under_offered_name(call: ToolCall, tools: dict[str, Tool]) -> ToolCall:
    """Return the call under its tool's own name.

    Providers reject dots in names, so a recorded call to `math.gcd` often reads `math_gcd`.
    """
    if call.name in tools:
        return call
    names = [name for name in tools if _NOT_IN_PROVIDER_NAMES.sub("_", name) == call.name]
    return call.model_copy(update={"name": names[0] if len(names) == 1 else excerpt(call.name, 200)})


def _reported_step(call: ToolCall, turn: int, claimed: str | None) -> Step:
    step = unanswered_step(call, turn)
    if claimed is not None and looks_like_error(claimed):
        step["error"], step["error_kind"] = claimed, "reported"
    else:
        step["result"] = claimed
    return step
