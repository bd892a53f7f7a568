"""A label follows an identical answer to the same task into later runs, where it overrides and is never a sample."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from bench_core.prompts.variables import variable_marks
from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.results import Record, RowKey, load_records
from bench_core.store.reviews import add_reviews, list_reviews, people_labels
from bench_core.store.runs import get_run
from bench_core.store.tables import Review, Run

_ANSWER = {"text", "tool_calls", "trace", "retrieved", "action", "error"}
_LABELLED = """
    SELECT DISTINCT v.run_id, v.task_id, t.content_key FROM reviews v
    JOIN run_tasks l ON l.run_id = v.run_id AND l.task_id = v.task_id JOIN tasks t ON t.task_hash = l.task_hash
    WHERE v.source IN ('picked', 'audit')"""
_ATTEMPTS = """
    SELECT r.run_id, r.model_name, r.task_id, r.repeat FROM json_each(?) wanted
    CROSS JOIN runs u ON u.run_id = wanted.value CROSS JOIN run_tasks l ON l.run_id = u.run_id
    CROSS JOIN tasks t ON t.task_hash = l.task_hash AND t.content_key IN (SELECT value FROM json_each(?))
    CROSS JOIN json_each(u.provenance, '$.models') m
    CROSS JOIN results r ON r.run_id = u.run_id AND r.model_name = json_extract(m.value, '$.name')
        AND r.task_id = l.task_id"""


def carry_into(store: Store, run_id: str) -> None:
    """When a run has been graded."""
    _carry(store, [run_id], None)


def carry_from(store: Store, rows: Sequence[RowKey]) -> None:
    """When these rows' labels have changed."""
    if rows:
        since = min(get_run(store, run_id).created_at for run_id in {row[0] for row in rows})
        with store.read() as connection:
            later = list(connection.exec_driver_sql("SELECT run_id FROM runs WHERE created_at > ?", (since,)).scalars())
        _carry(store, later, {(row[0], row[2]) for row in rows})


def _carry(store: Store, into: list[str], changed: Collection[tuple[str, str]] | None) -> None:
    with store.read() as connection:
        labelled = {(run_id, task_id): key for run_id, task_id, key in connection.exec_driver_sql(_LABELLED)}
        keys = {key for task, key in labelled.items() if (task in changed if changed else task[0] not in into)}
        found = connection.exec_driver_sql(_ATTEMPTS, (json.dumps(into), json.dumps(list(keys)))) if keys else ()
        rows: list[RowKey] = [tuple(row) for row in found]
    if not rows:
        return
    run_ids = {run_id for (run_id, _), key in labelled.items() if key in keys} | {row[0] for row in rows}
    runs, reviews = {run_id: get_run(store, run_id) for run_id in run_ids}, list_reviews(store, run_ids)
    newest = (given[-1] for given in people_labels(reviews).values())
    labels = sorted(
        (each for each in newest if labelled.get((each.run_id, each.task_id)) in keys), key=lambda each: each.id or 0
    )
    variables = sorted({name for run in runs.values() for name in run.provenance.get("variables", ())})
    answer = {each.key: _mark(each, variables) for each in load_records(store, {*rows, *(each.row for each in labels)})}
    by_answer: dict[str, list[Review]] = defaultdict(list)
    for label in labels:
        by_answer[answer[label.row]].append(label)
    carried: dict[RowKey, dict[str | None, bool | None]] = defaultdict(dict)
    for review in (review for review in reviews if review.source == "carried"):
        carried[review.row][review.check_name] = review.passed
    new = (each for row in rows for each in _due(row, by_answer[answer[row]], carried[row], runs))
    # One whose source is in no run here, as in an imported run, is withdrawn only when that label changes.
    add_reviews(store, [each for each in new if changed or each.passed is not None])


def _mark(record: Record, variables: Sequence[str]) -> str:
    task = record.task
    return digest([task.content_key(), variable_marks(task, variables), record.response.model_dump(include=_ANSWER)])


def _due(
    row: RowKey, labels: Sequence[Review], carried: Mapping[str | None, bool | None], runs: Mapping[str, Run]
) -> Iterator[Review]:
    """What the row lacks of the newest of these labels. A label on the whole result holds under the same checks."""
    run, due = runs[row[0]], {}
    checks = run.provenance.get("checks", [])
    for label in labels:
        source = runs[label.run_id]
        applies = label.check_name in checks if label.check_name else source.provenance.get("checks", []) == checks
        if applies and source.created_at < run.created_at:
            due[label.check_name] = label
    for check, label in due.items():
        if carried.get(check) != label.passed:
            note = f"From {label.run_id}. {label.note}".strip()
            yield Review.on(row, "carried", label.reviewer, label.passed, check_name=check, note=note)
    for check in (check for check, passed in carried.items() if passed is not None and check not in due):
        yield Review.on(row, "carried", "nobody", None, check_name=check, note="The earlier run's label was undone.")
