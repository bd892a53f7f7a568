"""Choosing the systems and the judge. Each one that is chosen is shown with its settings."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from bench_core.config.hosting import is_hosted
from bench_core.config.models import ModelConfig
from bench_core.config.presets import list_presets
from bench_core.runs.plan.connections import namesakes
from bench_core.runs.plan.defaults import DEFAULT_JUDGE, Offered, operators_models, resolved
from bench_core.store.preferences import documents
from bench_core.text import excerpt
from bench_core.ui.data import store
from bench_core.ui.draft import ROLES, Draft
from bench_core.ui.form_fields import Fields, bound, button, prefill, widget_key
from bench_core.ui.form_words import in_the_forms_words, title_of
from bench_core.ui.kept_drafts import change
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.model_editor import edit_model

Choice = Callable[[], dict[str, Any]]
"""A function that gives a model's settings when they are needed. Only then does a missing variable become an error."""

_JUDGE_HELP = "Applies criteria, checks claims, and gives a second opinion on the least certain rows."
_NO_JUDGES = ("mock", "http", "python", "platform")
_LONGEST_VALUE = 300


def choose_models(fields: Fields, offered: Offered) -> None:
    draft = fields.draft
    fields.shown_elsewhere(*ROLES)
    _choose(draft, offered)
    judge = draft.chosen_judge(offered)
    for name in draft.models:
        _show_model(draft, offered, name, "models")
    if judge:
        _show_model(draft, offered, judge, "judge_model")
    else:
        _suggest_a_judge(draft, offered)
    if is_hosted():
        return
    st.button("Add a model", on_click=_open_editor, args=("", "models"), icon=":material/add:")
    if editing := st.session_state.get("editing"):
        name, role = editing
        with errors_as_messages(), in_the_forms_words():
            take_off = partial(change, draft, _take_off, draft, name)
            if saved_as := edit_model(name, _to_edit(draft, offered, name, role), take_off):
                change(draft, _put_in_place, draft, offered, name, saved_as)
                st.rerun()


def _choose(draft: Draft, offered: Offered) -> None:
    def take_models(names: list[str]) -> None:
        draft.models = list(names)

    def take_judge(name: str | None) -> None:
        if name != draft.chosen_judge(offered):
            draft.judge, draft.is_offline = name, name is None

    # A model that was chosen and is no longer offered stays on the form, until it is removed.
    names = list(dict.fromkeys([*draft.carried, *offered, *draft.models, *filter(None, [draft.judge])]))
    with st.grid(2, min_column_width=280):
        bound(
            draft,
            "run.models",
            st.multiselect,
            take_models,
            label="Models",
            options=names,
            default=draft.models,
            select_all=False,
            placeholder="Choose" if is_hosted() else "Choose, or add one below",
        )
        prefill(widget_key(draft, "run.judge_model"), draft.chosen_judge(offered))
        bound(
            draft,
            "run.judge_model",
            st.selectbox,
            take_judge,
            label="Judge",
            options=names,
            index=None,
            placeholder="None: built-in grader only",
            help=_JUDGE_HELP,
        )


