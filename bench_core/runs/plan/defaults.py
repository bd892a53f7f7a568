"""The workspace's default system and judge: read them, change them, try them, and run the governed cases on them."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench_core.config.backends import PROVIDERS, AnyBackend, Backend, Defaults, Target, read_defaults
from bench_core.config.hosting import is_hosted
from bench_core.config.load import parse_config
from bench_core.config.presets import Preset, list_presets, saved_models
from bench_core.config.run import RunConfig
from bench_core.config.variables import without_secrets
from bench_core.errors import InputError, suggest
from bench_core.prompts.defaults import default_prompt
from bench_core.runs.plan.plan import build_caller
from bench_core.secrets import hide
from bench_core.store.database import Store
from bench_core.store.preferences import documents, read_preferences, save_document, save_preferences
from bench_core.targets.entailment import pairs_prompt
from bench_core.tasks import load_dataset

if TYPE_CHECKING:
    from bench_core.runs.plan.preflight import Connection

GOVERNED_CASES = "governed_cases"
PLATFORM_CASES = "platform_cases"
"""The dataset of governed cases about the customers that the real platform knows."""
DEFAULT_JUDGE = " (the default judge)"
"""The words that follow the default judge's name in a form."""
_CONNECTION_TIMEOUT_S = 60
Offered = dict[str, tuple[Preset, dict[str, Any]]]
"""The models that a form offers, each as it is written and with its preset, by the name that the form shows."""


def current_defaults(store: Store) -> Defaults:
    return read_defaults(read_preferences(store))


def change_defaults(store: Store, changes: Mapping[str, str]) -> None:
    """Check and store changes to the default system and judge. A blank value goes back to the environment's."""
    changed = read_defaults(read_preferences(store) | dict(changes))
    targets: tuple[Target, ...] = ("sut", "judge")
    for target in targets:
        _check_model(store, target, *changed.chosen(target))
    save_preferences(store, changes)


def operators_models(store: Store, presets: dict[str, Preset]) -> Offered:
    """Return the models that a form offers.

    Those that were saved in the app come first, then the default system and judge, and then those of the configs.
    """
    defaults = current_defaults(store)
    settings: dict[str, Any] = {"models": [defaults.settings("sut")], "judge_model": defaults.settings("judge")}
    own = Preset(Path.cwd() / "Settings", settings)
    judge_model = settings["judge_model"]
    judge = {judge_model["name"] + DEFAULT_JUDGE: (own, judge_model)} if judge_model else {}
    system = {f"{model['name']} (the default)": (own, model) for model in settings["models"]}
    typed = {} if is_hosted() else documents(store, "model")
    saved = Preset(Path.cwd() / "Saved", {"models": list(typed.values())})
    return {name: (saved, model) for name, model in typed.items()} | system | judge | saved_models(presets)


def resolved(preset: Preset, model: dict[str, Any], role: str) -> dict[str, Any]:
    """Return an offered model's settings as a run would store them. `role` is `models` or `judge_model`."""
    config = preset.part(models=[model]) if role == "models" else preset.part(judge_model=model)
    return config.every_model[0].model_dump(mode="json")


def save_model(store: Store, settings: dict[str, Any]) -> str:
    """Save a model for later runs, and return its name. It is checked first, so that a pasted key is never stored."""
    if is_hosted():
        raise InputError("On this server the models are chosen among the operator's.")
    if without_secrets({"models": [settings]}, "The form", {}) != {"models": [settings]}:
        raise InputError("One of these fields holds a key. Give the name of its variable, under Key variable.")
    name = parse_config({"models": [settings]}, source="The form").models[0].name
    save_document(store, "model", name, settings)
    return name


def offered_models(store: Store, target: Target, backend: AnyBackend) -> list[str]:
    """Return the model names that the operator has given for this backend, starting with the one in effect."""
    own = [model for _, model in saved_models(list_presets()[0]).values() if "api_base" not in model]
    names = [str(model.get("model") or "") for model in own if model.get("provider") == PROVIDERS.get(backend, "")]
    usual = [each.model_for(target, backend) for each in (current_defaults(store), read_defaults({}))]
    return [name for name in dict.fromkeys([*usual, *names]) if name and "${" not in name]


def _check_model(store: Store, target: Target, backend: AnyBackend, model: str) -> None:
    if "${" in model or hide(model) != model:
        raise InputError("give the model's own name: not a variable, and never a key.")
    if model and is_hosted() and model not in (offered := offered_models(store, target, backend)):
        raise InputError(f"this server offers the operator's models alone. {suggest(model, offered)}")


def default_judge(store: Store) -> dict[str, Any] | None:
    """Return the default judge's settings with the endpoint filled in, as a stored run would hold them, or None."""
    judge = parse_config({"judge_model": current_defaults(store).settings("judge")}, source="the judge").judge_model
    return judge.model_dump(mode="json") if judge else None


def backend_run(store: Store, backend: Backend | None, cases: Sequence[str]) -> RunConfig:
    """Return a config that runs the governed cases on this backend, or on the default one, with the default judge."""
    defaults = current_defaults(store)
    backend = backend or defaults.sut_backend
    datasets = [GOVERNED_CASES]
    if backend == "platform":
        datasets = [GOVERNED_CASES, PLATFORM_CASES] if cases else [PLATFORM_CASES]
    settings = {
        "dataset": datasets,
        "models": [defaults.settings("sut", backend)],
        "judge_model": defaults.settings("judge"),
        # Ollama queues requests, and time in its queue would count against the latency budget.
        "concurrency": 1 if backend == "ollama" else None,
    }
    return parse_config(settings, source=f"backend '{backend}'").model_copy(update={"cases": list(cases)})


def try_backend(store: Store, target: Target, backend: AnyBackend, model: str = "") -> "Connection":
    """Test a backend with one real request. A system that is not a language model is given the first governed case."""
    # The pre-flight needs pandas, which a run loads as late as it can.
    from bench_core.runs.plan.preflight import Connection, try_connection

    try:
        _check_model(store, target, backend, model)
        settings = current_defaults(store).settings(target, backend, model)
        if settings is None:
            return Connection("No judge", True, "grading is offline, so there is nothing to call")
        config = parse_config(
            {"models": [settings | {"timeout_s": _CONNECTION_TIMEOUT_S}], "max_attempts": 1}, source=backend
        )
        caller = build_caller(config.models[0], config)
    except InputError as error:
        return Connection(backend, False, hide(str(error)))
    if backend in PROVIDERS:
        return asyncio.run(try_connection(caller))[0]
    if backend == "entailment":
        return asyncio.run(try_connection(caller, pairs_prompt([("The model loads.", "It loads.")])))[0]
    case = load_dataset(PLATFORM_CASES if backend == "platform" else GOVERNED_CASES, workspace=store.workspace).tasks[0]
    return asyncio.run(try_connection(caller, default_prompt(case)))[0]
