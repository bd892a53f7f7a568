"""Choosing a folder of documents, or uploading one."""

from pathlib import Path
from typing import Any

import streamlit as st

from bench_core.config.hosting import is_hosted
from bench_core.config.paths import locate
from bench_core.documents.corpus import FORMATS, MAX_FILE_BYTES, UPLOADED
from bench_core.documents.formats import MEGABYTE, READERS
from bench_core.runs.retrieval.offered import offered_corpora
from bench_core.ui import actions
from bench_core.ui.data import store
from bench_core.ui.text import errors_as_messages


def documents_label(corpus: str) -> str:
    """Return what a page calls a corpus. A hosted server does not show its paths."""
    path = Path(corpus)
    if path.suffix == UPLOADED:
        return f"{path.stem} (uploaded)"
    return path.name if is_hosted() else corpus


def documents_choice(chosen: str | None) -> dict[str, Any]:
    """Return the arguments of a select box that offers the documents."""
    return {
        "label": "Documents",
        "options": list(dict.fromkeys([*offered_corpora(store()), *filter(None, [chosen])])),
        "index": None,
        "format_func": documents_label,
        "accept_new_options": not is_hosted(),
        "placeholder": "Choose" if is_hosted() else "Choose, or type the path of a folder",
        "help": f"A folder of {FORMATS} files. Its subfolders are read too.",
    }


def pinned(typed: str | None) -> str | None:
    """Return a typed path in full, so that it means the same in the process of a job."""
    if not typed or is_hosted():
        return typed
    return str(locate(typed.strip(), None) or typed)


def upload_documents(key: str) -> str | None:
    """Offer to upload documents. Return their corpus at the moment that they have been kept."""
    with st.expander("Upload documents"), st.form(f"{key}.upload", clear_on_submit=True, border=False):
        files = st.file_uploader(
            f"{FORMATS} files", list(READERS), accept_multiple_files=True, max_upload_size=MAX_FILE_BYTES // MEGABYTE
        )
        name = st.text_input("A name for them", placeholder="handbook", width=320)
        if st.form_submit_button("Keep these documents"):
            with errors_as_messages(), st.spinner("Reading the documents…"):
                return actions.keep_documents(name, [(file.name, file.getvalue()) for file in files or []])
    return None
