"""The operator's configs: those in `./configs`, and those that ship with the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench_core.config.load import parse_config
from bench_core.config.paths import bundled
from bench_core.config.run import RunConfig
from bench_core.config.validation import read_yaml
from bench_core.config.variables import expand
from bench_core.errors import InputError


@dataclass(frozen=True)
class Preset:
    path: Path
    settings: dict[str, Any]
    """The settings as written. Variables are expanded on use, so that one missing key does not hide the preset."""

    def part(self, **settings: Any) -> RunConfig:
        """Return a config of just these settings, with their paths resolved against the preset's folder."""
        return parse_config(settings, base=self.path.parent, source=self.path.name)


def list_presets() -> tuple[dict[str, Preset], list[str]]:
    """Return the run configs by name, and why any file among them could not be read."""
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
    """Return the files of gate rules, by name."""
    return _yaml_files("configs/gates")


def _yaml_files(folder: str) -> dict[str, Path]:
    """Return the folder's YAML files by name. The operator's come first, and replace bundled ones of the same name."""
    files: dict[str, Path] = {}
    for place in (Path(folder).resolve(), bundled(folder)):
        for path in sorted([*place.glob("*.yaml"), *place.glob("*.yml")]):
            files.setdefault(path.stem, path)
    return files


def saved_models(presets: dict[str, Preset]) -> dict[str, tuple[Preset, dict[str, Any]]]:
    """Return every system and judge that the presets define, keyed as `name (preset)`."""
    found = {}
    for name, preset in presets.items():
        for model in [*preset.settings["models"], preset.settings.get("judge_model")]:
            if isinstance(model, dict):
                label = f"{_name_of(model)} ({name})"
                found[f"{_name_of(model)} (the judge of {name})" if label in found else label] = (preset, model)
    return found


def _name_of(model: dict[str, Any]) -> str:
    """Return a model's name with its variables filled in, or as it is written if one of them is not set."""
    written = str(model.get("name") or model.get("model"))
    try:
        return str(expand({"name": written})["name"])
    except InputError:
        return written
