"""The server's record of sign-ins, before a stand-in for Streamlit's routes. The browser test has the real ones."""

import ast
import os
from itertools import count

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from bench_core.errors import StoreError
from bench_core.store import sign_ins
from bench_core.store.activity import list_activity
from bench_core.store.database import Store
from bench_core.ui import data, sign_in
from bench_core.ui.guard import Guard
from tests.support import ROOT

SERIAL = count()


def callback(request):
    reply = RedirectResponse("/", 302)
    if request.query_params.get("code") == "good":
        for name in ("_streamlit_user", "_streamlit_user_1"):
            reply.set_cookie(name, f"signed-{next(SERIAL)}")
    return reply


async def echo_identity(websocket):
    await websocket.accept()
    async for _ in websocket.iter_text():
        await websocket.send_text(websocket.cookies.get("_streamlit_user", "nobody"))


def browser(cookies=None, url="http://localhost"):
    """A browser at a server that has just started, and remembers nothing but its workspace."""
    data._open.clear()
    routes = [
        WebSocketRoute("/_stcore/stream", echo_identity),
        Route("/oauth2callback", callback),
        Route("/{path:path}", lambda request: PlainTextResponse("data")),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(Guard)])
    return TestClient(app, url, cookies=cookies, follow_redirects=False)


def signed_in(person):
    client = browser()
    client.get("/oauth2callback?code=good")
    # As the first page does.
    sign_ins.save_claims(Store(), sign_in.cookie_hash(client.cookies), {"is_logged_in": True, "sub": person})
    return client


def tab(client):
    return client.websocket_connect("ws://localhost/_stcore/stream")


def identity_in(opened):
    opened.send_text("who?")
    return opened.receive_text()


def has_access(client):
    with tab(client) as opened:
        answers = {identity_in(opened) != "nobody", client.get("/media/a.csv").status_code == 200}
    (answer,) = answers
    return answer


@pytest.fixture(autouse=True)
def roles():
    os.environ.update(CAPBENCH_ACCESS="oidc", CAPBENCH_VIEWERS="sub:vera", CAPBENCH_REVIEWERS="sub:rui")


def test_signing_out_ends_every_sign_in_and_copy_of_that_person_alone():
    laptop, phone, colleague = signed_in("vera"), signed_in("vera"), signed_in("rui")
    copied = dict(laptop.cookies)
    assert has_access(browser(copied)) and has_access(phone)
    laptop.get("/auth/logout")
    assert [has_access(each) for each in (browser(copied), phone, colleague)] == [False, False, True]
    assert has_access(signed_in("vera")) and not has_access(browser(copied))
    assert [(each.person, each.action) for each in list_activity(Store())] == [("sub:vera", "Signed out")]


def test_open_tabs_are_cut_off_whether_or_not_they_ask_for_anything(monkeypatch):
    vera = signed_in("vera")
    with tab(vera) as busy:
        identity_in(busy)
        monkeypatch.setattr(sign_in, "_SECONDS_BETWEEN_CHECKS", 0.01)
        with tab(vera) as idle:
            identity_in(idle)
            vera.get("/auth/logout")
            with pytest.raises(WebSocketDisconnect):
                identity_in(busy)
            with pytest.raises(WebSocketDisconnect):
                idle.receive_text()


def test_a_cookie_counts_as_it_was_handed_out_for_thirty_days(monkeypatch):
    vera = signed_in("vera")
    assert not has_access(browser(dict(vera.cookies) | {"_streamlit_user_1": "another"}))
    assert not has_access(browser({"_streamlit_user": "never-handed-out"}))
    assert all(value.encode() not in Store().path.read_bytes() for value in vera.cookies.values())
    with Store().write() as connection:
        connection.exec_driver_sql("UPDATE sign_ins SET created_at = date('now', '-31 days')")
    assert not has_access(vera)


def test_signing_in_again_ends_the_cookie_that_it_replaces():
    shared_computer = signed_in("vera")
    before = dict(shared_computer.cookies)
    shared_computer.get("/oauth2callback?code=good")
    assert not has_access(browser(before))


def test_nobody_gets_in_while_the_store_cannot_be_read():
    vera = signed_in("vera")
    with Store().write() as connection:
        connection.exec_driver_sql("DROP TABLE sign_ins")
    with pytest.raises(StoreError):
        vera.get("/media/a.csv")
    with pytest.raises(StoreError), tab(vera):
        pass


@pytest.mark.parametrize(("person", "status"), [("rui", 200), ("vera", 403)])
def test_a_reviewer_may_upload(person, status):
    assert signed_in(person).get("/_stcore/upload_file/a/b").status_code == status


@pytest.mark.parametrize(
    ("route", "news"),
    [
        ("/auth/logout", "signed-out"),
        ("/oauth2callback", "signed-out"),
        ("/oauth2callback?error=access_denied", "denied"),
        ("/oauth2callback?code=bad", "failed"),
        ("/oauth2callback?code=good", None),
    ],
)
def test_the_page_is_told_how_the_visit_to_the_provider_ended(route, news):
    assert browser().get(route).cookies.get(sign_in.NEWS_COOKIE) == news


@pytest.mark.parametrize(
    ("headers", "redirect_uri", "is_secure"),
    [({"X-Forwarded-Proto": "https"}, "", True), ({}, "https://localhost/oauth2callback", True), ({}, "", False)],
)
def test_cookies_are_secure_behind_tls(monkeypatch, headers, redirect_uri, is_secure):
    monkeypatch.setattr("bench_core.ui.guard.sign_in_settings", lambda: {"redirect_uri": redirect_uri})
    cookies = browser().get("/oauth2callback?code=good", headers=headers).headers.get_list("set-cookie")
    assert [cookie.endswith("; Secure") for cookie in cookies] == [is_secure] * 4


@pytest.mark.parametrize("name", ["guard", "access", "sign_in", "site"])
def test_sign_in_imports_nothing_from_inside_streamlit(name):
    nodes = list(ast.walk(ast.parse((ROOT / f"bench_core/ui/{name}.py").read_text(encoding="utf-8"))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert [module for module in modules if module.startswith("streamlit.")] == []
