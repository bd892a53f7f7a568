"""Spans in OpenTelemetry's GenAI convention or in OpenInference's, as OTLP JSON, console output or a table."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from bench_core.errors import InputError
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import name_key
from bench_core.tasks.files.shapes import openinference, span_labels
from bench_core.tasks.files.shapes.chat_forms import tool_call
from bench_core.tasks.files.shapes.chat_logs import with_one_model
from bench_core.tasks.files.shapes.episodes import as_episodes
from bench_core.tasks.files.shapes.exchanges import failure, known_values, replied, with_steps
from bench_core.tasks.files.shapes.rewriting import named, rewritten, value_of
from bench_core.tasks.files.table import Row, Table

_CONVENTIONS = re.compile(r"gen_ai\.|openinference|input_messages")
_PREFIX = "attributes."
_OF_A_SPAN = ("start_time", "startTimeUnixNano", "span_id", "span_kind")
_CHATS = ("chat", "text_completion", "generate_content")
_DEEPEST_TRACE = 100
HOW_TO_RECORD_MESSAGES = (
    "Record them with OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only."
)


class Span(NamedTuple):
    trace_id: str
    span_id: str
    parent_id: str
    """Empty for the root of its trace."""
    labels: Row
    call: Row | None
    """For a call to a model, its request and its reply."""


def model_calls(table: Table, outputs: bool) -> Table | None:
    is_otlp = named(table.columns, "resourceSpans", "scopeSpans")
    is_flat = any(column.lower().startswith(("attributes.llm.", "attributes.gen_ai.")) for column in table.columns)
    has_attributes = named(table.columns, "attributes") and named(table.columns, *_OF_A_SPAN)
    if not (is_otlp or is_flat or has_attributes):
        return None
    if not (is_otlp or is_flat or any(_CONVENTIONS.search(str(row)) for _, row in table.rows)):
        return None
    read = rewritten(
        table,
        lambda row: [{"span": read_span(*each)} for each in unwrapped_spans(row)],
        "Read as OpenTelemetry spans: each chat call is a row.",
    )
    plain = answers_in(read)
    if plain.rows or len(plain.problems) > len(table.problems):
        return plain
    if any("openinference" in str(row) for _, row in table.rows):
        raise InputError(f"{table.name}: no span of the kind LLM has its input. Export the spans of the model's calls.")
    raise InputError(f"{table.name}: no span has gen_ai.input.messages. {HOW_TO_RECORD_MESSAGES}")


def answers_in(read: Table) -> Table:
    """Turn a table whose rows each hold a `span` into one with a row for each call, or for each episode with tools."""
    spans: list[tuple[int, Span]] = [(number, row["span"]) for number, row in read.rows]
    by_id = {(span.trace_id, span.span_id): span for _, span in spans if span.span_id}
    plain = Table(read.name, [], [], read.notes, read.problems)
    for number, span in spans:
        if span.call is not None:
            labels = _inherited_labels(span, by_id)
            plain.rows.append((number, span.call | ({"metadata": labels} if labels else {})))
    plain.columns = list(dict.fromkeys(column for _, row in plain.rows for column in row))
    return as_episodes(with_one_model(plain))


def _inherited_labels(span: Span, by_id: Mapping[tuple[str, str], Span]) -> Row:
    """An app sets the user or the topic on the span of the whole request, above the model's call."""
    labels = span.labels
    for _ in range(_DEEPEST_TRACE):
        parent = by_id.get((span.trace_id, span.parent_id))
        if parent is None:
            break
        span, labels = parent, parent.labels | labels
    return labels


def unwrapped_spans(row: Row, resource: Row | None = None) -> Iterator[tuple[Row, Row]]:
    """Yield each span in the row with its resource, which is the service that made it. OTLP nests them in those."""
    resource = value_of(row, "resource") or resource or {}
    if group := named(row, "resourceSpans", "scopeSpans", "spans"):
        for each in value_of(row, group) or []:
            yield from unwrapped_spans(each, resource)
    elif row.keys() - {"resource", "scope", "schemaUrl"}:
        yield row, resource


def read_span(row: Row, resource: Row) -> Span:
    found, context = _attributes(row), value_of(row, "context")
    span_id = value_of(row, "span_id", "context.span_id") or value_of(context, "span_id")
    call = _call(row, found)
    if call is not None:
        call |= {"task_id": span_id, "latency_ms": _duration_ms(row)} | known_values({"timestamp": _start(row)})
    return Span(
        trace_id=str(value_of(row, "trace_id", "context.trace_id") or value_of(context, "trace_id") or ""),
        span_id=str(span_id or ""),
        parent_id=str(value_of(row, "parent_span_id", "parent_id") or ""),
        labels=span_labels.of_service(_attributes(resource)) | span_labels.of_span(found),
        call=call,
    )


