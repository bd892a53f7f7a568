"""Second verdicts, from people and from the judge. They are added, never changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, func, select

from bench_core.schema.standing import standing
from bench_core.store.bulk import insert_rows
from bench_core.store.database import Store
from bench_core.store.results import RowKey
from bench_core.store.tables import Review, ReviewSource

Labels = dict[tuple[RowKey, str | None], list[Review]]
"""By row and check: people's labels that have not been undone, oldest first."""
_DECIDING: tuple[ReviewSource, ...] = ("picked", "audit", "undone", "carried", "judge", "judge_withdrawn")


@dataclass(slots=True)
class SecondVerdicts:
    """The newest verdicts on one row, besides the grader's."""

    judge_passed: bool | None = None
    review_passed: bool | None = None
    audit_passed: bool | None = None
    """The row's newest label, if it was ever drawn for the audit: a correction reaches the audit too."""
    judge_failed: bool = False
    checks: dict[str, "SecondVerdicts"] = field(default_factory=dict)
    """People's, on single checks."""
    response_id: int = 0
    """Known where there are such."""

    def standing(self, grader_passed: bool | None, silent: bool = False) -> bool | None:
        return standing(grader_passed, self.judge_passed, self.review_passed, silent)


Verdicts = dict[RowKey, SecondVerdicts]


def add_reviews(store: Store, reviews: Sequence[Review]) -> None:
    with store.write() as connection:
        insert_rows(connection, Review, [review.model_dump(exclude={"id"}) for review in reviews])


def review_count(store: Store, run_ids: Iterable[str]) -> int:
    """As reviews are never changed, this changes whenever they do."""
    with store.read() as connection:
        return connection.scalar(select(func.count()).where(col(Review.run_id).in_(list(run_ids)))) or 0


def list_reviews(
    store: Store, run_ids: Iterable[str], task_id: str | None = None, sources: Collection[ReviewSource] = _DECIDING
) -> list[Review]:
    """Oldest first. By default, those that have a say in a row's verdict."""
    query = select(Review).where(col(Review.run_id).in_(list(run_ids)), col(Review.source).in_(sources))
    if task_id is not None:
        query = query.where(Review.task_id == task_id)
    with store.read() as connection, Session(connection) as session:
        return list(session.exec(query.order_by(col(Review.id))))


def people_labels(reviews: Iterable[Review]) -> Labels:
    labels: Labels = defaultdict(list)
    for review in reviews:
        if review.source in ("picked", "audit"):
            labels[review.row, review.check_name].append(review)
        elif review.source == "undone" and review.rival is None:
            given = labels[review.row, review.check_name]
            if own := [place for place, label in enumerate(given) if label.reviewer == review.reviewer]:
                del given[own[-1]]
    return {place: given for place, given in labels.items() if given}


def second_verdicts(store: Store, run_ids: Iterable[str]) -> Verdicts:
    reviews = list_reviews(store, run_ids)
    verdicts: dict[RowKey, SecondVerdicts] = defaultdict(SecondVerdicts)

    def of(row: RowKey, check: str | None) -> SecondVerdicts:
        return verdicts[row] if check is None else verdicts[row].checks.setdefault(check, SecondVerdicts())

    for review in reviews:
        second = of(review.row, review.check_name)
        if review.source == "carried":
            second.review_passed = review.passed
        elif review.source == "judge" and review.passed is None:
            second.judge_failed = second.judge_passed is None
        elif review.source in ("judge", "judge_withdrawn"):
            second.judge_passed, second.judge_failed = review.passed, False
    for (row, check), given in people_labels(reviews).items():
        second = of(row, check)
        second.review_passed = given[-1].passed
        second.audit_passed = given[-1].passed if any(label.source == "audit" for label in given) else None
    query = "SELECT response_id, checks FROM results WHERE run_id = ? AND model_name = ? AND task_id = ? AND repeat = ?"
    with store.read() as connection:
        for row, second in verdicts.items():
            if second.checks and (result := connection.exec_driver_sql(query, row).first()):
                second.response_id = result.response_id
                _from_its_checks(second, json.loads(result.checks or '{"default": {"required": true, "passed": null}}'))
    return dict(verdicts)


def _from_its_checks(second: SecondVerdicts, checks: Mapping[str, Mapping[str, Any]]) -> None:
    """With no label of its own, a result has one where the labels on its required checks decide or turn it."""
    required = {name: check["passed"] for name, check in checks.items() if check["required"]}
    labelled = [second.checks.get(name, SecondVerdicts()) for name in required]
    if second.review_passed is not None or not required:
        return
    labels, audited = [each.review_passed for each in labelled], [each.audit_passed for each in labelled]
    stands = [graded if label is None else label for label, graded in zip(labels, required.values(), strict=True)]
    if False in labels:
        second.review_passed = False
    elif all(stands) and (all(labels) or not all(required.values())):
        second.review_passed = True
    second.audit_passed = None if None in audited else all(audited)
