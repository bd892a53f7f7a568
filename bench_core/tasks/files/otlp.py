"""Read the body of an OTLP request, which is how an OpenTelemetry exporter sends spans."""

import base64
import json
import re
from collections import Counter
from typing import Any, NamedTuple

from bench_core.errors import InputError
from bench_core.safe_yaml import typed
from bench_core.schema import digest
from bench_core.tasks.files.shapes.spans import (
    HOW_TO_RECORD_MESSAGES,
    Span,
    lacks_its_messages,
    read_span,
    unwrapped_spans,
)
from bench_core.tasks.files.table import Row

_HEX_ID = re.compile(r"[0-9a-f]{1,32}")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


class Export(NamedTuple):
    spans: list[Span]
    rejected: Counter[str]
    """How many spans could not be used, by the reason. No reason quotes a span, as nothing is redacted yet."""


def read_protobuf(body: bytes) -> Export:
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        return _read(MessageToDict(ExportTraceServiceRequest.FromString(body)))
    except DecodeError:
        raise InputError(
            "the body is not an OTLP export of traces in protobuf. Check the exporter's protocol."
        ) from None


def read_json(body: bytes) -> Export:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError(
            "the body is not valid JSON. For protobuf, send Content-Type: application/x-protobuf."
        ) from None
    return _read(document)


def _read(document: Any) -> Export:
    try:
        if document != {} and "resourceSpans" not in document and "resource_spans" not in document:
            raise KeyError("resourceSpans")
        rows = list(unwrapped_spans(document))
    except _MALFORMED:
        raise InputError("the body is not an OTLP export of traces: it needs a list under 'resourceSpans'.") from None
    export = Export([], Counter())
    for row, resource in rows:
        try:
            span = _span(row, resource)
        except _MALFORMED:
            export.rejected["A span lacks its ids, or its attributes do not follow their convention."] += 1
            continue
        if span.call is None and lacks_its_messages(row):
            export.rejected[f"A model's call has no messages. {HOW_TO_RECORD_MESSAGES}"] += 1
        export.spans.append(span)
    return export


def _span(row: Row, resource: Row) -> Span:
    span = read_span(row, resource)
    if not (span.trace_id and span.span_id):
        raise KeyError("spanId")
    span_id = _plain_id(span.span_id)
    call = span.call and typed(span.call) | {"task_id": span_id}
    parent_id = _plain_id(span.parent_id) if span.parent_id.strip("0") else ""
    return Span(_plain_id(span.trace_id), span_id, parent_id, span.labels, call)


def _plain_id(written: str) -> str:
    """Return an id in hex. Protobuf's own JSON has base64 there, and an id that is neither is not stored as it came."""
    if _BASE64_ID.fullmatch(written):
        return base64.b64decode(written).hex()
    return written.lower() if _HEX_ID.fullmatch(written.lower()) else digest(written)