def lacks_its_messages(row: Row) -> bool:
    """Tell whether a span that gave no call is one all the same. Instrumentations record no text unless asked to."""
    found = _attributes(row)
    return found.get("gen_ai.operation.name") in _CHATS or found.get("openinference.span.kind") == "LLM"


def _call(row: Row, found: dict[str, Any]) -> Row | None:
    if "gen_ai.input.messages" in found:
        call = _genai_call(found)
    else:
        call = openinference.model_call(found, value_of(row, "span_kind"))
    if call is not None and "actual_output" not in call:
        message = value_of(value_of(row, "status"), "description", "message") or value_of(row, "status_message")
        call |= failure(message or found.get("error.type") or "no reply")
    return call


def _attributes(row: Row) -> dict[str, Any]:
    given = value_of(row, "attributes") or {}
    found = given if isinstance(given, dict) else {each["key"]: _plain(each.get("value", {})) for each in given}
    flat = {column.lower(): value for column, value in row.items() if not cells.is_blank(value)}
    return found | {name.removeprefix(_PREFIX): value for name, value in flat.items() if name.startswith(_PREFIX)}


def _genai_call(found: dict[str, Any]) -> Row | None:
    if name_key(str(found.get("gen_ai.operation.name", "chat"))) not in map(name_key, _CHATS):
        return None
    system = cells.structure(found.get("gen_ai.system_instructions"))
    sent = [{"role": "system", "parts": system}] if system else []
    sent = sent + cells.json_value(found["gen_ai.input.messages"])
    call = with_steps(list(map(_message, sent)))
    reply: Any = next(iter(cells.structure(found.get("gen_ai.output.messages")) or []), None)
    if reply is not None:
        endings = cells.texts(found.get("gen_ai.response.finish_reasons") or []) or [reply.get("finish_reason")]
        call |= replied(_message(reply)) | {"finish_reason": endings[0]}
    known = {
        "model_name": found.get("gen_ai.request.model") or found.get("gen_ai.response.model"),
        "input_tokens": found.get("gen_ai.usage.input_tokens"),
        "cached_tokens": found.get("gen_ai.usage.cache_read.input_tokens"),
        "output_tokens": found.get("gen_ai.usage.output_tokens"),
    }
    return call | known_values(known)


def _plain(value: dict[str, Any]) -> Any:
    """OTLP wraps each value in the name of its type."""
    kind = next(iter(value), "")
    inner: Any = value.get(kind)
    if kind == "kvlistValue":
        return {each["key"]: _plain(each.get("value", {})) for each in inner.get("values", [])}
    return list(map(_plain, inner.get("values", []))) if kind == "arrayValue" else inner


def _message(message: dict[str, Any]) -> dict[str, Any]:
    if "parts" not in message and ("content" in message or "tool_calls" in message):
        # Apps that set the attribute themselves often give it the messages as they sent them to OpenAI.
        return {key: value for key, value in message.items() if key != "finish_reason"}
    parts = message["parts"]
    text = "".join(
        cells.text(part["response"]) if "response" in part else str(part.get("content", ""))
        for part in parts
        if part["type"] in ("text", "tool_call_response")
    )
    calls = [
        tool_call(part.get("id"), part["name"], part.get("arguments")) for part in parts if part["type"] == "tool_call"
    ]
    answered = next(({"tool_call_id": part.get("id")} for part in parts if "response" in part), {})
    return (
        {"role": "tool" if answered and message["role"] == "user" else message["role"], "content": text}
        | ({"tool_calls": calls} if calls else {})
        | answered
    )


def _start(span: Row) -> Any:
    if nanoseconds := int(value_of(span, "startTimeUnixNano") or 0):
        return datetime.fromtimestamp(min(nanoseconds, 2**64) / 1e9, UTC).isoformat(timespec="milliseconds")
    return value_of(span, "start_time")


def _duration_ms(span: Row) -> float | None:
    if start := value_of(span, "startTimeUnixNano"):
        return round((int(value_of(span, "endTimeUnixNano")) - int(start)) / 1e6, 2)
    return elapsed_ms(span)


def elapsed_ms(row: Row) -> float | None:
    try:
        start, end = (datetime.fromisoformat(value_of(row, name)) for name in ("start_time", "end_time"))
        return round((end - start).total_seconds() * 1000, 2)
    except (TypeError, ValueError):
        return None
