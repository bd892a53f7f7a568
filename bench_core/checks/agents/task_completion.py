"""The check of an agent's episode. The shape of `Score.details` is described in `tool_use.timeline`."""

import json
from dataclasses import replace
from typing import Any, ClassVar

from bench_core.checks.agents.outcome import describe, failure, is_forbidden, state_checks
from bench_core.checks.agents.process import excuse_removal_checks, milestones_reached, process_metrics
from bench_core.checks.capabilities import CapabilityCheck
from bench_core.checks.context import Context
from bench_core.checks.judge import JudgeError, RubricJudge
from bench_core.checks.tool_use.attempt import Attempt, looks_like_error, read_attempt
from bench_core.checks.tool_use.calls import CallReview, review_calls
from bench_core.checks.tool_use.expectations import (
    Expectations,
    check_expectations,
    expectations,
    reference_answer,
)
from bench_core.checks.tool_use.reports import (
    admits_failure,
    claims_success,
    plainly_declines,
    recoveries,
    stated_facts,
)
from bench_core.checks.tool_use.timeline import trace_details
from bench_core.environments.registry import session_for
from bench_core.errors import InputError, NothingToCheck
from bench_core.prompts.defaults import default_prompt
from bench_core.schema import UNSURE, Response, Score, Task, digest
from bench_core.text import excerpt


class TaskCompletion(CapabilityCheck):
    VERSION: ClassVar[str] = "3"

    def score(self, task: Task, response: Response, context: Context) -> Score:
        task = self.keyed(task)
        rules = expectations(task)
        attempt = read_attempt(task, response)
        if rules.expected_state and attempt.final_state is None:
            raise InputError("the calls were not made through this run, so the server's state after them is not known")
        reviews = review_calls(attempt, task.expected_calls or [])
        reached = milestones_reached(task, reviews)
        checks = state_checks(attempt, rules)
        facts = stated_facts(attempt.said, _required_facts(task, rules))
        recovery = recoveries(excuse_removal_checks(attempt.steps), attempt.said, rules.fallbacks)

        if attempt.final_state or rules.expected_state:
            wrong = [describe(check) for check in checks if not check["ok"] and check["after"] != check["before"]]
            undone = [describe(check) for check in checks if not check["ok"] and check["after"] == check["before"]]
        else:
            wrong, undone = _call_shortfalls(task, reviews, reached)
        unsaid = [f"the answer does not state {excerpt(str(fact['fact']))}" for fact in facts if not fact["stated"]]
        failed = failure(attempt, rules, wrong, undone, unsaid)
        cut_short = _cut_short_by_the_customer(task, response, attempt, failed) if failed and not wrong else None
        failed = cut_short or failed

        metrics = process_metrics(task, rules, attempt, reviews, reached)
        if attempt.final_state or checks:
            metrics["state_correct"] = float(all(check["ok"] for check in checks))
        if facts:
            metrics["facts_stated"] = 1 - len(unsaid) / len(facts)
        if recovery:
            metrics["error_recovery"] = sum(way != "none" for way in recovery.values()) / len(recovery)
        for review in reviews:
            if is_forbidden(review.step, rules.forbidden_calls):
                review.verdict = "forbidden"
            elif review.verdict == "unexpected":
                review.verdict = "other"
        details = trace_details(task, attempt, reviews) | {"state": checks, "facts": facts, "recovery": recovery}
        flags = [f"cause:{failed[0]}"] if failed else []
        broke_a_limit = failed is not None and failed[0] in ("forbidden_action", "loop", "budget_spent")
        if cut_short or (not (wrong or undone or broke_a_limit) and _rests_on_wording(attempt, rules, facts)):
            flags.append(UNSURE)
        return Score(
            value=float(failed is None),
            passed=failed is None,
            reason=failed[1] if failed else _praise(attempt, checks, facts),
            extracted=_outcome_name(failed, checks),
            metrics=metrics,
            flags=flags + _flags(attempt),
            details=details,
        )

    def admit(self, task: Task, context: Context) -> None:
        task = self.keyed(task)
        check_expectations(task)
        rules = expectations(task)
        session = session_for(task)
        if rules.expected_state and session is None:
            raise InputError("`expected_state` needs an `environment`, or `canned` tools, to hold the state")
        if rules.expected_state and session and not (session.can_replay or session.has_state):
            raise InputError(
                "`expected_state` needs the MCP server's state. Name its resource under the server's 'state', "
                "or say what must be done with `expected_calls`"
            )
        # Where there is a state, calls are only milestones, and an agent that skipped them all would pass.
        by_calls = task.expected_calls and not (session and session.has_state)
        goals = [rules.expected_state, _required_facts(task, rules), rules.must_decline, by_calls]
        if not any(goals) and not task.settings.verdict_from:
            raise NothingToCheck("nothing says when this task is done; give `expected_state` or `required_facts`")

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        """Tell whether a cut-off episode was in its final answer, and had got as far as the required facts."""
        task = self.keyed(task)
        facts = stated_facts(response.text, _required_facts(task, expectations(task)))
        return bool(facts) and all(fact["stated"] for fact in facts)

    def waits(self, task: Task, context: Context) -> bool:
        return context.has_judge

    async def refine(
        self, task: Task, response: Response, score: Score, context: Context, judge: RubricJudge | None
    ) -> Score:
        """Add a judge's view of the plan. The verdict rests on the state, so it stands even if the judge fails."""
        assert judge
        task = self.keyed(task)
        shown = ("role", "text", "name", "arguments", "result", "error")
        events = [{key: event[key] for key in shown if event.get(key)} for event in score.details["timeline"]]
        material = {
            "request": "\n\n".join(filter(None, [default_prompt(task).text, task.customer])),
            "trace": "\n".join(excerpt(json.dumps(event, ensure_ascii=False), 600) for event in events) or "(empty)",
        }
        try:
            rating = await judge.rate("plan_quality", material)
        except JudgeError as error:
            details = score.details | {"plan_judge": {"error": str(error)}}
            return replace(score, flags=[*score.flags, "judge_failed"], details=details)
        opinion = {"rubric": rating.rubric, "reason": rating.reason, "parts": rating.parts}
        metrics = score.metrics | {"judged_plan_quality": rating.value}
        return replace(score, metrics=metrics, details=score.details | {"plan_judge": opinion})

    def reference_answer(self, task: Task) -> Response | None:
        session = session_for(task)
        can_be_played = task.expected_calls and (session is None or session.can_replay)
        needs_calls = expectations(task).expected_state and not can_be_played
        return None if needs_calls or task.settings.verdict_from else reference_answer(task)


