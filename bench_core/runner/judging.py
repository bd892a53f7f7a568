"""Calls to the judge: stored, reused, and paid for from the run's budget."""

from collections.abc import Awaitable, Callable
from functools import partial

from bench_core.prompts.composer import for_model
from bench_core.runner.budget import Budget, Halt
from bench_core.runner.plan import Plan
from bench_core.runner.writer import Writer
from bench_core.schema import Prompt, Response, shown_name
from bench_core.scoring.base import JudgeError
from bench_core.scoring.judge import RubricJudge, second_opinion
from bench_core.store.database import Store
from bench_core.store.responses import earlier_judge_call
from bench_core.store.results import Record
from bench_core.store.tables import Review
from bench_core.targets.base import CallError
from bench_core.targets.factory import call_key, is_language_model


class Judging:
    """The run's judge. When the plan has no caller for it, stored replies are all that it can give."""

    def __init__(self, store: Store, run_id: str, plan: Plan, budget: Budget, writer: Writer) -> None:
        assert plan.config.judge_model
        self._model = plan.config.judge_model
        self._store = store
        self._run_id = run_id
        self._plan = plan
        self._budget = budget
        self._writer = writer

    def judge(self, *, afresh: bool = False) -> RubricJudge:
        """`afresh` passes over stored replies: for a row that they could not settle, they would fail again."""
        return RubricJudge(partial(self._ask, afresh and self._plan.judge is not None), self._plan.grader.rubrics)

    async def review(self, record: Record, *, afresh: bool = False) -> Review:
        """A second opinion, to be kept beside the grader's verdict. A failure is recorded, and overturns nothing."""
        try:
            rating = await second_opinion(record.task, record.response, self.judge(afresh=afresh))
            passed, note = rating.value >= 0.5, f"{rating.reason} ({rating.rubric}: {rating.value:.2f})"
        except JudgeError as error:
            passed, note = None, f"The judge failed: {error}"
        return Review.on(record.key, "judge", shown_name(self._model.name, self._model.is_scripted), passed, note=note)

    async def _ask(self, afresh: bool, prompt: Prompt, attempt: int) -> Response:
        prompt = for_model(prompt, self._model)
        key = call_key(self._model, prompt, attempt)
        earlier = None if afresh else earlier_judge_call(self._store, self._run_id, key)
        if earlier and earlier[0] == self._run_id:
            return earlier[1]
        if earlier and self._plan.config.reuse and is_language_model(self._model):
            reply = earlier[1].model_copy(update={"reused": True})
        else:
            reply = await self._call(prompt, attempt)
        await self._writer.save(judge_calls=[(key, reply)])
        return reply

    async def _call(self, prompt: Prompt, attempt: int) -> Response:
        caller = self._plan.judge
        if caller is None:
            raise JudgeError("it has not been asked this yet, and rescoring makes no calls. Resume the run to ask it.")
        try:
            return await self._budget.pay(f"judge {self._model.name}", lambda: caller.ask(prompt, attempt))
        except CallError as error:
            if error.kind in ("fatal", "unreachable"):
                message = f"The judge '{self._model.name}' cannot be used: {error}"
                raise Halt("failed", message, bad_input=error.kind == "fatal") from None
            raise JudgeError(str(error)) from None


Errand = Callable[[Judging], Awaitable[list[Review]]]
"""A question for the judge, which gives what is to be stored of its answer."""
