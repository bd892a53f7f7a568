"""Create runs, look them up, and keep their status true."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from filelock import Timeout
from sqlalchemy import Connection, insert, update
from sqlmodel import Session, col, select

from bench_core.analysis.wording import counted, judge_reuse_note
from bench_core.errors import InputError, suggest
from bench_core.schema import UNGRADED, Task, digest, shown_name
from bench_core.schema.exchange import CUSTOMER_FAULTS
from bench_core.schema.results import CUSTOMER_FAULT
from bench_core.schema.run_spec import DatasetSpec, RunSpec
from bench_core.store.bulk import batches, insert_rows
from bench_core.store.database import Store
from bench_core.store.liveness import read_if_unattended
from bench_core.store.preferences import documents
from bench_core.store.tables import ACTIVE, MONITOR_DAY, Monitor, Run, RunTask, TaskRow, now

LONGEST_SLICE_VALUE = 200
_RESERVED_FOLDERS = ("datasets",)
_COLUMNS = tuple(Run.model_fields)


def create_run(store: Store, run: Run, tasks: Sequence[tuple[str, Task]]) -> Run:
    """Store a run with its (dataset, task) pairs, under the first free form of the id that it asks for."""
    with store.write() as connection:
        return insert_run(store, connection, run, tasks)


def insert_run(store: Store, connection: Connection, run: Run, tasks: Sequence[tuple[str, Task]]) -> Run:
    """Do what `create_run` does, inside the caller's transaction."""
    taken = {name.casefold() for name in connection.scalars(select(Run.run_id))} | set(_RESERVED_FOLDERS)
    for number in count(1):
        run.run_id = run.requested_id if number == 1 else f"{run.requested_id}-{number}"
        folder = run_folder(store, run)
        if run.run_id.casefold() not in taken and not (folder.is_file() or any(folder.glob("*"))):
            break
    connection.execute(insert(Run), {name: getattr(run, name) for name in _COLUMNS})
    add_tasks(connection, run.run_id, tasks)
    return run


def add_tasks(
    connection: Connection, run_id: str, tasks: Sequence[tuple[str, Task]], first_position: int = 0, prefix: str = ""
) -> None:
    """Add (dataset, task) pairs to a run. `prefix` goes before each task's hash."""
    for batch in batches(enumerate(tasks, first_position)):
        rows = [task_row(task) for _, (_, task) in batch]
        for row in rows:
            row["task_hash"] = prefix + row["task_hash"]
        links = [
            {
                "run_id": run_id,
                "task_id": task.task_id,
                "position": position,
                "dataset": name,
                "task_hash": row["task_hash"],
            }
            for (position, (name, task)), row in zip(batch, rows, strict=True)
        ]
        insert_rows(connection, TaskRow, rows, "OR IGNORE")
        insert_rows(connection, RunTask, links)


def task_row(task: Task) -> dict[str, Any]:
    slices = {
        key: value
        for key, value in task.metadata.items()
        if isinstance(value, int | float) or (isinstance(value, str) and 0 < len(value) <= LONGEST_SLICE_VALUE)
    }
    if "cluster" in task.metadata:  # However long it is, it decides the intervals.
        slices["cluster"] = str(task.metadata["cluster"])
    if task.variant:  # However long it is, it marks the variant.
        slices["variant_of"] = task.variant.of
    return {
        "task_hash": task.fingerprint(),
        "content_key": task.content_key(),
        "capability": task.capability,
        "category": task.category,
        "subcategory": task.subcategory,
        "input_length": len(task.input_text),
        "slices": json.dumps(slices),
        "body": task.model_dump_json(exclude_defaults=True),
    }


def dataset_hashes(tasks: Iterable[tuple[str, str]]) -> list[DatasetSpec]:
    """Describe a run's datasets, given the dataset and the hash of each of its tasks in order."""
    hashes: dict[str, list[str]] = {}
    for dataset, task_hash in tasks:
        hashes.setdefault(dataset, []).append(task_hash)
    return [DatasetSpec(name=name, tasks=len(own), hash=digest(own)) for name, own in hashes.items()]


def run_folder(store: Store, run: Run) -> Path:
    return Path(run.config.get("output_dir") or store.workspace) / run.run_id


def scripted_models(run: Run) -> list[str]:
    """Return the run's mocks and rule-based stand-ins, whose numbers are labelled as such."""
    return [system.name for system in run.spec.models if system.scripted]


