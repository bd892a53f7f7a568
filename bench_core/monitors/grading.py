"""Grade the conversations that wait. Each batch's results and its day's figures are stored in one transaction."""

import asyncio
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from bench_core.analysis.monitor.figures import SAMPLED, Conversation, DayFigures, DaySlices, count_in
from bench_core.checks.grader import Grader
from bench_core.checks.judge import JudgeError, RubricJudge
from bench_core.checks.outcomes import Assessment, Fault
from bench_core.config.monitors import MonitorConfig
from bench_core.errors import Stopped, notices
from bench_core.monitors.grading_plan import plan_of
from bench_core.monitors.sampling import draw_sample
from bench_core.runs.execute.execution import CANCELLED
from bench_core.runs.execute.judge_requests import ask_judge
from bench_core.runs.execute.judging import Judging
from bench_core.runs.execute.watcher import Watcher
from bench_core.runs.plan.plan import Plan
from bench_core.runs.plan.spec import with_grading
from bench_core.schema import UNGRADED, Prompt, Response, Result, Score, Task
from bench_core.store import conversations, monitors, runs
from bench_core.store.bulk import batches
from bench_core.store.conversations import Waiting
from bench_core.store.database import Store
from bench_core.store.results import save_results
from bench_core.store.tables import Monitor
from bench_core.targets.threads import DaemonThreads

_AT_A_TIME = 1000
_NOT_SAMPLED = Fault("judge_error", "Not graded: it is not in the judge's random sample.", (UNGRADED, "not_sampled"))

Graded = tuple[Waiting, Result]


def grade_waiting(store: Store, monitor: Monitor, watcher: Watcher) -> str | None:
    """Grade all that waits, and return why the judge's share was left waiting if it was. The caller holds the lock."""
    days = conversations.waiting_days(store, monitor.name)
    if not days:
        return None
    grading = _Grading(store, monitor, watcher, sum(days.values()))
    for day in days:
        grading.grade_day(day)
    return grading.problem


class _Grading:
    def __init__(self, store: Store, monitor: Monitor, watcher: Watcher, total: int) -> None:
        self._store, self._monitor, self._watcher = store, monitor, watcher
        self._config = MonitorConfig.from_json(monitor.config)
        self._plan = plan_of(monitor)
        self._total, self._done = total, 0
        self.problem: str | None = None

    def grade_day(self, day: str) -> None:
        weights = draw_sample(self._store, self._monitor.name, day, self._config)
        for_the_judge: list[Waiting] = []
        for batch in batches(weights, _AT_A_TIME):
            self._stop_if_cancelled()
            offline: list[Waiting] = []
            for waiting in conversations.load_waiting(self._store, {each: weights[each] for each in batch}):
                needs_the_judge = waiting.weight and judged_checks(self._plan.grader, waiting.task)
                (for_the_judge if needs_the_judge else offline).append(waiting)
            self._save(day, self._without_the_judge(offline))
        # In a random order, those that a spending cap lets through are still a random sample.
        random.Random(day).shuffle(for_the_judge)
        if for_the_judge and self.problem is None:
            self._save(day, self._with_the_judge(day, for_the_judge))
            self._stop_if_cancelled()

    def _stop_if_cancelled(self) -> None:
        if self._watcher.is_cancelled():
            raise Stopped(f"{CANCELLED} What was stored is graded when the monitor is next added to.", "cancelled")

    def _without_the_judge(self, batch: Sequence[Waiting]) -> list[Graded]:
        async def grade_all() -> list[Graded]:
            return [(waiting, await graded(self._plan.grader, waiting, None)) for waiting in batch]

        # A check of the user's may be asynchronous, and the caller may be running an event loop of its own.
        return DaemonThreads().submit(asyncio.run, grade_all()).result() if batch else []

    def _with_the_judge(self, day: str, batch: Sequence[Waiting]) -> list[Graded]:
        plan = plan_of(self._monitor)
        rated: list[Graded] = []
        unanswered: list[Graded] = []

        async def rate(waiting: Waiting, judging: Judging) -> None:
            failures: list[str] = []
            result = await graded(plan.grader, waiting, _noting_failures(judging.judge(), failures.append))
            (unanswered if failures else rated).append((waiting, result))

        run_id = str(monitors.get_day(self._store, self._monitor.name, day).run_id)
        shifted = _Shifted(self._watcher, self._done, self._total)
        halt = ask_judge(self._store, run_id, plan, [partial(rate, waiting) for waiting in batch], shifted)
        if halt and halt.status == "interrupted":
            raise KeyboardInterrupt
        if halt and halt.status == "stopped":
            notices.warning("%s: %s The rest of that day's sample is left out.", day, halt)
            reached = {waiting.answer.id for waiting, _ in [*rated, *unanswered]}
            rest = [waiting._replace(weight=0.0) for waiting in batch if waiting.answer.id not in reached]
            return [*rated, *unanswered, *self._without_the_judge(rest)]
        if halt or len(unanswered) > len(rated):
            self.problem = str(halt) if halt else unanswered[0][1].reason
            return rated
        return [*rated, *unanswered]

    def _save(self, day: str, batch: Sequence[Graded]) -> None:
        if not batch:
            return
        counted = [
            Conversation(each.task, each.answer.response, result, each.answer.label, each.weight)
            for each, result in batch
        ]
        with self._store.transaction() as writing, writing.write() as connection:
            run_id = _recount(writing, self._monitor.name, day, counted, self._config)
            save_results(connection, run_id, [(waiting.answer.id, result) for waiting, result in batch])
            conversations.mark_graded(writing, {waiting.answer.id: waiting.weight for waiting, _ in batch})
            _note_the_grading(writing, run_id, self._plan, [result for _, result in batch])
        self._done += len(batch)
        self._watcher.progress(self._done, max(self._done, self._total))


