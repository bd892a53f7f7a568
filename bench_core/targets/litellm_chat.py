"""Every other provider (Anthropic, Gemini, Bedrock, ...), through litellm."""

import os
import ssl
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import certifi

from bench_core.config.environment import is_local, secret, secret_headers
from bench_core.config.models import ModelConfig
from bench_core.config.usual_models import THROUGH_LITELLM
from bench_core.errors import InputError
from bench_core.schema import Prompt, Response
from bench_core.targets.base import CallError, http_error
from bench_core.targets.chat_format import parameters_of, read_completion, request_body
from bench_core.targets.dialect import dialect_of
from bench_core.targets.wire import named_bundles, trusted

# These sign requests with a profile or a role as often as with a variable, so an unset one proves nothing.
_AMBIENT_CREDENTIALS = ("bedrock", "sagemaker", "vertex_ai")


@cache
def _litellm() -> Any:
    """Imported on demand: it takes seconds and hundreds of megabytes, and would fetch a price list if allowed."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    litellm.aiohttp_trust_env = True
    return litellm


class LiteLLMTarget:
    def __init__(self, config: ModelConfig) -> None:
        # `ollama/` folds the messages into one prompt of its own making.
        self._config = config.model_copy(update={"model": config.model.replace("ollama/", "ollama_chat/", 1)})
        self._connection = _connection(self._config)
        if self._config.model.startswith("ollama") and config.context_length:
            self._connection["num_ctx"] = config.context_length
        bare = config.model.removeprefix("openai/").removeprefix("azure/")
        self._dialect = dialect_of(config.model_copy(update={"provider": "openai", "model": bare}))

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        body, first_token_ms = self._dialect.fitted(request_body(self._config, prompt)), None
        try:
            started = perf_counter()
            reply = await _litellm().acompletion(**body, **self._connection)
            if body.get("stream"):
                reply, first_token_ms = await _gathered(reply, started)
        except Exception as error:
            raise _call_error(error) from error
        response = read_completion(
            reply.model_dump(warnings=False), reply.model_dump_json(warnings=False), prompt, body["messages"]
        )
        return response.model_copy(update={"parameters": parameters_of(body), "first_token_ms": first_token_ms})

    async def embed(self, texts: list[str]) -> list[list[float]]:
        try:
            reply = await _litellm().aembedding(model=self._config.model, input=texts, **self._connection)
        except Exception as error:
            raise _call_error(error) from error
        return [item["embedding"] for item in reply.data]

    async def close(self) -> None:
        await _litellm().close_litellm_async_clients()


async def _gathered(stream: Any, started: float) -> tuple[Any, float | None]:
    chunks, first_token_ms = [], None
    async for chunk in stream:
        chunks.append(chunk)
        first_token_ms = first_token_ms or round(1000 * (perf_counter() - started), 2)
    return _litellm().stream_chunk_builder(chunks), first_token_ms


def _connection(config: ModelConfig) -> dict[str, Any]:
    owner = f"model '{config.name}'"
    key = secret(config.api_key_env, owner) if config.api_key_env else None
    headers = secret_headers(config.headers_env, owner)
    try:
        provider = _litellm().get_llm_provider(config.model, api_base=config.api_base)[1]
    except Exception:
        raise InputError(
            f"{owner}: litellm knows no provider for '{config.model}'. Write it as provider/model, "
            f"such as {THROUGH_LITELLM}."
        ) from None
    if key is None and config.api_base and is_local(config.api_base):
        key = "none"  # litellm insists on one.
    elif key is None and not provider.startswith(("ollama", *_AMBIENT_CREDENTIALS)):
        for name in _litellm().validate_environment(config.model, api_base=config.api_base)["missing_keys"]:
            secret(name, owner)
    given = {"api_key": key, "api_base": config.api_base, "api_version": config.api_version, "extra_headers": headers}
    if not (config.api_base or "").startswith("http:"):
        _trust(config.ca_bundle)
    # Hidden retries would be counted as latency.
    return {name: value for name, value in given.items() if value} | {"max_retries": 0, "timeout": config.timeout_s}


@cache
def _bundle_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="capbench-")


def _trust(ca_bundle: str | None) -> None:
    """litellm's clients all trust one file. Left alone, that is certifi's list and not the system's."""
    trusted(ca_bundle)  # Refuses a file that holds no certificates.
    earlier = _litellm().ssl_verify
    files = [certifi.where(), ssl.get_default_verify_paths().cafile, *named_bundles(ca_bundle)]
    known = Path(earlier).read_bytes() if isinstance(earlier, str) else b""
    if new := [text for file in filter(None, files) if (text := Path(file).read_bytes()) not in known]:
        merged = b"\n".join([known, *new])
        path = Path(_bundle_folder().name, f"{len(merged)}.pem")  # It keeps what it has read under the file's name.
        path.write_bytes(merged)
        _litellm().ssl_verify = str(path)


def _call_error(error: Exception) -> CallError:
    if isinstance(error, _litellm().UnsupportedParamsError):
        return CallError(str(error), "fatal")
    if _never_connected(error):
        return CallError(f"cannot reach the provider: {error}", "unreachable")
    headers = getattr(error, "litellm_response_headers", None) or {}
    return http_error(getattr(error, "status_code", None) or 500, str(error), headers)


def _never_connected(error: BaseException | None) -> bool:
    """litellm reports a refused connection as a 500; the cause is further down the chain."""
    for _ in range(20):
        if error is None:
            return False
        if type(error).__name__ in ("ConnectError", "ClientConnectorError", "ConnectionRefusedError"):
            return True
        error = error.__cause__ or error.__context__
    return False
