"""Beyond one pass rate: what it costs, how long it takes, and whether it holds when asked again or differently."""

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.frontier import best_within_budget, frontier
from bench_core.analysis.ranking.repeats import pass_at_k_of_repeated_tasks
from bench_core.analysis.ranking.robustness import robustness
from bench_core.ui import charts, url
from bench_core.ui.data import Scope
from bench_core.ui.tables import CHANGE_HEADINGS, figures_table, table
from bench_core.ui.text import interval, md, percent
from bench_core.ui.views.rows import open_rows

_AXES = {
    "latency": ("p95_latency_ms", "Latency, 95th percentile (ms)", ",.0f"),
    "cost": ("cost_per_task", "Cost per task (US dollars)", "$.2~r"),
}


def show_frontier(scope: Scope) -> None:
    systems = scope.figure(frontier)
    budget = url.amount("Latency budget (ms, 95th percentile)", "budget", placeholder="None", width=280)
    if budget and (best := best_within_budget(systems, budget)) is not None:
        rate = f"{percent(best['pass_rate'])} ({interval(best['ci_low'], best['ci_high'])}, n = {best['n']:,})"
        st.success(f"Best within {budget:,} ms: **{md(best['model_name'])}**, at {rate}.")
    elif budget:
        st.warning(f"No model with a known latency stays within {budget:,} ms.")
    grid = st.grid(2, min_column_width=380)
    for name in _AXES:
        with grid.container():
            _show_axis(scope, systems, name, budget if name == "latency" else None)
    st.caption("The line joins the frontier: models that no other beats on both counts.")
    for row in systems.dropna(subset="unranked").itertuples():
        st.caption(md(f"{row.model_name} is left out: {row.unranked}"))
    shown = pd.DataFrame(
        {
            "Model": systems["model_name"],
            "Pass rate": systems["pass_rate"].map(percent),
            "n": systems["n"],
            "Median latency (ms)": systems["median_latency_ms"].round(),
            "Mean latency (ms)": systems["avg_latency_ms"].round(),
            "95th percentile (ms)": systems["p95_latency_ms"].round(),
            "Cost per task": ["unknown" if pd.isna(cost) else f"${cost:.6f}" for cost in systems["cost_per_task"]],
        }
    )
    table(shown, "frontier", download=lambda: systems)


def _show_axis(scope: Scope, systems: pd.DataFrame, name: str, budget: float | None) -> None:
    column, title, form = _AXES[name]
    systems = systems[systems["unranked"].isna()]
    known = systems.dropna(subset=[column, "pass_rate"])
    if known.empty:
        hint = " Give a model a `price` in its config." if name == "cost" else ""
        st.info(f"No model's {name} is known.{hint}")
        return
    base = alt.Chart(charts.marked(known))
    x = alt.X(f"{column}:Q", title=title, axis=alt.Axis(format=form, tickCount=5))
    y = alt.Y("pass_rate:Q", scale=alt.Scale(zero=False), **charts.rate_axis())
    colour = charts.by_model({model: scope.colours[model] for model in known["model_name"]}, legend=True)
    tooltip = [
        alt.Tooltip("model_name:N", title="Model"),
        alt.Tooltip("pass_rate:Q", title="Pass rate", format=".1%"),
        alt.Tooltip("n:Q", title="Scored rows"),
        alt.Tooltip(f"{column}:Q", title=title, format=form),
    ]
    edge = base.transform_filter(f"datum.on_{name}_frontier").mark_line(color=charts.ink(), strokeWidth=1)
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
        st.info("These runs have no variants. This needs a run with distractors, rewording or shuffled options.")
        return
    changes = changes.assign(label=changes["variant"] + ": " + changes["model_name"])
    if (
        row := charts.difference_chart(changes, "label", "robustness", "Change from the original, in points")
    ) is not None:
        open_rows(model=row["model_name"], variant=row["variant"])
    figures_table(
        changes,
        "robustness",
        model_name="Model",
        variant="Variant",
        n="Pairs",
        original_rate="Original",
        variant_rate="Varied",
        **CHANGE_HEADINGS,
    )


def _show_repeats(scope: Scope) -> None:
    curve = scope.figure(pass_at_k_of_repeated_tasks)
    if curve.empty:
        st.info("Each task was asked once. pass@k and pass^k need a run with repeats.")
        return
    grid = st.grid(2, min_column_width=380)
    colour = charts.by_model({model: scope.colours[model] for model in curve["model_name"]}, legend=True)
    for column, ends, title in (
        ("pass_hat_k", "hat", "pass^k: all k attempts pass"),
        ("pass_at_k", "at", "pass@k: any of k attempts passes"),
    ):
        base = alt.Chart(charts.marked(curve)).encode(x=alt.X("k:O", axis=alt.Axis(labelAngle=0)), color=colour)
        y = alt.Y(f"{column}:Q", scale=alt.Scale(domain=[0, 1]), **charts.rate_axis(title))
        band = base.mark_area(opacity=0.12).encode(y=f"{ends}_low:Q", y2=f"{ends}_high:Q")
        tooltip = [alt.Tooltip("model_name:N", title="Model"), "k:O", alt.Tooltip(f"{column}:Q", format=".1%"), "n:Q"]
        points = base.mark_circle(size=90, opacity=1, cursor="pointer").encode(y=y, tooltip=tooltip)
        with grid.container():
            chart = band + base.mark_line().encode(y=y) + charts.pickable(points)
            if (row := charts.show(chart, curve, column, 330 + 16 * curve["model_name"].nunique())) is not None:
                open_rows(model=row["model_name"], flag="unstable")
    st.caption("Over the tasks that were asked more than once. A point leads to the rows that wavered.")
    shown = {"Model": curve["model_name"], "k": curve["k"], "Tasks": curve["n"]}
    for name, column, ends in (("pass^k", "pass_hat_k", "hat"), ("pass@k", "pass_at_k", "at")):
        rates = zip(curve[column], curve[f"{ends}_low"], curve[f"{ends}_high"], strict=True)
        shown[name] = [f"{percent(rate)} ({interval(low, high)})" for rate, low, high in rates]
    table(pd.DataFrame(shown), "repeats", download=lambda: curve)
