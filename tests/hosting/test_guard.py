"""Which requests get as far as the app."""

import os

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from bench_core.ui.guard import Guard


async def greet(websocket):
    await websocket.accept()
    await websocket.close()


@pytest.fixture
def client(monkeypatch):
    """The guard in front of an app that answers everything. Nothing here opens a socket."""

    def make(access="", address="127.0.0.1", peer="127.0.0.1", prefix=""):
        os.environ["CAPBENCH_ACCESS"] = access
        monkeypatch.setattr(
            "bench_core.ui.guard.st.get_option", {"server.address": address, "server.baseUrlPath": prefix}.get
        )
        routes = [
            WebSocketRoute("/_stcore/stream", greet),
            Route("/oauth2callback", lambda request: RedirectResponse("/", 302)),
            Route("/bench/_stcore/health", lambda request: PlainTextResponse("ok")),
            Route("/{path:path}", lambda request: PlainTextResponse("data")),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(Guard)])
        return TestClient(app, "http://localhost:8501", client=(peer, 1), follow_redirects=False)

    return make


def gets_through(client, headers):
    """The same answer for a page, the API and the websocket."""
    answers = {client.get(path, headers=headers).text == "data" for path in ("/", "/api/results", "/static/a.js")}
    try:
        with client.websocket_connect("ws://localhost:8501/_stcore/stream", headers=dict(headers)):
            answers.add(True)
    except WebSocketDisconnect:
        answers.add(False)
    (answer,) = answers
    return answer


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({}, True),
        ({"Host": "[::1]:8501", "Origin": "http://[::1]:8501"}, True),
        ({"Origin": "http://localhost:8501"}, True),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "https://other.example"}, False),
        ({"Origin": "null"}, False),
        ({"Host": "other.example:8501", "Origin": "http://other.example:8501"}, False),
        ({"Host": "localhost.other.example"}, False),
        ({"Host": "other.example@localhost"}, False),
        ({"Host": "[::1"}, False),
        ({"X-Forwarded-For": "192.0.2.1"}, False),
        ({"Forwarded": "for=192.0.2.1"}, False),
    ],
    ids=str,
)
def test_on_loopback_host_and_origin_are_checked(client, headers, allowed):
    assert gets_through(client(), headers) is allowed


@pytest.mark.parametrize(
    "server", [{"address": "0.0.0.0"}, {"address": None}, {"peer": "192.0.2.1"}, {"access": "yes"}]
)
def test_any_other_address_needs_a_choice(client, server):
    assert not gets_through(client(**server), {})
    assert "CAPBENCH_ACCESS=read-only" in client(**server).get("/").text
    assert "CAPBENCH_ACCESS=read-only" in client(**server).get("/api/results").json()["detail"]


def test_a_hosting_service_can_probe_a_server_that_shows_nothing(client):
    assert client(address="0.0.0.0", peer="192.0.2.1").get("/_stcore/health").status_code == 200
    assert client().get("/_stcore/health", headers={"Host": "other.example"}).status_code == 403


def test_under_a_path_prefix_the_health_check_answers_with_it_and_without(client):
    os.environ["CAPBENCH_HOSTS"] = "bench.example"
    hosted = client("read-only", "0.0.0.0", "192.0.2.1", prefix="bench")
    for path in ("/_stcore/health", "/bench/_stcore/health"):
        assert hosted.get(path, headers={"Host": "192.0.2.2"}).text == "ok"
    assert "CAPBENCH_HOSTS" in hosted.get("/bench/api/results", headers={"Host": "192.0.2.2"}).json()["detail"]


def test_a_prefix_is_not_taken_for_a_download(client):
    assert client("oidc", prefix="media").get("/media/rows").status_code == 200
    assert client("oidc", prefix="media").get("/media/media/a.csv").status_code == 403


def test_a_hosted_server_answers_to_its_own_names_and_pages(client):
    hosted = client("read-only", "0.0.0.0", "192.0.2.1")
    own = {"Host": "bench.example", "Origin": "https://bench.example", "X-Forwarded-For": "192.0.2.1"}
    assert gets_through(hosted, own)
    assert not gets_through(hosted, own | {"Origin": "https://other.example"})
    os.environ["CAPBENCH_HOSTS"] = "bench.example"
    assert gets_through(hosted, own) and not gets_through(hosted, {"Host": "other.example"})


@pytest.mark.parametrize(
    ("access", "download", "upload"), [("", 200, 200), ("read-only", 200, 403), ("oidc", 403, 403)]
)
def test_downloads_and_uploads_need_their_role(client, access, download, upload):
    guarded = client(access)
    guarded.cookies["_streamlit_user"] = '{"is_logged_in":true,"sub":"1"}'
    os.environ["CAPBENCH_OPERATORS"] = "sub:1"
    assert guarded.get("/media/a.csv").status_code == download
    assert guarded.get("/media/static/media/a.csv").status_code == download
    assert guarded.get("/static/media/font.woff2").status_code == 200
    assert guarded.get("/_stcore/upload_file/a/b").status_code == upload


@pytest.mark.parametrize(
    ("page", "back_to"),
    [
        ("http://localhost:8501/rows?run=a+b&model=c%2Fd", "/rows?run=a+b&model=c%2Fd"),
        ("http://localhost:8501//other.example/", "/"),
        ("http://localhost:8501/\\other.example", "/"),
        ("https://other.example/rows", "/"),
        ("", "/"),
    ],
)
def test_sign_in_returns_to_a_page_of_this_server_alone(client, page, back_to):
    guarded = client("oidc")
    guarded.get("/auth/login", headers={"Referer": page})
    assert guarded.get("/oauth2callback").headers["location"] == back_to
    assert guarded.get("/oauth2callback").headers["location"] == "/"
