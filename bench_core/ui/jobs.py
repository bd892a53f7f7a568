"""Jobs on a page: their progress, a way to cancel them, and how they ended. Each has a process of its own."""

from collections.abc import Collection

import pandas as pd
import streamlit as st

from bench_core.store.jobs import get_job, recent_jobs
from bench_core.store.tables import ACTIVE, Job, JobKind
from bench_core.ui import access, actions
from bench_core.ui.data import store
from bench_core.ui.form_words import forms_words
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md

POLL_S = 1
_TITLES: dict[str, str] = {
    "run": "Running",
    "import": "Grading the answers",
    "rescore": "Grading the run again",
    "correction": "Correcting the reference",
    "judge": "Asking the judge",
    "trial": "Trying the criterion",
    "pairs": "Judging the pairs",
    "theme": "Naming the theme",
    "download": "Downloading",
    "questions": "Writing questions",
    "monitor": "Grading a monitor's conversations",
}
ON_A_STORED_RUN: tuple[JobKind, ...] = ("rescore", "correction", "judge", "trial", "pairs", "theme")


def follow(place: str, *jobs: Job) -> None:
    """Have `show_jobs` at this place report on these jobs, which this tab has just started."""
    _followed(place).update(job.id for job in jobs)


def _followed(place: str) -> set[int | None]:
    followed: set[int | None] = st.session_state.setdefault(f"jobs.{place}", set())
    return followed


def show_jobs(place: str, run_ids: Collection[str | None] = (), kinds: Collection[JobKind] = ON_A_STORED_RUN) -> None:
    """Show the jobs that this tab follows at this place, and any of these kinds that are at work on these runs.

    A job that ended well is reported once. If a run's newest job failed, its cause stays until there is another, as
    the tab that started it may have been closed.
    """
    followed = _followed(place)
    newest: dict[str | None, Job] = {}
    for job in recent_jobs(store()):
        if job.run_id in run_ids:
            newest.setdefault(job.run_id, job)
            if job.status in ACTIVE and job.kind in kinds:
                followed.add(job.id)
    failed = {job.id for job in newest.values() if job.kind in kinds and job.status in ("failed", "interrupted")}

    # One container whatever it holds, so that what comes after it keeps its place on the page.
    with st.container():
        for job_id in sorted(followed | failed, key=lambda number: number or 0):
            job = get_job(store(), job_id)
            if job.status in ACTIVE:
                st.fragment(_show_progress, run_every=POLL_S)(job_id)
            else:
                followed.discard(job_id)
                _show_ending(job)


def _show_progress(job_id: int | None) -> None:
    job = get_job(store(), job_id)
    if job.status not in ACTIVE:
        st.rerun()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{_TITLES[job.kind]}** {_how_far(job)}", width="stretch")
            cancel_button(job)
        st.progress(min(1.0, job.done / max(1, job.total)))
        show_trouble(job)
        about_verdicts = " No verdict changes until it has finished." if job.run_id else ""
        st.caption(f"This goes on if you close the tab.{about_verdicts}")


def _how_far(job: Job) -> str:
    if job.cancel_requested:
        return ":orange-badge[cancelling]"
    return f"{job.done:,} of {job.total:,}" if job.total else ""


def cancel_button(job: Job) -> None:
    if not access.may("operator"):
        return
    if st.button("Cancel", key=f"cancel.{job.id}", icon=":material/stop:", disabled=job.cancel_requested):
        with errors_as_messages(as_news=True):
            actions.cancel(job.id)


def show_trouble(job: Job) -> None:
    if job.message:
        st.warning(md(f"Latest trouble. {job.message}"))


def _show_ending(job: Job) -> None:
    message = forms_words(job.message or "")
    if job.status == "done":
        st.success(md(message))
    elif job.status in ("cancelled", "stopped"):
        st.warning(md(message))
    else:
        st.error(md(f"{_TITLES[job.kind]} failed at {_clock(job.updated_at)} UTC. {message}"), icon=":material/error:")


def _clock(moment: str) -> str:
    return moment[:16].replace("T", " ")


def show_history() -> None:
    """List the workspace's newest jobs, whether a page, a command or the API started them."""
    shown = pd.DataFrame(
        {
            "Started (UTC)": _clock(job.created_at),
            "Job": _TITLES[job.kind],
            "Run": job.run_id,
            "Status": job.status,
            "Done": f"{job.done:,} of {job.total:,}" if job.total else "",
            "Outcome": job.message,
        }
        for job in recent_jobs(store())
    )
    if shown.empty:
        st.caption("There has been no job yet.")
    else:
        table(shown, "jobs")
