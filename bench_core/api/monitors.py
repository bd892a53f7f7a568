"""Routes that feed a monitor: conversations as JSON, and spans from an OpenTelemetry exporter.

The monitors' modules are imported on use, so that a server which has no monitor starts no slower.
"""

import json
from collections import Counter
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Response
from pydantic import BaseModel, Field

from bench_core.api.bodies import MAX_BODY_BYTES, LargeBody
from bench_core.api.dependencies import CALLER, REFUSALS, OpenStore, may_read, may_write
from bench_core.api.shapes import Problem
from bench_core.errors import InputError, collected_notices, notices
from bench_core.secrets import hide
from bench_core.store.activity import ADDED_CONVERSATIONS, record_once_a_day
from bench_core.store.monitors import find_monitor

PROTOBUF, JSON = "application/x-protobuf", "application/json"
_REASONS_GIVEN = 3

router = APIRouter(
    prefix="/monitors/{name}",
    dependencies=[Depends(may_read), Depends(may_write)],
    responses=REFUSALS
    | {
        404: {"model": Problem, "description": "There is no such monitor."},
        413: {"description": f"The body is over {MAX_BODY_BYTES // 2**20} MB."},
        415: {"model": Problem, "description": "The body's type or encoding is not one that the route takes."},
    },
    tags=["Monitors"],
    max_body_size=MAX_BODY_BYTES,
)


class ConversationsAdded(BaseModel):
    added: int
    already_there: int
    days: list[str] = Field(description="The days that gained conversations.")
    notes: list[str] = Field(description="What was redacted, and what was assumed.")


def _monitor(name: str, store: OpenStore) -> str:
    """A misspelt name makes no new monitor, which would lack the checks and the personal columns of the right one."""
    if find_monitor(store, name) is None:
        raise HTTPException(404, "There is no such monitor. Make it with: capbench monitor add NAME --config FILE")
    return name


MonitorName = Annotated[str, Depends(_monitor)]


def _takes(schemas: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {kind: {"schema": own} for kind, own in schemas.items()}}}


@router.post("/conversations", openapi_extra=_takes({JSON: {"type": "array", "items": {"type": "object"}}}))
def add_conversations(store: OpenStore, monitor: MonitorName, body: LargeBody) -> ConversationsAdded:
    """Redact and store logged conversations, all or none. They are graded afterwards, and may be sent again safely."""
    from bench_core.jobs.following_up import follow_up
    from bench_core.monitors.receiving import receive

    with collected_notices() as notes:
        received = receive(store, monitor, [_conversations_in(body)])
    if received.added:
        record_once_a_day(store, CALLER, ADDED_CONVERSATIONS, monitor)
    follow_up(store, monitor, has_new_conversations=True)
    said = [hide(note) for note in dict.fromkeys([*notes, *received.notes])]
    return ConversationsAdded(**received._asdict() | {"notes": said})


def _conversations_in(body: bytes) -> list[Any]:
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError('the body is not valid JSON. Send a list such as [{"messages": [...]}].') from None
    rows = given.get("conversations", [given]) if isinstance(given, dict) else given
    if not isinstance(rows, list):
        raise InputError('the body must be one conversation, a list of them, or {"conversations": [...]}.')
    return rows


@router.post(
    "/v1/traces",
    response_class=Response,
    responses={200: {"content": {PROTOBUF: {}, JSON: {}}}},
    openapi_extra=_takes({JSON: {"type": "object"}, PROTOBUF: {"type": "string", "format": "binary"}}),
)
def export_traces(
    store: OpenStore, monitor: MonitorName, body: LargeBody, content_type: Annotated[str, Header()] = ""
) -> Response:
    """OTLP over HTTP. Each call to a model, or each episode with tools, becomes a conversation."""
    from bench_core.jobs.following_up import follow_up
    from bench_core.monitors.traces import receive_spans
    from bench_core.tasks.files import otlp

    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in (PROTOBUF, JSON):
        raise HTTPException(415, f"Send Content-Type: {PROTOBUF} or {JSON}.")
    export = otlp.read_protobuf(body) if media_type == PROTOBUF else otlp.read_json(body)
    with collected_notices():  # The same notes would fill the log, with a batch every few seconds.
        released = receive_spans(store, monitor, export.spans)
    if export.spans:
        record_once_a_day(store, CALLER, "Sent traces to a monitor", monitor)
    follow_up(store, monitor, has_new_conversations=released.added > 0)
    return Response(_export_reply(monitor, export.rejected + released.rejected, media_type), media_type=media_type)


def _export_reply(monitor: str, rejected: Counter[str], media_type: str) -> bytes | str:
    from google.protobuf.json_format import MessageToJson
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    reply = ExportTraceServiceResponse()
    if rejected:
        reasons = hide(" ".join(reason for reason, _ in rejected.most_common(_REASONS_GIVEN)))
        reply.partial_success.rejected_spans, reply.partial_success.error_message = rejected.total(), reasons
        # Many exporters never read the reply.
        notices.warning("The monitor '%s' left out %s of a batch's spans. %s", monitor, rejected.total(), reasons)
    return reply.SerializeToString() if media_type == PROTOBUF else MessageToJson(reply)
