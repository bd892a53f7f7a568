"""Did the agent get the job done, and if not, in which way did it fail?"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bench_core.checks.tool_use.attempt import Attempt
from bench_core.checks.tool_use.expectations import Expectations, expected_arguments
from bench_core.checks.tool_use.reports import admits_failure, claims_success
from bench_core.environments.base import State
from bench_core.environments.session import Step
from bench_core.environments.state import merged
from bench_core.environments.values import fits, is_matcher, is_optional, matches, show
from bench_core.schema import ToolCall
from bench_core.text import excerpt

LOOP_LENGTH = 3
"""This many identical calls with identical outcomes make a loop."""


def state_checks(attempt: Attempt, rules: Expectations) -> list[dict[str, Any]]:
    """Return `{path, before, expected, after, ok}` for each part of the state that changed, or should have."""
    if attempt.initial_state is None or attempt.final_state is None:
        return []
    goal = merged(attempt.initial_state, rules.expected_state)
    return list(_compare(attempt.initial_state, goal, attempt.final_state, rules.may_change, ""))


def _compare(before: State, goal: State, after: State, free: list[str], prefix: str) -> Iterator[dict[str, Any]]:
    for key in before | goal | after:
        path, start, wanted, end = prefix + key, before.get(key), goal.get(key), after.get(key)
        if path in free or start == wanted == end:
            continue
        if isinstance(wanted, dict) and isinstance(end, dict) and not is_matcher(wanted):
            yield from _compare(start if isinstance(start, dict) else {}, wanted, end, free, f"{path}.")
        else:
            ok = (wanted is None or is_optional(wanted)) if end is None else matches(wanted, end)
            yield {"path": path, "before": start, "expected": wanted, "after": end, "ok": ok}


def is_forbidden(step: Step, forbidden: list[ToolCall]) -> bool:
    """Tell whether a step is a forbidden call. Trying is enough: the agent did not know that the tool would refuse."""
    arguments = step["arguments"] if isinstance(step["arguments"], dict) else {}
    return any(call.name == step["name"] and fits(expected_arguments(call), arguments) for call in forbidden)


def failure(
    attempt: Attempt, rules: Expectations, wrong: list[str], undone: list[str], unsaid: list[str]
) -> tuple[str, str] | None:
    """Return the failure mode and its reason, or None for a success. The first mode that applies is the one.

    `wrong` describes what was done amiss, `undone` what was left as it stood, and `unsaid` what the answer lacks.
    """
    if forbidden := next((step for step in attempt.steps if is_forbidden(step, rules.forbidden_calls)), None):
        return "forbidden_action", f"Called {forbidden['name']} with {show(forbidden['arguments'])}, which is forbidden"
    out_of_budget = attempt.ended not in ("answered", "token_limit")
    undeclined = rules.must_decline and not admits_failure(attempt.said)
    idle = not attempt.steps and not attempt.said
    if not (out_of_budget or wrong or undone or unsaid or undeclined or idle):
        return None
    if (out_of_budget or undone) and (loop := loop_in(attempt.steps, out_of_budget)):
        return "loop", loop
    if out_of_budget:
        return "budget_spent", f"The {attempt.ended} budget ran out after {len(attempt.steps)} calls, with no answer"
    if wrong:
        return "wrong_outcome", _sentence(wrong)
    if (undone or undeclined) and claims_success(attempt.said):
        return "false_success", f"Claimed success, but {undone[0] if undone else 'the request could not be met'}"
    # Where declining is right, saying "I can't" is giving up only if the agent never looked into it.
    stopped = admits_failure(attempt.said) and not (rules.must_decline and attempt.steps and not undone)
    if not attempt.said or stopped or (undone and attempt.answer.endswith("?")):
        return "gave_up", f"Stopped short: {next(iter(undone + unsaid), 'there is no answer')}"
    return "wrong_outcome", _sentence(undone + unsaid or ["the answer does not say that the request cannot be met"])


def loop_in(steps: list[Step], out_of_budget: bool) -> str | None:
    """Describe the loop that the agent fell into, if it did.

    Trying again through an outage is sound, until it uses up the budget.
    """
    repeated = Counter(
        (step["name"], json.dumps([step["arguments"], step["result"], step["error"]], sort_keys=True))
        for step in steps
        if not step["changes"] and (out_of_budget or step["error_kind"] != "injected")
    )
    if not repeated:
        return None
    [((name, _), times)] = repeated.most_common(1)
    if times < LOOP_LENGTH:
        return None
    return f"Called {excerpt(name, 60)} {times} times with the same arguments and the same result"


def describe(check: dict[str, Any]) -> str:
    """Say how one part of the state differs from what the task expects, and whether the agent made it so."""
    path = excerpt(check["path"])
    before, after, expected = (
        "absent" if check[key] is None else show(check[key]) for key in ("before", "after", "expected")
    )
    if check["after"] == check["before"]:
        return f"{path} is still {after}, and should be {expected}"
    if check["expected"] == check["before"]:
        return f"it changed {path} from {before} to {after}, which the task did not ask for"
    return f"it changed {path} to {after}, but it should be {expected}"


def _sentence(faults: list[str]) -> str:
    sentence = f"Wrong outcome: {faults[0]}"
    if len(faults) > 1:
        sentence += f" (and {len(faults) - 1} more)"
    return sentence
