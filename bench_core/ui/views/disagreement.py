"""Is the grader to blame? Why rows failed, and where the grader parts ways with metrics, judges and people."""

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.analysis.row_filter import ANY_CAUSE, RowFilter, broad_kind
from bench_core.analysis.summary import FAULTS
from bench_core.analysis.trust.disagreement import (
    METRIC_CUT,
    VERDICTS,
    agreement_matrix,
    raters,
    scatter_rows,
    verdict_table,
)
from bench_core.analysis.weak_spots.failures import failure_ledger
from bench_core.analysis.wording import counted
from bench_core.palette import FAIL, MODEL_COLOURS, NEUTRAL, PASS
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope
from bench_core.ui.filters import carried
from bench_core.ui.tables import results_table, table
from bench_core.ui.text import md, percent, verdict_word, words
from bench_core.ui.views.rows import open_rows

# Warm for what the model did; cool for what may not be its fault.
_KIND_COLOURS = {
    "wrong": "#d9695f",
    ANY_CAUSE: "#d9695f",
    "refusal": "#e8b04a",
    "format_miss": "#b58ad6",
    "suspect_reference": "#14a3a3",
    "truncated": "#7fb7dd",
    "provider_error": NEUTRAL,
    "judge_error": "#4f6bed",
}
_NOT_THE_MODEL = {
    "suspect_reference": (
        "The expected answer may be wrong for **{}**, as most of the models agree on another one. "
        "They may also share a mistake, so read each task before you correct it."
    ),
    "truncated": "The token limit cut off **{}**. Run again with a higher limit (`max_tokens`).",
    "provider_error": "The call to the model failed for **{}** (a provider error). Resume the run to ask again.",
    "judge_error": "No verdict could be given on **{}**, for example because the judge failed. Open one to see why.",
}
_METRIC_MEANINGS = {
    "grader": "The built-in rules that give the verdicts. They find the answer in a reply, and compare that.",
    "metric.exact_match": "The answer is the expected answer, and nothing more.",
    "metric.contains_match": "The expected answer appears somewhere in the answer.",
    "metric.token_f1": "How many of their words the answer and the expected answer share.",
    "metric.semantic_similarity": "How alike the two texts are, by their words or, if the run chose so, by embeddings.",
    "metric.classic_score": "A blend of the metrics that compare the wording of the two texts.",
    "metric.faithfulness": "Whether the source passages support what the answer claims. A wrong answer can pass this.",
}
_BY_WORDING = ("metric.exact_match", "metric.token_f1", "metric.semantic_similarity", "metric.classic_score")
_USUAL_METRICS = ("contains_match", "classic_score")
"""The blend stands for the metrics that compare wording. They are so alike that together they look like a majority."""
_BRUSHED_ROWS_SHOWN = 50
_MOST_KINDS = 10


