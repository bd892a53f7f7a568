"""A system behind any JSON endpoint: a request template goes out, and paths pick the parts of the reply."""

import json
import re
from collections.abc import Mapping
from typing import Any

import aiohttp

from bench_core.config.environment import secret, secret_headers
from bench_core.config.models import ModelConfig
from bench_core.errors import InputError, suggest
from bench_core.schema import Prompt, Response
from bench_core.targets.base import MAX_REPLY_BYTES, CallError, http_error
from bench_core.targets.replies import check_paths, nameable_values, read_reply, request_values
from bench_core.text import excerpt

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_EVENTS = re.compile(r"\s*(?:(?:event|id|retry|):.*\s+)*data: ?(?:[{\[]|.*\s+(?:data|event):)")
_CONNECT_TIMEOUT_S = 5


class HttpTarget:
    def __init__(self, config: ModelConfig) -> None:
        if not config.api_base:
            raise InputError(f"system '{config.name}' needs api_base, the URL that requests are posted to")
        check_paths(config.response_paths)
        self._config = config
        self._url = config.api_base
        self._headers = _headers(config)
        self._session: aiohttp.ClientSession | None = None

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        written = self._config.request
        request = request_values(prompt, repeat) if written is None else fill(written, nameable_values(prompt, repeat))
        text, content_type = await self._post(request)
        if not text.strip():
            raise CallError("the system sent an empty reply", "retry")
        if "event-stream" in content_type or _EVENTS.match(text):
            raise CallError(f"the system sent an event stream, not an answer: {excerpt(text)}. Turn that off.", "task")
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            if "json" in content_type:
                raise CallError(f"the reply is not whole JSON: {excerpt(text)}", "retry") from None
            if "html" in content_type:
                raise CallError(f"{self._url} sent a web page, not an answer. Check the URL.", "fatal") from None
            body = text
        return read_reply(body, self._config.response_paths, raw=text)

    async def _post(self, request: Any) -> tuple[str, str]:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                # The run sets the concurrency: waiting for a pooled connection would count as the system's latency.
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT_S),
                # A session cookie would let one task's request colour the next.
                cookie_jar=aiohttp.DummyCookieJar(),
                headers=self._headers,
            )
        try:
            # A redirect would carry the secret headers to an address that the operator did not name.
            async with self._session.post(self._url, json=request, allow_redirects=False) as reply:
                text = await _read(reply)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise CallError(f"cannot reach {self._url}: {error}. Is the service running?", "unreachable") from None
        except aiohttp.ClientError as error:
            raise CallError(f"the connection to {self._url} failed: {type(error).__name__}", "retry") from None
        if reply.status >= 300:
            raise http_error(reply.status, text[:2000], reply.headers.get("Retry-After"))
        if reply.status == 202:
            raise CallError(f"the system sent a receipt (HTTP 202), not an answer: {excerpt(text, 200)}", "task")
        return text, reply.headers.get("Content-Type", "")

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None


def placeholders(template: Any) -> set[str]:
    if isinstance(template, dict | list):
        return set().union(*map(placeholders, template.values() if isinstance(template, dict) else template))
    return set(_PLACEHOLDER.findall(template)) if isinstance(template, str) else set()


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Put values into a parsed template. A placeholder alone keeps its value's type; inside text it becomes text."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template

    def value(match: re.Match[str]) -> Any:
        if match[1] not in values:
            raise CallError(f"the request template names an unknown {match[0]}. {suggest(match[1], values)}", "fatal")
        return values[match[1]]

    def text(match: re.Match[str]) -> str:
        found = value(match)
        return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)

    whole = _PLACEHOLDER.fullmatch(template)
    return value(whole) if whole else _PLACEHOLDER.sub(text, template)


def _headers(config: ModelConfig) -> dict[str, str]:
    system = f"system '{config.name}'"
    bearer = {"Authorization": f"Bearer {secret(config.api_key_env, system)}"} if config.api_key_env else {}
    return bearer | secret_headers(config.headers_env, system)


async def _read(reply: aiohttp.ClientResponse) -> str:
    body = bytearray()
    async for block in reply.content.iter_chunked(2**16):
        body += block
        if len(body) > MAX_REPLY_BYTES:
            raise CallError(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MB", "task")
    try:
        return body.decode(reply.charset or "utf-8-sig", errors="replace")
    except LookupError:
        raise CallError(f"the reply is in the unknown character set '{reply.charset}'", "task") from None
