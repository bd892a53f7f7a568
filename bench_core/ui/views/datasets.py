"""Browse the registry, and turn an uploaded file into a dataset or a graded run."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bench_core.analysis.wording import counted
from bench_core.schema import Task
from bench_core.tasks import FIELDS, DatasetInfo, Preview, list_datasets, load_dataset, preview
from bench_core.ui import access, actions, pages, url
from bench_core.ui.data import store
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md, words

_TASKS_AT_A_TIME = 100
_MOST_COLUMNS_MAPPED = 60
_FORMATS = ["csv", "tsv", "txt", "xlsx", "json", "jsonl", "ndjson", "yaml", "yml", "parquet"]
_FIELD_NAMES = {
    "input_text": "Question",
    "expected_output": "Expected answer",
    "actual_output": "The model's answer",
    "references": "Other accepted answers",
    "incorrect_references": "Known wrong answers",
    "slice": "Keep as a slice",
    "ignore": "Leave out",
}


def show_registry() -> None:
    known = {entry.key: entry for entry in list_datasets(store().workspace) if entry.kind != "custom"}
    _show_dataset(known[url.named("Dataset", "dataset", list(known), width=420)])
    st.subheader("All datasets", anchor=False)
    shown = pd.DataFrame(
        {
            "Dataset": entry.key,
            "What it is": entry.title,
            "Capability": words(entry.capability),
            "Kind": entry.kind,
            "Ready": "yes" if entry.ready else "needs a download",
            "Licence": entry.licence,
        }
        for entry in known.values()
    )
    if (clicked := table(shown, "datasets", button="Open")) is not None:
        pages.go("datasets", dataset=list(known)[clicked])


def _show_dataset(entry: DatasetInfo) -> None:
    st.markdown(f"**{md(entry.title)}**")
    shape = [
        words(part) for part in (entry.capability, entry.task_format, entry.scoring_profile, entry.reference_shape)
    ]
    facts = zip(("Capability", "Format", "Scoring", "References"), shape, strict=True)
    about = [" · ".join(f"{name}: {value}" for name, value in facts), entry.caveats, entry.citation, entry.licence]
    st.caption(md("\n".join(filter(None, about))))
    if not entry.ready:
        st.info(f"Not downloaded yet. Without internet: `capbench datasets fetch {entry.key} --from FOLDER`.")
        if access.may("operator") and st.button("Download it", icon=":material/cloud_download:"):
            with errors_as_messages(), st.spinner("Downloading…"):
                actions.fetch_dataset(entry.key)
                st.rerun()
        return
    version = entry.versions[0] if entry.versions else ""
    if len(entry.versions) > 1:
        version = url.select("Version, newest first", "version", entry.versions, width=220)
    source = f"{entry.key}@{version}" if entry.kind == "saved" else entry.key
    tasks = _tasks(source, version, store().workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{counted(len(tasks), 'task')}.")
        if access.may("operator"):
            pages.link("launch", "Launch on it", dataset=source)
    listing = st.container()
    part = tasks[url.page_of(len(tasks), _TASKS_AT_A_TIME)]
    with listing:
        wide = {"Question": st.column_config.TextColumn(width=440), "Expected": st.column_config.TextColumn(width=220)}
        table(_listed(part), "tasks", columns=wide, download=lambda: _listed(tasks))


@st.cache_resource(max_entries=3, show_spinner="Reading the tasks…")
def _tasks(source: str, version: str, workspace: Path) -> list[Task]:
    return load_dataset(source, workspace=workspace).tasks


def _listed(tasks: list[Task]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Question": task.input_text,
            "Expected": " | ".join(task.accepted),
            "Category": task.category,
            "Capability": words(task.capability),
            "Task": task.task_id,
        }
        for task in tasks
    )


def show_upload() -> None:
    if not access.allows("operator"):
        return
    upload = st.file_uploader("A file of questions, or of questions with a model's answers", _FORMATS)
    if upload is None:
        st.caption("One row per task. A question column is all it needs; any extra column becomes a slice.")
        return
    with _on_disk(upload) as path, errors_as_messages():
        detected = preview(path, limit=5)
        st.markdown(f"{counted(detected.row_count, 'row')}. The first few, as they were read:")
        table(pd.DataFrame(detected.rows, columns=detected.columns), "preview")
        mapping = _choose_mapping(detected, upload.file_id)
        found = preview(path, mapping, limit=5)
        for note in found.notes:
            st.caption(f":material/info: {md(note)}")
        for problem in found.problems:
            st.warning(md(problem))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", path.stem, key=f"name.{upload.file_id}", width=280)
            kind: Any = "secondary" if found.has_outputs else "primary"
            save = st.button("Save as a dataset", type=kind, disabled=bool(found.problems))
            grade = found.has_outputs and st.button("Grade the answers", type="primary", disabled=bool(found.problems))
        if save:
            saved, _, version = actions.save_upload(path, mapping, name, found.has_outputs).partition("@")
            pages.go("datasets", dataset=saved, version=version)
        if grade:
            pages.go("runs", run=[actions.grade_upload(path, mapping, name).run_id])


def _choose_mapping(detected: Preview, key: str) -> dict[str, str]:
    st.markdown("**What each column holds**")
    grid = st.grid(4, min_column_width=180)
    chosen = {
        column: grid.selectbox(
            md(column),
            FIELDS,
            FIELDS.index(detected.mapping[column]),
            format_func=lambda field: _FIELD_NAMES.get(field) or words(field).capitalize(),
            key=f"map.{key}.{column}",
        )
        for column in detected.columns[:_MOST_COLUMNS_MAPPED]
    }
    return detected.mapping | chosen


@contextmanager
def _on_disk(upload: UploadedFile) -> Iterator[Path]:
    """Under its own name, which messages quote and which names the model of a file that has no model column."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, re.sub(r"[^\w .-]", "_", upload.name)[-100:])
        path.write_bytes(upload.getvalue())
        yield path
