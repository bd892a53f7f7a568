"""Choose the rows on which the judge gives a second opinion, and ask for it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from bench_core.checks.entailment.opinion import can_read
from bench_core.checks.judge import JudgeError
from bench_core.runs.execute.judge_screening import JudgeScreening
from bench_core.runs.execute.judging import JudgeRequest, Judging
from bench_core.runs.plan.plan import Plan
from bench_core.schema import UNSURE, Task, Verdict
from bench_core.store.database import Store
from bench_core.store.responses import load_answers
from bench_core.store.results import Graded
from bench_core.store.verdicts import Placed

IN_DOUBT = (UNSURE, "near_threshold")
"""The flags of a row that a run's judge is asked about. A grader that is never unsure offers its close calls."""


def rows_in_doubt(plan: Plan, results: Iterable[Graded], opinions_given: int) -> list[Graded]:
    """Return the rows in doubt, as far as `judge_budget` allows after the opinions that the run has."""
    budget = plan.config.judge_budget
    in_doubt = (graded for graded in results if not set(IN_DOUBT).isdisjoint(graded.result.flags))
    return least_certain(plan, in_doubt, None if budget is None else max(budget - opinions_given, 0))


def count_opinions(results: Iterable[Graded]) -> int:
    """Count the rows that the judge has been asked about, with or without success."""
    standings = (graded.standing for graded in results)
    return sum(each.judge_passed is not None or each.judge_guessed or each.judge_failed for each in standings)


def least_certain(plan: Plan, results: Iterable[Graded], count: int | None) -> list[Graded]:
    """Return up to `count` rows that nobody has checked. The unsure ones come first, and the systems take turns."""
    tasks = {task.task_id: task for _, task in plan.tasks}
    waiting = [
        graded
        for graded in results
        if is_unchecked(graded) and plan.grader.wants_a_second_opinion(tasks[graded.result.task_id], graded.result)
    ]
    judge = plan.config.judge_model
    if judge and not judge.follows_rubrics:
        waiting = for_the_entailment_judge(waiting, tasks)
    waiting.sort(key=lambda graded: (not graded.standing.unsure, -graded.result.review_priority, graded.key))
    taken: Counter[str] = Counter()
    turn = {}
    for graded in waiting:
        turn[graded.response_id] = taken[graded.result.model_name]
        taken[graded.result.model_name] += 1
    waiting.sort(key=lambda graded: (not graded.standing.unsure, turn[graded.response_id]))
    return waiting[:count]


def for_the_entailment_judge(rows: Iterable[Graded], tasks: Mapping[str, Task]) -> list[Graded]:
    """Return the rows that it can read, and that no judge has guessed at before."""
    return [row for row in rows if not row.standing.judge_guessed and can_read(tasks[row.result.task_id], row.result)]


def is_unchecked(graded: Graded) -> bool:
    stands = graded.standing
    if graded.result.status != "scored" or not {"judged", "judge_failed"}.isdisjoint(graded.result.flags):
        return False
    return stands.judge_passed is None and stands.review_passed is None and not stands.judge_failed


def opinion_requests(
    store: Store, plan: Plan, rows: Sequence[Graded], keep: Callable[[Placed], None], screening: JudgeScreening
) -> list[JudgeRequest]:
    """Return a request for each row, which hands the opinion to `keep`. A failed one overturns no verdict.

    A judge that fails its screening is asked about no row.
    """
    tasks = {task.task_id: task for _, task in plan.tasks}

    async def ask(graded: Graded, judging: Judging) -> None:
        if not await screening.allows(judging):
            return
        response = load_answers(store, [graded.response_id])[graded.response_id].response
        check = graded.result.deciding_check
        verdict = Verdict(
            check=check,
            standard=str(graded.result.standard(check)),
            source="judge",
            author=judging.name,
            version=judging.version,
        )
        try:
            rating = await judging.opinion(tasks[graded.result.task_id], response)
        except JudgeError as error:
            verdict.status, verdict.reason = "judge_error", f"The judge failed: {error}"
        else:
            verdict.passed, verdict.score = rating.value >= 0.5, rating.value
            verdict.reason = f"{rating.reason} ({rating.rubric}: {rating.value:.2f})"
            if rating.unsure:
                verdict.flags.append(UNSURE)
        await asyncio.to_thread(keep, (graded.response_id, verdict))

    return [partial(ask, graded) for graded in rows]


def screening_requests(results: Iterable[Graded], screening: JudgeScreening) -> list[JudgeRequest]:
    """Return the request that screens a judge which has graded rows itself, as their intervals rest on that."""

    async def screen(judging: Judging) -> None:
        await screening.allows(judging)

    return [screen] if any("judged" in each.result.flags and not each.result.by_checks for each in results) else []


def failures_among(opinions: Iterable[Placed]) -> list[str]:
    return [verdict.reason.removeprefix("The judge failed: ") for _, verdict in opinions if verdict.passed is None]