def _show_model(draft: Draft, offered: Offered, name: str, role: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with errors_as_messages(), in_the_forms_words():
            describe_model(draft.model(name, offered, role))
        if not is_hosted():
            options: dict[str, Any] = {"key": f"edit.{role}.{name}", "type": "tertiary", "icon": ":material/edit:"}
            st.button(md(f"Edit {name}"), on_click=_open_editor, args=(name, role), **options)
    if name in draft.carried:
        _offer_the_changed_one(draft, offered, name, role)


def describe_model(model: dict[str, Any]) -> None:
    own = _not_default(model)
    facts = [f"{title_of(key)}: {_shown(value)}" for key, value in own.items() if key != "name"]
    st.caption(f"**{md(own['name'])}** · {md(' · '.join(facts))}", width="stretch")


def _offer_the_changed_one(draft: Draft, offered: Offered, name: str, role: str) -> None:
    """Say that a model of the run that is being repeated has since been changed, and offer it as it is now."""
    then = draft.carried[name]
    found = next(namesakes(offered, then["name"], role), None)
    if found is None or found[1] == then:
        return
    other, now = found
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(md(f"'{then['name']}' has been changed since that run. {differences(then, now)}"))
        use_it = partial(_put_in_place, draft, offered, name, other)
        button(draft, md(f"Use {other} as it is now"), use_it, key=f"changed.{role}.{name}")


def differences(then: dict[str, Any], now: dict[str, Any]) -> str:
    """Say in what a model's settings differ from its earlier ones."""
    changed = [key for key in now if now[key] != then.get(key)]
    return " ".join(f"{title_of(key)} was {_shown(then.get(key))}, and is now {_shown(now[key])}." for key in changed)


def _shown(value: Any) -> str:
    if value is None:
        return "not set"
    return excerpt(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)


def _not_default(model: dict[str, Any]) -> dict[str, Any]:
    return ModelConfig.model_validate(model).model_dump(mode="json", exclude_defaults=True)


def _suggest_a_judge(draft: Draft, offered: Offered) -> None:
    """Offer one of the user's own models that is not in the run. Nothing is sent to it unless they choose it."""
    saved = {} if is_hosted() else documents(store(), "model")
    own = [name for name in offered if name.endswith(DEFAULT_JUDGE) or name in saved]
    in_the_run = {*draft.models, *(draft.carried[name]["name"] for name in draft.models if name in draft.carried)}
    usable = [name for name in own if name not in in_the_run and offered[name][1].get("provider") not in _NO_JUDGES]

    def use_it() -> None:
        draft.judge = usable[0]

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "The built-in grader marks the answers, at no cost. A judge is a second language model that reads "
            "those that the grader is unsure of, which makes the scores more certain."
        )
        if usable:
            button(draft, md(f"Use {usable[0]} as the judge"), use_it, type="tertiary", icon=":material/gavel:")


def _open_editor(name: str, role: str) -> None:
    st.session_state["editing"] = (name, role)


def _to_edit(draft: Draft, offered: Offered, name: str, role: str) -> dict[str, Any]:
    """Return the settings that the editor starts with. A model of a preset or a run is edited as a copy."""
    saved = documents(store(), "model")
    if name in saved or not (name in offered or name in draft.carried):
        return saved.get(name, {})
    settings = _not_default(draft.model(name, offered, role))
    if settings["provider"] == "openai" and settings.get("api_key_env") == "OPENAI_API_KEY":
        del settings["api_key_env"]  # Or OpenAI's key would follow the model to any endpoint that is typed.
    return settings


def _take_off(draft: Draft, name: str) -> None:
    draft.models = [each for each in draft.models if each != name]
    if draft.judge == name:
        draft.judge = None
    draft.refill()


def _put_in_place(draft: Draft, offered: Offered, old: str, new: str) -> None:
    """Choose `new` wherever `old` was chosen. If `old` was not, add `new` to the models."""
    is_the_judge = draft.chosen_judge(offered) == old
    if is_the_judge:
        draft.judge = new
    names = [new if name == old else name for name in draft.models]
    draft.models = list(dict.fromkeys(names if is_the_judge else [*names, new]))
    draft.refill()


def another_judge(own: str | None) -> Choice | None:
    """Offer another judge for work on a stored run, whose judge is `own`. Return None if none is chosen."""
    offered = operators_models(store(), list_presets()[0])
    if own:
        otherwise = f"The run's own: {own}"
    elif any(name.endswith(DEFAULT_JUDGE) for name in offered):
        otherwise = "The default one, from Settings"
    else:
        otherwise = "Choose one, as Settings has no default judge"
    name = st.selectbox(
        "Judge",
        list(offered),
        None,
        key="judge.stored",
        placeholder=otherwise,
        help=_JUDGE_HELP if is_hosted() else f"{_JUDGE_HELP} Add one on the Launch page.",
    )
    return partial(resolved, *offered[name], "judge_model") if name else None
