"""Grade answered jobs as they arrive, off the event loop so that scoring does not show up as latency."""

import asyncio
from collections.abc import Callable
from typing import Any

from bench_core.runner.jobs import OpenJob
from bench_core.runner.judging import Judging
from bench_core.runner.plan import Plan
from bench_core.runner.writer import Writer
from bench_core.schema import Result, Score
from bench_core.scoring.grader import Grader, Outcome
from bench_core.targets.threads import in_thread

_BACKLOG = 2000
_BATCH = 200
# Small, so that slow scorers, which are the reason for a cluster, spread evenly over it.
_CLUSTER_BATCH = 16

Graded = list[tuple[int, Result]]
"""Each result with the id of its response."""


class Grading:
    def __init__(self, plan: Plan, judging: Judging | None, writer: Writer) -> None:
        self.graded = 0
        # Two for each place that grades: one is writing while the other is grading.
        self.workers = max(2 * (plan.cluster.threads if plan.cluster else 1), plan.config.concurrency if judging else 0)
        # With a judge, each worker takes one job at a time, so that its calls are spread over all of them.
        self._batch = 1 if judging else _CLUSTER_BATCH if plan.cluster else _BATCH
        self._grader = plan.grader
        self._cluster = plan.cluster
        self._judging = judging
        self._writer = writer
        self._queue: asyncio.Queue[OpenJob | None] = asyncio.Queue(_BACKLOG)
        self._one_at_a_time = asyncio.Lock()

    async def add(self, job: OpenJob) -> None:
        await self._queue.put(job)

    async def finish(self) -> None:
        """No more jobs will come: workers end once the queue is empty."""
        await self._queue.put(None)

    async def work(self) -> None:
        while True:
            batch = [await self._queue.get()]
            while len(batch) < self._batch and not self._queue.empty():
                batch.append(self._queue.get_nowait())
            if jobs := [job for job in batch if job is not None]:
                results = await self._grade(jobs)
                await self._writer.save(results=results)
                self.graded += len(results)
            if batch[-1] is None:
                await self.finish()  # For the next worker.
                return

    async def _grade(self, jobs: list[OpenJob]) -> Graded:
        for opened in jobs:
            opened.answers.sort(key=lambda answer: answer.repeat)
        results: Graded
        if self._judging:
            outcomes = await self._offline(_assess, jobs)
            outcomes = [await self._refine(self._judging, *pair) for pair in zip(jobs, outcomes, strict=True)]
            results = await self._offline(_conclude, jobs, outcomes)
        else:
            results = await self._offline(_assess_and_conclude, jobs)
        return results

    async def _offline(self, step: Callable[..., Any], *args: Any) -> Any:
        if self._cluster:
            return await self._cluster.grade(step, *args)
        async with self._one_at_a_time:
            return await in_thread(step, self._grader, *args)

    async def _refine(self, judging: Judging, opened: OpenJob, outcomes: list[Outcome]) -> list[Outcome]:
        task = opened.job.task
        if not self._grader.is_judged(task):
            return outcomes
        judge = judging.judge(afresh=opened.job.grading_failed)
        return [
            await self._grader.refine(task, answer.response, outcome, judge) if isinstance(outcome, Score) else outcome
            for answer, outcome in zip(opened.answers, outcomes, strict=True)
        ]


def _assess(grader: Grader, jobs: list[OpenJob]) -> list[list[Outcome]]:
    return [
        [grader.assess(opened.job.task, answer.response, answer.external_scores) for answer in opened.answers]
        for opened in jobs
    ]


def _conclude(grader: Grader, jobs: list[OpenJob], outcomes: list[list[Outcome]]) -> Graded:
    graded: Graded = []
    for opened, own in zip(jobs, outcomes, strict=True):
        attempts = [(a.repeat, a.response, outcome) for a, outcome in zip(opened.answers, own, strict=True)]
        results = grader.conclude(opened.job.task, opened.job.model_name, attempts)
        graded += zip((answer.id for answer in opened.answers), results, strict=True)
    return graded


def _assess_and_conclude(grader: Grader, jobs: list[OpenJob]) -> Graded:
    return _conclude(grader, jobs, _assess(grader, jobs))
