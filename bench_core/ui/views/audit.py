"""What the audit has shown so far, and how much more it needs."""

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.compare.pairing import PAIRED, pair
from bench_core.analysis.compare.verdict import COMPARED
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import graded
from bench_core.analysis.trust.audit import FEWEST_LABELS
from bench_core.analysis.trust.audit_order import audit_turns
from bench_core.analysis.trust.audit_progress import AuditLabels, audited_rows, estimate_from, in_whole_steps
from bench_core.analysis.trust.audited import audited_difference, labels_to_settle
from bench_core.analysis.wording import counted, points
from bench_core.ui import charts
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent
from bench_core.ui.views.rows import open_rows

_STEP = 10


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
        settled, sentence = scope.figure(_difference, labels)
        (st.success if settled else st.info)(md(sentence))
    elif len(scope.values("model_name")) > 2:
        st.info("To settle which of two systems is better with the fewest labels, choose those two under Systems.")
    found = scope.figure(estimate_from, labels)
    if len(ready := found.dropna(subset="estimate")):
        if (row := _estimate_chart(scope, ready)) is not None:
            open_rows(model=row["model_name"], only="audited")
        st.caption("The dot and line: what reviewers would give if they read every row. The tick: the grader's rate.")
    lacking = (FEWEST_LABELS - found["audited"]).clip(lower=1).map("needs {} more".format)
    shown = pd.DataFrame(
        {
            "Model": found["model_name"],
            "Grader": found["grader_rate"].map(percent),
            "Corrected": found["estimate"].map(percent).where(found["estimate"].notna(), lacking),
            "95% interval": [interval(*ends) for ends in zip(found["ci_low"], found["ci_high"], strict=True)],
            "From labels alone": [interval(*e) for e in zip(found["labels_low"], found["labels_high"], strict=True)],
            "Audited": [f"{done:,} of {n:,}" for done, n in zip(found["audited"], found["n"], strict=True)],
            "Overturned": found["disagreements"],
        }
    )
    table(shown, "audit", download=lambda: found)


@reads(*COMPARED, *PAIRED)
def _difference(rows: pd.DataFrame, given: AuditLabels) -> tuple[bool, str]:
    """Return whether the audit has settled the difference between two models, and a sentence that says so.

    It reads no standing verdict, as those move with every label.
    """
    rows = given.laid_over(rows)
    first, second = sorted(rows["model_name"].unique())
    pairs = pair(rows[rows["model_name"] == first], rows[rows["model_name"] == second])
    seen = pairs.change(*pairs.per_task(graded(pairs.first), graded(pairs.second))).iloc[0]
    if not seen["n"]:
        return False, f"{first} and {second} have no graded task in common."
    if (audit := audited_difference(pairs)) is None:
        labels = labels_to_settle(seen, rows["doubtful_task"].mean()) - int(rows["audit_passed"].count())
        return False, f"About {counted(max(labels, _STEP), 'more label')} should settle {second} against {first}."
    gap = f"{points(audit.difference, '+')} points ({points(audit.ci_low, '+')} to {points(audit.ci_high, '+')})"
    if audit.verdict != "inconclusive":
        return True, f"Settled: {second} is {audit.verdict} than {first}, at {gap}. You can stop."
    more = f"About {counted(audit.more_labels, 'more label')} would settle it" if audit.more_labels else "It is a tie"
    return False, f"{second} against {first}: {gap}. {more}."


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
