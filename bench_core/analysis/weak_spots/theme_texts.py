"""The texts of a result in which themes are looked for, among them why it failed, in words."""

from typing import Any

from bench_core.analysis.row_texts import expected_text, output_text
from bench_core.analysis.weak_spots.failures import CAUSE, kind_of_failure
from bench_core.schema import Response, Result, Task

TEXT_COLUMNS = ["question", "expected", "output", "reason", "mistake", "cause"]

_CAUSES = {
    "refusal": "Declines to answer",
    "format_miss": "Gives no answer in the form that was asked for",
    "empty_output": "Gives an empty reply",
    "no_label": "Names none of the labels",
    "several_labels": "Names several labels",
    "retrieval": "The passages that it needed were not retrieved",
    "generation": "Answers wrongly although it had the right passages",
    "cannot_tell": "Answers wrongly, and it is not known whether it had the right passages",
    "citation": "Cites its sources wrongly",
    "decision": "Makes the wrong decision",
    "guard": "Claims something that the case forbids",
    "faithfulness": "Makes claims that the case does not support",
    "answer_relevance": "Leaves out what matters in the case",
    "context_precision": "Retrieves policies that the case does not need",
    "consistency": "Decides differently from one repeat to the next",
    "latency": "Takes longer than its budget",
    "no_call": "Calls no tool when one is needed",
    "wrong_tool": "Calls the wrong tool",
    "invented_tool": "Calls a tool that does not exist",
    "missing_call": "Leaves out a call that is needed",
    "unnecessary_call": "Makes a call that is not needed",
    "wrong_arguments": "Calls the right tool with the wrong arguments",
    "invalid_arguments": "Gives arguments that the tool does not accept",
    "malformed_arguments": "Gives arguments that cannot be read",
    "no_recovery": "Does not recover when a tool fails",
    "wrong_answer": "Does not state the result in its answer",
    "forbidden_action": "Takes an action that is forbidden",
    "loop": "Gets stuck in a loop",
    "budget_spent": "Runs out of its budget before it answers",
    "wrong_outcome": "Ends with the wrong outcome",
    "false_success": "Claims a success that did not happen",
    "gave_up": "Gives up before the task is done",
}


def theme_texts(task: Task, response: Response, result: Result, check: str | None) -> tuple[str, ...]:
    """Return the `TEXT_COLUMNS` of one result, as this check saw it."""
    verdict = result.by(check)
    decision = result.details.get("decision") if task.settings.case else None
    return (
        task.input_text,
        task.accepted[0] if task.accepted else expected_text(task),
        (decision and decision["label"]) or output_text(response).strip(),
        verdict.reason,
        _wrong_decision(decision) if decision and f"{CAUSE}decision" in verdict.flags else "",
        cause_in_words(kind_of_failure(verdict.flags), result),
    )


def _wrong_decision(decision: dict[str, Any]) -> str:
    """Say how a governed decision differs from the right one. It is empty if the reply gave no decision."""
    risk, expected_risk = decision["risk_level"], decision["expected_risk_level"]
    if risk and expected_risk and risk != expected_risk:
        return f"Rates the risk {risk} where it is {expected_risk}"
    action, expected_action = decision["action_type"], decision["expected_action_type"]
    if action and expected_action and action != expected_action:
        return f"Chooses {action} where {expected_action} is expected"
    return ""


def cause_in_words(kind: str, result: Result) -> str:
    """Put a kind of failure into a sentence. A plain wrong answer has no cause."""
    name = kind.removeprefix(CAUSE)
    if kind.startswith(CAUSE) and name in result.checks:
        return f"Fails the check “{name}”"
    if kind == "wrong":
        return ""
    return _CAUSES.get(name, f"Fails on “{name.replace('_', ' ')}”")
