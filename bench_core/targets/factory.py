"""The table of providers. Each is imported when a config names it."""

from importlib import import_module
from typing import Any, NamedTuple

from bench_core.config.models import ModelConfig
from bench_core.config.sending import as_sent
from bench_core.errors import InputError
from bench_core.schema import Prompt, digest
from bench_core.targets.base import Target
from bench_core.targets.chat_format import request_parameters
from bench_core.targets.retrieved import WithPassages

_CHAT_TARGETS = {
    "openai": "openai_chat.OpenAIChatTarget",
    "openai_compatible": "openai_chat.OpenAIChatTarget",
    "azure_openai": "openai_chat.OpenAIChatTarget",
    "ollama": "openai_chat.OpenAIChatTarget",
    "litellm": "litellm_chat.LiteLLMTarget",
}
_TARGETS = _CHAT_TARGETS | {
    "mock": "mock.MockTarget",
    "entailment": "entailment.EntailmentTarget",
    "http": "http.HttpTarget",
    "python": "python.PythonTarget",
    "platform": "platform.PlatformTarget",
}


def build_target(config: ModelConfig) -> Target:
    """Build the target for a model. This checks the settings, keys included, and makes no call."""
    if config.provider == "recorded":
        raise InputError(f"model '{config.name}' is recorded, so it cannot be called. Use `capbench grade`.")
    config = as_sent(config)
    if config.provider != "bm25" and not config.corpus:
        return _answerer(config)
    return WithPassages(None if config.provider == "bm25" else _answerer(config))


def _answerer(config: ModelConfig) -> Target:
    module, _, name = _TARGETS[config.provider].partition(".")
    target: Target = getattr(import_module(f"bench_core.targets.{module}"), name)(config)
    return target


class Named(NamedTuple):
    """The values that an HTTP or Python system asks for by name."""

    required: set[str]
    optional: set[str]

    def takes_any(self, names: set[str]) -> bool:
        return not names.isdisjoint(self.required | self.optional)


def named_values(config: ModelConfig) -> Named | None:
    """Return the values that the system asks for by name, or None if it is simply sent the prompt."""
    if config.provider == "python":
        from bench_core.targets.python import named_parameters

        return Named(*named_parameters(config.model))
    if config.provider in ("http", "platform") and config.request is not None:
        from bench_core.targets.http import placeholders

        # The platform's target adds this one itself.
        return Named(placeholders(config.request) - {"blueprint"}, set())
    return Named(set(), set()) if config.provider == "platform" else None


def is_language_model(config: ModelConfig) -> bool:
    return config.provider in _CHAT_TARGETS


def is_reusable(config: ModelConfig, prompt: Prompt) -> bool:
    """Tell whether a stored answer to this call may be reused.

    A model's name stands for its behaviour, but services, code and environments change under one name. Passages from
    a corpus are part of the prompt, so a call with other ones is another call.
    """
    return is_language_model(config) and prompt.environment is None


def request_key(config: ModelConfig, prompt: Prompt, repeat: int) -> str:
    """Fingerprint the endpoint, model, parameters, prompt and repeat. `sender_of` covers the rest of a call."""
    endpoint = [config.provider, config.api_base, config.api_version, config.model, config.metadata]
    asked: list[Any] = [prompt.system, prompt.messages, [tool.model_dump() for tool in prompt.tools]]
    asked += [turn.messages for turn in prompt.later]
    if prompt.retrieved is not None:
        asked.append([passage.model_dump() for passage in prompt.retrieved])
    return digest([endpoint, request_parameters(config), asked, repeat])
