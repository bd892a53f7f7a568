"""What is the true score? People's verdicts, one row at a time, and the pass rate that they imply."""

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.audit import FEWEST_LABELS, audit_estimate
from bench_core.analysis.audit_order import audit_queue, in_audit_order
from bench_core.analysis.queues import close_calls, review_queue
from bench_core.analysis.thresholds import with_threshold
from bench_core.analysis.wording import counted
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope, records, row_keys
from bench_core.ui.drilldown.answer import show_output, show_verdict_line
from bench_core.ui.drilldown.question import show_question
from bench_core.ui.drilldown.timeline import show_timeline
from bench_core.ui.drilldown.verdict_form import judge_button, verdict_form
from bench_core.ui.tables import table
from bench_core.ui.text import interval, percent
from bench_core.ui.views.rows import open_rows

QUEUES = {"audit": "Blind audit", "doubtful": "Least certain", "close": "Close calls"}
_LOOK_AHEAD = 200
_FOR_THE_JUDGE = 20


def show_next_row(scope: Scope, queue: str) -> None:
    blind = queue == "audit"
    st.caption(
        "Random rows, without the model's name or the grader's verdict. These correct the pass rate as a whole."
        if blind
        else "Rows picked by score. Your verdict replaces the grader's on that row, and stays out of the estimate."
    )
    rows = _queue(scope, queue)
    # Passing over hard rows would bias the audit, so it has no way to skip.
    skipped = 0 if blind else int(url.number("skip", 0, 0, _LOOK_AHEAD))
    if len(rows) <= skipped:
        st.success("Nothing is left in this queue.")
        return
    row = rows.iloc[[skipped]]
    (record,) = records(row)
    with st.container(border=True):
        verdict_form(record.key, "audit" if blind else "picked", shortcuts=True, skip=None if blind else skipped + 1)
        asked, answered = st.columns(2)
        with asked:
            show_question(record.task, record.response)
        with answered:
            if blind:
                st.markdown("**Output**")
            else:
                show_verdict_line(row.iloc[0]["model_name"], record, row.iloc[0]["passed"])
            show_output(record, reason=not blind)
            show_timeline(record, blind=blind)
    if not blind:
        with st.container(horizontal=True, vertical_alignment="center"):
            batch = row_keys(rows.iloc[skipped : skipped + _FOR_THE_JUDGE])
            judge_button(f"Send {counted(len(batch), 'row')} to the judge", batch)
            pages.link("task", "Open the task", task=row.iloc[0]["task_hash"], model=row.iloc[0]["model_name"])


def _queue(scope: Scope, queue: str) -> pd.DataFrame:
    if queue == "doubtful":
        return scope.figure(review_queue, _LOOK_AHEAD)
    if queue == "close":
        moved = scope.derive(with_threshold, url.number("threshold", 0.5, 0, 1)) if url.get("threshold") else scope
        return scope.rows.loc[moved.figure(close_calls, url.number("band", 0.15, 0, 0.5), _LOOK_AHEAD).index]
    return scope.rows.loc[scope.figure(audit_queue, 1).index]


def show_estimate(scope: Scope) -> None:
    st.subheader("The corrected pass rate", anchor=False)
    found = scope.derive(in_audit_order).figure(audit_estimate)
    ready = found.dropna(subset="estimate")
    if ready.empty:
        done = int(found["audited"].sum())
        st.info(
            f"{counted(done, 'row')} audited so far. A model's corrected rate appears at {FEWEST_LABELS}, "
            "and narrows with each row after that."
        )
        return
    row = _estimate_chart(scope, ready)
    st.caption("The dot and line: what reviewers would give if they read every row. The tick: the grader's own rate.")
    shown = pd.DataFrame(
        {
            "Model": found["model_name"],
            "Grader": found["grader_rate"].map(percent),
            "Corrected": found["estimate"].map(percent),
            "95% interval": [interval(*ends) for ends in zip(found["ci_low"], found["ci_high"], strict=True)],
            "From labels alone": [interval(*e) for e in zip(found["labels_low"], found["labels_high"], strict=True)],
            "Audited": [f"{done:,} of {n:,}" for done, n in zip(found["audited"], found["n"], strict=True)],
            "Overturned": found["disagreements"],
        }
    )
    table(shown, "audit", download=lambda: found)
    if row is not None:
        open_rows(model=row["model_name"], only="audited")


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
