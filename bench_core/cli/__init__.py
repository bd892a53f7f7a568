"""The `capbench` command. Commands import what they need when they run, so that `--help` is instant."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from bench_core import __version__
from bench_core.cli import analyse, backups, datasets, evidence, jobs, judging, monitors, running, serve
from bench_core.cli.options import WorkspaceOption
from bench_core.cli.terminal import BAD_INPUT, INCOMPLETE, secrets_hidden, tell
from bench_core.errors import InputError, Stopped, StoreError, notices

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for commands in (serve, running, jobs, analyse, judging, evidence, backups):
    app.add_typer(commands.app)
app.add_typer(datasets.app, name="datasets")
app.add_typer(monitors.app, name="monitor")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"capbench {__version__}")
        raise typer.Exit


@app.callback()
def options(
    workspace: WorkspaceOption = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Evaluate language models and agents, and get a verdict you can defend.

    Exit codes: 0 complete or gate passed, 1 gate failed, 2 bad input, 3 incomplete or gate inconclusive.
    """
    from bench_core.config.environment import load_env

    load_env()
    if workspace:
        os.environ["CAPBENCH_WORKSPACE"] = str(workspace)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"note: {record.getMessage()}")


def _tune_process() -> None:
    """Make garbage collection rarer. The command does this, not the runner, which may be in somebody's notebook."""
    # Imports and runs keep most of what they allocate, so frequent collections, and the one at exit, free little.
    # Each of these two lines saves about a twentieth of a run of 2,000 tasks.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main() -> None:
    _tune_process()
    notices.handlers = [_Notes()]
    # A scheduler's request to stop is treated like Ctrl-C: what is in flight is kept, and the run can be resumed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # An ASCII locale is one that nobody set. A console that lacks a character is no reason to fail.
            stream.reconfigure(encoding="utf-8" if stream.encoding == "ascii" else None, errors="replace")
    with secrets_hidden():
        _run_command()


def _run_command() -> None:
    try:
        app(prog_name="capbench")
    except (InputError, StoreError) as error:
        tell(f"error: {error}")
        sys.exit(INCOMPLETE if isinstance(error, StoreError | Stopped) else BAD_INPUT)