def show_ledger(scope: Scope) -> None:
    ledger = scope.figure(failure_ledger)
    if ledger.empty:
        st.success("Every row passed.")
        return
    _show_blame(ledger.groupby("kind", observed=True)["rows"].sum().to_dict(), int(ledger["unsure"].sum()))
    if ledger["kind"].nunique() > _MOST_KINDS and len(scope.values("capability")) > 1:
        st.caption("Choose a capability above to split the wrong answers by their cause.")
        keys = ["model_name", ledger["kind"].map(broad_kind), "total"]
        ledger = ledger.groupby(keys, observed=True)[["rows", "unsure", "share"]].sum().reset_index()
    causes = sorted(set(ledger["kind"]) - set(_KIND_COLOURS))
    spare = [colour for colour in reversed(MODEL_COLOURS) if colour not in _KIND_COLOURS.values()]
    colours = {kind: colour for kind, colour in _KIND_COLOURS.items() if kind in set(ledger["kind"])}
    colours |= {kind: spare[place % len(spare)] for place, kind in enumerate(causes)}
    parts = _split_by_doubt(ledger)
    place = 2 * parts["kind"].map(list(colours).index) + parts["is_unsure"]
    data = charts.marked(parts).assign(name=parts["kind"].map(words), place=place)
    models = list(ledger.groupby("model_name", observed=True)["share"].sum().sort_values().index)
    scale = alt.Scale(domain=[words(kind) for kind in colours], range=list(colours.values()))
    bars = alt.Chart(data).mark_bar(height=20, cursor="pointer")
    bars = bars.encode(
        x=alt.X("share:Q", **charts.rate_axis("Share of the model's rows")),
        y=charts.names_axis("model_name", models),
        color=alt.Color(
            "name:N",
            scale=scale,
            legend=alt.Legend(title=None, orient="bottom", columns=3, symbolLimit=0, labelLimit=260),
        ),
        fillOpacity=alt.condition("datum.is_unsure", alt.value(0.45), alt.value(1)),
        order="place:Q",
        tooltip=[
            alt.Tooltip("name:N", title="Kind"),
            alt.Tooltip("doubt:N", title="Verdict"),
            alt.Tooltip("rows:Q", title="Rows"),
            alt.Tooltip("total:Q", title="Of"),
        ],
    )
    row = charts.show(charts.pickable(bars), parts, "ledger", charts.rows_height(len(models)) + 50 + 5 * len(colours))
    counts = data.pivot_table(index="model_name", columns="name", values="rows", aggfunc="sum", fill_value=0)
    counts = counts.loc[models, [words(kind) for kind in colours]]
    if ledger["unsure"].any():
        counts["Of all these, unsure"] = ledger.groupby("model_name", observed=True)["unsure"].sum()
    table(counts.rename_axis(index="Model", columns=None).reset_index(), "failures")
    if row is not None:
        only = ("unsure" if row["is_unsure"] else "settled") if row["unsure"] else None
        open_rows(model=row["model_name"], failure=row["kind"], only=only)


def _split_by_doubt(ledger: pd.DataFrame) -> pd.DataFrame:
    """Split each line of the ledger into its rows whose verdict is unsure, and the others."""
    settled = ledger.assign(rows=ledger["rows"] - ledger["unsure"], is_unsure=False, doubt="not unsure")
    unsure = ledger.assign(rows=ledger["unsure"], is_unsure=True, doubt="unsure")
    parts = pd.concat([settled, unsure]).query("rows > 0").reset_index(drop=True)
    return parts.assign(share=parts["rows"] / parts["total"])


def _show_blame(kinds: dict[str, int], unsure: int) -> None:
    """Say how many of the rows that did not pass may not be the model's fault, and what to do about each kind."""
    unscored = sum(kinds.get(fault, 0) for fault in FAULTS)
    failed = sum(kinds.values()) - unscored
    sentence = f"**{counted(failed, 'answer')} failed" + (
        f", and {unscored:,} could not be graded.**" if unscored else ".**"
    )
    if unsure:
        sentence += (
            f" The grader was unsure of {unsure:,} of the failures, so some of those answers may be right. "
            "They are the pale parts of the bars."
        )
    elif failed:
        sentence += " None of the failures is a guess of the grader's, though only a review can show that it is right."
    said, action = st.columns([5, 1], vertical_alignment="center")
    said.markdown(sentence, help="The grader is the built-in rules that give each answer its verdict.")
    if unsure:
        with action:
            pages.link("review", "Review its guesses", view="doubtful", **carried())
    for kind in sorted(_NOT_THE_MODEL.keys() & kinds.keys(), key=lambda kind: (-kinds[kind], kind)):
        said, action = st.columns([5, 1], vertical_alignment="center")
        said.markdown(_NOT_THE_MODEL[kind].format(counted(kinds[kind], "answer")))
        with action:
            pages.link("rows", "Read them", failure=kind)


