"""Try a judge on answers whose verdict is known, before its verdicts count."""

import asyncio

from bench_core.checks.judge import JudgeError
from bench_core.checks.judge.known_answers import KnownAnswer, known_answers
from bench_core.runs.execute.judging import Judging
from bench_core.runs.plan.plan import Plan
from bench_core.schema.run_spec import Screening
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.reuse import days_ago
from bench_core.store.tables import now


class JudgeScreening:
    """One job's screening of its judge. However many requests wait for it, it is made once."""

    def __init__(self, store: Store, run_id: str, plan: Plan) -> None:
        self._store, self._run_id, self._plan = store, run_id, plan
        self._lock = asyncio.Lock()
        self.outcome: Screening | None = None

    async def allows(self, judging: Judging) -> bool:
        """Tell whether the judge's opinions may be used. A scripted judge is not screened, and stays unchecked."""
        config = self._plan.config
        if not config.screen_judge or (config.judge_model and config.judge_model.is_scripted):
            return True
        async with self._lock:
            if self.outcome is None:
                self.outcome = self._passed_before(judging) or await self._screen(judging)
        return self.outcome.passed

    def _passed_before(self, judging: Judging) -> Screening | None:
        oldest = days_ago(self._plan.config.judge_reuse_days)
        for earlier in runs.get_run(self._store, self._run_id).spec.screenings:
            if earlier.version == judging.version and earlier.passed and earlier.at >= oldest:
                return earlier
        return None

    async def _screen(self, judging: Judging) -> Screening:
        answers = known_answers([task for _, task in self._plan.tasks])
        failures: list[str] = []

        async def is_rated_rightly(known: KnownAnswer) -> bool:
            try:
                rating = await judging.opinion(known.task, known.response)
            except JudgeError as error:
                failures.append(str(error))
                return False
            return (rating.value >= 0.5) == known.is_right

        # Every call is waited for, so that one which stops the job leaves none of the others unpaid for.
        outcomes = await asyncio.gather(*map(is_rated_rightly, answers), return_exceptions=True)
        errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        if errors:
            raise errors[0]
        screening = Screening(
            judge=judging.name,
            version=judging.version,
            at=now(),
            asked=len(answers),
            right=outcomes.count(True),
            unusable=len(failures),
            cause=failures[0] if failures else "",
        )
        await asyncio.to_thread(
            runs.change_spec, self._store, self._run_id, lambda spec: spec.with_screening(screening)
        )
        return screening
