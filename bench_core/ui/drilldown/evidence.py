"""The grader's working: constraints, claims, passages, dimensions. Each part shows if the score's details hold it."""

import json
from collections.abc import Callable
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from bench_core.palette import FAIL, PASS
from bench_core.store.results import Record
from bench_core.text import excerpt
from bench_core.ui import charts
from bench_core.ui.tables import table
from bench_core.ui.text import block, md, words

_MOST_CLAIMS = 40
_LONGEST_LINE = 80
_ROOM_FOR_TEXT = 600


def badge(good: Any, yes: str, no: str) -> str:
    return f":green-badge[{yes}]" if good else f":red-badge[{no}]"


def show_evidence(record: Record) -> None:
    details = record.result.details
    if record.capability == "rag":  # Its hallucinations are its unsupported claims, which are shown in full.
        details = details | {"hallucinations": None}
    for name, (title, show) in _PARTS.items():
        if details.get(name):
            st.subheader(title, anchor=False)
            show(details[name], record)


def _show_dimensions(dimensions: dict[str, Any], record: Record) -> None:
    details = record.result.details
    decision, latency = details["decision"], details["latency"]
    with st.container(horizontal=True):
        st.markdown(
            f"{badge(decision['correct'], 'decision right', 'decision wrong')} {md(decision['label'] or 'none')}"
        )
        if latency["latency_ms"] is not None:
            took = f"{latency['latency_ms']:,.0f} of {latency['budget_ms']:,.0f} ms"
            st.markdown(f"{badge(latency['passed'], 'in time', 'too slow')} {took}")
        st.caption("Rated by a judge." if details["method"] == "judge" else "Rated offline, without a judge.")
    rows = pd.DataFrame([{"dimension": words(name)} | part for name, part in dimensions.items()])
    data = rows[["dimension", "score", "threshold"]].assign(colour=[PASS if ok else FAIL for ok in rows["passed"]])
    base = alt.Chart(data).encode(y=charts.names_axis("dimension", data["dimension"]))
    x = alt.X("score:Q", scale=alt.Scale(domain=[0, 1]), title="Score, with its threshold as a tick")
    bars = base.mark_bar(height=18, cornerRadiusEnd=3).encode(x=x, color=alt.Color("colour:N", scale=None))
    ticks = base.mark_tick(color=charts.ink(), thickness=3, size=26).encode(x="threshold:Q")
    figures = base.mark_text(align="left", dx=10, color=charts.ink()).encode(
        x=alt.datum(1), text=alt.Text("score:Q", format=".2f")
    )
    charts.draw(bars + ticks + figures, height=charts.rows_height(len(data)))
    for row in rows.itertuples():
        st.text(f"{str(row.dimension).capitalize()}: {row.reasoning}")


def _show_lines(lines: list[Any], record: Record) -> None:
    for line in lines:
        st.text(f"• {line}")


def _show_claims(claims: list[dict[str, Any]], record: Record) -> None:
    st.caption("A claim is supported if the passages back it, even if it does not answer the question.")
    grid = st.grid(2, min_column_width=340, border=True)
    for number, claim in enumerate(claims[:_MOST_CLAIMS], 1):
        with grid.container(gap="xxsmall"):
            st.markdown(f"{badge(claim['supported'], 'supported', 'not supported')} :small[{md(claim['reason'])}]")
            st.text(f"{number}. {claim['text']}")
            for source in claim["evidence"]:
                st.caption(md(f"From “{source['document_id']}”: {excerpt(source['text'], 400)}"))
    if len(claims) > _MOST_CLAIMS:
        st.caption(f"The first {_MOST_CLAIMS} of {len(claims)}. The run's results.json holds them all.")


def _show_citations(citations: list[dict[str, Any]], record: Record) -> None:
    _as_table(
        [cited | {"claim": None if cited["claim"] is None else cited["claim"] + 1} for cited in citations], "citations"
    )


def _show_passages(chunks: list[dict[str, Any]], record: Record) -> None:
    texts = {chunk.document_id: chunk.content for chunk in [*record.task.context, *(record.response.retrieved or [])]}
    _as_table([chunk | {"text": excerpt(texts.get(chunk["document_id"], ""), 300)} for chunk in chunks], "passages")


def _show_similarity(matrix: list[list[float]], record: Record) -> None:
    st.caption("For information. Consistency is about the decision, not the wording.")
    names = [f"Repeat {number}" for number in range(1, len(matrix) + 1)]
    table(pd.DataFrame(matrix, index=names, columns=names).round(2).reset_index(names=" "), "wording_similarity")


def _as_table(rows: list[dict[str, Any]], name: str) -> None:
    def cell(value: Any) -> str | None:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        return None if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)

    shown = pd.DataFrame([{words(key).capitalize(): cell(value) for key, value in row.items()} for row in rows])
    long = [column for column in shown if shown[column].fillna("").str.len().max() > _LONGEST_LINE]
    widths = {column: st.column_config.TextColumn(width=_ROOM_FOR_TEXT // len(long)) for column in long}
    table(shown, name, columns=widths, wrap=bool(long))


def _table_of(name: str) -> Callable[[list[dict[str, Any]], Record], None]:
    return lambda rows, record: _as_table(rows, name)


_PARTS: dict[str, tuple[str, Callable[[Any, Record], None]]] = {
    "dimensions": ("Dimensions", _show_dimensions),
    "solution": ("The code that was run", lambda code, record: block(code, "python")),
    "printed": ("What it printed", lambda text, record: block(text, "text")),
    "hallucinations": ("Hallucination flags", _show_lines),
    "conditions": ("Conditions", _table_of("conditions")),
    "rubrics": ("Rubrics", _table_of("rubrics")),
    "arithmetic_errors": ("Arithmetic that does not hold", _show_lines),
    "statements": ("Statements", _table_of("statements")),
    "claims": ("Claims", _show_claims),
    "citations": ("Citations", _show_citations),
    "chunks": ("Passages", _show_passages),
    "guards": ("Guards", _table_of("guards")),
    "similarity": ("Wording across repeats", _show_similarity),
    "missing_calls": ("Calls that were not made", _table_of("missing_calls")),
    "facts": ("Facts the answer must state", _table_of("facts")),
    "state": ("Final state", _table_of("final_state")),
}
