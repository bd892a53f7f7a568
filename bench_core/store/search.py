"""Find results by the words of their question, their references or their output."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from bench_core.schema.parts import text_of
from bench_core.store.database import Store

# Each task is read once, however many systems and repeats it has.
_QUERY = """WITH tasks_found AS MATERIALIZED (
        SELECT l.run_id, l.task_id FROM run_tasks l CROSS JOIN tasks t ON t.task_hash = l.task_hash
        WHERE l.run_id IN (SELECT value FROM json_each(:runs)) AND task_holds_phrase(t.body)
    )
    SELECT r.response_id FROM results r CROSS JOIN responses p ON p.id = r.response_id
    WHERE r.run_id IN (SELECT value FROM json_each(:runs)) AND (
        (r.run_id, r.task_id) IN tasks_found
        OR reply_holds_phrase(json_extract(p.body, '$.text'), json_extract(p.body, '$.tool_calls'))
    )"""


def matching_responses(store: Store, run_ids: Sequence[str], words: str) -> list[int]:
    """Return the ids of the responses whose task id, question, references or output contain this phrase.

    Letter case is ignored. The comparison is made in Python, because SQLite's LIKE ignores case only for ASCII.
    """
    phrase = words.strip().casefold()

    def task_holds_phrase(body: str) -> bool:
        return any(phrase in text.casefold() for text in _task_texts(json.loads(body)) if text)

    def reply_holds_phrase(text: str | None, calls: str | None) -> bool:
        if text and phrase in text.casefold():
            return True
        return calls is not None and any(phrase in call["name"].casefold() for call in json.loads(calls))

    with store.read() as connection:
        driver = connection.connection.driver_connection
        assert driver is not None
        driver.create_function("task_holds_phrase", 1, task_holds_phrase)
        driver.create_function("reply_holds_phrase", 2, reply_holds_phrase)
        return list(connection.exec_driver_sql(_QUERY, {"runs": json.dumps(list(run_ids))}).scalars())


def _task_texts(task: dict[str, Any]) -> Iterator[str | None]:
    """Yield the texts that a page shows of a stored task, without the JSON around them."""
    yield from (task["task_id"], task["input_text"], task.get("expected_output"), *task.get("references", ()))
    yield from (text_of(message.get("content")) for message in task.get("messages", ()))
    yield from map(text_of, task.get("turns", ()))
    yield from (call["name"] for call in task.get("expected_calls") or ())
    case = task.get("metadata", {}).get("case")
    if isinstance(case, dict) and isinstance(decision := case.get("expected"), dict):
        yield from (str(decision.get(part) or "") for part in ("risk_level", "expected_action_type"))
