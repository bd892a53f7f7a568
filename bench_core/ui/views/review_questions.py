"""Accept, edit or reject model-written questions, and save the accepted ones as a dataset."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.analysis.wording import counted
from bench_core.questions.sets import KIND_NAMES, Question, QuestionSet
from bench_core.questions.storage import load_set, set_names
from bench_core.schema.origin import MODEL_WRITTEN
from bench_core.tasks.saved import saved_name, saved_versions
from bench_core.ui import access, actions, jobs, pages, url
from bench_core.ui.data import store
from bench_core.ui.tables import table
from bench_core.ui.text import block, errors_as_messages, md
from bench_core.ui.views.documents import documents_label

_AT_A_TIME = 10
_COLOURS = {"unreviewed": "gray", "accepted": "green", "edited": "green", "rejected": "red"}
_SHOWN = {"unreviewed": ("unreviewed",), "accepted": ("accepted", "edited"), "rejected": ("rejected",)}


def show_review() -> None:
    jobs.show_jobs("questions", [None], ["questions"])
    names = set_names(store())
    if not names:
        st.info("There are no model-written questions yet. They appear here once a model has written some.")
        return
    questions = load_set(store(), url.named("Question set", "set", names, width=420))
    with st.container():
        about = f"From {documents_label(questions.order.corpus)}, checked by {questions.checker}."
        st.caption(md(" ".join([about, *questions.sentences()])))
        for note in questions.notes:
            st.warning(md(note))
    _show_saving(questions)
    reviews = Counter[str](question.review for question in questions.kept)
    counts = {name: sum(reviews[review] for review in own) for name, own in _SHOWN.items()}
    labels = {"unreviewed": "To review", "accepted": "Accepted", "rejected": "Rejected", "dropped": "Dropped"}
    with st.container(horizontal=True, vertical_alignment="center"):
        view = url.view(labels, "show")
        st.caption("{unreviewed:,} to review, {accepted:,} accepted and {rejected:,} rejected.".format(**counts))
    if view == "dropped":
        _show_dropped(questions)
        return
    shown = [question for question in questions.kept if question.review in _SHOWN[view]]
    if not shown:
        st.caption("There are none.")
    listing = st.container()
    for question in shown[url.page_of(len(shown), _AT_A_TIME)]:
        with listing:
            _show_question(questions.name, question)


def _show_saving(questions: QuestionSet) -> None:
    if not access.may("operator"):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        place = st.container(horizontal=True, vertical_alignment="center", width="content")
        with_unreviewed = st.checkbox("Include those that are not reviewed", key=f"unreviewed.{questions.name}")
        tasks = questions.tasks(with_unreviewed=with_unreviewed)
        versions = saved_versions(store().workspace).get(questions.name, [])
        saved = f"{questions.name}@{versions[0]['version']}" if versions else None
        if tasks and saved == saved_name(questions.name, tasks):
            place.markdown(md(f"{counted(len(tasks), 'question')} saved as the dataset {questions.name}."))
            with place:
                pages.link("launch", "Test models on it", dataset=saved, questions=questions.name)
            return
        label = f"Save {counted(len(tasks), 'question')} as a dataset"
        arguments = (actions.save_questions, questions.name, with_unreviewed)
        place.button(label, "questions.save", on_click=_act, args=arguments, type="primary", disabled=not tasks)


def _act(action: Callable[..., object], *arguments: object) -> None:
    with errors_as_messages():
        action(*arguments)


def _show_question(name: str, question: Question) -> None:
    key = f"question.{name}.{question.task_id}"
    may_review = access.may("reviewer")

    def accept() -> None:
        text, answer = st.session_state[f"{key}.text"], st.session_state.get(f"{key}.answer", "")
        _act(actions.accept_question, name, question.task_id, text, answer)

    # Enter would press the first button, and so accept a question that is only half edited.
    with st.form(key, enter_to_submit=False):
        badges = f":violet-badge[{MODEL_WRITTEN}] :{_COLOURS[question.review]}-badge[{question.review}]"
        st.markdown(f"{badges} :small[{KIND_NAMES[question.kind].capitalize()}]")
        left, right = st.columns(2)
        with left:
            st.text_area("Question", question.text, "content", key=f"{key}.text", disabled=not may_review)
            if question.kind == "unanswerable":
                st.caption("Accept it only if none of the documents answers it. A system should then say so.")
            else:
                st.text_input("Answer", question.answer, key=f"{key}.answer", disabled=not may_review)
            if question.as_written:
                st.caption(md(f"The model wrote: {' '.join(question.as_written)}"))
            with st.container(horizontal=True):
                options: dict[str, Any] = {"disabled": not may_review}
                st.form_submit_button(
                    "Accept", key=f"{key}.accept", on_click=accept, icon=":material/check:", **options
                )
                rejecting = (actions.reject_question, name, question.task_id)
                st.form_submit_button(
                    "Reject", key=f"{key}.reject", on_click=_act, args=rejecting, icon=":material/close:", **options
                )
        with right:
            for passage in question.passages:
                st.caption(md(passage.document_id))
                block(passage.content)
            for fact in question.facts:
                st.caption(md(f"The answer rests on: {fact}"))


def _show_dropped(questions: QuestionSet) -> None:
    dropped = pd.DataFrame(
        {
            "Why": each.dropped,
            "Question": each.text,
            "Answer": each.answer,
            "The checker's answer": each.reading,
            "From": ", ".join(each.documents),
        }
        for each in questions.written
        if each.dropped
    )
    if dropped.empty:
        st.caption("There are none.")
    else:
        table(dropped, "dropped_questions")
