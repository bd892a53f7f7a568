"""Pair the calls that were made with those expected, and say what is wrong with each.

The verdicts differ from those of BFCL's checker on purpose. Values that mean the same pass here, such as 5.0 for an
integer or "Sao" for "São". The strings "1.5" for "15" and "-5" for "5" fail, and so does any call to an unknown tool.
"""

from dataclasses import dataclass, field
from typing import Literal

import regex

from bench_core.checks.tool_use.attempt import Attempt
from bench_core.checks.tool_use.expectations import expected_arguments
from bench_core.checks.untrusted.json_schema import schema_violations
from bench_core.environments.session import Step
from bench_core.environments.values import mismatched_keys, plain, show
from bench_core.schema import Tool, ToolCall
from bench_core.text import excerpt

Verdict = Literal[
    "correct",
    "retry",
    "unexpected",
    "wrong_arguments",
    "invalid_arguments",
    "malformed_arguments",
    "invented_tool",
    "forbidden",
    "other",
]
"""What became of one call. The last two are for agents, which may make `other` calls than those expected."""

# A decimal point and a leading minus change a number, so they stay: "1.5" is not "15".
_SEPARATOR = regex.compile(r"[ ,/_*^]|(?<!\d)\.|\.(?!\d)|(?<!^)-|-(?!\d)")
_EMAIL = regex.compile(r"[^@ ]++@[^@ ]++")


@dataclass(slots=True)
class CallReview:
    step: Step
    verdict: Verdict = "unexpected"
    expected: int | None = None
    """The position of the expected call that this one answers, rightly or not."""
    valid: bool = True
    """Whether the call names an offered tool, and its arguments fit the schema."""
    problems: list[str] = field(default_factory=list)


def loose(text: str) -> str:
    """Return a string argument without case, spacing and separators: "New York, NY" is "new york ny"."""
    folded = plain(text)
    return folded if _EMAIL.fullmatch(folded) else _SEPARATOR.sub("", folded).replace("'", '"')


def review_calls(attempt: Attempt, expected: list[ToolCall]) -> list[CallReview]:
    """Return one review for each step. Parallel calls may come in any order, so the pairing does not depend on it."""
    reviews = [_check_form(step, attempt.tools) for step in attempt.steps]
    differences = [
        {
            place: _differences(call, step, attempt.tools.get(call.name))
            for place, step in enumerate(attempt.steps)
            if step["name"] == call.name
        }
        for call in expected
    ]
    # A call that worked is preferred to an earlier try of it that failed.
    exact = [
        sorted((place for place, found in row.items() if not found), key=lambda p: bool(attempt.steps[p]["error"]))
        for row in differences
    ]
    paired = _most_pairs(exact)
    for place, wanted in paired.items():
        reviews[place].verdict, reviews[place].expected, reviews[place].problems = "correct", wanted, []
    for place in {place for row in exact for place in row} - paired.keys():
        if attempt.steps[place]["error"]:
            reviews[place].verdict = "retry"
    for wanted in sorted(set(range(len(expected))) - set(paired.values())):
        _pair_nearest(reviews, wanted, differences[wanted])
    return reviews


def _check_form(step: Step, tools: dict[str, Tool]) -> CallReview:
    if tools and step["name"] not in tools:
        return CallReview(step, "invented_tool", valid=False, problems=["no such tool was offered"])
    if isinstance(step["arguments"], str):
        problem = f"the arguments are not a JSON object: {excerpt(step['arguments'], 60)}"
        return CallReview(step, "malformed_arguments", valid=False, problems=[problem])
    if tools and (errors := schema_violations(step["arguments"], tools[step["name"]].parameters)):
        return CallReview(step, "invalid_arguments", valid=False, problems=errors)
    return CallReview(step)


def _differences(expected: ToolCall, step: Step, tool: Tool | None) -> list[str]:
    """Describe each way in which a step differs from the expected call.

    A value that the task lists is right even where the tool's schema disagrees.
    """
    given = step["arguments"]
    if isinstance(given, str):
        return ["the arguments are not a JSON object"]
    wanted = expected_arguments(expected)
    required = tool.parameters.get("required", []) if tool else []
    found = [f"{key} is missing" for key in required if key not in given]
    for key in mismatched_keys(wanted, given, loose):
        if key not in wanted:
            found.append(f"{excerpt(key, 40)} was not expected")
        elif key in given:
            found.append(f"{key} is {show(given[key])}, expected {show(wanted[key])}")
        elif key not in required:
            found.append(f"{key} is missing, expected {show(wanted[key])}")
    return found


def _most_pairs(candidates: list[list[int]]) -> dict[int, int]:
    """Return a maximum matching, from step to expected call.

    Greedy pairing could give away the one step that another call fits.
    """
    paired: dict[int, int] = {}

    def assign(wanted: int, seen: set[int]) -> bool:
        for place in sorted(candidates[wanted], key=lambda place: place in paired):
            if place not in seen:
                seen.add(place)
                if place not in paired or assign(paired[place], seen):
                    paired[place] = wanted
                    return True
        return False

    for wanted in range(len(candidates)):
        assign(wanted, set())
    return paired


def _pair_nearest(reviews: list[CallReview], wanted: int, differences: dict[int, list[str]]) -> None:
    free = [place for place in differences if reviews[place].expected is None and reviews[place].verdict != "retry"]
    if free:
        place = min(free, key=lambda place: len(differences[place]))
        review = reviews[place]
        review.expected = wanted
        if review.verdict == "unexpected":
            review.verdict = "wrong_arguments"
        if review.verdict != "malformed_arguments":
            review.problems = differences[place]


def out_of_order(reviews: list[CallReview], pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the ordered pairs of expected calls that were both made, the wrong way round."""
    made_at = {review.expected: place for place, review in enumerate(reviews) if review.verdict == "correct"}
    return [
        (first, then) for first, then in pairs if {first, then} <= made_at.keys() and made_at[first] > made_at[then]
    ]
