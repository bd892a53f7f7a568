"""The one drill-down that every page leads to."""

from itertools import zip_longest

import pandas as pd
import streamlit as st

from bench_core.analysis.columns import ROW
from bench_core.analysis.wording import listed
from bench_core.errors import InputError
from bench_core.review.labels import subject_of
from bench_core.store.runs import stored_task
from bench_core.text import excerpt
from bench_core.ui import jobs, pages, url
from bench_core.ui.data import Scope, records, row_keys, store
from bench_core.ui.drilldown.answer import show_checks, show_output, show_trail, show_verdict_line
from bench_core.ui.drilldown.correction import correct_reference
from bench_core.ui.drilldown.evidence import show_evidence
from bench_core.ui.drilldown.finding import show_finding
from bench_core.ui.drilldown.question import show_question
from bench_core.ui.drilldown.timeline import has_timeline, show_timeline
from bench_core.ui.drilldown.verdict_form import judge_button, verdict_form
from bench_core.ui.filters import say_scripted
from bench_core.ui.text import md, words
from bench_core.ui.views.side_by_side import show_abreast

_COLUMNS = [*ROW, "task_key", "capability", "category", "dataset"]


def _task_rows(scope: Scope) -> pd.DataFrame:
    """Return the rows of the linked task, with those of runs in which it has another id or a corrected reference."""
    linked = scope.where("task_hash", url.get("task") or "").rows(["task_key"])
    rows = scope.among("task_key", [*linked["task_key"], *_corrected_keys(scope)]).rows(_COLUMNS)
    rows = rows.sort_values(["model_name", "repeat"])
    if rows.empty:
        st.info("This link names no task of these runs. Open one from a table of rows.")
        pages.link("rows", "Browse the rows")
        st.stop()
    return rows


def _corrected_keys(scope: Scope) -> list[str]:
    """Find the linked task in the runs whose references have been corrected, where its hash is a new one."""
    corrected = [run.run_id for run in scope.runs if run.spec.corrections]
    linked = stored_task(store(), url.get("task") or "") if corrected else None
    if linked is None:
        return []
    rows = scope.where("task_id", linked.task_id).rows(_COLUMNS)
    rows = rows[rows["run_id"].isin(corrected)].drop_duplicates("task_key")
    found = zip(rows["task_key"], records(rows), strict=True)
    return [key for key, record in found if record.task.input_text == linked.input_text]


def show_task(scope: Scope) -> None:
    """Show why the chosen answer passed or failed, the question, that answer in full, and then every other answer."""
    rows = _task_rows(scope)
    # Another run may have the task under another id, so the heading is that of the task that the link names.
    first = rows.iloc[int((rows["task_hash"] == url.get("task")).argmax())]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(md(f"Task {first['task_id']}"), anchor=False, width="stretch")
        pages.link("rows", "Browse the rows")
    about = [words(first["capability"]), f"category {first['category']}", f"dataset {first['dataset']}"]
    st.caption(md(" · ".join([*about, f"run {listed(list(rows['run_id'].unique()))}"])))
    say_scripted(scope.runs)
    jobs.show_jobs("task", list(rows["run_id"].unique()), ["correction", "judge"])
    rows = rows.assign(system=rows["run_id"].astype(str) + ":" + rows["stored_model"].astype(str))
    _show_compared(rows)
    lead = st.container()
    asked, answered = st.columns(2, gap="medium")
    with answered, st.container(horizontal=True):
        own = _choose_repeat(_choose_system(rows))
    model = own.iloc[0]["model_name"]
    (record,) = records(own)
    with lead:
        show_finding(record, record.response_id in scope.suspects())
    with asked:
        show_question(record.task, record.response, has_timeline=has_timeline(record))
        correct_reference(record)
    with answered:
        show_verdict_line(f"The answer of {model}", record, own.iloc[0]["passed"], flags=False)
        show_output(record, reason=False)
        show_checks(record)
        show_trail(record, "task")
    show_timeline(record)
    if record.result.status == "scored":
        st.subheader("Your verdict", anchor=False)
        names = list(record.result.checks) if len(record.result.checks) > 1 else []
        check = url.optional("On", "on", names, "The whole result", width=260) if names else None
        st.caption(
            "Your verdict overrules the grader's. Write a #tag in the note to group the results by it on Slices."
        )
        verdict_form(subject_of(record, check), "task", {record.key: record.labels_on(check)})
        with st.container(horizontal=True, vertical_alignment="center"):
            judge_button("Ask the judge", row_keys(own), "task")
            pages.link("leaderboard")
    show_evidence(record)
    _show_others(rows, model)


def _show_compared(rows: pd.DataFrame) -> None:
    """Show the two answers that a link from Compare names, side by side."""
    systems = st.query_params.get_all("system")
    if len(systems) != 2:
        return
    sides = []
    for system, repeat in zip_longest(systems, st.query_params.get_all("repeats")[:2]):
        own = rows[rows["system"] == system]
        sides.append(own if repeat is None else own[own["repeat"].astype(str) == repeat])
        if sides[-1].empty:
            raise InputError(f"This link names an answer of '{system}' that is not here: it may have been pruned.")
    pair = pd.concat([side.head(1) for side in sides])
    st.text(excerpt(records(pair)[0].task.input_text, 400))
    show_abreast(pair, [f"{side}: {name}" for side, name in zip("AB", pair["model_name"], strict=True)])
    st.divider()


def _choose_system(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the chosen system. A link names it as `answer=RUN:MODEL`, or by its name as `model`."""
    labels = dict(zip(rows["system"], rows["model_name"], strict=True))
    if not url.get("answer") and (name := url.get("model")):
        named = rows["system"][(rows["model_name"] == name) | (rows["stored_model"] == name)]
        url.put("answer", next(iter(named), name))
    usual = next(reversed(st.query_params.get_all("system")), None)
    return rows[rows["system"] == url.named("Model", "answer", list(labels), usual, format_func=labels.get)]


def _choose_repeat(rows: pd.DataFrame) -> pd.DataFrame:
    repeats = [str(repeat) for repeat in rows["repeat"]]
    if len(rows) == 1 and url.get("repeat") in (None, *repeats):
        return rows
    repeat = url.named("Repeat", "repeat", repeats, format_func=lambda repeat: str(int(repeat) + 1), width=100)
    return rows[rows["repeat"] == int(repeat)]


def _show_others(rows: pd.DataFrame, model: str) -> None:
    repeats, others = rows[rows["model_name"] == model], rows[rows["model_name"] != model]
    # Where another model has several repeats, one that failed is shown.
    others = others.sort_values(["model_name", "passed"]).drop_duplicates("model_name")
    if len(repeats) > 1:
        _show_abreast("The repeats", repeats, [f"Repeat {repeat + 1}" for repeat in repeats["repeat"]])
    if len(others):
        _show_abreast("The other models", others, list(others["model_name"]))


def _show_abreast(title: str, rows: pd.DataFrame, labels: list[str]) -> None:
    st.subheader(title, anchor=False)
    show_abreast(rows, labels)
