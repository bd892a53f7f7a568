"""Erase one customer: from a monitor, from the regression sets that were saved from it, and from the runs of those."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from bench_core.analysis.monitor.fields import names_a_person
from bench_core.analysis.monitor.figures import DaySlices
from bench_core.config.monitors import MonitorConfig
from bench_core.errors import InputError, StoreError
from bench_core.monitors.grading import take_out
from bench_core.monitors.traces import release_all
from bench_core.monitors.upkeep import monitor_lock
from bench_core.personal_data import Redactor, find
from bench_core.personal_data.placeholders import PLACEHOLDER
from bench_core.personal_data.walking import texts_in
from bench_core.review.regression_sets import monitors_of
from bench_core.runs.plan.spec import describe_datasets
from bench_core.runs.stored import export
from bench_core.schema import Task
from bench_core.store import erasing, monitors, runs
from bench_core.store.database import Store
from bench_core.tasks.files.columns import name_key
from bench_core.tasks.saved import delete_version, load_saved, save_dataset, saved_versions


@dataclass(frozen=True)
class Customer:
    """How to know one customer's conversations."""

    values: frozenset[str]
    """What may stand for them in a column: the value as it was given, and its placeholders."""
    mentions: frozenset[str]
    """Those of the values that are nobody else's wherever they stand, as an email address is and the id 42 is not."""
    column: str | None
    is_marked: Callable[[str], bool]

    def is_in(self, field: str, value: str) -> bool:
        if self.column:
            is_their_column = name_key(self.column) in (name_key(field), name_key(field.rpartition(".")[2]))
        else:
            is_their_column = names_a_person(field) or self.is_marked(field)
        return is_their_column and _plain(value) in map(_plain, self.values)

    def owns(self, task: Task, answer: str = "") -> bool:
        columns = {"category": task.category, "subcategory": task.subcategory} | task.columns
        if any(self.is_in(field, value) for field, value in _fields_in(columns)):
            return True
        stored = [task.model_dump(mode="json"), json.loads(answer or "null")]
        texts = [text for text, _ in texts_in(stored)]
        return any(_is_mentioned(mention, text) for mention in self.mentions for text in texts)


