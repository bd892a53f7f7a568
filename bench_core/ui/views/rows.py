"""The rows behind a number. Any chart links here with its mark as filters."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from bench_core.analysis.flags import flag_names
from bench_core.analysis.row_filter import ANY_CAUSE, OUTCOMES, RowFilter
from bench_core.analysis.summary import pass_rates
from bench_core.analysis.trust.disagreement import VERDICTS
from bench_core.analysis.weak_spots.failures import failure_ledger
from bench_core.analysis.weak_spots.slices import Condition, describe
from bench_core.analysis.wording import counted
from bench_core.errors import InputError
from bench_core.text import excerpt
from bench_core.ui import access, actions, pages, url
from bench_core.ui.data import Scope
from bench_core.ui.filters import chosen_slice, show_filters, to_slice
from bench_core.ui.tables import results_table
from bench_core.ui.text import errors_as_messages, interval, md, percent, words
from bench_core.ui.views.side_by_side import show_grid

_PAGE = 100
_ABOUT_ROWS = "A row is one model's answer to one task. Open a row to read it in full, and to give your own verdict."
_ONLY = {"movable": "decided by the threshold", "unsure": "the verdict is unsure", "settled": "not unsure"}
_MOST_NOTES = 3
_FROM_A_CHART = ("field", "is", "figure", "low", "high", "differ", "variant", "ranked", "verdicts", "only")


def open_rows(
    conditions: Sequence[Condition] = (), ranges: Sequence[tuple[str, float, float]] = (), **params: pages.Params
) -> None:
    """Go to the rows that meet these conditions, within the present page's capability, check and model.

    The filters that were last used on Rows are dropped, as the figure that was clicked did not have them.
    """
    parts: dict[str, pages.Params] = {
        **dict.fromkeys(pages.ROW_FILTERS),
        **to_slice(conditions),
        "figure": [column for column, _, _ in ranges],
        "low": [repr(float(low)) for _, low, _ in ranges],
        "high": [repr(float(high)) for _, _, high in ranges],
    }
    pages.go("rows", **parts | params)


def choose_rows(scope: Scope) -> RowFilter:
    kinds = [ANY_CAUSE, *sorted(set(scope.figure(failure_ledger)["kind"]))]
    with st.container(horizontal=True):
        url.text("Search", "search", placeholder="Question or answer")
        model = url.optional("Model", "model", scope.values("model_name"), "All models")
        outcome = url.optional("Outcome", "outcome", OUTCOMES, "Any")
        failure = url.optional("Kind of failure", "failure", kinds, "Any", format_func=words)
        flag = url.optional("Flag", "flag", scope.figure(flag_names), "Any", format_func=words)
    every = st.query_params.get_all
    try:
        ranges = list(zip(every("figure"), map(float, every("low")), map(float, every("high")), strict=True))
        first, second = every("differ") or ("", "")
    except ValueError:
        raise InputError("This link is incomplete. Copy the whole address, or open Rows from the menu.") from None
    asked = RowFilter(
        model=model,
        outcome=outcome,
        failure=failure,
        flag=flag,
        variant=url.get("variant"),
        ranked=url.get("ranked"),
        conditions=chosen_slice(),
        ranges=ranges,
        differ=(first, second) if first else None,
        verdicts=every("verdicts"),
        only=url.get("only"),
    )
    _show_chart_filters(asked)
    return asked


def _show_chart_filters(asked: RowFilter) -> None:
    parts = [describe([condition]) for condition in asked.conditions]
    parts += [f"{words(column)} from {low:.2f} to {high:.2f}" for column, low, high in asked.ranges]
    parts += [" and ".join(map(words, asked.differ)) + " disagree"] if asked.differ else []
    parts += [f"{asked.variant} variants"] if asked.variant else []
    parts += ["tasks that the leaderboard ranks on"] if asked.ranked else []
    parts += [f"{who}: {verdict}" for who, verdict in zip(VERDICTS, asked.verdicts, strict=False)]
    parts += [_ONLY.get(asked.only, "audited")] if asked.only else []
    show_filters(parts, _FROM_A_CHART)


def show_rows(scope: Scope, asked: RowFilter) -> None:
    search = url.get("search")
    chosen = scope.narrowed(row_filter=asked, search=search)
    index = chosen.index
    if index.empty:
        st.info("No row meets all of these filters.", icon=":material/search_off:")
        return
    rate = chosen.figure(pass_rates, ["variant"] if asked.variant else []).iloc[0]
    sentence = _count_outcomes(len(index), rate, is_pooled=not asked.model and len(scope.values("model_name")) > 1)
    st.markdown(sentence, help=_ABOUT_ROWS)
    _show_notes(scope)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = url.view({"table": "Table", "grid": "Side by side"})
        st.space("stretch")
        pages.link("slices", "Where does it fail?")
        if access.may("operator"):
            _save_as_a_set(chosen)
    if view == "grid":
        show_grid(scope, chosen)
        return
    results = st.container()
    part = url.page_of(len(index), _PAGE)
    about = [
        asked.model,
        asked.outcome,
        asked.failure,
        asked.flag,
        describe(asked.conditions),
        search,
    ]
    with results:
        results_table(
            chosen.rows(index=index[part]), "rows", chosen, [each for each in about if each], scope.suspects()
        )


def _show_notes(scope: Scope) -> None:
    """Show the notes of the runs, which may say how their rows are to be read. Runs has them all, and in full."""
    noted = {notes: run.run_id for run in scope.runs if (notes := run.config.get("notes"))}
    for notes, run_id in list(noted.items())[:_MOST_NOTES]:
        st.caption(":material/info: " + md(f"Notes on the run “{run_id}”. {excerpt(notes, 400)}"))


def _count_outcomes(rows: int, rate: pd.Series, *, is_pooled: bool) -> str:
    """Say how many of the rows passed, failed and are unscored, given their line of `pass_rates`."""
    sentence = f"**{counted(rows, 'row')}.**"
    if rate["n"]:
        sentence += (
            f" {rate['passed']:,} passed and {rate['n'] - rate['passed']:,} failed, which is a pass rate of "
            f"{percent(rate['pass_rate'])}{' for the models together' if is_pooled else ''} "
            f"(95% interval {interval(rate['ci_low'], rate['ci_high'])})."
        )
    if unscored := rows - rate["n"]:
        sentence += f" {unscored:,} could not be graded, and the pass rate leaves out such unscored rows."
    return sentence


def _save_as_a_set(chosen: Scope) -> None:
    with st.popover("Save as a regression set", icon=":material/bookmark_add:"), st.form("set", border=False):
        st.markdown("Save the tasks of these rows as a dataset, so that you can test a later version on them.")
        name = st.text_input("Name of the dataset", "regressions")
        if st.form_submit_button("Save these tasks", type="primary"):
            with errors_as_messages():
                rows = chosen.rows(["run_id", "task_id"])
                saved = actions.save_tasks(name, list(zip(rows["run_id"], rows["task_id"], strict=True)))
                pages.go("datasets", dataset=saved.partition("@")[0])
