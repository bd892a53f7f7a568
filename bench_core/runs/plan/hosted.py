"""What a run may be on a hosted server.

An operator may write whatever names no code, path or endpoint. The lists here say what that is. Anything else, such as
a setting or a type of check that is added later, must be as the server already has it: in one of its configs, or in one
of its runs. Every run has a spending cap.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from bench_core.config.hosting import is_hosted, spending_cap
from bench_core.config.models import ModelConfig
from bench_core.config.presets import list_presets
from bench_core.config.prompts import PromptConfig
from bench_core.config.run import RunConfig
from bench_core.config.searching import is_same_but_for_search
from bench_core.errors import InputError
from bench_core.runs.plan.defaults import operators_models
from bench_core.runs.retrieval.offered import offered_corpora
from bench_core.store.database import Store
from bench_core.store.runs import list_runs
from bench_core.tasks import list_datasets
from bench_core.tasks.catalog import BY_NAME

FREE_SETTINGS = {
    *("run_id", "notes", "cases", "columns", "dataset_options", "sample_size", "sampling", "seed", "robustness"),
    *("repeats", "concurrency", "max_attempts", "max_cost", "reuse", "reuse_days"),
    *("stop_when", "stop_margin", "stop_baseline", "redact"),
    *("judge_budget", "judge_reuse_days", "screen_judge", "allow_self_judging"),
    *("default_pass_threshold", "pass_thresholds", "near_threshold_band"),
}
FREE_CHECK_TYPES = {
    *("default", "equals", "contains", "label", "list", "number", "math", "json", "sql", "rubric"),
    *("consent", "order"),
    *("requires_json", "json_schema", "regex", "min_words", "max_words", "must_include", "must_not_include"),
    "answered",
    *("instruction_id_list", "no_personal_data"),
}
_HOW_A_CHECK_COUNTS = {"name", "required", "additional", "not", "negated", "threshold", "turn"}
FREE_CHECK_OPTIONS = {
    *_HOW_A_CHECK_COUNTS,
    *("type", "value", "case_sensitive", "labels", "ordered", "tolerance", "relative_tolerance", "fields", "dialect"),
    *("kwargs", "rubric", "show_references", "scale", "examples", "kinds", "allow", "allow_echo"),
}
_FREE_PROMPT_PARTS: dict[str, Any] = {
    "name": True,
    "system": True,
    "user": True,
    "examples": {"rows", "count", "columns"},
}
_MODEL_SETTINGS = ("judge_model", "customer_model")
"""The settings, besides `models`, that may hold any one of the server's models."""
_CHECKED_ONE_BY_ONE = {"models", *_MODEL_SETTINGS, "dataset", "prompts", "checks", "grader"}


def confine(store: Store, config: RunConfig) -> RunConfig:
    """Return the config with its spending capped, or raise InputError if a hosted server does not allow it.

    On one's own machine the config is left as it is. No refusal repeats a value, which may have been expanded from a
    variable of the server's.
    """
    if not is_hosted():
        return config
    server = _Server(store)
    if not all(map(server.allows_model, _models_of(config))):
        raise InputError("On this server the models, their documents and the judge are chosen among the operator's.")
    if not all(map(server.allows_dataset, config.dataset)):
        raise InputError("On this server the datasets are chosen among the operator's.")
    for number, prompt in enumerate(config.prompts, 1):
        if not server.allows_prompt(prompt):
            raise InputError(f"On this server the examples of prompt {number} come from the operator's datasets alone.")
    for number, check in enumerate(config.checks, 1):
        if not server.allows_check(check):
            raise InputError(
                f"On this server a type or an option of check {number} can be set in the operator's configs alone, "
                "as it may run code or read a file."
            )
    others = RunConfig.model_fields.keys() - FREE_SETTINGS - _CHECKED_ONE_BY_ONE
    if config.grader != "classic":
        others.add("grader")
    for name in sorted(others):
        if not server.allows_setting(name, getattr(config, name)):
            raise InputError(f"On this server '{name}' can be set in the operator's configs alone.")
    return config.model_copy(update={"max_cost": capped(config.max_cost)})


def capped(asked: float | None) -> float | None:
    """Return the lower of a run's own cap and the server's."""
    return min(filter(None, [asked, spending_cap()]), default=None)


