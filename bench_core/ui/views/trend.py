"""What changed? Each system's pass rate over time, with its regressions."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.trend import standing_regressions, trend
from bench_core.analysis.wording import listed, points
from bench_core.palette import FAIL
from bench_core.schema import SCRIPTED, shown_name
from bench_core.store.tables import Run
from bench_core.ui import charts, pages, url
from bench_core.ui.data import scope_of
from bench_core.ui.filters import choose_capability, say_stopping
from bench_core.ui.tables import figures_table
from bench_core.ui.text import md

_RUNS_ALWAYS_READ = 12
_MOST_RUNS = 400
_MOST_RESULTS = 250_000
_REGRESSIONS_NAMED = 3
_MOST_RUNS_NAMED = 6
_PERIODS = {"7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days", "365": "Last year"}


def show_trend(runs: Sequence[Run]) -> None:
    st.subheader("Over time", anchor=False)
    appearances = Counter(name for run in runs for name in run.spec.system_names)
    labels = {
        system.name: shown_name(system.name, system.scripted)
        for run in runs
        for system in run.spec.models
        if appearances[system.name] > 1
    }
    if not labels:
        st.info("A model has a trend once it has run twice. A clear drop on the same tasks is marked as a regression.")
        return
    alerts = st.container()
    with st.container(horizontal=True):
        system = url.optional("Model", "system", sorted(labels), "All models", format_func=labels.get, width=280)
        days = url.optional("Period", "days", list(_PERIODS), "All time", format_func=_PERIODS.get, width=180)
        wanted = {system} if system else set(labels)
        returning = [run for run in runs if not wanted.isdisjoint(run.spec.system_names)]
        # The period narrows only what is shown, so that its first run is still held against the one before it.
        read = _newest(returning)
        scope = scope_of(read, apart=False).where("stored_model", system)
        scope = scope.where("capability", capability := choose_capability(scope.values("capability")))
    found = _dated(scope.figure(trend, [run.run_id for run in reversed(read)], ["model_name"]), read)
    found = found[found["model_name"].duplicated(keep=False)]
    with alerts:
        _show_regressions(found, capability)

    since = pd.Timestamp.now("UTC") - pd.Timedelta(days=int(days)) if days else None
    shown = found if since is None else found[found["started"] >= since]
    if shown.empty:
        st.info(
            "No model has been tested twice on this capability."
            if found.empty
            else "No run was started in this period."
        )
        return
    every_colour = scope.colours
    colours = {name: every_colour[name] for name in shown["model_name"]}
    if (row := charts.show(charts.kept(_chart, shown, colours), shown, "trend", 290 + 16 * len(colours))) is not None:
        if pd.isna(row["previous_run"]):
            pages.go("rows", run=[row["run_id"]], model=row["model_name"], capability=capability)
        pages.go("compare", capability=capability, **_pair(row))
    legend = (
        "Only models that have run more than once are drawn. A line joins a model's runs on the same tasks, and a red "
        "ring marks a regression, which is a drop too large to be luck. "
        "The upright bars show where the true pass rate is likely to lie."
    )
    if len(read) < len(returning) and (since is None or pd.Timestamp(returning[len(read)].created_at) >= since):
        legend += f" These are the newest {len(read):,} of {len(returning):,} runs."
    st.caption(legend)
    say_stopping(scope)
    with st.expander("The figures"):
        _show_figures(shown)


def _newest(runs: Sequence[Run]) -> Sequence[Run]:
    """Return as many of the newest runs as the page can read quickly."""
    within_limit = sum(results <= _MOST_RESULTS for results in accumulate(run.done for run in runs[:_MOST_RUNS]))
    return runs[: max(within_limit, _RUNS_ALWAYS_READ)]


def _dated(found: pd.DataFrame, runs: Sequence[Run]) -> pd.DataFrame:
    """Add to each point when its run started, and on which datasets."""
    started = {run.run_id: run.created_at for run in runs}
    datasets = {run.run_id: listed([dataset.name for dataset in run.spec.datasets]) for run in runs}
    return found.assign(
        started=pd.to_datetime(found["run_id"].map(started), utc=True, format="ISO8601"),
        datasets=found["run_id"].map(datasets),
    )


def _show_regressions(found: pd.DataFrame, capability: str | None) -> None:
    for _, row in standing_regressions(found).head(_REGRESSIONS_NAMED).iterrows():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            drop = (
                f"got worse. Its pass rate fell {points(-row['change'])} points from {row['previous_run']} to "
                f"{row['run_id']}, on {row['shared']:,.0f} shared tasks."
            )
            st.markdown(f":red-badge[Regression] **{md(row['model_name'])}** {md(drop)}", width="stretch")
            pages.link("compare", "See where", view="slices", capability=capability, **_pair(row))


def _show_figures(found: pd.DataFrame) -> None:
    figures_table(
        found.assign(started=found["started"].dt.strftime("%Y-%m-%d %H:%M")),
        "trend",
        started="Started (UTC)",
        run_id="Run",
        model_name="Model",
        datasets="Tasks",
        n="n",
        pass_rate="Pass rate",
        ci_low="From",
        ci_high="To",
        previous_run="Compared with",
        change="Change",
        regression="Regression",
    )


def _pair(row: pd.Series) -> dict[str, pages.Params]:
    model, runs = row["model_name"].removesuffix(SCRIPTED), [row["run_id"], row["previous_run"]]
    return {"a": f"{row['previous_run']}:{model}", "b": f"{row['run_id']}:{model}", "run": runs}


def _time_axis(found: pd.DataFrame) -> alt.X:
    """Return an axis that gives the runs' dates, or their names where a few runs were all made within a day."""
    runs = list(found.sort_values("position")["run_id"].unique())
    within_a_day = found["started"].max() - found["started"].min() <= pd.Timedelta(days=1)
    if not (within_a_day and 1 < len(runs) <= _MOST_RUNS_NAMED):
        return _date_axis(found["started"])
    axis = alt.Axis(title="Run, oldest first", labelAngle=0, labelLimit=900 // len(runs), grid=False)
    return alt.X("run_id:N", scale=alt.Scale(type="point", domain=runs), axis=axis)


def _date_axis(started: pd.Series) -> alt.X:
    """Return an axis whose labels are as exact as this span of time needs."""
    span = started.max() - started.min()
    if span < pd.Timedelta(minutes=10):
        written = "%-d %b %H:%M:%S"
    elif span < pd.Timedelta(days=6):
        written = "%-d %b %H:%M"
    else:
        written = "%-d %b %Y"
    axis = alt.Axis(title="Started (UTC)", format=written, tickCount=5, labelFlush=False, grid=False)
    return alt.X("started:T", scale=alt.Scale(type="utc", padding=30), axis=axis)


def _chart(found: pd.DataFrame, colours: dict[str, str]) -> Any:
    data = charts.marked(found).assign(when=found["started"].dt.strftime("%Y-%m-%d %H:%M UTC"))
    base = alt.Chart().encode(x=_time_axis(found))
    y, colour = alt.Y("pass_rate:Q", scale=alt.Scale(zero=False), **charts.rate_axis()), charts.by_model(colours, True)
    tooltip = [
        alt.Tooltip("model_name:N", title="Model"),
        alt.Tooltip("run_id:N", title="Run"),
        alt.Tooltip("when:N", title="Started"),
        alt.Tooltip("datasets:N", title="Tasks"),
        alt.Tooltip("pass_rate:Q", title="Pass rate", format=".1%"),
        alt.Tooltip("n:Q", title="Scored rows"),
    ]
    lines = base.mark_line().encode(y=y, color=colour, detail="line:N")
    dots = base.mark_circle(size=110, opacity=1, cursor="pointer").encode(y=y, color=colour, tooltip=tooltip)
    spread = base.mark_rule(strokeWidth=2, opacity=0.5).encode(y="ci_low:Q", y2="ci_high:Q", color=colour)
    rings = base.transform_filter("datum.regression").mark_point(size=520, color=FAIL, strokeWidth=2.5).encode(y=y)
    return alt.layer(lines, spread, rings, charts.pickable(dots), data=data)
