import streamlit as st

from bench_core.ui import pages, url
from bench_core.ui.filters import runs_with_results
from bench_core.ui.views.pairwise import show_form, show_next_pair, show_results

pages.header("pairwise")
runs = {run.run_id: run for run in runs_with_results()}
usual = next((name for name, run in runs.items() if len(run.provenance["models"]) > 1), None)
run = runs[url.named("Run", "run", list(runs), usual, width=420)]
if len(run.provenance["models"]) < 2:
    st.info("This run has one system. To compare answers in pairs, run or grade two or more together.")
    st.stop()
match url.view({"results": "Win rates", "pick": "Pick the better answer", "judge": "Ask the judge"}):
    case "results":
        show_results(run)
    case "pick":
        show_next_pair(run)
    case "judge":
        show_form(run)
