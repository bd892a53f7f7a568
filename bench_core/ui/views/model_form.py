"""Choosing the systems and the judge: from the operator's configs, or described in the form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from bench_core.config.endpoints import typed_model
from bench_core.config.hosting import is_hosted
from bench_core.config.presets import Preset, list_presets
from bench_core.config.usual_models import SMALL_OPENAI, THROUGH_LITELLM
from bench_core.runner.defaults import operators_models
from bench_core.ui.data import store

Saved = dict[str, tuple[Preset, dict[str, Any]]]
Choice = Callable[[], dict[str, Any]]
"""Gives a model's settings when the run is built, which is when a missing variable becomes an error."""

_PROVIDERS = {
    "openai": ("OpenAI", SMALL_OPENAI),
    "openai_compatible": ("OpenAI-compatible", "The server's name for it"),
    "azure_openai": ("Azure OpenAI", "The deployment"),
    "ollama": ("Ollama", "llama3.2"),
    "litellm": ("Other, by litellm", THROUGH_LITELLM),
    "http": ("Your HTTP service", "A name for it"),
    "mock": ("Mock (scripted)", "mock-model"),
}
_OTHER = "Another model…"


def choose_models(saved: Saved, preset: Preset | None, key: str | None) -> list[Choice]:
    own = [name for name, (source, model) in saved.items() if source is preset and model in source.settings["models"]]
    names = st.multiselect(
        "From your configs",
        list(saved),
        own,
        key=f"saved.{key}",
        select_all=False,
        placeholder="Choose" if is_hosted() else "Choose, or add one below",
    )
    choices: list[Choice] = [partial(_resolved, *saved[name], "models") for name in names]
    if is_hosted():
        return choices
    added = st.session_state.setdefault("added_models", [])
    for number in added:
        with st.container(border=True, key=f"model{number}"):
            choices.append(partial(typed_model, _describe(f"model{number}", partial(added.remove, number))))
    st.button("Add a model", icon=":material/add:", on_click=added.append, args=(max(added, default=0) + 1,))
    return choices


def choose_judge(
    saved: Saved, preset: Preset | None, key: str | None, otherwise: str = "None: grade offline"
) -> Choice | None:
    """It starts at the preset's judge."""
    judge = preset.settings.get("judge_model") if preset else None
    options = list(saved) if is_hosted() else [*saved, _OTHER]
    index = next((place for place, (_, model) in enumerate(saved.values()) if model is judge), None)
    name = st.selectbox(
        "Judge",
        options,
        index,
        key=f"judge.{key}",
        placeholder=otherwise,
        help="Applies rubrics, checks claims, and gives a second opinion on the least certain rows.",
    )
    if name == _OTHER:
        with st.container(border=True):
            return partial(typed_model, _describe("judge", None))
    return partial(_resolved, *saved[name], "judge_model") if name else None


def _resolved(preset: Preset, model: dict[str, Any], role: str) -> dict[str, Any]:
    config = preset.part(models=[model]) if role == "models" else preset.part(judge_model=model)
    return config.every_model[0].model_dump()


def _describe(key: str, remove: Callable[[], None] | None) -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        provider = st.selectbox(
            "Provider", list(_PROVIDERS), format_func=lambda p: _PROVIDERS[p][0], key=f"{key}.provider"
        )
        model = st.text_input("Model", key=f"{key}.model", placeholder=_PROVIDERS[provider][1])
        endpoint = st.text_input("Endpoint", key=f"{key}.endpoint", placeholder="The provider's own")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        variable = st.text_input(
            "Key variable",
            key=f"{key}.variable",
            placeholder="The provider's usual one, at its own endpoint",
            help="The name of the environment variable that holds the key. Never the key itself.",
        )
        temperature = st.number_input("Temperature", 0.0, 2.0, None, 0.1, key=f"{key}.heat", placeholder="Not sent")
        max_tokens = st.number_input("Max tokens", 1, None, None, key=f"{key}.tokens", placeholder="Not sent")
        if remove:
            st.button("Remove", key=f"{key}.remove", type="tertiary", icon=":material/delete:", on_click=remove)
    return {
        "name": model.strip() or provider,
        "provider": provider,
        "model": model.strip(),
        "api_base": endpoint.strip(),
        "api_key_env": variable.strip(),
        "temperature": temperature,
        "max_tokens": max_tokens,
    }


def another_judge(own: str | None) -> Choice | None:
    """For work on a stored run, whose judge is `own`."""
    saved = operators_models(store(), list_presets()[0])
    return choose_judge(saved, None, "stored", f"The run's own: {own}" if own else "The default one, from Settings")