def stopping_note(run: Run) -> str | None:
    """Return what a run that could stop on its result says of that."""
    return run.spec.stopping.note if run.spec.stopping else None


def reused_judge_replies(run: Run) -> str | None:
    """Say how many of the judge's replies were not new when the run was last graded."""
    replies = run.spec.judge_replies
    return judge_reuse_note(replies.reused, replies.oldest) if replies and replies.reused else None


def turned_down_judge(run: Run) -> str | None:
    """Say why the newest judge that the run screened was not used, if it was not."""
    newest = run.spec.screenings[-1:]
    return next((screening.why_turned_down() for screening in newest if not screening.passed), None)


def customer_note(run: Run) -> str | None:
    """Say how often the simulated customer spoilt a conversation, and how."""
    customer = run.spec.customer
    if customer is None or not customer.conversations:
        return None
    name, spoilt = shown_name(customer.model.name, customer.model.scripted), sum(customer.faults.values())
    note = f"The simulated customer, {name}, spoilt {spoilt:,} of {counted(customer.conversations, 'conversation')}"
    endless = ""
    if customer.out_of_turns:
        endless = (
            f" It used up its turns without leaving in {counted(customer.out_of_turns, 'conversation')}. Those are "
            "graded, but either side may have been stuck, so read them."
        )
    if not spoilt:
        return f"{note}.{endless}"
    ways = ", ".join(f"{CUSTOMER_FAULTS.get(fault, fault)} in {number:,}" for fault, number in customer.faults.items())
    return (
        f"{note} ({spoilt / customer.conversations:.0%}): it {ways}. That is no fault of the systems'. Those rows show "
        f"as provider errors, with no score, until a resume finishes them.{endless}"
    )


def planned_results(run: Run) -> int:
    """Return the number of results that the run would have if it had not stopped early."""
    return run.spec.stopping.planned if run.spec.stopping else run.total


def stopped_early(run: Run) -> bool:
    return run.spec.stopping is not None and run.done < run.spec.stopping.planned


def results_made(run: Run) -> str:
    if run.done == run.total and stopped_early(run):
        return f"{run.done:,} of {planned_results(run):,} (stopped early)"
    return f"{run.done:,} of {run.total:,}"


def results_by_system(store: Store, run_id: str) -> dict[str, int]:
    query = "SELECT model_name, count(*) FROM results WHERE run_id = ? GROUP BY 1 ORDER BY 2 DESC"
    with store.read() as connection:
        return {row[0]: row[1] for row in connection.exec_driver_sql(query, (run_id,))}


def planned_tasks(store: Store, run_id: str) -> list[str]:
    """Return the content key of each of the run's tasks, whether or not it was asked."""
    query = select(TaskRow.content_key).join(RunTask).where(RunTask.run_id == run_id)
    with store.read() as connection:
        return list(connection.scalars(query))


def reopen(store: Store, run: Run) -> Run:
    """Prepare a run that stopped on its result to make all of its calls. Once it has, it is an ordinary run."""
    if run.status == "complete" and run.kind == "run" and run.spec.stopping and stopped_early(run):
        note = f"Run '{run.run_id}' stopped early, and has not yet made the rest of its calls."
        spec = run.spec.changed(stopping=run.spec.stopping.changed(note=note, finishing=True))
        total = run.spec.stopping.planned
        update_run(store, run.run_id, total=total, status="interrupted", spec=spec, revision=Run.revision + 1)
    return get_run(store, run.run_id)


def model_names(store: Store) -> list[str]:
    """Return every model in the workspace, in the order in which they first ran, and then every monitor."""
    with store.read() as connection:
        monitors = list(connection.scalars(select(Monitor.name)))
    models = [name for run in reversed(_as_stored(store)) for name in run.spec.system_names]
    return list(dict.fromkeys([*models, *monitors]))


def model_labels(run: Run) -> str:
    return ", ".join(shown_name(system.name, system.scripted) for system in run.spec.models)


