"""The operator's configs: those in `./configs`, and those that ship with the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench_core.config.load import parse_config
from bench_core.config.paths import bundled
from bench_core.config.run import RunConfig
from bench_core.config.validation import read_yaml
from bench_core.errors import InputError


@dataclass(frozen=True)
class Preset:
    path: Path
    settings: dict[str, Any]
    """As written. Variables are expanded when it is used, so that one missing key does not hide the preset."""

    def part(self, **settings: Any) -> RunConfig:
        """Some of its settings, with their paths resolved against its own folder."""
        return parse_config(settings, base=self.path.parent, source=self.path.name)


def list_presets() -> tuple[dict[str, Preset], list[str]]:
    """The run configs by name, and why any file among them could not be read."""
    presets, problems = {}, []
    for name, path in _yaml_files("configs").items():
        try:
            settings = read_yaml(path)
        except InputError as error:
            problems.append(str(error))
            continue
        if isinstance(settings.get("models"), list):
            presets[name] = Preset(path, settings)
    return presets, problems


def list_gates() -> dict[str, Path]:
    """The files of gate rules, by name."""
    return _yaml_files("configs/gates")


def _yaml_files(folder: str) -> dict[str, Path]:
    """The operator's come first, and take the place of bundled ones of the same name."""
    files: dict[str, Path] = {}
    for place in (Path(folder).resolve(), bundled(folder)):
        for path in sorted([*place.glob("*.yaml"), *place.glob("*.yml")]):
            files.setdefault(path.stem, path)
    return files


def saved_models(presets: dict[str, Preset]) -> dict[str, tuple[Preset, dict[str, Any]]]:
    """Every system and judge that a preset defines, as `name (preset)`."""
    return {
        f"{model.get('name') or model.get('model')} ({name})": (preset, model)
        for name, preset in presets.items()
        for model in [*preset.settings["models"], preset.settings.get("judge_model")]
        if isinstance(model, dict)
    }
