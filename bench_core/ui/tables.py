"""Tables. Every one can be downloaded, and a row can lead somewhere."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.analysis.columns import META, TAG
from bench_core.analysis.row_texts import expected_text, output_text
from bench_core.reports.spreadsheet import to_csv, to_xlsx
from bench_core.store.results import Record
from bench_core.text import excerpt
from bench_core.ui import pages, url
from bench_core.ui.data import Scope, records
from bench_core.ui.drilldown.finding import SUSPECT
from bench_core.ui.text import verdict_word, words

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_ROWS_WITHOUT_SCROLLING = 16
_WRAPPED_ROWS_WITHOUT_SCROLLING = 9
_WIDTHS = {"Model": 115, "Question": 185, "Expected": 120, "Output": 180, "Reason": 175}
"""The pixels of each column of results. With the button, the outcome and the score, they fill a laptop's window."""
_CHARACTERS_FOR_A_PIXEL = 0.53
"""How much text the four lines of a wrapped cell hold, for each pixel of its width."""
WRAPPED_ROW_HEIGHT = 84
"""It has room for four lines. Streamlit wraps a cell's text only in a row that is more than 4 rem high."""


def table(
    shown: pd.DataFrame,
    name: str,
    *,
    button: str | None = None,
    columns: Mapping[str, Any] | None = None,
    download: Callable[[], pd.DataFrame] | None = None,
    about: Sequence[str] = (),
    wrap: bool = False,
) -> int | None:
    """Show a table with its downloads. With `button`, each row gets one, and a clicked row's position is returned.

    `download` gives a fuller table than the one shown, such as unrounded figures or every page. With `wrap`, the rows
    are tall enough for a long text to run over several lines.
    """
    # Figures line up under their heading, as the percentages beside them do.
    figures = {name: st.column_config.NumberColumn(alignment="left") for name in shown.select_dtypes("number")}
    config, data = figures | dict(columns or {}), shown
    if button:
        data = shown.assign(_button=f"{button} ›")[["_button", *shown.columns]]
        config["_button"] = st.column_config.ButtonColumn(
            "", key=f"table.{name}", pinned=True, type="tertiary", width=70
        )
    with st.container(gap=None):
        fitting, tallest = (_WRAPPED_ROWS_WITHOUT_SCROLLING, 830) if wrap else (_ROWS_WITHOUT_SCROLLING, 560)
        st.dataframe(
            data,
            hide_index=True,
            column_config=config,
            height="content" if len(shown) <= fitting else tallest,
            row_height=WRAPPED_ROW_HEIGHT if wrap else None,
            placeholder="–",
            key=f"grid.{name}",
        )
        downloads(download or (lambda: shown), name, about)
    click = st.session_state.get(f"table.{name}") if button else None
    return click["row"] if click else None


def relabelled(labels: Mapping[str, str]) -> dict[str, Any]:
    """Return the `columns` of a table that show plainer headings than its download has."""
    return {name: st.column_config.Column(heading, alignment="left") for name, heading in labels.items()}


def figures_table(figures: pd.DataFrame, name: str, **headings: str) -> None:
    """Show these columns of an analysis's table under plain headings. The download has all of its columns."""
    table(figures[list(headings)].round(3).rename(columns=headings), name, download=lambda: figures)


