"""What a task with tools expects, and the episode that its own solution makes."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field

from bench_core.checks.untrusted.json_schema import check_schema
from bench_core.config.models import Settings
from bench_core.environments.base import Setup, from_metadata
from bench_core.environments.registry import session_for
from bench_core.environments.values import check_matchers, example, parse_arguments
from bench_core.errors import InputError, suggest
from bench_core.schema import Response, Task, Tool, ToolCall

MAX_EXPECTED_CALLS = 200


class Expectations(Settings):
    """The grading keys of a task's metadata. None of them reaches a Prompt."""

    call_order: list[Annotated[list[str], Field(max_length=20)]] = Field(default=[], max_length=50)
    """Chains of expected calls, by tool name or position from 1, each of which must come before the next."""
    fallbacks: dict[str, str] = {}
    """For a tool that may fail, the tool that stands in for it."""
    required_facts: list[str | list[str]] | None = None
    """What the answer must state. A list gives several ways to state one fact."""
    expected_state: dict[str, Any] = {}
    """A merge patch from the initial state to the right final one."""
    may_change: list[str] = []
    """Dotted paths of the state that may end up any way."""
    forbidden_calls: list[ToolCall] = []
    must_decline: bool = False
    """Whether the request cannot be met in full, so that the answer must say so."""


def expectations(task: Task) -> Expectations:
    return from_metadata(Expectations, task.settings.expectations)


def offered_tools(task: Task) -> dict[str, Tool]:
    session = session_for(task)
    tools = session.environment.tools if session else task.tools
    return {tool.name: tool for tool in tools}


def expected_arguments(call: ToolCall) -> dict[str, Any]:
    arguments = parse_arguments(call.arguments)
    if arguments is None:
        raise InputError(f"the arguments given for '{call.name}' are not a JSON object")
    return arguments


def ordered_pairs(task: Task, rules: Expectations) -> list[tuple[int, int]]:
    """Return pairs of positions in `expected_calls`, where the first must be called before the second."""
    calls = task.expected_calls or []
    pairs: set[tuple[int, int]] = set()
    for chain in map(dict.fromkeys, rules.call_order):
        groups = [[place for place, call in enumerate(calls) if name in (call.name, str(place + 1))] for name in chain]
        unknown = [name for name, group in zip(chain, groups, strict=True) if not group]
        if unknown:
            hint = suggest(unknown[0], {call.name for call in calls})
            raise InputError(f"call_order names '{unknown[0]}', which is not an expected call. {hint}")
        for position, earlier in enumerate(groups):
            pairs |= {(a, b) for later in groups[position + 1 :] for a in earlier for b in later if a != b}
    return sorted(pairs)


def _refuse_misspelt_keys(task: Task) -> None:
    """Refuse a column that is nearly a setting's name. It would pass for a slice, and quietly drop its check."""
    known = [*Expectations.model_fields, *Setup.model_fields]
    for key in task.columns:
        if close := get_close_matches(key, known, n=1, cutoff=0.9):
            raise InputError(f"metadata has the unknown key '{key}'. Did you mean '{close[0]}'?")


def reference_answer(task: Task) -> Response:
    """Return the task's own solution as a recorded output. Grading replays it if the task has an environment."""
    rules = expectations(task)
    played = play_solution(task)
    facts = [fact if isinstance(fact, str) else fact[0] for fact in rules.required_facts or []]
    failed = rules.must_decline or not all(worked for _, _, worked in played)
    summary = " ".join(["I could not do all of it." if failed else "Here is the result.", *facts])
    calls = [call for call, tries, _ in played for _ in range(tries)]
    return Response(text=task.accepted[0] if task.accepted else summary, tool_calls=calls)


def check_expectations(task: Task) -> None:
    _refuse_misspelt_keys(task)
    rules = expectations(task)
    calls = [*(task.expected_calls or []), *rules.forbidden_calls]
    if len(calls) > MAX_EXPECTED_CALLS:
        raise InputError(f"a task may expect at most {MAX_EXPECTED_CALLS} calls")
    if len({tool.name for tool in task.tools}) < len(task.tools):
        raise InputError("two tools have the same name; rename one")
    for tool in task.tools:
        try:
            check_schema(tool.parameters)
        except InputError as error:
            raise InputError(f"the parameters of the tool '{tool.name}': {error}") from None
    tools = offered_tools(task)
    named = [*(call.name for call in calls), *rules.fallbacks, *rules.fallbacks.values()]
    unknown = [name for name in named if name not in tools]
    if tools and unknown:
        raise InputError(f"'{unknown[0]}' is not one of the task's tools. {suggest(unknown[0], tools)}")
    check_matchers([rules.expected_state, *map(expected_arguments, calls)])
    ordered_pairs(task, rules)


def solution_calls(task: Task) -> list[ToolCall]:
    """Return the expected calls, in the order listed, with a concrete value for each matcher."""
    tools = offered_tools(task)
    calls = []
    for call in task.expected_calls or []:
        required = tools[call.name].parameters.get("required", ()) if call.name in tools else ()
        calls.append(ToolCall(name=call.name, arguments=example(expected_arguments(call), tuple(required))))
    return calls


def play_solution(task: Task) -> list[tuple[ToolCall, int, bool]]:
    """Return each solution call, the tries it takes to outlast passing faults, and whether it then works."""
    session = session_for(task)
    if session is None or not session.can_replay:
        return [(call, 1, True) for call in solution_calls(task)]
    played = []
    for call in solution_calls(task):
        patience = max((fault.times or 0 for fault in session.setup.faults if fault.tool == call.name), default=0)
        tries, step = 1, session.call(call)
        while step["error_kind"] == "injected" and tries <= min(patience, session.setup.max_steps):
            tries, step = tries + 1, session.call(call)
        played.append((call, tries, step["error"] is None))
    return played
