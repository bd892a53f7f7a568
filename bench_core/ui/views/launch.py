"""The form that builds a run config. It shows all of that config, and the command line can run whatever it builds."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from bench_core.analysis.wording import counted, listed
from bench_core.checks.task_checks import admit_as_read
from bench_core.config.presets import Preset, list_presets
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.plan.defaults import Offered, operators_models
from bench_core.runs.plan.hosted import may_read
from bench_core.runs.plan.preflight import Preflight, UnseenWarnings
from bench_core.schema import Task
from bench_core.store.runs import get_run
from bench_core.text import excerpt
from bench_core.ui import access, actions, pages, url
from bench_core.ui.data import store
from bench_core.ui.draft import Draft, from_preset, from_run, picked_as
from bench_core.ui.form_fields import Fields, widget_key
from bench_core.ui.form_words import forms_words, in_the_forms_words
from bench_core.ui.kept_drafts import current_draft, discard, open_draft, save, set_aside
from bench_core.ui.text import block, errors_as_messages, md
from bench_core.ui.views.limits_form import edit_limits, edit_other_settings
from bench_core.ui.views.model_form import choose_models
from bench_core.ui.views.prompt_form import edit_checks, edit_prompts
from bench_core.ui.views.runs import config_text
from bench_core.ui.views.search_form import edit_search, search_as_written
from bench_core.ui.views.task_form import choose_tasks, set_datasets
from bench_core.ui.views.try_out import show_try

_ROWS_TRIED = 5


def show_form() -> None:
    if not access.allows("operator"):
        return
    presets, problems = list_presets()
    offered = operators_models(store(), presets)
    # One container whatever it holds, so that the form keeps its place on the page.
    with st.container():
        for problem in problems:
            st.warning(md(problem))
        with errors_as_messages(), in_the_forms_words():
            _follow_link(presets, offered)
        draft = current_draft()
        _offer_presets(draft, presets, offered)
        _offer_earlier_forms(draft)
    fields = Fields(draft, draft.settings, RunConfig, "run")
    with st.card("1. Tasks", icon=":material/checklist:", height="content"):
        tasks = choose_tasks(fields)
    with st.card("2. Models", icon=":material/neurology:", height="content"):
        choose_models(fields, offered)
        edit_search(draft)
    with st.card("3. Prompts (optional)", icon=":material/edit_note:", height="content"):
        edit_prompts(fields, tasks)
    with st.card("4. Checks (optional)", icon=":material/rule:", height="content"):
        edit_checks(fields)
    with st.card("5. Name, sample and limits (optional)", icon=":material/tune:", height="content"):
        edit_limits(fields, offered)
        edit_other_settings(fields)  # This comes last, as it shows whatever has had no field.
    with st.container():
        _warn(fields, offered, tasks)
    _buttons(draft, offered)


def _follow_link(presets: dict[str, Preset], offered: Offered) -> None:
    """Fill the form in as the link says. Its parameters are removed, so that a reload keeps later changes.

    A link that names tasks changes the tasks alone, if anything has been typed.
    """
    preset, again = url.get("preset"), url.get("again")
    datasets, cases = st.query_params.get_all("dataset"), st.query_params.get_all("cases")
    if not (preset or again or datasets or cases):
        return
    questions = url.get("questions")
    for name in ("preset", "again", "dataset", "cases", "questions"):
        url.put(name, None)
    if preset and preset not in presets:
        raise InputError(f"This link names the preset '{preset}', which is not here.")
    if not all(may_read(store(), name) for name in datasets):
        raise InputError("This link names a dataset that this server does not offer.")
    draft = current_draft()
    if again:
        draft = from_run(get_run(store(), again), offered)
    elif preset and draft.has_typing and (datasets or cases):
        brought = from_preset(presets[preset], offered)
        datasets = datasets or brought.settings.get("dataset", [])
        draft.models = draft.models or brought.models
    elif preset:
        draft = from_preset(presets[preset], offered)
    if datasets:
        set_datasets(draft, list(map(picked_as, datasets)))
        draft.settings.pop("cases", None)
    if cases:
        draft.settings["cases"] = cases
    if questions:
        search_as_written(draft, questions)
    open_draft(draft)


def _offer_presets(draft: Draft, presets: dict[str, Preset], offered: Offered) -> None:
    key = widget_key(draft, "preset")

    def open_preset() -> None:
        if name := st.session_state[key]:
            with errors_as_messages(), in_the_forms_words():
                open_draft(from_preset(presets[name], offered))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Start from a preset",
            list(presets),
            None,
            key=key,
            on_change=open_preset,
            placeholder="Or fill in the form",
            width=420,
        )
        st.button(
            "Clear the form", on_click=open_draft, args=(Draft(),), type="tertiary", icon=":material/restart_alt:"
        )


def _offer_earlier_forms(draft: Draft) -> None:
    if not (earlier := set_aside(draft)):
        return
    label = f"What you typed before is kept, in {counted(len(earlier), 'earlier form')}"
    with st.expander(label, expanded=draft.is_recoverable, icon=":material/history:"):
        for each in earlier:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(_summary(each), width="stretch")
                st.button("Bring it back", f"back.{each.revision}", on_click=open_draft, args=(each,))
                st.button("Discard", f"discard.{each.revision}", on_click=discard, args=(each,), type="tertiary")


def _summary(draft: Draft) -> str:
    settings = draft.settings
    parts = [settings.get("run_id"), listed([Path(name).name for name in settings.get("dataset", [])])]
    parts.append(listed(draft.models))
    parts += [f"“{excerpt(each.get('user') or each.get('system') or '', 60)}”" for each in settings.get("prompts", [])]
    if checks := settings.get("checks"):
        parts.append(counted(len(checks), "check"))
    return " · ".join(filter(None, parts)) or "A form with no tasks or models yet"


def _warn(fields: Fields, offered: Offered, tasks: list[Task]) -> None:
    if not (fields.get("checks") or fields.draft.chosen_judge(offered)) and (
        open_ended := sum(not task.accepted and not _is_gradable(task) for task in tasks)
    ):
        st.warning(
            f"{counted(open_ended, 'task')} with no expected answer will not be graded. "
            "Upload the file again and say which column holds the answer, or add a check or a judge."
        )
    if fields.get("repeats") > 1 and (own := {task.settings.repeats for task in tasks} - {None}):
        st.info(
            f"Repeats does not apply to governed cases. "
            f"Each sets its own ({', '.join(sorted(map(str, own)))}), on which its consistency rests."
        )


def _is_gradable(task: Task) -> bool:
    try:
        return admit_as_read(task)
    except InputError:
        return False


def _buttons(draft: Draft, offered: Offered) -> None:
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
        if trial:
            draft.tries = [*draft.tries, actions.try_out(draft.config(offered), _ROWS_TRIED).run_id]
            save(draft)
        elif check:
            with st.spinner("Trying each model, and the grader…"):
                _show_preflight(actions.check(draft.config(offered), draft.tries))
        elif show:
            text = config_text(draft.config(offered))
            st.caption("Save this as a file, and `capbench run FILE` makes the same run.")
            st.code(text, "yaml")
        else:
            if start:
                _start(draft, offered, seen=[])
            _ask_about_warnings(draft, offered)
    if draft.tries and not (check or show):
        show_try(draft.tries[-1])


def _start(draft: Draft, offered: Offered, seen: Sequence[str]) -> None:
    """Start the run and go to it, unless it has warnings besides those `seen`."""
    try:
        with st.spinner("Checking the run…"):
            run = actions.launch(draft.config(offered), draft.tries, seen)
    except UnseenWarnings as unseen:
        st.session_state["warnings"] = (draft.revision, unseen.warnings)
        return
    draft.tries, draft.is_recoverable = [], True
    draft.settings.pop("notes", None)  # They are about the run that has just started.
    open_draft(draft)
    pages.go("runs", run=[run.run_id])


def _ask_about_warnings(draft: Draft, offered: Offered) -> None:
    """Show the warnings that held the run back, for as long as the form stays as it was."""
    revision, warnings = st.session_state.get("warnings", (None, []))
    if revision != draft.revision:
        return
    with st.container(border=True):
        st.markdown("**The run has not started.** Change the form, or start it as it is. The run keeps these warnings.")
        for warning in warnings:
            st.warning(md(forms_words(warning)))
        if st.button("Start anyway", icon=":material/play_arrow:"):
            _start(draft, offered, seen=warnings)
            st.rerun()


def _show_preflight(found: Preflight) -> None:
    with st.container(border=True):
        st.markdown(md(" ".join(found.sentences())))
        marks = {True: ":green[:material/check_circle:]", False: ":red[:material/error:]"}
        st.markdown("  \n".join(f"{marks[ok]} {md(forms_words(text))}" for ok, text in found.checks()))
        for warning in found.warnings:
            st.warning(md(forms_words(warning)))
        for number, sample in enumerate(found.samples):
            with st.expander(md(sample.title), expanded=number == 0):
                block(sample.text)
