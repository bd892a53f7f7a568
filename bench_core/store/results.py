"""Write results in bulk with the grader's verdicts, and read them back with their task, response and later verdicts."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Connection

from bench_core.schema import Response, Result, Task, Verdict
from bench_core.schema.results import Basis
from bench_core.schema.standing import Standing, applies, standing
from bench_core.store.bulk import batches, insert_rows
from bench_core.store.database import Store
from bench_core.store.tables import ResultNote, ResultRow
from bench_core.store.verdicts import insert_verdicts, verdicts_of

_LONGEST_ANSWER = 80
_TASKS_KEPT = 4096

RowKey = tuple[str, str, str, int]
"""Run, model, task and repeat."""


@dataclass
class Graded:
    """A result with every verdict on its answer, but without the long text of its task, answer and evidence."""

    run_id: str
    response_id: int
    capability: str
    result: Result
    later: list[Verdict]
    """The verdicts that were added after grading, oldest first, whether or not they still apply."""

    @property
    def key(self) -> RowKey:
        return self.run_id, self.result.model_name, self.result.task_id, self.result.repeat

    @cached_property
    def standing(self) -> Standing:
        return standing(self.capability, self.result, self.later)

    @property
    def labels(self) -> list[Verdict]:
        """The labels that people gave this row and have not undone, without those carried over from other runs."""
        return [
            verdict
            for verdict in self.later
            if verdict.source == "person" and verdict.queue != "carried" and verdict.withdrawn_at is None
        ]

    def labels_on(self, check: str | None) -> list[Verdict]:
        """Return the labels that apply to this check, or to the whole result if `check` is None."""
        name = self.result.deciding_check if check is None else check
        return [label for label in self.labels if label.check == name and applies(label, self.result)]


@dataclass
class Record(Graded):
    """Everything that is stored about one result."""

    dataset: str
    task: Task
    response: Response
    label: bool | None
    """The verdict that came with a recorded output. It measures the grader, and overrides nothing."""


def save_results(connection: Connection, run_id: str, results: Sequence[tuple[int, Result]]) -> None:
    """Store (response id, result) pairs, replacing earlier results for the same rows."""
    if not results:
        return
    rows = [_row(run_id, response_id, result) for response_id, result in results]
    # Counting what is new keeps `done` exact without counting the whole run at every write.
    before = _changes(connection)
    insert_rows(connection, ResultRow, rows, "OR IGNORE")
    added = _changes(connection) - before
    if added < len(rows):
        insert_rows(connection, ResultRow, rows, "OR REPLACE")
        connection.exec_driver_sql(
            "DELETE FROM verdicts WHERE source = 'grader' AND response_id IN (SELECT value FROM json_each(?))",
            (json.dumps([response_id for response_id, _ in results]),),
        )
    notes = [
        {"response_id": id_, "extracted": result.extracted, "reason": result.reason, "details": _json(result.details)}
        for id_, result in results
    ]
    insert_rows(connection, ResultNote, notes, "OR REPLACE")
    insert_verdicts(connection, run_id, ((id_, each) for id_, result in results for each in result.checks.values()))
    connection.exec_driver_sql(
        "UPDATE runs SET done = done + ?, revision = revision + 1 WHERE run_id = ?", (added, run_id)
    )


def _changes(connection: Connection) -> int:
    return int(connection.exec_driver_sql("SELECT total_changes()").scalar_one())


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def _row(run_id: str, response_id: int, result: Result) -> dict[str, Any]:
    return {
        "run_id": run_id,
        "model_name": result.model_name,
        "task_id": result.task_id,
        "repeat": result.repeat,
        "response_id": response_id,
        "status": result.status,
        "score": result.score,
        "passed": result.passed,
        "threshold": result.threshold,
        "by_rule": result.by_rule,
        "by_checks": result.by_checks,
        "scorer_version": result.scorer_version,
        "answer": result.extracted and result.extracted[:_LONGEST_ANSWER],
        "review_priority": result.review_priority,
        "flags": ",".join(result.flags),
        "metrics": _json(result.metrics),
        "method": result.method,
    }


def grading_bases(store: Store, run_id: str) -> dict[int, Basis | None]:
    """Return how each response that has a result was graded, or None for one whose grading failed in any check."""
    query = """SELECT r.response_id, r.status = 'judge_error' OR max(v.status = 'judge_error'), r.scorer_version,
            r.threshold, json_group_array(json_array(v.check_name, v.standard, v.version, v.threshold, v.required))
        FROM results r LEFT JOIN verdicts v ON v.response_id = r.response_id AND v.source = 'grader'
        WHERE r.run_id = ? GROUP BY r.response_id"""
    found: dict[int, Basis | None] = {}
    with store.read() as connection:
        for response_id, failed, version, threshold, checks in connection.exec_driver_sql(query, (run_id,)):
            named = frozenset(map(tuple, json.loads(checks)))
            found[response_id] = None if failed else Basis(version, threshold, named)
    return found


_RESULT_COLUMNS = """r.run_id, r.response_id, t.capability, r.task_id, r.model_name, r.repeat, r.status, r.threshold,
    r.scorer_version, r.score, r.passed, r.by_rule, r.review_priority, r.metrics, r.flags, r.method"""
# CROSS JOIN makes SQLite visit the tables in the order written, so the rows keep the order of the source.
_THEIR_TASKS = """CROSS JOIN run_tasks l ON l.run_id = r.run_id AND l.task_id = r.task_id
    CROSS JOIN tasks t ON t.task_hash = l.task_hash"""
_BY_RESPONSE = "json_each(?) wanted CROSS JOIN results r ON r.response_id = wanted.value"
_GRADED = f"SELECT {_RESULT_COLUMNS} FROM {_BY_RESPONSE} {_THEIR_TASKS}"
_RECORDS = f"""SELECT {_RESULT_COLUMNS}, n.reason, n.extracted, n.details, l.dataset, t.body, p.body, p.label
    FROM {_BY_RESPONSE} {_THEIR_TASKS}
    CROSS JOIN result_notes n ON n.response_id = r.response_id CROSS JOIN responses p ON p.id = r.response_id"""


def run_records(store: Store, run_id: str) -> Iterator[Record]:
    """Yield every result of a run, by model and then in the tasks' order, without holding them all in memory."""
    # Sorting only the ids keeps the long text out of SQLite's sorter, which spills to disk.
    query = """SELECT r.response_id FROM results r JOIN run_tasks l ON l.run_id = r.run_id AND l.task_id = r.task_id
        WHERE r.run_id = ? ORDER BY r.model_name, l.position, r.repeat"""
    with store.read() as connection:
        yield from _records(connection, connection.exec_driver_sql(query, (run_id,)).scalars().all())


