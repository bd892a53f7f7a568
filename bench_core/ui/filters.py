"""The controls at the top of every analysis page: which runs, which capability, which check, which model and slice."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from bench_core.analysis.arrays import stopping_notes
from bench_core.analysis.weak_spots.slices import Condition, describe
from bench_core.config.hosting import is_hosted
from bench_core.errors import InputError
from bench_core.review.labels import lapsed_among, lapsed_note
from bench_core.schema import CAPABILITY_LABELS, SCRIPTED_NOTE
from bench_core.store.questions import same_questions
from bench_core.store.runs import archived_runs, list_runs, monitor_day_runs, scripted_models
from bench_core.store.tables import MONITOR_DAY, Run
from bench_core.ui import pages, url
from bench_core.ui.data import Scope, engine, scope_of, store
from bench_core.ui.text import md, words


def say_no_results() -> NoReturn:
    with st.container(border=True):
        st.subheader("No results yet", anchor=False)
        if is_hosted():
            st.markdown("Results appear here once a run has been made.")
        else:
            st.markdown("Evaluate a model on your own tasks, or run `capbench demo` to explore with sample results.")
        pages.link("launch", "Upload your file, or launch a run")
    st.stop()


def runs_with_results() -> list[Run]:
    """Return the runs that have results, newest first. With none, the page says how to get some, and ends.

    An archived run, or a day of a monitor, is among them if the link names it.
    """
    named = {name.partition(":")[0] for key in ("run", "a", "b", "baseline") for name in st.query_params.get_all(key)}
    hidden = archived_runs(store()) - named
    listed = [*list_runs(store()), *monitor_day_runs(store(), named)]
    runs = [run for run in listed if run.done and run.run_id not in hidden]
    if not runs:
        say_no_results()
    return runs


def latest_runs(runs: Sequence[Run]) -> list[Run]:
    """Return the newest run, and earlier ones that put the same questions to other models."""
    opened, chosen, names = store(), [runs[0]], set(runs[0].spec.system_names)
    for run in runs[1:]:
        if names.isdisjoint(run.spec.system_names) and same_questions(opened, runs[0], run):
            chosen.append(run)
            names.update(run.spec.system_names)
    return chosen


def chosen_runs(runs: Sequence[Run]) -> list[Run]:
    """Return the runs that the URL names, or else the latest. No other run stands in for one that is gone."""
    by_id, named = {run.run_id: run for run in runs}, dict.fromkeys(st.query_params.get_all("run"))
    if gone := [name for name in named if name not in by_id]:
        pages.link("runs", "See the runs that are here", run=[])
        raise InputError(f"This link names runs that have no results here: {', '.join(gone)}.")
    return [by_id[name] for name in named] or latest_runs(runs)


def choose_scope(*, model: bool = False, check: bool = True, notes: bool = True) -> Scope:
    """Return the chosen runs' results, narrowed by capability, and by check and model if the page offers those.

    Without `notes`, the page says for itself that a run stopped early.
    """
    runs = runs_with_results()
    chosen = chosen_runs(runs)
    ids = [run.run_id for run in chosen]
    if st.query_params.get_all("run") != ids:
        url.put("run", ids)  # So that a copied link still shows these runs when there are newer ones.
    # Customers ask the same on many days, and a monitor is still one system.
    scope = scope_of(chosen, apart=any(run.kind != MONITOR_DAY for run in chosen))
    with st.container(horizontal=True):
        url.several("Runs", "run", [run.run_id for run in runs], ids, select_all=False, width=340)
        scope = scope.where("capability", choose_capability(scope.values("capability")))
        if check:
            scope = scope.by_check(choose_check(scope.check_names()))
        if model:
            name = url.optional("Model", "model", scope.values("model_name"), "All models", width=260)
            scope = scope.where("model_name", name)
    say_scripted(chosen)
    for run in chosen:
        if run.done < run.total and run.kind != MONITOR_DAY:
            st.warning(md(f"Run '{run.run_id}' is {run.status}: {run.done:,} of its {run.total:,} results are in."))
    for note in dict.fromkeys(run.spec.origin_note for run in chosen if run.spec.origin_note):
        st.caption(f":material/info: {md(note)}")
    say_lapsed(chosen)
    if notes:
        say_stopping(scope)
    return scope


def leave_monitor_days() -> None:
    """Take the days of monitors out of the chosen runs, on a page that is about ordinary runs alone."""
    named = st.query_params.get_all("run")
    if days := {run.run_id for run in monitor_day_runs(store(), named)}:
        url.put("run", [run_id for run_id in named if run_id not in days])


def chosen_slice() -> list[Condition]:
    """Return the conditions of the slice that the URL names, if any."""
    fields, labels = st.query_params.get_all("field"), st.query_params.get_all("is")
    if len(fields) != len(labels):
        pages.link("rows", "Browse all the rows", **to_slice([]))
        raise InputError("This link is incomplete. Copy the whole address.")
    return list(zip(fields, labels, strict=True))


def to_slice(conditions: Sequence[Condition]) -> dict[str, pages.Params]:
    """Return the part of a link that names this slice, in the place of any that was chosen before."""
    return {"field": [field for field, _ in conditions], "is": [label for _, label in conditions]}


def show_filters(filters: Sequence[str], names: Sequence[str] = ("field", "is")) -> None:
    """Show filters that have no control of their own, with a button that takes these names out of the URL."""

    def clear() -> None:
        for name in names:
            url.change(name, None)

    if filters:
        with st.container(horizontal=True, vertical_alignment="center"):
            for each in filters:
                st.badge(md(each), icon=":material/filter_alt:")
            st.button("Clear", type="tertiary", on_click=clear)


def narrow_to_slice(scope: Scope) -> Scope:
    """Return the results that are in the chosen slice, and say which slice that is."""
    conditions = chosen_slice()
    if not conditions:
        return scope
    show_filters([describe([condition]) for condition in conditions])
    narrowed = scope.narrowed(conditions=conditions)
    if narrowed.index.empty:
        st.info("No row meets all of these filters.", icon=":material/search_off:")
        st.stop()
    return narrowed


def say_scripted(runs: Sequence[Run]) -> None:
    """Say what the mark `[scripted]` means, if any of these runs has a system with it. A page calls this once."""
    if any(map(scripted_models, runs)):
        explain_scripted()


def explain_scripted() -> None:
    st.caption(f":orange[:material/science:] {md(SCRIPTED_NOTE)}")


def say_lapsed(runs: Sequence[Run]) -> None:
    """Say how many of these runs' labels no longer apply, if there are any."""
    lapsed = lapsed_among(engine().labelled(runs))
    if lapsed:
        st.info(md(lapsed_note(lapsed)), icon=":material/history:")


def say_stopping(scope: Scope) -> None:
    for note in scope.figure(stopping_notes):
        st.caption(f":material/info: {md(note)}")


def choose_capability(present: Sequence[str]) -> str | None:
    options = [name for name in CAPABILITY_LABELS if name in present]
    return url.optional("Capability", "capability", options, "All capabilities", format_func=words, width=220)


def choose_check(present: Sequence[str]) -> str | None:
    """Return the chosen check. If the link names one that is not here, no other stands in for it."""
    options = list(dict.fromkeys([*present, *filter(None, [url.get("check")])]))
    chosen = url.optional("Check", "check", options, "All required checks", width=220) if options else None
    if chosen not in (None, *present):
        raise InputError(f"These results have no check '{chosen}'. Choose another, or clear it.")
    return chosen


def carried(*names: str) -> dict[str, pages.Params]:
    """Return these filters of the present page, for a link that should keep them."""
    return {name: url.get(name) for name in names or ("capability", "model", "check")}
