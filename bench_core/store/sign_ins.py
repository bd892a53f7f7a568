"""The sign-ins that a server honours. Only a hash of each cookie is stored, so the database lets nobody in."""

from typing import Any

from sqlalchemy import delete, insert, update
from sqlmodel import col, select

from bench_core.store.database import Store
from bench_core.store.reuse import days_ago
from bench_core.store.tables import SignIn, now

_DAYS_SIGNED_IN = 30


def start_sign_in(store: Store, cookie_hash: str, replaces: str | None) -> None:
    """Honour a new cookie, and no longer the one that it replaces in its browser."""
    with store.write() as connection:
        is_expired = col(SignIn.created_at) < days_ago(_DAYS_SIGNED_IN)
        connection.execute(delete(SignIn).where(is_expired | (col(SignIn.cookie_hash) == replaces)))
        connection.execute(insert(SignIn), {"cookie_hash": cookie_hash, "claims": {}, "created_at": now()})


def claims_of(store: Store, cookie_hash: str) -> dict[str, Any] | None:
    """Return the claims of a sign-in, or None if it has ended, has expired, or was never made on this server."""
    query = select(SignIn.claims).where(
        SignIn.cookie_hash == cookie_hash, SignIn.created_at >= days_ago(_DAYS_SIGNED_IN)
    )
    with store.read() as connection:
        return connection.scalar(query)


def save_claims(store: Store, cookie_hash: str | None, claims: dict[str, Any]) -> None:
    with store.write() as connection:
        connection.execute(update(SignIn).where(col(SignIn.cookie_hash) == cookie_hash).values(claims=claims))


def end_sign_ins(store: Store, cookie_hash: str | None, subject: str | None) -> None:
    """End this sign-in, and every other one of the same person."""
    ended = col(SignIn.cookie_hash) == cookie_hash
    if subject is not None:
        ended |= col(SignIn.claims)["sub"].as_string() == subject
    with store.write() as connection:
        connection.execute(delete(SignIn).where(ended))
