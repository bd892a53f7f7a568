"""Hand a job to a process of its own, which outlives the page or request that asked for it."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from time import time
from typing import Any

from bench_core.config.paths import bundled
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.execute.daily_budget import refuse_if_used_up
from bench_core.runs.lifecycle import plan_to_resume
from bench_core.runs.plan.judge_offer import with_default_judge
from bench_core.runs.plan.plan import plan_run
from bench_core.runs.plan.preflight import with_seen_warnings
from bench_core.runs.plan.spec import new_run
from bench_core.schema import digest
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs, create_job
from bench_core.store.preferences import documents, save_document
from bench_core.store.tables import ACTIVE, Job, JobKind, Run

_DOUBLE_CLICK_S = 5


def launch(store: Store, config: RunConfig, tries: Sequence[str] = (), seen: Sequence[str] | None = None) -> Run:
    """Check and store a new run here, so that a mistake is reported at once, and execute it elsewhere.

    With `seen`, the warnings that the user has been shown, the run is held back if the pre-flight finds any other.
    """
    plan = replace(plan_run(with_default_judge(store, config), store.workspace), tries=tries)
    refuse_if_used_up(plan.callers.values())
    if seen is not None:
        plan = with_seen_warnings(plan, seen)
    run = runs.create_run(store, new_run(plan, "run", plan.calls), plan.tasks)
    submit(store, "run", run.run_id)
    return run


def only_once(store: Store, what: object, start: Callable[[], Run]) -> Run:
    """Start a run, unless this is a second click: the same request again, at once or while its run is active."""
    with store.lock(".start"):
        last = documents(store, "started").get("last", {})
        if last.get("mark") == digest(what):
            with suppress(InputError):  # It has been pruned.
                run = runs.get_run(store, last["run_id"])
                if run.status in ACTIVE or time() - last["at"] < _DOUBLE_CLICK_S:
                    return run
        run = start()
        save_document(store, "started", "last", {"mark": digest(what), "run_id": run.run_id, "at": time()})
        return run


def relaunch(store: Store, run_id: str, max_cost: float | None = None) -> None:
    run = runs.get_run(store, run_id)
    if run.status in ACTIVE:
        raise InputError(f"run '{run_id}' is already {run.status}.")
    plan = plan_to_resume(store, run, max_cost=max_cost)
    refuse_if_used_up(plan.callers.values())
    _refuse_if_busy(store, run_id)
    runs.reopen(store, run)
    runs.update_run(store, run_id, status="queued", message=None, config=plan.config.model_dump(mode="json"))
    submit(store, "run" if run.kind == "run" else "import", run_id)


def submit(store: Store, kind: JobKind, run_id: str | None, **arguments: Any) -> Job:
    """Store a job and start its process. The same request again, while that job is at work, gives the same job."""
    with store.lock(".submit"):
        for job in active_jobs(store, run_id):
            if (job.kind, job.run_id, digest(job.arguments)) == (kind, run_id, digest(arguments)):
                return job
        if run_id is not None:
            _refuse_if_busy(store, run_id)
        job = create_job(store, kind, run_id, arguments)
    _start_process(store, job)
    return job


def _refuse_if_busy(store: Store, run_id: str) -> None:
    if active_jobs(store, run_id):
        raise InputError(
            f"Another job is at work on run '{run_id}'. Wait for it to end, or cancel it on the Runs page."
        )


def _start_process(store: Store, job: Job) -> None:
    logs = store.workspace / ".logs"
    logs.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "bench_core", "work", "--workspace", str(store.workspace), str(job.id)]
    # The app may be running from a checkout that was never installed.
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), *_uninstalled_root()]))
    with (logs / f"{job.run_id or job.kind}.log").open("ab") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | ({"PYTHONPATH": search_path} if search_path else {}),
            # Each is ignored where it does not apply: Ctrl-C on the server must not reach the run.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    Thread(target=process.wait, daemon=True).start()


def _uninstalled_root() -> list[str]:
    root = bundled("")
    return [str(root)] if (root / "bench_core").is_dir() else []
