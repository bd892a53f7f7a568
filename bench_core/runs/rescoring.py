"""Grade a run's stored answers again. The new results take the place of the old all at once, or not at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from bench_core.checks.context import DatasetProfile
from bench_core.checks.criteria import criteria, distinct
from bench_core.checks.grader import Grader
from bench_core.config.load import validated
from bench_core.config.run import ScoringConfig
from bench_core.errors import InputError, Stopped
from bench_core.runs.cluster.coordinator import Cluster, connect
from bench_core.runs.corrections import corrected_tasks, store_corrections
from bench_core.runs.execute.execution import Execution
from bench_core.runs.execute.judge_requests import stop_if_mostly_failed, stop_on
from bench_core.runs.execute.judge_screening import JudgeScreening
from bench_core.runs.execute.judging import JudgeRequest, JudgeReuse, judge_version
from bench_core.runs.execute.pending import pending_work
from bench_core.runs.execute.second_opinions import (
    count_opinions,
    failures_among,
    opinion_requests,
    rows_in_doubt,
    screening_requests,
)
from bench_core.runs.execute.staging import StagedResults
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.plan.plan import Tasks, build_plan
from bench_core.runs.plan.spec import with_grading, with_judge_replies
from bench_core.runs.redaction import redactor_of, refuse_another_redaction
from bench_core.runs.repricing import add_prices
from bench_core.runs.stored import completeness, export, stored_config, stored_profile
from bench_core.schema import UNGRADED, Verdict, shown_name
from bench_core.schema.run_spec import EarlierScoring, RunSpec
from bench_core.store import runs
from bench_core.store.carrying import carry_into
from bench_core.store.database import Store
from bench_core.store.results import Graded, grading_bases, reviewed_results, save_results
from bench_core.store.reuse import days_ago
from bench_core.store.tables import Run, now
from bench_core.store.verdicts import Placed, add_verdicts, keep_as_trial, withdraw_verdicts

_ALSO_CHANGEABLE = {"dataset", "dataset_options", "columns", "models", "max_cost", "redact"}


def rescore(
    store: Store, run_id: str, watcher: Watcher = UNWATCHED, *, scheduler: str | None = None, **changes: Any
) -> Run:
    """Score the stored responses again, with these scoring settings changed. No system is called.

    With `dataset`, the tasks are taken from there, so that corrected references apply. Of `models`, the prices alone
    are taken.
    """
    with connect(scheduler) as cluster:
        rescore_together(store, [Rescoring(store, run_id, changes, cluster=cluster)], watcher)
    return runs.get_run(store, run_id)


def rescore_together(store: Store, rescorings: Sequence["Rescoring"], watcher: Watcher) -> None:
    """Carry out several rescorings, so that all of their runs change or none does."""
    with ExitStack() as held:
        for rescoring in rescorings:
            held.enter_context(runs.exclusive(store, rescoring.run.run_id))
            held.enter_context(closing(rescoring.staged))
        for rescoring in rescorings:
            rescoring.grade(watcher)
        with store.transaction() as writing:
            for rescoring in rescorings:
                rescoring.commit(writing)
        for rescoring in rescorings:
            carry_into(store, rescoring.run.run_id)
            export(store, rescoring.run.run_id)


class Rescoring:
    """One run's rescoring. Building it raises InputError for anything that could not work.

    `corrected` holds the run's tasks with some references changed. Only those are then graded again.
    """

    def __init__(
        self,
        store: Store,
        run_id: str,
        changes: Mapping[str, Any],
        corrected: Tasks = (),
        cluster: Cluster | None = None,
    ) -> None:
        if unknown := sorted(changes.keys() - ScoringConfig.model_fields.keys() - _ALSO_CHANGEABLE):
            raise InputError(f"'{unknown[0]}' is not a scoring setting, so changing it needs a new run.")
        self._store, self._changes = store, changes
        self.run = runs.get_run(store, run_id)
        runs.refuse_a_monitors_day(self.run)
        self._tasks_before = runs.run_tasks(store, run_id)
        config = stored_config(self.run, {name: changes[name] for name in changes.keys() - {"models", "redact"}})
        refuse_another_redaction(config, validated({"redact": changes.get("redact")}).redact)
        if "checks" in changes and (redactor := redactor_of(store, config)):
            config = config.model_copy(update={"checks": redactor.checks(config.checks)})
        models = validated({"models": changes.get("models", [])}).models
        self._prices = {model.name: model.price for model in models if model.price}

        self._tasks: Tasks = corrected or self._tasks_before
        if not corrected and changes.get("dataset"):
            self._tasks = corrected_tasks(store, self.run, config, self._tasks_before)
        self._is_judge_named = "judge_model" in changes
        self._plan = build_plan(
            config,
            self._tasks,
            self._profile,
            systems=False,
            judge_is_optional=not self._is_judge_named,
            servers=self.run.spec.servers,
            cluster=cluster,
        )
        self._regrades_all = not corrected or self._plan.grader.context.profile != stored_profile(self.run)

        self.staged = StagedResults()
        self._judge_reuse = JudgeReuse()
        self._outdated_opinions: list[Verdict] = []
        self._new_opinions: list[Placed] = []

    def _profile(self, grader: Grader) -> DatasetProfile:
        stored = stored_profile(self.run)
        if self._changes.keys().isdisjoint({"checks", "rubrics"}) and self._tasks == self._tasks_before:
            return stored
        return stored.revised(grader.profile(task for _, task in self._tasks), rubrics="rubrics" in self._changes)

    def grade(self, watcher: Watcher) -> None:
        """Work out the new results and opinions, and store none of them. Raises Stopped if that fails."""
        store, run_id = self._store, self.run.run_id
        run = runs.get_run(store, run_id)
        if run.revision != self.run.revision:
            raise InputError(f"run '{run_id}' changed while this was being prepared. Try again.")
        work = pending_work(store, run_id, self._plan, regrade=self._regrades_all)
        ending = Execution(store, run, self._plan, work, self._judge_requests, watcher, staged=self.staged).run()
        stop_on(ending.halt)
        self._stop_if_a_check_broke()
        stop_if_mostly_failed(failures_among(self._new_opinions), len(self._new_opinions))
        self._judge_reuse = ending.judge_reuse

    def _stop_if_a_check_broke(self) -> None:
        """Raise Stopped if a check newly fails to grade most of its rows, as that would leave the run worse off."""
        broken_before = {id_ for id_, basis in grading_bases(self._store, self.run.run_id).items() if basis is None}
        rows: Counter[str] = Counter()
        causes: dict[str, list[str]] = defaultdict(list)
        for response_id, result in self.staged:
            for name, verdict in result.checks.items():
                if verdict.status == "judge_error" and UNGRADED not in verdict.flags:
                    is_new = response_id not in broken_before or name not in self.run.spec.checks
                    if is_new:
                        causes[name].append(verdict.reason)
                if verdict.status in ("scored", "judge_error"):
                    rows[name] += 1
        for name, own in causes.items():
            if 2 * len(own) > rows[name]:
                raise Stopped(
                    f"The check '{name}' failed on {len(own):,} of {rows[name]:,} rows. {own[0]} Nothing was changed."
                )

    def _judge_requests(self) -> Sequence[JudgeRequest]:
        """Ask again for the second opinions that are outdated.

        If a judge is named, also ask it for all that are due.
        """
        reviewed = {graded.response_id: graded for graded in reviewed_results(self._store, [self.run.run_id])}
        outdated = {id_: list(filter(self._is_outdated, graded.later)) for id_, graded in reviewed.items()}
        regraded = []
        for graded in self._regraded(reviewed):
            if own := outdated.get(graded.response_id):
                self._outdated_opinions += own
                graded.later = [verdict for verdict in graded.later if verdict not in own]
            if self._is_judge_named or own:
                regraded.append(graded)
        rows = rows_in_doubt(self._plan, regraded, count_opinions(regraded))
        screening = JudgeScreening(self._store, self.run.run_id, self._plan)
        opinions = opinion_requests(self._store, self._plan, rows, self._new_opinions.append, screening)
        return opinions or screening_requests(regraded, screening)

    def _regraded(self, reviewed: Mapping[int, Graded]) -> Iterator[Graded]:
        capabilities = {task.task_id: task.capability for _, task in self._tasks}
        for response_id, result in self.staged:
            result.details = {}  # It is not needed here, and may be long.
            later = reviewed[response_id].later if response_id in reviewed else []
            yield Graded(self.run.run_id, response_id, capabilities[result.task_id], result, later)

    def _is_outdated(self, verdict: Verdict) -> bool:
        """Tell whether this is a second opinion that has expired, or whose judge is being replaced or has changed."""
        judge = self._plan.config.judge_model
        if judge is None or verdict.source != "judge" or verdict.withdrawn_at:
            return False
        if str(verdict.created_at) < days_ago(self._plan.config.judge_reuse_days):
            return True
        if self._plan.judge is None:  # Without its key, nothing tells whether the judge is the same.
            return False
        if not verdict.version:
            before = validated(self.run.config).judge_model
            return self._is_judge_named and (before is None or judge_version(before) != judge_version(judge))
        is_its_own = verdict.author == shown_name(judge.name, judge.is_scripted)
        return verdict.version != judge_version(judge) and (self._is_judge_named or is_its_own)

    def commit(self, writing: Store) -> None:
        """Store all that `grade` worked out, inside the caller's transaction."""
        run_id, config = self.run.run_id, self._plan.config.model_dump(mode="json")
        self._keep_ratings_of_outgoing_criteria(writing, config)
        store_corrections(writing, run_id, self._tasks_before, self._tasks)
        with writing.write() as connection:
            for batch in self.staged.batches():
                save_results(connection, run_id, batch)
        withdraw_verdicts(writing, self._outdated_opinions)
        add_verdicts(writing, run_id, self._new_opinions)
        runs.change_spec(writing, run_id, lambda spec: self._new_spec(writing, spec))
        add_prices(writing, run_id, self._prices)

        status, message = completeness(writing, run_id)
        # Somebody may have edited the notes meanwhile.
        config["notes"] = runs.get_run(writing, run_id).config.get("notes")
        runs.update_run(writing, run_id, config=config, status=status, message=message, revision=Run.revision + 1)

    def _keep_ratings_of_outgoing_criteria(self, writing: Store, config: Mapping[str, Any]) -> None:
        staying = {version.fingerprint for version in criteria(config).values()}
        outgoing = [version for version in criteria(self.run.config).values() if version.fingerprint not in staying]
        for version in outgoing:
            keep_as_trial(writing, self.run.run_id, version.name, version.fingerprint)
        runs.change_spec(
            writing, self.run.run_id, lambda spec: spec.changed(criteria=distinct(*spec.criteria, *outgoing))
        )

    def _new_spec(self, writing: Store, spec: RunSpec) -> RunSpec:
        before = {name: self.run.config[name] for name in ScoringConfig.model_fields if name in self.run.config}
        earlier = EarlierScoring(replaced_at=now(), scorers=spec.scorers, settings=before)
        new = with_grading(spec, self._plan).changed(earlier_scorings=[*spec.earlier_scorings, earlier])
        if self._plan.config.judge_model:
            new = with_judge_replies(new.changed(judge_replies=None) if self._regrades_all else new, *self._judge_reuse)

        now_asked = self._plan.config.model_dump(mode="json", include=set(before))
        has_changed = now_asked != before or new.scorers != spec.scorers or self._tasks != self._tasks_before
        if new.stopping and has_changed and runs.stopped_early(self.run) and self.run.done == self.run.total:
            from bench_core.runs.execute.stopping import stop_note

            note = stop_note(writing, self.run, ", on verdicts that have since been graded again")
            new = new.changed(stopping=new.stopping.changed(note=note))
        return new
