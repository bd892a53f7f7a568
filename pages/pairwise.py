import streamlit as st

from bench_core.ui import jobs, pages, url
from bench_core.ui.filters import runs_with_results, say_scripted
from bench_core.ui.views.pairwise import choose_comparison, show_form, show_next_pair, show_results

pages.header("pairwise")
runs = {run.run_id: run for run in runs_with_results()}
usual = next((name for name, run in runs.items() if len(run.spec.models) > 1), None)
with st.container(horizontal=True):
    run = runs[url.named("Run", "run", list(runs), usual, width=420)]
    number = choose_comparison(run)
if len(run.spec.models) < 2:
    st.info("This run has one system. To compare answers in pairs, run or grade two or more together.")
    st.stop()
say_scripted([run])
jobs.show_jobs("pairwise", [run.run_id], ["pairs"])
match url.view({"results": "Win rates", "pick": "Pick the better answer", "judge": "Ask the judge"}):
    case "results":
        show_results(run, number)
    case "pick":
        show_next_pair(run, number)
    case "judge":
        show_form(run, number)