def show_matrix(scope: Scope) -> None:
    known = scope.figure(raters)
    usual = [
        name for name in known if name in VERDICTS or "external." in name or name.partition(".")[2] in _USUAL_METRICS
    ]
    finding = st.container()
    names = url.several(
        "Ways of grading to compare", "rater", known, usual if len(usual) > 1 else known[:8], format_func=words
    )
    cells = scope.figure(agreement_matrix, names)
    cells = cells[cells["first"] != cells["second"]]
    if cells.empty:
        st.info("It takes two opinions on the same rows to disagree. Choose another metric.")
        return
    pairs = cells[cells["first"].map(names.index) < cells["second"].map(names.index)]
    said, action = finding.columns([5, 1], vertical_alignment="center")
    said.markdown(md(_agreement_finding(pairs)))
    with action:
        pages.link("review", "Review a sample", **carried())
    st.caption(
        "Each cell shows how often two ways of grading agree. Click a cell to read the answers on which they differ.",
        help=f"A metric gives a score from 0 to 1, which counts here as a pass if it is {METRIC_CUT} or more.",
    )
    drawn = cells.assign(row=cells["first"].map(words), column=cells["second"].map(words), value=cells["agreement"])
    labels = [words(name) for name in names]
    if (cell := charts.heatmap(drawn, rows=labels, columns=labels, key="matrix", low=0.4)) is not None:
        open_rows(differ=[cell["first"], cell["second"]])
    if meanings := [f"- **{words(name)}**: {_METRIC_MEANINGS[name]}" for name in names if name in _METRIC_MEANINGS]:
        st.markdown("\n".join(meanings))
    with st.expander("The figures"):
        _show_agreement(pairs)


def _agreement_finding(pairs: pd.DataFrame) -> str:
    """Say with what the grader agrees most and least, and explain a low agreement that is to be expected."""
    with_grader = pairs[(pairs["first"] == "grader") | (pairs["second"] == "grader")]
    ranked = (with_grader if len(with_grader) else pairs).sort_values("agreement", kind="stable")
    least, most = ranked.iloc[0], ranked.iloc[-1]
    if with_grader.empty:
        both = f"“{words(least['first'])}” and “{words(least['second'])}”"
        return f"The lowest agreement is between {both}, which give the same verdict on {percent(least['agreement'])}."

    def other(pair: pd.Series) -> str:
        return str(pair["second"] if pair["first"] == "grader" else pair["first"])

    sentence = f"The grader agrees with “{words(other(most))}” on {percent(most['agreement'])} of the answers"
    if least["agreement"] < most["agreement"]:
        sentence += f", and with “{words(other(least))}” on {percent(least['agreement'])}"
    sentence += "."
    for _, pair in ranked.iterrows():
        differences = pair["only_first"] + pair["only_second"]
        grader_alone = pair["only_first" if pair["first"] == "grader" else "only_second"]
        if other(pair) in _BY_WORDING and 2 * grader_alone > differences:
            sentence += (
                f" Disagreement is expected with “{words(other(pair))}”, which compares wording and so can fail a "
                f"right answer that is given as a whole sentence. The two differ on "
                f"{counted(differences, 'answer')}, and the grader passed {grader_alone:,} of those. "
                "So low agreement between these two does not by itself mean that the grader is wrong."
            )
            break
    if not any(other(pair) in VERDICTS for _, pair in ranked.iterrows()):
        return f"These figures do not show how often the grader is right, which takes a person's review. {sentence}"
    return sentence


def _show_agreement(pairs: pd.DataFrame) -> None:
    shown = pd.DataFrame(
        {
            "First": pairs["first"].map(words),
            "Second": pairs["second"].map(words),
            "Answers": pairs["n"],
            "Agreement": pairs["agreement"].map(percent),
            "Agreement beyond chance": pairs["kappa"].round(2),
            "Passed only by the first": pairs["only_first"],
            "Passed only by the second": pairs["only_second"],
        }
    )
    kappa = st.column_config.NumberColumn(
        format="%.2f",
        alignment="left",
        help="This is Cohen's kappa, where 0 is no better than chance and 1 is full agreement.",
    )
    if (
        clicked := table(
            shown, "agreement", button="Rows", columns={"Agreement beyond chance": kappa}, download=lambda: pairs
        )
    ) is not None:
        open_rows(differ=list(pairs.iloc[clicked][["first", "second"]]))


