"""What was asked, and what counts as right."""

import json
from typing import Any

import streamlit as st

from bench_core.environments.values import is_matcher, is_optional, show
from bench_core.prompts.variables import Choices
from bench_core.schema import Response, Task
from bench_core.schema.origin import origin_label
from bench_core.ui.drilldown.chat import show_chat
from bench_core.ui.text import block, md, words

_MOST_LISTED = 12
_LONGEST_MATCHER = 1000


def show_question(task: Task, response: Response | None = None, *, has_timeline: bool = False) -> None:
    """Show the task and what it expects. Passages that the system retrieved replace its context, as in grading.

    With `has_timeline`, the page has the conversation elsewhere, so only what came before it is shown here.
    """
    response = response or Response()
    options = f"\n{Choices(task.settings.choices)}".rstrip()
    if task.customer:
        st.markdown("**The customer's part**", help="A model played the customer from this. The system never saw it.")
        block(task.customer)
    if has_timeline and task.has_several_turns:
        show_chat(task.script()[0])
    elif task.is_conversation:
        st.markdown("**Conversation**")
        show_chat(task.chat(response))
        _show_list("Options", options.split("\n")[1:])
    else:
        st.markdown("**Question**")
        if origin := origin_label(task):
            st.badge(md(origin), color="violet")
        block(task.input_text + options)
    _show_list("Accepted answers" if len(task.accepted) > 1 else "Expected", task.accepted)
    _show_list("Known wrong answers", task.incorrect_references)
    if task.expected_calls is not None:
        calls = [f"{call.name}({_arguments_in_words(call.arguments)})" for call in task.expected_calls]
        _show_list("Expected tool calls", calls or ["No tool should be called."])
    if task.test:
        with st.expander("Test"):
            block(task.test, "python")
    if case := task.settings.case:
        expected = [f"{words(name)}: {_in_words(value)}" for name, value in case["expected"].items() if value]
        _show_list("Expected decision", expected)
        with st.expander("Customer profile"):
            st.json(case["customer_profile"])
    passages = task.context if response.retrieved is None else response.retrieved
    if passages:
        with st.expander(f"Context: {len(passages)} passages" if len(passages) > 1 else "Context"):
            block("\n\n".join(f"[{chunk.document_id}] {chunk.content}" for chunk in passages))
    if task.tools:
        with st.expander("Tools offered"):
            st.json([tool.model_dump() for tool in task.tools], expanded=2)
    if settings := {name: value for name, value in task.metadata.items() if name not in ("choices", "case")}:
        with st.expander("Columns and settings"):
            st.json(settings)


def _arguments_in_words(arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return str(arguments)
    return ", ".join(f"{name}: {_expected_value(value)}" for name, value in arguments.items())


def _expected_value(value: Any) -> str:
    """Write an argument's expected value, with each matcher such as `$any` put into words."""
    if is_matcher(value):
        return show(value, _LONGEST_MATCHER) + (" (optional)" if is_optional(value) else "")
    if isinstance(value, dict):
        return f"{{{_arguments_in_words(value)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_expected_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _in_words(value: str | bool | list[str]) -> str:
    return ", ".join(value) if isinstance(value, list) else "yes" if value is True else str(value)


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        st.markdown(f"**{title}**")
        more = [f"… and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
        block("\n".join([*lines[:_MOST_LISTED], *more]))
