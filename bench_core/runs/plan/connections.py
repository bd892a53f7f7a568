"""A run's models against those of the same names today, so that a mistyped endpoint can be corrected for a resume."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bench_core.analysis.wording import counted
from bench_core.config.load import load_config, validated
from bench_core.config.models import OPENAI_FAMILY
from bench_core.config.presets import Preset, saved_models
from bench_core.config.validation import read_yaml
from bench_core.errors import InputError
from bench_core.runs.plan.defaults import Offered, resolved
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.responses import kept_answers
from bench_core.store.tables import Run, now

CONNECTION_SETTINGS = (
    *("provider", "api_base", "api_version", "api_key_env", "auth", "headers_env", "ca_bundle"),
    *("timeout_s", "requests_per_minute", "tokens_per_minute"),
)
"""The settings that say how a model is reached. None of them changes what it is asked."""
Model = dict[str, Any]


class Reconnection(NamedTuple):
    """A model of a run as it is stored, and the same with other connection settings."""

    then: Model
    now: Model


def namesakes(offered: Offered, name: str, role: str) -> Iterator[tuple[str, Model]]:
    """Yield each offered model that has this name in results, with the name under which a form offers it."""
    for label, (preset, written) in offered.items():
        if label == name or label.startswith(f"{name} ("):
            with suppress(InputError):  # One that lacks a variable cannot be used.
                model = resolved(preset, written, role)
                if model["name"] == name:
                    yield label, model


def reconnections(run: Run, offered: Offered) -> list[Reconnection]:
    """Return the run's models, its judge and customer too, that are now offered with other connection settings."""
    config = validated(run.config).model_dump(mode="json")
    roles = [("models", model) for model in config["models"] if run.kind == "run"]
    if config["judge_model"]:
        roles.append(("judge_model", config["judge_model"]))
    if config["customer_model"]:
        roles.append(("models", config["customer_model"]))
    found = []
    for role, then in roles:
        same = (model for _, model in namesakes(offered, then["name"], role) if _is_the_same_model(then, model))
        today = next(same, then)
        corrected = then | {name: today[name] for name in CONNECTION_SETTINGS}
        if corrected != then:
            found.append(Reconnection(then, corrected))
    return found


def _is_the_same_model(first: Model, second: Model) -> bool:
    providers = {first["provider"], second["provider"]}
    return first["model"] == second["model"] and (len(providers) == 1 or providers <= set(OPENAI_FAMILY))


def reconnect_by_config(store: Store, run_id: str, path: Path) -> None:
    """Have an unfinished run reach its models as the config at this path says."""
    load_config(path)  # This refuses a config that has a mistake, or lacks a variable.
    offered = saved_models({path.name: Preset(path.resolve(), {"models": []} | read_yaml(path))})
    changes = reconnections(runs.get_run(store, run_id), offered)
    if not changes:
        raise InputError(
            f"{path} gives the models of run '{run_id}' no other endpoint, key or limit. "
            "Leave out --config, or start a new run to change anything else."
        )
    reconnect(store, run_id, changes)


def reconnect(store: Store, run_id: str, changes: Iterable[Reconnection]) -> None:
    """Store these connection settings with an unfinished run, with a warning that says what was changed."""
    with runs.exclusive(store, run_id), store.transaction() as writing:
        run = runs.get_run(writing, run_id)
        if run.status == "complete" and not runs.stopped_early(run):
            raise InputError(f"run '{run_id}' is complete, so it keeps the settings that its answers were got with.")
        config, spec = validated(run.config).model_dump(mode="json"), run.spec
        kept = kept_answers(writing, run_id)[0]
        for then, corrected in changes:
            config["models"] = [corrected if model == then else model for model in config["models"]]
            for role in ("judge_model", "customer_model"):
                if config[role] == then:
                    config[role] = corrected
            systems = [
                each.changed(provider=corrected["provider"]) if then["name"] in (each.name, each.base_model) else each
                for each in spec.models
            ]
            spec = spec.changed(models=systems, warnings=[*spec.warnings, _warning(then, corrected, kept)])
        runs.update_run(writing, run_id, config=validated(config).model_dump(mode="json"), spec=spec)


def _warning(then: Model, corrected: Model, kept: int) -> str:
    if then["api_base"] != corrected["api_base"]:
        change = f"at {corrected['api_base']} in place of {then['api_base']}"
    else:
        change = f"with another {', '.join(name for name in CONNECTION_SETTINGS if then[name] != corrected[name])}"
    return f"Since {now()[:10]}, '{then['name']}' is called {change}. The run had {counted(kept, 'answer')} by then."
