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
    "A weak spot is a kind of task that some system fails more often than chance allows. The failures that are in no "
    "weak spot are grouped by how they went wrong. Every repeat counts, and a failure is in one theme at most."
)


def show_themes(scope: Scope) -> None:
    with st.spinner("Reading the failures…"):
        rows, themes, is_a_sample = scope.figure(_themes, scope.check)
    if not themes:
        st.info("The failures, if there are any, have nothing in common that stands out.")
        return
    failed, covered = int((~rows["passed"]).sum()), sum(int(theme.failures.sum()) for theme in themes)
    sentence = f"These themes hold {covered:,} of the {counted(failed, 'failure')}. The largest comes first."
    if is_a_sample:
        sentence += f" They come from a random sample of {counted(len(rows), 'row')}."
    st.caption(sentence, help=_HOW_FOUND)
    names = given_names(store(), [run.run_id for run in scope.runs])
    for number, theme in enumerate(themes):
        name = given_name(names, set(row_keys(rows[theme.failures]))) if names else None
        with st.container(border=True):
            _show_theme(rows, theme, name, f"theme{number}")


@reads(*ROW, *RATE_INPUTS, *FAILURE_INPUTS, *FIELDS)
def _themes(rows: pd.DataFrame, check: str | None) -> tuple[pd.DataFrame, list[Theme], bool]:
    """Return the scored rows that were read, with their texts; their themes; and whether they are a sample."""
    scored = rows[is_original(rows) & rows["passed"].notna().to_numpy()]
    read = sample_of_tasks(scored)
    texts = [theme_texts(record.task, record.response, record.result, check) for record in records(read)]
    read = read.join(pd.DataFrame(texts, columns=TEXT_COLUMNS, index=read.index))
    return read, find_themes(read), len(read) < len(scored)


def _show_theme(rows: pd.DataFrame, theme: Theme, name: str | None, key: str) -> None:
    failures = rows[theme.failures]
    badge = ":red-badge[Weak spot]" if theme.is_weak_spot else ":gray-badge[How it goes wrong]"
    st.markdown(f"**{md(theme.title)}** · {counted(len(failures), 'failure')} {badge}")
    if name:
        st.markdown(f":material/gavel: The judge calls it: {md(name)}")
    st.caption(md("\n".join(_about(rows, theme))))
    examples = failures.drop_duplicates("task_key")
    for _, row in examples.head(_EXAMPLES).iterrows():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{excerpt(row['question'], 110)}\n{_what_went_wrong(row)}", width="stretch")
            pages.link("task", "Open the task", **to_task(row))
    if st.toggle("All of its failures", key=f"all.{key}"):
        results_table(failures.head(_ROWS_LISTED), key, everything=failures, about=[theme.title])
    place = f"theme.{theme.title}"
    label = "Ask the judge for another name" if name else "Ask the judge for a name"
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


def _what_went_wrong(row: pd.Series) -> str:
    """Give the expected and the actual answer, or the grader's reason where those two do not show the fault."""
    if row["expected"] and (row["mistake"] or not row["cause"]):
        return f"Expected {excerpt(row['expected'], 60)}; got {excerpt(row['output'], 80) or 'an empty reply'}"
    return excerpt(row["reason"], 160)
