"""The form that builds a run config. Whatever it builds, the command line can run too."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from bench_core.analysis.wording import counted
from bench_core.checks.task_checks import admit_as_read
from bench_core.config.datasets import DatasetOptions
from bench_core.config.hosting import is_hosted, spending_cap
from bench_core.config.presets import Preset, list_presets
from bench_core.config.run import MAX_CONCURRENCY, MAX_REPEATS, STOP_SETTINGS, RunConfig
from bench_core.errors import InputError
from bench_core.prompts.variables import column_variables
from bench_core.runs.plan.defaults import operators_models
from bench_core.runs.plan.hosted import capped, may_read
from bench_core.runs.plan.preflight import Preflight
from bench_core.schema import Task
from bench_core.store.runs import get_run
from bench_core.tasks import SAMPLE_PRESETS, list_datasets, load_dataset
from bench_core.ui import access, actions, pages, url
from bench_core.ui.data import store
from bench_core.ui.draft import Draft, Offered, from_preset, from_run, load_draft, picked_as, source_of
from bench_core.ui.form_errors import in_the_forms_words
from bench_core.ui.text import block, errors_as_messages, md
from bench_core.ui.views.model_form import choose_models
from bench_core.ui.views.prompt_form import edit_checks, edit_prompts
from bench_core.ui.views.runs import config_text
from bench_core.ui.views.try_out import show_try
from bench_core.ui.views.upload import show_upload

_ROWS_TRIED = 5


def show_form() -> None:
    if not access.allows("operator"):
        return
    presets, problems = list_presets()
    for problem in problems:
        st.warning(md(problem))
    offered = operators_models(store(), presets)
    draft = _opened(presets, offered)
    offered = draft.with_carried(offered)
    with st.card("1. Tasks", icon=":material/checklist:", height="content"):
        tasks = _choose_tasks(draft)
    with st.card("2. Models", icon=":material/neurology:", height="content"):
        choose_models(draft, offered)
    with st.card("3. Prompts", icon=":material/edit_note:", height="content"):
        edit_prompts(draft, list(dict.fromkeys(name for task in tasks[:200] for name in column_variables(task))))
    with st.card("4. Checks", icon=":material/rule:", height="content"):
        edit_checks(draft)
    with st.expander("Name, sample and limits"):
        draft.settings |= _limits(draft)
    _warn(draft, tasks)
    draft.save()
    _buttons(draft, lambda: draft.config(offered))


def _opened(presets: dict[str, Preset], offered: Offered) -> Draft:
    """Return the form's draft, after applying any preset or link.

    A link fills the form in once, and its parameters are then removed from the URL, so that a reload keeps later
    changes.
    """
    draft, every = load_draft(), st.query_params.get_all
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Start from a preset",
            list(presets),
            None,
            key=f"preset.{draft.edition}",
            placeholder="Or fill in the form",
            width=420,
        )
        cleared = st.button("Clear the form", type="tertiary", icon=":material/restart_alt:")
    linked = [name for name in every("dataset") if may_read(store(), name)]
    preset, again = chosen or url.get("preset"), url.get("again")
    if not (cleared or preset in presets or again or linked):
        return draft
    if cleared or preset in presets:
        draft = Draft() if cleared else from_preset(presets[str(preset)], offered)
    elif again:
        draft = from_run(get_run(store(), again), offered)
    draft.settings |= {"dataset": list(map(picked_as, linked)), "run_id": None} if linked else {}
    draft.settings |= {"cases": every("cases")} if every("cases") else {}
    draft.refill()
    draft.save()
    for name in ("preset", "again", "dataset", "cases"):
        url.put(name, None)
    return st.rerun()


def _choose_tasks(draft: Draft) -> list[Task]:
    entries = sorted(list_datasets(store().workspace), key=lambda entry: entry.kind != "saved")
    chosen = draft.settings.get("dataset", [])
    draft.settings["dataset"] = st.multiselect(
        "Datasets",
        list(dict.fromkeys([*(entry.key for entry in entries if entry.key != "custom"), *chosen])),
        chosen,
        key=f"datasets.{draft.edition}",
        accept_new_options=not is_hosted(),
        select_all=False,
        placeholder="Choose a dataset" if is_hosted() else "Choose a dataset, or type the path of a file",
    )
    tasks: list[Task] = []
    to_fetch = {entry.key for entry in entries if not entry.ready}
    for name in draft.settings["dataset"]:
        if name not in to_fetch and may_read(store(), name):
            with errors_as_messages():
                changed = Path(name).stat().st_mtime if Path(name).exists() else None
                options = draft.settings.get("dataset_options", {}).get(name, {})
                own, notes = _read(
                    source_of(name), store().workspace, draft.settings.get("columns", {}), options, changed
                )
                st.caption(md(" ".join([f"{name}: {counted(len(own), 'task')}.", *notes])))
                tasks += own
    with st.expander("Upload your file", expanded=not chosen):
        show_upload()
    return tasks


@st.cache_resource(max_entries=4, show_spinner="Reading the tasks…")
def _read(
    source: str, workspace: Path, columns: dict[str, str], options: dict[str, Any], changed: float | None
) -> tuple[list[Task], list[str]]:
    data = load_dataset(
        source, workspace=workspace, columns=columns, run_has_checks=True, options=DatasetOptions(**options)
    )
    return data.tasks, data.notes


def _warn(draft: Draft, tasks: list[Task]) -> None:
    if not (draft.settings.get("checks") or draft.judge) and (
        open_ended := sum(not task.accepted and not _is_gradable(task) for task in tasks)
    ):
        st.warning(
            f"{counted(open_ended, 'task')} with no expected answer will not be graded. "
            "Upload the file again and say which column holds the answer, or add a check or a judge."
        )
    if draft.settings["repeats"] > 1 and (own := {task.settings.repeats for task in tasks} - {None}):
        st.info(
            f"Repeats does not apply to governed cases. "
            f"Each sets its own ({', '.join(sorted(map(str, own)))}), on which its consistency rests."
        )


def _is_gradable(task: Task) -> bool:
    try:
        return admit_as_read(task)
    except InputError:
        return False


def _limits(draft: Draft) -> dict[str, Any]:
    def own(name: str, default: Any = None) -> dict[str, Any]:
        return {"value": draft.settings.get(name, default), "key": f"{name}.{draft.edition}"}

    sizes = ", ".join(f"{size:,} ({name})" for name, size in SAMPLE_PRESETS.items() if size)
    grid = st.grid(3, min_column_width=200)
    cases: dict[str, Any] = {"value": ", ".join(draft.settings.get("cases", [])), "key": f"cases.{draft.edition}"}
    cap: dict[str, Any] = own("max_cost") | {"value": capped(draft.settings.get("max_cost"))}
    return {
        "run_id": (
            grid.text_input("Run name", placeholder="From the tasks and the models", **own("run_id")) or ""
        ).strip()
        or None,
        "sample_size": grid.number_input(
            "Sample size",
            1,
            placeholder="Every task",
            help=f"Usual sizes: {sizes}. A larger sample holds a smaller one.",
            **own("sample_size"),
        ),
        "repeats": grid.number_input("Repeats", 1, MAX_REPEATS, **own("repeats", 1)),
        "max_cost": grid.number_input(
            "Spending cap ($)",
            0.0,
            spending_cap(),
            step=1.0,
            placeholder="The server's" if is_hosted() else "None",
            **cap,
        ),
        "concurrency": grid.number_input("Calls at once", 1, MAX_CONCURRENCY, **own("concurrency", 8)),
        "default_pass_threshold": grid.number_input(
            "Pass threshold",
            0.0,
            1.0,
            step=0.05,
            placeholder="The grader's own",
            help="Scores are the grader's confidence, so its own 0.5 agrees best with people.",
            **own("default_pass_threshold"),
        ),
        "cases": list(
            filter(None, [grid.text_input("Governed cases", placeholder="All; or ids, scenarios", **cases).strip()])
        ),
        "robustness": grid.multiselect(
            "Robustness variants",
            ["distractor", "reworded", "shuffled"],
            draft.settings.get("robustness", []),
            key=f"variants.{draft.edition}",
            placeholder="None",
        ),
        "reuse": grid.toggle("Reuse the answers of earlier runs", **own("reuse", False)),
        **_stopping(draft, grid),
    }


def _stopping(draft: Draft, grid: Any) -> dict[str, Any]:
    """Show the controls for stopping early, and return their settings.

    A gate comes from a config or from the run that is repeated, and is dropped when stopping is switched off.
    """
    gate, margin = draft.settings.get("stop_gate"), draft.settings.get("stop_margin")
    if not grid.toggle(
        "Stop when the gate is decided" if gate else "Stop when the best is known",
        bool(draft.settings.get("stop_when")),
        key=f"stop.{draft.edition}",
        help="Tasks go out in a random order, and a system that is settled gets no more calls.",
    ):
        return dict.fromkeys(STOP_SETTINGS)
    if gate:
        return {"stop_when": "decided"}
    points = grid.number_input(
        "Or when they are level, within (points)",
        0.1,
        99.0,
        margin and min(max(margin * 100, 0.1), 99.0),
        step=1.0,
        format="%g",
        placeholder="Never",
        key=f"margin.{draft.edition}",
    )
    return {"stop_when": "decided", "stop_margin": points and round(points / 100, 6)}


def _buttons(draft: Draft, build: Callable[[], RunConfig]) -> None:
    with st.container(horizontal=True):
        start = st.button("Start the run", type="primary", icon=":material/play_arrow:")
        trial = st.button(
            f"Try it on {_ROWS_TRIED} rows",
            icon=":material/science:",
            help="The run that you start next reuses these answers.",
        )
        check = st.button("Pre-flight check", icon=":material/fact_check:", help="Makes one real call to each model.")
        show = st.button("Show as a config", type="tertiary", icon=":material/code:")
    with errors_as_messages(), in_the_forms_words():
        if start:
            with st.spinner("Reading the tasks…"):
                run = actions.launch(build(), draft.tries)
            draft.tries = []
            draft.save()
            pages.go("runs", run=[run.run_id])
        if trial:
            draft.tries = [*draft.tries, actions.try_out(build(), _ROWS_TRIED).run_id]
            draft.save()
        if check:
            with st.spinner("Trying each model, and the grader…"):
                _show_preflight(actions.check(build(), draft.tries))
        if show:
            text = config_text(build())
            st.caption("Save this as a file, and `capbench run FILE` makes the same run.")
            st.code(text, "yaml")
    if draft.tries and not (check or show):
        show_try(draft.tries[-1])


def _show_preflight(found: Preflight) -> None:
    with st.container(border=True):
        st.markdown(md(" ".join(found.sentences())))
        marks = {True: ":green[:material/check_circle:]", False: ":red[:material/error:]"}
        st.markdown("  \n".join(f"{marks[ok]} {md(text)}" for ok, text in found.checks()))
        for warning in found.warnings:
            st.warning(md(warning))
        for number, sample in enumerate(found.samples):
            with st.expander(md(sample.title), expanded=number == 0):
                block(sample.text)
