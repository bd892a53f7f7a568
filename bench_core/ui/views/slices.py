"""Where does it fail? Slices that were found, and any slice that the reader asks for."""

from typing import Any

import pandas as pd
import streamlit as st

from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.analysis.weak_spots.slices import (
    Condition,
    describe,
    field_name,
    field_values,
    is_about_a_blank,
    slice_by_model,
    slice_table,
    sliceable_fields,
)
from bench_core.analysis.weak_spots.values import is_range
from bench_core.analysis.wording import counted
from bench_core.ui import charts, url
from bench_core.ui.data import Scope
from bench_core.ui.filters import chosen_slice
from bench_core.ui.tables import relabelled, table
from bench_core.ui.text import interval, md, percent, words
from bench_core.ui.views.rows import open_rows

_MOST_LABELS_DRAWN = 30
_ROWS_AT_A_TIME = 500
_UNANSWERABLE = ("meta.answerable", "false")
_HEADINGS = {"n": "Answers", "Elsewhere": "On the other tasks", "Risk of a false find": "Risk that it is luck"}
_HOW_FOUND = (
    "A slice is a group of tasks that share a value, such as one category or one region. Every slice of one or two "
    "conditions is searched, and one is listed only if chance is unlikely to explain it among so many."
)


def show_discovered(scope: Scope) -> None:
    found = scope.figure(weak_slices)
    found = found.assign(slice=[_in_words(conditions) for conditions in found["conditions"]])
    blank = found["conditions"].map(is_about_a_blank).astype(bool)
    useful = found[~blank]
    if useful.empty:
        st.info("No value of any column marks a group of tasks that is clearly weaker than the rest.")
    else:
        st.markdown(_finding(scope, useful.iloc[0]), help=_HOW_FOUND)
        st.caption(
            "A weak slice is a group of tasks that passes less often than the rest, and the clearest case comes first. "
            "The thin line shows where its true pass rate is likely to lie. Click a slice to read its answers."
        )
        if (row := charts.rate_chart(useful, "slice", "weak")) is not None:
            _open(row["conditions"])
        with st.expander("The figures"):
            _show_findings(useful, "weak_slices")
    if blank.any():
        with st.expander("Weak slices of the tasks that have no value in a column"):
            _show_findings(found[blank], "blank_slices")


def _finding(scope: Scope, weakest: pd.Series) -> str:
    """Describe the weakest slice. Where its rate is of several models together, say so, and how far they differ."""
    rates = scope.figure(slice_by_model, weakest["conditions"])
    lowest, highest = rates.iloc[0], rates.iloc[-1]
    who = f"{md(lowest['model_name'])} passes" if len(rates) == 1 else f"the {len(rates)} models pass"
    answers = ("" if len(rates) == 1 else "their ") + counted(weakest["n"], "answer")
    sentence = (
        f"Where **{md(weakest['slice'])}**, {who} {percent(weakest['pass_rate'])} of "
        f"{answers}, against {percent(weakest['rest_rate'])} on the other tasks."
    )
    if lowest["pass_rate"] < highest["pass_rate"]:
        sentence += (
            f" In this slice, {md(highest['model_name'])} passes {percent(highest['pass_rate'])} and "
            f"{md(lowest['model_name'])} passes {percent(lowest['pass_rate'])}."
        )
    if len(rates) > 1:
        sentence += " Choose a model above to find its own weak slices."
    return sentence


def _in_words(conditions: list[Condition]) -> str:
    return " and ".join(
        "the question has no answer"
        if (field, label.lower()) == _UNANSWERABLE
        else describe([(field, _label(field, label))])
        for field, label in conditions
    )


def _label(field: str, label: str) -> str:
    """Return a value as other pages write it. A value from the user's own columns stays as it was typed."""
    return words(label) if field == "capability" else label


def _show_findings(found: pd.DataFrame, name: str) -> None:
    shown = _figures(found, {"Slice": found["slice"]})
    shown["Elsewhere"] = found["rest_rate"].map(percent)
    shown["Risk of a false find"] = ["under 0.1%" if risk < 0.001 else percent(risk) for risk in found["q_value"]]
    exact = shown.assign(**{"Risk of a false find": found["q_value"]})
    clicked = table(shown, name, button="Rows", columns=relabelled(_HEADINGS), download=lambda: exact)
    if clicked is not None:
        _open(found.iloc[clicked]["conditions"])


