"""Commands that feed a monitor with production conversations, and look after it."""

import atexit
import getpass
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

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
from bench_core.errors import InputError

if TYPE_CHECKING:
    from bench_core.monitors.status import Status
    from bench_core.runs.execute.watcher import Watcher
    from bench_core.schema.alerts import Alert
    from bench_core.store.database import Store

app = typer.Typer(no_args_is_help=True, help="Watch a system in production, and be alerted when it gets worse.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="The monitor's name.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")]
_DAYS_SHOWN = 14
_EXAMPLES = 3


@app.command()
def add(
    name: Name,
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help="Logs of conversations.")] = None,
    config: Annotated[Path | None, typer.Option(help="Its checks, judge and settings. Kept for later calls.")] = None,
    columns: MapOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    encoding: EncodingOption = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="How these logs write a date such as 03/04/2026. Default: told from their dates."),
    ] = None,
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
        received, problems = add_conversations(
            store, name, files or [], settings, job, mapping_of(columns), options, date_order
        )
        for note in received.notes:
            tell(f"note: {note}")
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
        _say_alerts(store, found)
    for problem in problems:
        tell(f"error: {problem}")
    if problems:
        raise typer.Exit(INCOMPLETE)


@app.command()
def status(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Show the daily pass rate, the alerts and what else has changed. It exits with 1 while an alert stands."""
    from bench_core.monitors.status import alert_facts, monitor_status
    from bench_core.monitors.upkeep import expire_if_idle
    from bench_core.store.database import Store

    store = Store(workspace)
    expire_if_idle(store, name)
    found = monitor_status(store, name)
    days, changes = found.day_facts(), found.changes()
    if as_json:
        alerts = [alert_facts(alert) | {"examples": _examples(store, found, alert)} for alert in found.alerts]
        about = {"name": name, "timezone": found.config.settings.timezone, "scripted": found.config.is_scripted}
        print_json(
            about
            | {"days": days, "alerts": alerts, "changes": changes, "waiting": found.waiting, "silence": found.silence()}
        )
    else:
        print_table(["Day", "Conversations", "Graded", "Pass rate", "95% interval"], map(_row, days[-_DAYS_SHOWN:]))
        first_shown = days[-_DAYS_SHOWN:][0]["day"] if days else ""
        for change in (each for each in changes if each["day"] >= first_shown):
            say(f"{change['day']}: {change['description']}")
        _say_alerts(store, found)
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


def _examples(store: "Store", found: "Status", alert: "Alert") -> list[str]:
    """Return the ids of some conversations that failed. Their text stays out of what may end up in a log."""
    from bench_core.monitors.failures import failures

    failed = failures(store, found.runs_of(alert), alert.check_name, alert.slice)
    return [record.task.task_id for record in islice(failed, _EXAMPLES)]


def _say_alerts(store: "Store", found: "Status") -> None:
    from bench_core.analysis.monitor.wording import describe

    for alert in found.standing:
        seen = f" It was acknowledged by {alert.acknowledged_by}." if alert.acknowledged_by else ""
        say(f"Alert {alert.id}: {describe(alert)}{seen}")
        if examples := _examples(store, found, alert):
            say(f"  Conversations that failed include {', '.join(examples)}.")
    if not found.standing:
        say("No alert stands.")
    if silence := found.silence():
        say(silence)
    for note in found.notes():
        tell(f"note: {note}")


@app.command("list")
def list_(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the monitors."""
    from bench_core.monitors.status import monitor_status
    from bench_core.schema import shown_name
    from bench_core.store.database import Store
    from bench_core.store.monitors import list_monitors

    store = Store(workspace)
    rows = [
        {
            "name": found.name if as_json else shown_name(found.name, found.config.is_scripted),
            "conversations": sum(day.received for day in found.days),
            "last_day": found.days[-1].day if found.days else "",
            "standing_alerts": len(found.standing),
        }
        for found in (monitor_status(store, monitor.name) for monitor in list_monitors(store))
    ]
    if as_json:
        print_json(rows)
    else:
        print_table(["Monitor", "Conversations", "Last day", "Standing alerts"], [list(row.values()) for row in rows])


@app.command()
def acknowledge(
    name: Name,
    alert: Annotated[int, typer.Argument(metavar="ALERT", help="The alert's number, as `status` shows it.")],
    by: Annotated[str | None, typer.Option(help="Who has seen it. Default: your user name.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="End it, and take the lower rate as normal.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say that somebody has seen an alert. It stands until the rate recovers."""
    from bench_core.monitors import alerting
    from bench_core.store.database import Store

    alerting.acknowledge(Store(workspace), name, alert, by or getpass.getuser(), accept=accept)
    if accept:
        say(f"Alert {alert} has ended. From now on, days are compared with the lower rate.")
    else:
        say(f"Alert {alert} is acknowledged. It stands until the rate recovers.")


@app.command("save-failures")
def save_failures(
    name: Name,
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The name of the regression set.")],
    alert: Annotated[int | None, typer.Option(help="Keep the failures behind this alert alone.")] = None,
    days: Annotated[int, typer.Option(min=1, help="Take them from the newest so many days.")] = 7,
    workspace: WorkspaceOption = None,
) -> None:
    """Save failed conversations as a regression set, which keeps the monitor's checks."""
    from bench_core.monitors import alerting, failures
    from bench_core.monitors.status import monitor_status
    from bench_core.store.database import Store

    store = Store(workspace)
    found = monitor_status(store, name)
    if alert is None:
        saved = failures.save_failures(store, dataset, [day.run_id for day in found.days[-days:] if day.run_id])
    else:
        chosen = alerting.get_alert(store, name, alert)
        saved = failures.save_failures(store, dataset, found.runs_of(chosen)[-days:], chosen.check_name, chosen.slice)
    say(f"Saved the failures as {saved}. To run them, write `dataset: {saved.partition('@')[0]}` in a config.")


@app.command()
def regrade(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Grade the stored conversations again, by the monitor's present config."""
    from bench_core.monitors import upkeep

    def work(store: "Store", job: "Watcher") -> tuple[str, dict[str, Any], list[str]]:
        return "Graded the conversations again.", {}, upkeep.regrade(store, name, job)

    _work_on(name, workspace, as_json, work)


@app.command()
def erase(
    name: Name,
    customer: Annotated[str, typer.Argument(metavar="CUSTOMER", help="Their id, email address or phone number.")],
    column: Annotated[
        str | None, typer.Option(help="The column that holds it. Default: any that names a person.")
    ] = None,
    yes: Yes = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Erase one customer's conversations, also from the regression sets that were saved from them and their runs."""
    from bench_core.analysis.wording import counted, listed
    from bench_core.monitors import erasure
    from bench_core.store.database import Store

    store = Store(workspace)
    found = erasure.find_customer(store, name, customer, column)
    say(f"This customer has {counted(found.conversations, 'conversation')} in the monitor.")
    if found.sets:
        say(f"These regression sets are saved again without them: {listed(found.sets)}.")
    if found.by_run:
        say(f"These runs lose them, and their folders are written afresh: {listed(list(found.by_run))}.")
    if not (found.conversations or column):
        say("If their id is in a column whose name does not say so, name it with --column.")
    if _is_confirmed(yes, "Erase them for good?"):
        say(f"Erased {counted(erasure.erase(store, name, customer, column).conversations, 'conversation')}.")


@app.command()
def delete(name: Name, yes: Yes = False, workspace: WorkspaceOption = None) -> None:
    """Delete a monitor, with its conversations, figures and alerts."""
    from bench_core.monitors.expiry import delete_monitor
    from bench_core.monitors.upkeep import monitor_lock
    from bench_core.store.database import Store
    from bench_core.store.monitors import get_monitor

    store = Store(workspace)
    get_monitor(store, name)
    if _is_confirmed(yes, f"Delete the monitor '{name}' for good?"):
        with monitor_lock(store, name):
            delete_monitor(store, name)
        say(f"Deleted the monitor '{name}'.")


def _is_confirmed(yes: bool, question: str) -> bool:
    """Ask at a terminal. A script that forgot --yes gets an error, or it would take the data for deleted."""
    if not (yes or sys.stdin.isatty()):
        raise InputError("nothing was deleted. To delete without being asked, add --yes.")
    return yes or typer.confirm(question)
