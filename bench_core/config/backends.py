"""The default system and judge, each named by a backend and a model, and the model settings that they stand for."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from bench_core.config.environment import setting
from bench_core.config.usual_models import LARGE_OPENAI, SMALL_OPENAI
from bench_core.errors import InputError
from bench_core.schema.run_spec import SystemSpec

Backend = Literal["mock", "ollama", "api", "platform"]
JudgeBackend = Literal["mock", "ollama", "api", "entailment"]
"""`mock` is no judge at all: the offline graders decide, and the results say so."""
AnyBackend = Backend | JudgeBackend
Target = Literal["sut", "judge"]

PROVIDERS = {"ollama": "ollama", "api": "openai"}
"""The backends that take a model name."""
_USUAL_MODELS = {
    ("sut", "ollama"): "llama3.2",
    ("judge", "ollama"): "qwen2.5:7b",
    ("sut", "api"): SMALL_OPENAI,
    ("judge", "api"): LARGE_OPENAI,
}
_API_MODEL_VARIABLES = {"sut": "OPENAI_GENERATION_MODEL", "judge": "OPENAI_JUDGE_MODEL"}
_FIXED_SYSTEMS: dict[str, dict[str, Any]] = {
    "mock": {
        "name": "Careful demo agent",
        "provider": "python",
        "model": "bench_core.examples.demo_agents:careful_agent",
        "scripted": True,
    },
    "platform": {"name": "Banking platform", "provider": "platform"},
}


class Defaults(BaseModel):
    """Each field is read from the variable of the same name in upper case. A blank model is the backend's usual one."""

    eval_judge_backend: JudgeBackend = "mock"
    eval_judge_model: str = ""
    sut_backend: Backend = "mock"
    sut_model: str = ""

    def chosen(self, target: Target) -> tuple[AnyBackend, str]:
        if target == "sut":
            return self.sut_backend, self.sut_model
        return self.eval_judge_backend, self.eval_judge_model

    def model_for(self, target: Target, backend: AnyBackend) -> str:
        """Return the model name to use on this backend.

        One that was chosen for one provider is not used on the other.
        """
        own_backend, model = self.chosen(target)
        if model and (backend == own_backend or own_backend not in PROVIDERS):
            return model
        variable = setting(_API_MODEL_VARIABLES[target]) if backend == "api" else None
        return variable or _USUAL_MODELS.get((target, backend), "")

    def in_effect(self) -> "Defaults":
        """Return a copy with each blank model replaced by the usual one for its backend."""
        models = {
            "sut_model": self.model_for("sut", self.sut_backend),
            "eval_judge_model": self.model_for("judge", self.eval_judge_backend),
        }
        return self.model_copy(update=models)

    def settings(self, target: Target, backend: AnyBackend | None = None, model: str = "") -> dict[str, Any] | None:
        """Return the config's block for this system or judge, or None if there is to be no judge."""
        backend = backend or self.chosen(target)[0]
        if backend in PROVIDERS:
            name = model or self.model_for(target, backend)
            return {"name": name, "provider": PROVIDERS[backend], "model": name}
        if target == "sut":
            if backend not in _FIXED_SYSTEMS:
                raise InputError("the entailment model answers no questions. Choose mock, ollama, api or platform.")
            return dict(_FIXED_SYSTEMS[backend])
        if backend == "platform":
            raise InputError("the platform cannot be a judge. Choose mock, ollama, api or entailment.")
        return {"name": "entailment", "provider": "entailment"} if backend == "entailment" else None


def read_defaults(preferences: Mapping[str, str]) -> Defaults:
    """Return the default system and judge. A stored preference wins over the environment."""
    found = {name: preferences.get(name) or setting(name.upper()) for name in Defaults.model_fields}
    given = {name: value.lower() if name.endswith("backend") else value for name, value in found.items() if value}
    if setting(_API_MODEL_VARIABLES["judge"]):
        given.setdefault("eval_judge_backend", "api")
    try:
        return Defaults.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None


def backend_of(system: SystemSpec) -> str:
    """Return the backend that a stored run's system would be called by, or its provider if there is none."""
    if system.scripted:
        return "mock"
    return "api" if "openai" in system.provider else system.provider
