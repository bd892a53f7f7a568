"""Beyond one pass rate: what it costs, how long it takes, and whether it holds when asked again or differently."""

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import optional
from bench_core.analysis.expenses import duration, per_thousand
from bench_core.analysis.ranking.findings import expense_findings, repeats_finding, variants_finding
from bench_core.analysis.ranking.frontier import best_within_budget, frontier
from bench_core.analysis.ranking.repeats import pass_at_k_of_repeated_tasks
from bench_core.analysis.ranking.robustness import robustness
from bench_core.ui import charts, url
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent
from bench_core.ui.views.changes import COLOUR_KEY, change_columns
from bench_core.ui.views.rows import open_rows

_AXES = {
    "time": ("seconds", "on_latency_frontier", "Seconds within which 19 in 20 answers arrive", ",.3~r"),
    "cost": ("dollars", "on_cost_frontier", "Cost of 1,000 answers", "$,.3~r"),
}
_LONGEST_WAIT = 100_000


def show_frontier(scope: Scope) -> None:
    systems = scope.figure(frontier)
    headline, *more = expense_findings(systems) or ["No ranked model has a known price or time."]
    st.markdown(f"**{md(headline)}** {md(' '.join(more))}")
    label = "Longest wait you accept for 19 in 20 answers, in seconds"
    wait = url.decimal(label, "budget", _LONGEST_WAIT, scale=1000, placeholder="No limit", width=400)
    if wait and (best := best_within_budget(systems, 1000 * wait)) is not None:
        rate = f"{percent(best['pass_rate'])} (95% interval {interval(best['ci_low'], best['ci_high'])})"
        st.success(f"The best model that answers within {wait:g} s is **{md(best['model_name'])}**, at {rate}.")
    elif wait:
        st.warning(f"No model with a known time answers within {wait:g} s.")
    drawn = systems.assign(seconds=systems["p95_latency_ms"] / 1000, dollars=1000 * systems["cost_per_task"])
    grid = st.grid(2, min_column_width=380)
    for name in _AXES:
        with grid.container():
            _show_axis(scope, drawn, name, wait if name == "time" else None)
    st.caption(
        "Higher and further left is better. The times drawn are those of slow answers, and not of typical ones.",
        help="The thin line joins the models that no other beats on both counts.",
    )
    for row in systems.dropna(subset="unranked").itertuples():
        st.caption(md(f"{row.model_name} is left out: {row.unranked}"))
    shown = pd.DataFrame(
        {
            "Model": systems["model_name"],
            "Pass rate": systems["pass_rate"].map(percent),
            "Scored results": systems["n"],
            "Typical time": [duration(optional(each)) for each in systems["median_latency_ms"]],
            "Mean time": [duration(optional(each)) for each in systems["avg_latency_ms"]],
            "19 in 20 arrive within": [duration(optional(each)) for each in systems["p95_latency_ms"]],
            "Cost of 1,000 answers": [per_thousand(optional(each)) for each in systems["cost_per_task"]],
        }
    )
    table(shown, "frontier", download=lambda: systems)


def _show_axis(scope: Scope, systems: pd.DataFrame, name: str, budget: float | None) -> None:
    column, on_the_frontier, title, form = _AXES[name]
    systems = systems[systems["unranked"].isna()]
    known = systems.dropna(subset=[column, "pass_rate"])
    if known.empty:
        hint = " Give a model a `price` in its config." if name == "cost" else ""
        st.info(f"No model's {name} is known.{hint}")
        return
    base = alt.Chart(charts.marked(known))
    x = alt.X(f"{column}:Q", title=title, axis=alt.Axis(format=form, tickCount=5))
    both_charts = alt.Scale(domain=[systems["ci_low"].min(), systems["ci_high"].max()], nice=True)
    y = alt.Y("pass_rate:Q", scale=both_charts, **charts.rate_axis())
    colour = charts.by_model({model: scope.colours[model] for model in known["model_name"]}, legend=True)
    tooltip = [
        alt.Tooltip("model_name:N", title="Model"),
        alt.Tooltip("pass_rate:Q", title="Pass rate", format=".1%"),
        alt.Tooltip("n:Q", title="Scored rows"),
        alt.Tooltip(f"{column}:Q", title=title, format=form),
    ]
    edge = base.transform_filter(f"datum.{on_the_frontier}").mark_line(color=charts.ink(), strokeWidth=1)
    spread = base.mark_rule(strokeWidth=2).encode(x=x, y="ci_low:Q", y2="ci_high:Q", color=colour)
    points = base.mark_circle(size=150, opacity=1, cursor="pointer").encode(x=x, y=y, color=colour, tooltip=tooltip)
    chart = edge.encode(x=x, y=y) + spread + charts.pickable(points)
    chart = chart + charts.rule(x=budget) if budget else chart
    if (row := charts.show(chart, known, f"frontier.{name}", 330 + 16 * len(systems))) is not None:
        open_rows(model=row["model_name"], ranked="overall")
    if unknown := len(systems) - len(known):
        st.caption(f"Not shown: {unknown} of {len(systems)} models, whose {name} is unknown.")


