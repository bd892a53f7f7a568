"""Grade answers as they arrive, off the event loop so that scoring does not show up as latency."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bench_core.checks.grader import Grader
from bench_core.checks.outcomes import Assessment
from bench_core.errors import notices
from bench_core.runs.execute.helpers import Helper
from bench_core.runs.execute.judging import Judging
from bench_core.runs.execute.pending import Assignment, OpenAssignment
from bench_core.runs.execute.writer import Writer
from bench_core.runs.plan.plan import Plan
from bench_core.schema import Result
from bench_core.targets.threads import in_thread

_BACKLOG = 2000
_BATCH = 50
# Batches are small, so that slow scorers, which are the reason for a cluster, spread evenly over it.
_CLUSTER_BATCH = 16
_ANSWERS_A_HELPER = 3000
"""The number of answers that justify one helper process. Fewer would not repay its start-up."""

Graded = list[tuple[int, Result]]
"""Each result with the id of its response."""


class Grading:
    def __init__(self, plan: Plan, judging: Judging | None, writer: Writer, work: Sequence[Assignment]) -> None:
        self.graded = 0
        with_checks = (task for _, task in plan.tasks if plan.config.checks or task.checks or task.test)
        self._waits = judging is not None or any(map(plan.grader.waits, with_checks))
        self._helpers: list[Helper] = []
        if not (self._waits or plan.cluster):
            wanted = sum(len(assignment.stored) for assignment in work) // _ANSWERS_A_HELPER
            self._helpers = plan.helpers.start(wanted, plan.config, (task for _, task in plan.tasks))
        places = plan.cluster.threads if plan.cluster else 1 + len(self._helpers)
        # Each process or thread that grades gets two workers: one is writing while the other is grading.
        self.workers = 2 * places
        self._batch = _CLUSTER_BATCH if plan.cluster else _BATCH
        if self._waits:
            # Each worker takes one assignment at a time, so that the waiting calls are spread over all of them.
            self.workers, self._batch = max(self.workers, plan.config.concurrency), 1
        self._grader = plan.grader
        self._cluster = plan.cluster
        self._judging = judging
        self._writer = writer
        self._queue: asyncio.Queue[OpenAssignment | None] = asyncio.Queue(_BACKLOG)
        # The places that are free to grade. None is this process, where a scorer is never in two threads at once.
        self._free: asyncio.Queue[Helper | None] = asyncio.Queue()

    async def open_places(self, early_import: Callable[[], object] | None) -> None:
        """Let this process and each helper grade from the moment that it is ready.

        This process is ready after the early import, as two threads that import at once can trip each other.
        """
        await asyncio.gather(self._open_here(early_import), *map(self._enlist, self._helpers))

    async def _open_here(self, early_import: Callable[[], object] | None) -> None:
        try:
            if early_import:
                await in_thread(early_import)
        finally:
            self._free.put_nowait(None)

    async def _enlist(self, helper: Helper) -> None:
        with _unless_it_dies():
            await in_thread(helper.adopt, self._grader)
            self._free.put_nowait(helper)

    async def add(self, assignment: OpenAssignment) -> None:
        await self._queue.put(assignment)

    async def catch_up(self) -> None:
        await self._queue.join()

    async def finish(self) -> None:
        """Signal that no more answers will come, so that the workers end once the queue is empty."""
        await self._queue.put(None)

    async def work(self) -> None:
        """Grade and store batches until the queue ends. Each of the `workers` runs this."""
        while True:
            batch = [await self._queue.get()]
            while len(batch) < self._batch and not self._queue.empty():
                batch.append(self._queue.get_nowait())
            if work := [assignment for assignment in batch if assignment is not None]:
                results = await self._grade(work)
                await self._writer.save(results=results)
                self.graded += len(results)
            for _ in batch:
                self._queue.task_done()
            if batch[-1] is None:
                await self.finish()  # Pass the signal on to the next worker.
                return

    async def _grade(self, work: list[OpenAssignment]) -> Graded:
        for opened in work:
            opened.answers.sort(key=lambda answer: answer.repeat)
        results: Graded
        if self._waits:
            outcomes = await self._offline(_assess, work)
            for opened, assessments in zip(work, outcomes, strict=True):
                judge = self._judging.judge(afresh=opened.assignment.grading_failed) if self._judging else None
                for answer, assessment in zip(opened.answers, assessments, strict=True):
                    await self._grader.refine(opened.assignment.task, answer.response, assessment, judge)
            results = await self._offline(_conclude, work, outcomes)
        else:
            results = await self._offline(_assess_and_conclude, work)
        return results

    async def _offline(self, step: Callable[..., Any], *args: Any) -> Any:
        if self._cluster:
            return await self._cluster.grade(step, *args)
        while helper := await self._free.get():
            with _unless_it_dies():
                graded = await in_thread(helper.grade, step, *args)
                self._free.put_nowait(helper)
                return graded
        try:
            return await in_thread(step, self._grader, *args)
        finally:
            self._free.put_nowait(None)


@contextmanager
def _unless_it_dies() -> Iterator[None]:
    try:
        yield
    except ChildProcessError as error:
        notices.warning("%s, and the others take over its share.", error)


def _assess(grader: Grader, work: list[OpenAssignment]) -> list[list[Assessment]]:
    return [
        [grader.assess(opened.assignment.task, answer.response, answer.external_scores) for answer in opened.answers]
        for opened in work
    ]


def _conclude(grader: Grader, work: list[OpenAssignment], outcomes: list[list[Assessment]]) -> Graded:
    graded: Graded = []
    for opened, own in zip(work, outcomes, strict=True):
        attempts = [(a.repeat, a.response, outcome) for a, outcome in zip(opened.answers, own, strict=True)]
        results = grader.conclude(opened.assignment.task, opened.assignment.model_name, attempts)
        graded += zip((answer.id for answer in opened.answers), results, strict=True)
    return graded


def _assess_and_conclude(grader: Grader, work: list[OpenAssignment]) -> Graded:
    return _conclude(grader, work, _assess(grader, work))
