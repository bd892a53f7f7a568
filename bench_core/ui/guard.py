"""What every request meets before Streamlit or the API sees it, the websocket included."""

import re
from urllib.parse import urlsplit

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from bench_core.config.hosting import HOW_TO_CHOOSE, Role, access, identify, is_loopback, public_hosts
from bench_core.errors import InputError
from bench_core.ui import sign_in
from bench_core.ui.site import CALLBACK, path_prefix, sign_in_settings

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_HEALTH = "/_stcore/health"
# /static/media/ holds the fonts.
_DOWNLOAD = re.compile(r"(?<!/static)/media/")
# Streamlit serves these to whoever has the address. A reviewer uploads label sheets.
_ROLE_FOR_ROUTE: dict[re.Pattern[str], Role] = {
    _DOWNLOAD: "viewer",
    re.compile("/_stcore/metrics"): "viewer",
    re.compile("/_stcore/upload_file"): "reviewer",
}
# Should a model's `![](url)` ever reach a page as Markdown, the browser will not fetch it.
_CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; object-src 'none'; base-uri 'self'"
_NO_CHOICE = f"This server is open to other machines, or is behind a proxy, so it shows nothing yet. {HOW_TO_CHOOSE}"


class Guard:
    """ASGI middleware. An error in it ends the request, so nothing gets past a check that could not be made."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["path"] == _HEALTH:  # A container's health check does not know the prefix.
            scope = {**scope, "path": path_prefix() + _HEALTH}
        request, route = HTTPConnection(scope), _route(scope)
        try:
            _check_origin(request, route)
            await _check_role(request, route)
        except InputError as refusal:
            return await _refusal(scope, str(refusal))(scope, receive, send)

        has_sign_in = access() == "oidc"
        if has_sign_in and scope["type"] == "websocket":
            return await sign_in.serve_websocket(self._app, scope, receive, send)
        if has_sign_in and route == sign_in.LOGOUT:
            await run_in_threadpool(sign_in.sign_out, request.cookies)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if has_sign_in and route in (sign_in.LOGIN, sign_in.LOGOUT, CALLBACK):
                    await run_in_threadpool(sign_in.follow_redirect, route, request, headers)
                _add_headers(request, route, headers)
            await send(message)

        return await self._app(scope, receive, send_with_headers)


def _route(scope: Scope) -> str:
    """Return the request's path without the server's prefix."""
    path: str = scope["path"]
    return path.removeprefix(path_prefix()) if path.startswith(f"{path_prefix()}/") else path


def _check_origin(request: HTTPConnection, route: str) -> None:
    host = request.headers.get("host", "").lower()
    listens_locally = is_loopback(st.get_option("server.address"))
    # A hosting service probes this by any name, and shows nothing, not even the refusal, until it answers.
    if route == _HEALTH and (not listens_locally or access() != "local"):
        return
    names = [*public_hosts(), *filter(None, [urlsplit(_redirect_uri()).hostname])]
    if access() == "local":
        direct = request.client is not None and is_loopback(request.client.host)
        proxied = any(header in request.headers for header in _PROXY_HEADERS)
        if proxied or not (listens_locally and direct and is_loopback(_hostname(host))):
            raise InputError(_NO_CHOICE)
    elif names and _hostname(host) not in names and not is_loopback(_hostname(host)):
        raise InputError("This server does not answer to that name. Its operator can add it to CAPBENCH_HOSTS.")
    origin = request.headers.get("origin")
    if origin is not None and origin.lower().partition("://")[2] != host:
        raise InputError("Pages of other sites cannot use this server. A proxy must pass the Host header on.")


async def _check_role(request: HTTPConnection, route: str) -> None:
    for pattern, role in _ROLE_FOR_ROUTE.items():
        if pattern.search(route):
            claims = await run_in_threadpool(sign_in.claims_of, request.cookies) if access() == "oidc" else None
            identify(claims or {}).require(role)


def _redirect_uri() -> str:
    """Return the address that the provider sends people back to, which is empty on a server without sign-in."""
    return str(sign_in_settings().get("redirect_uri", "")) if access() == "oidc" else ""


def _hostname(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _refusal(scope: Scope, reason: str) -> ASGIApp:
    if scope["type"] == "websocket":
        return WebSocketClose(1008)
    if _route(scope).startswith("/api/"):
        return JSONResponse({"detail": reason}, 403)
    return PlainTextResponse(reason, 403)


def _add_headers(request: HTTPConnection, route: str, headers: MutableHeaders) -> None:
    # Another site could lay its own page over a frame and collect clicks. A read-only server has none worth having.
    framing = "" if access() == "read-only" else "; frame-ancestors 'self'"
    headers["Content-Security-Policy"] = _CONTENT_POLICY + framing
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Referrer-Policy"] = "same-origin"
    if _DOWNLOAD.search(route):
        headers["Cache-Control"] = "private, no-store"
    if "set-cookie" in headers and _is_behind_tls(request):
        cookies = headers.getlist("set-cookie")
        del headers["set-cookie"]
        for cookie in cookies:
            is_secure = "secure" in (attribute.strip().lower() for attribute in cookie.split(";"))
            headers.append("set-cookie", cookie if is_secure else f"{cookie}; Secure")


def _is_behind_tls(request: HTTPConnection) -> bool:
    """Tell whether browsers reach the server over HTTPS. With sign-in, this does not depend on the proxy saying so."""
    schemes = (request.scope["scheme"], request.headers.get("x-forwarded-proto", ""), _redirect_uri())
    return any(scheme.lower().startswith("https") for scheme in schemes)
