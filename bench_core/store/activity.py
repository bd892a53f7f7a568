"""The record of who did what in the dashboard or through the API."""

from collections.abc import Mapping

from sqlalchemy import insert
from sqlmodel import Session, col, select

from bench_core.store.database import Store
from bench_core.store.tables import Activity, Run, now

LAUNCHED = "Launched a run"
UPLOADED_ANSWERS = "Graded uploaded answers"
CHANGED_DEFAULTS = "Changed the default system or judge"
ADDED_CONVERSATIONS = "Added conversations to a monitor"
_MAKES_A_RUN = (LAUNCHED, UPLOADED_ANSWERS)


def record_activity(store: Store, person: str, action: str, run_id: str | None = None, detail: str = "") -> None:
    with store.write() as connection:
        row = {"created_at": now(), "person": person, "action": action, "run_id": run_id, "detail": detail}
        connection.execute(insert(Activity), row)


def record_once_a_day(store: Store, person: str, action: str, detail: str) -> None:
    """Record what a program does every few seconds, without burying what people did."""
    today = select(Activity.id).where(
        Activity.person == person,
        Activity.action == action,
        Activity.detail == detail,
        Activity.created_at >= now()[:10],
    )
    with store.read() as connection:
        is_recorded = connection.scalar(today.limit(1)) is not None
    if not is_recorded:
        record_activity(store, person, action, detail=detail)


def describe_changes(changes: Mapping[str, object]) -> str:
    return "; ".join(f"{name}: {value or 'none'}" for name, value in changes.items())


def list_activity(
    store: Store, person: str | None = None, run_id: str | None = None, limit: int | None = None
) -> list[Activity]:
    """Return what was done, newest first."""
    query = select(Activity).order_by(col(Activity.id).desc()).limit(limit)
    if person is not None:
        query = query.where(Activity.person == person)
    if run_id is not None:
        query = query.where(Activity.run_id == run_id)
    with store.read() as connection, Session(connection) as session:
        return list(session.exec(query))


def people_and_runs(store: Store) -> tuple[list[str], list[str]]:
    """Return everyone who is in the record, and every run."""
    with store.read() as connection:
        pairs = connection.execute(select(Activity.person, Activity.run_id).distinct()).all()
    return sorted({person for person, _ in pairs}), sorted({run_id for _, run_id in pairs if run_id})


def launched_by(store: Store, run: Run) -> str | None:
    """Return who started the run, or None if a command or a program did."""
    # An older entry is about a run that had this id before it was pruned.
    query = select(Activity.person).where(
        Activity.run_id == run.run_id, Activity.created_at >= run.created_at, col(Activity.action).in_(_MAKES_A_RUN)
    )
    with store.read() as connection:
        return connection.scalar(query.limit(1))
