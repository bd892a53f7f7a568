"""Commands that start the dashboard."""

import errno
import os
import re
import socket
from pathlib import Path
from typing import Annotated, Literal

import typer

from bench_core.cli.options import WorkspaceOption
from bench_core.cli.terminal import progress_bar, say
from bench_core.config.paths import bundled, workspace_path
from bench_core.errors import InputError

_LOOPBACK = "127.0.0.1"
_PATH = re.compile(r"/?([\w~-][\w.~-]*(/|$))*", re.ASCII)

app = typer.Typer()
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]


@app.command("app")
def dashboard(
    port: Port = 8501,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs --access.")] = _LOOPBACK,
    access: Annotated[
        Literal["read-only", "oidc"] | None,
        typer.Option(help="Read-only for everyone, or sign-in with roles. Default: CAPBENCH_ACCESS."),
    ] = None,
    path_prefix: Annotated[
        str | None, typer.Option(help="Serve everything under this path, such as /bench, for a proxy.")
    ] = None,
    no_browser: NoBrowser = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Serve the dashboard, and the HTTP API under /api."""
    if access:
        os.environ["CAPBENCH_ACCESS"] = access
    if path_prefix is not None:
        if not _PATH.fullmatch(path_prefix):
            raise InputError("--path-prefix takes the path alone, such as /bench.")
        os.environ["STREAMLIT_SERVER_BASE_URL_PATH"] = path_prefix.strip("/")
    serve(port, no_browser, workspace, host)


@app.command()
def demo(
    port: Port = 8501,
    no_browser: NoBrowser = False,
    no_app: Annotated[bool, typer.Option("--no-app", help="Fill the workspace and stop.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fill the workspace with the demo runs, which need no key, and serve the dashboard."""
    from bench_core.demo import fill_demo
    from bench_core.store.database import Store

    store = Store(workspace)
    with progress_bar() as progress:
        runs = fill_demo(store, progress)
    say(f"The demo runs are in {store.workspace}: {', '.join(run.run_id for run in runs)}.")
    if not no_app:
        serve(port, no_browser, workspace)


def serve(port: int, no_browser: bool, workspace: Path | None, host: str = _LOOPBACK) -> None:
    from bench_core.config import hosting

    if not (hosting.is_hosted() or hosting.is_loopback(host)):
        raise InputError(f"other machines could reach {host}, so say who may use it. {hosting.HOW_TO_CHOOSE}")
    hosting.mark_as_server()
    hosting.daily_budget()  # A bad limit on spending stops the server now, not somebody's run later.
    _check_address(host, port)
    from streamlit.web.cli import main as streamlit

    os.environ["CAPBENCH_WORKSPACE"] = str(workspace_path(workspace))
    shown = "localhost" if host in ("0.0.0.0", "::") else host
    options = [f"--server.address={host}", f"--browser.serverAddress={shown}", f"--server.port={port}"]
    if no_browser or hosting.is_hosted():
        options.append("--server.headless=true")
    streamlit(["run", str(bundled("app.py")), *options], prog_name="streamlit")


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use. Choose another with --port.") from None
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}.") from None
