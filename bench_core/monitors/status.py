"""How a monitor stands: its days, its alerts and what else has changed, from the daily figures alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from typing import Any

import numpy as np

from bench_core.analysis.monitor.figures import LABELS, NO_ERROR, DayFigures
from bench_core.analysis.monitor.wording import describe
from bench_core.analysis.wording import counted
from bench_core.config.monitors import MonitorConfig
from bench_core.config.redaction import RedactSettings
from bench_core.monitors.grading_plan import NO_CHECKS, has_no_checks
from bench_core.personal_data.names import finds_names, why_names_stay
from bench_core.schema import SCRIPTED_NOTE
from bench_core.schema.alerts import Alert
from bench_core.schema.verdicts import WHOLE_RESULT
from bench_core.stats.bias import Bias, widened
from bench_core.stats.drops import FEWEST_BASELINE_DAYS
from bench_core.stats.grouped import ratio
from bench_core.stats.intervals import wilson
from bench_core.store import conversations, monitors
from bench_core.store.database import Store
from bench_core.store.monitors import Day

Facts = dict[str, Any]

_GAPS_CONSIDERED = 30
_LONGEST_USUAL_GAP_DAYS = 7


@dataclass(frozen=True)
class Status:
    name: str
    config: MonitorConfig
    days: list[Day]
    findings: list[Alert]
    waiting: int
    """How many conversations are stored and not yet graded."""

    @property
    def alerts(self) -> list[Alert]:
        return [each for each in self.findings if each.kind == "drop"]

    @property
    def standing(self) -> list[Alert]:
        return [each for each in self.findings if each.stands]

    @property
    def is_watching(self) -> bool:
        """Whether there are enough days for a drop to be seen."""
        return sum(bool(day.figures.series) for day in self.days) > FEWEST_BASELINE_DAYS

    @property
    def checks(self) -> list[str]:
        """The names of all that has a daily rate, besides the whole result."""
        names = dict.fromkeys(series.check for day in self.days for series in day.figures.series.values())
        return sorted((name for name in names if name != WHOLE_RESULT), key=lambda name: name in (NO_ERROR, LABELS))

    def runs_of(self, alert: Alert) -> list[str]:
        """Return the runs of the alert's days that have not expired, oldest first."""
        return [day.run_id for day in self.days if day.run_id and alert.covers(day.day)]

    def day_facts(self, check: str = WHOLE_RESULT) -> list[Facts]:
        """Return each day's figures. `n` counts the verdicts behind the pass rate, which may be those of a sample."""
        sums = np.array([_sums(day.figures, check) for day in self.days]).reshape(-1, 6)
        n, weight, passed, squares, may_pass, may_fail = sums.T
        rate = ratio(passed, weight).clip(0, 1)
        bias = Bias(np.nan_to_num(ratio(may_pass, weight)), np.nan_to_num(ratio(may_fail, weight)))
        low, high = widened(rate, *wilson(rate, np.nan_to_num(ratio(weight**2, squares))), bias)
        today = datetime.now(self.config.zone).date().isoformat()
        return [
            {
                "day": day.day,
                "n": round(n[place]),
                "pass_rate": float(rate[place]) if n[place] else None,
                "ci_low": float(low[place]) if n[place] else None,
                "ci_high": float(high[place]) if n[place] else None,
                "conversations": day.received,
                "cost": round(day.figures.cost, 9) if day.figures.with_cost else None,
                "median_latency_ms": day.figures.latency_ms(0.5),
                "p95_latency_ms": day.figures.latency_ms(0.95),
                "partial": day.day == today,
                "run_id": day.run_id,
            }
            for place, day in enumerate(self.days)
        ]

    def changes(self) -> list[Facts]:
        """Return the changes of mix, judge, checks, model and prompt, oldest first."""
        found = [alert_facts(each) for each in self.findings if each.kind != "drop"]
        for earlier, later in pairwise(day for day in self.days if day.figures.conversations):
            found += [{"day": later.day} | change for change in _changes_between(earlier.figures, later.figures)]
        return sorted(found, key=lambda change: change["day"])

    def silence(self) -> str | None:
        """Say when the last conversation was, if that is longer ago than this monitor's days usually lie apart.

        So a system that is used on weekdays alone is not reported every weekend.
        """
        if not self.days:
            return None
        dates = [date.fromisoformat(day.day) for day in self.days[-_GAPS_CONSIDERED - 1 :]]
        gaps = [(later - earlier).days for earlier, later in pairwise(dates)] or [1]
        usual_gap = min(int(np.quantile(gaps, 0.9, method="higher")), _LONGEST_USUAL_GAP_DAYS)
        days_ago = (datetime.now(self.config.zone).date() - dates[-1]).days
        if days_ago <= usual_gap:
            return None
        return (
            f"The last conversation is from {dates[-1]}, {counted(days_ago, 'day')} ago, so a drop since then would "
            "not be seen. Check that the log is still being sent."
        )

    def notes(self) -> list[str]:
        notes = [NO_CHECKS] if has_no_checks(self.config) else []
        if self.config.is_scripted:
            notes.append(SCRIPTED_NOTE)
        if not self.is_watching:
            notes.append(
                f"A drop can be seen from day {FEWEST_BASELINE_DAYS + 1}, when there are days to compare with."
            )
        redaction = self.config.grading.redact or RedactSettings()
        if not redaction.enabled:
            notes.append(
                "Redaction is off, so any personal data is stored as it came. "
                "To have it removed from new conversations, ask whoever runs this monitor to set 'redact: true' "
                "in its config."
            )
        elif not finds_names(redaction):
            notes.append(f"Names and street addresses in the text are not removed. {why_names_stay(redaction)}")
        if self.waiting:
            notes.append(f"{self.waiting:,} of the conversations are not graded yet, and are not in these figures.")
        return notes


