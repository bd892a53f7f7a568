"""Commands that feed a monitor with production conversations, and look after it."""

import atexit
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bench_core.cli.options import (
    EncodingOption,
    HeaderRowOption,
    JsonOption,
    MapOption,
    SheetOption,
    WorkspaceOption,
    mapping_of,
    print_json,
)
from bench_core.cli.terminal import GATE_FAILED, INCOMPLETE, print_table, progress_bar, say, tell

if TYPE_CHECKING:
    from bench_core.monitors.status import Status
    from bench_core.runs.execute.watcher import Watcher
    from bench_core.store.database import Store

app = typer.Typer(no_args_is_help=True, help="Watch a system in production, and be alerted when it gets worse.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="The monitor's name.")]
_DAYS_SHOWN = 14


@app.command()
def add(
    name: Name,
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help="Logs of conversations.")] = None,
    config: Annotated[Path | None, typer.Option(help="Its checks, judge and settings. Kept for later calls.")] = None,
    columns: MapOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    encoding: EncodingOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Redact, store and grade logs. With no file, it sets the config or finishes what an earlier call left undone."""
    from bench_core.config.datasets import DatasetOptions
    from bench_core.config.monitors import load_monitor_config
    from bench_core.monitors.upkeep import add_conversations
    from bench_core.store.monitors import get_monitor

    settings = load_monitor_config(config) if config else None
    options = DatasetOptions(sheet=sheet, header_row=header_row, encoding=encoding)

    def work(store: "Store", job: "Watcher") -> tuple[str, dict[str, Any], list[str]]:
        if not (files or config):
            get_monitor(store, name)
        received, problems = add_conversations(store, name, files or [], settings, job, mapping_of(columns), options)
        return received.sentence, received._asdict(), problems

    _work_on(name, workspace, as_json, work)


def _work_on(
    name: str,
    workspace: Path | None,
    as_json: bool,
    work: "Callable[[Store, Watcher], tuple[str, dict[str, Any], list[str]]]",
) -> None:
    """Do the work as a job. It gives a sentence on what it did, the same as JSON, and what it left undone."""
    from bench_core.jobs.tracking import as_job
    from bench_core.monitors.status import alert_facts, monitor_status
    from bench_core.store.database import Store

    store = Store(workspace)
    atexit.register(store.engine.dispose)  # Closing the last connection folds SQLite's log into the one file.
    try:
        with progress_bar() as progress, as_job(store, "monitor", None, progress) as job:
            sentence, facts, problems = work(store, job)
            job.status, job.outcome = "failed" if problems else "done", " ".join([f"{name}: {sentence}", *problems])
    except KeyboardInterrupt:
        tell("Interrupted. What was stored is kept, and the same command goes on from there.")
        raise typer.Exit(INCOMPLETE) from None
    found = monitor_status(store, name)
    if as_json:
        print_json(facts | {"alerts": list(map(alert_facts, found.standing)), "problems": problems})
    else:
        say(sentence)
        _say_alerts(found)
    for problem in problems:
        tell(f"error: {problem}")
    if problems:
        raise typer.Exit(INCOMPLETE)


@app.command()
def status(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Show the daily pass rate, the alerts and what else has changed. It exits with 1 while an alert stands."""
    from bench_core.monitors.status import alert_facts, monitor_status
    from bench_core.store.database import Store

    store = Store(workspace)
    found = monitor_status(store, name)
    days, changes = found.day_facts(), found.changes()
    if as_json:
        alerts = [alert_facts(alert) for alert in found.alerts]
        about = {"name": name, "timezone": found.config.settings.timezone, "scripted": found.config.is_scripted}
        print_json(about | {"days": days, "alerts": alerts, "changes": changes, "waiting": found.waiting})
    else:
        print_table(["Day", "Conversations", "Graded", "Pass rate", "95% interval"], map(_row, days[-_DAYS_SHOWN:]))
        first_shown = days[-_DAYS_SHOWN:][0]["day"] if days else ""
        for change in (each for each in changes if each["day"] >= first_shown):
            say(f"{change['day']}: {change['description']}")
        _say_alerts(found)
    if found.standing:
        raise typer.Exit(GATE_FAILED)


def _row(day: dict[str, Any]) -> list[str]:
    rate = [f"{day['pass_rate']:.1%}", f"{day['ci_low']:.1%} to {day['ci_high']:.1%}"] if day["n"] else ["", ""]
    return [
        f"{day['day']} (so far)" if day["partial"] else day["day"],
        f"{day['conversations']:,}",
        f"{day['n']:,}",
        *rate,
    ]


def _say_alerts(found: "Status") -> None:
    from bench_core.analysis.monitor.wording import describe

    for alert in found.standing:
        seen = f" It was acknowledged by {alert.acknowledged_by}." if alert.acknowledged_by else ""
        say(f"Alert {alert.id}: {describe(alert)}{seen}")
    if not found.standing:
        say("No alert stands.")
    for note in found.notes():
        tell(f"note: {note}")
