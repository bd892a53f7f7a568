"""Second verdicts, from people and from the judge. They are added, never changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, func, select

from bench_core.analysis.standing import standing
from bench_core.store.bulk import insert_rows
from bench_core.store.database import Store
from bench_core.store.results import RowKey
from bench_core.store.tables import Review


@dataclass(slots=True)
class SecondVerdicts:
    """The newest verdicts on one row, besides the grader's."""

    judge_passed: bool | None = None
    review_passed: bool | None = None
    audit_passed: bool | None = None
    judge_failed: bool = False

    def standing(self, grader_passed: bool | None, silent: bool = False) -> bool | None:
        return standing(grader_passed, self.judge_passed, self.review_passed, silent)


def add_reviews(store: Store, reviews: Sequence[Review]) -> None:
    with store.write() as connection:
        insert_rows(connection, Review, [review.model_dump(exclude={"id"}) for review in reviews])


def review_count(store: Store, run_ids: Iterable[str]) -> int:
    """As reviews are never changed, this changes whenever they do."""
    with store.read() as connection:
        return connection.scalar(select(func.count()).where(col(Review.run_id).in_(list(run_ids)))) or 0


def list_reviews(store: Store, run_ids: Iterable[str], task_id: str | None = None) -> list[Review]:
    """Oldest first."""
    query = select(Review).where(col(Review.run_id).in_(list(run_ids))).order_by(col(Review.id))
    if task_id is not None:
        query = query.where(Review.task_id == task_id)
    with store.read() as connection, Session(connection) as session:
        return list(session.exec(query))


def second_verdicts(reviews: Iterable[Review]) -> dict[RowKey, SecondVerdicts]:
    verdicts: dict[RowKey, SecondVerdicts] = {}
    for review in reviews:
        row = verdicts.setdefault((review.run_id, review.model_name, review.task_id, review.repeat), SecondVerdicts())
        if review.source == "judge_withdrawn":
            row.judge_passed, row.judge_failed = None, False
        elif review.source != "judge":
            row.review_passed = review.passed
            if review.source == "audit":
                row.audit_passed = review.passed
        elif review.passed is None:
            row.judge_failed = row.judge_passed is None
        else:
            row.judge_passed, row.judge_failed = review.passed, False
    return verdicts
