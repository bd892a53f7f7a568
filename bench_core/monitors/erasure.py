"""Erase one customer: from a monitor, from the regression sets that were saved from it, and from the runs of those."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bench_core.analysis.monitor.fields import columns_of, names_a_person
from bench_core.analysis.monitor.figures import DaySlices
from bench_core.config.monitors import MonitorConfig
from bench_core.errors import InputError, StoreError
from bench_core.monitors.grading import take_out
from bench_core.monitors.traces import release_all
from bench_core.monitors.upkeep import monitor_lock
from bench_core.personal_data import Redactor, find
from bench_core.runs.plan.spec import describe_datasets
from bench_core.runs.stored import export
from bench_core.schema import Task
from bench_core.store import erasing, monitors, runs
from bench_core.store.database import Store
from bench_core.tasks.saved import delete_version, load_saved, save_dataset, saved_versions


@dataclass(frozen=True)
class Customer:
    """How to know one customer's conversations."""

    values: frozenset[str]
    """What may stand for them in a column: the value as it was given, and its placeholders."""
    mentions: frozenset[str]
    """Those of the values that are nobody else's wherever they stand, as an email address is and the id 42 is not."""
    column: str | None
    marked: Sequence[str]

    def is_in(self, field: str, value: str) -> bool:
        is_their_column = field == self.column if self.column else names_a_person(field) or field in self.marked
        return is_their_column and value.casefold() in {each.casefold() for each in self.values}

    def owns(self, task: Task, answer: str = "") -> bool:
        if any(self.is_in(*pair) for pair in columns_of(task).items()):
            return True
        text = (task.model_dump_json() + answer).casefold()
        return any(mention.casefold() in text for mention in self.mentions)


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
        for manifest in reversed(manifests)
        if name in manifest.get("monitors", [])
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
    return Customer(frozenset({value, *placeholders}), frozenset(mentions), column, redactor.settings.columns)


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
            _erase_from_set(store, version, found.customer)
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


def _erase_from_set(store: Store, version: str, customer: Customer) -> None:
    """A version is named by its content, so the tasks that are left become a new one."""
    set_name = version.partition("@")[0]
    [manifest] = [each for each in saved_versions(store.workspace)[set_name] if version.endswith(each["version"])]
    if left := [task for task in _tasks_of(store, version) if not customer.owns(task)]:
        save_dataset(set_name, left, store.workspace, monitors=manifest["monitors"], created=manifest["created"])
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
