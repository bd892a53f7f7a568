"""A monitor's days as charts: the pass rate with its alerts and changes, and the volume, cost and latency."""

from math import ceil
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.monitors.status import Status
from bench_core.palette import ACCENT, FAIL, NEUTRAL
from bench_core.ui import charts, url
from bench_core.ui.tables import figures_table
from bench_core.ui.views.monitor.focus import choose, show_chosen_day

PERIODS = {"30": "Last 30 days", "90": "Last 90 days", "365": "Last year", "all": "All time"}
_HALF_A_DAY = pd.Timedelta(hours=12)
_MOST_DOTS = 100
_MOST_LABELS = 12


def show_trend(status: Status, check: str, period: str) -> None:
    days = pd.DataFrame(status.day_facts(check))
    days["date"] = pd.to_datetime(days["day"], utc=True)
    if period != "all":
        days = days[days["date"] > days["date"].max() - pd.Timedelta(days=int(period))]
    days = days.astype(dict.fromkeys(["pass_rate", "ci_low", "ci_high", "cost", "median_latency_ms"], "float64"))
    alerts = [each for each in status.alerts if each.ending != "withdrawn" and check in ("", each.check_name)]
    changes = _changes_by_day(status)
    marks = days.assign(
        begins=days["date"] - _HALF_A_DAY,
        ends=days["date"] + _HALF_A_DAY,
        has_alert=[any(alert.covers(day) for alert in alerts) for day in days["day"]],
        change=[changes.get(day, "") for day in days["day"]],
        # The line breaks where a day is missing.
        stretch=(days["date"].diff() > pd.Timedelta(days=1)).cumsum(),
    ).drop(columns="run_id")
    if any(alert.stands and alert.slice for alert in alerts):
        st.caption("The chart covers all conversations, so a drop in one group of them looks smaller here.")
    spec = charts.kept(_rate_chart, charts.marked(marks))
    clicked = charts.show(spec, days, f"days.{url.get('day')}.{url.get('alert')}", 300)
    if clicked is not None:
        choose("day", clicked["day"])
        st.rerun()
    st.caption(
        f"Days are in {status.config.settings.timezone}. The band is the 95% interval, red marks an alert, and a "
        "dashed line a change. Click a day to see its conversations."
    )
    show_chosen_day(status, check)
    _show_usage(marks)
    if (figures := st.expander("The figures", on_change="rerun")).open:
        with figures:
            headings = {"day": "Day", "conversations": "Conversations", "n": "Graded", "pass_rate": "Pass rate"}
            headings |= {"ci_low": "From", "ci_high": "To", "cost": "Cost ($)", "median_latency_ms": "Median (ms)"}
            figures_table(days.drop(columns="date").iloc[::-1], "days", **headings)


def _changes_by_day(status: Status) -> dict[str, str]:
    kinds: dict[str, dict[str, None]] = {}
    for change in status.changes():
        kinds.setdefault(change["day"], {})["mix of conversations" if change["kind"] == "mix" else change["kind"]] = (
            None
        )
    return {day: f"{', '.join(own)} changed" for day, own in kinds.items()}


def _date_axis(field: str, marks: pd.DataFrame, ticks: int) -> alt.X:
    """The dates are the monitor's own, so they are drawn as UTC, which no browser shifts."""
    span = [marks["begins"].min().isoformat(), marks["ends"].max().isoformat()]
    days = (marks["ends"].max() - marks["begins"].min()).days
    every = {"interval": "day", "step": ceil(days / ticks)} if days <= 7 * ticks else ticks
    axis = alt.Axis(title=None, format="%b %-d", tickCount=every, labelOverlap=True, grid=False)
    return alt.X(f"{field}:T", scale=alt.Scale(type="utc", domain=span), axis=axis)


def _rate_chart(marks: pd.DataFrame) -> Any:
    base = alt.Chart()
    x = _date_axis("date", marks, 10)
    whole_day = {"x": _date_axis("begins", marks, 10), "x2": "ends:T"}
    y = alt.Y("pass_rate:Q", scale=alt.Scale(zero=False), **charts.rate_axis())
    interval = {"y": alt.Y("ci_low:Q", title="Pass rate"), "y2": "ci_high:Q"}
    changed = base.transform_filter("datum.change != ''")
    tooltip = [
        alt.Tooltip("day:N", title="Day"),
        alt.Tooltip("pass_rate:Q", title="Pass rate", format=".1%"),
        alt.Tooltip("n:Q", title="Graded", format=","),
        alt.Tooltip("conversations:Q", title="Conversations", format=","),
    ]
    layers = [
        base.transform_filter("datum.has_alert").mark_rect(color=FAIL, opacity=0.13).encode(**whole_day),
        base.mark_rect(color=ACCENT, opacity=0.16).encode(**whole_day, **interval),
        changed.mark_rule(color=charts.ink(), strokeDash=[4, 4]).encode(x=whole_day["x"]),
        base.mark_line(color=ACCENT).encode(x=x, y=y, detail="stretch:N"),
        base.mark_circle(color=ACCENT, opacity=1, size=50 if len(marks) <= _MOST_DOTS else 12).encode(x=x, y=y),
    ]
    if (marks["change"] != "").sum() <= _MOST_LABELS:
        label = changed.mark_text(align="right", baseline="bottom", dx=-4, dy=-4, color=charts.ink())
        layers.append(label.encode(x=whole_day["x"], y=alt.YValue("height"), text="change:N"))
    cover = base.mark_rect(opacity=0.001, cursor="pointer").encode(**whole_day, tooltip=tooltip)
    return alt.layer(*layers, charts.pickable(cover), data=marks)


def _show_usage(marks: pd.DataFrame) -> None:
    titles = {
        "conversations": "Conversations a day",
        "cost": "The system's cost a day ($)",
        "median_latency_ms": "Typical time to answer (ms)",
    }
    known = {column: title for column, title in titles.items() if marks[column].notna().any()}
    for place, (column, title) in zip(st.columns(len(known)), known.items(), strict=True):
        with place:
            st.caption(title)
            data = marks[["day", "date", "begins", "ends", column]]
            charts.draw(charts.kept(_usage_chart, data, column, title), height=130, key=f"usage.{column}")


def _usage_chart(marks: pd.DataFrame, column: str, title: str) -> Any:
    tooltip = [alt.Tooltip("day:N", title="Day"), alt.Tooltip(f"{column}:Q", title=title, format=",.4~r")]
    y = alt.Y(f"{column}:Q", title=None, axis=alt.Axis(tickCount=3))
    bars = alt.Chart(marks).mark_rect(color=NEUTRAL, opacity=0.7)
    return bars.encode(x=_date_axis("begins", marks, 4), x2="ends:T", y=y, y2=alt.Y2Datum(0), tooltip=tooltip)
