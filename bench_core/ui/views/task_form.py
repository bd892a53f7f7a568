"""The Launch form's tasks: its datasets, and which of their governed cases to keep."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from bench_core.analysis.wording import counted
from bench_core.config.datasets import DatasetOptions
from bench_core.config.hosting import is_hosted
from bench_core.config.load import validated
from bench_core.config.paths import locate
from bench_core.errors import InputError
from bench_core.runs.plan.hosted import may_read
from bench_core.schema import Task
from bench_core.schema.origin import written_by_model
from bench_core.tasks import Dataset, list_datasets, load_dataset
from bench_core.tasks.cases import select_cases
from bench_core.ui.data import store
from bench_core.ui.draft import Draft, source_of
from bench_core.ui.form_fields import Fields, bound
from bench_core.ui.form_words import forms_words, in_the_forms_words
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.agent_form import choose_customer, edit_servers, load_environments
from bench_core.ui.views.upload import show_upload, waiting_upload


def choose_tasks(fields: Fields) -> list[Task]:
    """Show the choice of tasks, and return those that are chosen and can be read without a download."""
    draft = fields.draft
    entries = sorted(list_datasets(store().workspace), key=lambda entry: entry.kind != "saved")
    chosen = list(dict.fromkeys(draft.settings.get("dataset", [])))
    fields.shown_elsewhere("dataset", "cases")
    bound(
        draft,
        "run.dataset",
        st.multiselect,
        partial(set_datasets, draft),
        label="Datasets",
        options=list(dict.fromkeys([*(entry.key for entry in entries if entry.key != "custom"), *chosen])),
        default=chosen,
        accept_new_options=not is_hosted(),
        select_all=False,
        placeholder="Choose a dataset" if is_hosted() else "Choose a dataset, or type the path of a file",
    )
    datasets, servers = {}, {}
    with errors_as_messages(), in_the_forms_words():
        servers = load_environments(fields)
    for name in draft.settings.get("dataset", []):
        with errors_as_messages(), in_the_forms_words():
            if data := _read(draft, name):
                datasets[name] = data
    tasks = [task for data in datasets.values() for task in data.tasks]
    cases = [task for task in tasks if task.settings.case] if any(task.has("cases") for task in tasks) else []
    if cases or draft.settings.get("cases"):
        selectors = [*sorted({task.category for task in cases}), *(task.task_id for task in cases)]
        fields.several("cases", selectors, placeholder="All of them")
    with errors_as_messages():
        tasks = select_cases(tasks, draft.settings.get("cases", []))
    _show_counts(datasets, tasks)
    with errors_as_messages(), in_the_forms_words():
        choose_customer(fields, tasks)
    with st.expander("Upload your file", expanded=not chosen or bool(waiting_upload())):
        show_upload(is_in_the_form=True)
    edit_servers(fields, servers)
    return tasks


def set_datasets(draft: Draft, names: Sequence[str]) -> None:
    """Choose these datasets. The settings that were about a dataset go when it does."""
    settings, before = draft.settings, draft.settings.get("dataset", [])
    if list(names) == before:
        return
    settings["dataset"] = list(names)
    staying = [name for name in before if name in names]
    if len(staying) == len(before):
        return
    options = settings.get("dataset_options")
    remaining = {
        "cases": _known_selectors(draft, staying),
        "columns": settings.get("columns") if any(locate(name, None) for name in staying) else None,
        "dataset_options": {name: options[name] for name in staying if name in options}
        if isinstance(options, dict)
        else None,
    }
    for name, value in remaining.items():
        if name in settings and settings[name] != value:
            draft.refill()
        settings[name] = value
        if not value:
            del settings[name]


def _known_selectors(draft: Draft, datasets: Sequence[str]) -> list[str]:
    """Return those of the draft's cases and scenarios that these datasets have."""
    selectors = [name.strip() for each in draft.settings.get("cases", []) for name in each.split(",")]
    known: set[str] = set()
    for dataset in datasets if selectors else ():
        with suppress(InputError):
            if data := _read(draft, dataset):
                known.update(name for task in data.tasks for name in (task.task_id, task.category))
    return [name for name in selectors if name in known]


def _show_counts(datasets: dict[str, Dataset], chosen: Sequence[Task]) -> None:
    kept = set(map(id, chosen))
    for name, data in datasets.items():
        count, total = sum(id(task) in kept for task in data.tasks), counted(len(data.tasks), "task")
        size = total if count == len(data.tasks) else f"{count:,} of its {total}"
        written = written_by_model(task for task in data.tasks if id(task) in kept)
        origin = [written.note] if written else []
        st.caption(md(" ".join([f"{name}: {size}.", *origin, *map(forms_words, data.notes)])))


def _read(draft: Draft, name: str) -> Dataset | None:
    """Return a dataset as the run would read it, or None if it needs a download or may not be read here."""
    needs_a_download = any(entry.key == name and not entry.ready for entry in list_datasets(store().workspace))
    if needs_a_download or not may_read(store(), source_of(name)):
        return None
    reading = validated({key: draft.settings[key] for key in ("columns", "dataset_options") if draft.settings.get(key)})
    path = locate(name, None)
    options = reading.options_for(name).model_dump()
    return _load(source_of(name), store().workspace, reading.columns, options, path and path.stat().st_mtime)


@st.cache_resource(max_entries=8, show_spinner="Reading the tasks…")
def _load(source: str, workspace: Path, columns: dict[str, str], options: dict[str, Any], changed: object) -> Dataset:
    """Load a dataset. `changed` is only part of the cache's key, so that an edited file is read afresh."""
    return load_dataset(
        source, workspace=workspace, columns=columns, run_has_checks=True, options=DatasetOptions(**options)
    )
