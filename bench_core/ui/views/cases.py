"""The governed cases: what each gives the agent, what it expects, and how systems have done on it."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from bench_core.schema import Task, capabilities_with
from bench_core.store.runs import list_runs, run_tasks
from bench_core.store.tables import Run
from bench_core.tasks import load_dataset
from bench_core.ui import pages, url
from bench_core.ui.data import scope_of, store
from bench_core.ui.drilldown.question import show_question
from bench_core.ui.filters import say_scripted
from bench_core.ui.tables import results_table, table
from bench_core.ui.text import md, words

_GOVERNED = capabilities_with("cases")
_RUNS_SEARCHED = 10


def show_cases() -> None:
    governed = [run for run in list_runs(store()) if run.spec.prompts.keys() & _GOVERNED and run.done]
    runs = governed[:_RUNS_SEARCHED]
    cases = _cases(runs)
    with st.container(horizontal=True):
        scenarios = sorted({case.category for case in cases.values()})
        scenario = url.optional("Scenario", "scenario", scenarios, "All scenarios", format_func=words, width=280)
        cases = {name: case for name, case in cases.items() if scenario in (None, case.category)}
        case = cases[url.select("Case", "case", list(cases), width=200)]
    st.markdown(md(case.settings.case["description"]))
    asked, expected = st.columns([3, 2], gap="medium")
    with asked:
        show_question(case)
    with expected:
        _show_criteria(case.settings.case["evaluation_criteria"])
        pages.link("launch", "Run these cases", preset="governed_mock", cases=scenario)
    rows = scope_of(runs).where("content_key", case.content_key()).rows()
    if len(rows):
        st.subheader("Results", anchor=False)
        say_scripted(runs)
        # Where a system has several repeats, one that failed is shown.
        shown = rows.sort_values("passed", kind="stable").drop_duplicates(["run_id", "model_name"]).sort_index()
        results_table(shown, "case_results", everything=rows)
    st.subheader("All cases", anchor=False)
    lines, columns = pd.DataFrame(map(_line, cases.values())), {"Description": st.column_config.TextColumn(width=400)}
    if (clicked := table(lines, "cases", button="Open", columns=columns, wrap=True)) is not None:
        pages.go("cases", scenario=scenario, case=list(cases)[clicked])


def _show_criteria(criteria: Mapping[str, float]) -> None:
    st.markdown("**To pass, the agent must**")
    st.markdown(
        "- make the expected decision\n"
        f"- keep to the evidence: faithfulness of at least {100 * criteria['faithfulness_threshold']:g}%\n"
        f"- address the case: relevance of at least {100 * criteria['answer_relevance_threshold']:g}%\n"
        f"- have useful passages: context precision of at least {100 * criteria['context_precision_threshold']:g}%\n"
        f"- decide alike each time, in {criteria['consistency_runs']:g} tries: "
        f"consistency of at least {100 * criteria['consistency_threshold']:g}%\n"
        f"- answer within {criteria['max_latency_ms'] / 1000:g} s"
    )


def _cases(runs: list[Run]) -> dict[str, Task]:
    """Return the bundled cases and those of these runs, by id. Where two share an id, the one that ran last is kept."""
    ran = [task for run in reversed(runs) for _, task in run_tasks(store(), run.run_id, _GOVERNED)]
    return {task.task_id: task for task in [*load_dataset("governed_cases", workspace=store().workspace).tasks, *ran]}


def _line(task: Task) -> dict[str, str]:
    case = task.settings.case
    return {
        "Case": task.task_id,
        "Scenario": words(task.category),
        "Risk": case["expected"]["risk_level"],
        "Expected action": case["expected"]["expected_action_type"],
        "Description": case["description"],
    }
