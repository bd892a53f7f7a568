"""The finished turns of conversations that are still going on. They are kept so that none is paid for twice."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from bench_core.schema import Response
from bench_core.store.bulk import insert_rows
from bench_core.store.database import Store
from bench_core.store.responses import Answer
from bench_core.store.tables import TurnRow


class Turn(NamedTuple):
    model_name: str
    task_id: str
    repeat: int
    turn: int
    reply: Response


def insert_turns(connection: Connection, run_id: str, turns: Sequence[Turn]) -> None:
    rows = [
        {"run_id": run_id, "model_name": model, "task_id": task_id, "repeat": repeat, "turn": turn}
        | {"body": reply.model_dump_json(exclude_defaults=True)}
        for model, task_id, repeat, turn, reply in turns
    ]
    if rows:  # A conversation that had to begin again leaves nothing of its first try.
        statement = "DELETE FROM turns WHERE run_id = ? AND model_name = ? AND task_id = ? AND repeat = ? AND turn >= ?"
        connection.exec_driver_sql(statement, [(run_id, *turn[:4]) for turn in turns])
    insert_rows(connection, TurnRow, rows)


def forget_turns(connection: Connection, run_id: str, answers: Sequence[Answer]) -> None:
    """Delete the stored turns of these finished conversations, as their responses now hold them."""
    finished = [
        (run_id, each.model_name, each.task_id, each.repeat)
        for each in answers
        if each.response.error is None
        and (each.response.earlier_replies or each.response.customer or each.response.episode)
    ]
    if finished:
        statement = "DELETE FROM turns WHERE run_id = ? AND model_name = ? AND task_id = ? AND repeat = ?"
        connection.exec_driver_sql(statement, finished)


def customer_faults(store: Store, run_id: str) -> tuple[int, Counter[str]]:
    """Count the conversations that a simulated customer took part in, and those that it spoilt, by its first fault.

    A fault stays stored when its conversation is resumed, so it still counts.
    """
    query = """SELECT model_name, task_id, repeat, json_extract(body, '$.customer.fault') FROM responses
        WHERE run_id = ? AND json_type(body, '$.customer') IS NOT NULL ORDER BY id"""
    first_fault: dict[tuple[str, str, int], str | None] = {}
    with store.read() as connection:
        for model_name, task_id, repeat, fault in connection.exec_driver_sql(query, (run_id,)):
            first_fault[model_name, task_id, repeat] = first_fault.get((model_name, task_id, repeat)) or fault
    return len(first_fault), Counter(filter(None, first_fault.values()))


def count_out_of_turns(store: Store, run_id: str) -> int:
    """Count the conversations that a simulated customer had not ended when its turns ran out."""
    query = """SELECT count(*) FROM (SELECT DISTINCT model_name, task_id, repeat FROM responses
        WHERE run_id = ? AND json_extract(body, '$.customer.ended') = 'turns')"""
    with store.read() as connection:
        return int(connection.exec_driver_sql(query, (run_id,)).scalar_one())


def finished_turns(
    store: Store, run_id: str, model_name: str, task_ids: Sequence[str]
) -> dict[tuple[str, int], list[Response]]:
    """Return the turns so far of this model's unfinished conversations, a customer's too, by task and repeat."""
    query = """SELECT task_id, repeat, body FROM turns WHERE run_id = ? AND model_name = ?
        AND task_id IN (SELECT value FROM json_each(?)) ORDER BY turn"""
    found: dict[tuple[str, int], list[Response]] = {}
    with store.read() as connection:
        for task_id, repeat, body in connection.exec_driver_sql(query, (run_id, model_name, json.dumps(task_ids))):
            found.setdefault((task_id, repeat), []).append(Response.model_validate_json(body))
    return found
