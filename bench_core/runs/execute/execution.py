"""One pass over a run's remaining work: ask the systems, grade their answers, then send the judge its requests."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from time import monotonic
from typing import Any

from bench_core.errors import StoreError
from bench_core.runs.execute.budget import Budget, Halt
from bench_core.runs.execute.grading import Grading
from bench_core.runs.execute.judging import JudgeRequest, JudgeReuse, Judging
from bench_core.runs.execute.pending import Assignment, calls_for, opened
from bench_core.runs.execute.scheduler import Lane, Scheduler
from bench_core.runs.execute.staging import StagedResults
from bench_core.runs.execute.watcher import Watcher
from bench_core.runs.execute.writer import Writer
from bench_core.runs.plan.plan import Plan
from bench_core.store.database import Store
from bench_core.store.responses import dearest_calls
from bench_core.store.tables import Run
from bench_core.targets.caller import Caller
from bench_core.targets.threads import DaemonThreads, close_loop, new_loop

INTERRUPTED = "It was interrupted."
CANCELLED = "It was cancelled."
_POLL_S = 0.2
_MANY_CALLS = 1000
"""A run of this many calls imports pandas while it makes them.

That adds some milliseconds to the latency of a few calls, which is lost among so many.
"""


@dataclass
class Ending:
    halt: Halt | None
    given_up: list[str]
    """For each model that was left behind, the reason."""
    spent: float
    judge_reuse: JudgeReuse


class Execution:
    """One pass over a run's remaining work. The caller holds the run's lock.

    `judge_requests` is called once all grading is done. With `waves`, calls are made for the assignments that it gives,
    and it is called again when those are graded and judged. With `staged`, results go there and not into the store.
    """

    def __init__(
        self,
        store: Store,
        run: Run,
        plan: Plan,
        work: Sequence[Assignment],
        judge_requests: Callable[[], Sequence[JudgeRequest]],
        watcher: Watcher,
        waves: Callable[[], Sequence[Assignment]] | None = None,
        staged: StagedResults | None = None,
    ) -> None:
        self._store = store
        self._run = run
        self._plan = plan
        self._work = work
        self._judge_requests = judge_requests
        self._watcher = watcher
        self._waves = waves
        self._halt: Halt | None = None
        self._deadline = float("inf")
        self._results_due = sum(len(each.stored) + len(each.missing) for each in work)
        # A run counts the results that it already has as done. Other work counts its own steps alone.
        self._results_before = run.total - self._results_due if run.status == "running" else 0
        self._requests_due = 0
        self._requests_done = 0

        self._budget = Budget(plan.config.max_cost, run.spent, dearest_calls(store, run.run_id))
        self._writer = Writer(store, run.run_id, self._budget, staged)
        self._judging = None
        if plan.config.judge_model:
            self._judging = Judging(store, run.run_id, plan, self._budget, self._writer)
        self._grading = Grading(plan, self._judging, self._writer, work)
        lanes = [Lane(caller, calls_for(store, run.run_id, plan, name, work)) for name, caller in plan.callers.items()]
        self._scheduler = Scheduler(lanes, self._budget, self._writer, self._grading.add, plan.customer)

    def run(self) -> Ending:
        """Do the work. The loop has its own thread, so that this works in a notebook and Ctrl-C lands here."""
        finished = DaemonThreads().submit(self._in_own_loop)
        while not finished.done():
            try:
                wait([finished], timeout=1)
            except KeyboardInterrupt:  # A second Ctrl-C gives up on the calls in flight.
                self._stop(Halt("interrupted", INTERRUPTED, grace_s=0 if self._halt else 5))
        finished.result()
        given_up = [lane.given_up for lane in self._scheduler.lanes if lane.given_up]
        return Ending(self._halt, given_up, self._budget.spent, self._judging.reused if self._judging else JudgeReuse())

    def _in_own_loop(self) -> None:
        loop = new_loop()
        try:
            loop.run_until_complete(self._supervise())
        finally:
            close_loop(loop)

    def _stop(self, halt: Halt) -> None:
        self._halt = self._halt or halt
        self._scheduler.stopping = True
        if self._judging:
            self._judging.halt = self._halt
        self._deadline = min(self._deadline, monotonic() + halt.grace_s)

    @property
    def _callers(self) -> list[Caller]:
        return [caller for caller in (*self._plan.callers.values(), self._plan.judge, self._plan.customer) if caller]

    async def _supervise(self) -> None:
        self._stop_if_cancelled()
        working = asyncio.create_task(self._ask_grade_and_judge())
        opening = asyncio.create_task(self._grading.open_places(self._early_import()))
        try:
            while not working.done() and monotonic() < self._deadline:
                await asyncio.wait([working], timeout=_POLL_S)
                self._report()
                if not working.done():
                    self._stop_if_cancelled()
                    await self._writer.save_spend()
        finally:
            working.cancel()
            opening.cancel()
            await asyncio.wait([working, opening])
            self._plan.helpers.close()
            await self._writer.close()
            for caller in self._callers:
                await caller.target.close()
        for task in (working, opening):
            if not task.cancelled():
                task.result()

    def _stop_if_cancelled(self) -> None:
        if not self._halt and self._watcher.is_cancelled():
            self._stop(Halt("cancelled", CANCELLED))

    def _report(self) -> None:
        done = self._results_before + self._grading.graded + self._requests_done
        self._watcher.progress(done, self._results_before + self._results_due + self._requests_due)
        delays = [self._plan.searches.activity, *(caller.trouble for caller in self._callers)]
        self._watcher.trouble("\n".join(filter(None, delays)) or None)

    def _early_import(self) -> Callable[[], object] | None:
        """Return a function that loads what the export will need, if providers or helpers are at work meanwhile."""
        if self._plan.helpers.started or sum(len(each.missing) for each in self._work) >= _MANY_CALLS:
            return partial(import_module, "bench_core.reports.exports")
        return None

    async def _ask_grade_and_judge(self) -> None:
        async def produce() -> None:
            if self._waves:
                await self._queue_stored()
                await self._in_waves(self._waves)
            else:
                await self._together([self._queue_stored(), *self._calling_workers()])
            await self._grading.finish()

        to_ask = (each.task for each in self._work if each.missing)
        await self._together([self._plan.searches.search(to_ask, self._budget, self._store.workspace)])
        if self._halt:
            return
        await self._together([produce(), *(self._grading.work() for _ in range(self._grading.workers))])
        await self._send_judge_requests()

    def _calling_workers(self) -> list[Coroutine[Any, Any, None]]:
        return [self._scheduler.work() for _ in range(self._plan.config.concurrency)]

    async def _in_waves(self, waves: Callable[[], Sequence[Assignment]]) -> None:
        while not self._halt:
            await self._grading.catch_up()
            await self._send_judge_requests()
            wave = [] if self._halt else await asyncio.to_thread(waves)
            if not wave:
                return
            for lane in self._scheduler.lanes:
                lane.calls = calls_for(self._store, self._run.run_id, self._plan, lane.caller.config.name, wave)
                lane.exhausted = False
            await self._together(self._calling_workers())

    async def _queue_stored(self) -> None:
        """Hand over for grading the assignments that have all of their answers already."""
        for batch in opened(self._store, [each for each in self._work if not each.missing]):
            for answered in batch:
                if self._halt:
                    return
                await self._grading.add(answered)
            await asyncio.sleep(0)  # Otherwise no grading would start until the queue was full.

    async def _send_judge_requests(self) -> None:
        judging = self._judging
        if judging is None or self._halt:
            return
        requests = await asyncio.to_thread(self._judge_requests)
        self._requests_due += len(requests)

        async def send_from(waiting: Iterator[JudgeRequest]) -> None:
            for request in waiting:
                if self._halt:
                    return
                await request(judging)
                self._requests_done += 1

        shared = iter(requests)
        await self._together(send_from(shared) for _ in range(self._plan.config.concurrency))

    async def _together(self, workers: Iterable[Coroutine[Any, Any, None]]) -> None:
        """Run the workers at once. A Halt ends its worker and winds the others down. Any other error ends them all."""

        async def until_halt(worker: Coroutine[Any, Any, None]) -> None:
            try:
                await worker
            except Halt as halt:
                self._stop(halt)

        try:
            async with asyncio.TaskGroup() as group:
                for worker in workers:
                    group.create_task(until_halt(worker))
        except ExceptionGroup as errors:
            # Every worker meets the same full disk, and once is enough to say so.
            raise next((error for error in errors.exceptions if isinstance(error, StoreError)), errors) from None
