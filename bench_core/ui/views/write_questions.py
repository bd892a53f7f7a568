"""Have a model write a test set from a folder of documents."""

import streamlit as st

from bench_core.config.hosting import is_hosted, spending_cap
from bench_core.config.load import validated
from bench_core.config.presets import list_presets
from bench_core.errors import InputError
from bench_core.questions.sets import MAX_SIZE, Order, parse_order
from bench_core.runs.plan.defaults import operators_models, resolved
from bench_core.ui import access, actions, jobs, pages
from bench_core.ui.data import store
from bench_core.ui.form_words import in_the_forms_words
from bench_core.ui.text import errors_as_messages
from bench_core.ui.views.documents import documents_choice, pinned, upload_documents

_USUAL = Order(corpus="")


def show_writing() -> None:
    if not access.allows("operator"):
        return
    st.markdown("A model writes questions from your documents. You then accept, edit or reject each one.")
    choice = st.container()
    if uploaded := upload_documents("questions"):
        st.session_state["questions.corpus"] = uploaded
    corpus = choice.selectbox(key="questions.corpus", **documents_choice(st.session_state.get("questions.corpus")))
    offered = operators_models(store(), list_presets()[0])
    with st.form("questions.order", border=False, enter_to_submit=False):
        grid = st.grid(3, min_column_width=220)
        writer = grid.selectbox("Writer", list(offered), None, placeholder="Choose", help="Add one on the Launch page.")
        checker = grid.selectbox(
            "Checker",
            list(offered),
            None,
            placeholder="The writer",
            help="It answers each question from its passage. A question is dropped if the two answers differ.",
        )
        cap = grid.number_input(
            "Spending cap ($)",
            0.0,
            spending_cap(),
            None,
            1.0,
            "%g",
            placeholder=f"The server's: {spending_cap():g}" if is_hosted() else "None",
        )
        size = grid.number_input("Questions", 1, MAX_SIZE, _USUAL.size)
        two_passages = grid.number_input("Needing two passages (%)", 0, 100, round(100 * _USUAL.two_passages), 5)
        unanswerable = grid.number_input(
            "With no answer in the documents (%)",
            0,
            100,
            round(100 * _USUAL.unanswerable),
            5,
            help="These show whether a system says that it does not know.",
        )
        words = grid.number_input("Words to write from", 20, 2_000, _USUAL.passage_words, 10, help="For each question.")
        name = grid.text_input("Name of the set", placeholder="From the documents")
        if not st.form_submit_button("Write the questions", type="primary", icon=":material/edit_note:"):
            return
    with errors_as_messages(), in_the_forms_words(), st.spinner("Reading the documents…"):
        if not corpus or not writer:
            raise InputError("Choose the documents, and a model to write the questions.")
        config = {
            "models": [resolved(*offered[writer], "models")],
            "judge_model": resolved(*offered[checker], "judge_model") if checker else None,
            "max_cost": cap,
        }
        order = parse_order(
            corpus=pinned(corpus),
            size=size,
            two_passages=two_passages / 100,
            unanswerable=unanswerable / 100,
            passage_words=words,
            name=name.strip(),
        )
        jobs.follow("questions", actions.write_questions(validated(config), order))
        pages.go("datasets", view="review")
