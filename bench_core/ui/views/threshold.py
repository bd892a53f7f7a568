"""Which calls are close, and would another threshold change the answer?"""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.leaderboard import standings
from bench_core.analysis.trust.queues import close_calls, count_close_calls
from bench_core.analysis.trust.thresholds import count_fixed, score_histogram, threshold_curve, usual_threshold
from bench_core.analysis.wording import counted, listed
from bench_core.palette import ACCENT, FAIL, PASS
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope
from bench_core.ui.filters import carried
from bench_core.ui.tables import relabelled, results_table, table
from bench_core.ui.text import interval, md, percent, signed
from bench_core.ui.views.rows import open_rows

_QUEUE = 50
_CLOSE_OR_UNSURE = (
    "These close calls are the answers whose verdict a slightly different threshold would change. The unsure answers "
    "on Leaderboard are another count: all the verdicts that the grader had to guess, whatever their score."
)


def choose_threshold(scope: Scope) -> tuple[float, float]:
    """Ask for the threshold to try and the band around it. Neither changes anything in the store."""
    used = scope.figure(usual_threshold)
    if used is None:
        st.info("Rules decided every verdict here, so no threshold can move any of them.")
        st.stop()
    with st.container(horizontal=True, gap="medium"):
        threshold = url.slider(
            "Threshold to try (a preview, which changes no result)",
            "threshold",
            used,
            0.0,
            1.0,
            0.01,
            help=f"The runs used {used:g}.",
        )
        usual_band = scope.runs[0].config["near_threshold_band"]
        band = url.slider(
            "How near to the threshold a score must be to count as close", "band", usual_band, 0.0, 0.5, 0.01
        )
    return threshold, band