def show_field(scope: Scope) -> None:
    st.subheader("Slice by", anchor=False)
    fields = scope.figure(sliceable_fields)
    if not fields:
        st.info("These tasks are all alike in every field. Any extra column in a task file becomes a slice.")
        return
    found = [each for each in scope.figure(weak_slices)["conditions"] if not is_about_a_blank(each)]
    weakest = dict(found[0]) if found else {}
    with st.container(horizontal=True, vertical_alignment="center"):
        usual = next(iter(weakest), "category")
        field = url.select(
            "Field", "by", fields, usual, format_func=field_name, width=280, label_visibility="collapsed"
        )
        exact = _choose_exact(scope, field, weakest.get(field))
        pooled = scope.figure(slice_table, field, (), exact)
        listed = _search(pooled) if len(pooled) > _MOST_LABELS_DRAWN else pooled
    if listed.empty:
        st.info(md(f"No value of {field_name(field)} holds that text."), icon=":material/search_off:")
        return
    if len(listed) > _MOST_LABELS_DRAWN:
        st.caption(f"The {_MOST_LABELS_DRAWN} most clearly weak of {len(listed):,} slices. The table has them all.")

    rates = scope.figure(slice_table, field, ("model_name",), exact)
    if len(pooled) > _MOST_LABELS_DRAWN:
        rates = listed[["label"]].merge(rates, on="label")
    _draw(scope, field, listed.head(_MOST_LABELS_DRAWN), rates)
    place = st.container()
    part = rates.iloc[url.page_of(len(rates), _ROWS_AT_A_TIME)]
    with place:
        shown = _figures(
            part, {"Slice": [_label(field, label) for label in part["label"]], "Model": part["model_name"]}
        )
        clicked = table(
            shown,
            "slices",
            button="Rows",
            columns=relabelled(_HEADINGS),
            download=lambda: rates,
            about=[field_name(field)],
        )
    if clicked is not None:
        _open([(field, part.iloc[clicked]["label"])], model=part.iloc[clicked]["model_name"])


def _choose_exact(scope: Scope, field: str, weakest_label: str | None) -> bool:
    """Offer a quantity by value or in ranges. It opens in the way that shows its weakest slice, if it has one."""
    values = scope.figure(field_values, field)
    if not values.has_ranges:
        return True
    ways = {"values": "Exact values", "ranges": "Ranges"}
    if values.prefers_ranges and (weakest_label is None or is_range(weakest_label)):
        ways = dict(reversed(ways.items()))
    return url.view(ways, "as") == "values"


def _search(slices: pd.DataFrame) -> pd.DataFrame:
    """Offer a search of a long list of slices. Return those that it finds, the most clearly weak first."""
    wanted = url.text("Find a value", "find", placeholder="Find a value", label_visibility="collapsed", width=260)
    found = slices[slices["label"].str.lower().str.contains(wanted.strip().lower(), regex=False)]
    return found.sort_values("ci_high", kind="stable")


def _draw(scope: Scope, field: str, drawn: pd.DataFrame, rates: pd.DataFrame) -> None:
    """Draw these slices for all models together, and with several models, for each of them."""
    models = scope.values("model_name")
    names = {label: _label(field, label) for label in drawn["label"]}
    drawn = drawn.assign(name=list(names.values()))
    if len(models) > 1:
        cells = rates[rates["label"].isin(drawn["label"])]
        cells = cells.assign(name=cells["label"].map(names))
        passed = (cells["pass_rate"] * cells["n"]).groupby(cells["model_name"], observed=True).sum()
        overall = (passed / cells.groupby("model_name", observed=True)["n"].sum()).fillna(0)
        models = sorted(models, key=lambda name: -overall.get(name, 0))
        # The longer list goes down the page, where there is room for it.
        sides = {"name": list(drawn["name"]), "model_name": models}
        down, across = sorted(sides, key=lambda side: -len(sides[side]))
        cells = cells.assign(row=cells[down], column=cells[across], value=cells["pass_rate"])
        st.markdown("**Each model's pass rate**")
        if (cell := charts.heatmap(cells, rows=sides[down], columns=sides[across], key="heatmap")) is not None:
            _open([(field, cell["label"])], model=cell["model_name"])
        st.markdown("**The pass rate of all models together**")
        row = charts.rate_chart(drawn, "name", "slices")
    else:
        row = charts.rate_chart(drawn.assign(model_name=models[0]), "name", "slices", scope.colours)
    if row is not None:
        _open([(field, row["label"])])


def _open(conditions: list[Condition], **params: str) -> None:
    """Go to the rows of a slice, which lies within any slice that the page is already narrowed to."""
    open_rows(list(dict.fromkeys([*chosen_slice(), *conditions])), (), **params)


def _figures(rates: pd.DataFrame, names: dict[str, Any]) -> pd.DataFrame:
    spans = [interval(*ends) for ends in zip(rates["ci_low"], rates["ci_high"], strict=True)]
    return pd.DataFrame(names | {"Pass rate": rates["pass_rate"].map(percent), "95% interval": spans, "n": rates["n"]})
