"""What is the true score? People's verdicts, one row at a time or through a spreadsheet."""

import tempfile
from functools import partial
from pathlib import Path
from typing import cast

import pandas as pd
import streamlit as st

from bench_core.analysis.trust.audit_order import audit_turns, first_to_audit
from bench_core.analysis.trust.queues import close_calls, review_queue
from bench_core.analysis.trust.reviewers import disputed, reviewers_agreement, reviewers_wanted
from bench_core.analysis.wording import counted
from bench_core.checks.criteria import criteria
from bench_core.review.labels import labels_of, subject_of
from bench_core.review.sheets import MOST_ROWS, audit_sheet, sheet_bytes
from bench_core.schema import Verdict
from bench_core.schema.verdicts import Queue
from bench_core.store.results import Record, RowKey
from bench_core.ui import access, actions, jobs, pages, url
from bench_core.ui.data import Scope, engine, records, row_keys, store
from bench_core.ui.desk import desk_for
from bench_core.ui.drilldown.answer import show_output, show_verdict_line
from bench_core.ui.drilldown.question import show_question
from bench_core.ui.drilldown.timeline import show_timeline
from bench_core.ui.drilldown.verdict_bar import reviewer
from bench_core.ui.drilldown.verdict_form import judge_button, verdict_form
from bench_core.ui.filters import carried
from bench_core.ui.tables import to_task
from bench_core.ui.text import block, errors_as_messages, md, verdict_word
from bench_core.ui.views.audit import show_labels_needed

VIEWS = {
    "audit": "Blind audit",
    "doubtful": "Least certain",
    "close": "Close calls",
    "disputed": "Disagreements",
    "sheet": "Spreadsheet",
}
_ONE_ANSWER = "Your verdict replaces the grader's on that answer alone, and does not count towards the blind audit."
_ABOUT = {
    "audit": (
        "Start here. Read the answer below, and press Pass or Fail. Your verdict is called a label. The answers are "
        "drawn at random, without the model's name or the grader's verdict, so your labels correct the whole score. "
        "The more you give, the firmer that correction is."
    ),
    "doubtful": f"These are the answers that the grader is most likely to have got wrong. {_ONE_ANSWER}",
    "close": f"These answers only just passed or failed. {_ONE_ANSWER}",
    "disputed": "Reviewers gave these answers different verdicts. Yours settles the answer, in the audit too.",
}
_LOOK_AHEAD = 200
_FOR_THE_JUDGE = 20


def choose_systems(scope: Scope) -> Scope:
    labels = {system: label for label, system in scope.systems.items()}
    with st.container(horizontal=True):
        chosen = url.several(
            "Models", "system", list(labels), format_func=labels.get, placeholder="All models", select_all=False
        )
        about = "A second reviewer gets this share of the audit's answers too, which shows how far reviewers agree."
        url.slider("Share to review twice", "overlap", 0.1, 0.0, 1.0, 0.05, format="percent", help=about, width=220)
    return scope.among("model_name", (labels[system] for system in chosen)) if chosen else scope


def show_next_row(scope: Scope, queue: str) -> None:
    blind, run_ids = queue == "audit", [run.run_id for run in scope.runs]
    labels = labels_of(engine().labelled(scope.runs), scope.check)
    st.caption(" ".join(filter(None, [_ABOUT[queue], reviewers_agreement(labels.values())])))

    def places_left(row: RowKey) -> int:
        if not blind:
            return 1
        audited_by = {label.author for label in labels.get(row, []) if label.is_blind}
        if reviewer() in audited_by:
            return 0
        return reviewers_wanted(row, url.number("overlap", 0.1, 0, 1)) - len(audited_by)

    waiting = _queue(scope, queue, labels)
    desk = desk_for(queue, run_ids, scope.values("model_name"), carried())
    key = desk.take(row_keys(waiting), places_left)
    row = _rows_of(scope, [key] if key else [])
    if blind:
        show_labels_needed(scope, row.index)
    with st.container(border=True):
        bar, subject = st.container(), None
        if row.empty:
            desk.current = None
            st.success("Nothing is left in this queue.")
        else:
            (record,) = records(row)
            subject = subject_of(record, scope.check)
            _show_row(scope, row, record, blind)
        with bar:  # It is drawn last, so that it takes no verdict before the row is on screen.
            verdict_form(subject, cast(Queue, queue), labels, then=desk.after)
    if queue in ("doubtful", "close"):
        jobs.show_jobs("review", run_ids, ["judge"])
        if len(row):
            with st.container(horizontal=True, vertical_alignment="center"):
                batch = row_keys(waiting.head(_FOR_THE_JUDGE))
                judge_button(f"Send {counted(len(batch), 'row')} to the judge", batch, "review")
                pages.link("task", "Open the task", **to_task(row.iloc[0]))


