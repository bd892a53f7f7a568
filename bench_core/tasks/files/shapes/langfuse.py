"""Langfuse's traces and observations, from its API or an export."""

from typing import Any

from bench_core.tasks.files import cells
from bench_core.tasks.files.documents import parse_json
from bench_core.tasks.files.shapes.chat_logs import with_one_model
from bench_core.tasks.files.shapes.exchanges import asked, failure, replied
from bench_core.tasks.files.shapes.nested import question_in, unwrapped
from bench_core.tasks.files.shapes.rewriting import named, rewritten, value_of
from bench_core.tasks.files.shapes.spans import elapsed_ms
from bench_core.tasks.files.table import Row, Table

_COST = ("total_cost", "calculated_total_cost")
_OWN = ("cost_details", "usage_details", "provided_model_name", "parent_observation_id", "html_path", *_COST)
_LABELS = ("name", "environment", "release", "version", "user_id", "session_id", "prompt_version", "category")


def observations(table: Table, outputs: bool) -> Table | None:
    columns = table.columns
    is_traced = named(columns, *_OWN) or (named(columns, "trace_id") and named(columns, "start_time", "latency"))
    if not (is_traced and named(columns, "input") and named(columns, "output")):
        return None
    kinds = {str(value_of(row, "type")).upper() for _, row in table.rows}

    def rows(row: Row) -> list[Row]:
        # A trace's other spans repeat its model calls, or are no answers at all.
        if value_of(row, "input") is None or (
            "GENERATION" in kinds and str(value_of(row, "type")).upper() != "GENERATION"
        ):
            return []
        request, reply = _decoded(value_of(row, "input")), _decoded(value_of(row, "output"))
        failed = str(value_of(row, "level")).upper() == "ERROR"
        usage, seconds = value_of(row, "usage_details", "usage"), value_of(row, "latency")
        # The unit of `latency` differs between exports, so the times come before it.
        latency = (
            elapsed_ms(row)
            or value_of(row, "latency_ms")
            or (None if cells.is_missing(seconds) else round(1000 * cells.number(seconds), 2))
        )
        known = {
            "task_id": value_of(row, "id"),
            "model_name": value_of(row, "provided_model_name", "model", "model_name"),
            "expected_output": unwrapped(value_of(row, "expected_output", "expected")),
            "latency_ms": latency,
            "cost": value_of(row, *_COST) or value_of(value_of(row, "cost_details"), "total"),
            "input_tokens": value_of(usage, "input") or value_of(row, "input_tokens", "prompt_tokens", "input_usage"),
            "output_tokens": value_of(usage, "output")
            or value_of(row, "output_tokens", "completion_tokens", "output_usage"),
        } | {name: value_of(row, name) for name in _LABELS}
        outcome = failure(value_of(row, "status_message") or "level ERROR") if failed else replied(unwrapped(reply))
        return [asked(question_in(request) or request) | outcome | {k: v for k, v in known.items() if v is not None}]

    plain = rewritten(table, rows, "Read as Langfuse's rows, with their latency and cost.")
    if skipped := len(table.rows) - len(plain.rows) - len(plain.problems) + len(table.problems):
        plain.notes.append(f"Skipped, as no model calls: {skipped:,} rows.")
    return with_one_model(plain)


def _decoded(value: Any) -> Any:
    """An export writes a text as JSON, in quotes."""
    try:
        return cells.structure(parse_json(value)) if isinstance(value, str) and value.startswith('"') else value
    except ValueError:
        return value
