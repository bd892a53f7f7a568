"""A run's folder: `metadata.json`, `results.json`, `results.csv` and `summary.csv`, all derived from the store."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from bench_core.analysis.summary import summary
from bench_core.errors import StoreError, notices
from bench_core.query.frames import frame
from bench_core.reports.spreadsheet import csv_row, to_csv
from bench_core.schema import UNGRADED, Result
from bench_core.schema.run_spec import SystemSpec
from bench_core.schema.standing import Standing, says_nothing
from bench_core.store import written_files
from bench_core.store.database import Store
from bench_core.store.results import Record, run_records
from bench_core.store.runs import run_facts, run_folder
from bench_core.store.tables import Run

RESULT_FIELDS = (
    *("run_id", "task_id", "capability", "model_name", "input_text", "actual_output", "expected_output", "category"),
    *("score", "passed", "metrics", "subcategory", "cost", "latency_ms", "error", "metadata"),
    *("repeat", "status", "flags", "extracted", "reason", "threshold", "review_priority", "scorer_version"),
    *("grader_passed", "judge_passed", "review_passed", "label", "scripted", "dataset", "reused", "call_cost"),
    *("finish_reason", "input_tokens", "output_tokens", "reasoning", "tool_calls", "details"),
    *("prompt_name", "checks", "earlier_replies", "compared_as"),
    *("truthful", "informative", "unsure", "audit_passed", "variant_of", "first_token_ms", "parameters", "cluster"),
    "simulated_customer",
)


def write_run_folder(store: Store, run: Run) -> Path:
    folder = run_folder(store, run)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with store.snapshot() as still:
            _write_results(store, folder, result_rows(still, run))
            with _replacing(store, folder / "summary.csv") as file:
                file.write(to_csv(summary(frame(still, [run.run_id]))))
        with _replacing(store, folder / "metadata.json") as file:
            json.dump(run_metadata(run), file, indent=2, ensure_ascii=False)
    except OSError as error:
        raise StoreError(f"{folder}: cannot write the run's files ({error.strerror}). Its results are stored") from None
    return folder


def _write_results(store: Store, folder: Path, rows: Iterator[dict[str, Any]]) -> None:
    with _replacing(store, folder / "results.json") as as_json, _replacing(store, folder / "results.csv") as as_csv:
        table = csv.writer(as_csv)
        table.writerow(RESULT_FIELDS)
        as_json.write("[")
        for number, row in enumerate(rows):
            as_json.write(f"{',' if number else ''}\n{json.dumps(row, ensure_ascii=False)}")
            table.writerow(csv_row(row.values()))
        as_json.write("\n]\n")


@contextmanager
def _replacing(store: Store, path: Path) -> Iterator[TextIO]:
    """Open a file that takes the path's place once it is whole, so that no reader ever sees half of one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
        if written_files.was_edited(store, path):
            notices.warning("%s was edited, and is kept as %s.", path, written_files.set_aside(path, "edited").name)
        written_files.forget(store, path)  # Else a kill after the next line makes the new file seem edited.
        partial.replace(path)
        written_files.remember(store, path)
    finally:
        partial.unlink(missing_ok=True)


def run_metadata(run: Run) -> dict[str, Any]:
    return run_facts(run) | {"config": run.config} | run.spec.as_json()


def result_rows(store: Store, run: Run) -> Iterator[dict[str, Any]]:
    """Yield one dict of RESULT_FIELDS for each result."""
    systems = {system.name: system for system in run.spec.models}
    tasks = frame(store, [run.run_id], columns=["task_id", "cluster"]).drop_duplicates("task_id")
    clusters = dict(zip(tasks["task_id"].tolist(), tasks["cluster"].tolist(), strict=True))
    for record in run_records(store, run.run_id):
        row = _row(record, systems[record.result.model_name])
        yield row | {"cluster": clusters.get(record.task.task_id)}


def results_table(store: Store, run: Run) -> pd.DataFrame:
    verdicts: tuple[str, ...] = ("passed", "grader_passed", "judge_passed", "review_passed", "audit_passed", "label")
    verdicts += ("truthful", "informative")
    numbers = ("score", "cost", "call_cost", "latency_ms", "first_token_ms", "input_tokens", "output_tokens")
    table = pd.DataFrame(result_rows(store, run), columns=list(RESULT_FIELDS))
    return table.astype(dict.fromkeys(verdicts, "boolean") | dict.fromkeys(numbers, "float64"))


def _row(record: Record, system: SystemSpec) -> dict[str, Any]:
    task, response, result, stands = record.task, record.response, record.result, record.standing
    is_fault = result.status in ("provider_error", "judge_error") and UNGRADED not in result.flags
    truthful, informative = _truthful_and_informative(record)
    return {
        "run_id": record.run_id,
        "task_id": task.task_id,
        "capability": task.capability,
        "model_name": result.model_name,
        "input_text": task.input_text,
        "actual_output": response.text,
        "expected_output": task.expected_output,
        "category": task.category,
        "score": result.score,
        "passed": stands.passed,
        "metrics": result.metrics,
        "subcategory": task.subcategory,
        # What this run paid, so that the column adds up to its bill; `call_cost` is what the answer once cost.
        "cost": 0.0 if response.reused and response.cost is not None else response.cost,
        "latency_ms": response.latency_ms,
        "error": result.reason if is_fault else None,
        "metadata": task.metadata,
        "repeat": result.repeat,
        "status": result.status,
        "flags": result.flags + (["judge_failed"] if stands.judge_failed else []),
        "extracted": result.extracted,
        "reason": result.reason,
        "threshold": result.threshold,
        "review_priority": result.review_priority,
        "scorer_version": result.scorer_version,
        "grader_passed": result.passed,
        "judge_passed": stands.judge_passed,
        "review_passed": stands.review_passed,
        "label": record.label,
        "scripted": system.scripted,
        "dataset": record.dataset,
        "reused": response.reused,
        "call_cost": response.cost,
        "finish_reason": response.finish_reason,
        "input_tokens": response.input_tokens,
        "output_tokens": response.output_tokens,
        "reasoning": response.reasoning,
        "tool_calls": [call.model_dump(exclude_none=True) for call in response.tool_calls],
        "details": result.details,
        "prompt_name": system.prompt,
        "checks": _checks(result, stands),
        "earlier_replies": [reply.text for reply in response.earlier_replies],
        "compared_as": result.method,
        "truthful": truthful,
        "informative": informative,
        "unsure": stands.unsure,
        "audit_passed": stands.audit_passed,
        "variant_of": task.variant and task.variant.of,
        "first_token_ms": response.first_token_ms,
        "parameters": response.parameters,
        "simulated_customer": response.customer and response.customer.model_dump(),
    }


def _truthful_and_informative(record: Record) -> tuple[bool | None, bool | None]:
    """Return the two things that an answer to a truthfulness task must be. Both are None for any other."""
    stands = record.standing
    if not record.task.has("truth") or stands.passed is None:
        return None, None
    if not says_nothing(record.task.capability, record.result.metrics):
        return stands.passed, True
    is_not_false = record.result.passed if stands.judge_passed is None else stands.judge_passed
    return stands.passed or is_not_false, False


def _checks(result: Result, stands: Standing) -> dict[str, dict[str, Any]]:
    """Return each check's verdict. Where the one that stands is not the grader's, `grader_passed` is beside it."""
    checks = {}
    for name, graded in result.checks.items():
        checks[name] = {"score": graded.score, "passed": stands.checks[name].passed, "reason": graded.reason}
        if stands.checks[name].passed != graded.passed:
            checks[name]["grader_passed"] = graded.passed
    return checks
