"""What the failures have in common."""

import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import is_original
from bench_core.analysis.columns import FIELDS, ROW
from bench_core.analysis.reading import reads
from bench_core.analysis.summary import RATE_INPUTS, pass_rates
from bench_core.analysis.weak_spots.failures import FAILURE_INPUTS
from bench_core.analysis.weak_spots.theme_texts import TEXT_COLUMNS, theme_texts
from bench_core.analysis.weak_spots.themes import Theme, find_themes, sample_of_tasks
from bench_core.analysis.wording import counted
from bench_core.review.theme_names import given_name, given_names
from bench_core.text import excerpt
from bench_core.ui import access, actions, jobs, pages
from bench_core.ui.data import Scope, records, row_keys, store
from bench_core.ui.tables import results_table, to_task
from bench_core.ui.text import errors_as_messages, md, percent

_EXAMPLES = 3
_EXAMPLES_FOR_THE_JUDGE = 8
_MOST_SYSTEMS = 8
_ROWS_LISTED = 200
_HOW_FOUND = (
    "The search first looks for kinds of question that some model fails more often than chance allows, and then groups "
    "the remaining failures by how they went wrong. Every repeat counts, and a failure is in one theme at most. The "
    "largest theme comes first."
)


def show_themes(scope: Scope) -> None:
    with st.spinner("Reading the failures…"):
        rows, themes, is_a_sample = scope.figure(_themes, scope.check)
    if not themes:
        st.info("The failures, if there are any, have nothing in common that stands out.")
        return
    failed, covered = int((~rows["passed"]).sum()), sum(int(theme.failures.sum()) for theme in themes)
    st.markdown(_finding(themes, covered, failed, len(rows) if is_a_sample else None), help=_HOW_FOUND)
    names = given_names(store(), [run.run_id for run in scope.runs])
    for number, theme in enumerate(themes):
        name = given_name(names, set(row_keys(rows[theme.failures]))) if names else None
        with st.container(border=True):
            _show_theme(scope, rows, theme, name, f"theme{number}")


def _finding(themes: list[Theme], covered: int, failed: int, sample_size: int | None) -> str:
    if len(themes) == 1:
        sentence = f"**One theme, or pattern, covers {covered:,} of the {counted(failed, 'failure')}.**"
    else:
        sentence = f"**{len(themes)} themes, or patterns, cover {covered:,} of the {counted(failed, 'failure')}.**"
    if covered < failed:
        sentence += f" No pattern was found in the other {failed - covered:,}."
    if sample_size:
        sentence += f" These figures come from a random sample of {counted(sample_size, 'row')}."
    return sentence


@reads(*ROW, *RATE_INPUTS, *FAILURE_INPUTS, *FIELDS)
def _themes(rows: pd.DataFrame, check: str | None) -> tuple[pd.DataFrame, list[Theme], bool]:
    """Return the scored rows that were read, with their texts; their themes; and whether they are a sample."""
    scored = rows[is_original(rows) & rows["passed"].notna().to_numpy()]
    read = sample_of_tasks(scored)
    texts = [theme_texts(record.task, record.response, record.result, check) for record in records(read)]
    read = read.join(pd.DataFrame(texts, columns=TEXT_COLUMNS, index=read.index))
    return read, find_themes(read), len(read) < len(scored)


def _show_theme(scope: Scope, rows: pd.DataFrame, theme: Theme, name: str | None, key: str) -> None:
    failures = rows[theme.failures]
    kind = "a kind of question that often fails" if theme.is_weak_spot else "a kind of bad answer"
    st.markdown(f"**{md(theme.title)}** · {counted(len(failures), 'failure')} · :gray[{kind}]")
    if name:
        st.markdown(f":material/gavel: The judge calls it: {md(name)}")
    st.caption(md("\n".join(_about(rows, theme))))
    examples = failures.drop_duplicates("task_key")
    for _, row in examples.head(_EXAMPLES).iterrows():
        said, action = st.columns([5, 1], vertical_alignment="center")
        said.text(_example(row), width="stretch")
        with action:
            pages.link("task", "Open the task", **to_task(row))
    if st.toggle("List the failures of this theme", key=f"all.{key}"):
        results_table(
            failures.head(_ROWS_LISTED), key, everything=failures, about=[theme.title], suspects=scope.suspects()
        )
    place = f"theme.{theme.title}"
    label = f"Have the judge suggest {'another' if name else 'a'} title for this theme"
    if access.may("operator") and st.button(label, key=f"name.{key}", type="tertiary", icon=":material/gavel:"):
        with errors_as_messages():
            jobs.follow(place, actions.name_theme(row_keys(examples.head(_EXAMPLES_FOR_THE_JUDGE))))
    jobs.show_jobs(place)


def _about(rows: pd.DataFrame, theme: Theme) -> list[str]:
    """Return sentences on what the theme's failures say, and on how often each system fails in this way."""
    sentences = []
    if theme.words:
        sentences.append(f"Typical words: {', '.join(theme.words)}.")
    if theme.usual_output and theme.usual_output not in theme.title:
        sentences.append(f"The output is mostly “{theme.usual_output}”.")
    inside, outside = (
        pass_rates(rows[mask], ["model_name"]).set_index("model_name") for mask in (theme.rows, ~theme.rows)
    )
    inside["failed"] = inside["n"] - inside["passed"]
    for name, own in inside[inside["failed"] > 0].nlargest(_MOST_SYSTEMS, "failed").iterrows():
        if theme.is_weak_spot:
            elsewhere = percent(1 - outside["pass_rate"].reindex([name]).iloc[0])
            sentences.append(
                f"{name} fails {own['failed']:,.0f} of these {own['n']:,.0f}, and {elsewhere} of its other rows."
            )
        else:
            share = own["failed"] / (rows["model_name"] == name).sum()
            sentences.append(f"{name} fails this way on {percent(share)} of its rows.")
    return sentences


def _example(row: pd.Series) -> str:
    """Give the question, both answers, and the grader's reason where the two answers may not show the fault."""
    lines = [excerpt(row["question"], 200), f"{row['model_name']} answered: {excerpt(row['output'], 300) or '(empty)'}"]
    if row["expected"]:
        lines.append(f"Expected: {excerpt(row['expected'], 160)}")
    if not row["expected"] or (row["cause"] and not row["mistake"]):
        lines.append(f"Why it failed: {excerpt(row['reason'], 200)}")
    if row["unsure"]:
        lines.append("The grader is unsure of this verdict, so the answer may be right.")
    return "\n".join(lines)
