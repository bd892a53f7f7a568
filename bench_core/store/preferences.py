"""What people choose in the app: the default judge, and small documents such as a saved model or a form's draft."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from sqlmodel import col, select

from bench_core.store.bulk import insert_rows
from bench_core.store.database import Store
from bench_core.store.tables import Preference

Kind = Literal["model", "draft", "upload", "run", "started", "themes", "gated"]
TRY_TAG = "try"
"""The tag of a try: a run on a few rows, which the Launch form makes before the whole run is started."""


def read_preferences(store: Store) -> dict[str, str]:
    query = select(Preference.name, Preference.value).where(~col(Preference.name).contains("/"))
    with store.read() as connection:
        return {name: value for name, value in connection.execute(query) if value}


def save_preferences(store: Store, values: Mapping[str, str]) -> None:
    """Store these choices. A blank value withdraws the choice."""
    with store.write() as connection:
        insert_rows(connection, Preference, [{"name": name, "value": values[name]} for name in values], "OR REPLACE")


def documents(store: Store, kind: Kind) -> dict[str, dict[str, Any]]:
    query = select(Preference.name, Preference.value).where(col(Preference.name).startswith(f"{kind}/"))
    with store.read() as connection:
        return {name.partition("/")[2]: json.loads(value) for name, value in connection.execute(query) if value}


def save_document(store: Store, kind: Kind, name: str, document: Mapping[str, Any] | None) -> None:
    save_preferences(store, {f"{kind}/{name}": json.dumps(document) if document else ""})
