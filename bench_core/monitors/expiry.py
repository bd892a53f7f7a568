"""Delete a monitor's old conversations, or the whole monitor. An expired day keeps its figures."""

from datetime import datetime, timedelta

from bench_core.analysis.monitor.figures import DaySlices
from bench_core.config.monitors import MonitorConfig
from bench_core.store import conversations, erasing, monitors
from bench_core.store.database import Store
from bench_core.store.reuse import days_ago
from bench_core.store.runs import get_run
from bench_core.store.tables import Monitor

_DAYS_TO_GRADE = 1
"""How long an old log's conversations may wait for their judge, before they are deleted without their verdicts."""


def expire(store: Store, monitor: Monitor) -> None:
    """Delete the conversations of each day that is more than `keep_days` ago. The caller holds the lock."""
    config = MonitorConfig.from_json(monitor.config)
    if config.settings.keep_days is None:
        return
    oldest_kept = datetime.now(config.zone).date() - timedelta(days=config.settings.keep_days)
    due = monitors.days_with_conversations(store, monitor.name, before=oldest_kept.isoformat())
    for day, run_id in due.items():
        run = get_run(store, run_id)
        erasing.remove_copies(store, run)  # First, as nothing would lead to them once the run is gone.
        with store.transaction() as writing:
            is_waiting = bool(conversations.waiting_weights(writing, monitor.name, day))
            if is_waiting and run.created_at > days_ago(_DAYS_TO_GRADE):
                continue
            erasing.delete_day_run(writing, run_id)
            stored = monitors.get_day(writing, monitor.name, day)
            stored.run_id = None
            stored.slices = DaySlices.model_validate_json(stored.slices).without_rare_values().model_dump_json()
            monitors.save_day(writing, stored)
    if due:
        erasing.empty_the_log(store)


def delete_monitor(store: Store, name: str) -> None:
    """Delete the monitor with its conversations, figures and alerts. The caller holds the lock."""
    with store.transaction() as writing:
        for run_id in monitors.days_with_conversations(writing, name).values():
            erasing.remove_copies(store, get_run(writing, run_id))
            erasing.delete_day_run(writing, run_id)
        monitors.delete_monitor_rows(writing, name)
    store.compact()
