"""The ledger of the server's daily budget, which all of its processes share. Days are UTC."""

from dataclasses import dataclass
from time import time

from sqlalchemy import Connection

from bench_core.store.database import Store
from bench_core.store.tables import now

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Balance:
    """Today's figures, in US dollars."""

    spent: float
    in_flight: float
    """What is set aside for calls that have not come back."""
    dearest_call: float
    """The most that one call of the model that was asked about has cost."""

    def allows_a_call(self, budget: float) -> bool:
        """Tell whether a call of the model would fit in the budget if no other were in flight."""
        left = budget - self.spent
        return left > _ROUNDING and left + _ROUNDING >= self.dearest_call


@dataclass(frozen=True)
class Reserved:
    id: int
    day: str
    dollars: float


def today() -> str:
    return now()[:10]


def balance(store: Store, model: str = "") -> Balance:
    with store.read() as connection:
        return _balance(connection, model, today())


def reserve(store: Store, budget: float, model: str, most: float, seconds: float) -> Reserved | None:
    """Set money aside for a call that may cost `most` and take `seconds`. Return None if it cannot start now.

    A call whose worst case does not fit may still start if it is the only one, and the model's dearest call so far
    fits. Otherwise a generous `max_tokens` would leave much of the budget unusable.
    """
    day = today()
    with store.write() as connection:
        found = _balance(connection, model, day)
        left = budget - found.spent - found.in_flight
        wanted = max(most, found.dearest_call)
        if not found.allows_a_call(budget) or (found.in_flight and wanted > left):
            return None
        dollars = min(wanted, left)
        statement = "INSERT INTO reservations (day, dollars, expires_at) VALUES (?, ?, ?)"
        return Reserved(connection.exec_driver_sql(statement, (day, dollars, time() + seconds)).lastrowid, day, dollars)


def settle(store: Store, reserved: Reserved, model: str, cost: float | None) -> None:
    """Replace a reservation by what its call cost.

    None stands for a call that may have been billed and never came back. It counts as the model's dearest call, or as
    all that was set aside if the model has made none.
    """
    with store.write() as connection:
        dearest = cost or 0
        if cost is None:
            cost = _balance(connection, model, reserved.day).dearest_call or reserved.dollars
        connection.exec_driver_sql("DELETE FROM reservations WHERE id = ?", (reserved.id,))
        connection.exec_driver_sql(
            """INSERT INTO spending (day, model, dollars, dearest_call) VALUES (?, ?, ?, ?)
            ON CONFLICT (day, model) DO UPDATE
            SET dollars = dollars + excluded.dollars, dearest_call = max(dearest_call, excluded.dearest_call)""",
            (reserved.day, model, cost, dearest),
        )


def _balance(connection: Connection, model: str, day: str) -> Balance:
    paid, dearest = connection.exec_driver_sql(
        "SELECT total(dollars), total(dearest_call) FILTER (WHERE model = ?) FROM spending WHERE day = ?", (model, day)
    ).one()
    in_flight, abandoned = connection.exec_driver_sql(
        """SELECT total(dollars) FILTER (WHERE expires_at > :now), total(dollars) FILTER (WHERE expires_at <= :now)
        FROM reservations WHERE day = :day""",
        {"now": time(), "day": day},
    ).one()
    return Balance(paid + abandoned, in_flight, dearest)
