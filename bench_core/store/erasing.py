"""Delete conversations so that their text is really gone: from the tables, the file's free pages, and the caches."""

import json
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing

from bench_core.schema import Task
from bench_core.store import prune
from bench_core.store.database import Store
from bench_core.store.runs import run_folder
from bench_core.store.tables import MONITOR_DAY, Run

_OF_THE_TASKS = "run_id = :run_id AND task_id IN (SELECT value FROM json_each(:task_ids))"
_OF_THEIR_ANSWERS = f"response_id IN (SELECT id FROM responses WHERE {_OF_THE_TASKS})"
_LET_GO = "UPDATE monitor_conversations SET response_id = NULL, is_waiting = 0"
# These run in an order that keeps every foreign key valid.
_DELETIONS = (
    f"{_LET_GO} WHERE {_OF_THEIR_ANSWERS}",
    *(f"DELETE FROM {table} WHERE {_OF_THEIR_ANSWERS}" for table in ("result_notes", "verdicts", "results")),
    *(
        f"DELETE FROM {table} WHERE {_OF_THE_TASKS}"
        for table in ("responses", "turns", "pair_preferences", "run_tasks")
    ),
    # These may quote a conversation without saying which. The verdicts that the judge's replies led to stay.
    "DELETE FROM judge_calls WHERE run_id = :run_id",
    "DELETE FROM preferences WHERE name = 'themes/' || :run_id",
    "UPDATE jobs SET message = NULL, arguments = '{}' WHERE run_id = :run_id AND status != 'queued'",
    """UPDATE runs SET revision = revision + 1, total = total - :results,
        done = (SELECT count(*) FROM results WHERE run_id = :run_id) WHERE run_id = :run_id""",
)


def delete_tasks(store: Store, run: Run, task_ids: Collection[str]) -> None:
    """Delete these tasks from a run, with every answer to them."""
    results = len(task_ids) * len(run.spec.models) * run.config.get("repeats", 1)
    values = {"run_id": run.run_id, "task_ids": json.dumps(list(task_ids)), "results": results}
    with store.write() as connection:
        hashes = connection.exec_driver_sql(f"SELECT task_hash FROM run_tasks WHERE {_OF_THE_TASKS}", values).scalars()
        task_hashes = list(hashes)
        for statement in _DELETIONS:
            connection.exec_driver_sql(statement, values)
        prune.delete_unused_tasks(connection, task_hashes)


def delete_day_run(store: Store, run_id: str) -> None:
    with store.write() as connection:
        statement = f"{_LET_GO} WHERE response_id IN (SELECT id FROM responses WHERE run_id = ?)"
        connection.exec_driver_sql(statement, (run_id,))
        prune.delete_rows(connection, run_id)


def remove_copies(store: Store, run: Run) -> None:
    """Remove the files that were made from a run. Unlike `prune`, this spares none that somebody has edited."""
    prune.remove_files(store, run, ())
    shutil.rmtree(run_folder(store, run), ignore_errors=True)


def empty_the_log(store: Store) -> bool:
    """Empty the write-ahead log, which holds earlier versions of the pages. Return whether its readers let go of it."""
    with closing(store.engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        is_busy, *_ = cursor.fetchone() or (True,)
    return not is_busy


def tasks_holding(store: Store, run_id: str, texts: Collection[str]) -> Iterator[tuple[Task, int | None, str]]:
    """Yield each task that may have one of these texts in it or in an answer, with the answer's id and stored form."""
    query = """SELECT t.body, p.id, coalesce(p.body, '') FROM run_tasks l
        CROSS JOIN tasks t ON t.task_hash = l.task_hash
        LEFT JOIN (SELECT id, task_id, body FROM responses WHERE run_id = :run_id LIMIT -1) p ON p.task_id = l.task_id
        WHERE l.run_id = :run_id AND EXISTS (SELECT 1 FROM json_each(:texts)
            WHERE instr(lower(t.body), lower(value)) OR instr(lower(p.body), lower(value)))"""
    # SQLite knows the case of ASCII letters alone, so it looks for the longest part that has no others.
    as_stored = [json.dumps(max(re.split(r"[^ -~]", text), key=len))[1:-1] for text in texts]
    with store.read() as connection:
        rows = connection.exec_driver_sql(query, {"run_id": run_id, "texts": json.dumps(as_stored)}).all()
    for task, response_id, response in rows:
        yield Task.model_validate_json(task), response_id, response


def runs_on_datasets(store: Store, names: Sequence[str]) -> list[str]:
    """Return the ordinary runs that asked tasks of these saved datasets, in any version."""
    query = """SELECT DISTINCT u.run_id FROM runs u, json_each(u.spec, '$.datasets') d, json_each(:names) wanted
        WHERE u.kind != :kind AND instr(json_extract(d.value, '$.name') || '@', wanted.value || '@') = 1"""
    with store.read() as connection:
        values = {"kind": MONITOR_DAY, "names": json.dumps(list(names))}
        return list(connection.exec_driver_sql(query, values).scalars())
