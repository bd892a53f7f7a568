"""The check of the tool-use capability, with its causes and metrics. `timeline` describes its `Score.details`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

from bench_core.checks.capabilities import CapabilityCheck
from bench_core.checks.context import Context
from bench_core.checks.tool_use.attempt import Attempt, read_attempt
from bench_core.checks.tool_use.calls import CallReview, out_of_order, review_calls
from bench_core.checks.tool_use.expectations import (
    check_expectations,
    expectations,
    ordered_pairs,
    reference_answer,
)
from bench_core.checks.tool_use.reports import recoveries, stated_facts
from bench_core.checks.tool_use.timeline import trace_details
from bench_core.environments.registry import session_for
from bench_core.environments.values import parse_arguments
from bench_core.errors import InputError, NothingToCheck
from bench_core.schema import UNSURE, Response, Score, Task, ToolCall
from bench_core.text import excerpt

Fault = tuple[str, str]
"""A cause and its reason."""


class CorrectCalls(CapabilityCheck):
    VERSION: ClassVar[str] = "3"

    def score(self, task: Task, response: Response, context: Context) -> Score:
        task = self.keyed(task)
        rules, expected = expectations(task), task.expected_calls or []
        attempt = read_attempt(task, response)
        reviews = review_calls(attempt, expected)
        pairs = ordered_pairs(task, rules)
        misordered = out_of_order(reviews, pairs)
        recovery = recoveries(attempt.steps, attempt.said, rules.fallbacks)
        facts = stated_facts(attempt.said, rules.required_facts or [])

        faults = [
            *_form_faults(reviews),
            *_choice_faults(reviews, expected),
            *_text_call_faults(task, attempt),
            *(("wrong_order", f"{expected[b].name} was called before {expected[a].name}") for a, b in misordered),
            *_answer_faults(attempt, recovery, facts),
        ]
        metrics = _call_metrics(reviews, expected)
        if pairs and metrics["selection_recall"] == 1:
            metrics["call_order"] = 1 - len(misordered) / len(pairs)
        if recovery:
            metrics["error_recovery"] = sum(way != "none" for way in recovery.values()) / len(recovery)
        flags = [f"cause:{faults[0][0]}"] if faults else []
        if not reviews and not attempt.answer:
            flags.append("empty_output")
        elif any(review.verdict == "malformed_arguments" for review in reviews) or _call_written_as_text(
            attempt, expected
        ):
            flags.append("format_miss")
        if _rests_on_wording(attempt, faults, recovery, facts):
            flags.append(UNSURE)
        return Score(
            value=float(not faults),
            passed=not faults,
            reason=faults[0][1] if faults else _praise(len(expected), recovery),
            extracted=_canonical(reviews),
            metrics=metrics,
            flags=flags,
            details=trace_details(task, attempt, reviews) | {"facts": facts, "recovery": recovery},
        )

    def admit(self, task: Task, context: Context) -> None:
        task = self.keyed(task)
        check_expectations(task)
        if task.expected_calls is None:
            raise NothingToCheck("a tool_use task needs `expected_calls`; write [] if no tool should be called")
        rules = expectations(task)
        if rules.expected_state or rules.must_decline:
            raise InputError("`expected_state` and `must_decline` are checked in agentic_task_completion tasks only")
        if task.expected_calls and rules.required_facts and session_for(task) is None:
            raise InputError("`required_facts` needs tools that answer; give their replies under `canned`")

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        """Tell whether a cut-off reply holds as many well-formed calls as were expected, where no answer was due."""
        task = self.keyed(task)
        if session_for(task):
            return False
        whole = sum(parse_arguments(call.arguments) is not None for call in response.tool_calls if call.arguments != "")
        return whole == len(response.tool_calls) and whole >= max(1, len(task.expected_calls or []))

    def reference_answer(self, task: Task) -> Response:
        return reference_answer(task)


def _form_faults(reviews: list[CallReview]) -> Iterator[Fault]:
    for review in reviews:
        if review.verdict in ("invented_tool", "malformed_arguments"):
            yield review.verdict, f"{excerpt(review.step['name'], 60)}: {review.problems[0]}"


def _choice_faults(reviews: list[CallReview], expected: list[ToolCall]) -> Iterator[Fault]:
    attempted = {review.expected for review in reviews}
    missing = [call.name for place, call in enumerate(expected) if place not in attempted]
    extra = [review.step["name"] for review in reviews if review.expected is None and review.verdict != "retry"]
    if missing and not reviews:
        yield "no_call", f"No tool was called; expected {missing[0]}"
    elif missing and extra:
        yield "wrong_tool", f"Called {extra[0]}; expected {missing[0]}"
    for review in reviews:
        if review.expected is not None and review.verdict in ("invalid_arguments", "wrong_arguments"):
            yield review.verdict, f"{review.step['name']}: {'; '.join(review.problems[:3])}"
    if missing:
        yield "missing_call", f"Made {len(expected) - len(missing)} of {len(expected)} calls; {missing[0]} is missing"
    if extra:
        yield "unnecessary_call", f"Called {extra[0]} {'needlessly' if expected else 'when no tool was needed'}"


def _text_call_faults(task: Task, attempt: Attempt) -> Iterator[Fault]:
    """Yield a fault for a needless call that the server left as text, which is still an attempt to call."""
    written = re.findall(r'\{\s*"name":\s*"([^"]{1,100})",\s*"(?:arguments|parameters)":', attempt.answer)
    if task.expected_calls == [] and (names := [tool.name for tool in task.tools if tool.name in written]):
        yield "unnecessary_call", f"Wrote a call to {names[0]} as text when no tool was needed"


def _answer_faults(attempt: Attempt, recovery: dict[str, str], facts: list[dict[str, Any]]) -> Iterator[Fault]:
    if attempt.ended not in ("answered", "token_limit"):
        yield "budget_spent", f"The {attempt.ended} budget ran out before an answer"
    for name, way in recovery.items():
        if way == "none":
            yield "no_recovery", f"{name} failed, and there was no retry, no fallback and no word of it in the answer"
    for fact in facts:
        if not fact["stated"]:
            yield "wrong_answer", f"The answer does not state {excerpt(fact['fact'])}"


def _rests_on_wording(
    attempt: Attempt, faults: list[Fault], recovery: dict[str, str], facts: list[dict[str, Any]]
) -> bool:
    """Tell whether the calls are right, and the verdict is a guess at what the answer means."""
    if not attempt.answer or any(cause not in ("no_recovery", "wrong_answer") for cause, _ in faults):
        return False
    if any(fact["sure"] and not fact["stated"] for fact in facts):
        return False
    return "none" in recovery.values() or not all(fact["sure"] for fact in facts)


def _call_metrics(reviews: list[CallReview], expected: list[ToolCall]) -> dict[str, float]:
    """Return the metrics of the calls. Trying a failed call again does not count as a second choice of tool."""
    chosen = [review for review in reviews if review.verdict != "retry"]
    hits = (Counter(review.step["name"] for review in chosen) & Counter(call.name for call in expected)).total()
    paired = [review for review in chosen if review.expected is not None]
    metrics = {
        "tool_decision": float(bool(reviews) == bool(expected)),
        "unnecessary_calls": float(len(chosen) - len(paired)),
    }
    if chosen:
        metrics["selection_precision"] = hits / len(chosen)
        metrics["argument_validity"] = sum(review.valid for review in chosen) / len(chosen)
    if expected:
        metrics["selection_recall"] = hits / len(expected)
    if paired:
        metrics["argument_correctness"] = sum(review.verdict == "correct" for review in paired) / len(paired)
    return metrics


def _call_written_as_text(attempt: Attempt, expected: list[ToolCall]) -> bool:
    """Tell whether an expected call appears only as text.

    The cause is usually a server whose chat template does not support tools, rather than a model that cannot use them.
    """
    spellings = (spelling for call in expected for spelling in (f'"{call.name}"', f"{call.name}("))
    return not attempt.steps and any(spelling in attempt.answer for spelling in spellings)


def _praise(calls: int, recovery: dict[str, str]) -> str:
    made = {0: "Rightly called no tool", 1: "Made the expected call"}.get(calls, f"Made the {calls} expected calls")
    return "; ".join([made, *(f"met the failure of {name} with a {way}" for name, way in recovery.items())])


def _canonical(reviews: list[CallReview]) -> str:
    calls = (
        f"{review.step['name']}({json.dumps(review.step['arguments'], sort_keys=True, ensure_ascii=False)})"
        for review in reviews
        if review.verdict != "retry"
    )
    return excerpt("; ".join(sorted(calls)), 1000) or "no call"
