"""Where the Launch form's drafts are kept, so that nothing typed is lost.

Each tab works on a draft of its own, and so runs what it shows whatever another tab does. The store has each visitor's
newest draft, which a new tab or a reload starts from. A draft with typing in it is set aside when another takes its
place.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from uuid import uuid4

import streamlit as st

from bench_core.store.preferences import documents
from bench_core.ui import access, actions
from bench_core.ui.data import store
from bench_core.ui.draft import Draft
from bench_core.ui.text import errors_as_messages

_MOST_SET_ASIDE = 20


def current_draft() -> Draft:
    """Return this tab's draft."""
    if "draft" not in st.session_state:
        st.session_state["draft"] = _stored()[0]
    draft: Draft = st.session_state["draft"]
    return draft


def _stored() -> tuple[Draft, list[Draft]]:
    """Return the visitor's newest draft, and those that were set aside, newest first."""
    document = documents(store(), "draft").get(access.visitor().name or "", {})
    others = [Draft(**each) for each in document.pop("set_aside", [])]
    return Draft(**document), others


def _store(newest: Draft, others: list[Draft]) -> None:
    actions.keep("draft", asdict(newest) | {"set_aside": [asdict(each) for each in others[:_MOST_SET_ASIDE]]})


def _besides(draft: Draft, drafts: list[Draft]) -> list[Draft]:
    return [each for each in drafts if each.revision != draft.revision]


def set_aside(draft: Draft) -> list[Draft]:
    """Return the visitor's drafts that were set aside, besides this one."""
    return _besides(draft, _stored()[1])


def open_draft(draft: Draft) -> None:
    """Make this the tab's draft, in place of the one that it has."""
    draft.revision = draft.revision or uuid4().hex
    draft.refill()
    st.session_state["draft"] = draft
    save(draft)


def save(draft: Draft) -> None:
    newest, others = _stored()
    others = _besides(draft, [newest, *others] if newest.has_typing else others)
    draft.revision = uuid4().hex
    _store(draft, others)


def discard(unwanted: Draft) -> None:
    newest, others = _stored()
    _store(newest, _besides(unwanted, others))


def change(draft: Draft, edit: Callable[..., object], *arguments: Any) -> None:
    """Make a person's edit to the draft, and store it.

    Widgets call this before the page is drawn, so the edit is kept even if a click on a link cuts the drawing short.
    """
    with errors_as_messages():
        edit(*arguments)
        draft.is_recoverable = False
        save(draft)
