"""Have a model write questions until enough have passed the checks, within a spending cap.

The checker reads at most five passages to confirm that a question is unanswerable, so the answer may be elsewhere.
Questions that the checker got wrong are dropped, so the set is easiest for the checker's own model.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.config.searching import without_search
from bench_core.config.sending import declare_keys
from bench_core.documents.corpus import Corpus, read_corpus
from bench_core.errors import InputError, suggest
from bench_core.questions import screening
from bench_core.questions.sets import Kind, Order, Question, QuestionSet
from bench_core.questions.sources import Sources
from bench_core.questions.storage import add_set, changing, load_set
from bench_core.questions.wording import checking_prompt, finds_no_answer, read_question, writing_prompt
from bench_core.runs.execute.budget import Budget, Halt
from bench_core.runs.execute.execution import CANCELLED, INTERRUPTED
from bench_core.runs.execute.scheduler import FAILURES_IN_A_ROW
from bench_core.runs.execute.watcher import Watcher
from bench_core.runs.plan.plan import build_caller
from bench_core.schema import Chunk, Prompt, Response, shown_name
from bench_core.store.database import Store
from bench_core.store.tables import now
from bench_core.targets.base import CallError
from bench_core.targets.caller import Caller
from bench_core.targets.threads import close_loop, new_loop
from bench_core.tasks.saved import safe_name
from bench_core.text import excerpt

TRIES_A_QUESTION = 3
"""The writer gets this many attempts for each question that is wanted, after which the set is left short."""
_POLL_S = 0.2
_LONGEST_KEPT_REPLY = 300


@dataclass
class Commission:
    """A checked order, with all that is needed to carry it out. No model has been called yet."""

    order: Order
    config: RunConfig
    name: str
    corpus: Corpus
    sources: Sources
    writer: Caller
    checker: Caller


def commission(config: RunConfig, order: Order, model: str | None = None) -> Commission:
    """Check an order. The config's first model writes, unless `model` names another, and its judge checks."""
    writer = _writer(config, model)
    declare_keys(config.every_model)
    writing = build_caller(without_search(writer), config)
    checking = build_caller(config.judge_model, config) if config.judge_model not in (None, writer) else writing
    corpus = read_corpus(order.corpus)
    name = safe_name(order.name or f"{corpus.name}-questions")
    return Commission(order, config, name, corpus, Sources(corpus, order.passage_words, config.seed), writing, checking)


def _writer(config: RunConfig, name: str | None) -> ModelConfig:
    models = {each.name: each for each in [*config.models, config.judge_model] if each and each.provider != "bm25"}
    if not models:
        raise InputError("the config names no model to write the questions. Add one under 'models:'.")
    if name is not None and name not in models:
        raise InputError(f"the config has no model '{name}'. {suggest(name, models)}")
    return models[name or next(iter(models))]


def write_questions(store: Store, work: Commission, watcher: Watcher) -> tuple[QuestionSet, Halt | None]:
    """Write and store the set. Return it, with the reason if it is short. What was written before a halt is kept."""
    writing, loop = _Writing(store, work, watcher), new_loop()
    running = loop.create_task(writing.run())
    try:
        loop.run_until_complete(running)
    except KeyboardInterrupt:
        writing.halt = Halt("interrupted", INTERRUPTED)
        if not running.done():
            loop.run_until_complete(running)
    finally:
        close_loop(loop)
    if writing.name is None:
        assert writing.halt
        raise InputError(f"{writing.halt} No question was written.")
    return load_set(store, writing.name), writing.halt


