"""The part of the Launch form that has the models search documents, in one way or in several to compare."""

from typing import Any

import streamlit as st

from bench_core.config.models import DEFAULT_TOP_K
from bench_core.config.searching import RETRIEVER_NAMES, SearchWays
from bench_core.documents.passages import DEFAULT_CHUNK_WORDS
from bench_core.questions.storage import load_set
from bench_core.ui.data import store
from bench_core.ui.draft import Draft
from bench_core.ui.form_fields import Fields, prefill, widget_key
from bench_core.ui.kept_drafts import change
from bench_core.ui.views.documents import documents_choice, pinned, upload_documents

_SIZES = [50, 100, 200, 400, 800]
_DEPTHS = [1, 3, 5, 10, 20]


def edit_search(draft: Draft) -> None:
    fields = Fields(draft, draft.search, SearchWays, "search")
    corpus = fields.get("corpus")
    if not st.toggle("Have the models search your documents", bool(corpus), key=widget_key(draft, "searches")):
        if draft.search:
            change(draft, draft.search.clear)
        return
    prefill(widget_key(draft, "search.corpus"), corpus)
    fields.bind("corpus", st.selectbox, corpus, pinned, **documents_choice(corpus))
    if uploaded := upload_documents("search"):
        change(draft, fields.put, "corpus", uploaded)
        draft.refill()
        st.rerun()
    with st.grid(3, min_column_width=200):
        _numbers(fields, "chunk_words", _SIZES, DEFAULT_CHUNK_WORDS)
        _numbers(fields, "top_k", _DEPTHS, DEFAULT_TOP_K)
        fields.several(
            "retriever",
            list(RETRIEVER_NAMES),
            format_func=RETRIEVER_NAMES.__getitem__,
            placeholder=RETRIEVER_NAMES["bm25"],
            help="BM25 goes by keywords, and embeddings by meaning. A provider's need the setting Embedding model.",
        )
    st.caption("Choose two or more values to compare them. Each model is then run once with each.")


def search_as_written(draft: Draft, question_set: str) -> None:
    """Have the models search the documents that this set's questions were written from."""
    draft.search["corpus"] = load_set(store(), question_set).order.corpus


def _numbers(fields: Fields, name: str, usual: list[int], default: int) -> None:
    """Draw a choice of numbers that takes others too. What is no number stays as typed, and is refused at the start."""

    def read(chosen: list[str]) -> list[Any]:
        return list(dict.fromkeys(int(text) if text.strip().isdecimal() else text for text in chosen))

    shown = list(map(str, fields.get(name)))
    options = list(dict.fromkeys([*map(str, usual), *shown]))
    settings: dict[str, Any] = {"accept_new_options": True, "select_all": False, "placeholder": str(default)}
    fields.bind(name, st.multiselect, shown, read, options=options, default=shown, **settings)