def may_read(store: Store, dataset: str) -> bool:
    """Tell whether a visitor may have this dataset read."""
    return not is_hosted() or _Server(store).allows_dataset(dataset)


class _Server:
    """What a server already has. Each source is read when it is first needed."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def allows_model(self, model: ModelConfig) -> bool:
        if model in self._offered_models or self._has(lambda config: model in _models_of(config)):
            return True
        if model.corpus is None or not self._allows_corpus(model.corpus):
            return False
        is_its_base = partial(is_same_but_for_search, model)
        return any(map(is_its_base, self._offered_models)) or self._has(
            lambda config: any(map(is_its_base, config.models))
        )

    def _allows_corpus(self, corpus: str) -> bool:
        return corpus in offered_corpora(self._store) or self._has(
            lambda config: any(model.corpus == corpus for model in config.models)
        )

    def allows_dataset(self, source: str) -> bool:
        return source.removeprefix(BY_NAME) in self._dataset_names or self._has(lambda config: source in config.dataset)

    def allows_prompt(self, prompt: PromptConfig) -> bool:
        fixed = _fixed_in_prompt(prompt)
        source = prompt.examples.dataset if prompt.examples else None
        if not fixed or (source and fixed == {"examples": {"dataset": source}} and self.allows_dataset(source)):
            return True
        return self._has(lambda config: fixed in map(_fixed_in_prompt, config.prompts))

    def allows_check(self, check: Mapping[str, Any]) -> bool:
        if str(check.get("type")) in FREE_CHECK_TYPES and check.keys() <= FREE_CHECK_OPTIONS:
            return True
        return self._has(lambda config: _fixed_in_check(check) in map(_fixed_in_check, config.checks))

    def allows_setting(self, name: str, value: Any) -> bool:
        return self._has(lambda config: getattr(config, name) == value)

    def _has(self, is_in: Callable[[RunConfig], bool]) -> bool:
        return is_in(RunConfig()) or any(map(is_in, self._presets)) or any(map(is_in, self._runs()))

    @cached_property
    def _presets(self) -> list[RunConfig]:
        """The configs without their models, so that one missing key does not hide the rest of a config."""
        configs = []
        for preset in list_presets()[0].values():
            with suppress(InputError):  # One that cannot be read offers nothing.
                configs.append(preset.part(**preset.settings | {"models": [], "judge_model": None}))
        return configs

    def _runs(self) -> Iterator[RunConfig]:
        """Yield the configs of the runs that were made here. One that came in a bundle is somebody else's."""
        for run in list_runs(self._store):
            if run.spec.imported is None:
                # The `dataset` of recorded outputs is the file that they came in, which no run has read as tasks.
                yield RunConfig.model_validate(run.config if run.kind == "run" else run.config | {"dataset": []})

    @cached_property
    def _dataset_names(self) -> set[str]:
        """The names of the registry's datasets, and of the saved ones with each of their versions."""
        entries = list_datasets(self._store.workspace)
        return {entry.key for entry in entries} | {f"{e.key}@{version}" for e in entries for version in e.versions}

    @cached_property
    def _offered_models(self) -> list[ModelConfig]:
        """The operator's models with their settings resolved.

        Each is resolved twice, as a system and as a judge, because the two roles take a missing model name from
        different variables.
        """
        models = []
        for preset, model in operators_models(self._store, list_presets()[0]).values():
            for role in ({"models": [model]}, {"judge_model": model}):
                with suppress(InputError):
                    models += preset.part(**role).every_model
        return models


def _models_of(config: RunConfig) -> list[ModelConfig]:
    return [*config.models, *filter(None, (getattr(config, name) for name in _MODEL_SETTINGS))]


def _fixed_in_prompt(prompt: PromptConfig) -> dict[str, Any]:
    """Return the parts of a prompt that an operator may not write freely."""
    parts = prompt.model_dump(exclude=_FREE_PROMPT_PARTS, exclude_defaults=True)
    return {name: part for name, part in parts.items() if part != {}}


def _fixed_in_check(check: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a check does, without how it counts, which an operator may change in any check."""
    return {name: value for name, value in check.items() if name not in _HOW_A_CHECK_COUNTS}
