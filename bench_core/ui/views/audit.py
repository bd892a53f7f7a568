"""What the audit has shown so far, and how much more it needs."""

from typing import NamedTuple

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.compare.pairing import PAIRED, pair
from bench_core.analysis.compare.verdict import COMPARED
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import graded
from bench_core.analysis.trust.audit_order import audit_turns
from bench_core.analysis.trust.audit_progress import AuditLabels, audited_rows, estimate_from, in_whole_steps
from bench_core.analysis.trust.audited import audited_difference, labels_to_settle
from bench_core.analysis.trust.labels_needed import for_pass_rates, for_the_comparison, labels_needed
from bench_core.analysis.wording import counted, points
from bench_core.ui import charts
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent
from bench_core.ui.views.rows import open_rows

_STEP = 10


class _Difference(NamedTuple):
    """What the audit says of the difference between two models."""

    sentence: str
    more_labels: int | None
    """About how many more labels would settle it, or None if it is settled."""


def show_labels_needed(scope: Scope, shown: pd.Index | None = None) -> None:
    """Say how many more labels the audit needs. `shown` is the index of the row that is being labelled."""
    audited, turns = scope.figure(audited_rows), scope.figure(audit_turns)
    labels = in_whole_steps(audited, turns, _STEP)
    found = scope.figure(estimate_from, labels)
    if found.empty:
        return
    # Labels on the task that is shown are not counted yet. They would tell whose answer is still to come.
    same_task = [] if shown is None else turns.index[turns.isin(turns.reindex(shown))]
    so_far = audited["model_name"].drop(same_task, errors="ignore").value_counts()
    newer = so_far - audited["model_name"].loc[labels.index].value_counts()
    systems = len(scope.values("model_name"))
    sentence = for_pass_rates(labels_needed(found, {str(name): count for name, count in newer.items()}), systems)
    if systems == 2 and (difference := scope.figure(_difference, labels)):
        more = difference.more_labels
        if more is not None:
            more = max(more - (len(audited) - len(labels.index)), 1)
        sentence += f", and {for_the_comparison(more, len(turns) - len(audited))}"
    st.info(md(f"{sentence}."))


def show_estimate(scope: Scope) -> None:
    st.subheader("What the audit shows", anchor=False)
    audited = scope.figure(audited_rows)
    done = counted(len(audited), "row")
    st.caption(
        f"Reviewers have audited {done} so far. The figures below are updated after every {_STEP} labels.",
        help="If they changed with each label, you could tell whether you had agreed with the grader.",
    )
    labels = in_whole_steps(audited, scope.figure(audit_turns), _STEP)
    if len(scope.values("model_name")) == 2:
        difference = scope.figure(_difference, labels)
        if difference is None:
            st.info("These two models have no graded task in common, so they cannot be compared.")
        elif difference.sentence:
            (st.success if difference.more_labels is None else st.info)(md(difference.sentence))
    elif len(scope.values("model_name")) > 2:
        st.info("To settle which of two models is better with the fewest labels, choose those two under Models.")
    found = scope.figure(estimate_from, labels)
    if len(ready := found.dropna(subset="estimate")):
        if (row := _estimate_chart(scope, ready)) is not None:
            open_rows(model=row["model_name"], only="audited")
        st.caption("The dot and line: what reviewers would give if they read every row. The tick: the grader's rate.")
    shown = pd.DataFrame(
        {
            "Model": found["model_name"],
            "Grader": found["grader_rate"].map(percent),
            "Corrected": found["estimate"].map(percent).where(found["estimate"].notna(), "too few labels"),
            "95% interval": [interval(*ends) for ends in zip(found["ci_low"], found["ci_high"], strict=True)],
            "From labels alone": [interval(*e) for e in zip(found["labels_low"], found["labels_high"], strict=True)],
            "Audited": [f"{done:,} of {n:,}" for done, n in zip(found["audited"], found["n"], strict=True)],
            "Overturned": found["disagreements"],
        }
    )
    table(shown, "audit", download=lambda: found)


@reads(*COMPARED, *PAIRED)
def _difference(rows: pd.DataFrame, given: AuditLabels) -> _Difference | None:
    """Return what these labels say of two models, or None if the two have no graded task in common.

    It reads no standing verdict, as those move with every label.
    """
    rows = given.laid_over(rows)
    first, second = sorted(rows["model_name"].unique())
    pairs = pair(rows[rows["model_name"] == first], rows[rows["model_name"] == second])
    seen = pairs.change(*pairs.per_task(graded(pairs.first), graded(pairs.second))).iloc[0]
    if not seen["n"]:
        return None
    if (audit := audited_difference(pairs)) is None:
        labels = labels_to_settle(seen, rows["doubtful_task"].mean()) - int(rows["audit_passed"].count())
        return _Difference("", max(labels, _STEP))
    gap = f"{points(audit.difference, '+')} points ({points(audit.ci_low, '+')} to {points(audit.ci_high, '+')})"
    if audit.verdict != "inconclusive":
        return _Difference(f"Settled: {second} is {audit.verdict} than {first}, at {gap}. You can stop.", None)
    return _Difference(f"Not settled: {second} differs from {first} by {gap}.", audit.more_labels)


def _estimate_chart(scope: Scope, ready: pd.DataFrame) -> pd.Series | None:
    tooltip = [
        alt.Tooltip("estimate:Q", title="Corrected", format=".1%"),
        alt.Tooltip("grader_rate:Q", title="Grader", format=".1%"),
        alt.Tooltip("audited:Q", title="Audited"),
    ]
    base = alt.Chart(charts.marked(ready)).encode(
        y=charts.names_axis("model_name", ready["model_name"]), tooltip=tooltip
    )
    x, colour = (
        alt.X("estimate:Q", scale=alt.Scale(domain=[0, 1]), **charts.rate_axis()),
        charts.by_model(scope.colours),
    )
    points = base.mark_circle(size=140, opacity=1, cursor="pointer").encode(x=x, color=colour)
    spread = base.mark_rule(strokeWidth=3).encode(x="ci_low:Q", x2="ci_high:Q", color=colour)
    grader = base.mark_tick(color=charts.ink(), thickness=2, size=18).encode(x="grader_rate:Q")
    return charts.show(spread + grader + charts.pickable(points), ready, "estimate", charts.rows_height(len(ready)))