def take_out(writing: Store, name: str, day: str, response_ids: Sequence[int], config: MonitorConfig) -> None:
    """Take conversations out of their day's figures, in the transaction that deletes them or has them wait."""
    for batch in batches(response_ids, _AT_A_TIME):
        counted = [
            Conversation(record.task, record.response, record.result, record.label, weight)
            for record, weight in conversations.counted_conversations(writing, batch)
        ]
        _recount(writing, name, day, counted, config, sign=-1)


def _recount(
    writing: Store, name: str, day: str, counted: Sequence[Conversation], config: MonitorConfig, sign: int = 1
) -> str:
    """Add conversations to their day's stored figures, or take them out, and return the day's run."""
    stored = monitors.get_day(writing, name, day)
    figures, slices = DayFigures.model_validate_json(stored.figures), DaySlices.model_validate_json(stored.slices)
    count_in(figures, slices, counted, config.settings.slices, sign)
    stored.figures, stored.slices = figures.model_dump_json(), slices.model_dump_json()
    stored.is_watched = False
    monitors.save_day(writing, stored)
    return str(stored.run_id)


def _note_the_grading(writing: Store, run_id: str, plan: Plan, results: Sequence[Result]) -> None:
    before = runs.get_run(writing, run_id).spec
    spec = with_grading(before, plan).changed(
        scorers=sorted({*before.scorers, *(result.scorer_version for result in results)}),
        checks=sorted({*before.checks, *(name for result in results for name in result.checks)}),
    )
    runs.update_run(writing, run_id, spec=spec, config=plan.config.model_dump(mode="json"))


def judged_checks(grader: Grader, task: Task) -> list[str]:
    """Return the names of the task's checks that ask the judge. A user's own function may wait too, but not for it."""
    if not grader.context.has_judge:
        return []
    checks = (applied.check for applied in grader.checks_of(task))
    return [check.name for check in checks if check.waits(task, grader.context) and not check.RUNS_CODE]


async def graded(grader: Grader, waiting: Waiting, judge: RubricJudge | None) -> Result:
    """Grade one conversation. Without a judge, the checks that need one are left ungraded, and the rest still count."""
    task, response = waiting.task, waiting.answer.response
    assessment, judged = grader.assess(task, response, {}), judged_checks(grader, task)
    if judge is None and judged:
        assessment = _outside_the_sample(grader, task, assessment, judged)
    await grader.refine(task, response, assessment, judge)
    [result] = grader.conclude(task, waiting.answer.model_name, [(0, response, assessment)])
    for name in result.checks.keys() & judged:
        result.checks[name].flags.append(SAMPLED)
    return result


def _outside_the_sample(grader: Grader, task: Task, assessment: Assessment, judged: Sequence[str]) -> Assessment:
    outcomes = [
        [_NOT_SAMPLED if applied.check.name in judged and isinstance(each, Score) else each for each in turns]
        for applied, turns in zip(grader.checks_of(task), assessment.outcomes, strict=True)
    ]
    return replace(assessment, outcomes=outcomes)


def _noting_failures(judge: RubricJudge, note: Callable[[str], None]) -> RubricJudge:
    """Return the judge, telling `note` of each call that got no reply. Such a call is worth making again later."""

    async def ask(prompt: Prompt, attempt: int) -> Response:
        try:
            return await judge.ask(prompt, attempt)
        except JudgeError as error:
            note(str(error))
            raise

    return RubricJudge(ask, judge.rubrics)


class _Shifted(Watcher):
    """Reports one batch's progress as a part of the whole job's."""

    def __init__(self, whole: Watcher, done_before: int, total: int) -> None:
        self._whole, self._done_before, self._total = whole, done_before, total

    def progress(self, done: int, total: int) -> None:
        self._whole.progress(self._done_before + done, max(self._total, self._done_before + total))

    def trouble(self, cause: str | None) -> None:
        self._whole.trouble(cause)

    def is_cancelled(self) -> bool:
        return self._whole.is_cancelled()