def show_scatter(scope: Scope) -> None:
    figures = ["score", *(name for name in scope.figure(raters) if name not in VERDICTS)]
    if len(figures) < 2:
        st.info("These rows have a score and no other metric to set against it.")
        return
    with st.container(horizontal=True):
        x = url.select("Across", "x", figures[1:], "metric.semantic_similarity", format_func=words, width=280)
        y = url.select("Up", "y", figures, format_func=words, width=280)
    sample = scope.figure(scatter_rows, x, y)
    data = pd.DataFrame({"x": sample[x], "y": sample[y], "verdict": sample["passed"].map(verdict_word)})
    box = [url.number(name, -1, 0, 1) if url.get(name) else None for name in ("x0", "x1", "y0", "y1")]
    start = {} if None in box else {"value": {"x": box[:2], "y": box[2:]}}
    unit = alt.Scale(domain=[-0.02, 1.02], nice=False)
    chart = alt.Chart(data).mark_circle(size=40, opacity=0.45)
    chart = chart.encode(
        x=alt.X("x:Q", title=words(x), scale=unit),
        y=alt.Y("y:Q", title=words(y), scale=unit),
        color=alt.Color("verdict:N", scale=alt.Scale(domain=["pass", "fail"], range=[PASS, FAIL]), title=None),
    ).add_params(alt.selection_interval("box", **start))  # type: ignore[arg-type]
    st.markdown(
        f"Each dot is one of {counted(len(data), 'answer')}{' in a random sample' if len(data) >= 3000 else ''}. "
        "The two scores disagree in the top left and bottom right corners. Drag a box around some dots to read them."
    )
    charts.draw(chart, key="scatter", height=400, on_select=_keep_box)
    x0, x1, y0, y1 = box
    if x0 is None or x1 is None or y0 is None or y1 is None:
        return
    inside = scope.narrowed(row_filter=RowFilter(ranges=[(x, x0, x1), (y, y0, y1)]))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(inside.index), 'row')}** in the box.")
        if len(inside.index) > _BRUSHED_ROWS_SHOWN and st.button("See them all", type="tertiary"):
            open_rows(ranges=[(x, x0, x1), (y, y0, y1)])
    if len(inside.index):
        results_table(
            inside.rows(index=inside.index[:_BRUSHED_ROWS_SHOWN]), "brushed", inside, suspects=scope.suspects()
        )


def _keep_box() -> None:
    box = st.session_state["scatter"]["selection"].get("box") or {}
    for axis in "xy":
        for end in (0, 1):
            url.put(f"{axis}{end}", f"{sorted(box[axis])[end]:.3f}" if axis in box else None)


def show_second_opinions(scope: Scope) -> None:
    counts = scope.figure(verdict_table)
    if counts.empty:
        st.info("No judge or reviewer has checked these rows yet.")
        pages.link("review", "Review some", **carried())
        return
    checked, split = int(counts["rows"].sum()), int(counts["rows"][~counts["unanimous"]].sum())
    st.markdown(f"Of {counted(checked, 'row')} with a second opinion, the verdicts differ on **{split:,}**.")
    names = ["grader", "judge", "reviewer"]
    shown = pd.DataFrame({name.title(): [verdict_word(passed) or None for passed in counts[name]] for name in names})
    if (clicked := table(shown.assign(Rows=counts["rows"].to_numpy()), "second_opinions", button="Rows")) is not None:
        open_rows(verdicts=[verdict_word(passed) or "none" for passed in counts.iloc[clicked][names]])
