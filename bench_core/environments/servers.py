"""An environment whose tools are an MCP server's. The server keeps the state, so no grader makes a call again."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

from bench_core.config.servers import McpEnvironment
from bench_core.environments.base import Environment, Setup, State
from bench_core.environments.session import CannotResume, Session, Step, ToolsUnavailable
from bench_core.environments.state import changes
from bench_core.errors import InputError, ToolError, suggest
from bench_core.schema import digest
from bench_core.schema.run_spec import ServerListing

if TYPE_CHECKING:
    from bench_core.environments.mcp_client import Connection


@dataclass
class Server:
    """What all attempts on one server share."""

    entry: McpEnvironment
    listing: ServerListing
    in_use: "Lock" = field(default_factory=Lock)
    """Held during an attempt on a server that has to be reset, as it has one state for all its clients."""
    starting_state: State | None = None

    @property
    def environment(self) -> Environment:
        return Environment(
            name=self.entry.name,
            version=digest(self.listing.model_dump()),
            instructions="\n\n".join(filter(None, [self.listing.instructions, self.entry.instructions])).strip(),
            state={},
            tools=[tool for tool in self.listing.tools if tool.name != self.entry.mcp.reset],
            handlers={},
        )


def _connect(entry: McpEnvironment) -> "Connection":
    try:
        from bench_core.environments.mcp_client import Connection
    except ImportError as error:
        raise InputError(
            f"an MCP server needs the mcp package ({error}). In the project's folder, run: pip install '.[mcp]'"
        ) from None
    return Connection(entry)


def list_server(entry: McpEnvironment) -> ServerListing:
    """Ask the server for its tools, and see that the rest of its settings work. No tool is called."""
    try:
        with closing(_connect(entry)) as connection:
            listing = connection.listing()
            connection.state()
    except ToolsUnavailable as error:
        raise InputError(str(error)) from None
    names, reset = [tool.name for tool in listing.tools], entry.mcp.reset
    if reset and reset not in names:
        raise InputError(f"the MCP server '{entry.name}' has no tool '{reset}' to reset it. {suggest(reset, names)}")
    if not set(names) - {reset}:
        raise InputError(f"the MCP server '{entry.name}' offers no tools.")
    return listing


class ServerSession(Session):
    """One attempt's connection. Until it is opened, it only describes the tools."""

    can_replay = False

    def __init__(self, environment: Environment, setup: Setup, server: Server) -> None:
        if setup.initial_state or setup.canned:
            raise InputError(
                f"'{environment.name}' is an MCP server, which keeps its own state and gives its own replies. "
                "Remove `initial_state` and `canned`."
            )
        super().__init__(environment, setup)
        self._server = server
        self._settings = server.entry.mcp
        self._held = ExitStack()
        self._opening = Lock()
        self._is_closed = False

    @property
    def has_state(self) -> bool:
        return self._settings.state is not None

    def open(self, finished: Sequence[dict[str, Any]]) -> None:
        with self._opening:
            if self._settings.reset:
                self._held.enter_context(self._server.in_use)
            if self._is_closed:  # The run was stopped while this attempt waited.
                return
            self._connection = self._held.enter_context(closing(_connect(self._server.entry)))
            self._start_afresh()
            # A server at a URL with no reset still has the effects of the finished turns, so nothing is repeated.
            if self._settings.command or self._settings.reset:
                self._repeat_calls(finished)
            super().open(finished)

    def close(self) -> None:
        self._is_closed = True
        with self._opening:
            self._held.close()

    def _start_afresh(self) -> None:
        name = self._server.entry.name
        if self._settings.reset:
            try:
                self._connection.call(self._settings.reset, {})
            except ToolError as error:
                raise ToolsUnavailable(f"the MCP server '{name}' could not be reset: {error}") from None
        self.initial_state = self.state = self._connection.state()
        if self._server.starting_state is None:
            self._server.starting_state = self.state
        if differences := changes(self._server.starting_state, self.state):
            raise ToolsUnavailable(
                f"the MCP server '{name}' did not begin this attempt as it began the first: "
                f"{differences[0]['path']} differs. Name a tool that restores its state under 'reset'"
            )

    def _repeat_calls(self, finished: Sequence[dict[str, Any]]) -> None:
        """Bring a fresh server to where the finished turns left it. Raise CannotResume if it answers otherwise."""
        for step in (step for episode in finished for step in episode["steps"]):
            if step["error_kind"] is None:
                with suppress(ToolError):
                    if self._connection.call(step["name"], step["arguments"]) == step["result"]:
                        continue
                raise CannotResume
        if finished and self._connection.state() != finished[-1]["final_state"]:
            raise CannotResume

    def _apply(self, step: Step) -> None:
        assert isinstance(step["arguments"], dict)
        try:
            step["result"] = self._connection.call(step["name"], step["arguments"])
        except ToolError as error:
            step["error_kind"], step["error"] = "refused", str(error) or "refused"
        after = self._connection.state()
        step["changes"], self.state = changes(self.state, after), after
