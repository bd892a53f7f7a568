"""What a run's judge will be asked and paid, scaled from its real work on one answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bench_core.checks.answers.kinds import answer_kind
from bench_core.checks.base import Check
from bench_core.checks.context import Context
from bench_core.checks.entailment.opinion import is_fitted_kind
from bench_core.checks.grader import Grader
from bench_core.checks.judge import JudgeError, RubricJudge, second_opinion
from bench_core.checks.judge.known_answers import known_answers
from bench_core.language.locales import ENGLISH, language_of
from bench_core.prompts.composer import for_model
from bench_core.runs.plan.plan import Plan, repeats_of
from bench_core.schema import DEFAULT_CHECK, Prompt, Response, Task
from bench_core.targets.entailment import pairs_prompt

_UNSURE_SHARE = {"truth": 0.8, "overlap": 0.55}
"""Roughly what share of answers get a second opinion, by the task's trait, as in docs/methods/agreement.md."""
_UNSURE_OF_SUPPORT = 0.99
"""The same for whether an answer is supported by its passages, where that is all that is graded."""
_WITHOUT_A_JUDGE = Context()


@dataclass
class JudgeWork:
    calls: int
    replies: list[Response]
    """The judge's replies to the real requests that were made for this estimate."""

    @property
    def cost(self) -> float | None:
        costs = [reply.cost for reply in self.replies]
        return None if None in costs else self.calls * sum(filter(None, costs)) / len(costs)

    @property
    def latency_ms(self) -> float:
        return sum(reply.latency_ms or 0 for reply in self.replies) / len(self.replies)


async def try_judging(plan: Plan, tasks: Sequence[Task], answer: Response) -> JudgeWork:
    """Estimate the judge's work by having it grade `answer`, which stands for every system's. Raises CallError."""
    caller, grader, work = plan.judge, plan.grader, JudgeWork(0, [])
    assert caller

    async def ask(prompt: Prompt, attempt: int) -> Response:
        if attempt:  # One reply is enough to know the price.
            raise JudgeError
        work.replies.append(await caller.ask(for_model(prompt, caller.config), attempt))
        return work.replies[-1]

    def waits_for_the_judge(check: Check, task: Task) -> bool:
        return check.USES_JUDGE or (check.waits(task, grader.context) and not check.waits(task, _WITHOUT_A_JUDGE))

    def waiting(task: Task) -> int:
        return sum(waits_for_the_judge(each.check, task) for each in grader.checks_of(task))

    def answers(task: Task) -> int:
        return len(plan.config.systems) * repeats_of(task, plan.config)

    judge, by_length = RubricJudge(ask, grader.rubrics), sorted(tasks, key=lambda task: len(task.input_text))
    if rated := list(filter(waiting, by_length)):
        typical = rated[len(rated) // 2]
        await grader.refine(typical, answer, grader.assess(typical, answer, {}), judge)
        work.calls = round(max(len(work.replies) / waiting(typical), 1) * sum(waiting(t) * answers(t) for t in rated))
    if not caller.config.follows_rubrics:
        await ask(pairs_prompt([(by_length[len(by_length) // 2].input_text, answer.text)]), 0)
    if not work.replies:
        with suppress(JudgeError):
            await second_opinion(by_length[len(by_length) // 2], answer, judge)
    work.calls += _calls_for_opinions(plan, [(task, answers(task)) for task in tasks if not waiting(task)])
    return work


def _calls_for_opinions(plan: Plan, answered: Sequence[tuple[Task, int]]) -> int:
    """Estimate the calls for second opinions, from each task and its number of answers. They include the screening."""
    judge = plan.config.judge_model
    assert judge
    opinions = calls = 0.0
    for task, answers in answered:
        calls_each = 1 if judge.follows_rubrics else _entailment_calls(plan.grader, task)
        if calls_each and not task.test:
            in_doubt = answers * _unsure_share(task)
            opinions, calls = opinions + in_doubt, calls + in_doubt * calls_each
    budget = plan.config.judge_budget
    if budget is not None and opinions > budget:
        calls *= budget / opinions
    if calls and plan.config.screen_judge and not judge.is_scripted:
        calls += len(known_answers([task for _, task in plan.tasks]))
    return round(calls)


def _unsure_share(task: Task) -> float:
    if task.has("sources") and task.has("overlap") and not task.accepted:
        return _UNSURE_OF_SUPPORT
    return next((share for trait, share in _UNSURE_SHARE.items() if trait in task.kind.traits), 0)


def _entailment_calls(grader: Grader, task: Task) -> int:
    """Return the calls that the entailment judge makes for an unsure answer to this task: none if it leaves it."""
    if any(each.check.required and each.check.name != DEFAULT_CHECK for each in grader.checks_of(task)):
        return 0
    method = answer_kind(task, grader.context.classes) if task.accepted else "faithfulness"
    if not is_fitted_kind(task, method) or language_of(task.input_text) != ENGLISH:
        return 0
    if task.has("truth"):
        return bool(task.accepted) + bool(task.incorrect_references)
    return bool(task.accepted) + task.has("sources")