def load_records(store: Store, keys: Iterable[RowKey]) -> list[Record]:
    """Return the records of these rows, in the order given. A row that does not exist is left out."""
    query = "SELECT response_id FROM results WHERE run_id = ? AND model_name = ? AND task_id = ? AND repeat = ?"
    with store.read() as connection:
        response_ids = [
            response_id
            for run_id, model_name, task_id, repeat in keys
            for response_id in connection.exec_driver_sql(query, (run_id, model_name, task_id, int(repeat))).scalars()
        ]
        return list(_records(connection, response_ids))


def records_of(store: Store, response_ids: Sequence[int]) -> list[Record]:
    with store.read() as connection:
        return list(_records(connection, response_ids))


def reviewed_results(store: Store, run_ids: Iterable[str]) -> list[Graded]:
    """Return the results of these runs on which the judge or a person has ever given a verdict after grading."""
    query = """SELECT DISTINCT response_id FROM verdicts
        WHERE source != 'grader' AND source != 'trial' AND run_id IN (SELECT value FROM json_each(?))"""
    with store.read() as connection:
        response_ids = connection.exec_driver_sql(query, (json.dumps(list(run_ids)),)).scalars().all()
        return list(_graded(connection, response_ids))


def graded_results(store: Store, response_ids: Sequence[int]) -> Iterator[Graded]:
    with store.read() as connection:
        yield from _graded(connection, response_ids)


def run_results(store: Store, run_id: str, flags: Sequence[str] = ()) -> Iterator[Graded]:
    """Yield a run's results, or with `flags`, those that have one of them."""
    query = """SELECT response_id FROM results WHERE run_id = :run_id AND (:flags = '[]'
        OR EXISTS (SELECT 1 FROM json_each(:flags) WHERE instr(',' || flags || ',', ',' || value || ',')))"""
    with store.read() as connection:
        found = connection.exec_driver_sql(query, {"run_id": run_id, "flags": json.dumps(list(flags))})
        yield from _graded(connection, found.scalars().all())


def _graded(connection: Connection, response_ids: Sequence[int]) -> Iterator[Graded]:
    for row, result, later in _read(connection, _GRADED, response_ids):
        yield Graded(row[0], row[1], row[2], result, later)


def _records(connection: Connection, response_ids: Sequence[int]) -> Iterator[Record]:
    task_in: Callable[[str], Task] = lru_cache(_TASKS_KEPT)(Task.model_validate_json)
    for row, result, later in _read(connection, _RECORDS, response_ids):
        result.reason, result.extracted, details, dataset, task, response, label = row[-7:]
        result.details = json.loads(details)
        yield Record(
            run_id=row[0],
            response_id=row[1],
            capability=row[2],
            result=result,
            later=later,
            dataset=dataset,
            task=task_in(task),
            response=Response.model_validate_json(response),
            label=None if label is None else bool(label),
        )


def _read(
    connection: Connection, query: str, response_ids: Sequence[int]
) -> Iterator[tuple[Any, Result, list[Verdict]]]:
    """Yield each row of the query with its result and its later verdicts."""
    for batch in batches(response_ids):
        verdicts = verdicts_of(connection, batch)
        for row in connection.exec_driver_sql(query, (json.dumps(batch),)).all():
            result = _result(row)
            row_verdicts = verdicts.get(row[1], [])
            result.checks = {verdict.check: verdict for verdict in row_verdicts if verdict.source == "grader"}
            yield row, result, [verdict for verdict in row_verdicts if verdict.source != "grader"]


def _result(row: Any) -> Result:
    """Build a Result from a row. Columns are read by position, as reading them by name takes longer than parsing."""
    task_id, model_name, repeat, status, threshold, scorer_version = row[3:9]
    score, passed, by_rule, review_priority, metrics, flags, method = row[9:16]
    return Result(
        task_id=task_id,
        model_name=model_name,
        repeat=repeat,
        status=status,
        reason="",
        threshold=threshold,
        scorer_version=scorer_version,
        score=score,
        passed=None if passed is None else bool(passed),
        by_rule=bool(by_rule),
        review_priority=review_priority,
        metrics=json.loads(metrics),
        flags=flags.split(",") if flags else [],
        method=method,
    )
