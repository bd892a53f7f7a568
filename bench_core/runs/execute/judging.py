"""Calls to the judge: stored, reused, and paid for from the run's budget."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from bench_core.checks.entailment.opinion import entailment_opinion
from bench_core.checks.judge import JudgeError, Rating, RubricJudge, second_opinion
from bench_core.checks.judge.library import Rubric
from bench_core.config.models import ModelConfig
from bench_core.config.sending import sender_of, settings_fingerprint
from bench_core.prompts.composer import for_model
from bench_core.runs.execute.budget import Budget, Halt
from bench_core.runs.execute.writer import Writer
from bench_core.runs.plan.plan import Plan
from bench_core.schema import Prompt, Response, Task, digest, shown_name
from bench_core.store.database import Store
from bench_core.store.responses import JudgeReply
from bench_core.store.reuse import Earlier, other_judge_reply, own_judge_reply
from bench_core.store.tables import now
from bench_core.targets.base import CallError
from bench_core.targets.factory import is_language_model, request_key

T = TypeVar("T")


class JudgeReuse(NamedTuple):
    """The judge's stored replies that stood in for new ones."""

    replies: int = 0
    oldest: str | None = None


def judge_version(model: ModelConfig) -> str:
    """Fingerprint all that the judge is sent besides the question, its key and headers included."""
    return digest([settings_fingerprint(model), sender_of(model).environment])[:12]


@dataclass(frozen=True, slots=True)
class _ReusingJudge(RubricJudge):
    """A judge that tries stored replies first.

    If those are unusable it asks anew, or a job that failed would go on failing until they expired.
    """

    has_earlier_reply: Callable[[Prompt], bool]
    anew: RubricJudge

    async def until_usable(self, rubric: Rubric, prompt: Prompt, read: Callable[[str, str], T]) -> T:
        try:
            return await RubricJudge.until_usable(self, rubric, prompt, read)
        except JudgeError:
            if not self.has_earlier_reply(prompt):
                raise
        return await self.anew.until_usable(rubric, prompt, read)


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
        self._sender = sender_of(self._model)
        self._began_at = now()
        self.name = shown_name(self._model.name, self._model.is_scripted)
        self.version = judge_version(self._model)
        self.reused = JudgeReuse()
        self.halt: Halt | None = None
        """Once this is set, no new call is started."""

    def judge(self, *, afresh: bool = False) -> RubricJudge:
        """Return a judge that makes its calls through this object.

        With `afresh` it ignores stored replies, as they would fail again on a row that they could not settle before.
        """
        rubrics = self._plan.grader.rubrics
        if self._plan.judge is None:
            return RubricJudge(self.ask, rubrics)
        anew = RubricJudge(self._ask_anew, rubrics)
        return anew if afresh else _ReusingJudge(self.ask, rubrics, self.has_earlier_reply, anew)

    async def opinion(self, task: Task, response: Response) -> Rating:
        """Return the judge's second opinion on an answer. Raises JudgeError."""
        if self._model.follows_rubrics:
            return await second_opinion(task, response, self.judge())
        return await entailment_opinion(task, response, self.ask)

    async def ask(self, prompt: Prompt, attempt: int) -> Response:
        """Return the judge's reply: a stored one that has not expired, or else a new one, which is stored."""
        key = self._key(prompt, attempt)
        own = self._own_reply(key)
        if own:
            if own.made_at < self._began_at:
                self._count_reuse(own.made_at)
            return own.response
        earlier = other_judge_reply(self._store, key, self._sender, self._plan.reuse)
        if earlier and is_language_model(self._model):
            self._count_reuse(earlier.made_at)
            return await self._kept(key, earlier.response.model_copy(update={"reused": True}), earlier.made_at)
        return await self._ask_anew(prompt, attempt)

    async def _ask_anew(self, prompt: Prompt, attempt: int) -> Response:
        reply = await self._call(for_model(prompt, self._model), attempt)
        return await self._kept(self._key(prompt, attempt), reply, now())

    def has_earlier_reply(self, prompt: Prompt) -> bool:
        """Tell whether the run's newest reply to this request was made before this job began."""
        own = self._own_reply(self._key(prompt, 0))
        return own is not None and own.made_at < self._began_at

    def _key(self, prompt: Prompt, attempt: int) -> str:
        return request_key(self._model, for_model(prompt, self._model), attempt)

    def _own_reply(self, key: str) -> Earlier | None:
        return own_judge_reply(self._store, self._run_id, key, self._sender, self._plan.config.judge_reuse_days)

    def _count_reuse(self, made_at: str) -> None:
        self.reused = JudgeReuse(self.reused.replies + 1, min(made_at, self.reused.oldest or made_at))

    async def _kept(self, key: str, reply: Response, made_at: str) -> Response:
        await self._writer.save(judge_calls=[JudgeReply(key, str(self._sender), reply, made_at)])
        return reply

    async def _call(self, prompt: Prompt, attempt: int) -> Response:
        if self.halt:
            raise self.halt
        caller = self._plan.judge
        if caller is None:
            message = (
                "The judge must be asked, as it has no stored reply of the last "
                f"{self._plan.config.judge_reuse_days:g} days (judge_reuse_days), but {self._plan.judge_problem}"
            )
            raise Halt("failed", message, grace_s=0, bad_input=True)
        try:
            return await caller.ask(prompt, attempt, partial(self._budget.pay, f"judge {self._model.name}"))
        except CallError as error:
            if error.kind in ("fatal", "unreachable"):
                message = f"The judge '{self._model.name}' cannot be used: {error}"
                raise Halt("failed", message, bad_input=error.kind == "fatal") from None
            raise JudgeError(str(error)) from None


JudgeRequest = Callable[[Judging], Awaitable[None]]
"""A function that asks the judge something, and itself keeps what it makes of the answer."""