def _show_row(scope: Scope, row: pd.DataFrame, record: Record, blind: bool) -> None:
    run = next(run for run in scope.runs if run.run_id == record.run_id)
    asked, answered = st.columns(2)
    with asked:
        for name, each in criteria(run.config).items():
            if scope.check in (None, name) and each.check.get("value"):
                st.markdown(f"**Criterion: {md(name)}**")
                block(str(each.check["value"]))
        show_question(record.task, record.response)
    with answered:
        if blind:
            st.markdown("**Output**")
        else:
            show_verdict_line(row.iloc[0]["model_name"], record, row.iloc[0]["passed"], scope.check)
        show_output(record, reason=not blind, check=scope.check)
        if any(f"[{chunk.document_id}]" in record.response.text for chunk in record.task.context):
            st.caption("A name in square brackets cites one of the passages under Context.")
        if not blind:
            for label in record.labels_on(scope.check):
                st.text(f"{label.author}: {verdict_word(label.passed)}. {label.reason}".strip())
        show_timeline(record, blind=blind)


def _queue(scope: Scope, queue: str, labels: dict[RowKey, list[Verdict]]) -> pd.DataFrame:
    if queue == "doubtful":
        return scope.figure(review_queue, _LOOK_AHEAD)
    if queue == "close":
        moved = scope.narrowed(threshold=url.number("threshold", 0.5, 0, 1)) if url.get("threshold") else scope
        return scope.rows(index=moved.figure(close_calls, url.number("band", 0.15, 0, 0.5), _LOOK_AHEAD).index)
    if queue == "disputed":
        return _rows_of(scope, disputed(labels))
    return first_to_audit(scope.figure(audit_turns), len(labels) + _LOOK_AHEAD, lambda index: scope.rows(index=index))


def _rows_of(scope: Scope, keys: list[RowKey]) -> pd.DataFrame:
    near, wanted = scope.among("task_id", (task_id for _, _, task_id, _ in keys)).rows(), set(keys)
    return near.loc[[key in wanted for key in row_keys(near)]]


def show_sheets(scope: Scope) -> None:
    st.caption(
        "The blind audit, for people who would rather work in Excel. They write pass or fail, from the top down."
    )
    if len(scope.runs) > 1:
        st.info("A sheet is of one run. Choose one under Runs.")
        return
    show_labels_needed(scope)
    run_id, models = scope.runs[0].run_id, tuple(scope.values("stored_model"))
    with st.container(horizontal=True, vertical_alignment="bottom"), errors_as_messages(as_news=True):
        size = st.number_input("Answers", 1, MOST_ROWS, 100, 10, width=160)
        sheet = audit_sheet(store(), run_id, size, scope.check, models)
        for name in (f"{run_id}-audit.xlsx", f"{run_id}-audit.csv"):
            label = "Download for Excel" if name.endswith("xlsx") else "Download as CSV"
            st.download_button(
                label, partial(sheet_bytes, sheet, name), name, icon=":material/download:", on_click="ignore"
            )
    if not access.allows("reviewer"):
        return
    with st.form("sheet", clear_on_submit=True):
        upload = st.file_uploader("The filled sheet", type=["xlsx", "csv"])
        name = access.visitor().name or st.text_input("Labelled by", reviewer(), max_chars=100, width=260)
        if st.form_submit_button("Store the labels") and upload:
            with errors_as_messages(), tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "sheet" + Path(upload.name).suffix)).write_bytes(upload.getvalue())
                st.session_state["imported"] = actions.import_labels(run_id, path, upload.name, name)
                st.rerun()
    if said := st.session_state.pop("imported", None):
        st.success(md(said))
