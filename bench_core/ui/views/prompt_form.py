"""The Launch form's prompts and checks."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import streamlit as st

from bench_core.checks.base import Check
from bench_core.checks.registry import check_types
from bench_core.config.hosting import is_hosted
from bench_core.config.prompts import PromptConfig
from bench_core.prompts.variables import column_variables
from bench_core.runs.plan.hosted import FREE_CHECK_OPTIONS, FREE_CHECK_TYPES
from bench_core.schema import Task
from bench_core.ui.draft import Draft
from bench_core.ui.form_fields import Fields, bound, button, widget_key
from bench_core.ui.form_words import DEFAULT_CHECK_TITLE
from bench_core.ui.text import md


class _Kind(NamedTuple):
    title: str
    example: str | None = None
    """An example of its value, if it usually has one."""


_CHECKS = {
    "default": _Kind(DEFAULT_CHECK_TITLE),
    "label": _Kind("Names the expected label"),
    "equals": _Kind("Equals", "The expected answer"),
    "contains": _Kind("Contains", "The expected answer"),
    "regex": _Kind("Matches a pattern", "^[A-Z]"),
    "max_words": _Kind("Has at most this many words", "50"),
    "min_words": _Kind("Has at least this many words", "10"),
    "requires_json": _Kind("Is valid JSON"),
    "json_schema": _Kind("Fits a JSON schema", '{"type": "object", "required": ["team"]}'),
    "json": _Kind("Has the expected JSON fields"),
    "number": _Kind("Gives the expected number"),
    "list": _Kind("Lists the expected items"),
    "math": _Kind("Is the expected expression"),
    "sql": _Kind("Is the expected query"),
    "no_personal_data": _Kind("Holds no personal data"),
    "code": _Kind("Passes the task's test, in a sandbox"),
    "consent": _Kind("Has the user's consent to call this tool", "refund_item"),
    "rubric": _Kind("Meets a criterion, by the judge", "It is polite and blames nobody."),
}
_OF_EVERY_CHECK = ("name", "required", "not", "additional", "turn")
_TASKS_SEARCHED_FOR_COLUMNS = 200


def edit_prompts(fields: Fields, tasks: Sequence[Task]) -> None:
    parts = ["question"]
    if fields.draft.search or any(task.context for task in tasks):
        parts.insert(0, "context")
    if any(task.settings.choices for task in tasks):
        parts.append("choices")
    columns = [name for task in tasks[:_TASKS_SEARCHED_FOR_COLUMNS] for name in column_variables(task)]
    names = ", ".join(map(_variable, dict.fromkeys([*parts, *columns])))
    if fields.get("prompts"):
        st.caption(md(f"Every model gets every prompt. A prompt may use {names}, filled in from each task."))
    else:
        st.caption("Each question is sent as it is. Add a prompt to put your own instructions around it.")
    taken = {prompt.get("name") for prompt in fields.get("prompts")}
    name = next(name for number in count(1) if (name := f"prompt{number}") not in taken)
    # The other columns are left out at first, because one of them may give the answer away.
    _edit_list(fields, "prompt", _edit_prompt, {"name": name, "user": "\n\n".join(map(_variable, parts))})


def _variable(name: str) -> str:
    return "{{ " + name + " }}"


def edit_checks(fields: Fields) -> None:
    st.caption(
        "If you add none, each answer is compared with the expected one. "
        f"**If you add a required check, also keep “{DEFAULT_CHECK_TITLE}”, or a wrong answer may pass.** "
        "An answer must pass every required check."
    )
    _edit_list(fields, "check", _edit_check, {"type": "max_words" if fields.get("checks") else "default"})


def _edit_list(
    fields: Fields, noun: str, edit: Callable[[Draft, dict[str, Any], str], None], new: dict[str, Any]
) -> None:
    draft, setting = fields.draft, f"{noun}s"
    fields.shown_elsewhere(setting)

    def remove(item: dict[str, Any]) -> None:
        fields.put(setting, [each for each in fields.get(setting) if each is not item])

    for number, item in enumerate(fields.get(setting), 1):
        with st.container(border=True, key=f"{noun}{number}"):
            edit(draft, item, f"{noun}{number}")
            key = widget_key(draft, f"{noun}{number}.remove")
            label = f"Remove this {noun}"
            button(draft, label, partial(remove, item), key=key, type="tertiary", icon=":material/delete:")
    button(draft, f"Add a {noun}", lambda: fields.put(setting, [*fields.get(setting), new]), icon=":material/add:")


def _edit_prompt(draft: Draft, prompt: dict[str, Any], block: str) -> None:
    fields = Fields(draft, prompt, PromptConfig, block)
    fields.text("name", read=str.strip, width=280)
    with st.grid(2, min_column_width=280):
        fields.text("user", is_long=True, placeholder="The question as it is")
        fields.text("system", is_long=True, placeholder="None")
    fields.others("an option")


def _edit_check(draft: Draft, check: dict[str, Any], block: str) -> None:
    kind = str(check.get("type"))
    fields = Fields(draft, check, check_types().get(kind, Check), block)
    kinds = list(dict.fromkeys([*(name for name in _CHECKS if name in FREE_CHECK_TYPES or not is_hosted()), kind]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields.shown_elsewhere("type")
        bound(
            draft,
            f"{block}.type",
            st.selectbox,
            partial(_change_type, draft, check),
            label="The output",
            options=kinds,
            index=kinds.index(kind),
            format_func=lambda name: _CHECKS.get(name, _Kind(name)).title,
        )
        if example := _CHECKS.get(kind, _Kind(kind)).example:
            fields.text("value", read=_whole_number if kind.endswith("_words") else str, placeholder=example)
        fields.text("name", read=str.strip, placeholder=kind)
        fields.toggle("not", st.checkbox)
        fields.toggle("required", st.checkbox)
    fields.others("an option", FREE_CHECK_OPTIONS if is_hosted() else None)


def _change_type(draft: Draft, check: dict[str, Any], kind: str) -> None:
    """Make the check one of another type. It keeps its value if that type has a field for one, and how it counts."""
    if kind == str(check.get("type")):
        return
    staying = (*_OF_EVERY_CHECK, "value") if _CHECKS[kind].example else _OF_EVERY_CHECK
    kept = {name: value for name, value in check.items() if name in staying}
    check.clear()
    check.update({"type": kind} | kept)
    draft.refill()


def _whole_number(text: str) -> int | str:
    return int(text) if text.strip().isdecimal() else text
