"""A year's workspace: 1,012 runs and 10.1 million synthetic results.

    python -m benchmarks.workspace FOLDER [--rounds 9]

One run has a million results. 999 more are nine rounds of 111 suites, each round with five models of its own, so that
a round is a second view of that size. Twelve nightly runs repeat one suite, which gives Overview a trend to draw.

The systems are scripted. The real grader scores a few dozen answers, and SQLite copies those into every other row.
"""

import argparse
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np

from bench_core.checks.context import DatasetProfile
from bench_core.config.load import parse_config
from bench_core.query.frames import frame
from bench_core.runs.plan.plan import Plan, build_plan
from bench_core.runs.plan.spec import new_run
from bench_core.schema import Response, Task
from bench_core.store.database import Store
from bench_core.store.prune import delete_run
from bench_core.store.responses import Answer, insert_answers
from bench_core.store.results import save_results
from bench_core.store.runs import create_run, get_run, list_runs, update_run
from benchmarks.harness import require, scratch

LARGE_RUN, LARGE_TASKS, LARGE_MODELS = "large", 100_000, 10
ROUNDS, SUITES, SUITE_TASKS, SUITE_MODELS = 9, 111, 1802, 5
NIGHTS = 12
_BYTES_A_RESULT = 1_200
_CAPABILITIES = ["reasoning_logic", "answer_accuracy"]
_CITIES = ["Paris", "Lima", "New Delhi", "Buenos Aires", "Addis Ababa", "Oslo"]
_RIGHT = ["{}", "It is {}.", "The capital is {}, a large city.", "Probably {} or near it"]
_WRONG = ["Atlantis", "I don't know.", "It is not {}.", "New Atlantis, I think."]
_REPLIES = [*_RIGHT, *_WRONG]
_COPIED_TABLES = {"responses": "id", "results": "response_id", "result_notes": "response_id", "verdicts": "response_id"}
"""Each table that has a row for every answer, with the column that holds the answer's id."""


def round_of(number: int) -> list[str]:
    return [f"suite{suite}-round{number}" for suite in range(SUITES)]


def build(store: Store, rounds: int = ROUNDS) -> None:
    """Add the runs that the workspace lacks, so that a build that was stopped goes on."""
    wanted = {LARGE_RUN: (LARGE_RUN, [f"model {number}" for number in range(LARGE_MODELS)])}
    for number in range(rounds):
        models = [f"model {each}" + (f".{number}" if number else "") for each in range(SUITE_MODELS)]
        wanted |= {run_id: (run_id.partition("-")[0], models) for run_id in round_of(number)}
    nightly = [f"nightly {each}" for each in range(SUITE_MODELS)]
    wanted |= {f"night{night}": ("nightly", nightly) for night in range(NIGHTS)}

    first_run_of = {}
    for run in list_runs(store):
        if run.status == "complete" and run.run_id in wanted:
            suite, _ = wanted.pop(run.run_id)
            first_run_of[suite] = run.run_id
        elif run.status != "complete":
            update_run(store, run.run_id, status="interrupted")
            delete_run(store, run.run_id, ())
    needed = _BYTES_A_RESULT * sum(_size_of(suite) * len(models) for suite, models in wanted.values())
    free = shutil.disk_usage(store.workspace).free
    require(needed < free, f"{store.workspace} needs {needed / 1e9:.0f} GB of disk, and has {free / 1e9:.0f}")

    with scratch() as folder, closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("ATTACH ? AS examples", (str(_graded_examples(folder)),))
        for run_id, (suite, models) in wanted.items():
            if suite in first_run_of:
                _create_like(store, database, first_run_of[suite], run_id, models)
            else:
                plan = _plan(run_id, suite, _tasks(suite), models)
                create_run(store, new_run(plan, "grade", len(plan.tasks) * len(models)), plan.tasks)
                first_run_of[suite] = run_id
            _fill(database, run_id, suite, models)
            frame(store, [run_id], columns=[])  # This stores its columns, as the end of a run does.
            update_run(store, run_id, status="complete")


def _size_of(suite: str) -> int:
    return LARGE_TASKS if suite == LARGE_RUN else SUITE_TASKS


def _tasks(suite: str) -> list[Task]:
    return [
        Task(
            task_id=f"{suite}-{n}",
            input_text=f"What is the capital of country {n} of {suite}?" + " Be brief." * (n % 5),
            expected_output=_CITIES[n % len(_CITIES)],
            capability=_CAPABILITIES[n % 4 > 0],
            category=f"topic {n % 23}",
            metadata={"difficulty": n % 7, "region": f"region {n % 11}"},
        )
        for n in range(_size_of(suite))
    ]


