"""The step that narrows the intervals: have a judge read the answers that the grader was unsure of."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.analysis.reading import reads
from bench_core.analysis.wording import counted
from bench_core.config.models import ModelConfig
from bench_core.review.doubts import opinions_due
from bench_core.runs.plan.defaults import default_judge
from bench_core.store.runs import turned_down_judge
from bench_core.store.tables import Run
from bench_core.store.verdicts import review_states
from bench_core.ui import access, actions, jobs
from bench_core.ui.data import Scope, store
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.model_form import another_judge

_COUNTED_AT_ONCE = 10_000
"""Counting reads each unsure row. With more of them than this, it waits until the panel is opened."""


def offer_a_judge(scope: Scope) -> None:
    jobs.show_jobs("unsure", [run.run_id for run in scope.runs], ["judge"])
    for note in filter(None, map(turned_down_judge, scope.runs)):
        st.caption(f":material/info: {md(note)}")
    unsure = Scope(scope.runs, scope.results).figure(_unsure_by_run)
    if not unsure or not access.may("operator"):
        return
    runs, answers = [run for run in scope.runs if run.run_id in unsure], "answers"
    if sum(unsure.values()) <= _COUNTED_AT_ONCE:
        count = sum(_due(run, follows_rubrics=True) for run in runs)
        if not count:
            return
        answers = counted(count, "answer")
    panel = st.expander(
        f"Have a judge (a language model) read the {answers} that the grader was unsure of", on_change="rerun"
    )
    if panel.open:
        with panel, errors_as_messages():
            _ask_a_judge(runs)


def _ask_a_judge(runs: Sequence[Run]) -> None:
    choice = another_judge((runs[0].config["judge_model"] or {}).get("name"))
    chosen = choice() if choice else None
    due = {run.run_id: _due(run, follows_rubrics=_follows_rubrics(run, chosen)) for run in runs}
    count = sum(due.values())
    if count < sum(_due(run, follows_rubrics=True) for run in runs):
        st.caption(
            "The entailment judge reads only prose that it has not read before. A language model reads the rest."
        )
    st.caption(
        f"The judge is tried on a few answers whose verdict is known, and then reads {counted(count, 'answer')}."
    )
    if st.button("Ask the judge", type="primary", icon=":material/gavel:", disabled=not count):
        jobs.follow("unsure", *(actions.judge_unsure(run_id, chosen) for run_id in due if due[run_id]))
        st.rerun()


def _follows_rubrics(run: Run, chosen: dict[str, Any] | None) -> bool:
    judge = chosen or run.config["judge_model"] or default_judge(store())
    return judge is None or ModelConfig.model_validate(judge).follows_rubrics


def _due(run: Run, *, follows_rubrics: bool) -> int:
    reviews = review_states(store(), [run.run_id]).get(run.run_id)
    return _kept_count(
        run, follows_rubrics, repr([store().workspace, run.run_id, run.created_at, run.revision, reviews])
    )


@st.cache_data(show_spinner=False, max_entries=200)
def _kept_count(_run: Run, follows_rubrics: bool, state: str) -> int:
    """Count the run's rows once for each `state` of its results and verdicts."""
    return opinions_due(store(), _run, follows_rubrics=follows_rubrics)


@reads("run_id", "unsure", stored=True)
def _unsure_by_run(rows: pd.DataFrame) -> dict[str, int]:
    counts = rows["run_id"][rows["unsure"]].value_counts(sort=False)
    return {str(run_id): int(count) for run_id, count in counts.items() if count}
