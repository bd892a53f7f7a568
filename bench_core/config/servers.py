"""An MCP server, as a config names it under `environments`. A task file can only give its name."""

import shlex
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from bench_core.config.models import Settings

Words = Annotated[list[str], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)]


class McpServer(Settings):
    command: Words = []
    """The program and its arguments. It is started afresh for each attempt, and spoken to over its standard streams."""
    cwd: str | None = None
    """The folder to start it in. By default it is the config's."""
    env: dict[str, str] = {}
    """Its variables, besides the few that any program needs. It gets no others."""
    url: str | None = None
    headers: dict[str, str] = {}
    state: str | None = None
    """The URI of a resource that gives the server's state as a JSON object, for `expected_state`."""
    reset: str | None = None
    """A tool that restores the starting state. It is called before each attempt, and no system is offered it."""
    timeout_s: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _one_way_to_reach_it(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a 'command' or a 'url'")
        if self.url and (self.env or self.cwd):
            raise ValueError("'env' and 'cwd' are for a server that is started by a 'command'")
        if self.command and self.headers:
            raise ValueError("'headers' are for a server that has a 'url'")
        if self.url and self.state and not self.reset:
            raise ValueError(
                "each attempt would begin in the state that the last left. Name a tool that restores it under 'reset'"
            )
        return self


class McpEnvironment(Settings):
    name: str = Field(min_length=1, max_length=200)
    mcp: McpServer
    instructions: str = ""
    """The agent's policy. It follows any instructions that the server gives."""


def _kind(value: Any) -> str:
    return "server" if isinstance(value, dict | McpEnvironment) else "file"


EnvironmentEntry = Annotated[
    Annotated[str, Tag("file")] | Annotated[McpEnvironment, Tag("server")], Discriminator(_kind)
]