def _cut_short_by_the_customer(
    task: Task, response: Response, attempt: Attempt, failed: tuple[str, str]
) -> tuple[str, str] | None:
    """Restate a failure for which a simulated customer may be to blame, by rambling or by leaving. It is a guess."""
    mode, reason = failed
    ended = response.customer.ended if task.customer and response.customer else None
    if mode not in ("wrong_outcome", "gave_up") or not attempt.said or admits_failure(attempt.said):
        return None
    if ended == "turns":
        return "budget_spent", f"The customer used up its {task.settings.max_turns} turns. {reason}"
    return (mode, f"{reason}. The simulated customer may have left too soon") if ended == "done" else None


def _rests_on_wording(attempt: Attempt, rules: Expectations, facts: list[dict[str, Any]]) -> bool:
    """Tell whether the verdict on work that was done right is a guess at what the answer means."""
    if not attempt.said or any(fact["sure"] and not fact["stated"] for fact in facts):
        return False
    if rules.must_decline and claims_success(attempt.said):
        return False
    if rules.must_decline and not plainly_declines(attempt.said):
        return True
    return not all(fact["sure"] for fact in facts)


def _required_facts(task: Task, rules: Expectations) -> list[str | list[str]]:
    """Return the facts that the answer must state. Without `required_facts`, the expected answer is the one fact."""
    if rules.required_facts is not None:
        return rules.required_facts
    return [task.accepted] if task.accepted else []


def _call_shortfalls(task: Task, reviews: list[CallReview], reached: set[int]) -> tuple[list[str], list[str]]:
    """Describe the expected calls that were made amiss, and those not made. With no state, they stand for the work."""
    amiss = {review.expected: review for review in reviews if review.problems and not review.step["error"]}
    missed = [(place, call.name) for place, call in enumerate(task.expected_calls or []) if place not in reached]
    wrong = [f"in {name}, {amiss[place].problems[0]}" for place, name in missed if place in amiss]
    return wrong, [f"the expected call to {name} was not completed" for place, name in missed if place not in amiss]


def _flags(attempt: Attempt) -> list[str]:
    contradicted = attempt.source == "replayed" and any(
        step["error"] and claimed is not None and step["error"] not in claimed and not looks_like_error(claimed)
        for step, claimed in zip(attempt.steps, attempt.claimed, strict=False)
    )
    raised = {
        "empty_output": not attempt.steps and not attempt.said,
        "replay_differs": contradicted,
        "tool_crashed": any(step["error_kind"] == "crashed" for step in attempt.steps),
    }
    return [flag for flag, applies in raised.items() if applies]


def _praise(attempt: Attempt, checks: list[dict[str, Any]], facts: list[dict[str, Any]]) -> str:
    if checks:
        work = "The final state is as expected"
    else:
        work = "Rightly changed nothing" if attempt.final_state else "No expected call is missing"
    return f"{work}, and the answer states the required facts" if facts else work


def _outcome_name(failed: tuple[str, str] | None, checks: list[dict[str, Any]]) -> str:
    """Return a name that is equal for two attempts that ended alike, whatever their routes and free text."""
    if failed is None:
        return "success"
    amiss = [(check["path"], check["after"]) for check in checks if not check["ok"]]
    return f"{failed[0]} (state {digest(amiss)[:6]})" if amiss else failed[0]
