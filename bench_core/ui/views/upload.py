"""Turn an uploaded file into a dataset or a graded run. It waits in the workspace's cache until then."""

import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from bench_core.analysis.wording import counted, listed
from bench_core.config.datasets import DatasetOptions
from bench_core.errors import InputError
from bench_core.language.encodings import ENCODINGS
from bench_core.schema import digest
from bench_core.store.preferences import documents
from bench_core.tasks import FIELDS, Preview, preview, read_dataset
from bench_core.ui import access, actions, pages
from bench_core.ui.data import store
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md, words

_MOST_COLUMNS_MAPPED = 60
_FORMATS = ["csv", "tsv", "txt", "xlsx", "json", "jsonl", "ndjson", "yaml", "yml", "parquet", "gz"]
_FIELD_NAMES = {
    "input_text": "Question",
    "expected_output": "Expected answer",
    "actual_output": "The model's answer",
    "references": "Other accepted answers",
    "incorrect_references": "Known wrong answers",
    "slice": "Keep, to group results by",
    "ignore": "Leave out",
}
_EVERY_SHEET = "Every sheet that has questions"


def show_upload() -> None:
    if not access.allows("operator"):
        return
    kept = documents(store(), "upload").get(access.visitor().name or "")
    if kept and (path := _folder() / kept["id"] / kept["name"]).is_file():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/description: **{md(path.name)}**", width="content")
            if st.button("Choose another file", type="tertiary"):
                actions.keep("upload", None)
                st.rerun()
        with errors_as_messages():
            _read(path, kept)
    elif upload := st.file_uploader("A file of questions, or of questions with a model's answers", _FORMATS):
        # Under its own name, which messages quote and which names the model of a file that has no model column.
        kept = {"id": uuid4().hex, "name": re.sub(r"[^\w .-]", "_", upload.name)[-100:]}
        actions.keep("upload", kept)
        shutil.rmtree(_folder(), ignore_errors=True)
        (_folder() / kept["id"]).mkdir(parents=True)
        (_folder() / kept["id"] / kept["name"]).write_bytes(upload.getvalue())
        st.rerun()
    else:
        st.caption(
            "One row a task: a question, and usually its expected answer. Any other column can group the results."
        )


def _folder() -> Path:
    return Path(_uploads().name) / digest([store().workspace, access.visitor().name])[:16]


@cache
def _uploads() -> TemporaryDirectory[str]:
    """An upload may hold secrets until it is read, so it stays out of the workspace, and goes when the server does."""
    return TemporaryDirectory(prefix="capbench-uploads-")


def _read(path: Path, kept: dict[str, Any]) -> None:
    options = _choose_part(path, kept)
    same_part = options.model_dump() == kept.get("options")
    detected = preview(path, limit=5, options=options)
    table(pd.DataFrame(detected.rows, columns=detected.columns), "preview")
    if detected.decisions:
        st.caption(md(" ".join(detected.decisions)))
    mapping = _choose_mapping(detected, kept.get("mapping", {}) if same_part else {}, f"{kept['id']}.{options}")
    if (chosen := kept | {"options": options.model_dump(), "mapping": mapping}) != kept:
        actions.keep("upload", chosen)
    if open_columns := [column for column in detected.columns if column not in mapping]:
        st.warning(md(f"The file can be read in more than one way. Choose what is in {listed(open_columns)}."))
        return
    found = preview(path, mapping, limit=5, options=options)
    for problem in found.problems:
        st.warning(md(problem))
    if found.problems:
        return
    count, notes = _whole(path, mapping, options.model_dump())
    st.markdown(f"{counted(found.row_count, 'row')}, which make **{counted(count, 'task')}**.")
    for note in [*notes, *found.marks]:
        st.info(md(note), icon=":material/info:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", path.stem, key=f"name.{kept['id']}", width=280)
        save = st.button("Use these tasks", type="secondary" if found.has_outputs else "primary")
        grade = found.has_outputs and st.button("Grade the answers", type="primary")
    if save:
        saved = actions.save_upload(path, mapping, name, found.has_outputs, options)
        _done()
        pages.go("launch", dataset=saved)
    if grade:
        run = actions.grade_upload(path, mapping, name, options)
        _done()
        pages.go("runs", run=[run.run_id])


def _done() -> None:
    actions.keep("upload", None)
    shutil.rmtree(_folder(), ignore_errors=True)


@st.cache_resource(max_entries=4, show_spinner="Reading the file…")
def _whole(path: Path, mapping: dict[str, str], options: dict[str, Any]) -> tuple[int, list[str]]:
    data = read_dataset(path, mapping, options=DatasetOptions(**options))
    return len(data.tasks), data.notes


def _choose_part(path: Path, kept: dict[str, Any]) -> DatasetOptions:
    sheets, before, sheet = _sheets(path), kept.get("options", {}), None
    with st.container(horizontal=True):
        if len(sheets) > 1:
            names = [*sheets, _EVERY_SHEET]
            sheet = st.selectbox(
                "Sheet",
                names,
                names.index(before["sheet"] or _EVERY_SHEET) if before else 0,
                key=f"sheet.{kept['id']}",
                width=280,
            )
        row = st.number_input(
            "Header row",
            1,
            None,
            before.get("header_row"),
            key=f"header.{kept['id']}",
            placeholder="Found by itself",
            width=200,
        )
        encoding = None if path.suffix.lower() in (".xlsx", ".parquet") else _choose_encoding(before, kept["id"])
    return DatasetOptions(sheet=None if sheet == _EVERY_SHEET else sheet, header_row=row, encoding=encoding)


def _choose_encoding(before: dict[str, Any], key: str) -> str | None:
    names = list(ENCODINGS)
    return st.selectbox(
        "Encoding",
        names,
        names.index(before["encoding"]) if before.get("encoding") else None,
        format_func=lambda name: f"{ENCODINGS[name]} ({name})",
        key=f"encoding.{key}",
        placeholder="Found by itself",
        width=280,
    )


@st.cache_resource(max_entries=4, show_spinner=False)
def _sheets(path: Path) -> list[str]:
    """The likeliest first: one with questions, then with answers, then the longest."""
    if path.suffix.lower() != ".xlsx":
        return []
    from bench_core.tasks.files.workbook import sheet_names

    def fit(sheet: str) -> tuple[bool, bool, int]:
        with suppress(InputError):
            found = preview(path, limit=1, options=DatasetOptions(sheet=sheet))
            return not found.problems, "expected_output" in found.mapping.values(), found.row_count
        return False, False, 0

    return sorted(sheet_names(path), key=fit, reverse=True)


def _choose_mapping(detected: Preview, before: dict[str, str], key: str) -> dict[str, str]:
    """A column that could be read in two ways starts with no choice, and is left out until it has one."""
    st.markdown("**What each column holds**")
    grid = st.grid(4, min_column_width=180)
    mapping = dict(detected.mapping)
    for place, column in enumerate(detected.columns):
        is_open = column in detected.undecided
        if place >= _MOST_COLUMNS_MAPPED and not is_open:
            continue
        start = before.get(column, None if is_open else mapping[column])
        chosen = grid.selectbox(
            md(column),
            FIELDS,
            None if start is None else FIELDS.index(start),
            format_func=lambda field: _FIELD_NAMES.get(field) or words(field).capitalize(),
            key=f"map.{key}.{column}",
            placeholder="Choose",
        )
        if chosen is None:
            del mapping[column]
        else:
            mapping[column] = chosen
    return mapping
