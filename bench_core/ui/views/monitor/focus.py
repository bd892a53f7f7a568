"""One alert or one day: some of its failures, and the ways on to all of them."""

from collections.abc import Sequence
from itertools import islice

import streamlit as st

from bench_core.analysis.columns import META
from bench_core.analysis.monitor.figures import LABELS, NO_ERROR
from bench_core.analysis.wording import counted
from bench_core.monitors.failures import MOST_IN_A_SET, failures
from bench_core.monitors.status import Status
from bench_core.schema.alerts import Alert, Slice
from bench_core.store.results import Record
from bench_core.text import excerpt
from bench_core.ui import access, monitor_actions, pages, url
from bench_core.ui.data import store
from bench_core.ui.filters import to_slice
from bench_core.ui.text import errors_as_messages

_EXAMPLES = 3
_MOST_DAYS = 14
"""A link leads to this many of an alert's newest days."""
_LONGEST_TEXT = 400


def choose(what: str, value: str) -> None:
    """Put one alert or one day in focus, in the place of any other."""
    for name in ("alert", "day"):
        url.put(name, value if name == what else None)


def show_failures_of(status: Status, alert: Alert) -> None:
    _show_failures(status.runs_of(alert)[-_MOST_DAYS:], alert.check_name, alert.slice)


def show_chosen_day(status: Status, check: str) -> None:
    """Show the day that the URL names, unless it names an alert too."""
    facts = next((each for each in status.day_facts(check) if each["day"] == url.get("day")), None)
    if facts is None or url.get("alert"):
        return
    with st.container(border=True):
        rate = f" Of the {facts['n']:,} that were graded, {facts['pass_rate']:.1%} pass." if facts["n"] else ""
        st.markdown(f"**{facts['day']} has {counted(facts['conversations'], 'conversation')}.**{rate}")
        _show_failures([facts["run_id"]] if facts["run_id"] else [], check, None)


def _show_failures(run_ids: Sequence[str], check: str, where: Slice | None) -> None:
    if not run_ids:
        st.info("These conversations have expired. Their figures stay.", icon=":material/history:")
        return
    view: dict[str, pages.Params] = {"run": run_ids, "check": None if check in (NO_ERROR, LABELS) else check}
    conditions = [(where[0] if where[0] in ("category", "subcategory") else META + where[0], where[1])] if where else []
    outcome = {NO_ERROR: "unscored", LABELS: None}.get(check, "failed")
    with st.container(horizontal=True, vertical_alignment="center"):
        pages.link("rows", "Conversations", **view, **to_slice(conditions), outcome=outcome)
        pages.link("slices", "Slices", **view)
        pages.link("slices", "Themes", **view, **to_slice(conditions), view="themes")
        pages.link("review", "Review", **view)
        if access.may("operator"):
            _offer_to_save(run_ids, check, where)
    for record in islice(failures(store(), run_ids, check, where), _EXAMPLES):
        _show_example(record, check)


def _show_example(record: Record, check: str) -> None:
    asked, said, why = st.container(border=True).columns(3)
    for place, title, text in (
        (asked, "The customer", record.task.input_text),
        (said, "The reply", record.response.text),
        (why, "Why it failed", "The log labels it as bad." if check == LABELS else record.result.by(check).reason),
    ):
        place.caption(title)
        place.text(excerpt(text, _LONGEST_TEXT))


def _offer_to_save(run_ids: Sequence[str], check: str, where: Slice | None) -> None:
    with st.popover("Save as a regression set", icon=":material/bookmark_add:"), st.form("set", border=False):
        st.caption(
            f"Up to {MOST_IN_A_SET:,} of these failures become tasks, with the checks that they were graded by. "
            "A check that runs code stays in its config."
        )
        name = st.text_input("Name of the dataset", "regressions")
        if st.form_submit_button("Save the failures", type="primary"):
            with errors_as_messages():
                saved = monitor_actions.save_failures(name, run_ids, check, where)
                pages.go("datasets", run=[], dataset=saved.partition("@")[0])
