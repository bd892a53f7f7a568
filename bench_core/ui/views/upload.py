"""Turn an uploaded file into a dataset or a graded run. It waits in a temporary folder until then."""

import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from bench_core.analysis.wording import counted, listed
from bench_core.config.datasets import DatasetOptions
from bench_core.config.load import validated
from bench_core.config.presets import list_presets
from bench_core.config.redaction import RedactSettings
from bench_core.errors import InputError
from bench_core.language.encodings import ENCODINGS
from bench_core.personal_data.names import finds_names, why_names_stay
from bench_core.runs.plan.defaults import Offered, operators_models
from bench_core.schema import digest
from bench_core.store.preferences import documents
from bench_core.tasks import FIELDS, Preview, preview, read_dataset
from bench_core.tasks.files.columns import IGNORE, SLICE
from bench_core.tasks.saved import NameTaken
from bench_core.tasks.uploads import Upload
from bench_core.ui import access, actions, pages
from bench_core.ui.data import store
from bench_core.ui.draft import Draft
from bench_core.ui.form_fields import prefill, written
from bench_core.ui.form_words import forms_words, in_the_forms_words, title_of
from bench_core.ui.kept_drafts import current_draft
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md

_MOST_COLUMNS_MAPPED = 60
_UPLOAD_KEPT_S = 2 * 3600
_FORMATS = ["csv", "tsv", "txt", "xlsx", "json", "jsonl", "ndjson", "yaml", "yml", "parquet", "gz"]
_TEMPLATE = "question,expected_answer,topic\nHow long do I have to return an item?,30 days,returns\n"
_EVERY_SHEET = "Every sheet that has questions"
_USES = {True: "A model's answers, to grade", False: "Tasks with their expected answers, to run models on"}


def show_upload(*, is_in_the_form: bool = False) -> None:
    """Take a file. Its answers are graded as the Launch form says, which is spelt out here if that is not in view."""
    if not access.allows("operator"):
        return
    if kept := waiting_upload():
        path = _path_of(kept)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/description: **{md(path.name)}**", width="content")
            if st.button("Choose another file", type="tertiary"):
                actions.keep("upload", None)
                st.rerun()
        with errors_as_messages(), in_the_forms_words():
            _read(path, kept, is_in_the_form)
    elif upload := st.file_uploader("A file of questions, or of questions with a model's answers", _FORMATS):
        # Under its own name, which messages quote and which names the model of a file that has no model column.
        kept = {"id": uuid4().hex, "name": re.sub(r"[^\w .-]", "_", upload.name)[-100:]}
        _delete_later(_folder() / kept["id"])
        actions.keep("upload", kept)
        shutil.rmtree(_folder(), ignore_errors=True)
        (_folder() / kept["id"]).mkdir(parents=True)
        _path_of(kept).write_bytes(upload.getvalue())
        st.rerun()
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "Put one question in each row, usually with its expected answer. "
                "Any other column, such as a topic, can group the results.",
                width="stretch",
            )
            look: dict[str, Any] = {"icon": ":material/download:", "type": "tertiary", "on_click": "ignore"}
            st.download_button("Template", _TEMPLATE, "questions.csv", "text/csv", **look)


def waiting_upload() -> dict[str, Any] | None:
    """Return what the visitor has said so far of a file that they have uploaded and not yet used."""
    kept = documents(store(), "upload").get(access.visitor().name or "")
    return kept if kept and _path_of(kept).is_file() else None


def _path_of(kept: dict[str, Any]) -> Path:
    return _folder() / str(kept["id"]) / str(kept["name"])


def _folder() -> Path:
    return Path(_uploads().name) / digest([store().workspace, access.visitor().name])[:16]


@cache
def _uploads() -> TemporaryDirectory[str]:
    """An upload may hold secrets until it is read, so it stays out of the workspace, and goes when the server does."""
    return TemporaryDirectory(prefix="capbench-uploads-")


def _delete_later(folder: Path) -> None:
    """An upload is not redacted yet, so one that is never used must not stay for as long as the server runs."""
    timer = Timer(_UPLOAD_KEPT_S, shutil.rmtree, [folder], {"ignore_errors": True})
    timer.daemon = True
    timer.start()


