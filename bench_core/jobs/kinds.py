"""What each kind of job does when it is handed to a process of its own. A job's arguments are stored as JSON."""

from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bench_core.analysis.wording import counted
from bench_core.config.load import validated
from bench_core.config.pairwise import PairwiseConfig
from bench_core.errors import InputError, Stopped
from bench_core.jobs.tracking import JobWatcher, Progress, tracked
from bench_core.runs import lifecycle
from bench_core.runs.execute.execution import CANCELLED
from bench_core.runs.execute.watcher import Watcher
from bench_core.runs.rescoring import rescore
from bench_core.store.database import Store
from bench_core.store.jobs import get_job
from bench_core.store.tables import Job
from bench_core.targets.threads import DaemonThreads
from bench_core.tasks import Dataset, fetch_dataset

if TYPE_CHECKING:
    from bench_core.questions.sets import QuestionSet
    from bench_core.questions.writing import Commission


def work_on(store: Store, job_id: int, show: Progress | None = None) -> Job:
    """Carry out a job that is waiting for its process."""
    job = get_job(store, job_id)
    if job.status != "queued":
        raise InputError(f"job {job_id} is {job.status}, so it is not waiting to be started.")
    arguments = job.arguments if job.run_id is None else job.arguments | {"run_id": job.run_id}
    with tracked(store, job_id, show) as watcher:
        _KINDS[job.kind](store, watcher, **arguments)
    return get_job(store, job_id)


def _run(store: Store, watcher: JobWatcher, run_id: str) -> None:
    watcher.made(lifecycle.resume(store, run_id, watcher))


def _rescore(store: Store, watcher: JobWatcher, run_id: str, changes: dict[str, Any]) -> None:
    run = rescore(store, run_id, watcher, **changes)
    watcher.outcome = " ".join(filter(None, [f"Graded {counted(run.done, 'answer')} again.", run.message]))


# The modules of `review` need pandas, which a run's process loads as late as it can.


def _correction(store: Store, watcher: JobWatcher, **arguments: Any) -> None:
    from bench_core.review.references import Correction, correct_reference

    watcher.outcome = correct_reference(store, Correction(**arguments), watcher)


def _judge(
    store: Store, watcher: JobWatcher, run_id: str, rows: list[list[Any]] | Literal["unsure"], changes: dict[str, Any]
) -> None:
    from bench_core.review.opinions import review_with_judge

    if rows == "unsure":
        watcher.outcome = review_with_judge(store, run_id, "unsure", watcher, **changes)
    else:
        keys = [(run_id, model, task_id, repeat) for model, task_id, repeat in rows]
        watcher.outcome = review_with_judge(store, run_id, keys, watcher, **changes)


def _trial(store: Store, watcher: JobWatcher, run_id: str, name: str, changes: dict[str, Any]) -> None:
    from bench_core.review.tuning import try_on_labels

    try_on_labels(store, run_id, changes, name, watcher)
    watcher.outcome = f"Tried '{name}' on the labelled rows. No verdict of the run has changed."


def _pairs(store: Store, watcher: JobWatcher, run_id: str, settings: dict[str, Any], changes: dict[str, Any]) -> None:
    from bench_core.review.pairs import judge_pairs

    problem = judge_pairs(store, run_id, PairwiseConfig(**settings), changes, watcher)
    watcher.status, watcher.outcome = ("stopped", problem) if problem else ("done", "The judge has compared the pairs.")


def _theme(store: Store, watcher: JobWatcher, run_id: str, rows: list[list[Any]], changes: dict[str, Any]) -> None:
    from bench_core.review.theme_names import name_theme

    name = name_theme(store, run_id, [tuple(row) for row in rows], watcher, **changes)
    watcher.outcome = f"The judge calls it: {name}"


def _monitor(store: Store, watcher: JobWatcher, name: str) -> None:
    from bench_core.monitors.upkeep import catch_up

    problems = catch_up(store, name, watcher)
    watcher.status = "failed" if problems else "done"
    watcher.outcome = " ".join(problems) or f"The conversations of '{name}' are graded."


def _download(store: Store, watcher: JobWatcher, key: str) -> None:
    watcher.outcome = f"Downloaded {counted(len(download(store, key, watcher).tasks), 'task')}."


def download(store: Store, key: str, watcher: Watcher, folder: Path | None = None) -> Dataset:
    """Fetch a public dataset. A download cannot be interrupted, so a cancelled one goes on until the process ends."""
    fetching = DaemonThreads().submit(fetch_dataset, key, store.workspace, folder)
    while not wait([fetching], timeout=0.2).done:
        if watcher.is_cancelled():
            raise Stopped(CANCELLED, "cancelled")
    return fetching.result()


def _questions(store: Store, watcher: JobWatcher, config: dict[str, Any], order: dict[str, Any]) -> None:
    from bench_core.questions.sets import Order
    from bench_core.questions.writing import commission

    generate_questions(store, commission(validated(config), Order(**order)), watcher)


def generate_questions(store: Store, work: "Commission", watcher: JobWatcher) -> tuple["QuestionSet", str | None]:
    """Write a question set as this job. Return it, with the reason if it has fewer questions than were wanted."""
    from bench_core.questions.writing import write_questions

    questions, halt = write_questions(store, work, watcher)
    watcher.outcome = f"'{questions.name}' has {len(questions.kept):,} of the {work.order.size:,} questions wanted."
    if halt is None:
        return questions, None
    watcher.status, watcher.outcome = halt.status, f"{watcher.outcome} {halt}"
    return questions, str(halt)


_KINDS: dict[str, Callable[..., None]] = {
    "run": _run,
    "import": _run,
    "rescore": _rescore,
    "correction": _correction,
    "judge": _judge,
    "trial": _trial,
    "pairs": _pairs,
    "theme": _theme,
    "monitor": _monitor,
    "download": _download,
    "questions": _questions,
}
