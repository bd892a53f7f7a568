"""What was asked of each answer: every check's own pass rate, and a label check as a classifier."""

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.classes import Classification, classification
from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.wording import counted
from bench_core.palette import FAIL, NEUTRAL, PASS
from bench_core.schema import NO_LABEL, SEVERAL_LABELS
from bench_core.ui import charts, url
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent
from bench_core.ui.views.rows import open_rows

_MOST_CLASSES_DRAWN = 20
_OTHERS = "(other labels)"


def show_checks(scope: Scope) -> None:
    rates = scope.check_rates()
    if len(scored := rates.dropna(subset="pass_rate")):
        lowest = scored.sort_values("pass_rate").iloc[0]
        where = f"for {lowest['model_name']} on the check “{lowest['check']}”"
        st.markdown(f"**The lowest pass rate is {lowest['pass_rate']:.1%}, {md(where)}.**")
    st.caption("A result passes when every required check does. Click a cell to see the rows that fail that check.")
    cells = rates.assign(
        row=rates["model_name"],
        column=rates["check"].where(rates["required"], rates["check"] + " (not required)"),
        value=rates["pass_rate"],
    )
    names = {side: list(dict.fromkeys(cells[side])) for side in ("row", "column")}
    row = charts.heatmap(cells, rows=names["row"], columns=names["column"], key="checks")
    shown = pd.DataFrame(
        {
            "Check": cells["column"],
            "Model": rates["model_name"],
            "Pass rate": rates["pass_rate"].map(percent),
            "95% interval": list(map(interval, rates["ci_low"], rates["ci_high"])),
            "Passed": [f"{passed:,} of {n:,}" for passed, n in zip(rates["passed"], rates["n"], strict=True)],
            "Unsure": rates["unsure"],
            "Unscored": rates["total"] - rates["n"],
        }
    )
    if (clicked := table(shown, "checks", button="Rows", download=lambda: rates)) is not None:
        row = rates.iloc[clicked]
    if row is not None:
        open_rows(model=row["model_name"], check=row["check"], outcome="failed")


def show_labels(scope: Scope, board: Leaderboard) -> None:
    names = scope.label_checks()
    with st.container(horizontal=True):
        check = url.select("Label check", "labels", names, scope.check, width=220) if len(names) > 1 else names[0]
        seen = scope.by_check(check)
        models = list(dict.fromkeys([*board.overall["model_name"], *seen.values("model_name")]))
        model = url.select("Model", "model", models, width=320)
    if (found := seen.where("model_name", model).figure(classification)) is None:
        st.info("This check scored none of this model's replies.")
        return
    st.markdown(
        f"**Macro-F1 {percent(found.macro_f1)}** ({interval(found.ci_low, found.ci_high)}) over "
        f"{counted(len(found.classes), 'label')} and {counted(found.n, 'result')} of {md(model)}. "
        f"Counted apart, as misses: {found.no_label:,} that name no label, {found.several_labels:,} that name several."
    )
    if conditions := _show_matrix(found) or _show_tables(found):
        open_rows(conditions, model=model, check=check)


def _show_matrix(found: Classification) -> list[tuple[str, str]]:
    misses = found.classes.assign(misses=found.classes["expected"] * (1 - found.classes["recall"]))
    if len(misses) > _MOST_CLASSES_DRAWN:
        st.caption(f"The {_MOST_CLASSES_DRAWN} labels that are missed most, of {len(misses):,}. The tables have all.")
    down = sorted(misses.nlargest(_MOST_CLASSES_DRAWN, "misses")["label"])
    cells = found.cells[found.cells["expected"].isin(down)]
    drawn = cells[cells["given"] != cells["expected"]].groupby("given")["rows"].sum()
    more = drawn.drop([*down, NO_LABEL, SEVERAL_LABELS], errors="ignore").nlargest(_MOST_CLASSES_DRAWN // 4)
    across = [*down, *more.index, _OTHERS, NO_LABEL, SEVERAL_LABELS]
    cells = cells.assign(given=cells["given"].where(cells["given"].isin(across), _OTHERS))
    cells = cells.groupby(["expected", "given"], as_index=False)["rows"].sum()
    if not (cells["given"] == _OTHERS).any():
        across.remove(_OTHERS)
    apart = cells["given"].isin([NO_LABEL, SEVERAL_LABELS])
    data = charts.marked(cells).assign(
        colour=pd.Series(FAIL, cells.index).mask(apart, NEUTRAL).mask(cells["given"] == cells["expected"], PASS),
        share=cells["rows"] / cells.groupby("expected")["rows"].transform("sum"),
    )
    base = alt.Chart(data).encode(
        x=charts.names_across("given", across, "Given").scale(domain=across),
        y=charts.names_axis("expected", down, "Expected").scale(domain=down),
        tooltip=[
            alt.Tooltip("expected:N", title="Expected"),
            alt.Tooltip("given:N", title="Given"),
            alt.Tooltip("rows:Q", title="Rows", format=","),
        ],
    )
    strength = alt.Opacity("share:Q", scale=alt.Scale(domain=[0, 1], range=[0.2, 0.8]), legend=None)
    boxes = base.mark_rect(cornerRadius=3).encode(color=alt.Color("colour:N", scale=None), opacity=strength)
    figures = base.mark_text(color=charts.ink(), fontWeight=600).encode(text="rows:Q")
    cover = charts.pickable(base.mark_rect(opacity=0.001, cursor="pointer"))
    chart = (boxes + figures + cover).configure_scale(bandPaddingInner=0.06, rectBandPaddingInner=0.06)
    height = len(down) * charts.ROW_HEIGHT + 60 + 4 * min(32, max(map(len, across)))
    cell = charts.show(chart, cells, "confusion", height)
    return [] if cell is None else _cell(cell["expected"], None if cell["given"] == _OTHERS else cell["given"])


def _cell(expected: str, given: str | None) -> list[tuple[str, str]]:
    return [("expected_label", expected), *([("answer", given)] if given else [])]


def _show_tables(found: Classification) -> list[tuple[str, str]]:
    classes, mistakes = found.classes, found.cells.query("expected != given")

    def with_interval(name: str) -> list[str]:
        figures = zip(classes[name], classes[f"{name}_low"], classes[f"{name}_high"], strict=True)
        return ["–" if pd.isna(low) else f"{percent(rate)} ({interval(low, high)})" for rate, low, high in figures]

    st.subheader("By label", anchor=False)
    shown = classes[["label", "expected", "given"]].rename(columns=str.title)
    shown = shown.assign(
        Precision=with_interval("precision"), Recall=with_interval("recall"), F1=classes["f1"].map(percent)
    )
    if (clicked := table(shown, "labels", button="Rows", download=lambda: classes)) is not None:
        return _cell(classes.iloc[clicked]["label"], None)
    st.subheader("Mistakes", anchor=False)
    whole = found.matrix.reset_index(names="(expected)")
    clicked = table(mistakes.rename(columns=str.title), "confusion_matrix", button="Rows", download=lambda: whole)
    return [] if clicked is None else _cell(*mistakes.iloc[clicked][["expected", "given"]])
