"""Start a run, resume it, and carry it to its end."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bench_core.analysis.wording import age, counted, listed
from bench_core.config.run import RunConfig
from bench_core.config.sending import setting_fingerprints
from bench_core.errors import InputError, StoreError, notices
from bench_core.runs.cluster.coordinator import Cluster, connect
from bench_core.runs.execute.budget import CapReached
from bench_core.runs.execute.customers import record_faults
from bench_core.runs.execute.execution import INTERRUPTED, Ending, Execution
from bench_core.runs.execute.judge_screening import JudgeScreening
from bench_core.runs.execute.judging import JudgeRequest
from bench_core.runs.execute.pending import Assignment, pending_work
from bench_core.runs.execute.second_opinions import (
    IN_DOUBT,
    count_opinions,
    opinion_requests,
    rows_in_doubt,
    screening_requests,
)
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.plan.judge_offer import with_default_judge
from bench_core.runs.plan.plan import Plan, build_plan, plan_run
from bench_core.runs.plan.prompts import stored_wording
from bench_core.runs.plan.spec import new_run, with_grading, with_judge_replies
from bench_core.runs.retrieval.fitness import refuse_changed
from bench_core.runs.stored import completeness, export, stored_config, stored_profile
from bench_core.store import runs
from bench_core.store.carrying import carry_into
from bench_core.store.database import Store
from bench_core.store.responses import kept_answers
from bench_core.store.results import reviewed_results, run_results
from bench_core.store.tables import ACTIVE, Run
from bench_core.store.verdicts import add_verdicts

if TYPE_CHECKING:
    from bench_core.runs.execute.stopping import Waves

RAISE_THE_CAP = " Resume with a higher --max-cost to go on."
_SPARE_BYTES = 64 * 1024


def run_config(store: Store, config: RunConfig, watcher: Watcher = UNWATCHED, *, scheduler: str | None = None) -> Run:
    """Run a config to its end as a new measurement, here or on a Dask cluster."""
    with connect(scheduler) as cluster:
        plan = plan_run(with_default_judge(store, config), store.workspace, cluster)
        for warning in plan.warnings:
            notices.warning("%s", warning)
        return execute(store, register(store, plan).run_id, plan, watcher)


def register(store: Store, plan: Plan) -> Run:
    """Store a new run, and point out the newest unfinished one that was given the same id."""
    namesakes = (run for run in runs.list_runs(store) if run.requested_id == plan.config.run_id)
    unfinished = next((run for run in namesakes if run.status != "complete"), None)
    run = runs.create_run(store, new_run(plan, "run", plan.calls), plan.tasks)
    if unfinished:
        note = (
            f"Run '{unfinished.run_id}' is {unfinished.status}, with {runs.results_made(unfinished)} results. "
            f"This is a new run, '{run.run_id}', which keeps none of its answers."
        )
        if unfinished.status not in ACTIVE:
            note += f" To finish the earlier one: capbench resume {shlex.quote(unfinished.run_id)}"
        notices.warning("%s", note)
    return run


def kept_answers_note(store: Store, run: Run) -> str | None:
    """Say how old the answers are that a resume keeps, as the system may have changed since."""
    number, oldest = kept_answers(store, run.run_id)
    if oldest is None or run.kind != "run":
        return None
    return (
        f"Resuming keeps {counted(number, 'answer')} of run '{run.run_id}'. The oldest is {age(oldest)} old. "
        "If the system has changed since, start a new run instead."
    )


def resume(
    store: Store, run_id: str, watcher: Watcher = UNWATCHED, *, scheduler: str | None = None, **changes: Any
) -> Run:
    """Finish a run from its frozen config and tasks. Failed calls are made again."""
    run = runs.get_run(store, run_id)
    with connect(scheduler) as cluster:
        plan = plan_to_resume(store, run, cluster, **changes)
        if note := kept_answers_note(store, run):
            notices.warning("%s", note)
        return execute(store, runs.reopen(store, run).run_id, plan, watcher)


def plan_to_resume(store: Store, run: Run, cluster: Cluster | None = None, **changes: Any) -> Plan:
    runs.refuse_a_monitors_day(run)
    config, tasks = stored_config(run, changes), runs.run_tasks(store, run.run_id)
    began_with = run.spec.variable_settings
    for model in config.models:
        changed = [name for name, now in setting_fingerprints(model).items() if began_with.get(name, now) != now]
        if changed:
            raise InputError(
                f"{listed(changed)} had another value when run '{run.run_id}' began, and its answers would be mixed "
                "with those of other settings. Set the earlier value, or start a new run."
            )
    plan = build_plan(
        config,
        tasks,
        lambda _: stored_profile(run),
        systems=run.kind == "run",
        cluster=cluster,
        servers=run.spec.servers,
    )
    refuse_changed(plan.searches, run.spec, run.run_id)
    return replace(plan, tries=run.spec.tries)


def execute(store: Store, run_id: str, plan: Plan, watcher: Watcher = UNWATCHED) -> Run:
    """Do what is left of a stored run, and write its folder. A bad key or model name raises InputError."""
    watcher.working_on(run_id)
    with runs.exclusive(store, run_id), _recording_failure(store, run_id):
        with _space_in_reserve(store, run_id):
            run = _begin(store, run_id, plan)
            if plan.callers:
                plan = replace(plan, wording=stored_wording(run.spec))
            work = pending_work(store, run_id, plan)
            waves = _waves(store, run, plan, work)
            ending = Execution(store, run, plan, work, _second_opinions(store, run_id, plan), watcher, waves).run()
            if waves and not (ending.halt or ending.given_up):
                waves.record()
            if plan.config.judge_model:
                runs.change_spec(store, run_id, lambda spec: with_judge_replies(spec, *ending.judge_reuse))
            if plan.customer:
                record_faults(store, run_id)
            status, message = _outcome(store, run_id, ending)
            carry_into(store, run_id)
            # The files come before the status, so that a run killed in between is finished by a resume.
            export(store, run_id, status=status, message=message, spent=ending.spent)
        runs.update_run(store, run_id, status=status, message=message, spent=ending.spent)
    if ending.halt and ending.halt.bad_input:
        raise InputError(f"{message} (Run '{run_id}' is stopped, and can be resumed.)")
    return runs.get_run(store, run_id)


def _second_opinions(store: Store, run_id: str, plan: Plan) -> Callable[[], Sequence[JudgeRequest]]:
    screening = JudgeScreening(store, run_id, plan)

    def requests() -> Sequence[JudgeRequest]:
        given = count_opinions(reviewed_results(store, [run_id]))
        rows = rows_in_doubt(plan, run_results(store, run_id, IN_DOUBT), given)
        opinions = opinion_requests(
            store, plan, rows, lambda opinion: add_verdicts(store, run_id, [opinion]), screening
        )
        return opinions or screening_requests(run_results(store, run_id, ["judged"]), screening)

    return requests


@contextmanager
def _recording_failure(store: Store, run_id: str) -> Iterator[None]:
    def record(status: str, message: str) -> None:
        with suppress(StoreError):  # The run then shows as interrupted.
            runs.update_run(store, run_id, status=status, message=message)

    try:
        yield
    except KeyboardInterrupt:
        record("interrupted", INTERRUPTED)
        raise
    except StoreError as error:
        record("failed", f"{error}.")
        raise StoreError(f"{error}. Check the disk's free space, then resume run '{run_id}'.") from None
    except Exception as error:
        record("failed", f"An internal error: {type(error).__name__}.")
        raise


@contextmanager
def _space_in_reserve(store: Store, run_id: str) -> Iterator[None]:
    """Hold some disk space until the end, so that a run which fills the disk has room to record that."""
    spare = store.workspace / ".locks" / f"{run_id}.spare"
    try:
        with suppress(OSError):  # The next write will report it.
            spare.write_bytes(os.urandom(_SPARE_BYTES))  # Zeros take no room on a disk that compresses.
        yield
    finally:
        spare.unlink(missing_ok=True)


def _begin(store: Store, run_id: str, plan: Plan) -> Run:
    runs.change_spec(store, run_id, lambda spec: with_grading(spec, plan))
    runs.update_run(store, run_id, status="running", message=None, config=plan.config.model_dump(mode="json"))
    return runs.get_run(store, run_id)


def _waves(store: Store, run: Run, plan: Plan, work: Sequence[Assignment]) -> "Waves | None":
    if not (plan.callers and run.spec.stopping):
        return None
    from bench_core.runs.execute.stopping import Waves  # It needs pandas, which an ordinary run loads last.

    run.total = run.spec.stopping.planned
    runs.update_run(store, run.run_id, total=run.total)
    return Waves(store, run.run_id, run.spec.stopping, plan, work)


def _outcome(store: Store, run_id: str, ending: Ending) -> tuple[str, str | None]:
    """Return the status in which the run ends, and why if that is not `complete`."""
    if isinstance(ending.halt, CapReached):
        return "stopped", f"{ending.halt}{RAISE_THE_CAP}"
    if ending.halt:
        return ending.halt.status, str(ending.halt)
    if ending.given_up:
        return "failed", " ".join(ending.given_up)
    return completeness(store, run_id)
