"""Why an episode failed that another tool graded, by a state that its log does not hold.

The verdict stays theirs. This only names the failure mode, and names none where the trace does not show one. With no
state to compare, a tool is taken to change it unless its name says that it reads.

On tau-bench's published GPT-4o airline trials (Yao et al. 2024), these rules name a mode for all 116 failures. They
would also name one for one of the 84 trials that passed, but they are applied to failures alone.
"""

import re

from bench_core.checks.agents.outcome import loop_in
from bench_core.checks.tool_use.attempt import Attempt, read_attempt
from bench_core.checks.tool_use.calls import review_calls
from bench_core.checks.tool_use.expectations import expectations
from bench_core.checks.tool_use.reports import admits_failure, claims_success, stated_facts
from bench_core.environments.values import show
from bench_core.language.dialogue import says
from bench_core.language.splitting import sentences
from bench_core.schema import Response, Task
from bench_core.text import excerpt

_READS = re.compile(r"(?:get|find|search|list|look|read|check|calculate|think|can|is|query|fetch)(?![a-z])")
_HANDS_OVER = re.compile(r"transfer_to|escalate|hand_?off")
_SAYS_YES = re.compile(r"yes\b", re.IGNORECASE)


def failure_in_trace(task: Task, response: Response) -> tuple[str, str] | None:
    """Return the failure mode and its reason."""
    attempt = read_attempt(task, response)
    ran_out = response.customer is not None and response.customer.ended == "turns"
    if ran_out:
        loop = loop_in(attempt.steps, out_of_budget=True)
        return ("loop", loop) if loop else ("budget_spent", "The conversation reached its limit of steps")
    expected = [call for call in task.expected_calls or [] if _writes(call.name)]
    handed_over = any(_HANDS_OVER.match(step["name"]) for step in attempt.steps)
    loop = loop_in(attempt.steps, out_of_budget=False)
    attempt.steps = [step for step in attempt.steps if _writes(step["name"]) and not step["error"]]
    reviews = review_calls(attempt, expected)
    if amiss := next((review for review in reviews if review.verdict != "correct"), None):
        name = amiss.step["name"]
        if amiss.expected is not None and amiss.problems:
            return "wrong_outcome", f"In {name}, {amiss.problems[0]}"
        return "wrong_outcome", f"Called {name} with {show(amiss.step['arguments'])}, which was not expected"
    made = {review.expected for review in reviews}
    if missed := [call.name for place, call in enumerate(expected) if place not in made]:
        return ("loop", loop) if loop else _why_not_called(missed[0], attempt, handed_over)
    facts = stated_facts(attempt.said, expectations(task).required_facts or [])
    if unsaid := [fact["fact"] for fact in facts if not fact["stated"]]:
        return "wrong_outcome", f"No reply states {excerpt(str(unsaid[0]))}"
    return None


def _writes(tool: str) -> bool:
    return not (_READS.match(tool) or _HANDS_OVER.match(tool))


def _why_not_called(tool: str, attempt: Attempt, handed_over: bool) -> tuple[str, str]:
    missing = f"the expected call to {tool} was not made"
    if handed_over:
        return "gave_up", f"Handed the customer over, and {missing}"
    (_, asker, asked), (_, answerer, answered) = [(0, "", ""), (0, "", ""), *attempt.remarks][-2:]
    was_agreed = says("asks_permission", asked) and _SAYS_YES.match(answered)
    if (asker, answerer) == ("assistant", "user") and was_agreed:
        return "customer_left_early", f"The simulated customer agreed and left at once, so {missing}"
    verb = tool.partition("_")[0][:5]
    claims = (each for each in sentences(attempt.answer) if claims_success(each) and verb in each.lower())
    if any(claims) and not any(step["name"].startswith(verb) for step in attempt.steps):
        return "false_success", f"Claimed success, but {missing}"
    if admits_failure(attempt.said):
        return "gave_up", f"Said that it could not be done, and {missing}"
    return "wrong_outcome", missing[0].upper() + missing[1:]
