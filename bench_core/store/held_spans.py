"""The spans of traces that are still arriving. They are redacted, and wait here until their trace is whole."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bench_core.store.bulk import insert_rows
from bench_core.store.database import Store
from bench_core.store.tables import HeldSpan

_OF_TRACES = "monitor = ? AND trace_id IN (SELECT value FROM json_each(?))"


@dataclass
class HeldTrace:
    spans: list[dict[str, Any]] = field(default_factory=list)
    last_arrival: float = 0


def hold_spans(store: Store, monitor: str, spans: Iterable[Mapping[str, Any]], arrived_at: float) -> None:
    """Store the spans. One that is held already is replaced."""
    rows = [
        {
            "monitor": monitor,
            "trace_id": span["trace_id"],
            "span_id": span["span_id"],
            "arrived_at": arrived_at,
            "is_call": span["call"] is not None,
            "span": json.dumps(span),
        }
        for span in spans
    ]
    with store.write() as connection:
        insert_rows(connection, HeldSpan, rows, "OR REPLACE")


def held_traces(store: Store, monitor: str, trace_ids: Collection[str]) -> dict[str, HeldTrace]:
    query = f"SELECT trace_id, arrived_at, span FROM monitor_held_spans WHERE {_OF_TRACES} ORDER BY rowid"
    traces: dict[str, HeldTrace] = defaultdict(HeldTrace)
    with store.read() as connection:
        for trace_id, arrived_at, span in connection.exec_driver_sql(query, (monitor, json.dumps(list(trace_ids)))):
            traces[trace_id].spans.append(json.loads(span))
            traces[trace_id].last_arrival = max(arrived_at, traces[trace_id].last_arrival)
    return dict(traces)


def traces_with_calls(store: Store, monitor: str, arrived_before: float) -> list[str]:
    query = "SELECT DISTINCT trace_id FROM monitor_held_spans WHERE monitor = ? AND is_call AND arrived_at <= ?"
    with store.read() as connection:
        return list(connection.exec_driver_sql(query, (monitor, arrived_before)).scalars())


def holds_spans(store: Store, monitor: str) -> bool:
    query = "SELECT 1 FROM monitor_held_spans WHERE monitor = ? LIMIT 1"
    with store.read() as connection:
        return connection.exec_driver_sql(query, (monitor,)).first() is not None


def drop_calls(store: Store, monitor: str, trace_ids: Collection[str]) -> None:
    """Delete the traces' calls. Their other spans stay, so that a late call still gets its labels."""
    statement = f"DELETE FROM monitor_held_spans WHERE {_OF_TRACES} AND is_call"
    with store.write() as connection:
        connection.exec_driver_sql(statement, (monitor, json.dumps(list(trace_ids))))


def drop_other_spans(store: Store, monitor: str, arrived_before: float) -> None:
    statement = "DELETE FROM monitor_held_spans WHERE monitor = ? AND NOT is_call AND arrived_at <= ?"
    with store.write() as connection:
        connection.exec_driver_sql(statement, (monitor, arrived_before))
