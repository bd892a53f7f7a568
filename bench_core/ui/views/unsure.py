"""The step that narrows the intervals: have a judge read the answers that the grader was unsure of."""

import pandas as pd
import streamlit as st

from bench_core.analysis.reading import reads
from bench_core.analysis.wording import counted
from bench_core.store.runs import turned_down_judge
from bench_core.ui import access, actions, jobs
from bench_core.ui.data import Scope
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.model_form import another_judge


def offer_a_judge(scope: Scope) -> None:
    jobs.show_jobs("unsure", [run.run_id for run in scope.runs], ["judge"])
    for note in filter(None, map(turned_down_judge, scope.runs)):
        st.caption(f":material/info: {md(note)}")
    unsure = Scope(scope.runs, scope.results).figure(_unsure_by_run)
    if not unsure or not access.may("operator"):
        return
    panel = st.expander(f"Have a judge read the {counted(sum(unsure.values()), 'unsure answer')}", on_change="rerun")
    if not panel.open:
        return
    with panel:
        judge = another_judge((scope.runs[0].config["judge_model"] or {}).get("name"))
        st.caption("The judge is tried on a few answers whose verdict is known, and then makes one call for each row.")
        if st.button("Ask the judge", type="primary", icon=":material/gavel:"):
            with errors_as_messages():
                started = [actions.judge_unsure(run_id, judge() if judge else None) for run_id in unsure]
                jobs.follow("unsure", *started)
                st.rerun()


@reads("run_id", "unsure", stored=True)
def _unsure_by_run(rows: pd.DataFrame) -> dict[str, int]:
    counts = rows["run_id"][rows["unsure"]].value_counts(sort=False)
    return {str(run_id): int(count) for run_id, count in counts.items() if count}
