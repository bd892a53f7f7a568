"""What a call costs. A price that is not known stays unknown; it is never taken to be zero."""

import json
from datetime import date
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bench_core.config.models import ModelConfig, Price
from bench_core.schema import Response

_MILLION = 1_000_000
_KEYS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


def price_of(config: ModelConfig) -> Price | None:
    """The config's own price, else the list price in the table that ships with litellm."""
    if config.price is not None:
        return config.price
    entry = _entry_of(config)
    if not entry.get("input_cost_per_token") or entry.get("output_cost_per_token") is None:
        return None
    return Price(**{name: round(entry[key] * _MILLION, 9) for name, key in _KEYS.items() if entry.get(key) is not None})


def retires_on(config: ModelConfig) -> date | None:
    day = _entry_of(config).get("deprecation_date")
    return date.fromisoformat(day) if day else None


def cost_of(response: Response, price: Price | None) -> float | None:
    """Tokens that were read from a cache, or written to one, are among the input's."""
    if price is None or response.input_tokens is None or response.output_tokens is None:
        return None
    read = min(response.cached_tokens or 0, response.input_tokens)
    written = min(response.cache_write_tokens or 0, response.input_tokens - read)
    inputs = (
        (response.input_tokens - read - written, price.input),
        (read, price.cached_input),
        (written, price.cache_write),
    )
    dollars = sum(tokens * (price.input if own is None else own) for tokens, own in inputs)
    return (dollars + response.output_tokens * price.output) / _MILLION


def table_entry(name: str) -> dict[str, Any]:
    entry: dict[str, Any] = _table().get(name, {})
    return entry


def _entry_of(config: ModelConfig) -> dict[str, Any]:
    return next(filter(None, map(table_entry, _table_names(config))), {})


def _table_names(config: ModelConfig) -> list[str]:
    if config.provider == "litellm":
        # Between the provider and the model may stand a route or a region: bedrock/converse/us.anthropic.claude...
        provider, *path = config.model.split("/")
        bare = ["/".join(path[start:]) for start in range(len(path))]
        return [
            config.model,
            *(name for name in bare if table_entry(name).get("litellm_provider", "").startswith(provider)),
        ]
    if config.provider == "azure_openai" or config.api_version:
        return [f"azure/{config.model}"]
    # Somebody else's server may serve a model of the same name at any price.
    at_openai = urlsplit(config.api_base or "").hostname == "api.openai.com"
    return [config.model] if config.provider == "openai" or at_openai else []


@cache
def _table() -> dict[str, Any]:
    """Read as a file, since importing litellm takes seconds."""
    spec = find_spec("litellm")
    assert spec and spec.origin
    table: dict[str, Any] = json.loads(
        Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    )
    return table
