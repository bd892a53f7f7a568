"""What the Monitor page can change or spend. As in `actions`, each of these checks the role itself."""

from collections.abc import Sequence
from pathlib import Path

from bench_core.config.hosting import is_hosted
from bench_core.config.monitors import DateOrder, MonitorConfig, load_monitor_config, parse_monitor_config
from bench_core.errors import InputError
from bench_core.jobs import background
from bench_core.monitors import alerting, failures
from bench_core.monitors.receiving import Received, receive
from bench_core.runs.plan.defaults import default_judge
from bench_core.runs.plan.hosted import capped
from bench_core.schema.alerts import Alert, Slice
from bench_core.store.activity import ADDED_CONVERSATIONS
from bench_core.store.jobs import active_jobs
from bench_core.store.monitors import find_monitor
from bench_core.store.tables import Job
from bench_core.ui import access
from bench_core.ui.data import store


def add_logs(
    name: str, paths: Sequence[Path], criterion: str, config: Path | None, date_order: DateOrder | None = None
) -> tuple[Received, Job]:
    """Store the logs' conversations here, so that a mistake is reported at once, and grade them in a job."""
    access.require("operator")
    if not paths:
        raise InputError("Choose a log to add.")
    received = receive(store(), name, paths, _config(name, criterion, config), date_order=date_order)
    access.record(ADDED_CONVERSATIONS, detail=f"{name}: {received.sentence}")
    return received, background.submit(store(), "monitor", None, name=name)


def _config(name: str, criterion: str, file: Path | None) -> MonitorConfig | None:
    is_new = find_monitor(store(), name) is None
    if criterion and (file or not is_new):
        raise InputError("A criterion is for a new monitor with no config. To change a monitor's checks, use a config.")
    if file and is_hosted():
        raise InputError("On this server a monitor's config is given on the command line, as it may run code.")
    if file:
        return load_monitor_config(file)
    if not criterion:
        return None
    if default_judge(store()) is None:
        raise InputError("A criterion needs a judge. Choose a default one on the Settings page.")
    return parse_monitor_config(
        {"checks": [{"name": "good", "type": "rubric", "value": criterion}], "max_cost": capped(None)}
    )


def is_being_graded(name: str) -> bool:
    return any(job.kind == "monitor" and job.arguments.get("name", name) == name for job in active_jobs(store()))


def grade_waiting(name: str) -> Job:
    access.require("operator")
    access.record("Graded a monitor's waiting conversations", detail=name)
    return background.submit(store(), "monitor", None, name=name)


def acknowledge(name: str, alert: Alert, *, accept: bool) -> None:
    access.require("operator")
    alerting.acknowledge(store(), name, alert.id or 0, access.visitor().name or "the local user", accept=accept)
    access.record("Accepted a drop" if accept else "Acknowledged an alert", detail=f"{name}: alert {alert.id}")


def save_failures(set_name: str, run_ids: Sequence[str], check: str, where: Slice | None) -> str:
    access.require("operator")
    saved = failures.save_failures(store(), set_name, run_ids, check, where)
    access.record("Saved a regression set", detail=saved)
    return saved
