"""What an OpenAI-style endpoint takes for one model: first by litellm's table, then by what it refuses."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from bench_core.config.models import ModelConfig
from bench_core.errors import notices
from bench_core.targets.prices import table_entry

_REFUSES = re.compile("unsupported|not supported|does not support|only the default")
_SAMPLING = ("temperature", "top_p")


@dataclass
class Dialect:
    name: str
    is_fixed: bool
    """The config or its URL has chosen the API."""
    responses: bool
    tools_need_responses: bool = False
    renames_the_limit: bool = False
    left_out: set[str] = field(default_factory=set)
    _told: set[str] = field(default_factory=set)

    def uses_responses(self, body: dict[str, Any]) -> bool:
        return self.responses or (self.tools_need_responses and "tools" in body)

    def fitted(self, body: dict[str, Any]) -> dict[str, Any]:
        for name in (self.left_out & body.keys()) - self._told:
            self._told.add(name)
            notices.warning("'%s' takes no %s, so none is sent.", self.name, name)
        renamed = {"max_tokens": "max_completion_tokens"} if self.renames_the_limit else {}
        return {renamed.get(name, name): value for name, value in body.items() if name not in self.left_out}

    def learn(self, refusal: str, sent: dict[str, Any]) -> bool:
        """Whether the refusal of this request shows how to ask instead."""
        said, by_responses = refusal.lower(), "input" in sent
        if said.startswith("http 404") and by_responses and not self.is_fixed and not self.responses:
            self.tools_need_responses, self.is_fixed = False, True  # A gateway that has chat alone.
            return True
        if not said.startswith(("http 400", "http 404")):
            return False
        if not (by_responses or self.is_fixed) and re.search("v1/responses|responses api", said):
            self.tools_need_responses, self.responses = True, self.responses or "tools" not in sent
            return True
        if "max_tokens" in sent and "max_tokens" in said and "max_completion_tokens" in said:
            self.renames_the_limit = True
            return True
        refused = {name for name in _SAMPLING if name in sent and name in said and _REFUSES.search(said)}
        self.left_out |= refused
        return bool(refused)


def dialect_of(config: ModelConfig) -> Dialect:
    by_url = urlsplit(config.api_base or "").path.rstrip("/").endswith("/responses")
    is_fixed, responses = config.api != "auto" or by_url, config.api == "responses" or (by_url and config.api == "auto")
    known = table_entry(config.model) if config.provider in ("openai", "azure_openai") else {}
    if known.get("litellm_provider") != "openai":
        return Dialect(config.name, is_fixed, responses)
    reasons = bool(known.get("supports_reasoning"))
    return Dialect(
        config.name,
        is_fixed,
        responses or (not is_fixed and known.get("mode") == "responses"),
        tools_need_responses=not is_fixed and reasons and "/v1/responses" in known.get("supported_endpoints", ()),
        renames_the_limit=reasons,
        left_out=set(_SAMPLING) if reasons and config.parameters.get("reasoning_effort") != "none" else set(),
    )
