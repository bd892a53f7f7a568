"""Environments by name. A task can only name one: the code behind it is bundled, or listed by the operator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from bench_core.config.callables import load_module
from bench_core.config.servers import McpEnvironment
from bench_core.environments.base import Environment, Setup, from_metadata
from bench_core.environments.canned import canned_environment, canned_handler
from bench_core.environments.functions import module_environment
from bench_core.environments.servers import Server, ServerSession, list_server
from bench_core.environments.session import Session
from bench_core.errors import InputError, suggest
from bench_core.schema import Task, Tool
from bench_core.schema.run_spec import ServerListing

BUNDLED = ("support_desk", "records")
_NO_ENVIRONMENT = Environment(name="", version="", instructions="", state={}, tools=[], handlers={})
_registered: dict[str, Environment] = {}
_servers: dict[str, Server] = {}


def register_environments(
    entries: Iterable[str | Path | McpEnvironment], listings: Mapping[str, ServerListing] | None = None
) -> list[str]:
    """Load an operator's `.py` files, modules, canned `.yaml` files and MCP servers, and return their names.

    Call it before reading or scoring tasks that name them, in each process that does. A server is asked for its tools
    unless `listings` has them, so a stored run is graded again without it.
    """
    loaded: dict[str, Environment] = {}
    servers: dict[str, Server] = {}
    for entry in entries:
        if isinstance(entry, McpEnvironment):
            servers[entry.name] = Server(entry, (listings or {}).get(entry.name) or list_server(entry))
            found, where = servers[entry.name].environment, "environments"
        else:
            is_canned, where = Path(entry).suffix in (".yaml", ".yml", ".json"), str(entry)
            found = canned_environment(Path(entry)) if is_canned else module_environment(load_module(where))
        if found.name in BUNDLED or found.name in loaded:
            raise InputError(f"{where}: there is already an environment named '{found.name}'. Give it another name.")
        loaded[found.name] = found
    for name in loaded:
        _servers.pop(name, None)
    _registered.update(loaded)
    _servers.update(servers)
    return list(loaded)


def server_listings(entries: Iterable[str | McpEnvironment]) -> dict[str, ServerListing]:
    """Return what the servers among these registered environments offer."""
    return {entry.name: _servers[entry.name].listing for entry in entries if isinstance(entry, McpEnvironment)}


def environment(name: str) -> Environment:
    if name in BUNDLED:
        return _bundled(name)
    if name not in _registered:
        raise InputError(
            f"unknown environment '{name}'. {suggest(name, [*BUNDLED, *_registered])} "
            "To use your own, list its file or its MCP server under `environments:` in the run config."
        )
    return _registered[name]


@cache
def _bundled(name: str) -> Environment:
    return module_environment(import_module(f"bench_core.environments.{name}"))


def session_for(task: Task) -> Session | None:
    """A fresh session, or None for a task whose tools are only offered and never answer."""
    episode = task.settings.episode
    return start_session(episode, task.tools) if any(map(episode.get, ("environment", "canned", "faults"))) else None


def start_session(settings: dict[str, Any], tools: Sequence[Tool] = ()) -> Session:
    """A fresh session for a task's metadata, or for a prompt's `environment`. `tools` describe its canned ones."""
    setup = from_metadata(Setup, settings)
    base = environment(setup.environment) if setup.environment else _NO_ENVIRONMENT
    offered = {tool.name: tool for tool in [*tools, *base.tools]}
    handlers = base.handlers | {name: canned_handler(replies) for name, replies in setup.canned.items()}
    for name in [*setup.canned, *(fault.tool for fault in setup.faults)]:
        if name not in offered:
            raise InputError(f"`canned` or `faults` names '{name}', which is not a tool. {suggest(name, offered)}")
    handlers |= {name: canned_handler([]) for name in offered if name not in handlers}
    whole = replace(base, tools=list(offered.values()), handlers=handlers)
    return ServerSession(whole, setup, _servers[base.name]) if base.name in _servers else Session(whole, setup)
