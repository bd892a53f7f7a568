"""People's labels: giving one, taking it back, and seeing which still apply."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bench_core.errors import InputError
from bench_core.schema import Verdict
from bench_core.schema.standing import applies
from bench_core.schema.verdicts import Queue
from bench_core.store.carrying import carry_from
from bench_core.store.database import Store
from bench_core.store.results import Graded, RowKey, load_records, reviewed_results
from bench_core.store.verdicts import Placed, add_verdicts, withdraw_verdicts


class Subject(NamedTuple):
    """What a label is about: a row, one of its checks, and the standard that the reviewer was shown."""

    row: RowKey
    check: str
    standard: str


class Label(NamedTuple):
    subject: Subject
    queue: Queue
    reviewer: str
    passed: bool
    note: str = ""


def subject_of(graded: Graded, check: str | None = None) -> Subject:
    """Return the subject of a label on this check or, without a name, on the whole result."""
    name = graded.result.deciding_check if check is None else check
    standard = graded.result.standard(name)
    if standard is None:
        raise InputError(f"Task '{graded.result.task_id}' has no check '{name}'.")
    return Subject(graded.key, name, standard)


def reviewer_name(typed: str) -> str:
    name = " ".join(typed.split())[:100]
    if not name:
        raise InputError("Enter your name first: every verdict is kept with its reviewer.")
    return name


def give_labels(store: Store, labels: Sequence[Label]) -> int:
    """Store the labels, and return how many were new.

    One that repeats the newest, as a double click does, is skipped.
    """
    with store.transaction() as writing:
        records = {record.key: record for record in load_records(writing, {label.subject.row for label in labels})}
        new: dict[str, list[Placed]] = defaultdict(list)
        changed_rows = []
        for label in labels:
            record = records.get(label.subject.row)
            if record is None:
                raise InputError("That row is no longer stored.")
            verdict = _as_verdict(label)
            if not _repeats_the_newest(verdict, record):
                new[record.run_id].append((record.response_id, verdict))
                changed_rows.append(record.key)
        for run_id, verdicts in new.items():
            add_verdicts(writing, run_id, verdicts)
        carry_from(writing, changed_rows)
    return len(changed_rows)


def _as_verdict(label: Label) -> Verdict:
    return Verdict(
        check=label.subject.check,
        standard=label.subject.standard,
        source="person",
        queue=label.queue,
        author=label.reviewer,
        passed=label.passed,
        reason=label.note,
    )


def _repeats_the_newest(verdict: Verdict, graded: Graded) -> bool:
    earlier = [label for label in graded.labels if (label.check, label.standard) == (verdict.check, verdict.standard)]
    compared = ("author", "is_blind", "passed", "reason")
    return bool(earlier) and all(getattr(earlier[-1], name) == getattr(verdict, name) for name in compared)


def undo_label(store: Store, row: RowKey, label_id: int | None, reviewer: str) -> None:
    """Withdraw this label of the row, which must be the reviewer's own. Undoing it a second time does nothing."""
    with store.transaction() as writing:
        labels = [label for record in load_records(writing, [row]) for label in record.labels]
        withdraw_verdicts(writing, [label for label in labels if (label.id, label.author) == (label_id, reviewer)])
        carry_from(writing, [row])


def labels_by_row(store: Store, run_ids: Iterable[str], check: str | None = None) -> dict[RowKey, list[Verdict]]:
    return labels_of(reviewed_results(store, run_ids), check)


def labels_of(results: Iterable[Graded], check: str | None = None) -> dict[RowKey, list[Verdict]]:
    """Return the labels that apply to this check or to the whole result, oldest first, for each row that has any."""
    found = {graded.key: graded.labels_on(check) for graded in results}
    return {row: labels for row, labels in found.items() if labels}


def last_label(labels: dict[RowKey, list[Verdict]], reviewer: str, queue: Queue) -> tuple[RowKey, Verdict] | None:
    """Return the label that this reviewer's Undo takes back: their newest one in this queue."""
    own = [(row, label) for row, given in labels.items() for label in given]
    own = [(row, label) for row, label in own if (label.author, label.queue) == (reviewer, queue)]
    return max(own, key=lambda pair: pair[1].id or 0, default=None)


def count_lapsed(store: Store, run_ids: Collection[str]) -> int:
    return lapsed_among(reviewed_results(store, run_ids))


def lapsed_among(results: Iterable[Graded]) -> int:
    """Count the labels that no longer apply, as their check or their task's reference has changed since."""
    return sum(not applies(label, graded.result) for graded in results for label in graded.labels)


def lapsed_note(number: int) -> str:
    subject = "1 label no longer applies" if number == 1 else f"{number:,} labels no longer apply"
    return f"{subject}, as a check or a reference has changed since. Each stays in its row's history."
