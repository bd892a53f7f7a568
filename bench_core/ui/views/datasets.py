"""Browse the saved datasets and the registry."""

from pathlib import Path
from string import ascii_uppercase

import pandas as pd
import streamlit as st

from bench_core.analysis.wording import counted
from bench_core.schema import Task
from bench_core.schema.origin import origin_label, written_by_model
from bench_core.tasks import DatasetInfo, list_datasets, load_dataset
from bench_core.tasks.catalog import BY_NAME
from bench_core.tasks.saved import saved_versions
from bench_core.ui import access, actions, jobs, pages, url
from bench_core.ui.data import store
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md, words

_TASKS_AT_A_TIME = 100
_CHANGES_SHOWN = 10


def show_registry() -> None:
    jobs.show_jobs("datasets", [None], ["download"])
    entries = sorted(list_datasets(store().workspace), key=lambda entry: entry.kind != "saved")
    known = {entry.key: entry for entry in entries if entry.kind != "custom"}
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
    about = [" · ".join(f"{name}: {value}" for name, value in facts), entry.caveats]
    about += [f"{name}: {text}" for name, text in (("Source", entry.citation), ("Licence", entry.licence)) if text]
    st.caption(md("\n".join(filter(None, about))))
    if not entry.ready:
        st.info(f"Not downloaded yet. Without internet: `capbench datasets fetch {entry.key} --from FOLDER`.")
        if access.may("operator") and st.button("Download it", icon=":material/cloud_download:"):
            with errors_as_messages():
                jobs.follow("datasets", actions.fetch_dataset(entry.key))
                st.rerun()
        return
    version = entry.versions[0] if entry.versions else ""
    if len(entry.versions) > 1:
        version = url.select("Version, newest first", "version", entry.versions, width=220)
    source = f"{entry.key}@{version}" if entry.kind == "saved" else entry.key
    tasks = _tasks(BY_NAME + source, version, store().workspace)
    for manifest in saved_versions(store().workspace).get(entry.key, [])[:_CHANGES_SHOWN]:
        if change := manifest.get("change"):
            answers = f"from {' | '.join(change['from']) or 'nothing'} to {' | '.join(change['to'])}"
            st.caption(
                md(
                    f"{manifest['version']}, {manifest['created'][:10]}: "
                    f"{change['by']} changed {change['task']} {answers}. {change['why']}"
                )
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        written = written_by_model(tasks)
        st.markdown(f"{counted(len(tasks), 'task')}. {written.note if written else ''}".strip())
        if access.may("operator"):
            pages.link("launch", "Test models on it", dataset=source)
    listing = st.container()
    part = tasks[url.page_of(len(tasks), _TASKS_AT_A_TIME)]
    with listing:
        widths = {"Question": 440, "Expected": 180, "Options": 360}
        wide = {name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
        table(_listed(part), "tasks", columns=wide, download=lambda: _listed(tasks))


@st.cache_resource(max_entries=3, show_spinner="Reading the tasks…")
def _tasks(source: str, version: str, workspace: Path) -> list[Task]:
    """Load the dataset's tasks. `version` is only part of the cache's key, so that a new version is read afresh."""
    return load_dataset(source, workspace=workspace).tasks


def _options(task: Task) -> str | None:
    lettered = zip(ascii_uppercase, task.settings.choices or [], strict=False)
    return "  ".join(f"{letter}) {text}" for letter, text in lettered) or None


def _listed(tasks: list[Task]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Question": task.input_text,
            "Expected": " | ".join(task.accepted),
            "Options": _options(task),
            "Category": task.category,
            "Capability": words(task.capability),
            "Task": task.task_id,
            "Origin": origin_label(task),
        }
        for task in tasks
    ).dropna(axis="columns", how="all")
