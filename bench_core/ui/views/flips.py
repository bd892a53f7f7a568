"""The tasks on which two systems differ, with both answers side by side."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import plain
from bench_core.analysis.columns import ROW
from bench_core.analysis.compare.verdict import flipped_tasks
from bench_core.analysis.reading import reads
from bench_core.analysis.weak_spots.discovery import shared_tasks_in
from bench_core.analysis.weak_spots.slices import describe
from bench_core.store.results import Record
from bench_core.ui import pages, url
from bench_core.ui.data import records
from bench_core.ui.drilldown.answer import show_output, show_verdict_line
from bench_core.ui.filters import (
    chosen_slice,
    show_filters,
)
from bench_core.ui.tables import downloads, with_everything
from bench_core.ui.text import block, md, words
from bench_core.ui.views.compare import Side, with_sides

_FLIPS_AT_A_TIME = 5
_CHANGES = {"lost": "B did worse", "gained": "B did better"}


class _Attempt(NamedTuple):
    """One side's answer to a task that flipped."""

    record: Record
    task_hash: str
    passed: bool


def show_flips(a: Side, b: Side) -> None:
    flips = a.scope.against(b.scope, flipped_tasks)
    if conditions := chosen_slice():
        show_filters([f"Only the tasks where {describe(conditions)}"])
        flips = flips[flips["task_hash"].isin(a.scope.against(b.scope, shared_tasks_in, conditions))]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        change = url.optional("Show", "change", list(_CHANGES), "Worse and better", format_func=_CHANGES.get, width=220)
        flips = flips[flips["change"] == change] if change else flips
        downloads(
            lambda: _flips_in_full(a, b, flips),
            "flipped_tasks",
            [a.model, b.model, *filter(None, [describe(conditions), change])],
        )
    if flips.empty:
        st.info("There is no such task on which A and B differ.")
    listing = st.container()
    shown = flips.iloc[url.page_of(len(flips), _FLIPS_AT_A_TIME)]
    gains = (shown["change"] == "gained").tolist()
    of_a = _attempts(a, list(shown["first_hash"]), [not gained for gained in gains])
    of_b = _attempts(b, list(shown["task_hash"]), gains)
    for first, second, gained in zip(of_a, of_b, gains, strict=True):
        with listing.container(border=True):
            _show_flip(a, b, (first, second), gained)


def _flips_in_full(a: Side, b: Side, flips: pd.DataFrame) -> pd.DataFrame:
    """Return the download of the flipped tasks: a row for each, with both sides' runs, verdicts and uncut outputs."""

    def texts(side: Side, hashes: str, passes_if: str) -> pd.DataFrame:
        rows = side.scope.rows().dropna(subset="passed").sort_values("passed", kind="stable")
        rows = rows[rows["task_hash"].isin(flips[hashes])]
        worst, best = (
            pd.Series(rows.index, rows["task_hash"].astype(str)).groupby(level=0).agg(end)[flips[hashes]]
            for end in ("first", "last")
        )
        return with_everything(rows.loc[np.where(flips["change"] == passes_if, best, worst)], side.scope.check)

    if flips.empty:
        return with_sides(flips, a, b)
    first, second = texts(a, "first_hash", "lost"), texts(b, "task_hash", "gained")
    parts = ["Run", "Model", "Repeat", "Verdict", "Score", "Output", "tool_calls", "Reason", "Flags"]
    own = [name for name in parts if name in first or name in second]
    # The task is as B has it, with any column that only A's run has.
    shared = second.join(first.drop(columns=second.columns, errors="ignore")).drop(columns=own)
    shared.insert(0, "Change", [f"B {each}" for each in flips["change"]], allow_duplicates=True)
    sides = [side.reindex(columns=own).add_prefix(f"{letter}: ") for letter, side in (("A", first), ("B", second))]
    return pd.concat([shared, *sides], axis="columns")


def _attempts(side: Side, hashes: list[str], passes: list[bool]) -> list[_Attempt]:
    """Return the repeat of each task that shows its flip: a pass where `passes` says so, and otherwise a failure."""
    rows = side.scope.figure(_rows_of_tasks, hashes)
    chosen = [
        rows[rows["task_hash"] == task_hash].sort_values("passed", ascending=not passed).index[0]
        for task_hash, passed in zip(hashes, passes, strict=True)
    ]
    rows = rows.loc[chosen]
    return [_Attempt(*parts) for parts in zip(records(rows), hashes, rows["passed"], strict=True)]


@reads(*ROW)
def _rows_of_tasks(rows: pd.DataFrame, hashes: list[str]) -> pd.DataFrame:
    return plain(rows[rows["task_hash"].isin(hashes)])


def _show_flip(a: Side, b: Side, attempts: tuple[_Attempt, _Attempt], gained: bool) -> None:
    task = attempts[0].record.task
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":green-badge[{_CHANGES['gained']}]" if gained else f":red-badge[{_CHANGES['lost']}]")
        st.caption(md(f"{words(task.capability)} · {task.category}"), width="stretch")
        repeats = [str(attempt.record.result.repeat) for attempt in attempts]
        pair: dict[str, pages.Params] = {"system": [a.key, b.key], "repeats": repeats}
        pages.link("task", "Open the task", task=attempts[1].task_hash, answer=b.key, repeat=repeats[1], **pair)
    block(task.input_text)
    if task.accepted:
        st.text(f"Expected: {' | '.join(task.accepted)[:300]}")
    for column, letter, side, attempt in zip(st.columns(2), "AB", (a, b), attempts, strict=True):
        with column:
            show_verdict_line(f"{letter}: {side.label}", attempt.record, attempt.passed, side.scope.check)
            show_output(attempt.record, check=side.scope.check)
