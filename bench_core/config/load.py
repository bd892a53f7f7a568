"""Read a run config: parse it, expand variables, validate it, and pin down its paths and endpoints."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bench_core import secrets
from bench_core.config.endpoints import resolve_model
from bench_core.config.environment import load_env
from bench_core.config.models import ModelConfig
from bench_core.config.paths import locate
from bench_core.config.prompts import with_files_read
from bench_core.config.run import RunConfig, ScoringConfig
from bench_core.config.servers import McpEnvironment
from bench_core.config.validation import explain, read_yaml
from bench_core.config.variables import expand, without_secrets
from bench_core.errors import InputError, notices


def load_config(path: str | Path | None, **overrides: Any) -> RunConfig:
    """Read a YAML or JSON config, or start from the defaults. An override replaces a setting, unless it is None."""
    given = _stated(overrides)
    if path is None:
        return parse_config(given, source="options")
    return parse_config(read_yaml(Path(path)) | given, base=Path(path).resolve().parent, source=str(path))


def load_scoring(path: Path | None, also: Collection[str] = (), **overrides: Any) -> dict[str, Any]:
    """Return the scoring settings that a config or an override states, to lay over those of a stored run."""
    config = load_config(path, **overrides)
    stated = {*(read_yaml(path) if path else ()), *(key for key, value in overrides.items() if value is not None)}
    if "dataset" in stated:
        stated.add("dataset_options")
    if "semantic_similarity" in stated:
        stated.add("embedding_model")
    return config.model_dump(mode="json", include=stated & {*ScoringConfig.model_fields, *also})


def parse_config(data: Mapping[str, Any], *, base: Path | None = None, source: str = "config") -> RunConfig:
    """Expand and validate a config's settings. Relative paths resolve against `base`, then the working directory."""
    load_env(*filter(None, [base]))
    try:
        given = _stated(expand(dict(data)))
        if "prompts" in given:
            given["prompts"] = with_files_read(given["prompts"], base)
        config = _pin(RunConfig.model_validate(_without_secrets(given, source)), base)
        # An endpoint that was taken from the environment may have a secret in its address too.
        return _revalidated(config, source)
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error, RunConfig)}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _stated(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the empty settings, which mean their defaults. An empty `judge_model` stays, as it means no judge."""
    return {key: value for key, value in settings.items() if value is not None or key == "judge_model"}


def validated(data: Mapping[str, Any]) -> RunConfig:
    """Validate settings whose variables, paths and endpoints are already resolved, such as a stored run's."""
    try:
        return RunConfig.model_validate(_without_secrets(dict(data), "config"))
    except ValidationError as error:
        raise InputError(explain(error, RunConfig)) from None


def _without_secrets(settings: dict[str, Any], source: str) -> dict[str, Any]:
    """Return the settings without secrets, and warn of any that were redacted.

    Secrets that must be sent are moved to this process's environment, which the process of a run inherits.
    """
    moved: dict[str, str] = {}
    cleaned = without_secrets(settings, Path(source).name, moved)
    if moved:
        os.environ.update(moved)
        secrets.read_environment()
    for name, value in cleaned.items():
        if str(value).count(secrets.REDACTED) > str(settings[name]).count(secrets.REDACTED):
            notices.warning("A key or a password in '%s' was replaced by %s.", name, secrets.REDACTED)
    return cleaned


def _revalidated(config: RunConfig, source: str) -> RunConfig:
    settings = config.model_dump(exclude={"judge_model"} - config.model_fields_set)
    cleaned = _without_secrets(settings, source)
    return config if cleaned == settings else RunConfig.model_validate(cleaned)


def _pin(config: RunConfig, base: Path | None) -> RunConfig:
    def path(name: str) -> str:
        return str(locate(name, base) or name)

    def function(reference: str) -> str:
        file, colon, name = reference.rpartition(":")
        return f"{path(file)}:{name}" if colon and file.endswith(".py") else reference

    def model(settings: ModelConfig, variable: str) -> ModelConfig:
        resolved = resolve_model(settings, variable)
        code = function(resolved.model) if resolved.provider == "python" else resolved.model
        files = {name: path(given) for name in ("corpus", "ca_bundle") if (given := getattr(resolved, name))}
        return resolved.model_copy(update={"model": code, **files})

    def check(written: dict[str, Any]) -> dict[str, Any]:
        if isinstance(written.get("database"), str):
            return written | {"database": path(written["database"])}
        is_code = written.get("type") == "python" and isinstance(written.get("value"), str)
        return written | {"value": function(written["value"])} if is_code else written

    def environment(entry: str | McpEnvironment) -> str | McpEnvironment:
        if isinstance(entry, str):
            return path(entry)
        if not entry.mcp.command:
            return entry
        folder = (base or Path.cwd()) / Path(entry.mcp.cwd or "").expanduser()
        return entry.model_copy(update={"mcp": entry.mcp.model_copy(update={"cwd": str(folder)})})

    embedder = config.embedding_model
    if embedder is None and config.semantic_similarity == "provider":
        embedder = ModelConfig(name="embeddings", provider="openai")
    folder = config.output_dir
    if config.judge_model:  # Without one, the config must still show whether it said so or left it to the default.
        config = config.model_copy(update={"judge_model": model(config.judge_model, "OPENAI_JUDGE_MODEL")})
    return config.model_copy(
        update={
            "dataset": [path(name) for name in config.dataset],
            "dataset_options": {path(name): options for name, options in config.dataset_options.items()},
            "stop_gate": config.stop_gate and path(config.stop_gate),
            "rubrics": [path(name) for name in config.rubrics],
            "environments": [environment(entry) for entry in config.environments],
            "customer_model": config.customer_model and model(config.customer_model, "OPENAI_GENERATION_MODEL"),
            "checks": [check(written) for written in config.checks],
            "grader": function(config.grader),
            "scorers": [function(reference) for reference in config.scorers],
            "evaluate_metrics": [item.model_copy(update={"name": path(item.name)}) for item in config.evaluate_metrics],
            "output_dir": folder and str(locate(folder, base) or (base or Path.cwd()) / Path(folder).expanduser()),
            "models": [model(settings, "OPENAI_GENERATION_MODEL") for settings in config.models],
            "embedding_model": embedder and model(embedder, "OPENAI_EMBEDDING_MODEL"),
        }
    )
