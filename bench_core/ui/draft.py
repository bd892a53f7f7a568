"""What the Launch form holds, and the config that it stands for. A preset or an earlier run can fill it in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from bench_core.config.endpoints import resolve_model
from bench_core.config.load import validated
from bench_core.config.models import ModelConfig
from bench_core.config.paths import locate
from bench_core.config.presets import Preset
from bench_core.config.run import STOP_SETTINGS, RunConfig
from bench_core.config.searching import searching
from bench_core.errors import InputError
from bench_core.runs.plan.connections import namesakes
from bench_core.runs.plan.defaults import DEFAULT_JUDGE, Offered, resolved
from bench_core.runs.plan.hosted import confine
from bench_core.schema import digest
from bench_core.store.preferences import TRY_TAG
from bench_core.store.tables import Run
from bench_core.tasks.catalog import BY_NAME
from bench_core.tasks.registry import REGISTRY
from bench_core.tasks.saved import saved_versions
from bench_core.ui import actions
from bench_core.ui.data import store

ROLES = ("models", "judge_model")
_ABOUT_THE_DATASETS = ("dataset", "dataset_options", "columns", "cases")
_ABOUT_ASKING = (
    *_ABOUT_THE_DATASETS,
    *("run_id", "sample_size", "sampling", "robustness", "prompts", "repeats", "reuse", "reuse_days"),
    *STOP_SETTINGS,
)
"""The settings that say what to ask the models. They do not apply to answers that are already recorded."""


@dataclass
class Draft:
    settings: dict[str, Any] = field(default_factory=dict)
    """A config without its models, whose variables and paths are settled: nothing typed is expanded."""
    models: list[str] = field(default_factory=list)
    """The chosen models, by the names under which the form offers them."""
    judge: str | None = None
    is_offline: bool = False
    """Having no judge was a choice, so the default one does not take its place."""
    carried: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Models of the run that is being repeated, which may be saved nowhere else."""
    search: dict[str, Any] = field(default_factory=dict)
    """The documents that every chosen model searches, and the ways in which it does: a `SearchWays`."""
    given_names: dict[str, str] = field(default_factory=dict)
    """The name that a preset or a run brought, by a hash of the tasks and the models that it is a name for."""
    tries: list[str] = field(default_factory=list)
    """The tries since a run was last started, oldest first."""
    is_recoverable: bool = False
    """Nothing has been changed since it was filled in from a preset or a run, or since it started a run."""
    revision: str = ""
    """This changes whenever the draft is stored, which is how a tab tells another tab's draft from its own."""
    edition: str = "new"
    """This is part of every widget's key, so that a new edition fills the widgets in afresh."""

    def refill(self) -> None:
        self.edition = uuid4().hex[:8]

    @property
    def has_typing(self) -> bool:
        """Whether to replace this draft would lose something that a person chose or typed."""
        return bool(self.settings or self.models or self.search or self.judge) and not self.is_recoverable

    def chosen_judge(self, offered: Offered) -> str | None:
        if self.judge or self.is_offline:
            return self.judge
        return next((name for name in offered if name.endswith(DEFAULT_JUDGE)), None)

    def model(self, name: str, offered: Offered, role: str) -> dict[str, Any]:
        """Return the settings of the model that the form offers under this name, as a run would store them."""
        if name in self.carried:
            return self.carried[name]
        if name not in offered:
            raise InputError(f"The model '{name}' is no longer offered. Remove it, or choose another.")
        return resolved(*offered[name], role)

    def automatic_name(self, offered: Offered) -> str:
        """Return the run's name if none is typed. It follows the tasks and the models."""
        if given := self.given_names.get(self._subject()):
            return given
        datasets = self.settings.get("dataset", [])
        if not datasets or not self.models:
            raise InputError("Choose at least one dataset and one model.")
        return _name(datasets, [self.model(name, offered, "models")["name"] for name in self.models])

    def keep_name(self, name: str | None) -> None:
        """Use this name for as long as the tasks and the models stay as they are now."""
        self.given_names = {self._subject(): name} if name else {}

    def _subject(self) -> str:
        return digest([self.settings.get("dataset", []), self.models])

    def config(self, offered: Offered) -> RunConfig:
        automatic_name = self.automatic_name(offered)
        config = self._config(offered, self.settings, self.models)
        if unused := config.dataset_options.keys() - set(config.dataset):
            raise InputError(f"dataset_options: '{min(unused)}' is not among the datasets.")
        sources = {
            "run_id": config.run_id or automatic_name,
            "dataset": list(map(source_of, config.dataset)),
            "dataset_options": {source_of(name): options for name, options in config.dataset_options.items()},
        }
        return confine(store(), config.model_copy(update=sources))

    @property
    def grading_settings(self) -> dict[str, Any]:
        """The settings that apply to recorded answers too."""
        return {name: value for name, value in self.settings.items() if name not in _ABOUT_ASKING}

    def grading_config(self, offered: Offered, run_id: str) -> RunConfig:
        """Return a config that grades recorded answers as this form would grade new ones."""
        return self._config(offered, self.grading_settings | {"run_id": run_id}, [])

    def _config(self, offered: Offered, settings: dict[str, Any], models: Sequence[str]) -> RunConfig:
        stated = _stated(settings)
        for name in ("prompts", "checks"):
            stated[name] = list(map(_stated, stated.get(name, [])))
        judge = self.chosen_judge(offered)
        stated["models"] = [
            each for name in models for each in searching(self.model(name, offered, "models"), self.search)
        ]
        stated["judge_model"] = self.model(judge, offered, "judge_model") if judge else None
        return _with_own_endpoints(validated(stated))


