"""Verdicts. The grader's are replaced with their result; others are added, and may be withdrawn but not changed."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from sqlalchemy import Connection

from bench_core.schema import Verdict
from bench_core.store.database import Store
from bench_core.store.tables import now

Placed = tuple[int, Verdict]
"""A verdict, with the id of the response that it is about."""

_FIELDS = tuple(field.name for field in fields(Verdict))
_COLUMNS = ", ".join("check_name" if name == "check" else name for name in _FIELDS)
_INSERT = f"INSERT INTO verdicts (run_id, response_id, {_COLUMNS}) VALUES (?, ?{', ?' * len(_FIELDS)})"
_FLAGS, _ID = _FIELDS.index("flags"), _FIELDS.index("id")


def insert_verdicts(connection: Connection, run_id: str, verdicts: Iterable[Placed]) -> None:
    rows = []
    for response_id, verdict in verdicts:
        values = [getattr(verdict, name) for name in _FIELDS]
        values[_FLAGS], values[_ID] = ",".join(verdict.flags), None
        rows.append((run_id, response_id, *values))
    if rows:
        connection.exec_driver_sql(_INSERT, rows)


def add_verdicts(store: Store, run_id: str, verdicts: Sequence[Placed]) -> None:
    """Store verdicts that were given after grading, dated now."""
    for _, verdict in verdicts:
        verdict.created_at = now()
    with store.write() as connection:
        insert_verdicts(connection, run_id, verdicts)


def withdraw_verdicts(store: Store, verdicts: Iterable[Verdict]) -> None:
    """Mark these verdicts as withdrawn. They stay in the history, and no longer count."""
    statement = "UPDATE verdicts SET withdrawn_at = ? WHERE id IN (SELECT value FROM json_each(?))"
    with store.write() as connection:
        connection.exec_driver_sql(statement, (now(), json.dumps([verdict.id for verdict in verdicts])))


def keep_as_trial(store: Store, run_id: str, check: str, version: str) -> None:
    """Keep a criterion's ratings under this version, before a rescoring replaces them."""
    statement = """
        INSERT INTO verdicts (run_id, response_id, check_name, standard, source, author, version, status, passed,
            score, reason, required, by_rule, flags, in_sample, created_at)
        SELECT v.run_id, v.response_id, check_name, standard, 'trial', author, ?, v.status, v.passed,
            v.score, reason, required, v.by_rule, v.flags, in_sample, ?
        FROM results r JOIN verdicts v ON v.response_id = r.response_id
        WHERE r.run_id = ? AND check_name = ? AND source = 'grader' AND v.status = 'scored'"""
    with store.write() as connection:
        connection.exec_driver_sql(statement, (version, now(), run_id, check))


def verdicts_of(connection: Connection, response_ids: Sequence[int]) -> dict[int, list[Verdict]]:
    """Return every verdict on each of these responses, oldest first."""
    query = f"""SELECT response_id, {_COLUMNS} FROM verdicts
        WHERE response_id IN (SELECT value FROM json_each(?)) ORDER BY response_id, id"""
    found: dict[int, list[Verdict]] = defaultdict(list)
    for response_id, *values in connection.exec_driver_sql(query, (json.dumps(list(response_ids)),)).all():
        found[response_id].append(_verdict(values))
    return found


def later_verdicts(store: Store, run_id: str) -> list[Placed]:
    """Return every verdict that was added to the run after grading, oldest first."""
    query = f"SELECT response_id, {_COLUMNS} FROM verdicts WHERE run_id = ? AND source != 'grader' ORDER BY id"
    with store.read() as connection:
        return [
            (response_id, _verdict(values)) for response_id, *values in connection.exec_driver_sql(query, (run_id,))
        ]


def _verdict(values: list[Any]) -> Verdict:
    verdict = Verdict(**dict(zip(_FIELDS, values, strict=True)))
    verdict.flags = values[_FLAGS].split(",") if values[_FLAGS] else []
    verdict.required, verdict.by_rule = bool(verdict.required), bool(verdict.by_rule)
    verdict.in_sample = bool(verdict.in_sample)
    if verdict.passed is not None:
        verdict.passed = bool(verdict.passed)
    return verdict


class ReviewState(NamedTuple):
    """How far a run's labels and opinions have come. It changes whenever one is added, withdrawn or deleted."""

    verdicts: int = 0
    withdrawn: int = 0
    newest_id: int = 0


def review_states(store: Store, run_ids: Sequence[str] | None = None) -> dict[str, ReviewState]:
    """Return the state of each of these runs, or of every run, that has a label or an opinion."""
    of_runs = "" if run_ids is None else "AND run_id IN (SELECT value FROM json_each(:runs))"
    query = f"""SELECT run_id, count(*), count(withdrawn_at), max(id) FROM verdicts INDEXED BY ix_verdicts_later
        WHERE source != 'grader' AND source != 'trial' {of_runs} GROUP BY run_id"""
    with store.read() as connection:
        found = connection.exec_driver_sql(query, {"runs": json.dumps(run_ids)})
        return {run_id: ReviewState(*state) for run_id, *state in found}


def reviewed_since(store: Store, run_id: str, earlier: ReviewState, later: ReviewState) -> list[int]:
    """Return the ids of the run's responses whose labels or opinions may have changed between these two states."""
    query = """SELECT DISTINCT response_id FROM verdicts WHERE run_id = ? AND source != 'grader' AND source != 'trial'
        AND (id > ? OR (? AND withdrawn_at IS NOT NULL))"""
    with store.read() as connection:
        values = (run_id, earlier.newest_id, earlier.withdrawn != later.withdrawn)
        return list(connection.exec_driver_sql(query, values).scalars())