class _Writing:
    def __init__(self, store: Store, work: Commission, watcher: Watcher) -> None:
        self.name: str | None = None
        """The stored set's name, from the time that there is a question to store."""
        self.halt: Halt | None = None
        self._store = store
        self._work = work
        self._watcher = watcher
        self._budget = Budget(work.config.max_cost, 0, {})
        self._wanted = work.order.wanted
        self._tries_left = {kind: TRIES_A_QUESTION * wanted for kind, wanted in self._wanted.items()}
        self._kept: Counter[Kind] = Counter()
        self._originals = screening.Originals()
        self._asked_of: dict[str, list[str]] = {}
        """By passage, the questions that were written from it."""
        self._failed_calls = 0
        self._failures_in_a_row: Counter[Caller] = Counter()
        self._last_failure = ""

    async def run(self) -> None:
        try:
            while not self._is_halted() and (batch := self._next_batch()):
                self._keep(await self._written(batch))
        finally:
            for caller in {self._work.writer, self._work.checker}:
                await caller.target.close()
        if not self.halt and self._kept.total() < self._work.order.size:
            if self.name is None:
                self.halt = Halt("failed", self._last_failure or "No two passages have a subject in common.")
            else:
                self.halt = Halt("stopped", "Too few passed the checks. Try a stronger model, or more documents.")

    def _is_halted(self) -> bool:
        if not self.halt and self._watcher.is_cancelled():
            self.halt = Halt("cancelled", CANCELLED)
        return self.halt is not None

    def _next_batch(self) -> list[tuple[Kind, list[Chunk]]]:
        """Return what to write next, with the kinds taking turns, so that a set which stops early has them all."""
        for kind in ("two_passages", "unanswerable"):
            # Questions from one passage take the place of those that could not be had, and the summary says so.
            if not self._tries_left[kind] and (short := self._wanted[kind] - self._kept[kind]):
                self._wanted[kind] -= short
                self._wanted["one_passage"] += short
                self._tries_left["one_passage"] += TRIES_A_QUESTION * short
        due = [[kind] * min(wanted - self._kept[kind], self._tries_left[kind]) for kind, wanted in self._wanted.items()]
        kinds = [kind for kind in chain(*zip_longest(*due)) if kind][: 4 * self._work.config.concurrency]
        batch = []
        for kind in kinds:
            if not self._tries_left[kind]:
                continue
            self._tries_left[kind] -= 1
            if passages := self._work.sources.take(kind):
                batch.append((kind, passages))
            else:
                self._tries_left[kind] = 0
        return batch if batch or not kinds else self._next_batch()

    async def _written(self, batch: list[tuple[Kind, list[Chunk]]]) -> list[Question]:
        places = asyncio.Semaphore(self._work.config.concurrency)
        finished: dict[int, Question] = {}

        async def write(number: int, kind: Kind, passages: list[Chunk]) -> None:
            # A question is checked before the next is begun, so that a cap leaves few that are paid for but unchecked.
            async with places:
                try:
                    if not self.halt:
                        finished[number] = await self._checked_question(kind, passages)
                except Halt as halt:
                    self.halt = self.halt or halt
                except CallError:
                    self._failed_calls += 1

        tasks = [asyncio.create_task(write(number, *each)) for number, each in enumerate(batch)]
        while (await asyncio.wait(tasks, timeout=_POLL_S))[1]:
            passed = sum(not question.dropped for question in finished.values())
            self._watcher.progress(self._kept.total() + passed, self._work.order.size)
            self._watcher.trouble(self._work.writer.trouble or self._work.checker.trouble)
            # At the cap, the calls in flight are paid for already, and are waited for.
            if self._is_halted() and self.halt and self.halt.status != "stopped":
                for task in tasks:
                    task.cancel()
        for task in tasks:
            if not task.cancelled():
                task.result()
        return [finished[number] for number in sorted(finished)]

    async def _checked_question(self, kind: Kind, passages: list[Chunk]) -> Question:
        asked_before = self._asked_of.setdefault(passages[0].document_id, [])
        reply = await self._ask(self._work.writer, writing_prompt(kind, passages, asked_before[-5:]))
        text, answer = read_question(reply)
        question = Question(kind=kind, passages=passages, text=text, answer="" if kind == "unanswerable" else answer)
        question.dropped = screening.fault_of(question)
        if question.dropped == screening.MALFORMED and reply.hit_token_limit:
            question.dropped = "the reply was cut off by max_tokens"
        if not text:
            question.text = excerpt(reply.text, _LONGEST_KEPT_REPLY)
            return question
        asked_before.append(text)
        if not question.dropped and self._originals.has_near_copy(question):
            question.dropped = screening.NEAR_COPY
        if not question.dropped:
            question.facts = screening.supporting_facts(question)
            question.dropped = await self._fault_on_reading(question)
        return question

    async def _fault_on_reading(self, question: Question) -> str | None:
        """Have the checker answer the question. That an answer's words are in a passage does not make it the answer."""

        async def reading(passages: list[Chunk]) -> str:
            reply = await self._ask(self._work.checker, checking_prompt(question.text, passages))
            question.reading = excerpt(reply.text, _LONGEST_KEPT_REPLY)
            return reply.text

        if question.kind == "unanswerable":
            reply = await reading(self._work.sources.most_like(question.text, question.passages[0]))
            return None if finds_no_answer(reply) else "it was meant to have no answer, but the checker gave one"
        if not screening.gives_the_answer(question, await reading(question.passages)):
            return "the checker read another answer in its passage"
        if question.kind == "two_passages":
            for passage in question.passages:
                if screening.gives_the_answer(question, await reading([passage])):
                    return screening.NEEDS_ONE_PASSAGE
        return None

    async def _ask(self, caller: Caller, prompt: Prompt) -> Response:
        name = caller.config.name
        try:
            reply = await caller.ask(prompt, 0, partial(self._budget.pay, name))
        except CallError as error:
            self._failures_in_a_row[caller] += 1
            self._last_failure = f"Model '{name}' cannot be used: {str(error).rstrip('.')}."
            if error.kind in ("fatal", "unreachable") or self._failures_in_a_row[caller] >= FAILURES_IN_A_ROW:
                raise Halt("failed", self._last_failure) from None
            raise
        self._failures_in_a_row[caller] = 0
        return reply

    def _keep(self, questions: list[Question]) -> None:
        """Store a batch. Its questions were written side by side, so it is only now that they can be compared."""
        for question in questions:
            if not question.dropped and self._originals.has_near_copy(question):
                question.dropped = screening.NEAR_COPY
            if not question.dropped:
                self._originals.add(question)
                self._kept[question.kind] += 1
        self._watcher.progress(self._kept.total(), self._work.order.size)
        if self.name is None and not questions:
            return
        self.name = self.name or add_set(self._store, self._empty_set())
        with changing(self._store, self.name) as stored:
            stored.written += questions
            stored.spent, stored.failed_calls = self._budget.spent, self._failed_calls

    def _empty_set(self) -> QuestionSet:
        work = self._work
        writer, checker = (
            shown_name(each.config.name, each.config.is_scripted) for each in (work.writer, work.checker)
        )
        return QuestionSet(
            name=work.name,
            created_at=now(),
            order=work.order,
            fingerprint=work.corpus.fingerprint,
            writer=writer,
            checker=checker,
            notes=work.corpus.notes,
        )
