"""One attempt's private copy of an environment."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from bench_core.environments.base import Environment, Setup
from bench_core.environments.state import changes, merged
from bench_core.environments.values import parse_arguments
from bench_core.errors import ToolError, suggest
from bench_core.schema import ToolCall
from bench_core.text import excerpt

MAX_CALLS = 200
"""In one episode, however many a model packs into a step."""

ErrorKind = Literal["unknown_tool", "malformed", "injected", "refused", "crashed", "reported"]
"""`refused` is a ToolError and `crashed` any other exception. `reported` is a trace's word, taken unchecked."""


class ToolsUnavailable(Exception):
    """The server behind the tools failed. That is neither an answer for the agent to act on, nor its fault."""


class CannotResume(Exception):
    """The environment cannot be brought back to where a conversation's finished turns left it."""


class Step(TypedDict):
    """One call and what came of it."""

    turn: int
    """The model turn that made it, from 1. Calls of one turn were made without seeing one another's results."""
    name: str
    arguments: dict[str, Any] | str
    """A string only when they were malformed."""
    result: Any
    error: str | None
    error_kind: ErrorKind | None
    changes: list[dict[str, Any]]
    """`{path, before, after}` for each part of the state that the call changed."""


def unanswered_step(call: ToolCall, turn: int) -> Step:
    arguments = parse_arguments(call.arguments)
    return Step(
        turn=turn,
        name=call.name,
        arguments=excerpt(str(call.arguments), 2000) if arguments is None else arguments,
        result=None,
        error=None,
        error_kind=None,
        changes=[],
    )


class Session:
    """Applies calls to a fresh state, each one wholly or not at all, and keeps the record of them."""

    can_replay = True
    """Whether a call touches nothing outside the session, so that a grader may make it again."""

    def __init__(self, environment: Environment, setup: Setup) -> None:
        self.environment = environment
        self.setup = setup
        self.initial_state = merged(environment.state, setup.initial_state)
        self.state = self.initial_state
        self.steps: list[Step] = []
        self._calls: Counter[str] = Counter()

    @property
    def has_state(self) -> bool:
        return bool(self.initial_state)

    def open(self, finished: Sequence[dict[str, Any]]) -> None:
        """Get ready for an attempt's calls, after those in the records of its finished turns."""
        for episode in finished:
            self.steps += episode["steps"]
            self.initial_state, self.state = episode["initial_state"], episode["final_state"]
        self._calls.update(step["name"] for step in self.steps if step["error_kind"] != "malformed")

    def close(self) -> None:
        """Give up whatever `open` took."""

    def call(self, call: ToolCall, turn: int = 1) -> Step:
        step = unanswered_step(call, turn)
        if call.name not in self.environment.handlers:
            step["error_kind"] = "unknown_tool"
            name = excerpt(call.name)
            step["error"] = f"there is no tool '{name}'. {suggest(name, self.environment.handlers)}"
        elif isinstance(step["arguments"], str):
            step["error_kind"], step["error"] = "malformed", "the arguments are not a JSON object"
        elif injected := self._injected_error(call.name):
            step["error_kind"], step["error"] = "injected", injected
        else:
            self._apply(step)
        self.steps.append(step)
        return step

    def record(self, ended: str) -> dict[str, Any]:
        """The value of `Response.episode`."""
        return {"steps": self.steps, "initial_state": self.initial_state, "final_state": self.state, "ended": ended}

    def _injected_error(self, tool: str) -> str | None:
        self._calls[tool] += 1
        active = (f for f in self.setup.faults if f.tool == tool and (f.times is None or self._calls[tool] <= f.times))
        return next((fault.error for fault in active), None)

    def _apply(self, step: Step) -> None:
        draft = _as_json(self.state)
        try:
            result = self.environment.handlers[step["name"]](draft, _as_json(step["arguments"]))
            result, draft = _as_json([result, draft])
        except ToolError as error:
            step["error_kind"], step["error"] = "refused", str(error) or "refused"
        except Exception as error:  # A plain function's KeyError is an answer that the agent can act on.
            step["error_kind"], step["error"] = "crashed", f"{type(error).__name__}: {error}"
        else:
            step["result"], step["changes"] = result, changes(self.state, draft)
            self.state = draft


def tool_reply(step: Step) -> str:
    """What the agent reads in answer to its call."""
    if step["error"]:
        return f"Error: {step['error']}"
    return step["result"] if isinstance(step["result"], str) else json.dumps(step["result"], ensure_ascii=False)


def _as_json(value: Any) -> Any:
    """A copy in the form that the store would give back, so that a rescore sees what the run saw."""
    return json.loads(json.dumps(value, default=str, allow_nan=False))
