"""What runs on a cluster's workers. Keys come from their own environment, and are hidden in all that they return."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from threading import Lock
from typing import Any

from bench_core import __version__
from bench_core.checks.context import DatasetProfile
from bench_core.config.environment import load_env
from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.config.sending import declare_keys, sent_values
from bench_core.environments.registry import register_environments
from bench_core.errors import InputError
from bench_core.runs.plan.graders import build_grader
from bench_core.schema import Prompt, Response
from bench_core.schema.without_secrets import response_without_secrets
from bench_core.secrets import hide, hide_in_details
from bench_core.targets.base import CallError
from bench_core.targets.caller import Timed, fit_to_store
from bench_core.targets.factory import build_target
from bench_core.targets.threads import background_loop


@dataclass
class Failure:
    """A CallError as plain data. Dask would send an exception with its causes, and log its arguments."""

    message: str
    kind: Any
    retry_after: float | None = None
    billed: Response | None = None


class Kit:
    """One run's grader and targets, in one worker process."""

    def __init__(self, config: RunConfig, profile: str) -> None:
        register_environments(config.environments)
        declare_keys(config.every_model)
        self.grader = build_grader(config, DatasetProfile.model_validate_json(profile))
        self.grading = Lock()
        self.loop = background_loop()
        self._targets: dict[str, Timed] = {}

    def target(self, model: ModelConfig) -> Timed:
        key = model.model_dump_json()  # The judge may have the name of a system.
        with _building:
            if key not in self._targets:
                self._targets[key] = Timed(build_target(model), model.timeout_s)
            return self._targets[key]

    async def close(self) -> None:
        for target in self._targets.values():
            await target.close()
        self.loop.stop()


_kits: dict[str, Kit] = {}
_building = Lock()


def serve(token: str, settings: tuple[str, str], function: Callable[..., Any], *args: Any) -> Any:
    """Call the function with this run's Kit, and return its result, or a Failure if it raises.

    Every task brings the settings, so that a worker that joins late, or is restarted, needs nothing else.
    """
    config = RunConfig.model_validate_json(settings[0])

    def hidden(message: str) -> str:
        return str(hide_in_details(message, [value for model in config.every_model for value in sent_values(model)]))

    try:
        with _building:
            if token not in _kits:
                load_env()
                _kits[token] = Kit(config, settings[1])
        return function(_kits[token], *args)
    except CallError as error:
        billed = error.billed and fit_to_store(error.billed)
        return Failure(hidden(str(error)), error.kind, error.retry_after, billed)
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failure(hidden(f"on a worker: {cause}"), "fatal")


def prepare(kit: Kit, version: str, models: list[ModelConfig]) -> None:
    if version != __version__:
        raise InputError(f"capbench is {__version__}, but {version} on the coordinator. Install the same version.")
    for model in models:
        kit.target(model)


def send(kit: Kit, model: ModelConfig, prompt: Prompt, repeat: int) -> dict[str, Any]:
    reply = asyncio.run_coroutine_threadsafe(kit.target(model).send(prompt, repeat), kit.loop).result()
    return response_without_secrets(reply.model_dump(exclude_defaults=True), sent_values(model))


def grade(kit: Kit, step: Callable[..., Any], *args: Any) -> Any:
    with kit.grading:  # As in a local run, a scorer is never in two threads at once.
        return _hidden(step(kit.grader, *args))


def release(token: str) -> None:
    if kit := _kits.pop(token, None):
        asyncio.run_coroutine_threadsafe(kit.close(), kit.loop)


def _hidden(value: Any) -> Any:
    if isinstance(value, str):
        return hide(value)
    if isinstance(value, dict):
        return {_hidden(key): _hidden(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_hidden(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: _hidden(getattr(value, each.name)) for each in fields(value)})
    return value
