"""The one way in which runs are deleted."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from bench_core.errors import InputError
from bench_core.store import written_files
from bench_core.store.database import Store
from bench_core.store.derived import forget_derived
from bench_core.store.preferences import TRY_TAG, documents
from bench_core.store.runs import exclusive, get_run, list_runs, refuse_a_monitors_day, run_folder
from bench_core.store.tables import ACTIVE, Run

_SECONDS_A_DAY = 86_400
# These run in an order that keeps every foreign key valid.
_DELETIONS = (
    "DELETE FROM result_notes WHERE response_id IN (SELECT id FROM responses WHERE run_id = ?)",
    "DELETE FROM verdicts WHERE response_id IN (SELECT id FROM responses WHERE run_id = ?)",
    "DELETE FROM preferences WHERE name = 'run/' || ?",
    "DELETE FROM preferences WHERE name = 'themes/' || ?",
    *(
        f"DELETE FROM {table} WHERE run_id = ?"
        for table in ("results", "responses", "judge_calls", "pair_preferences", "jobs", "turns", "run_tasks", "runs")
    ),
)


@dataclass(frozen=True)
class Candidate:
    run: Run
    spared: str | None
    """Why the run stays, although it was selected."""


def select_runs(
    store: Store, run_ids: Sequence[str] = (), older_than_days: float | None = None, keep: int | None = None
) -> list[Candidate]:
    """Return the runs that meet every condition given, newest first."""
    if not run_ids and older_than_days is None and keep is None:
        raise InputError("say what to prune: name runs, or give --older-than DAYS or --keep N.")
    named = set(run_ids)
    for run_id in run_ids:
        refuse_a_monitors_day(get_run(store, run_id))
    about = documents(store, "run")
    every = list_runs(store)
    chosen = [
        run
        for run in (every if keep is None else _beyond_the_newest(every, keep, about))
        if (not named or run.run_id in named) and (older_than_days is None or _age_in_days(run) > older_than_days)
    ]
    candidates = []
    with store.read() as connection:
        for run in chosen:
            if run.status in ACTIVE:
                spared: str | None = f"it is {run.status}"
            elif run.run_id not in named and set(about.get(run.run_id, {}).get("tags", [])) - {TRY_TAG}:
                spared = "it is tagged"
            else:
                spared = _protection(connection, run.run_id)
            candidates.append(Candidate(run, spared))
    return candidates


def _beyond_the_newest(every: Sequence[Run], keep: int, about: Mapping[str, Mapping[str, Any]]) -> list[Run]:
    """Return the runs that are older than the newest `keep` real ones, and the form's tries.

    A run that is unfinished or archived takes none of those places, so it can never push a real one out.
    """
    beyond, kept = [], 0
    for run in every:
        is_archived = about.get(run.run_id, {}).get("archived", False)
        if kept >= keep or (is_archived and TRY_TAG in about[run.run_id].get("tags", [])):
            beyond.append(run)
        elif run.status == "complete" and not is_archived:
            kept += 1
    return beyond


def _age_in_days(run: Run) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(run.created_at)).total_seconds() / _SECONDS_A_DAY


def _protection(connection: Connection, run_id: str) -> str | None:
    if connection.exec_driver_sql("SELECT baseline FROM runs WHERE run_id = ?", (run_id,)).scalar():
        return "it is a baseline"
    reviewed = """
        SELECT 1 FROM verdicts
        WHERE run_id = :run_id AND source != 'grader' AND source = 'person' AND queue != 'carried'
        UNION ALL SELECT 1 FROM pair_preferences WHERE run_id = :run_id AND source = 'person' LIMIT 1"""
    return "a person has reviewed it" if connection.exec_driver_sql(reviewed, {"run_id": run_id}).first() else None


def delete_run(store: Store, run_id: str, own_files: Iterable[str]) -> None:
    """Delete the run's rows, and `own_files` from its folder, unless it has become protected since it was chosen."""
    run = get_run(store, run_id)
    if run.status in ACTIVE:
        raise InputError(f"run '{run_id}' stays: it is {run.status}.")
    with exclusive(store, run_id):
        with store.write() as connection:
            if why := _protection(connection, run_id):
                raise InputError(f"run '{run_id}' stays: {why}.")
            delete_rows(connection, run_id)
        remove_files(store, run, own_files)


def delete_rows(connection: Connection, run_id: str) -> None:
    hashes = connection.exec_driver_sql("SELECT task_hash FROM run_tasks WHERE run_id = ?", (run_id,)).scalars().all()
    for statement in _DELETIONS:
        connection.exec_driver_sql(statement, (run_id,))
    delete_unused_tasks(connection, hashes)


def delete_unused_tasks(connection: Connection, task_hashes: Sequence[str]) -> None:
    if task_hashes:
        connection.exec_driver_sql(
            "DELETE FROM tasks WHERE task_hash = ? "
            "AND NOT EXISTS (SELECT 1 FROM run_tasks l WHERE l.task_hash = tasks.task_hash)",
            [(task_hash,) for task_hash in task_hashes],
        )


def remove_files(store: Store, run: Run, own_files: Iterable[str]) -> None:
    forget_derived(store, run.run_id)
    folder = run_folder(store, run)
    for path in [store.workspace / ".logs" / f"{run.run_id}.log", *(folder / name for name in own_files)]:
        try:
            if not written_files.was_edited(store, path):
                path.unlink(missing_ok=True)
            written_files.forget(store, path)
        except OSError as error:
            raise InputError(f"run '{run.run_id}' is deleted, but {path} remains ({error.strerror}).") from None
    with suppress(OSError):  # The folder holds something that is not ours to delete.
        folder.rmdir()


def compact(store: Store) -> bool:
    """Give the freed space back to the disk, if no run is writing. Otherwise later runs fill it."""
    if any(run.status in ACTIVE for run in list_runs(store)):
        return False
    return store.compact()