def show_finding(scope: Scope, moved: Scope, threshold: float, band: float) -> None:
    close = moved.figure(count_close_calls, band)
    sentences = [
        f"**{counted(close, 'answer') if close else 'No answer'} only just passed or failed.**",
        f"The grader gives a score from 0 to 1, and passes an answer that reaches the threshold of {threshold:g}.",
        md(_who_leads(scope.figure(threshold_curve))),
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(" ".join(sentences), width="stretch", help=_CLOSE_OR_UNSURE)
        if close and moved.check is None:  # A reviewer's verdict is on the whole result.
            pages.link("review", "Review them", view="close", **carried("capability", "threshold", "band"))


def _who_leads(curve: pd.DataFrame) -> str:
    """Say whether the threshold decides which model has the highest pass rate. One model alone gets no sentence."""
    lowest_places = curve.groupby("model_name", observed=True)["position"].max().dropna()
    if len(lowest_places) < 2:
        return ""
    if leaders := list(lowest_places.index[lowest_places == 1]):
        return f"No threshold on the chart puts another model ahead of {listed(leaders)}."
    return "Which model has the highest pass rate depends on the threshold."


def show_scores(scope: Scope, threshold: float, band: float) -> None:
    grid = st.grid(2, min_column_width=380)
    with grid.container():
        _show_histogram(scope, threshold, band)
    with grid.container():
        _show_curve(scope, threshold)
    if fixed := scope.figure(count_fixed):
        st.caption(
            f"Whatever the threshold, the result stays the same for {fixed:,} of the {len(scope.index):,} answers, "
            "because an exact rule, the judge or a reviewer decided them, or they are unscored."
        )


def _show_histogram(scope: Scope, threshold: float, band: float) -> None:
    bins = scope.figure(score_histogram).groupby(["low", "high"], as_index=False)[["movable"]].sum()
    bins = bins[bins["movable"] > 0]
    spec = charts.given(charts.kept(_histogram, bins), tried=threshold, within=band)
    if (row := charts.show(spec, bins, "histogram", 320)) is not None:
        open_rows(
            ranges=[("score", row["low"], row["high"] if row["high"] == 1 else row["high"] - 1e-9)], only="movable"
        )


def _histogram(bins: pd.DataFrame) -> Any:
    x = alt.X("low:Q", title="Score (red fails, green passes)", scale=alt.Scale(domain=[0, 1]))
    # Most rows sit at the ends; a linear scale would hide the few that this page is about.
    y = alt.Y(
        "movable:Q",
        title="Answers (small counts are enlarged)",
        scale=alt.Scale(type="sqrt"),
        axis=alt.Axis(tickCount=4),
    )
    tooltip = [
        alt.Tooltip("low:Q", title="From"),
        alt.Tooltip("high:Q", title="To"),
        alt.Tooltip("movable:Q", title="Rows"),
    ]
    bars = alt.Chart(charts.marked(bins).assign(base=0)).mark_bar(opacity=0.8, xOffset=1, cursor="pointer")
    bars = bars.transform_calculate(side=f"(datum.low + datum.high) / 2 >= tried ? '{PASS}' : '{FAIL}'")
    bars = bars.encode(x=x, x2="high:Q", y=y, y2="base:Q", color=alt.Color("side:N", scale=None), tooltip=tooltip)
    shade = alt.Chart(pd.DataFrame({"one": [1]})).mark_rect(color=ACCENT, opacity=0.12).encode(x=x, x2="high:Q")
    shade = shade.transform_calculate(low="max(0, tried - within)", high="min(1, tried + within)")
    return shade + charts.pickable(bars) + charts.rule(x="tried")


def _show_curve(scope: Scope, threshold: float) -> None:
    curve = scope.figure(threshold_curve)
    spec = charts.given(charts.kept(_curves, curve, scope.colours), tried=threshold)
    if (row := charts.show(spec, curve, "curve", 320)) is not None:
        low, high = sorted([row["threshold"], threshold])
        open_rows(ranges=[("score", low, high)], model=row["model_name"], only="movable")


def _curves(curve: pd.DataFrame, colours: dict[str, str]) -> Any:
    base = alt.Chart(charts.marked(curve)).encode(
        x=alt.X("threshold:Q", title="Threshold"),
        y=alt.Y("pass_rate:Q", scale=alt.Scale(zero=False), **charts.rate_axis()),
        color=charts.by_model(colours, legend=len(colours) <= 6),
        tooltip=[
            alt.Tooltip("model_name:N", title="Model"),
            alt.Tooltip("threshold:Q", title="Threshold"),
            alt.Tooltip("pass_rate:Q", title="Pass rate", format=".1%"),
            alt.Tooltip("n:Q", title="Scored rows"),
        ],
    )
    points = charts.pickable(base.mark_circle(size=35, opacity=1, cursor="pointer"))
    return base.mark_line() + points + charts.rule(x="tried")


def show_ranks(scope: Scope, moved: Scope, threshold: float) -> None:
    st.subheader(f"Ranks at {threshold:g}", anchor=False)
    now, then = moved.figure(standings), scope.figure(standings).set_index("model_name")
    then = then.loc[list(now["model_name"])].reset_index()
    moves = [
        f"{name} from {old} to {new}"
        for name, old, new in zip(now["model_name"], then["rank"], now["rank"], strict=True)
        if str(old) != str(new)
    ]
    if moves:
        who = f"This threshold changes the rank of {listed(moves)}."
    elif now["pass_rate"].reset_index(drop=True).equals(then["pass_rate"]):
        who = "These are the run's own pass rates and ranks. Move the threshold above to see whether they change."
    else:
        who = "No model changes its rank at this threshold."
    st.markdown(md(who) + (" Models that cannot be told apart share a rank." if not now["rank"].is_unique else ""))
    shown = pd.DataFrame(
        {
            "Rank": now["rank"],
            "As run": then["rank"],
            "Model": now["model_name"],
            "Pass rate": now["pass_rate"].map(percent),
            "95% interval": [interval(*ends) for ends in zip(now["ci_low"], now["ci_high"], strict=True)],
            "n": now["n"],
            "Change (points)": (now["pass_rate"] - then["pass_rate"]).map(signed),
        }
    )
    table(
        shown,
        "ranks_at_threshold",
        columns=relabelled({"Rank": "Rank at this threshold", "As run": "Rank in the run", "n": "Answers"}),
    )


def show_queue(moved: Scope, band: float) -> None:
    st.subheader("Close calls", anchor=False)
    if not moved.figure(count_close_calls, band):
        st.info("No score is that near to the threshold. Move the second slider to the right to see the nearest.")
        return
    st.markdown("These answers only just passed or failed. Those that could reorder the models come first.")
    queue = moved.figure(close_calls, band, _QUEUE)
    flips = {"Such verdicts that must change for a tie": queue["flips_to_tie"].to_numpy()}
    results_table(queue, "close_calls", suspects=moved.suspects(), **flips)