def monitor_status(store: Store, name: str) -> Status:
    with store.snapshot() as still:
        config = MonitorConfig.from_json(monitors.get_monitor(still, name).config)
        waiting = sum(conversations.waiting_days(still, name).values())
        return Status(name, config, monitors.list_days(still, name), monitors.list_alerts(still, name), waiting)


def alert_facts(alert: Alert) -> Facts:
    facts: Facts = {
        "id": alert.id,
        "kind": alert.kind,
        "day": alert.day,
        "check": None if alert.kind == "mix" else alert.check_name or None,
        "slice": dict([alert.slice]) if alert.slice else None,
        "before": alert.before,
        "after": alert.after,
        "raised_on": alert.raised_on,
        "description": describe(alert),
    }
    if alert.kind == "drop":
        facts |= {"state": alert.ending or "standing", "ended_on": alert.ended_on}
        facts["acknowledged_by"] = alert.acknowledged_by
    return facts


def _sums(figures: DayFigures, check: str) -> Sequence[float]:
    own = [[*each.tally, each.may_pass, each.may_fail] for each in figures.series.values() if each.check == check]
    return [sum(column) for column in zip(*own, strict=True)] or [0.0] * 6


def _changes_between(earlier: DayFigures, later: DayFigures) -> list[Facts]:
    changes = []
    for column in later.systems:
        before, after = _usual(earlier, column), _usual(later, column)
        if before and after and before != after:
            kind = next((word for word in ("model", "prompt") if word in column.lower()), "version")
            said = f"The {column} changed from {before} to {after}."
            changes.append({"kind": kind, "before": before, "after": after, "description": said})
    known = {series.check for series in earlier.series.values()} - {WHOLE_RESULT}
    for key, series in later.series.items():
        if key not in earlier.series and series.check in known:
            what = "wording or its judge" if series.is_judged else "settings"
            said = f"The check '{series.check}' changed its {what}. Later days are not compared with earlier ones."
            changes.append({"kind": "judge" if series.is_judged else "check", "description": said})
    return changes


def _usual(figures: DayFigures, column: str) -> str | None:
    """Return the value that over half of the day's conversations had, if there is one."""
    counts = figures.systems.get(column, {})
    return next((value for value, count in counts.items() if 2 * count > figures.conversations), None)
