"""One connection to an MCP server, through the `mcp` library. It is imported when a config names a server.

The library is asynchronous and a tool is called from a thread, so each connection has an event loop of its own.
"""

import json
import logging
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.types import INVALID_PARAMS, CallToolResult, TextContent, TextResourceContents

from bench_core.config.servers import McpEnvironment, McpServer
from bench_core.config.variables import filled_in
from bench_core.environments.base import State
from bench_core.environments.session import ToolsUnavailable
from bench_core.errors import ToolError
from bench_core.schema import Tool
from bench_core.schema.run_spec import ServerListing
from bench_core.secrets import hide_in_details
from bench_core.text import excerpt

T = TypeVar("T")
_MOST_PAGES = 100
_LOG_KEPT = 300

# The library logs a traceback for each stray line that a server prints. What matters reaches the user as an error.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    """Every method raises ToolsUnavailable if the server cannot be reached, or does not answer in time."""

    def __init__(self, entry: McpEnvironment) -> None:
        self._name = entry.name
        self._server = McpServer(**filled_in(entry.mcp.model_dump(), f"the MCP server '{entry.name}'"))
        self._stack = ExitStack()
        self._log = self._stack.enter_context(TemporaryFile("w+", encoding="utf-8", errors="replace"))  # noqa: SIM115
        try:
            self._portal = self._stack.enter_context(start_blocking_portal())
            with self._faults("could not be started" if self._server.command else "could not be reached"):
                self._client = self._stack.enter_context(self._portal.wrap_async_context_manager(self._connected()))
        except BaseException:
            self.close()
            raise

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        server = self._server
        async with AsyncExitStack() as stack:
            if server.url:
                http = httpx2.AsyncClient(headers=server.headers, timeout=server.timeout_s)
                await stack.enter_async_context(http)
                transport = streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)
            else:
                # So that `python` is the one that runs this package, whether or not its environment is activated.
                path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
                program, *arguments = server.command
                started = StdioServerParameters(
                    command=program, args=arguments, env={"PATH": path} | server.env, cwd=server.cwd
                )
                transport = stdio_client(started, errlog=self._log)
            client = Client(transport, read_timeout_seconds=server.timeout_s, cache=None, validate_tool_results=False)
            yield await stack.enter_async_context(client)

    def close(self) -> None:
        with suppress(Exception):  # A server that has gone away has nothing more to say.
            self._stack.close()

    def listing(self) -> ServerListing:
        async def pages() -> list[Tool]:
            tools, cursor = [], None
            for _ in range(_MOST_PAGES):
                page = await self._client.list_tools(cursor=cursor)
                tools += [
                    Tool(name=t.name, description=t.description or "", parameters=t.input_schema) for t in page.tools
                ]
                if (cursor := page.next_cursor) is None:
                    break
            return tools

        with self._faults("did not list its tools"):
            return ServerListing(tools=self._within_time(pages), instructions=self._client.instructions or "")

    def call(self, name: str, arguments: dict[str, Any]) -> Any:
        """Return a tool's result. Raise ToolError where the server turns the call down, which the agent can act on."""
        with self._faults(f"did not answer a call to '{name}'"):
            try:
                result = self._within_time(lambda: self._client.call_tool(name, arguments))
            except MCPError as error:
                # Over HTTP, a proxy's failure comes with the same codes as most errors of a tool's own.
                is_the_tools = self._server.url is None or error.code == INVALID_PARAMS
                if not is_the_tools or isinstance(error, ConnectionClosedError | RequestTimeoutError):
                    raise
                result = CallToolResult(content=[TextContent(text=error.message)], is_error=True)
        text = "\n".join(map(_text, result.content))
        if result.is_error:
            raise ToolError(text)
        return text if result.content else result.structured_content

    def state(self) -> State:
        uri = self._server.state
        if uri is None:
            return {}
        with self._faults(f"did not give its state as a JSON object at '{uri}'"):
            [content] = self._within_time(lambda: self._client.read_resource(uri)).contents
            return {**json.loads(_text(content))}

    def _within_time(self, request: Callable[[], Awaitable[T]]) -> T:
        async def limited() -> T:
            with anyio.fail_after(self._server.timeout_s):
                return await request()

        return self._portal.call(limited)

    @contextmanager
    def _faults(self, what_happened: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            why = str(cause) or type(cause).__name__
            if isinstance(cause, TimeoutError | RequestTimeoutError):
                why = f"no reply within {self._server.timeout_s:g} s (timeout_s)"
            self._log.seek(0)
            if logged := self._log.read().strip().rpartition("\n")[2]:
                why += f". The last line of its log is: {logged}"
            sent = [*self._server.env.values(), *self._server.headers.values()]
            why = excerpt(hide_in_details(why, sent), _LOG_KEPT)
            raise ToolsUnavailable(f"the MCP server '{self._name}' {what_happened}: {why}") from None


def _text(content: Any) -> str:
    """Return a part of a result as text, with a placeholder for a picture or a sound."""
    content = getattr(content, "resource", content)
    if isinstance(content, TextContent | TextResourceContents):
        return content.text
    return f"[{getattr(content, 'type', 'binary data')}]"
