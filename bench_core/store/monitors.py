"""Monitors, their days with the figures of each, and their alerts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import insert, update
from sqlmodel import Session, col, select

from bench_core.analysis.monitor.figures import DayFigures, DaySlices
from bench_core.errors import InputError, suggest
from bench_core.schema.alerts import Alert
from bench_core.store.database import Store
from bench_core.store.tables import AlertRow, Monitor, MonitorDay


@dataclass(frozen=True)
class Day:
    day: str
    run_id: str | None
    """The run that holds its conversations, until they expire."""
    received: int
    figures: DayFigures


def list_monitors(store: Store) -> list[Monitor]:
    with store.read() as connection, Session(connection) as session:
        return list(session.exec(select(Monitor).order_by(Monitor.name)))


def find_monitor(store: Store, name: str) -> Monitor | None:
    with store.read() as connection, Session(connection) as session:
        return session.get(Monitor, name)


def get_monitor(store: Store, name: str) -> Monitor:
    monitor = find_monitor(store, name)
    if monitor is None:
        names = [each.name for each in list_monitors(store)]
        raise InputError(f"no monitor '{name}' in {store.workspace}. {suggest(name, names)}")
    return monitor


def save_monitor(store: Store, name: str, config: Mapping[str, Any], profile: Mapping[str, Any]) -> None:
    statement = """INSERT INTO monitors (name, config, profile) VALUES (?, ?, ?)
        ON CONFLICT (name) DO UPDATE SET config = excluded.config, profile = excluded.profile"""
    with store.write() as connection:
        connection.exec_driver_sql(statement, (name, json.dumps(config), json.dumps(profile)))


def get_day(store: Store, name: str, day: str) -> MonitorDay:
    """Return the day as it is stored, or an empty one if it is not."""
    with store.read() as connection, Session(connection) as session:
        return session.get(MonitorDay, (name, day)) or MonitorDay(monitor=name, day=day)


def save_day(store: Store, day: MonitorDay) -> None:
    """Store a day that was read in the same transaction."""
    with store.write() as connection:
        connection.execute(insert(MonitorDay).prefix_with("OR REPLACE"), day.model_dump())


def list_days(store: Store, name: str) -> list[Day]:
    query = "SELECT day, run_id, received, figures FROM monitor_days WHERE monitor = ? ORDER BY day"
    with store.read() as connection:
        rows = connection.exec_driver_sql(query, (name,)).all()
    return [Day(day, run, received, DayFigures.model_validate_json(figures)) for day, run, received, figures in rows]


def days_with_conversations(store: Store, name: str, before: str = "9999") -> dict[str, str]:
    """Return the run of each day whose conversations have not expired, oldest first."""
    query = "SELECT day, run_id FROM monitor_days WHERE monitor = ? AND day < ? AND run_id IS NOT NULL ORDER BY day"
    with store.read() as connection:
        return {row.day: row.run_id for row in connection.exec_driver_sql(query, (name, before))}


def recent_volumes(store: Store, name: str, before: str, days: int) -> list[int]:
    query = "SELECT received FROM monitor_days WHERE monitor = ? AND day < ? ORDER BY day DESC LIMIT ?"
    with store.read() as connection:
        return list(connection.exec_driver_sql(query, (name, before, days)).scalars())


def figures_from(store: Store, name: str, first: str, earlier_days: int) -> dict[str, tuple[DayFigures, DaySlices]]:
    """Return the figures of this day and all later ones, and of so many days before it, oldest first."""
    query = """SELECT day, figures, slices FROM monitor_days WHERE monitor = :name AND day >= coalesce(
            (SELECT day FROM monitor_days WHERE monitor = :name AND day <= :first ORDER BY day DESC LIMIT 1 OFFSET :n),
            ''
        ) ORDER BY day"""
    with store.read() as connection:
        rows = connection.exec_driver_sql(query, {"name": name, "first": first, "n": earlier_days}).all()
    return {day: (DayFigures.model_validate_json(own), DaySlices.model_validate_json(cut)) for day, own, cut in rows}


def unwatched_days(store: Store, name: str) -> list[str]:
    """Return the days whose figures have changed since the detector last looked at them, oldest first."""
    query = "SELECT day FROM monitor_days WHERE monitor = ? AND NOT is_watched ORDER BY day"
    with store.read() as connection:
        return list(connection.exec_driver_sql(query, (name,)).scalars())


def mark_watched(store: Store, name: str, days: Sequence[str]) -> None:
    statement = "UPDATE monitor_days SET is_watched = 1 WHERE monitor = ? AND day IN (SELECT value FROM json_each(?))"
    with store.write() as connection:
        connection.exec_driver_sql(statement, (name, json.dumps(list(days))))


def list_alerts(store: Store, name: str) -> list[Alert]:
    """Return the monitor's alerts and changes, oldest first."""
    query = select(AlertRow).where(AlertRow.monitor == name).order_by(AlertRow.day, col(AlertRow.id))
    with store.read() as connection, Session(connection) as session:
        return [Alert(**row.model_dump(exclude={"monitor"})) for row in session.exec(query)]


def save_findings(store: Store, name: str, alerts: Sequence[Alert]) -> None:
    """Store new alerts, and what the detector has changed in others. One that has ended meanwhile stays as it is."""
    with store.write() as connection:
        for alert in alerts:
            if alert.id is None:
                added = connection.execute(insert(AlertRow), asdict(alert) | {"monitor": name})
                alert.id = added.lastrowid
            else:
                found = {key: getattr(alert, key) for key in ("day", "before", "after", "ended_on", "ending")}
                still_open = (col(AlertRow.id) == alert.id) & col(AlertRow.ending).is_(None)
                connection.execute(update(AlertRow).where(still_open).values(**found))


def update_alert(store: Store, alert_id: int | None, **values: Any) -> None:
    with store.write() as connection:
        connection.execute(update(AlertRow).where(col(AlertRow.id) == alert_id).values(**values))


def delete_alert(store: Store, alert_id: int | None) -> None:
    with store.write() as connection:
        connection.exec_driver_sql("DELETE FROM monitor_alerts WHERE id = ?", (alert_id,))


def delete_monitor_rows(store: Store, name: str) -> None:
    with store.write() as connection:
        for table in ("monitor_alerts", "monitor_conversations", "monitor_days"):
            connection.exec_driver_sql(f"DELETE FROM {table} WHERE monitor = ?", (name,))
        connection.exec_driver_sql("DELETE FROM monitors WHERE name = ?", (name,))
