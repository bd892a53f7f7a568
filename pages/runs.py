import streamlit as st

from bench_core.store.runs import archived_runs, list_runs
from bench_core.ui import jobs, pages, url
from bench_core.ui.data import store
from bench_core.ui.filters import leave_monitor_days, say_no_results, say_scripted
from bench_core.ui.views.runs import show_run, show_runs

pages.header("runs")
leave_monitor_days()
archived = archived_runs(store())
runs = {run.run_id: run for run in sorted(list_runs(store()), key=lambda run: run.run_id in archived)}
if not runs:
    say_no_results()
run = runs[url.named("Run", "run", list(runs), width=420)]
say_scripted([run])
show_run(run)
st.subheader("All runs", anchor=False)
show_runs(opens="runs")
if (history := st.expander("Recent jobs", on_change="rerun")).open:
    with history:
        jobs.show_history()