def run_facts(run: Run) -> dict[str, Any]:
    """Return what a list of runs shows of each, as JSON."""
    facts = run.model_dump(include={"kind", "status", "message", "created_at", "total", "done", "spent", "baseline"})
    about: dict[str, Any] = {
        "models": run.spec.system_names,
        "scripted": scripted_models(run),
        "notes": run.config.get("notes"),
    }
    if run.spec.stopping:
        about["stopping"] = run.spec.stopping.model_dump(exclude_defaults=True)
    if run.spec.customer:
        about["customer"] = run.spec.customer.model_dump()
    return {"run_id": run.run_id} | dict(sorted(facts.items())) | about


def list_runs(store: Store) -> list[Run]:
    """Return every run but the days of monitors, newest first.

    The objects are shared between callers, so use `get_run` for one to change.
    """
    return [_with_true_status(store, run) for run in _as_stored(store)]


def _as_stored(store: Store) -> list[Run]:
    """Return every run as it is stored, newest first.

    Each connection caches the list until somebody writes. `data_version` reveals writes by other connections, and
    `total_changes()` reveals this connection's own.
    """
    with store.read() as connection:
        state = connection.exec_driver_sql("SELECT data_version, total_changes() FROM pragma_data_version").one()
        read_at, runs = connection.info.get("runs", (None, []))
        if read_at != state:
            query = f"SELECT {', '.join(_COLUMNS)} FROM runs WHERE kind != ? ORDER BY created_at DESC"
            rows = connection.exec_driver_sql(query, (MONITOR_DAY,))
            runs = [_parsed(*row) for row in rows]
            connection.info["runs"] = state, runs
    return list(runs)


@lru_cache(maxsize=10_000)
def _parsed(*row: Any) -> Run:
    """Build a Run from its row. The result is cached, because every page lists the runs and few of them change."""
    run = dict(zip(_COLUMNS, row, strict=True))
    run["config"], run["spec"] = json.loads(run["config"]), RunSpec.model_validate_json(run["spec"])
    run["baseline"] = bool(run["baseline"])
    return Run(**run)


def get_run(store: Store, run_id: str) -> Run:
    return _with_true_status(store, _stored_run(store, run_id))


def monitor_day_runs(store: Store, run_ids: Collection[str]) -> list[Run]:
    """Return those of these runs that are days of a monitor. No list has them, so a link must name them."""
    query = select(Run).where(Run.kind == MONITOR_DAY, col(Run.run_id).in_(run_ids)).order_by(col(Run.run_id).desc())
    with store.read() as connection, Session(connection) as session:
        return list(session.exec(query)) if run_ids else []


def refuse_a_monitors_day(run: Run) -> None:
    """Raise InputError for a run whose results feed a monitor's figures, and so change through the monitor alone."""
    if run.kind == MONITOR_DAY:
        raise InputError(
            f"'{run.run_id}' is a day of the monitor '{run.spec.models[0].name}'. To grade it again, use "
            "`capbench monitor regrade`. To delete conversations, set keep_days or use `capbench monitor erase`."
        )


def system_models(store: Store, system: str) -> list[str]:
    """Return the model that `RUN:MODEL` names, or all the models of `RUN`."""
    run_id, _, model = system.partition(":")
    models = get_run(store, run_id).spec.system_names
    if model and model not in models:
        raise InputError(f"run '{run_id}' has no model '{model}'. {suggest(model, models)}")
    return [model] if model else models


def resolved(store: Store, system: str) -> str:
    """Replace `latest` in `RUN` or `RUN:MODEL` by the newest run's id, unless a run has that name."""
    run_id, colon, model = system.partition(":")
    if run_id != "latest":
        return system
    with store.read() as connection, Session(connection) as session:
        query = select(Run.run_id).where(Run.kind != MONITOR_DAY)
        known = session.exec(query.order_by(col(Run.created_at).desc())).all()
    archived = archived_runs(store)
    newest = next((each for each in known if each not in archived), None)
    return system if newest is None or run_id in known else f"{newest}{colon}{model}"


def _stored_run(store: Store, run_id: str) -> Run:
    with store.read() as connection, Session(connection) as session:
        if run := session.get(Run, run_id):
            return run
        known = session.exec(select(Run.run_id)).all()
    raise InputError(f"no run '{run_id}' in {store.workspace}. {suggest(run_id, known)}")


def _with_true_status(store: Store, run: Run) -> Run:
    """Return the run, marked as interrupted if it is stored as active but its process has died."""
    if run.status not in ACTIVE or store.read_only:
        return run
    unattended = read_if_unattended(
        run.status, run.updated_at, store.lock(run.run_id), partial(_stored_run, store, run.run_id)
    )
    if unattended is None:
        return run
    run = unattended
    if run.status in ACTIVE:
        run.status, run.message = "interrupted", "Its process ended before the run did."
    return run


