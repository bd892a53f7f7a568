"""A trial's few rows, under the form that made them."""

import streamlit as st

from bench_core.store.runs import ACTIVE, list_runs
from bench_core.ui.data import scope_of, store
from bench_core.ui.filters import say_scripted
from bench_core.ui.views.runs import show_progress, show_warnings
from bench_core.ui.views.side_by_side import show_tasks


def show_try(run_id: str) -> None:
    if run := next((run for run in list_runs(store()) if run.run_id == run_id), None):
        st.subheader("The last try", anchor=False)
        say_scripted([run])
        show_progress(run)
        show_warnings(run)
        if run.status not in ACTIVE and run.done:
            show_tasks(scope_of([run]))
