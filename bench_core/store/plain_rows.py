"""A run's results, tasks and checks as Arrow tables, without their long text. `query.run_tables` builds on these."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from bench_core.schema import UNSURE
from bench_core.store.database import Store

_ROWS_AT_A_TIME = 50_000


def result_rows(store: Store, run_id: str) -> Iterator[pa.Table]:
    """Yield the run's results in parts, ordered by model, task and repeat."""
    query = """SELECT r.model_name, r.task_id, r.repeat, r.response_id, r.status, r.score, r.passed AS grader_passed,
            r.threshold, r.by_rule, r.by_checks, r.scorer_version, r.method, r.answer, r.review_priority, r.flags,
            instr(',' || r.flags || ',', ?) > 0 AS unsure, r.metrics,
            p.latency_ms, p.cost, p.reused, p.input_tokens, p.output_tokens, p.output_length, p.label,
            crc32(CAST(coalesce(json_extract(p.body, '$.text'), '') AS BLOB)) AS text_hash
        FROM results r JOIN responses p ON p.id = r.response_id
        WHERE r.run_id = ? ORDER BY r.model_name, r.task_id, r.repeat"""
    return _parts(store, query, (f",{UNSURE},", run_id))


def task_rows(store: Store, run_id: str, *, with_bodies: bool) -> Iterator[pa.Table]:
    query = """SELECT l.task_id, l.dataset, t.task_hash, t.content_key, t.capability, t.category, t.subcategory,
            t.input_length, t.slices, CASE WHEN ? THEN t.body END AS body
        FROM run_tasks l JOIN tasks t ON t.task_hash = l.task_hash WHERE l.run_id = ?"""
    return _parts(store, query, (with_bodies, run_id))


def check_rows(store: Store, run_id: str) -> Iterator[pa.Table]:
    """Yield the grader's verdict on each check of each result, in parts."""
    query = """SELECT v.response_id, v.check_name AS "check", v.required,
            v.required AND sum(v.required) OVER (PARTITION BY v.response_id) = 1 AS decides,
            v.expected_label, v.status, v.score, v.passed AS grader_passed, v.threshold, v.by_rule,
            v.version AS scorer_version, v.method, v.answer, v.flags, instr(',' || v.flags || ',', ?) > 0 AS unsure,
            0 AS audit_in_sample
        FROM results r JOIN verdicts v ON v.response_id = r.response_id AND v.source = 'grader'
        WHERE r.run_id = ? ORDER BY v.id"""
    return _parts(store, query, (f",{UNSURE},", run_id))


def _parts(store: Store, query: str, values: tuple[Any, ...]) -> Iterator[pa.Table]:
    with store.read() as connection:
        found = connection.exec_driver_sql(query, values)
        names = list(found.keys())
        for rows in found.partitions(_ROWS_AT_A_TIME):
            yield pa.table([pa.array(column) for column in zip(*rows, strict=True)], names=names)
