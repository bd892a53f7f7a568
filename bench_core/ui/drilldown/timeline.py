"""An agent's trace: each call with its arguments, what was expected, what came back and what it changed."""

import json
from typing import Any

import streamlit as st

from bench_core.schema import text_of
from bench_core.schema.exchange import CUSTOMER_FAULTS
from bench_core.store.results import Record
from bench_core.text import excerpt
from bench_core.ui.drilldown.finding import wrong_paths
from bench_core.ui.text import block, md, words

_MOST_EVENTS = 80
_COLOURS = {"correct": "green", "retry": "blue", "other": "gray", "unexpected": "orange"}
_ENDINGS = {
    "token_limit": "the token limit",
    "steps": "its step budget",
    "time": "its time budget",
    "cost": "its cost budget",
}


def has_timeline(record: Record) -> bool:
    return any(event["kind"] == "call" for event in record.result.details.get("timeline") or [])


def show_timeline(record: Record, *, blind: bool = False) -> None:
    """Show an agent's trace. A `blind` reviewer sees what happened, and nothing of what the grader made of it."""
    if has_timeline(record):
        _show_events(record, blind)
    _show_customers_ending(record)


def _show_events(record: Record, blind: bool) -> None:
    task, details = record.task, record.result.details
    events = details["timeline"]
    if task.has_several_turns and events[0].get("role") != "user":
        opening = task.played(record.response).script()[1][0]
        events = [{"kind": "message", "role": "user", "text": text_of(opening["content"])}, *events]
    user = ":material/person: Customer" if record.response.customer else ":material/person: User"
    st.subheader("Conversation" if task.has_several_turns else "What the model did", anchor=False)
    with st.container(gap="xsmall"):
        for event in events[:_MOST_EVENTS]:
            is_users = event.get("role") == "user"
            # In a conversation the user's turns stand to the left, and all that the agent does to the right.
            place = st.container()
            if task.has_several_turns:
                place = place.columns([3, 1])[0] if is_users else place.columns([1, 7])[1]
            with place.container(border=True, gap="xxsmall"):
                if event["kind"] == "call":
                    _show_call(event, blind, set() if blind else wrong_paths(record))
                else:
                    st.caption(user if is_users else ":material/smart_toy: Agent")
                    st.text(event["text"][:3000])
    if len(events) > _MOST_EVENTS:
        st.caption(f"The first {_MOST_EVENTS} of {len(events)} events. The run's results.json holds them all.")
    if details.get("ended") in _ENDINGS:
        st.caption(f"The episode ended at {_ENDINGS[details['ended']]}.")


def _show_customers_ending(record: Record) -> None:
    customer = record.response.customer
    if customer is None or not record.task.customer:
        return
    if customer.fault in CUSTOMER_FAULTS:
        st.warning(
            f"The simulated customer {CUSTOMER_FAULTS[customer.fault]}. That is no fault of the system's, so this "
            "conversation has no score. Resuming the run asks the customer for that turn again."
        )
    elif customer.ended:
        st.caption(
            "The customer ended the conversation." if customer.ended == "done" else "The customer ran out of turns."
        )
    if customer.last_words:
        st.caption("Its last words, which the system was not sent:")
        block(customer.last_words)


def _show_call(call: dict[str, Any], blind: bool, ended_wrong: set[str]) -> None:
    verdict = call["verdict"]
    mark = "" if blind or verdict == "other" else f":{_COLOURS.get(verdict, 'red')}-badge[{words(verdict)}]"
    st.markdown(f":material/build: **{md(call['name'])}** {mark} :small[:gray[turn {call['turn']}]]")
    differs = not blind and call["expected"] is not None and bool(call["problems"])
    given, wanted = st.columns(2) if differs else (st.container(), None)
    with given:
        block(_json(call["arguments"]), "json")
    if wanted:
        with wanted:
            block(f"// expected\n{_json(call['expected'])}", "json")
    if not blind:
        for problem in call["problems"]:
            st.markdown(f":red[{md(problem)}]")
    if call.get("error"):
        st.markdown(f":orange-badge[error] {md(excerpt(call['error'], 500))}")
    elif call.get("result") is not None:
        st.text(f"→ {excerpt(_json(call['result']), 1500)}")
    for change in call.get("changes") or []:
        before, after = excerpt(_json(change["before"]), 120), excerpt(_json(change["after"]), 240)
        badge = ":red-badge[changed, and ended wrong]" if change["path"] in ended_wrong else ":violet-badge[changed]"
        st.markdown(f"{badge} {md(change['path'])}: {md(before)} → {md(after)}")


def _json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
