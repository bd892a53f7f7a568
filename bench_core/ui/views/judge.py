"""Does the judge agree with people? Each version of a criterion against their labels, and the rows where they part."""

import numpy as np
import pandas as pd
import streamlit as st

from bench_core.analysis.wording import counted
from bench_core.review.tuning import Rated, Tuning
from bench_core.store.tables import Run
from bench_core.ui import access, pages, url
from bench_core.ui.drilldown.answer import show_output
from bench_core.ui.drilldown.question import show_question
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent, verdict_word
from bench_core.ui.views.criterion_form import add_example

_AT_A_TIME = 5


def show_versions(run: Run, name: str, found: Tuning) -> Rated:
    """Show how each version agrees with people, and return the chosen one, which is by default the newest."""
    by_number = {str(each.number): each for each in reversed(found.versions)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = by_number[url.select("Version", "version", list(by_number), width=140)]
        others = [number for number, each in by_number.items() if each is not chosen]
        other = by_number[url.select("Against", "against", others, width=140)] if others else None
        pages.link("review", "Label rows", run=[run.run_id], check=name)
    box = {"usable": st.success, "no better than chance": st.error}.get(chosen.quality.trust, st.warning)
    box(f"**{md(chosen.quality.sentence)}** {md(found.against(other, chosen)) if other else ''}")
    shown = pd.DataFrame(
        {
            "Version": f"{each.number} (in use)" if each.in_use else str(each.number),
            "Judge": each.version.judge,
            "Labels": each.quality.n,
            "Agreement": percent(each.quality.agreement),
            "95% interval": interval(each.quality.ci_low, each.quality.ci_high),
            "False passes": each.quality.false_passes,
            "False fails": each.quality.false_fails,
            "Examples": len(each.version.check.get("examples", [])),
            "Criterion": str(each.version.check.get("value") or each.version.check.get("rubric") or ""),
        }
        for each in found.versions
    )
    table(shown, "versions")
    if earlier := found.labelled.under_another_wording:
        st.caption(
            f"{counted(earlier, 'label')} came from reviewers who saw another wording of this criterion. "
            "They measure each version here, and overrule no row of the run."
        )
    return chosen


def show_differences(run: Run, found: Tuning, chosen: Rated) -> None:
    parted = np.flatnonzero(np.abs(chosen.verdicts - found.labelled.labels) == 1)
    st.subheader(f"Version {chosen.number} disagrees with people on {counted(len(parted), 'answer')}", anchor=False)
    listing = st.container()
    for place in parted[url.page_of(len(parted), _AT_A_TIME)]:
        record, label = found.labelled.records[place], bool(found.labelled.labels[place])
        with listing.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f":red-badge[False {verdict_word(not label)}] People said {verdict_word(label)}.", width="stretch"
                )
                if access.may("operator") and not chosen.is_example[place]:
                    example = {
                        "input": record.task.input_text,
                        "output": record.response.text,
                        "rating": verdict_word(label),
                    }
                    st.button(
                        "Add as an example",
                        f"example.{record.key}",
                        on_click=add_example,
                        args=(run, chosen.version, example),
                    )
            asked, answered = st.columns(2)
            with asked:
                show_question(record.task, record.response)
            with answered:
                st.markdown("**Output**")
                show_output(record, reason=False)
                st.text(f"The judge: {chosen.reasons[place]}")
