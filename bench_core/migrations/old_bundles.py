"""Open a bundle of format 1 or 2: put its records into a database of format 2, and upgrade that like any workspace."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import SQLAlchemyError

from bench_core.analysis.columns import ERROR_COLUMNS
from bench_core.errors import InputError, StoreError
from bench_core.schema import Response, Task
from bench_core.store.database import DATABASE_NAME, Store, upgrade
from bench_core.store.runs import task_row

Lines = Callable[[str], Iterator[Any]]
"""A function that gives the parsed lines of one of the bundle's parts."""


def members_of(bundle_format: int, todays: Sequence[str]) -> list[str]:
    """Return the files that a bundle of this format has."""
    return [name for name in todays if bundle_format >= 3 or name != "preferences.jsonl"]


_COUNTS = {"n", "passed", "total", "scored", "pass_rate", "avg_score", "value"}
"""The figures of a scorecard that owe nothing to an interval."""


def worked_out_otherwise(version: object, rows: pd.DataFrame) -> Callable[[str], bool]:
    """Return a test of whether this version of Capability Bench worked out the figure of a name in another way."""
    is_counted_otherwise = (
        rows["silent"] | rows["is_copy"] | (rows["status"] != "scored") | rows["audit_passed"].notna()
    )
    if version == "0.1.0" and is_counted_otherwise.any():
        return lambda figure: True
    # Their intervals, and the ranks, ratings and verdicts that follow from those, did not allow for the grader's error.
    may_be_wrong = (
        (rows[ERROR_COLUMNS] > 0).any(axis="columns") | rows["judge_passed"].notna() | rows["review_passed"].notna()
    )
    if version in ("0.1.0", "0.2.0") and may_be_wrong.any():
        return lambda figure: figure not in _COUNTS
    return lambda figure: False


@contextmanager
def upgraded_bundle(facts: Mapping[str, Any], lines: Lines, *, keep_secrets: bool) -> Iterator[Store]:
    """Yield a temporary store that holds the bundle's run, in today's format."""
    with TemporaryDirectory() as folder:
        engine = create_engine(URL.create("sqlite", database=str(Path(folder, DATABASE_NAME))))
        try:
            with engine.begin() as connection:
                upgrade(connection, to="0002")
                _load(connection, facts, lines)
                # Without a workspace, the upgrade touches no file that the bundle's config may name.
                upgrade(connection, None, keep_secrets=keep_secrets)
        except InputError:
            raise
        except (
            LookupError,
            TypeError,
            AttributeError,
            ValueError,
            OverflowError,
            SQLAlchemyError,
            StoreError,
        ) as error:
            raise InputError(f"its records do not have the form of their format ({type(error).__name__}).") from None
        finally:
            engine.dispose()
        store = Store(folder, verbatim=keep_secrets)
        try:
            yield store
        finally:
            store.engine.dispose()


def _insert(connection: Connection, table: str, rows: Sequence[Mapping[str, Any]], on_conflict: str = "") -> None:
    if rows:
        columns, values = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
        connection.exec_driver_sql(f"INSERT {on_conflict} INTO {table} ({columns}) VALUES ({values})", list(rows))


def _picked(record: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Return these fields of the record, with None for those that format 1 lacks.

    The names become column names, so they are always ours and never the bundle's.
    """
    return {name: record.get(name) for name in names}


def _load(connection: Connection, facts: Mapping[str, Any], lines: Lines) -> None:
    run_id = facts["run_id"]
    run = _picked(facts, "run_id", "kind", "status", "message", "created_at", "total", "spent")
    run |= {"requested_id": run_id, "updated_at": facts["created_at"], "settings_hash": "", "done": 0, "revision": 0}
    run |= {"cancel_requested": False, "baseline": False}
    _insert(connection, "runs", [run | {name: json.dumps(facts[name]) for name in ("config", "provenance")}])

    for position, line in enumerate(lines("tasks")):
        task = Task.model_validate(line["task"])
        row = task_row(task)
        link = {"run_id": run_id, "task_id": task.task_id, "position": position, "dataset": line["dataset"]}
        _insert(connection, "tasks", [row], "OR IGNORE")
        _insert(connection, "run_tasks", [link | {"task_hash": row["task_hash"]}])
    for number, line in enumerate(lines("responses"), 1):
        _insert(connection, "responses", [_response_row(line) | {"id": number, "run_id": run_id}])
    for line in lines("results"):
        _insert_result(connection, run_id, line["response_line"], line["result"])
    for line in lines("judge_calls"):
        call = {"run_id": run_id, "call_key": line["call_key"], "body": json.dumps(line["response"])}
        _insert(connection, "judge_calls", [call])
    for line in lines("reviews"):
        review = _picked(line, "model_name", "task_id", "repeat", "source", "reviewer", "passed", "note")
        _insert(
            connection, "reviews", [review | _picked(line, "created_at", "check_name", "rival") | {"run_id": run_id}]
        )


def _response_row(line: Mapping[str, Any]) -> dict[str, Any]:
    response = Response.model_validate(line["response"])
    return (
        _picked(line, "model_name", "task_id", "repeat", "label")
        | _picked(dict(response), "reused", "latency_ms", "cost", "input_tokens", "output_tokens")
        | {
            "failed": response.error is not None,
            "output_length": len(response.text),
            "external_scores": json.dumps(line["external_scores"]),
            "body": response.model_dump_json(exclude_defaults=True),
        }
    )


def _insert_result(connection: Connection, run_id: str, response_id: int, result: Mapping[str, Any]) -> None:
    row = _picked(result, "model_name", "task_id", "repeat", "status", "score", "passed", "threshold", "by_rule")
    row |= _picked(result, "scorer_version", "review_priority", "method")
    row |= {
        "run_id": run_id,
        "response_id": response_id,
        "flags": ",".join(result["flags"]),
        "metrics": json.dumps(result["metrics"]),
        "checks": json.dumps(result["checks"]) if result.get("checks") else None,
    }
    notes = _picked(result, "extracted", "reason") | {"details": json.dumps(result["details"])}
    _insert(connection, "results", [row])
    _insert(connection, "result_notes", [notes | {"response_id": response_id}])
