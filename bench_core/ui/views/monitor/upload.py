"""Add a log to a monitor from the page."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from bench_core.config.hosting import is_hosted
from bench_core.config.monitors import DateOrder
from bench_core.tasks.files.formats import SUFFIXES
from bench_core.ui import access, jobs, monitor_actions, pages
from bench_core.ui.text import errors_as_messages, md

JOBS = "monitor"
_NEWS = "monitor.news"
_DATE_ORDERS: dict[DateOrder, str] = {
    "day-first": "Day first: 03/04/2026 is 3 April",
    "month-first": "Month first: 03/04/2026 is 4 March",
}


def show_upload(current: str | None) -> None:
    if not access.allows("operator"):
        return
    with st.form(f"log.{st.session_state.get('jumps')}", border=False):
        logs = st.file_uploader(
            "Logs of conversations",
            [*SUFFIXES, ".gz"],
            accept_multiple_files=True,
            help="One row a conversation: its `messages`, or a question and a reply, and its `timestamp`. "
            "Other columns, such as a topic, become slices.",
        )
        date_order = st.selectbox(
            "Order of dates",
            list(_DATE_ORDERS),
            None,
            format_func=_DATE_ORDERS.__getitem__,
            placeholder="As the monitor's config says, or else told from the log",
        )
        name = st.text_input(
            "Monitor", current or "", placeholder="support-bot", help="A new name starts a new monitor."
        )
        criterion = st.text_input(
            "For a new monitor: what makes a reply good?",
            placeholder="It solves the customer's problem, and promises nothing that it cannot do.",
            help="The default judge of the Settings page rates a sample of each day by this. Left empty, a reply "
            "passes unless it is empty or a refusal.",
        )
        config = None if is_hosted() else st.file_uploader("Or a config with checks", ["yaml", "yml", "json"])
        is_submitted = st.form_submit_button("Add the conversations", type="primary")
    if not is_submitted:
        return
    # The logs are not redacted yet, so they stay out of the workspace, and go as soon as they are read.
    with errors_as_messages(), TemporaryDirectory() as folder, st.spinner("Redacting and storing the conversations"):
        paths = [_saved(Path(folder, str(number)), each.name, each.getvalue()) for number, each in enumerate(logs)]
        settings = _saved(Path(folder, "config"), config.name, config.getvalue()) if config else None
        received, job = monitor_actions.add_logs(name.strip(), paths, criterion.strip(), settings, date_order)
        jobs.follow(JOBS, job)
        st.session_state[_NEWS] = " ".join([received.sentence, *received.notes])
        pages.go("monitor", run=[], monitor=name.strip())


def _saved(folder: Path, name: str, content: bytes) -> Path:
    folder.mkdir()
    path = folder / re.sub(r"[^\w .-]|^\.", "_", name)[-100:]
    path.write_bytes(content)
    return path


def show_progress(name: str, waiting: int) -> None:
    """Say what the last upload added, and how its grading is going."""
    if news := st.session_state.get(_NEWS):
        st.info(md(news), icon=":material/info:")
    is_grading = monitor_actions.is_being_graded(name)
    if not is_grading:
        st.session_state.pop(_NEWS, None)
    if waiting and not is_grading and access.may("operator") and st.button("Grade the waiting conversations"):
        jobs.follow(JOBS, monitor_actions.grade_waiting(name))
    jobs.show_jobs(JOBS)
