"""Show the detector each day whose figures have changed, in order, and store what it finds.

Days that arrive together are looked at one by one, so they raise the same alerts as if they had come a day at a time.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from bench_core.analysis.monitor.detector import DAYS_IN_VIEW, FALSE_ALARMS_A_DAY, look, mix_changes
from bench_core.analysis.monitor.figures import LABELS, NO_ERROR, DayFigures
from bench_core.analysis.monitor.history import OVERALL, History, histories
from bench_core.checks.registry import with_names
from bench_core.config.monitors import MonitorConfig
from bench_core.monitors.judge_check import recheck_judge
from bench_core.runs.execute.watcher import Watcher
from bench_core.schema.alerts import Alert
from bench_core.schema.verdicts import DEFAULT_CHECK, WHOLE_RESULT
from bench_core.stats.drops import WINDOWS
from bench_core.store import conversations, monitors
from bench_core.store.database import Store
from bench_core.store.tables import Monitor

LOOKS_AT_AN_OPEN_DAY = 10
"""Today is tested again with each batch, so each of those tests gets a tenth of a day's chance of a false alarm."""


def watch(store: Store, monitor: Monitor, watcher: Watcher) -> None:
    """Bring the monitor's alerts up to date with its figures. The caller holds the lock."""
    changed = monitors.unwatched_days(store, monitor.name)
    if not changed:
        return
    config, alerts = MonitorConfig.from_json(monitor.config), monitors.list_alerts(store, monitor.name)
    first = min([changed[0], *(alert.day for alert in alerts if alert.stands)])
    days = monitors.figures_from(store, monitor.name, first, DAYS_IN_VIEW)
    # The whole result comes last, as it is tested for what no single check has shown.
    every = sorted(histories(days), key=lambda history: history.check == WHOLE_RESULT)
    today = datetime.now(config.zone).date().isoformat()
    stored = [replace(alert) for alert in alerts]

    def explained(new: list[Alert]) -> list[Alert]:
        return recheck_judge(store, monitor, new, changed[0], watcher)

    for day in (day for day in days if day >= changed[0]):
        level = FALSE_ALARMS_A_DAY / (LOOKS_AT_AN_OPEN_DAY if day == today else 1)
        _look_at(day, [each for each in every if day in each.days], alerts, level, config.settings.min_drop, explained)
    _end_those_of_changed_checks(alerts, {day: figures for day, (figures, _) in days.items()}, config)

    with store.transaction() as writing:
        monitors.save_findings(writing, monitor.name, [alert for alert in alerts if alert not in stored])
        waiting = conversations.waiting_days(writing, monitor.name)
        monitors.mark_watched(writing, monitor.name, [day for day in changed if day != today and day not in waiting])


def _look_at(
    day: str,
    present: Sequence[History],
    alerts: list[Alert],
    level: float,
    least: float,
    explained: Callable[[list[Alert]], list[Alert]],
) -> None:
    # A series that has never failed raises no false alarm, so it takes no share of the chance of one.
    sharing = sum(bool((each.rates[OVERALL, : each.place(day) + 1] < 1).any()) for each in present)
    for history in present:
        new = look(history, day, alerts, level / max(sharing, 1), least)
        new = [alert for alert in new if not _is_known(alert, history, alerts)]
        alerts += explained(new) if new and history.is_judged else new
        if history.series == NO_ERROR:
            alerts += mix_changes(history, day, alerts, level)


def _is_known(new: Alert, history: History, alerts: Sequence[Alert]) -> bool:
    """Tell whether an alert has already reported this drop. If late data shows that it began earlier, say so in it."""
    for old in alerts:
        if old.series != new.series or old.kind == "mix" or old.raised_on < new.raised_on:
            continue
        is_near = history.place(old.day) - history.place(new.raised_on) <= WINDOWS[-1]
        if is_near and (old.restarts_the_baseline or (old.slice == new.slice and old.day > new.raised_on)):
            if old.stands:
                old.day, old.before = new.day, new.before
            return True
    return False


def _end_those_of_changed_checks(
    alerts: Sequence[Alert], days: Mapping[str, DayFigures], config: MonitorConfig
) -> None:
    """End an alert whose check has since been reworded or removed, as nothing could now show its recovery."""
    in_use = {
        WHOLE_RESULT,
        DEFAULT_CHECK,
        NO_ERROR,
        LABELS,
        *(each["name"] for each in with_names(config.grading.checks)),
    }
    for alert in (each for each in alerts if each.stands):
        last_seen = max((day for day, figures in days.items() if alert.series in figures.series), default="")
        for day, figures in days.items():
            is_reworded = any(series.check == alert.check_name for series in figures.series.values())
            if day > last_seen and day >= alert.raised_on and (is_reworded or alert.check_name not in in_use):
                alert.ended_on, alert.ending = day, "check changed"
                break
