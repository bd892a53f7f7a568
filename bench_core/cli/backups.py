"""Commands that back a workspace up and restore it."""

import shlex
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bench_core.cli.options import JsonOption, WorkspaceOption, print_json
from bench_core.cli.terminal import say
from bench_core.config.paths import workspace_path

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[
        Path | None, typer.Argument(help="The zip file to write. Default: capbench-backup-DATE-TIME.zip.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier backup of this name.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save the whole workspace as one file. This is safe while the server and runs are at work."""
    from bench_core.analysis.wording import counted
    from bench_core.store.backup import back_up

    source = workspace_path(workspace)
    file = file or Path(f"capbench-backup-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip")
    contents = back_up(source, file, replace=force)
    if as_json:
        print_json({"backup": file, "workspace": source} | asdict(contents))
        return
    say(f"Saved {source} as {file}: {counted(contents.runs, 'run')} and {counted(contents.files, 'file')}.")
    for run_id in contents.unfinished:
        say(f"Run '{run_id}' had not ended. The backup holds its answers so far.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `capbench backup` wrote.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a workspace from a backup. The workspace's folder must be new or empty."""
    from bench_core.analysis.wording import counted
    from bench_core.store import backup

    target = workspace_path(workspace)
    contents = backup.restore(file, target)
    if as_json:
        print_json({"backup": file, "workspace": target} | asdict(contents))
        return
    where = f"--workspace {shlex.quote(str(target))}"
    say(f"Restored {counted(contents.runs, 'run')} and {counted(contents.files, 'file')} into {target}.")
    say(f"To open it: capbench app {where}")
    for run_id in contents.unfinished:
        say(f"Run '{run_id}' had not ended. To finish it: capbench resume {shlex.quote(run_id)} {where}")
