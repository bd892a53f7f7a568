"""An alert's life once it is raised: it is sent, and somebody acknowledges or accepts it."""

from urllib.parse import urlencode

from bench_core.analysis.monitor.wording import describe
from bench_core.config.monitors import MonitorConfig
from bench_core.errors import InputError
from bench_core.schema import shown_name
from bench_core.schema.alerts import Alert
from bench_core.store import monitors
from bench_core.store.database import Store
from bench_core.store.tables import Monitor
from bench_core.targets.notifications import NotSent, send


def send_alerts(store: Store, monitor: Monitor) -> list[str]:
    """Send each standing alert to each destination that has not had it, and return what could not be sent.

    The caller holds the lock. An alert that was over before anybody could be told, as in an old log, is not sent.
    """
    config, problems = MonitorConfig.from_json(monitor.config), []
    due = [each for each in monitors.list_alerts(store, monitor.name) if each.stands and not each.acknowledged_by]
    for destination in dict.fromkeys(config.settings.notify):
        try:
            for alert in (each for each in due if destination not in each.sent_to.split()):
                send(destination, *message(monitor.name, config, alert))
                alert.sent_to = f"{alert.sent_to} {destination}".strip()
                monitors.update_alert(store, alert.id, sent_to=alert.sent_to)
        except NotSent as error:
            problems.append(f"An alert waits to be sent: {error}")
    return problems


def message(name: str, config: MonitorConfig, alert: Alert) -> tuple[str, str]:
    """Return an alert's title and text. Its examples stay behind the dashboard's sign-in."""
    where = "the Monitor page of the dashboard"
    if config.settings.dashboard_url:
        where = f"{config.settings.dashboard_url.rstrip('/')}/monitor?{urlencode({'monitor': name, 'alert': alert.id})}"
    title = f"{shown_name(name, config.is_scripted)} has got worse (alert {alert.id})"
    return title, f"{describe(alert)}\nThe conversations that failed are on {where}"


def get_alert(store: Store, name: str, alert_id: int) -> Alert:
    monitors.get_monitor(store, name)
    for alert in monitors.list_alerts(store, name):
        if alert.id == alert_id and alert.kind == "drop":
            return alert
    raise InputError(f"the monitor '{name}' has no alert {alert_id}. `capbench monitor status` shows their numbers.")


def acknowledge(store: Store, name: str, alert_id: int, person: str, *, accept: bool = False) -> None:
    """Record that somebody has seen the alert. It stands until it recovers, unless they accept the new level."""
    with store.transaction() as writing:
        alert = get_alert(writing, name, alert_id)
        if not alert.stands:
            raise InputError(f"alert {alert_id} has already ended: {alert.ending}.")
        monitors.update_alert(writing, alert_id, acknowledged_by=person)
        if accept:
            latest = max(monitors.list_days(writing, name)[-1].day, alert.raised_on)
            monitors.update_alert(writing, alert_id, ending="accepted", ended_on=latest)