def show_stability(scope: Scope) -> None:
    st.subheader("Asked again", anchor=False)
    _show_repeats(scope)
    st.subheader("Asked differently", anchor=False)
    changes = scope.figure(robustness)
    if changes.empty:
        st.info("Each task was asked in one way. This needs a run with distractors, rewording or shuffled options.")
        return
    st.markdown(f"**{md(variants_finding(changes))}**")
    changes = changes.assign(label=changes["variant"] + ": " + changes["model_name"])
    if (
        row := charts.difference_chart(changes, "label", "robustness", "Change from the original, in points")
    ) is not None:
        open_rows(model=row["model_name"], variant=row["variant"])
    st.caption(COLOUR_KEY)
    names = changes[["model_name", "variant"]].set_axis(["Model", "Variant"], axis="columns")
    shown = names.join(change_columns(changes, original_rate="Original", variant_rate="Varied"))
    table(shown, "robustness", download=lambda: changes)


def _show_repeats(scope: Scope) -> None:
    curve = scope.figure(pass_at_k_of_repeated_tasks)
    repeated = curve[curve["k"] > 1]
    if repeated.empty:
        st.info("No task has more than one scored answer. To see how consistent a model is, use a run with repeats.")
        return
    st.markdown(f"**{md(repeats_finding(curve))}**")
    grid = st.grid(2, min_column_width=380)
    colour = charts.by_model({model: scope.colours[model] for model in curve["model_name"]}, legend=True)
    for column, ends, title in (
        ("pass_hat_k", "hat", "Tasks passed every time"),
        ("pass_at_k", "at", "Tasks passed at least once"),
    ):
        base = alt.Chart(charts.marked(curve)).encode(
            x=alt.X("k:O", title="Number of tries", axis=alt.Axis(labelAngle=0)), color=colour
        )
        y = alt.Y(f"{column}:Q", scale=alt.Scale(domain=[0, 1]), **charts.rate_axis(title))
        band = base.mark_area(opacity=0.12).encode(y=f"{ends}_low:Q", y2=f"{ends}_high:Q")
        tooltip = [
            alt.Tooltip("model_name:N", title="Model"),
            alt.Tooltip("k:O", title="Tries"),
            alt.Tooltip(f"{column}:Q", title=title, format=".1%"),
            alt.Tooltip("n:Q", title="Tasks"),
        ]
        points = base.mark_circle(size=90, opacity=1, cursor="pointer").encode(y=y, tooltip=tooltip)
        with grid.container():
            chart = band + base.mark_line().encode(y=y) + charts.pickable(points)
            if (row := charts.show(chart, curve, column, 330 + 16 * curve["model_name"].nunique())) is not None:
                open_rows(model=row["model_name"], flag="unstable")
    st.caption(
        "Click a dot to see the answers that changed between tries. The shading and the brackets are 95% intervals.",
        help="These figures are also known as pass^k and pass@k. They cover the tasks that were asked more than once.",
    )
    shown = {"Model": repeated["model_name"], "Tries": repeated["k"], "Tasks": repeated["n"]}
    for name, column, ends in (("Passed every time", "pass_hat_k", "hat"), ("Passed at least once", "pass_at_k", "at")):
        rates = zip(repeated[column], repeated[f"{ends}_low"], repeated[f"{ends}_high"], strict=True)
        shown[name] = [f"{percent(rate)} ({interval(low, high)})" for rate, low, high in rates]
    table(pd.DataFrame(shown), "repeats", download=lambda: curve)
