"""The routes that feed a monitor. The apps and their replies are scripted."""

import gzip
import json
import threading
import zlib
from datetime import datetime
from pathlib import Path

import pytest
import uvicorn
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from starlette.applications import Starlette

from bench_core.api import api_mount
from bench_core.api.bodies import MAX_BODY_BYTES
from bench_core.jobs import following_up
from bench_core.monitors import traces
from bench_core.monitors.erasure import erase
from bench_core.monitors.upkeep import catch_up
from bench_core.store.activity import list_activity
from bench_core.store.database import Store
from bench_core.store.held_spans import holds_spans
from bench_core.store.monitors import delete_monitor_rows
from bench_core.store.runs import run_tasks
from tests.monitors.logs import CHECKS, add, chat, chats, counts, day, status
from tests.personal_data.planted import CARD, files_with_the_card, holds_the_card, logged_chat
from tests.serving import BEARER, TOKEN
from tests.support import free_port, stored_bytes, wait_until, write_jsonl

CONVERSATIONS, TRACES = "/monitors/bot/conversations", "/monitors/bot/v1/traces"
NOON = int(datetime.fromisoformat(f"{day(1)}T12:00:00Z").timestamp()) * 10**9


@pytest.fixture
def monitor(monkeypatch):
    """Make the monitor. What a request leaves to a job is done before it returns."""
    monkeypatch.setattr(following_up, "follow_up", lambda store, name, has_new_conversations: catch_up(store, name))
    return lambda **settings: add([], **{"redact": True} | settings)


@pytest.fixture
def wait(monkeypatch):
    """Let so many seconds pass for the spans that are held."""

    def later(seconds):
        now = traces.time()
        monkeypatch.setattr(traces, "time", lambda: now + seconds)
        catch_up(Store(), "bot")

    return later


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def model_call(sent, reply):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "scripted",
        "gen_ai.input.messages": json.dumps(sent),
        "gen_ai.output.messages": json.dumps([reply]),
    }


def span(trace, number, attributes, parent=1):
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{trace:08x}{number:08x}",
        "parentSpanId": "" if number == parent else f"{trace:08x}{parent:08x}",
        "startTimeUnixNano": str(NOON + number * 10**9),
        "endTimeUnixNano": str(NOON + number * 10**9 + 10**8),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def episode(trace=1, question="Where is my parcel?", **labels):
    """The spans of a request in which the model calls a tool: its root, the model's first call, and its second."""
    asked = says("user", question)
    calls = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "track", "arguments": {}}]}
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "In Leeds"}]}
    return [
        span(trace, 1, {"topic": "shipping", "http.route": "/chat"} | labels),
        span(trace, 2, model_call([asked], calls)),
        span(trace, 3, model_call([asked, calls, result], says("assistant", "It is in Leeds."))),
    ]


