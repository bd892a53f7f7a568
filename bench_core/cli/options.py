"""Options and output shared by the commands."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", help="Folder of the store. Default: CAPBENCH_WORKSPACE, else ./runs."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
CheckOption = Annotated[str | None, typer.Option("--check", metavar="NAME", help="Go by this named check alone.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run id, as `capbench runs` lists them.")]


def print_json(value: Any) -> None:
    print(json.dumps(_finite(value), indent=2, default=str))


def _finite(value: Any) -> Any:
    """JSON has no NaN: a number that is not known becomes null."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return value