def _fields_in(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Yield each single value as text, with its path, such as `user.id`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields_in(item, f"{field}.{key}" if field else key)
    elif isinstance(value, list):
        for item in value:
            yield from _fields_in(item, field)
    elif value is not None:
        yield field, str(value)


def _plain(value: str) -> str:
    """pandas writes the id 42 as 42.0 in a column that has gaps."""
    return re.sub(r"^(\d+)\.0$", r"\1", value.strip()).casefold()


def _is_mentioned(mention: str, text: str) -> bool:
    """Tell whether the text has this placeholder, or this value whole: joakim@shop.example is not kim@shop.example."""
    if PLACEHOLDER.fullmatch(mention):
        return mention in text
    whole = rf"(?<![a-z0-9_])(?<![a-z0-9][.+-]){re.escape(mention)}(?![.-]?[a-z0-9])"
    return bool(re.search(whole, text, re.IGNORECASE))


@dataclass(frozen=True)
class Erasure:
    """What there is to erase."""

    customer: Customer
    by_day: dict[str, dict[str, int]]
    """The response id of each of their conversations, by day and task id."""
    sets: list[str]
    """The versions of regression sets that hold any, as `name@version`, oldest first."""
    by_run: dict[str, set[str]]
    """Their task ids in the runs of those sets."""

    @property
    def conversations(self) -> int:
        return sum(map(len, self.by_day.values()))


def find_customer(store: Store, name: str, value: str, column: str | None = None) -> Erasure:
    config = MonitorConfig.from_json(monitors.get_monitor(store, name).config)
    customer = _customer(store, config, value.strip(), column)
    by_day: dict[str, dict[str, int]] = defaultdict(dict)
    for day, run_id in monitors.days_with_conversations(store, name).items():
        for task, response_id, answer in erasing.tasks_holding(store, run_id, customer.values):
            if response_id is not None and customer.owns(task, answer):
                by_day[day][task.task_id] = response_id

    own_sets = [
        manifest
        for manifests in saved_versions(store.workspace).values()
        if name in monitors_of(manifests)
        for manifest in reversed(manifests)
    ]
    versions = (f"{manifest['name']}@{manifest['version']}" for manifest in own_sets)
    sets = [version for version in versions if any(map(customer.owns, _tasks_of(store, version)))]
    by_run: dict[str, set[str]] = defaultdict(set)
    for run_id in erasing.runs_on_datasets(store, [manifest["name"] for manifest in own_sets]):
        for task, _, answer in erasing.tasks_holding(store, run_id, customer.values):
            if customer.owns(task, answer):
                by_run[run_id].add(task.task_id)
    return Erasure(customer, dict(by_day), sets, dict(by_run))


def _customer(store: Store, config: MonitorConfig, value: str, column: str | None) -> Customer:
    if not value:
        raise InputError("give the customer's id, email address or phone number.")
    redactor = Redactor(store.workspace, config.grading.redact)
    placeholders = redactor.placeholders_for(value)
    is_personal_anywhere = any(found.end - found.start == len(value) for found in find(value))
    mentions = {*placeholders, value} if is_personal_anywhere else set()
    return Customer(frozenset({value, *placeholders}), frozenset(mentions), column, redactor.marked.includes)


def _tasks_of(store: Store, version: str) -> list[Task]:
    dataset = load_saved(version, store.workspace)
    return dataset.tasks if dataset else []


def erase(store: Store, name: str, value: str, column: str | None = None) -> Erasure:
    """Erase the customer, and return what was erased. If it is cut short, the same call finishes it."""
    release_all(store, name)
    with monitor_lock(store, name):
        found = find_customer(store, name, value, column)
        config = MonitorConfig.from_json(monitors.get_monitor(store, name).config)
        for run_id, task_ids in found.by_run.items():
            _erase_from_run(store, run_id, task_ids)
        for version in found.sets:
            _erase_from_set(store, name, version, found.customer)
        for day, own in found.by_day.items():
            run = runs.get_run(store, str(monitors.get_day(store, name, day).run_id))
            erasing.remove_copies(store, run)
            with store.transaction() as writing:
                take_out(writing, name, day, list(own.values()), config)
                erasing.delete_tasks(writing, run, own)
                stored = monitors.get_day(writing, name, day)
                stored.received -= len(own)
                monitors.save_day(writing, stored)
            erasing.remove_copies(store, run)  # A page may have made its cache again meanwhile.
        _erase_from_figures(store, name, found.customer)
    # Moving rows about leaves old copies of them in the file, which only writing it afresh removes.
    if not (store.compact() and erasing.empty_the_log(store)):
        raise StoreError(
            f"{store.path}: the conversations are deleted, but their bytes may remain in the file, which could not be "
            "written afresh. Free some disk space, wait for other work to end, and erase them again."
        )
    return found


def _erase_from_run(store: Store, run_id: str, task_ids: set[str]) -> None:
    with runs.exclusive(store, run_id):
        run = runs.get_run(store, run_id)
        erasing.remove_copies(store, run)
        with store.transaction() as writing:
            erasing.delete_tasks(writing, run, task_ids)
            datasets = describe_datasets(runs.run_tasks(writing, run_id))
            runs.change_spec(writing, run_id, lambda spec: spec.changed(datasets=datasets))
        if runs.get_run(store, run_id).done:
            export(store, run_id)


def _erase_from_set(store: Store, name: str, version: str, customer: Customer) -> None:
    """A version is named by its content, so the tasks that are left become a new one."""
    set_name = version.partition("@")[0]
    versions = saved_versions(store.workspace)[set_name]
    [manifest] = [each for each in versions if version.endswith(each["version"])]
    if left := [task for task in _tasks_of(store, version) if not customer.owns(task)]:
        kept = {key: manifest[key] for key in ("created", "regression_set") if key in manifest}
        save_dataset(set_name, left, store.workspace, monitors=sorted({name, *monitors_of(versions)}), **kept)
    delete_version(version, store.workspace)


def _erase_from_figures(store: Store, name: str, customer: Customer) -> None:
    """Where a config slices by customer, their id is also in the figures of expired days, and perhaps in an alert."""
    with store.transaction() as writing:
        for day in monitors.list_days(writing, name):
            stored = monitors.get_day(writing, name, day.day)
            slices = DaySlices.model_validate_json(stored.slices)
            kept = slices.keeping(lambda field, value: not customer.is_in(field, value))
            if kept != slices:
                stored.slices = kept.model_dump_json()
                monitors.save_day(writing, stored)
        for alert in monitors.list_alerts(writing, name):
            if alert.slice and customer.is_in(*alert.slice):
                monitors.delete_alert(writing, alert.id)
