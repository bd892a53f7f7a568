"""All that follows when conversations arrive: grading, watching, sending alerts, and expiry."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from filelock import FileLock

from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.config.monitors import MonitorConfig
from bench_core.monitors.alerting import send_alerts
from bench_core.monitors.grading import grade_waiting
from bench_core.monitors.receiving import Received, receive
from bench_core.monitors.watching import watch
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.store import conversations, monitors
from bench_core.store.database import Store
from bench_core.tasks.files.production_logs import Source


class Added(NamedTuple):
    received: Received
    problems: list[str]
    """What was left undone, and will be tried again with the next addition."""


def add_conversations(
    store: Store,
    name: str,
    sources: Sequence[Source],
    config: MonitorConfig | None = None,
    watcher: Watcher = UNWATCHED,
    mapping: Mapping[str, str] | None = None,
    options: DatasetOptions = WHOLE,
) -> Added:
    """Redact, store and grade conversations, and bring the alerts up to date. Each source is a path or a list of rows.

    A caller that must not wait for the judge calls `receive`, which makes them safe, and `catch_up` later.
    """
    received = receive(store, name, sources, config, mapping, options)
    return Added(received, catch_up(store, name, watcher))


def monitor_lock(store: Store, name: str) -> FileLock:
    """Return the lock of whoever changes the monitor's figures. Receiving needs none, so it never waits for a judge."""
    return store.lock(f".monitor-{name}")


def catch_up(store: Store, name: str, watcher: Watcher = UNWATCHED) -> list[str]:
    """Do all that the monitor has left to do, whoever left it, and return what could not be done."""
    monitors.get_monitor(store, name)
    with monitor_lock(store, name):
        while True:
            monitor = monitors.get_monitor(store, name)
            problem = grade_waiting(store, monitor, watcher)
            watch(store, monitor, watcher)
            unsent = send_alerts(store, monitor)
            if problem:
                return [f"The judge's sample waits to be graded. {problem}", *unsent]
            if not conversations.waiting_days(store, name):  # More may have been received meanwhile.
                return unsent
