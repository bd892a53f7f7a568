"""One system's answer, its verdict, and the trail behind both."""

import json
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.schema import UNSURE, Result, Verdict, chat_text
from bench_core.schema.standing import applies, says_nothing
from bench_core.store.results import Record
from bench_core.text import excerpt
from bench_core.ui.tables import table
from bench_core.ui.text import block, md, verdict_word, words

_QUEUES = {"audit": "blind audit", "sheet": "blind audit", "carried": "the same answer in an earlier run"}
_UNSURE_HELP = "“Unsure” means that no rule of the grader could settle this verdict, so the grader gave its best guess."


def show_verdict_line(label: str, record: Record, passed: Any, check: str | None = None, *, flags: bool = True) -> None:
    """Show the verdict that stands, `passed`, which may not be the grader's. With `check`, it is that check's."""
    result = record.result.by(check)
    if result.score is None:
        badges = [f":gray-badge[{words(result.status)}]"]
    else:
        basis = "decided by a rule" if result.by_rule else f"where {result.threshold:g} is enough to pass"
        badges = [":green-badge[pass]" if passed else ":red-badge[fail]", f":small[score {result.score:.2f}, {basis}]"]
        if result.passed and not passed and says_nothing(record.task.capability, record.result.metrics):
            badges.append(":violet-badge[not false, but it says nothing]")
        elif bool(passed) != result.passed:
            badges.append(f":violet-badge[the grader said {verdict_word(result.passed)}]")
    shown = result.flags if flags else []
    badges += [f":orange-badge[{md(words(flag))}]" for flag in shown]
    st.markdown(f"**{md(label)}** {' '.join(badges)}", help=_UNSURE_HELP if UNSURE in shown else None)


def show_output(record: Record, *, reason: bool = True, check: str | None = None) -> None:
    response, result = record.response, record.result
    if response.text or not (response.tool_calls or response.error):
        block(response.text)
    if response.tool_calls and not response.trace:
        calls = [(call.name, call.arguments) for call in response.tool_calls]
        block("\n".join(f"{name}({given if isinstance(given, str) else json.dumps(given)})" for name, given in calls))
    if reason:
        said = result.by(check).reason
        if not result.has_named_checks and (reading := _reading(result)):
            said = f"{reading}\n{said}"
        st.text(said)


def _reading(result: Result) -> str:
    """Say what the grader took the answer to be. For tool calls it keeps only a key, which is left out."""
    if not result.extracted or "timeline" in result.details:
        return ""
    return f"The grader read the answer as: {excerpt(result.extracted, 200)}"


def show_checks(record: Record) -> None:
    """List each check's verdict, unless `default` is the one check and the verdict line has said it all."""
    if not record.result.has_named_checks:
        return
    for name, check in record.result.checks.items():
        colour = "gray" if check.passed is None else "green" if check.passed else "red"
        badge = f":{colour}-badge[{verdict_word(check.passed) or words(check.status)}]"
        heading = f"{badge} **{md(name)}**"
        if not check.required:
            heading += " :small[:gray[not required]]"
        with st.container(gap=None):
            st.markdown(heading)
            st.text(check.reason)


def show_trail(record: Record, key: str) -> None:
    """Show how the answer was made, and every verdict that it has had since it was graded."""
    response = record.response
    facts = [
        None if response.latency_ms is None else f"{response.latency_ms:,.0f} ms",
        None if response.first_token_ms is None else f"first token at {response.first_token_ms:,.0f} ms",
        ", ".join(f"{name}={excerpt(str(value), 40)}" for name, value in response.parameters.items()),
        None if response.output_tokens is None else f"{response.input_tokens} tokens in, {response.output_tokens} out",
        "cost unknown" if response.cost is None else f"${response.cost:.6f}",
        f"${response.customer.cost:.6f} more for the customer"
        if response.customer and response.customer.cost
        else None,
        f"{response.attempts} attempts" if response.attempts > 1 else None,
        response.finish_reason and f"finish reason: {response.finish_reason}",
        None if record.label is None else f"label: {verdict_word(record.label)}",
    ]
    for verdict in record.later:
        if verdict.source != "trial":
            st.text(_history_line(verdict, record.result))
    with st.expander("Time, cost and grading details"):
        result = record.result
        flags = f"Flags: {', '.join(map(words, result.flags))}" if result.flags else ""
        lines = [" · ".join(filter(None, facts)), _reading(result), flags, f"Graded by {result.scorer_version}"]
        st.text("\n".join(filter(None, lines)))
        if metrics := result.metrics:
            table(pd.DataFrame({"Metric": map(words, metrics), "Value": metrics.values()}), f"metrics.{key}")
    if response.reasoning:
        with st.expander("Reasoning"):
            block(response.reasoning)
    if response.sent:
        with st.expander("Prompt sent"):
            block(chat_text(response.sent))
    if response.raw:
        with st.expander("Raw reply"):
            block(response.raw)


def _history_line(verdict: Verdict, result: Result) -> str:
    when = (verdict.created_at or "")[:16].replace("T", " ")
    role = "judge" if verdict.source == "judge" else _QUEUES.get(verdict.queue or "", "reviewer")
    said = verdict_word(verdict.passed) or "no verdict"
    if verdict.check and verdict.check != result.deciding_check:
        said += f" on {verdict.check}"
    if verdict.withdrawn_at:
        said += " (undone)" if verdict.source == "person" else " (withdrawn)"
    elif not applies(verdict, result):
        said += " (no longer applies, as the check or the reference has changed)"
    return f"{when} UTC · {verdict.author} ({role}): {said}. {verdict.reason}".strip()
