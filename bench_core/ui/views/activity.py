"""Who launched, labelled or changed what, and what the server has spent today."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from bench_core.config.hosting import access, daily_budget
from bench_core.store.activity import launched_by, list_activity, people_and_runs
from bench_core.store.spending import balance
from bench_core.store.tables import Activity, Run
from bench_core.ui import url
from bench_core.ui.data import store
from bench_core.ui.tables import table
from bench_core.ui.text import md

_MOST_SHOWN = 500


def show_daily_budget() -> None:
    budget = daily_budget()
    if budget is None:
        return
    spent = balance(store()).spent
    said = f"${spent:.4f} of today's budget of ${budget:g} is spent. It starts afresh at midnight UTC."
    st.progress(min(1.0, spent / budget), md(said))


def show_launcher(run: Run) -> None:
    """Say who launched the run, on a server where people sign in."""
    if access() == "oidc" and (person := launched_by(store(), run)):
        st.caption(md(f"Launched by: {person}"))


def show_activity() -> None:
    opened = store()
    people, run_ids = people_and_runs(opened)
    if not people:
        st.info(
            "Nobody has launched, labelled or changed anything in the dashboard or through the API yet. "
            "Work that is done on the command line, which includes the demo's runs, is not listed here."
        )
        return
    with st.container(horizontal=True):
        person = url.optional("Person", "person", people, "Everyone", width=300)
        run_id = url.optional("Run", "of", run_ids, "Every run", width=300)
    newest = list_activity(opened, person, run_id, _MOST_SHOWN)
    table(_as_table(newest), "activity", download=lambda: _as_table(list_activity(opened, person, run_id)))
    if len(newest) == _MOST_SHOWN:
        st.caption(f"These are the newest {_MOST_SHOWN}. The downloads hold them all.")


def _as_table(entries: Sequence[Activity]) -> pd.DataFrame:
    rows = [
        (entry.created_at[:19].replace("T", " "), entry.person, entry.action, entry.run_id, entry.detail or None)
        for entry in entries
    ]
    return pd.DataFrame(rows, columns=["When (UTC)", "Who", "Did what", "Run", "Detail"])
