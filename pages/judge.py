import streamlit as st

from bench_core.checks.criteria import criteria
from bench_core.review.tuning import tuning
from bench_core.ui import jobs, pages, url
from bench_core.ui.data import store
from bench_core.ui.filters import runs_with_results, say_scripted
from bench_core.ui.views.criterion_form import show_form
from bench_core.ui.views.judge import show_differences, show_versions

pages.header("judge")
runs = {run.run_id: run for run in runs_with_results()}
with st.container(horizontal=True):
    run = runs[url.named("Run", "run", list(runs))]
    names = list(criteria(run.config))
    # The link may name a criterion that a job is still adding.
    name = url.select("Criterion", "criterion", [*names, "New…"], "New…" if url.get("criterion") else None)
say_scripted([run])
jobs.show_jobs("judge", [run.run_id], ["rescore", "trial"])
if name in names:
    found = tuning(store(), run.run_id, name)
    chosen = show_versions(run, name, found)
    show_form(run, chosen.version)
    show_differences(run, found, chosen)
else:
    st.info(
        "Add a check of your own by saying in plain words what a good answer does. The judge, which is a language "
        "model that you choose, rates every answer by this criterion. An answer must then meet it as well as the run's "
        "other checks. Then label some answers on Review, and this page will show whether the judge agrees with you."
    )
    pages.link("leaderboard", "To have the judge settle unsure verdicts instead, go to Leaderboard", run=[run.run_id])
    show_form(run, None)
