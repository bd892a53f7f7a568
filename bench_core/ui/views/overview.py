"""What is this, and where do I start?"""

from typing import NoReturn

import streamlit as st

from bench_core.config.hosting import is_hosted
from bench_core.ui import pages
from bench_core.ui.filters import say_no_results
from bench_core.ui.views.upload import show_upload

_STEPS = (
    ("launch", "Run models on your own tasks, or on a public benchmark."),
    ("leaderboard", "See which is better, and how sure that is."),
    ("slices", "Find the kinds of task where it fails."),
    ("review", "Check the grader, and correct the score."),
)


def show_introduction() -> None:
    st.title("Capability Bench", anchor=False)
    st.markdown(
        "A score alone cannot tell a better model from luck, or a wrong answer from a wrong grader. "
        "Here every figure has its interval, and leads to the answers behind it."
    )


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
