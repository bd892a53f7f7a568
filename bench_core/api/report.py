"""A stored run as the API reports it: one result for each case, whatever its repeats."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from statistics import fmean
from typing import Any, Literal

from pydantic_core import from_json

from bench_core.api.shapes import CaseResult, Dimension, Failure, Listing, Report, Summary, Totals
from bench_core.checks.governed.verdict import WEIGHTS
from bench_core.checks.grounding.entries import unsupported
from bench_core.config.backends import backend_of
from bench_core.schema import shown_name
from bench_core.store.bulk import batches
from bench_core.store.cases import case_order, case_records, case_scores
from bench_core.store.database import Store
from bench_core.store.results import Record
from bench_core.store.runs import ACTIVE, scripted_models
from bench_core.store.tables import Run
from bench_core.store.verdicts import review_states


def status_of(run: Run) -> Literal["running", "done", "failed"]:
    """Return the run's status as the API reports it.

    A run with unscored rows is not `done`: a client that looks for `failed == 0` would take it for a pass.
    """
    return "running" if run.status in ACTIVE else "done" if run.status == "complete" else "failed"


def failure_of(run: Run) -> Failure:
    return Failure(message=run.message or f"The run is {run.status}.", type=run.status)


def label_of(run: Run, model: str) -> str:
    return shown_name(model, model in scripted_models(run))


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 6) if known else None


def _verdict(repeats: Sequence[bool | None]) -> bool | None:
    return False if False in repeats else None if None in repeats else True


def totals_of(store: Store, run: Run) -> Totals:
    return _totals(
        store, run.run_id, (run.created_at, run.revision, review_states(store, [run.run_id]).get(run.run_id))
    )


@lru_cache(maxsize=4096)
def _totals(store: Store, run_id: str, _version: object) -> Totals:
    scores, verdicts = [], []
    for _, group in groupby(case_scores(store, run_id), lambda row: row[:2]):
        rows = [(score, passed) for _, _, score, passed in group]
        verdicts.append(_verdict([passed for _, passed in rows]))
        scores.append(None if verdicts[-1] is None else mean(score for score, _ in rows))
    return Totals(
        total_cases=len(verdicts),
        passed=verdicts.count(True),
        failed=verdicts.count(False),
        unscored=verdicts.count(None),
        avg_score=mean(scores),
        pass_rate=mean(verdicts),
    )


def listing(store: Store, run: Run) -> Listing:
    models = run.spec.models
    return Listing(
        run_id=run.run_id,
        status=status_of(run),
        run_timestamp=run.created_at,
        model_backend=", ".join(dict.fromkeys(map(backend_of, models))),
        models=[label_of(run, model.name) for model in models],
        scripted=bool(scripted_models(run)),
        **totals_of(store, run).model_dump(),
    )


def report(store: Store, run: Run) -> Report:
    head = listing(store, run)
    results = [
        case_result(run, records)
        for cases in batches(case_order(store, run))
        for records in case_records(store, run.run_id, cases).values()
    ]
    decided = [result for result in results if result.passed is not None]
    summary = Summary(
        **{f"avg_{name}": mean(d.score for case in decided if (d := getattr(case, name))) for name in WEIGHTS},
        avg_latency_ms=mean(result.latency_ms for result in results),
        pass_rate=head.pass_rate,
        worst_case=min(decided, key=lambda result: result.overall_score or 0).case_id if decided else None,
        hallucination_count=sum(len(result.hallucinations) for result in results),
    )
    return Report(**head.model_dump(), results=results, summary=summary)


def case_result(run: Run, records: Sequence[Record]) -> CaseResult:
    verdicts = [record.standing.passed for record in records]
    passed = _verdict(verdicts)
    # The repeats that explain the verdict: the failures, else the faults, else all of them.
    telling = [record for record, verdict in zip(records, verdicts, strict=True) if verdict is passed]
    weakest = min(telling, key=lambda record: record.result.score or 0)
    graded = [record.result.details["dimensions"] for record in records if _is_governed(record)]
    return CaseResult(
        case_id=weakest.task.task_id,
        overall_score=None if passed is None else mean(record.result.score for record in records),
        passed=passed,
        latency_ms=mean(record.response.latency_ms for record in records),
        hallucinations=list(dict.fromkeys(line for record in records for line in _hallucinations(record))),
        agent_output=weakest.response.text,
        raw_response=_parsed(weakest.response.raw),
        **{name: _dimension([each[name] for each in graded]) for name in WEIGHTS if graded},
        model=label_of(run, weakest.result.model_name),
        capability=weakest.task.capability,
        scenario=weakest.task.category,
        repeats=len(records),
        reason=weakest.result.reason,
        flags=sorted({flag for record in records for flag in record.result.flags}),
    )


def _is_governed(record: Record) -> bool:
    return record.task.has("cases") and "dimensions" in record.result.details


def _hallucinations(record: Record) -> list[str]:
    details = record.result.details
    if "hallucination" not in record.result.flags:
        return []
    return details.get("hallucinations") or unsupported(details.get("claims", [])) or [record.result.reason]


def _dimension(repeats: Sequence[dict[str, Any]]) -> Dimension:
    weakest = min(repeats, key=lambda found: found["score"])
    return Dimension.model_validate(weakest | {"score": mean(found["score"] for found in repeats)})


def _parsed(raw: str | None) -> Any:
    with suppress(ValueError):
        return from_json(raw or "null", allow_inf_nan=False)
    return raw
