"""The server's side of signing in and out.

Streamlit talks to the provider, and keeps the result in a signed cookie that it would accept for 30 days from whoever
holds it. So the store keeps a hash of each such cookie as it is handed out, and a cookie counts while its hash is
there. Nothing here reads inside the cookie. Should Streamlit rename it, none would be recorded and nobody would get in.
"""

import asyncio
import re
from collections.abc import Mapping
from hashlib import sha256
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bench_core.config.hosting import identify
from bench_core.store import sign_ins
from bench_core.store.activity import record_activity
from bench_core.ui.data import store
from bench_core.ui.site import CALLBACK, path_prefix

LOGIN, LOGOUT = "/auth/login", "/auth/logout"
NEWS_COOKIE = "capbench_sign_in"
"""How the last visit to the provider ended, for the page that the visitor comes back to."""
_RETURN_COOKIE = "capbench_return"
_IDENTITY_COOKIE = "_streamlit_user"
"""A long identity is split over several cookies, whose names all start with this."""
_SECONDS_TO_SIGN_IN = 900
_SECONDS_OF_NEWS = 30
_SECONDS_BETWEEN_CHECKS = 1
_POLICY_VIOLATION = 1008
# A second slash, or a backslash, would make a browser leave for another site.
_OWN_LINK = re.compile(r"/(?![/\\])[!-~]{0,2500}")


def cookie_hash(cookies: Mapping[str, str]) -> str | None:
    identity = sorted((name, value) for name, value in cookies.items() if name.startswith(_IDENTITY_COOKIE) and value)
    return sha256(repr(identity).encode()).hexdigest() if identity else None


def claims_of(cookies: Mapping[str, str]) -> dict[str, Any] | None:
    """Return the stored claims of the sign-in that these cookies stand for, or None if there is no such sign-in."""
    hashed = cookie_hash(cookies)
    return sign_ins.claims_of(store(), hashed) if hashed else None


def sign_out(cookies: Mapping[str, str]) -> None:
    """End all sign-ins of the person that these cookies stand for."""
    claims = claims_of(cookies)
    if claims is None:
        return
    sign_ins.end_sign_ins(store(), cookie_hash(cookies), claims.get("sub"))
    if name := identify(claims).name:
        record_activity(store(), name, "Signed out")


def follow_redirect(route: str, request: HTTPConnection, reply: MutableHeaders) -> None:
    """Add to Streamlit's reply at one of its three routes for signing in and out."""
    if route == LOGIN:
        # Streamlit's sign-in would always end on the first page, so the page that it began on is noted.
        page = urlsplit(request.headers.get("referer", ""))
        link = page._replace(scheme="", netloc="").geturl()
        is_own = page.netloc == request.headers.get("host")
        _set_cookie(reply, _RETURN_COOKIE, link if is_own else "", _SECONDS_TO_SIGN_IN)
    elif route == LOGOUT:
        _set_cookie(reply, NEWS_COOKIE, "signed-out", _SECONDS_OF_NEWS)
    elif route == CALLBACK and "location" in reply:
        _welcome_back(request, reply)


def _welcome_back(request: HTTPConnection, reply: MutableHeaders) -> None:
    if _OWN_LINK.fullmatch(link := unquote(request.cookies.get(_RETURN_COOKIE, ""))):
        reply["location"] = link
    _set_cookie(reply, _RETURN_COOKIE, "", 0)
    handed_out = {name: each.value for line in reply.getlist("set-cookie") for name, each in SimpleCookie(line).items()}
    if new := cookie_hash(handed_out):
        sign_ins.start_sign_in(store(), new, replaces=cookie_hash(request.cookies))
        _set_cookie(reply, NEWS_COOKIE, "", 0)
    elif "error" in request.query_params:
        _set_cookie(reply, NEWS_COOKIE, "denied", _SECONDS_OF_NEWS)
    else:
        # After a sign-out the provider sends people to this same route, with no code.
        _set_cookie(reply, NEWS_COOKIE, "failed" if "code" in request.query_params else "signed-out", _SECONDS_OF_NEWS)


def _set_cookie(reply: MutableHeaders, name: str, value: str, seconds: int) -> None:
    attributes = f"Max-Age={seconds}; Path={path_prefix() or '/'}; HttpOnly; SameSite=Lax"
    reply.append("set-cookie", f"{name}={quote(value, safe='')}; {attributes}")


async def serve_websocket(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Let a tab talk to the app as a signed-in person for as long as that sign-in lasts, and no longer.

    A page checks the sign-in too. But a tab can also ask for a part of a page, or a download, without the page.
    """
    cookies = HTTPConnection(scope).cookies

    async def is_signed_in() -> bool:
        return await run_in_threadpool(claims_of, cookies) is not None

    async def receive_while_signed_in() -> Message:
        arriving = asyncio.ensure_future(receive())
        try:
            while True:
                await asyncio.wait([arriving], timeout=_SECONDS_BETWEEN_CHECKS)
                if arriving.done() and arriving.result()["type"] != "websocket.receive":
                    return arriving.result()
                has_arrived = arriving.done()
                if not await is_signed_in():
                    await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
                    return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
                if has_arrived:
                    return arriving.result()
        finally:
            arriving.cancel()

    if await is_signed_in():
        await app(scope, receive_while_signed_in, send)
    else:
        await app(_without_identity(scope), receive, send)


def _without_identity(scope: Scope) -> Scope:
    """Return the request without Streamlit's cookies. With them, the tab would get its old session back."""
    news = quote(HTTPConnection(scope).cookies.get(NEWS_COOKIE, ""), safe="")
    others = [(name, value) for name, value in scope["headers"] if name != b"cookie"]
    return {**scope, "headers": [*others, (b"cookie", f"{NEWS_COOKIE}={news}".encode())]}
