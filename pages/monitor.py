import streamlit as st

from bench_core.monitors.status import monitor_status
from bench_core.schema import shown_name
from bench_core.store.monitors import list_monitors
from bench_core.ui import pages, url
from bench_core.ui.data import store
from bench_core.ui.text import md
from bench_core.ui.views.monitor.alerts import show_alerts, show_history
from bench_core.ui.views.monitor.trend import PERIODS, show_trend
from bench_core.ui.views.monitor.upload import show_progress, show_upload

pages.header("monitor")
names = [monitor.name for monitor in list_monitors(store())]
if not names:
    st.markdown(
        "A monitor grades a system's real conversations day by day, and raises an alert when it gets worse. "
        "Personal data is replaced before anything is stored. Start one here, or with `capbench monitor add`."
    )
    show_upload(None)
    st.stop()

with st.container(horizontal=True):
    status = monitor_status(store(), url.named("Monitor", "monitor", names, width=280))
    check = url.optional("Check", "of", status.checks, "All required checks", width=240) or ""
    period = url.select("Period", "period", list(PERIODS), "90", format_func=PERIODS.get, width=180)
show_progress(status.name, status.waiting)
if silence := status.silence():
    st.warning(md(silence), icon=":material/schedule:")
for note in status.notes():
    st.caption(f":material/info: {md(note)}")
show_alerts(status)
if status.days:
    st.subheader(md(f"{shown_name(status.name, status.config.is_scripted)}, day by day"), anchor=False)
    show_trend(status, check, period)
    show_history(status)
with st.expander("Add conversations", expanded=not status.days):
    show_upload(status.name)
