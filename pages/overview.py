import streamlit as st

from bench_core.store.runs import list_runs
from bench_core.ui.data import store
from bench_core.ui.filters import leave_monitor_days, runs_with_results
from bench_core.ui.views.monitor.alerts import show_standing_everywhere
from bench_core.ui.views.overview import explain_marks, show_first_step, show_introduction, show_steps
from bench_core.ui.views.runs import show_runs
from bench_core.ui.views.trend import show_trend

leave_monitor_days()
show_introduction()
runs = list_runs(store())
explain_marks(runs)
show_standing_everywhere()
if not runs:
    show_first_step()
show_steps()
show_trend(runs_with_results())
st.subheader("Recent runs", anchor=False)
show_runs(opens="leaderboard", limit=8)
