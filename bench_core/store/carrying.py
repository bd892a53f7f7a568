"""Carry a label over to an identical answer in a later run, where it overrides the grader and is never a sample."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from bench_core.prompts.variables import variable_marks
from bench_core.schema import Verdict, digest
from bench_core.schema.standing import applies
from bench_core.store.database import Store
from bench_core.store.results import Record, RowKey, load_records
from bench_core.store.runs import get_run
from bench_core.store.verdicts import add_verdicts, withdraw_verdicts

# A label that was undone counts here too, as the copies that were made of it must go.
_LABELLED_ROWS = """
    SELECT DISTINCT p.run_id, p.model_name, p.task_id, p.repeat, t.content_key FROM verdicts v
    CROSS JOIN responses p ON p.id = v.response_id
    CROSS JOIN run_tasks l ON l.run_id = p.run_id AND l.task_id = p.task_id
    CROSS JOIN tasks t ON t.task_hash = l.task_hash
    WHERE v.source != 'grader' AND v.source = 'person' AND v.queue != 'carried'"""
# The plus keeps SQLite from trying each of the runs in turn, where an index gives the few that have the task.
_ROWS_OF_TASKS = """
    SELECT r.run_id, r.model_name, r.task_id, r.repeat FROM json_each(:content_keys) wanted
    CROSS JOIN tasks t ON t.content_key = wanted.value
    CROSS JOIN run_tasks l ON l.task_hash = t.task_hash AND +l.run_id IN (SELECT value FROM json_each(:runs))
    CROSS JOIN runs u ON u.run_id = l.run_id CROSS JOIN json_each(u.spec, '$.models') m
    CROSS JOIN results r ON r.run_id = u.run_id AND r.model_name = json_extract(m.value, '$.name')
        AND r.task_id = l.task_id"""


def carry_into(store: Store, run_id: str) -> None:
    """Give a run that has just been graded the labels that its answers have in earlier runs."""
    _carry(store, [run_id], None)


def carry_from(store: Store, rows: Sequence[RowKey]) -> None:
    """Bring later runs up to date with these rows' labels, which have just changed."""
    if not rows:
        return
    since = min(get_run(store, run_id).created_at for run_id in {row[0] for row in rows})
    with store.read() as connection:
        later = connection.exec_driver_sql("SELECT run_id FROM runs WHERE created_at > ?", (since,)).scalars().all()
    _carry(store, list(later), set(rows))


def _carry(store: Store, into: list[str], changed: Collection[RowKey] | None) -> None:
    with store.read() as connection:
        labelled = {tuple(row[:4]): row[4] for row in connection.exec_driver_sql(_LABELLED_ROWS)}
        if changed is None:
            content_keys = {key for row, key in labelled.items() if row[0] not in into}
        else:
            content_keys = {key for row, key in labelled.items() if row in changed}
        if not (into and content_keys):
            return
        wanted = {"runs": json.dumps(into), "content_keys": json.dumps(list(content_keys))}
        rows = connection.exec_driver_sql(_ROWS_OF_TASKS, wanted).all()
    sources = load_records(store, [row for row, key in labelled.items() if key in content_keys])
    targets = load_records(store, map(tuple, rows))
    runs = {run_id: get_run(store, run_id) for run_id in {record.run_id for record in (*sources, *targets)}}
    variables = sorted({name for run in runs.values() for name in run.spec.variables})
    began_at = {run_id: run.created_at for run_id, run in runs.items()}

    by_answer: dict[str, list[Record]] = defaultdict(list)
    for source in sources:
        by_answer[_identity(source, variables)].append(source)
    with store.transaction() as writing:
        for target in targets:
            due = _labels_due(target, by_answer[_identity(target, variables)], began_at)
            # A label whose source is in no run here, as in an imported run, goes only when a label here changes.
            _bring_up_to_date(writing, target, due, may_withdraw=changed is not None)


def _identity(record: Record, variables: Sequence[str]) -> str:
    """Return a fingerprint that is equal for the same answer to the same task."""
    return digest([record.task.content_key(), variable_marks(record.task, variables), record.response.answer_key()])


def _labels_due(target: Record, sources: Sequence[Record], began_at: Mapping[str, str]) -> dict[str, Verdict]:
    """Return, by check, a copy of the newest label from an earlier run that applies to the target."""
    earlier = [
        (source.run_id, label)
        for source in sources
        if began_at[source.run_id] < began_at[target.run_id]
        for label in source.labels
        if applies(label, target.result)
    ]
    return {
        label.check: Verdict(
            check=label.check,
            standard=label.standard,
            source="person",
            queue="carried",
            author=label.author,
            passed=label.passed,
            reason=f"From {run_id}. {label.reason}".strip(),
        )
        for run_id, label in sorted(earlier, key=lambda pair: pair[1].id or 0)
    }


def _bring_up_to_date(store: Store, target: Record, due: dict[str, Verdict], *, may_withdraw: bool) -> None:
    outdated = []
    for carried in target.later:
        if carried.queue != "carried" or not applies(carried, target.result):
            continue
        newest = due.get(carried.check)
        if newest is not None and newest.passed == carried.passed:
            del due[carried.check]
        elif newest is not None or may_withdraw:
            outdated.append(carried)
    if outdated:
        withdraw_verdicts(store, outdated)
    if due:
        add_verdicts(store, target.run_id, [(target.response_id, label) for label in due.values()])