def export(api, *spans):
    reply = api.post(TRACES, json={"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    assert reply.status_code == 200, reply.text
    return reply.json()


def stored_tasks():
    return [task for each in status().days for _, task in run_tasks(Store(), each.run_id)]


def test_conversations_are_added_once(api, monitor):
    monitor()
    rows = [chat("a", f"{day(1)}T10:00:00Z", question="x" * 100_000), chat("b", f"{day(2)}T10:00:00Z", "BAD")]
    first = api.post(CONVERSATIONS, json=rows).json()
    assert (first["added"], first["days"]) == (2, [day(1), day(2)])
    assert any("personal data" in note for note in first["notes"])
    packed = gzip.compress(json.dumps({"conversations": rows}).encode())
    assert api.post(CONVERSATIONS, content=packed, headers={"Content-Encoding": "gzip"}).json()["already_there"] == 2
    assert api.post(CONVERSATIONS, json=rows[0]).json()["already_there"] == 1
    assert [facts["pass_rate"] for facts in status().day_facts()] == [1, 0]


def test_feeding_a_monitor_is_in_the_activity_record_once_a_day(api, monitor):
    monitor()
    for number in (1, 2):
        api.post(CONVERSATIONS, json=[chat(str(number), day(1))])
        call = span(number, 1, model_call([says("user", "Hello?")], says("assistant", "Hello.")))
        api.post(TRACES, json={"resourceSpans": [{"scopeSpans": [{"spans": [call]}]}]})
    assert [(each.person, each.action, each.detail) for each in list_activity(Store())] == [
        ("The API", "Sent traces to a monitor", "bot"),
        ("The API", "Added conversations to a monitor", "bot"),
    ]


def test_a_bad_conversation_is_named_and_none_is_stored(api, monitor):
    monitor()
    reply = api.post(CONVERSATIONS, json=[logged_chat(0), logged_chat(1, timestamp=f"paid by {CARD}")])
    assert reply.status_code == 400 and "row 2" in reply.text and not holds_the_card(reply.text)
    assert counts() == {}


@pytest.mark.parametrize("route", [CONVERSATIONS, TRACES])
def test_who_may_send_and_what(api, monitor, monkeypatch, route):
    monitor()

    def code(content=b"{}", path=route, **headers):
        headers = {"content-type": "application/json"} | {name.replace("_", "-"): headers[name] for name in headers}
        return api.post(path, content=content, headers=headers).status_code

    assert code(authorization="Bearer wrong") == 401
    assert code(path=route.replace("bot", "other")) == 404
    assert [code(body) for body in (b"{", b"7", b"[" * 100_000)] == [400] * 3
    assert code(b"not packed", content_encoding="gzip") == 400
    assert code(zlib.compress(b"[]")[:-5], content_encoding="deflate") == 400
    assert code(content_encoding="br") == 415
    too_large = b" " * (MAX_BODY_BYTES + 1)
    assert code(too_large) == code(gzip.compress(too_large, 1), content_encoding="gzip") == 413
    assert api.post("/config/runtime", content=b" " * 100_000).status_code == 413
    monkeypatch.setenv("CAPBENCH_ACCESS", "read-only")
    assert code() == 403
    monkeypatch.delenv("CAPBENCH_ACCESS")
    monkeypatch.delenv("CAPBENCH_API_TOKEN")
    assert code() == 403
    assert counts() == {}


@pytest.mark.parametrize("order", ["012", "1 2 0", "2 1 0", "0 1 2", "1 1 2 0 2 1", "02 1", "012 012"])
def test_a_trace_is_one_conversation_however_its_spans_arrive(api, monitor, wait, order):
    monitor()
    spans = episode()
    for batch in order.split():
        assert export(api, *(spans[int(place)] for place in batch)) == {}
    assert counts() == {day(1): 1}
    wait(2 * traces.LONG_WAIT_S)
    [task] = stored_tasks()
    assert (task.metadata["topic"], "http.route" in task.metadata) == ("shipping", False)
    assert status().day_facts()[0]["pass_rate"] == 1
    assert not holds_spans(Store(), "bot")


def test_a_trace_whose_other_spans_never_come_is_added_after_a_wait(api, monitor, wait):
    monitor()
    export(api, *episode(1)[1:], episode(2)[1])
    assert counts() == {}
    wait(traces.SHORT_WAIT_S)
    assert counts() == {day(1): 1}
    wait(traces.LONG_WAIT_S)
    assert counts() == {day(1): 2}


def test_a_marked_value_on_the_root_goes_from_the_calls_before_it(api, monitor):
    monitor(redact={"columns": ["user.name"], "names": False})
    root, *calls = episode(question="This is Priya Raman. Where is it?", **{"user.name": "Priya Raman"})
    export(api, *calls)
    export(api, root)
    [task] = stored_tasks()
    assert task.input_text == f"This is {task.metadata['user.name']}. Where is it?" and "Priya" not in task.input_text


def test_erasing_a_customer_and_deleting_the_monitor_reach_the_spans_that_are_held(api, monitor):
    monitor(redact=False)
    export(api, episode(1, "I am priya@example.com.")[1])
    assert erase(Store(), "bot", "priya@example.com").conversations == 1
    assert not any(b"priya@" in stored_bytes(path) for path in Path("runs").glob("capbench.db*"))
    export(api, episode(2)[1])
    delete_monitor_rows(Store(), "bot")
    assert not holds_spans(Store(), "bot")


def test_bad_spans_are_reported_and_cost_no_others(api, monitor):
    monitor()
    hello = model_call([says("user", "Hello")], says("assistant", "Hello."))
    reply = export(
        api,
        span(1, 1, hello),
        span(2, 1, hello | {"gen_ai.input.messages": f"[{CARD}"}),
        span(3, 1, {"gen_ai.operation.name": "chat"}),
        span(4, 1, hello | {"gen_ai.usage.input_tokens": "many"}),
    )["partialSuccess"]
    assert reply["rejectedSpans"] == "3" and "CAPTURE_MESSAGE_CONTENT" in reply["errorMessage"]
    assert not holds_the_card(reply)
    assert counts() == {day(1): 1}
    assert api.post(TRACES, content=b"\xff\xff", headers={"content-type": "application/x-protobuf"}).status_code == 400
    assert api.post(TRACES, content=b"{}", headers={"content-type": "text/plain"}).status_code == 415


def test_a_planted_card_reaches_no_file_and_no_judge_by_any_way_in(api, monitor, provider, capbench, caplog):
    judge = provider(lambda request: json.dumps({"reason": "Polite.", "score": 1}))
    polite = {"name": "polite", "type": "rubric", "value": "It is polite.", "turn": "whole"}
    monitor(checks=[polite, {"name": "private", "type": "no_personal_data"}], judge_model=judge.model(), redact=None)

    command = capbench("monitor", "add", "bot", write_jsonl("log.jsonl", [logged_chat(0)]))
    reply = api.post(CONVERSATIONS, json=[logged_chat(1)])
    export(api, *episode(1, f"Charge {CARD}.", note=CARD))
    export(api, episode(2, f"This trace is still held: {CARD}.")[1])
    Path("spans.json").write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": episode(3, CARD)}]}]}))
    assert capbench("monitor", "add", "bot", "spans.json").code == command.code == 0

    assert len(judge.requests) == sum(counts().values()) == 4 and holds_spans(Store(), "bot")
    assert [facts["pass_rate"] for facts in status().day_facts("private")] == [0.5, 1]
    assert not any(holds_the_card(request.body) for request in judge.requests)
    assert not holds_the_card(command.out + command.err + reply.text + caplog.text)
    assert files_with_the_card() == []


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CAPBENCH_API_TOKEN", TOKEN)
    monkeypatch.setattr(following_up, "PAUSE_S", 0.05)
    port = free_port()
    running = uvicorn.Server(uvicorn.Config(Starlette(routes=[api_mount()]), "127.0.0.1", port, log_level="error"))
    thread = threading.Thread(target=running.run)
    thread.start()
    wait_until(lambda: running.started)
    yield f"http://127.0.0.1:{port}/api"
    running.should_exit = True
    thread.join()
    monkeypatch.setattr(traces, "LONG_WAIT_S", -traces.SHORT_WAIT_S)  # The thread stays while any root is held.
    wait_until(lambda: not following_up._wants_grading)


def test_an_app_with_the_real_sdk_feeds_a_monitor_and_an_alert_reaches_a_webhook(server, provider, monkeypatch):
    webhook = provider(lambda request: (200, {}))
    monkeypatch.setenv("ALERTS", f"{webhook.origin}/alerts")
    add([], checks=CHECKS, notify="ALERTS", redact=True)
    exporter = OTLPSpanExporter(server + TRACES, headers=BEARER, compression=Compression.Gzip, timeout=120)
    app = TracerProvider(resource=Resource({"service.name": "support"}))
    # With an odd size, a batch ends between a model's call and its root.
    app.add_span_processor(BatchSpanProcessor(exporter, max_export_batch_size=701, max_queue_size=4000))
    tracer = app.get_tracer("support")

    for number in range(1, 10):
        broken = dict.fromkeys(("refunds", "shipping", "billing", "account"), 0.3) if number == 9 else None
        for row in chats(number, 50, broken):
            start = int(datetime.fromisoformat(row["timestamp"]).timestamp()) * 10**9
            question, answer = (message["content"] for message in row["messages"])
            call = model_call([says("user", f"{question} My card is {CARD}.")], says("assistant", answer))
            with tracer.start_as_current_span("POST /chat", attributes={"topic": row["topic"]}, start_time=start):
                tracer.start_span("chat", attributes=call, start_time=start).end(start + 10**9)
    assert app.force_flush(120_000)
    app.shutdown()

    wait_until(lambda: webhook.requests and not status().waiting)
    assert counts() == {day(number): 50 for number in range(1, 10)}
    [alert] = status().standing
    [request] = webhook.requests
    assert alert.day == day(9) and "bot has got worse" in request.body["title"]
    assert all({"topic", "service.name"} <= task.metadata.keys() for task in stored_tasks())
    assert not holds_the_card(request.body) and files_with_the_card() == []
