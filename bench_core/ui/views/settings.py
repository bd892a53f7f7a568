"""The default system and judge, and the settings that the server is running with."""

from typing import Any, get_args
from urllib.parse import urlsplit

import pandas as pd
import streamlit as st

from bench_core import __version__
from bench_core.config import hosting
from bench_core.config.backends import PROVIDERS, AnyBackend, Backend, Defaults, JudgeBackend, Target
from bench_core.config.endpoints import OLLAMA_URL, OPENAI_URL
from bench_core.config.environment import setting
from bench_core.runs.plan.defaults import current_defaults, offered_models
from bench_core.secrets import hide
from bench_core.store.preferences import read_preferences
from bench_core.ui import access, actions
from bench_core.ui.data import store
from bench_core.ui.site import path_prefix
from bench_core.ui.text import errors_as_messages, md

_BACKENDS = {
    "ollama": "Ollama",
    "api": "OpenAI-compatible API",
    "platform": "Banking platform",
    "entailment": "Entailment model (on this machine, no key)",
}
_MOCKS = {"sut": "Demo agent (simulated)", "judge": "None: built-in grader only"}
_ENDPOINTS = {"OPENAI_BASE_URL": OPENAI_URL, "OLLAMA_BASE_URL": OLLAMA_URL, "BANKING_PLATFORM_URL": ""}
_PLAIN = ("OPENAI_API_VERSION", "BANKING_PLATFORM_ENABLED")
_SECRETS = ("OPENAI_API_KEY", "OPENAI_APIM_SUBSCRIPTION_KEY", "CAPBENCH_API_TOKEN")


def show_defaults() -> None:
    locked = not access.allows("operator")
    defaults = current_defaults(store())
    system, judge = st.columns(2)
    with system, st.card("Default model", icon=":material/neurology:", height="stretch"):
        st.caption("The model to test. Launch offers it, and the API runs it when a request names no other.")
        _choose(defaults, "sut", "sut", get_args(Backend), locked)
    with judge, st.card("Default judge", icon=":material/gavel:", height="stretch"):
        st.caption("A language model that grades what the built-in grader cannot. A run can choose another.")
        _choose(defaults, "judge", "eval_judge", get_args(JudgeBackend), locked)


def _choose(defaults: Defaults, target: Target, prefix: str, backends: tuple[AnyBackend, ...], locked: bool) -> None:
    # Keyed by what is saved, so that a change made elsewhere shows here.
    key = f"{prefix}.{defaults.chosen(target)}"
    with st.container(horizontal=True):
        backend = st.selectbox(
            "Provider",
            backends,
            backends.index(defaults.chosen(target)[0]),
            format_func=lambda name: _BACKENDS.get(name, _MOCKS[target]),
            key=f"{key}.backend",
            disabled=locked,
        )
        model = ""
        if backend in PROVIDERS:
            names = offered_models(store(), target, backend)
            own: dict[str, Any] = {"key": f"{key}.{backend}", "disabled": locked}
            chosen = (
                st.selectbox("Model", names, **own)
                if hosting.is_hosted()
                else st.text_input("Model", next(iter(names), ""), **own)
            )
            model = (chosen or "").strip()
    with st.container(horizontal=True):
        save = st.button("Save", key=f"save.{target}", type="primary", disabled=locked)
        test = st.button("Test the connection", key=f"test.{target}", icon=":material/cable:", disabled=locked)
        reset = st.button(
            "Reset",
            key=f"reset.{target}",
            type="tertiary",
            disabled=locked,
            help="Go back to the server's own setting.",
        )
    with errors_as_messages():
        if save or reset:
            chosen = {f"{prefix}_backend": backend, f"{prefix}_model": model}
            actions.set_defaults(chosen if save else dict.fromkeys(chosen, ""))
            st.rerun()
        if test:
            with st.spinner("Making one request…"):
                found = actions.try_backend(target, backend, model)
            (st.success if found.ok else st.error)(md(f"{found.name}: {found.message}"))


def show_how_to_connect() -> None:
    st.subheader("To connect a real model or a judge", anchor=False)
    st.markdown(
        "1. Ask whoever runs this server to add your provider's key as `OPENAI_API_KEY` to the file `.env`, in the "
        "folder where the server starts, and to restart it. A provider other than OpenAI also needs its address, as "
        "`OPENAI_BASE_URL`. Ollama needs no key.\n"
        f"2. Under **Provider** above, choose **{_BACKENDS['api']}** or **{_BACKENDS['ollama']}**, and give the "
        "model's name.\n"
        "3. Press **Test the connection**, and then **Save**."
    )


def show_configuration() -> None:
    rows = _default_rows() + _hosting_rows()
    if access.may("operator"):
        rows += [(name, _endpoint(setting(name) or usual), _source(name)) for name, usual in _ENDPOINTS.items()]
        rows += [(name, setting(name) or "not set", _source(name)) for name in _PLAIN]
        rows += [(name, "set" if setting(name) else "not set", _source(name)) for name in _SECRETS]
        rows.append(("CAPBENCH_WORKSPACE", str(store().workspace), ""))
    shown = pd.DataFrame(rows, columns=["Setting", "Value", "From"]).map(hide).map(md)
    st.table(shown, border="horizontal", hide_index=True)
    st.caption(
        "For the judge, the backend `mock` means that there is none. The banking platform is a service that can answer "
        "the governed cases. "
        f"This is Capability Bench {__version__}. "
        "Keys are read from the environment or `.env`, and are never stored or shown. "
        f"The HTTP API is described at [{path_prefix()}/api/docs]({path_prefix()}/api/docs)."
    )


def _default_rows() -> list[tuple[str, str, str]]:
    saved, values = read_preferences(store()), current_defaults(store()).in_effect().model_dump()
    return [
        (name.upper(), value or "none", "saved here" if name in saved else _source(name.upper()))
        for name, value in sorted(values.items(), key=lambda item: not item[0].startswith("sut"))
    ]


def _hosting_rows() -> list[tuple[str, str, str]]:
    cap, budget = hosting.spending_cap(), hosting.daily_budget()
    rows: list[tuple[str, str]] = [
        ("CAPBENCH_ACCESS", hosting.access() if hosting.is_hosted() else "this machine alone")
    ]
    rows += [("CAPBENCH_MAX_COST", f"${cap:g} a run")] if cap else []
    rows += [("CAPBENCH_DAILY_BUDGET", f"${budget:g} a day")] if budget else []
    return [(name, value, _source(name)) for name, value in rows]


def _source(variable: str) -> str:
    return "environment" if setting(variable) else "default"


def _endpoint(url: str) -> str:
    """Return the URL without its password and its query, where a credential may have been put."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "not a URL"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl() or "not set"