def _read(path: Path, kept: dict[str, Any], is_in_the_form: bool) -> None:
    options = _choose_part(path, kept)
    detected, as_outputs = preview(path, limit=5, options=options), None
    if detected.may_be_outputs:
        as_outputs = _choose_use(kept)
        if as_outputs is None:
            return
        if as_outputs:
            detected = preview(path, limit=5, options=options, as_outputs=True)
    reading = {"options": options.model_dump(), "as_outputs": as_outputs}
    table(pd.DataFrame(detected.rows, columns=detected.columns), "preview")
    if detected.decisions:
        st.caption(md(forms_words(" ".join(detected.decisions))))
    before = kept.get("mapping", {}) if kept | reading == kept else {}
    mapping = _choose_mapping(detected, before, f"{kept['id']}.{reading}")
    if (chosen := kept | reading | {"mapping": mapping}) != kept:
        actions.keep("upload", chosen)
    if open_columns := [column for column in detected.columns if column not in mapping]:
        st.warning(md(f"The file can be read in more than one way. Choose what is in {listed(open_columns)}."))
        return
    found = preview(path, mapping, limit=5, options=options, as_outputs=bool(as_outputs))
    for problem in found.problems:
        st.warning(md(forms_words(problem)))
    if found.problems:
        return
    draft = current_draft()
    has_checks = bool(draft.settings.get("checks"))
    count, notes = _whole(path, mapping, options.model_dump(), bool(as_outputs), has_checks)
    st.markdown(f"{counted(found.row_count, 'row')}, which make **{counted(count, 'task')}**.")
    for note in [*(found.notes if as_outputs else notes), *found.marks]:
        st.info(md(forms_words(note)), icon=":material/info:")
    offered = operators_models(store(), list_presets()[0])
    if found.has_outputs:
        draft = _choose_grading(draft, offered, is_in_the_form)
    upload = Upload(path, mapping, options, found.has_outputs, _choose_redaction(found, draft, kept["id"]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", path.stem, key=f"name.{kept['id']}", width=280).strip()
        save = st.button("Use these tasks", type="secondary" if found.has_outputs else "primary")
        grade = found.has_outputs and st.button("Grade the answers", type="primary")
    if grade:
        config = draft.grading_config(offered, name).model_copy(update={"redact": upload.redact})
        run = actions.grade_upload(upload, config)
        _done()
        pages.go("runs", run=[run.run_id])
    _save(upload, name, is_pressed=save)


def _choose_use(kept: dict[str, Any]) -> bool | None:
    """Ask whether a file that can be read both ways, such as one of whole chats, holds outputs or tasks."""
    before = kept.get("as_outputs")
    return st.radio(
        "The replies in this file can be read in two ways. What does it hold?",
        list(_USES),
        None if before is None else list(_USES).index(before),
        _USES.__getitem__,
        key=f"use.{kept['id']}",
    )


def _choose_grading(draft: Draft, offered: Offered, is_in_the_form: bool) -> Draft:
    """Say how the answers will be graded, and return the draft that has those settings."""
    if not is_in_the_form and (draft.grading_settings or draft.judge or draft.is_offline):
        if st.checkbox("Grade them as the Launch form says", True, key="upload.by_the_form"):
            if draft.grading_settings:
                st.code(written({title_of(name): value for name, value in draft.grading_settings.items()}), "yaml")
        else:
            draft = Draft()
    checks, judge = draft.settings.get("checks"), draft.chosen_judge(offered)
    how = f"by the form's {counted(len(checks), 'check')}" if checks else "against the expected answers"
    who = f"with {judge} as the judge" if judge else "with no judge"
    with st.container(horizontal=True, vertical_alignment="center"):
        said = f"The answers will be graded {how}, {who}."
        if is_in_the_form:
            st.caption(md(f"{said} The form's models, prompts, sample and run name do not apply to them."))
        else:
            st.caption(md(said), width="content")
            pages.link("launch", "Choose checks and a judge")
    return draft


def _choose_redaction(found: Preview, draft: Draft, upload_id: str) -> RedactSettings:
    """Ask whether to redact. It is on for a production log, unless the Launch form says otherwise."""
    stated = validated({"redact": draft.settings.get("redact")}).redact
    usual = stated or RedactSettings(enabled=found.is_production_log)
    is_on = st.checkbox(
        "Remove personal data",
        usual.enabled,
        key=f"redact.{upload_id}.{usual.enabled}",
        help="Email addresses, phone and card numbers, bank accounts, national ids, IP addresses and secrets are "
        "replaced by placeholders before anything is stored or sent to a judge. A value always gets the same one.",
    )
    if not is_on:
        if found.is_production_log:
            st.warning("This looks like a production log. Any customer's details in it will be stored as they are.")
        return RedactSettings(enabled=False)
    offered = [column for column in found.columns if found.mapping.get(column) in (SLICE, IGNORE, "task_id")]
    columns = st.multiselect(
        "Columns that identify a customer",
        list(dict.fromkeys([*usual.columns, *offered])),
        usual.columns,
        key=f"personal.{upload_id}",
        help="Their values are removed too, wherever they recur. You can also type a key from inside a column.",
        accept_new_options=True,
        placeholder="None",
        width=420,
    )
    if not finds_names(usual):
        st.caption(f"Other names and street addresses stay in the text. {why_names_stay(usual)}")
    return usual.model_copy(update={"enabled": True, "columns": columns})


def _save(upload: Upload, name: str, is_pressed: bool) -> None:
    """Save the tasks and open the form on them. If other tasks have that name, ask what to do first."""

    def save_as(chosen: str, is_new_version: bool = False) -> None:
        try:
            saved = actions.save_upload(upload, chosen, is_new_version)
        except NameTaken as taken:
            st.session_state["name_taken"] = ((upload, name), taken)
            st.rerun()
        _done()
        pages.go("launch", dataset=saved)

    if is_pressed:
        save_as(name)
    asked_about, taken = st.session_state.get("name_taken", (None, None))
    if asked_about != (upload, name):
        return
    st.warning(md(f"{taken} Is this file a new version of it?"))
    with st.container(horizontal=True):
        if st.button(md(f"No, save it as {taken.free_name}"), type="primary"):
            save_as(taken.free_name)
        if st.button(md(f"Yes, make it the newest version of {taken.name}")):
            save_as(name, is_new_version=True)


def _done() -> None:
    actions.keep("upload", None)
    shutil.rmtree(_folder(), ignore_errors=True)


@st.cache_resource(max_entries=4, show_spinner="Reading the file…")
def _whole(
    path: Path, mapping: dict[str, str], options: dict[str, Any], as_outputs: bool, has_checks: bool
) -> tuple[int, list[str]]:
    """Read all of the file, and return the number of its tasks with the reader's notes."""
    if as_outputs:
        return len(Upload(path, mapping, DatasetOptions(**options), has_outputs=True).tasks(store().workspace)), []
    data = read_dataset(path, mapping, run_has_checks=has_checks, options=DatasetOptions(**options))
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
        prefill(key := f"header.{kept['id']}", before.get("header_row"))
        row = st.number_input(
            "Header row",
            1,
            value=None,
            key=key,
            placeholder="Found by itself",
            width=200,
        )
        encoding = None if path.suffix.lower() in (".xlsx", ".parquet") else _choose_encoding(before, kept["id"])
    return DatasetOptions(sheet=None if sheet == _EVERY_SHEET else sheet, header_row=row, encoding=encoding)


def _choose_encoding(before: dict[str, Any], key: str) -> str | None:
    prefill(f"encoding.{key}", before.get("encoding"))
    return st.selectbox(
        "Encoding",
        list(ENCODINGS),
        None,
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
            format_func=title_of,
            key=f"map.{key}.{column}",
            placeholder="Choose",
        )
        if chosen is None:
            del mapping[column]
        else:
            mapping[column] = chosen
    return mapping
