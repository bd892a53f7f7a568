"""Describing a model, so that it can be chosen from then on."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from bench_core.config.usual_models import SMALL_OPENAI, THROUGH_LITELLM
from bench_core.errors import InputError
from bench_core.store.preferences import documents
from bench_core.ui import actions
from bench_core.ui.data import store
from bench_core.ui.form_fields import prefill
from bench_core.ui.form_words import title_of

_PROVIDERS = {
    "openai": "OpenAI",
    "openai_compatible": "OpenAI-compatible",
    "azure_openai": "Azure OpenAI",
    "ollama": "Ollama",
    "litellm": "Other, by litellm",
    "http": "Your HTTP service",
    "mock": "Mock (scripted)",
}
_SHOWN = (
    *("name", "provider", "model", "api_base", "api_key_env", "temperature", "max_tokens", "timeout_s"),
    *("price", "stream", "system_prompt", "requests_per_minute"),
)


def edit_model(editing: str, old: dict[str, Any], on_deletion: Callable[[], None]) -> str | None:
    """Show the form for a model, and return its name once it is saved. Under another name, it is saved as a copy."""
    saved = documents(store(), "model")
    with st.form(f"model.{editing}"):
        settings, others = _describe(old, f"model.{editing}")
        with st.container(horizontal=True):
            save = st.form_submit_button("Save the model", type="primary")
            cancel = st.form_submit_button("Cancel", type="tertiary")
            forget = editing in saved and st.form_submit_button("Delete it", type="tertiary")
    if forget:
        actions.forget_model(editing)
        on_deletion()
    if cancel or forget:
        del st.session_state["editing"]
        st.rerun()
    if not save:
        return None
    if settings["name"] in saved and settings["name"] != editing:
        raise InputError(f"A model is already saved as '{settings['name']}'. Give this one another Name.")
    name = actions.save_model(_other_settings(others) | settings)
    del st.session_state["editing"]
    return name


def _other_settings(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text.strip() or "{}"))
    except (ValueError, TypeError):
        raise InputError('Other settings must be a JSON object, such as {"api_version": "2025-04-01"}.') from None


def _describe(old: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    """Show the fields of a model. Return the settings that have a field each, and the JSON of all the others."""
    provider = old.get("provider", "openai")
    providers = list(dict.fromkeys([*_PROVIDERS, provider]))
    # A name that was never typed follows the model's.
    typed_name = "" if old.get("name") == (old.get("model") or provider) else old.get("name", "")
    with st.grid(3, min_column_width=200):
        provider = st.selectbox(
            "Provider", providers, providers.index(provider), lambda name: _PROVIDERS.get(name, name)
        )
        model = st.text_input(
            "Model", old.get("model", ""), placeholder=f"{SMALL_OPENAI}, llama3.2, {THROUGH_LITELLM}"
        ).strip()
        endpoint = st.text_input(title_of("api_base"), old.get("api_base") or "", placeholder="The provider's own")
        name = st.text_input("Name", typed_name, placeholder="The model's", help="Its name in results.")
        variable = st.text_input(
            title_of("api_key_env"),
            old.get("api_key_env") or "",
            placeholder="The usual one, at the provider's own endpoint",
            help="The name of the environment variable that holds the key. Never the key itself.",
        )
        settings = {
            "name": name.strip() or model or provider,
            "provider": provider,
            "model": model,
            "api_base": endpoint.strip(),
            "api_key_env": variable.strip(),
            "max_tokens": _optional(key, title_of("max_tokens"), old.get("max_tokens"), 1, "Not sent"),
        }
    with st.expander("More settings"):
        with st.grid(3, min_column_width=200):
            settings |= _limits_and_prices(old, key)
            settings["stream"] = st.toggle("Stream the replies", old.get("stream", False))
        system_prompt = st.text_area(title_of("system_prompt"), old.get("system_prompt") or "", height=68)
        settings["system_prompt"] = system_prompt or None
        rest = {name: value for name, value in old.items() if name not in _SHOWN}
        others = st.text_area(
            "Other settings",
            json.dumps(rest, ensure_ascii=False) if rest else "",
            height=68,
            placeholder='{"parameters": {"top_p": 0.9}}',
            help="Any other setting of a model in a config, as JSON.",
        )
    return settings, others


def _limits_and_prices(old: dict[str, Any], key: str) -> dict[str, Any]:
    rate, price = "requests_per_minute", old.get("price") or {}
    settings: dict[str, Any] = {
        "temperature": _optional(key, "Temperature", old.get("temperature"), 0.0, "Not sent"),
        "timeout_s": st.number_input(
            f"{title_of('timeout_s')} (s)", 0.0, None, float(old.get("timeout_s", 120)), 1.0, "%g"
        ),
        rate: _optional(key, title_of(rate), old.get(rate), 0.0, "No limit"),
    }
    prices = {
        side: _optional(key, f"{side.capitalize()} price ($ a million tokens)", price.get(side), 0.0, "The list price")
        for side in ("input", "output")
    }
    settings["price"] = price | prices if any(each is not None for each in prices.values()) else None
    return settings


def _optional(key: str, label: str, value: float | None, low: float, placeholder: str) -> float | None:
    """Ask for a number that may be left empty. It is a whole one unless `low` is a float."""
    key = f"{key}.{label}"
    prefill(key, None if value is None else type(low)(value))
    shape = "%g" if isinstance(low, float) else None
    return st.number_input(label, low, value=None, format=shape, key=key, placeholder=placeholder)
