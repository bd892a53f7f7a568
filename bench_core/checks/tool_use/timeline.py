"""The evidence that tool-use and agentic scores share, as `Score.details`.

    timeline        events in order, each with a `kind`:
      message       role (`user` or `assistant`), text
      call          turn, name, arguments (a string if malformed), expected (the paired call's arguments, matchers and
                    all, or None), verdict (`calls.Verdict`), problems (sentences),
                    result, error, error_kind, changes (`{path, before, after}`), and for a replayed trace `claimed`,
                    the result that the trace showed
    missing_calls   `{name, arguments}` for each expected call that was not attempted
    facts           `{fact, stated}`
    recovery        for each tool that failed: `retry`, `fallback`, `report` or `none`
    source          `observed`, `replayed` or `reported`: see `attempt.Attempt`
    ended           `answered`, `token_limit`, `steps`, `time` or `cost`

Agentic scores add `state`: `{path, before, expected, after, ok}` for each part that changed or should have.
"""

import json
from typing import Any

from bench_core.checks.tool_use.attempt import Attempt
from bench_core.checks.tool_use.calls import CallReview
from bench_core.checks.tool_use.expectations import expected_arguments
from bench_core.schema import Task

_SHOWN_CHARACTERS = 2000


def trace_details(task: Task, attempt: Attempt, reviews: list[CallReview]) -> dict[str, Any]:
    expected = [{"name": call.name, "arguments": expected_arguments(call)} for call in task.expected_calls or []]
    remarks = list(attempt.remarks)
    if remarks and remarks[0][1:] == ("user", task.input_text.strip()):
        del remarks[0]
    if attempt.answer and not any(remark[1:] == ("assistant", attempt.answer) for remark in remarks):
        remarks.append((len(reviews), "assistant", attempt.answer))
    events = [(place, {"kind": "message", "role": role, "text": _shortened(text)}) for place, role, text in remarks]
    for place, review in enumerate(reviews):
        event = {
            "kind": "call",
            **review.step,
            **{key: _shortened(review.step[key]) for key in ("arguments", "result", "error")},
            "expected": None if review.expected is None else expected[review.expected]["arguments"],
            "verdict": review.verdict,
            "problems": review.problems[:10],
        }
        if attempt.source == "replayed":
            event["claimed"] = _shortened(attempt.claimed[place])
        events.append((place, event))
    attempted = {review.expected for review in reviews}
    return {
        # The sort is stable, so a remark stays ahead of the call that followed it.
        "timeline": [event for _, event in sorted(events, key=lambda placed: placed[0])],
        "missing_calls": [call for place, call in enumerate(expected) if place not in attempted],
        "source": attempt.source,
        "ended": attempt.ended,
    }


def _shortened(value: Any) -> Any:
    """Cut a long value down to enough to read as evidence. The response keeps the whole of it."""
    if isinstance(value, str):
        return value if len(value) <= _SHOWN_CHARACTERS else value[:_SHOWN_CHARACTERS] + "…"
    if isinstance(value, dict):
        return {key: _shortened(child) for key, child in value.items()}
    text = json.dumps(value, ensure_ascii=False)
    return value if len(text) <= _SHOWN_CHARACTERS else _shortened(text)
