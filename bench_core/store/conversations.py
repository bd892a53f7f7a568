"""A monitor's conversations. Each is a task and a response in its day's run, with an entry here that tracks it.

The entry holds fingerprints alone, and outlives the conversation, so that one which has expired or was erased is not
added again.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bench_core.analysis.monitor.figures import LABELS, NO_ERROR
from bench_core.schema import Task
from bench_core.store.bulk import insert_rows
from bench_core.store.database import Store
from bench_core.store.responses import Answer, insert_answers, load_answers
from bench_core.store.results import Record, records_of
from bench_core.store.runs import add_tasks
from bench_core.store.tables import ConversationRow

_AMONG = "(SELECT value FROM json_each(?))"


class Identity(NamedTuple):
    key: str
    """A fingerprint of its id, or of its content if it has none."""
    moment: str
    """Its time as the log gave it. It is empty if the log gave none, or gave an id and a date alone."""
    opening: str
    """A fingerprint of the user's first message."""


class Waiting(NamedTuple):
    task: Task
    answer: Answer
    weight: float


def known_identities(store: Store, name: str, keys: Collection[str]) -> dict[str, list[Identity]]:
    query = f"SELECT key, moment, opening FROM monitor_conversations WHERE monitor = ? AND key IN {_AMONG}"
    known: dict[str, list[Identity]] = defaultdict(list)
    with store.read() as connection:
        for row in connection.exec_driver_sql(query, (name, json.dumps(list(keys)))):
            known[row.key].append(Identity(*row))
    return known


def taken_task_ids(store: Store, run_id: str, task_ids: Collection[str]) -> set[str]:
    query = f"SELECT task_id FROM run_tasks WHERE run_id = ? AND task_id IN {_AMONG}"
    with store.read() as connection:
        return set(connection.exec_driver_sql(query, (run_id, json.dumps(list(task_ids)))).scalars())


def insert_conversations(
    store: Store, name: str, day: str, run_id: str, position: int, new: Sequence[tuple[Identity, Task, Answer]]
) -> None:
    with store.write() as connection:
        # With the day in front, a day's hashes share a few pages of each index, however large that has grown.
        add_tasks(connection, run_id, [(name, task) for _, task, _ in new], position, prefix=day.replace("-", ""))
        insert_answers(connection, run_id, [answer for _, _, answer in new])
        entries = [
            identity._asdict() | {"monitor": name, "day": day, "response_id": answer.id, "is_waiting": True}
            for identity, _, answer in new
        ]
        insert_rows(connection, ConversationRow, entries)
        connection.exec_driver_sql("UPDATE runs SET total = total + ? WHERE run_id = ?", (len(new), run_id))


_WAITING = "monitor_conversations c INDEXED BY ix_conversations_waiting WHERE is_waiting AND monitor = ?"


def waiting_days(store: Store, name: str) -> dict[str, int]:
    """Count the conversations that wait to be graded, by day, oldest first."""
    query = f"SELECT day, count(*) FROM {_WAITING} GROUP BY day ORDER BY day"
    with store.read() as connection:
        return {row[0]: row[1] for row in connection.exec_driver_sql(query, (name,))}


def waiting_weights(store: Store, name: str, day: str) -> dict[int, float | None]:
    """Return the response id of each waiting conversation, with its weight if the sample has been drawn."""
    query = f"SELECT response_id, weight FROM {_WAITING} AND day = ? ORDER BY response_id"
    with store.read() as connection:
        return {row.response_id: row.weight for row in connection.exec_driver_sql(query, (name, day))}


def latest_moment(store: Store, response_ids: Sequence[int]) -> str:
    with store.read() as connection:
        query = f"SELECT max(made_at) FROM responses WHERE id IN {_AMONG}"
        return str(connection.exec_driver_sql(query, (json.dumps(list(response_ids)),)).scalar_one())


def set_weights(store: Store, weights: Mapping[int, float]) -> None:
    statement = "UPDATE monitor_conversations SET weight = ? WHERE response_id = ?"
    with store.write() as connection:
        connection.exec_driver_sql(statement, [(weight, response_id) for response_id, weight in weights.items()])


def load_waiting(store: Store, weights: Mapping[int, float]) -> list[Waiting]:
    query = """SELECT p.id, t.body FROM json_each(?) wanted CROSS JOIN responses p ON p.id = wanted.value
        CROSS JOIN run_tasks l ON l.run_id = p.run_id AND l.task_id = p.task_id
        CROSS JOIN tasks t ON t.task_hash = l.task_hash"""
    answers = load_answers(store, weights)
    with store.read() as connection:
        rows = connection.exec_driver_sql(query, (json.dumps(list(weights)),))
        return [Waiting(Task.model_validate_json(body), answers[id_], weights[id_]) for id_, body in rows]


def mark_graded(store: Store, weights: Mapping[int, float]) -> None:
    statement = "UPDATE monitor_conversations SET is_waiting = 0, weight = ? WHERE response_id = ?"
    with store.write() as connection:
        connection.exec_driver_sql(statement, [(weight, response_id) for response_id, weight in weights.items()])


def mark_waiting(store: Store, response_ids: Sequence[int]) -> None:
    """Have these conversations drawn for the sample, and graded, once more."""
    with store.write() as connection:
        statement = f"UPDATE monitor_conversations SET is_waiting = 1, weight = NULL WHERE response_id IN {_AMONG}"
        connection.exec_driver_sql(statement, (json.dumps(list(response_ids)),))


def counted_conversations(store: Store, response_ids: Sequence[int]) -> list[tuple[Record, float]]:
    """Return those of these conversations that are in their day's figures, each with its weight."""
    query = f"SELECT response_id, weight FROM monitor_conversations WHERE NOT is_waiting AND response_id IN {_AMONG}"
    with store.read() as connection:
        rows = connection.exec_driver_sql(query, (json.dumps(list(response_ids)),))
        weights = {row.response_id: row.weight for row in rows}
    return [(record, weights[record.response_id]) for record in records_of(store, list(weights))]


def response_ids(store: Store, run_id: str) -> list[int]:
    with store.read() as connection:
        return list(connection.exec_driver_sql("SELECT id FROM responses WHERE run_id = ?", (run_id,)).scalars())


def sampled_ids(store: Store, run_id: str) -> list[int]:
    """Return the response ids of a day's conversations that were drawn for the judge."""
    query = """SELECT p.id FROM responses p CROSS JOIN monitor_conversations c ON c.response_id = p.id
        WHERE p.run_id = ? AND c.weight > 0"""
    with store.read() as connection:
        return list(connection.exec_driver_sql(query, (run_id,)).scalars())


def failing_ids(store: Store, run_id: str, check: str) -> list[int]:
    """Return the response ids of a day's conversations that failed this check, or without a name any required one."""
    by_a_check = """EXISTS (SELECT 1 FROM verdicts v WHERE v.response_id = r.response_id AND v.source = 'grader'
        AND v.passed = 0 AND iif(:check = '', v.required, v.check_name = :check))"""
    others = {
        NO_ERROR: "r.status = 'provider_error'",
        LABELS: "(SELECT label FROM responses WHERE id = r.response_id) = 0",
    }
    query = f"SELECT r.response_id FROM results r WHERE r.run_id = :run_id AND {others.get(check, by_a_check)}"
    with store.read() as connection:
        return list(connection.exec_driver_sql(query, {"run_id": run_id, "check": check}).scalars())