def _plan(run_id: str, suite: str, tasks: Sequence[Task], models: Sequence[str]) -> Plan:
    config = parse_config({"run_id": run_id, "models": [{"name": name, "provider": "mock"} for name in models]})
    return build_plan(config, [(suite, task) for task in tasks], lambda _: DatasetProfile(), systems=False)


def _graded_examples(folder: Path) -> Path:
    """Grade every reply for every capability and city, in that order, and return the database that holds them."""
    store, cases = Store(folder), list(product(_CAPABILITIES, _CITIES, _REPLIES))
    tasks = [
        Task(task_id=str(n), input_text="What is the capital of it?", expected_output=city, capability=capability)
        for n, (capability, city, _) in enumerate(cases)
    ]
    plan = _plan("examples", "examples", tasks, ["model"])
    create_run(store, new_run(plan, "grade", len(tasks)), plan.tasks)
    answers, results = [], []
    for task, (_, city, reply) in zip(tasks, cases, strict=True):
        response = Response(text=reply.format(city))
        answers.append(Answer("model", task.task_id, 0, response))
        results += plan.grader.conclude(task, "model", [(0, response, plan.grader.assess(task, response, {}))])
    with store.write() as connection:
        insert_answers(connection, "examples", answers)
        save_results(connection, "examples", [(each.id, result) for each, result in zip(answers, results, strict=True)])
    return store.path


def _create_like(store: Store, database: sqlite3.Connection, source: str, run_id: str, models: Sequence[str]) -> None:
    """Create a run of other models on the tasks of a stored one."""
    like = get_run(store, source)
    run = new_run(_plan(run_id, "", [Task(task_id="any", input_text="Any?")], models), "grade", like.total)
    run.spec = like.spec.changed(models=run.spec.models)
    create_run(store, run, [])
    with database:
        _copy(database, "run_tasks", "run_tasks AS source WHERE run_id = :source", {"run_id": ":run"}, run_id, source)


def _fill(database: sqlite3.Connection, run_id: str, suite: str, models: Sequence[str]) -> None:
    """Give each model an answer to each task. A later model is right more often, and a harder task less often."""
    draw, size = np.random.default_rng(list(run_id.encode())), _size_of(suite)
    # In the order of their ids as text, which is the quickest for SQLite's indexes.
    task = np.tile(sorted(range(size), key=str), len(models))
    model = np.repeat(np.arange(len(models)), size)
    is_wrong = draw.random(len(task)) >= 0.6 + 0.02 * model - 0.03 * (task % 7)
    reply = is_wrong * len(_RIGHT) + draw.integers(len(_RIGHT), size=len(task))
    example = 1 + ((task % 4 > 0) * len(_CITIES) + task % len(_CITIES)) * len(_REPLIES) + reply
    latency = draw.uniform(200, 400 + 90 * model).round(1)
    first_id = database.execute("SELECT coalesce(max(id), 0) + 1 FROM responses").fetchone()[0]
    answers = zip(
        range(first_id, first_id + len(task)),
        example.tolist(),
        [models[number] for number in model.tolist()],
        [f"{suite}-{number}" for number in task.tolist()],
        latency.tolist(),
        (1e-5 * model).tolist(),
        strict=True,
    )
    own = {name: f"answer.{name}" for name in ("model_name", "task_id", "latency_ms", "cost")}
    own |= {"run_id": ":run", "response_id": "answer.id"}
    own["body"] = "json_set(source.body, '$.latency_ms', answer.latency_ms, '$.cost', answer.cost)"
    with database:
        database.execute(
            "CREATE TEMP TABLE answer (id INTEGER PRIMARY KEY, example, model_name, task_id, latency_ms, cost)"
        )
        database.executemany("INSERT INTO answer VALUES (?, ?, ?, ?, ?, ?)", answers)
        for table, key in _COPIED_TABLES.items():
            rows = f"answer CROSS JOIN examples.{table} AS source ON source.{key} = answer.example"
            _copy(database, table, rows, own | {"id": "NULL", key: "answer.id"}, run_id)
        database.execute("UPDATE runs SET done = total, revision = 1 WHERE run_id = ?", (run_id,))
        database.execute("DROP TABLE answer")


def _copy(
    database: sqlite3.Connection, table: str, rows: str, changed: dict[str, str], run_id: str, source: str = ""
) -> None:
    """Insert into the table a copy of the rows that are called `source`, with the SQL in `changed` for some columns."""
    names = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    values = ", ".join(changed.get(name, f"source.{name}") for name in names)
    statement = f"INSERT INTO main.{table} ({', '.join(names)}) SELECT {values} FROM {rows}"
    database.execute(statement, {"run": run_id, "source": source})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="each adds a million results")
    arguments = parser.parse_args()
    build(Store(arguments.folder), arguments.rounds)


if __name__ == "__main__":
    main()
