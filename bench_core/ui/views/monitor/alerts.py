"""A monitor's alerts, and the changes that are no alerts."""

import pandas as pd
import streamlit as st

from bench_core.analysis.monitor.wording import describe, ending, headline
from bench_core.config.monitors import MonitorConfig
from bench_core.monitors.status import Status
from bench_core.schema import shown_name
from bench_core.schema.alerts import Alert
from bench_core.store.monitors import list_alerts, list_monitors
from bench_core.ui import access, monitor_actions, pages, url
from bench_core.ui.data import store
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.monitor.focus import choose, show_failures_of

_MOST_ON_OVERVIEW = 5
_KINDS = {"drop": "Ended alert", "mix": "Mix", "check": "Check"}


def show_standing_everywhere() -> None:
    """Show the standing alerts of all monitors, newest first, each with a link to its page."""
    standing = [
        (each, alert) for each in list_monitors(store()) for alert in list_alerts(store(), each.name) if alert.stands
    ]
    standing.sort(key=lambda pair: pair[1].day, reverse=True)
    for monitor, alert in standing[:_MOST_ON_OVERVIEW]:
        name = shown_name(monitor.name, MonitorConfig.from_json(monitor.config).is_scripted)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"{_badge(alert)} **{md(name)}** {md(headline(alert))}", width="stretch")
            pages.link("monitor", "Open", run=[], monitor=monitor.name, alert=str(alert.id))
    if len(standing) > _MOST_ON_OVERVIEW:
        pages.link("monitor", f"{len(standing) - _MOST_ON_OVERVIEW} more alerts stand", run=[])


def _badge(alert: Alert) -> str:
    if not alert.stands:
        return ":gray-badge[Ended]"
    return ":orange-badge[Acknowledged]" if alert.acknowledged_by else ":red-badge[Alert]"


def show_alerts(status: Status) -> None:
    """Show the alerts that stand, and the one that the URL names with its failures."""
    if not status.standing and status.is_watching:
        st.success("No alert stands.", icon=":material/check:")
    for alert in status.alerts:
        is_chosen = str(alert.id) == url.get("alert")
        if alert.stands or is_chosen:
            with st.container(border=True):
                _show_alert(status, alert, is_chosen)


def _show_alert(status: Status, alert: Alert, is_chosen: bool) -> None:
    st.markdown(f"{_badge(alert)} **{md(headline(alert))}**")
    if changes := [change["description"] for change in status.changes() if change["day"] == alert.day]:
        st.markdown(md(f"On the same day: {' '.join(changes)}"))
    seen = f"Acknowledged by {alert.acknowledged_by}." if alert.acknowledged_by else ""
    sent = f"Sent to {', '.join(alert.sent_to.split())}." if alert.sent_to else ""
    if said := " ".join(filter(None, [alert.note, ending(alert), sent, seen])):
        st.caption(md(said))
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_chosen:
            st.button("Hide what failed", f"open.{alert.id}", on_click=choose, args=("alert", ""))
        else:
            st.button("See what failed", f"open.{alert.id}", on_click=choose, args=("alert", str(alert.id)))
        if alert.stands and access.may("operator"):
            _offer_to_acknowledge(status.name, alert)
    if is_chosen:
        show_failures_of(status, alert)


def _offer_to_acknowledge(name: str, alert: Alert) -> None:
    seen = not alert.acknowledged_by and st.button(
        "Acknowledge",
        f"acknowledge.{alert.id}",
        help="Tell your team that you have seen it. The alert stays until the pass rate recovers.",
    )
    with st.popover("Make this the new normal", type="tertiary"):
        st.markdown("This ends the alert. From now on, days are compared with the lower rate.")
        accepted = st.button("Accept the lower rate", f"accept.{alert.id}")
    if seen or accepted:
        with errors_as_messages():
            monitor_actions.acknowledge(name, alert, accept=accepted)
            st.rerun()


def show_history(status: Status) -> None:
    ended = [
        {"day": alert.day, "kind": "drop", "description": describe(alert), "id": alert.id}
        for alert in status.alerts
        if not alert.stands
    ]
    events = sorted([*ended, *status.changes()], key=lambda event: str(event["day"]), reverse=True)
    if not events:
        return
    st.subheader("What else has happened", anchor=False)
    shown = pd.DataFrame(
        {"Day": each["day"], "Kind": _KINDS.get(each["kind"], each["kind"].title()), "What": each["description"]}
        for each in events
    )
    if (clicked := table(shown, "changes", button="Open")) is not None:
        event = events[clicked]
        about = {"alert": str(event["id"])} if event["kind"] == "drop" else {"day": event["day"]}
        pages.go("monitor", run=[], monitor=status.name, **about)
