"""Give a verdict on a row, take one back, or ask the judge for one."""

from collections.abc import Callable, Sequence

import streamlit as st

from bench_core.store.results import RowKey
from bench_core.store.reviews import Labels
from bench_core.ui import access, actions
from bench_core.ui.drilldown.verdict_bar import Choice, Event, reviewer, verdict_bar
from bench_core.ui.text import errors_as_messages, md


def verdict_form(
    row: RowKey | None,
    source: str,
    check: str | None,
    labels: Labels,
    *,
    then: Callable[[str, RowKey], None] | None = None,
) -> None:
    """Undo takes back the reviewer's newest of `labels`. In a queue, `then` is told each choice and its row."""
    if not access.allows("reviewer"):
        return

    def act(event: Event) -> str:
        (run_id, model, task_id, repeat), given_as, about = event.about
        key = (run_id, model, task_id, int(repeat))
        if event.choice == "undo":
            actions.undo_review(key, about, event.name)
        elif event.choice != "skip":
            actions.review(key, given_as, event.choice == "pass", event.name, event.note, about)
        if then:
            then(event.choice, key)
        return {"undo": "Undone.", "skip": "Skipped."}.get(event.choice, f"Recorded: {event.choice}.")

    own = [label for given in labels.values() for label in given if label.reviewer == reviewer()]
    last = max(own, key=lambda label: label.id or 0, default=None)
    about: dict[str, object] = {"pass": row and [row, source, check], "fail": row and [row, source, check]}
    # Passing over hard rows would bias the audit, so it has no way to skip.
    about |= {"skip": about["pass"]} if then and source != "audit" else {}
    about["undo"] = last and [last.row, last.source, last.check_name]
    verdict_bar([Choice(name, name.title(), name[0] if then else None, own) for name, own in about.items()], act)


def judge_button(label: str, rows: Sequence[RowKey]) -> None:
    if said := st.session_state.pop("judged", None):
        st.info(md(said), icon=":material/gavel:")
    if access.may("operator") and st.button(label, icon=":material/gavel:"):
        with errors_as_messages():
            with st.spinner("Asking the judge…"):
                st.session_state["judged"] = actions.send_to_judge(rows)
            st.rerun()
