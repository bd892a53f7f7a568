"""Correct a task's expected answer from its row."""

import streamlit as st

from bench_core.store.results import Record
from bench_core.ui import access, actions, pages, url
from bench_core.ui.drilldown.verdict_bar import reviewer
from bench_core.ui.text import errors_as_messages


def correct_reference(record: Record) -> None:
    task, output = record.task, record.response.text.strip()
    if not access.may("operator") or task.expected_calls is not None or task.settings.case or task.variant:
        return
    with st.expander("Is the expected answer wrong?"), st.form(f"correction.{task.fingerprint()}", border=False):
        expected = st.text_area("Expected answer", next(iter(task.accepted), ""), height=68)
        why = st.text_input("Why")
        who = access.visitor().name or st.text_input("Corrected by", reviewer())
        st.caption("This saves a new version of the dataset, and grades this run again. No model is called.")
        with st.container(horizontal=True):
            corrected = st.form_submit_button("Correct it", type="primary")
            accepted = st.form_submit_button("Accept this output too", disabled=not output or output in task.accepted)
        if corrected or accepted:
            with errors_as_messages():
                answers = [expected, *task.accepted[1:], *[output] * accepted]
                new = actions.correct_reference(record.key, answers, who, why)
                st.session_state["corrected"] = "Saved as a new version of the dataset, and graded again."
                pages.go("task", task=new.fingerprint(), model=url.get("model"), run=[record.run_id])
