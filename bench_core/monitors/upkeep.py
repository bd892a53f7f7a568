"""All that follows when conversations arrive: grading, watching, sending alerts, and expiry."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from filelock import FileLock, Timeout

from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.config.monitors import DateOrder, MonitorConfig
from bench_core.monitors.alerting import send_alerts
from bench_core.monitors.expiry import expire
from bench_core.monitors.grading import grade_waiting, take_out
from bench_core.monitors.receiving import Received, receive
from bench_core.monitors.traces import release_overdue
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
    date_order: DateOrder | None = None,
) -> Added:
    """Redact, store and grade conversations, and bring the alerts up to date. Each source is a path or a list of rows.

    A caller that must not wait for the judge calls `receive`, which makes them safe, and `catch_up` later.
    """
    received = receive(store, name, sources, config, mapping, options, date_order)
    return Added(received, catch_up(store, name, watcher))


def monitor_lock(store: Store, name: str) -> FileLock:
    """Return the lock of whoever changes the monitor's figures. Receiving needs none, so it never waits for a judge."""
    return store.lock(f".monitor-{name}")


def catch_up(store: Store, name: str, watcher: Watcher = UNWATCHED) -> list[str]:
    """Do all that the monitor has left to do, whoever left it, and return what could not be done."""
    monitors.get_monitor(store, name)
    release_overdue(store, name)  # The server that received them may have stopped since.
    with monitor_lock(store, name):
        while True:
            monitor = monitors.get_monitor(store, name)
            problem = grade_waiting(store, monitor, watcher)
            watch(store, monitor, watcher)
            unsent = send_alerts(store, monitor)
            expire(store, monitor)
            if problem:
                return [f"The judge's sample waits to be graded. {problem}", *unsent]
            if not conversations.waiting_days(store, name):  # More may have been received meanwhile.
                return unsent


def regrade(store: Store, name: str, watcher: Watcher = UNWATCHED) -> list[str]:
    """Grade all the conversations that have not expired by the monitor's present config, as `catch_up` does."""
    config = MonitorConfig.from_json(monitors.get_monitor(store, name).config)
    with monitor_lock(store, name):
        for day, run_id in monitors.days_with_conversations(store, name).items():
            with store.transaction() as writing:
                response_ids = conversations.response_ids(writing, run_id)
                take_out(writing, name, day, response_ids, config)
                conversations.mark_waiting(writing, response_ids)
                stored = monitors.get_day(writing, name, day)
                stored.drawn = 0
                monitors.save_day(writing, stored)
    return catch_up(store, name, watcher)


def expire_if_idle(store: Store, name: str) -> None:
    """Let old conversations expire in a monitor that nobody is adding to. Whoever holds the lock will do so anyway."""
    monitor = monitors.get_monitor(store, name)
    if not store.read_only:
        with suppress(Timeout), monitor_lock(store, name).acquire(blocking=False):
            expire(store, monitor)