def downloads(make: Callable[[], pd.DataFrame], name: str, about: Sequence[str] = ()) -> None:
    """Show buttons that download the table as CSV and for Excel.

    The file is made on demand, and named for what it is `about`. A byte-order mark tells Excel that the CSV is UTF-8.
    """
    settings: dict[str, Any] = {"icon": ":material/download:", "type": "tertiary", "on_click": "ignore"}
    file = re.sub(r"[^\w.]+", "-", "-".join([*st.query_params.get_all("run")[:2], *about])[:120] + f"-{name}").strip(
        "-."
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        as_csv, as_xlsx = lambda: to_csv(make()).encode("utf-8-sig"), lambda: to_xlsx(make())
        st.download_button("CSV", as_csv, f"{file}.csv", "text/csv", key=f"csv.{name}", **settings)
        st.download_button("Excel", as_xlsx, f"{file}.xlsx", _XLSX, key=f"xlsx.{name}", **settings)


def results_table(
    rows: pd.DataFrame,
    name: str,
    everything: Scope | pd.DataFrame | None = None,
    about: Sequence[str] = (),
    suspects: Collection[int] = (),
    **extra: Any,
) -> None:
    """Show rows of a scope with their text, each with a button to its task. The download holds `everything`, uncut.

    `suspects` are the response ids of the failures whose reference is suspect.
    """
    check = url.get("check") if "expected_label" in rows else None  # Only the rows of one check have that column.
    found = records(rows)
    shown = pd.DataFrame(_lines(rows, found, check)).assign(
        Verdict=[[verdict_word(passed) or "unscored"] for passed in rows["passed"]],
        Reason=[_reason(record, passed, check, suspects) for record, passed in zip(found, rows["passed"], strict=True)],
        **extra,
    )
    for column in ("Question", "Expected", "Output", "Reason"):
        shown[column] = [excerpt(text, int(_WIDTHS[column] * _CHARACTERS_FOR_A_PIXEL)) for text in shown[column]]
    config = {name: st.column_config.TextColumn(width=width) for name, width in _WIDTHS.items()} | {
        "Verdict": st.column_config.MultiselectColumn(
            "Outcome", width=82, options=["pass", "fail", "unscored"], color=["green", "red", "gray"]
        ),
        "Score": st.column_config.NumberColumn(width=50, format="%.2f", alignment="left"),
    }

    def download() -> pd.DataFrame:
        whole = everything.rows() if isinstance(everything, Scope) else everything
        return with_everything(rows if whole is None else whole, check)

    clicked = table(shown, name, button="Open", columns=config, download=download, about=about, wrap=True)
    if clicked is not None:
        pages.go("task", **to_task(rows.iloc[clicked]))


def _reason(record: Record, passed: Any, check: str | None, suspects: Collection[int]) -> str:
    """Return the grader's reason, after anything without which it would not explain the verdict `passed`."""
    graded = record.result.by(check)
    if pd.isna(passed):
        return graded.reason
    if not passed and record.response_id in suspects:
        return f"⚠ {SUSPECT}"
    if bool(passed) != graded.passed:
        return f"The grader said {verdict_word(graded.passed)}, which does not stand. Its reason: {graded.reason}"
    return graded.reason


def to_task(row: pd.Series) -> dict[str, pages.Params]:
    """Return the query of a link to this very answer: its task, its run and system, and its repeat."""
    runs = st.query_params.get_all("run")
    return {
        "run": runs if row["run_id"] in runs else [*runs, row["run_id"]],
        "task": row["task_hash"],
        "answer": f"{row['run_id']}:{row['stored_model']}",
        "repeat": str(row["repeat"]),
    }


def with_everything(rows: pd.DataFrame, check: str | None) -> pd.DataFrame:
    """Return the rows with their texts uncut, and with every column that their tasks came with, as it was typed."""
    found = records(rows)
    tags = {name.removeprefix(META): rows[name].tolist() for name in rows if name.startswith(TAG)}
    # As objects, a column of whole numbers with a blank in it does not turn into floats.
    ours = pd.DataFrame(_lines(rows, found, check)).join(pd.DataFrame(map(_details, found), dtype=object))
    theirs = pd.DataFrame([record.task.metadata for record in found], dtype=object).assign(**tags)
    return pd.concat([ours, theirs.rename(columns={name: META + name for name in ours})], axis="columns")


def _lines(rows: pd.DataFrame, found: Sequence[Record], check: str | None) -> list[dict[str, Any]]:
    """Return a table's line for each row, given its record."""
    return [
        {
            "Verdict": verdict_word(passed) or record.result.by(check).status.replace("_", " "),
            "Model": model,
            "Question": record.task.input_text,
            "Expected": expected_text(record.task),
            "Output": output_text(record.response),
            "Score": record.result.by(check).score,
            "Reason": record.result.by(check).reason,
            "Flags": ", ".join(map(words, record.result.by(check).flags)),
            "Task": record.task.task_id,
            "Repeat": record.result.repeat + 1,
            "Run": record.run_id,
        }
        for record, model, passed in zip(found, rows["model_name"], rows["passed"], strict=True)
    ]


def _details(record: Record) -> dict[str, Any]:
    """Return whatever else the task and its answer hold, under the names that a task file uses."""
    task = record.task
    labels = {"capability": task.capability, "category": task.category, "dataset": record.dataset}
    in_the_line = {"task_id", "input_text", "expected_output", "references", "metadata"}
    answer = record.response.model_dump(include={"tool_calls"}, exclude_defaults=True)
    return labels | task.model_dump(exclude=in_the_line, exclude_defaults=True) | answer
