"""Turn spans into conversations. The spans of one trace may come in different batches, in any order, and twice.

Each span is redacted and stored as it comes, so none that was accepted is lost. Its trace is passed on to the monitor
once it is whole, or once no more of it has come for a while.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from time import time

from bench_core.config.monitors import MonitorConfig
from bench_core.config.redaction import RedactSettings
from bench_core.errors import InputError, StoreError
from bench_core.monitors.receiving import receive
from bench_core.personal_data import Redactor
from bench_core.schema import digest
from bench_core.store import held_spans, monitors
from bench_core.store.database import Store
from bench_core.tasks.files.shapes.episodes import first_call
from bench_core.tasks.files.shapes.spans import Span, answers_in
from bench_core.tasks.files.table import Row, Table

SHORT_WAIT_S = 30
"""How long a trace waits that has either its root or its answer. Exporters send a batch every five seconds."""
LONG_WAIT_S = 600
"""How long one waits that has neither, as a tool may still be at work."""


@dataclass
class Released:
    added: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    """How many calls could not be stored, by the reason."""


def receive_spans(store: Store, name: str, spans: Sequence[Span]) -> Released:
    """Store the spans, and pass on the conversations of each trace that is now whole. `catch_up` grades those."""
    grading = MonitorConfig.from_json(monitors.get_monitor(store, name).config).grading
    settings = grading.redact or RedactSettings()
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace_id][span.span_id] = span
    with store.lock(f".spans-{name}"):
        if settings.columns:
            # The root comes last, and its marked values must also go from the calls that are waiting for it.
            for trace_id, held in held_spans.held_traces(store, name, traces).items():
                traces[trace_id] = {span["span_id"]: Span(**span) for span in held.spans} | traces[trace_id]
        lots = [list(trace.values()) for trace in traces.values()]
        if settings.enabled:
            lots = _redacted(lots, Redactor(store.workspace, settings, grading.checks))
        held_spans.hold_spans(store, name, (span._asdict() for lot in lots for span in lot), time())
        return _release(store, name, traces, time())


def release_overdue(store: Store, name: str) -> Released:
    """Pass on the traces that have waited long enough for their other spans."""
    return _release_as_of(store, name, time())


def release_all(store: Store, name: str) -> Released:
    """Pass on every trace, whole or not, and keep no span. A customer who is being erased may be in one."""
    return _release_as_of(store, name, math.inf)


def _release_as_of(store: Store, name: str, now: float) -> Released:
    if not held_spans.holds_spans(store, name):
        return Released()
    with store.lock(f".spans-{name}"):
        return _release(store, name, (), now)


def _redacted(traces: list[list[Span]], redactor: Redactor) -> list[list[Span]]:
    """Redact each trace as one row, so that a value which one span gives away goes from the others too."""
    rows = redactor.rows({"spans": [[span.labels, span.call] for span in trace]} for trace in traces)
    return [
        [span._replace(labels=labels, call=call) for span, (labels, call) in zip(trace, row["spans"], strict=True)]
        for trace, row in zip(traces, rows, strict=True)
    ]


def _release(store: Store, name: str, just_arrived: Collection[str], now: float) -> Released:
    released = Released()
    candidates = {*just_arrived, *held_spans.traces_with_calls(store, name, now - SHORT_WAIT_S)}
    rows, trace_ids = [], []
    for trace_id, held in held_spans.held_traces(store, name, candidates).items():
        spans = [Span(**span) for span in held.spans]
        if not any(span.call for span in spans):
            continue
        table = _answers(spans)
        if now - held.last_arrival >= _wait_s(spans, table):
            rows += [row | {"task_id": _conversation_id(trace_id, row)} for _, row in table.rows]
            released.rejected.update(message for _, message in table.problems)
            trace_ids.append(trace_id)
    if rows:
        _add(store, name, rows, released)
    # The spans go after their conversations are stored. After a kill in between, those are known and not added again.
    if trace_ids:
        held_spans.drop_calls(store, name, trace_ids)
    held_spans.drop_other_spans(store, name, now - LONG_WAIT_S - SHORT_WAIT_S)
    return released


def _answers(spans: list[Span]) -> Table:
    try:
        return answers_in(Table("the trace", [], [(number, {"span": span}) for number, span in enumerate(spans, 1)]))
    except (LookupError, TypeError, AttributeError, ValueError):
        return Table("the trace", [], [], problems=[(1, "A trace's messages do not follow their convention.")])


def _wait_s(spans: list[Span], answers: Table) -> float:
    has_root = any(not span.parent_id for span in spans)
    is_answered = not answers.problems and not any(row.get("tool_calls") for _, row in answers.rows)
    if has_root and is_answered:
        return 0
    return SHORT_WAIT_S if has_root or is_answered else LONG_WAIT_S


def _conversation_id(trace_id: str, row: Row) -> str:
    """Name an episode by its first tool call, which each of its spans holds. So a late span is known again."""
    call = first_call(row)
    return f"{trace_id}-{digest(call)[:8]}" if call else str(row["task_id"])


def _add(store: Store, name: str, rows: list[Row], released: Released) -> None:
    try:
        receive(store, name, [])
    except InputError as error:
        # The fault is the monitor's and no span's, so the spans stay held, and the exporter is told to try again.
        raise StoreError(f"the monitor '{name}' cannot take conversations: {error}") from None
    _add_those_that_fit(store, name, rows, released)


def _add_those_that_fit(store: Store, name: str, rows: list[Row], released: Released) -> None:
    """An exporter cannot mend a bad span and send the batch again, so one must not cost the others."""
    try:
        released.added += receive(store, name, [rows]).added
    except InputError as error:
        if len(rows) == 1:
            released.rejected[str(error)] += 1
        else:
            _add_those_that_fit(store, name, rows[: len(rows) // 2], released)
            _add_those_that_fit(store, name, rows[len(rows) // 2 :], released)
