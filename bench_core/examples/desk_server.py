"""The support desk as an MCP server: an example of a team's own, with a state that can be read and reset.

python -m bench_core.examples.desk_server               # over its standard streams, for a config's `command`
python -m bench_core.examples.desk_server --port 8765   # at http://127.0.0.1:8765/mcp, for a config's `url`
"""

import argparse
import inspect
import json
from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer, exceptions

from bench_core.environments import support_desk
from bench_core.errors import ToolError

_TOOLS = (support_desk.find_customer, support_desk.get_order, support_desk.cancel_order, support_desk.refund_item)


def build_server() -> MCPServer:
    server = MCPServer("desk", instructions=support_desk.INSTRUCTIONS.strip(), log_level="WARNING")
    state: dict[str, Any] = deepcopy(support_desk.STATE)
    for function in _TOOLS:
        server.add_tool(_on(state, function))

    @server.resource("desk://state", mime_type="application/json")
    def read_state() -> str:
        return json.dumps(state)

    @server.tool()
    def reset() -> str:
        """Restore the starting state."""
        state.update(deepcopy(support_desk.STATE))
        return "The desk is as it began."

    return server


def _on(state: dict[str, Any], function: Callable[..., Any]) -> Callable[..., Any]:
    """Return one of the desk's functions as a tool, without its first parameter."""

    @wraps(function)
    def tool(**arguments: Any) -> Any:
        try:
            return function(state, **arguments)
        except ToolError as error:
            raise exceptions.ToolError(str(error)) from None

    signature = inspect.signature(function)
    vars(tool)["__signature__"] = signature.replace(parameters=list(signature.parameters.values())[1:])
    return tool


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve the support desk's tools over MCP.")
    parser.add_argument("--port", type=int, help="Serve over HTTP on this port, and not over the standard streams.")
    port = parser.parse_args().port
    if port:
        build_server().run("streamable-http", host="127.0.0.1", port=port)
    else:
        build_server().run()
