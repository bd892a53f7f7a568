"""What is this, and where do I start?"""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from bench_core.config.hosting import is_hosted
from bench_core.config.monitors import MonitorConfig
from bench_core.store.monitors import list_monitors
from bench_core.store.runs import scripted_models
from bench_core.store.tables import Run
from bench_core.ui import pages
from bench_core.ui.data import store
from bench_core.ui.filters import explain_scripted, say_no_results
from bench_core.ui.views.upload import show_upload

_STEPS = (
    ("launch", "Start a new test, on your questions or a public benchmark."),
    ("leaderboard", "See which model is best, and by how much."),
    ("slices", "Find the kinds of question that a model gets wrong."),
    ("review", "Grade some answers yourself, to check the automatic grading."),
)


def show_introduction() -> None:
    st.title("Capability Bench", anchor=False)
    st.markdown("Test AI models on your own questions. See which is best, how sure that is, and where it fails.")


def explain_marks(runs: Sequence[Run]) -> None:
    """Say what `[scripted]` means, if a run or a monitor of the workspace has that mark."""
    monitors = (MonitorConfig.from_json(monitor.config) for monitor in list_monitors(store()))
    if any(map(scripted_models, runs)) or any(config.is_scripted for config in monitors):
        explain_scripted()


def show_first_step() -> NoReturn:
    if not pages.is_offered("launch"):
        say_no_results()
    st.subheader("Upload your file", anchor=False)
    show_upload()
    pages.link("launch", "Or launch on a saved dataset or a public benchmark")
    if not is_hosted():
        st.caption("To look around first, `capbench demo` adds sample results.")
    st.stop()


def show_steps() -> None:
    steps = [(name, purpose) for name, purpose in _STEPS if pages.is_offered(name)]
    grid = st.grid(len(steps), min_column_width=200, border=True)
    for name, purpose in steps:
        with grid.container(gap="xxsmall"):
            pages.link(name, f"**{pages.PAGES[name].title}**")
            st.caption(purpose)
