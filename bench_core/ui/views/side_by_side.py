"""Tasks down the page, with every system's output across it."""

import pandas as pd
import streamlit as st

from bench_core.analysis.columns import ROW
from bench_core.analysis.reading import reads
from bench_core.analysis.wording import counted
from bench_core.text import excerpt
from bench_core.ui import pages, url
from bench_core.ui.data import Scope, records
from bench_core.ui.drilldown.answer import show_checks, show_output, show_verdict_line
from bench_core.ui.drilldown.finding import SUSPECT
from bench_core.ui.tables import to_task
from bench_core.ui.text import md

_TASKS_AT_A_TIME = 8
_MOST_SYSTEMS = 8


def show_grid(scope: Scope, chosen: Scope) -> None:
    """Show the tasks of the chosen rows, each with all of its systems."""
    keys = chosen.figure(_task_keys)
    if (
        len(scope.values("model_name")) > 1
        and url.view({"differ": "Where verdicts differ", "all": "Every task"}, "tasks") == "differ"
    ):
        keys = keys[keys.isin(scope.figure(_differing))]
    st.markdown(f"**{counted(len(keys), 'task')}.**")
    listing = st.container()
    shown = keys[url.page_of(len(keys), _TASKS_AT_A_TIME)]
    with listing:
        show_tasks(scope.among("task_key", shown))


@reads("task_key")
def _task_keys(rows: pd.DataFrame) -> pd.Index:
    return pd.Index(rows["task_key"].unique())


@reads("task_key", "model_name", "passed")
def _differing(rows: pd.DataFrame) -> pd.Index:
    rates = rows["passed"].astype("float64").groupby([rows["task_key"], rows["model_name"]], observed=True).mean()
    by_task = rates.groupby(level=0, observed=True)
    return (spread := by_task.max() - by_task.min()).index[spread > 0]


def show_tasks(scope: Scope) -> None:
    suspects = scope.suspects()
    for _, own in scope.rows([*ROW, "task_key", "response_id"]).groupby("task_key", observed=True, sort=False):
        # Where there are several repeats, show one that failed.
        own = own.sort_values(["model_name", "passed"]).drop_duplicates("model_name")
        task = records(own.head(1))[0].task
        with st.container(border=True):
            with st.container(horizontal=True):
                st.markdown(f"**{md(excerpt(task.input_text, 400))}**", width="stretch")
                pages.link("task", "Open the task", **to_task(own.sort_values("passed", kind="stable").iloc[0]))
            if task.accepted:
                st.text(f"Expected: {excerpt(' | '.join(task.accepted), 300)}")
            if not suspects.isdisjoint(own["response_id"]):
                st.markdown(f":orange[:material/warning: {SUSPECT}]")
            show_abreast(own.head(_MOST_SYSTEMS), list(own["model_name"]), scope.check)
            if len(own) > _MOST_SYSTEMS:
                st.caption(f"Its own page has all {len(own)} systems.")


def show_abreast(rows: pd.DataFrame, labels: list[str], check: str | None = None) -> None:
    grid = st.grid(min(len(rows), 4), min_column_width=220)
    for label, record, passed in zip(labels, records(rows), rows["passed"], strict=False):
        with grid.container():
            show_verdict_line(label, record, passed, check)
            show_output(record, reason=bool(check) or not record.result.has_named_checks, check=check)
            if not check:
                show_checks(record)
