"""Work for the judge on a stored run, outside its grading. It is stored, reused and capped like the run's own calls."""

from collections.abc import Sequence

from bench_core.analysis.wording import counted, judge_reuse_note
from bench_core.checks.context import DatasetProfile
from bench_core.config.run import RunConfig
from bench_core.errors import InputError, Stopped, notices
from bench_core.runs.execute.budget import CapReached, Halt
from bench_core.runs.execute.execution import Execution
from bench_core.runs.execute.judging import JudgeRequest
from bench_core.runs.execute.watcher import Watcher
from bench_core.runs.plan.plan import Plan, build_plan
from bench_core.store import runs
from bench_core.store.database import Store


def judging_plan(config: RunConfig, run_id: str) -> Plan:
    if config.judge_model is None:
        raise InputError(
            f"run '{run_id}' has no judge. Name one with --backend and --model, in a config, or in Settings."
        )
    return build_plan(config, [], lambda _: DatasetProfile(), systems=False)


def ask_judge(store: Store, run_id: str, plan: Plan, requests: Sequence[JudgeRequest], watcher: Watcher) -> Halt | None:
    """Send the requests, and return what stopped them if anything did. The caller holds the run's lock.

    The judge's replies and their cost are stored as they come. What is made of them is the caller's to store.
    """
    ending = Execution(store, runs.get_run(store, run_id), plan, [], lambda: requests, watcher).run()
    if ending.judge_reuse.oldest:
        notices.warning("%s", judge_reuse_note(ending.judge_reuse.replies, ending.judge_reuse.oldest))
    return ending.halt


def stop_on(halt: Halt | None) -> None:
    """Raise the error that ends a job which was halted before it had changed anything."""
    if halt is None:
        return
    message = f"{str(halt).rstrip('.')}. Nothing was changed."
    if isinstance(halt, CapReached):
        message += " The judge's replies so far are kept: ask again with a higher max_cost."
    elif halt.status == "stopped":
        message += " The judge's replies so far are kept."
    raise InputError(message) if halt.bad_input else Stopped(message, halt.status)


def stop_if_mostly_failed(causes: Sequence[str], asked: int, what: str = "answer") -> None:
    """Raise the error that ends a job whose judge gave nothing usable on more than half of what it was asked."""
    if 2 * len(causes) > asked:
        raise Stopped(
            f"The judge failed on {len(causes):,} of {counted(asked, what)}: {causes[0]} Nothing was changed."
        )