def _with_own_endpoints(config: RunConfig) -> RunConfig:
    """Give each model that was typed as a setting, with no endpoint, its provider's own endpoint and key."""
    if config.semantic_similarity == "provider" and config.embedding_model is None:
        raise InputError("semantic_similarity: to compare by a provider's embeddings, add the setting embedding_model.")
    typed = {name: value for name, value in config if isinstance(value, ModelConfig) and name not in ROLES}
    return config.model_copy(update={name: resolve_model(model) for name, model in typed.items() if not model.api_base})


def _stated(settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out the settings whose fields are empty."""
    return {name: value for name, value in settings.items() if value is not None}


def source_of(name: str) -> str:
    """Return a config's name for the dataset that was picked from the list, so that no folder is mistaken for it."""
    if versions := saved_versions(store().workspace).get(name):
        return f"{name}@{versions[0]['version']}"
    return BY_NAME + name if name in REGISTRY and locate(name, None) else name


def picked_as(source: str) -> str:
    name = source.removeprefix(BY_NAME).partition("@")[0]
    return name if source_of(name) == source else source


def _name(datasets: list[str], models: list[str]) -> str:
    tasks = Path(datasets[0].partition("@")[0]).stem
    if len(datasets) > 1:
        tasks += "-and-more"
    who = "-vs-".join(model.rpartition("/")[2] for model in models) if len(models) < 3 else f"{len(models)}-models"
    return re.sub(r"[^\w.]+", "-", f"{tasks[:40]}-{who}")[:90].strip("-.")


def from_preset(preset: Preset, offered: Offered) -> Draft:
    """Return a draft of the preset. Its models are resolved later, so that one missing key does not hide the rest."""
    config = preset.part(**{name: value for name, value in preset.settings.items() if name not in ROLES})
    own = {name: model for name, (source, model) in offered.items() if source is preset}
    judge = next((name for name, model in reversed(own.items()) if model is preset.settings.get("judge_model")), None)
    is_offline = judge is None and "judge_model" in preset.settings
    draft = Draft(_plain(config), [name for name in own if name != judge], judge, is_offline, is_recoverable=True)
    draft.keep_name(config.run_id)
    return draft


def from_run(run: Run, offered: Offered) -> Draft:
    """Return a draft that repeats this run. Its notes are about that run alone, and are left behind.

    Recorded outputs have no model to call. For those, and when a task file is gone, the run's tasks are saved as a
    dataset.
    """
    config = validated(run.config).model_copy(update={"notes": None, "redact": None})
    draft = Draft(_plain(config), is_offline=config.judge_model is None, is_recoverable=True)
    if run.kind == "run" and all(map(_still_exists, config.dataset)):
        draft.settings["dataset"] = list(map(picked_as, config.dataset))
        if options := draft.settings.pop("dataset_options", None):
            kept = {picked_as(source): own for source, own in options.items() if source in config.dataset}
            draft.settings["dataset_options"] = kept
    else:
        for name in _ABOUT_THE_DATASETS:
            draft.settings.pop(name, None)
        draft.settings["dataset"] = [picked_as(actions.save_tasks_of(run.run_id))]

    def offered_name(model: dict[str, Any], role: str) -> str:
        for name, settings in namesakes(offered, model["name"], role):
            if settings == model:
                return name
        name = f"{model['name']} ({'as in' if role == 'models' else 'the judge of'} {run.run_id})"
        draft.carried[name] = model
        return name

    called = [model for model in config.models if model.provider != "recorded"]
    draft.models = [offered_name(model.model_dump(mode="json"), "models") for model in called]
    if config.judge_model:
        draft.judge = offered_name(config.judge_model.model_dump(mode="json"), "judge_model")
    if called and config.run_id != TRY_TAG:
        draft.keep_name(config.run_id)
    return draft


def _still_exists(source: str) -> bool:
    name = source.removeprefix(BY_NAME).partition("@")[0]
    return name in REGISTRY or name in saved_versions(store().workspace) or locate(source, None) is not None


def _plain(config: RunConfig) -> dict[str, Any]:
    return config.model_dump(mode="json", exclude={*ROLES, "run_id"}, exclude_defaults=True)