@contextmanager
def exclusive(store: Store, run_id: str) -> Iterator[None]:
    """Hold the run's lock, so that no other process changes the run during this block."""
    try:
        # Wait a second, because a viewer holds the lock for a moment to see whether the run is alive.
        held = store.lock(run_id).acquire(timeout=1)
    except Timeout:
        raise InputError(f"run '{run_id}' is being worked on by another process. Wait, or cancel it.") from None
    with held:
        yield


def update_run(store: Store, run_id: str, **values: Any) -> None:
    with store.write() as connection:
        connection.execute(update(Run).where(col(Run.run_id) == run_id).values(updated_at=now(), **values))


def change_spec(store: Store, run_id: str, change: Callable[[RunSpec], RunSpec]) -> None:
    """Apply a change to the run's spec as it is now, whoever else has changed it since it was read."""
    with store.transaction() as writing:
        update_run(writing, run_id, spec=change(_stored_run(writing, run_id).spec))


def replace_tasks(store: Store, run_id: str, tasks: Sequence[Task]) -> None:
    """Put these in the place of the run's tasks of the same ids. The earlier ones stay stored, by their hashes."""
    with store.write() as connection:
        for batch in batches(tasks):
            rows = list(map(task_row, batch))
            insert_rows(connection, TaskRow, rows, "OR IGNORE")
            links = [(row["task_hash"], run_id, task.task_id) for task, row in zip(batch, rows, strict=True)]
            connection.exec_driver_sql("UPDATE run_tasks SET task_hash = ? WHERE run_id = ? AND task_id = ?", links)


def stored_task(store: Store, task_hash: str) -> Task | None:
    """Return the task of this hash, which may be one that has since been corrected."""
    with store.read() as connection:
        body = connection.scalar(select(TaskRow.body).where(TaskRow.task_hash == task_hash))
    return None if body is None else Task.model_validate_json(body)


def runs_with_task(store: Store, task: Task) -> list[str]:
    """Return the runs that ask and expect the same as this task does, under whatever id."""
    query = select(RunTask.run_id).join(TaskRow).where(TaskRow.content_key == task.content_key()).distinct()
    with store.read() as connection:
        return list(connection.scalars(query))


def record_spend(connection: Connection, run_id: str, spent: float) -> None:
    connection.exec_driver_sql("UPDATE runs SET spent = ? WHERE run_id = ?", (spent, run_id))


def fault_counts(store: Store, run_id: str) -> dict[str, int]:
    """Count the unscored results by status, or as `not_graded` or `customer_fault`. An index makes it instant."""
    query = """SELECT iif(instr(flags, ?), 'not_graded', iif(instr(flags, ?), 'customer_fault', status)), count(*)
        FROM results WHERE run_id = ? AND status != 'scored' GROUP BY 1"""
    with store.read() as connection:
        return {row[0]: row[1] for row in connection.exec_driver_sql(query, (UNGRADED, CUSTOMER_FAULT, run_id))}


def latest_fault(store: Store, run_id: str) -> str | None:
    query = """SELECT r.model_name || ': ' || n.reason FROM results r JOIN result_notes n USING (response_id)
        WHERE r.run_id = ? AND r.status != 'scored' AND r.status != 'truncated' ORDER BY r.response_id DESC LIMIT 1"""
    with store.read() as connection:
        return connection.exec_driver_sql(query, (run_id,)).scalar()


def archived_runs(store: Store) -> set[str]:
    return {run_id for run_id, about in documents(store, "run").items() if about.get("archived")}


def run_tasks(store: Store, run_id: str, capabilities: Sequence[str] = ()) -> list[tuple[str, Task]]:
    """Return the run's own frozen (dataset, task) pairs, in order."""
    query = select(RunTask.dataset, TaskRow.body).join(TaskRow).where(RunTask.run_id == run_id)
    if capabilities:
        query = query.where(col(TaskRow.capability).in_(capabilities))
    with store.read() as connection:
        rows = connection.execute(query.order_by(col(RunTask.position)))
        return [(dataset, Task.model_validate_json(body)) for dataset, body in rows]
