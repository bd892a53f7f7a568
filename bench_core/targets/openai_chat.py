"""OpenAI, Azure OpenAI, Ollama and any other endpoint that speaks chat completions or the Responses API.

These are called directly rather than through litellm or the SDK: it is one POST, and the runner needs the reply's
own bytes, its own retries and a start-up of well under a second.
"""

from typing import Any
from urllib.parse import quote, urlencode, urlsplit, urlunsplit

from bench_core.config.environment import is_local, secret, secret_headers, setting
from bench_core.config.models import ModelConfig
from bench_core.schema import Prompt, Response
from bench_core.targets import responses_format
from bench_core.targets.base import CallError
from bench_core.targets.chat_format import parameters_of, read_completion, request_body
from bench_core.targets.dialect import dialect_of
from bench_core.targets.streams import as_completion, events, is_stream
from bench_core.targets.wire import JsonEndpoint, Reply, parse_json

_MOST_CHARACTERS_A_TOKEN = 7
_FULL_CONTEXT_TOKENS = 1000
_MOST_REFUSALS = 4


class OpenAIChatTarget:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._endpoint = openai_endpoint(config, "chat/completions")
        self._responses_url = _url(config, "responses")
        self._dialect = dialect_of(config)

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        chat = request_body(self._config, prompt)
        sent, reply = await self._post(chat)
        first_token_ms = None
        if is_stream(reply):
            body, first_token_ms = (responses_format.final_response if "input" in sent else as_completion)(
                events(reply)
            )
        else:
            body = parse_json(reply.text)
        completion = responses_format.as_completion(body) if "input" in sent else body
        response = read_completion(completion, reply.text, prompt, chat["messages"])
        if self._config.provider == "ollama":
            _refuse_a_cut_prompt(prompt, response)
        return response.model_copy(update={"parameters": parameters_of(sent), "first_token_ms": first_token_ms})

    async def _post(self, chat: dict[str, Any]) -> tuple[dict[str, Any], Reply]:
        refusals = 0
        while True:
            sent, url = self._dialect.fitted(chat), None
            if self._dialect.uses_responses(sent):
                sent, url = responses_format.as_request(sent), self._responses_url
            try:
                return sent, await self._endpoint.post(sent, url)
            except CallError as error:
                if (refusals := refusals + 1) > _MOST_REFUSALS or not self._dialect.learn(str(error), sent):
                    raise

    async def close(self) -> None:
        await self._endpoint.close()


def _refuse_a_cut_prompt(prompt: Prompt, response: Response) -> None:
    """Ollama drops what does not fit its context, and says so in nothing but the count of tokens."""
    read, characters = response.input_tokens or 0, len(" ".join(prompt.text.split()))
    if _FULL_CONTEXT_TOKENS <= read < characters / _MOST_CHARACTERS_A_TOKEN:
        fix = "Start it with a larger OLLAMA_CONTEXT_LENGTH."
        raise CallError(f"Ollama read {read:,} tokens of a prompt of {characters:,} characters. {fix}", "task")


def openai_endpoint(config: ModelConfig, route: str) -> JsonEndpoint:
    assert config.api_base, "resolve_model fills it in"
    owner = f"model '{config.name}'"
    headers = secret_headers(config.headers_env, owner)
    if config.api_key_env and (setting(config.api_key_env) or _needs_key(config, config.api_base)):
        key = secret(config.api_key_env, owner)
        headers |= {"api-key": key} if _is_azure(config) else {"Authorization": f"Bearer {key}"}
    return JsonEndpoint(_url(config, route), headers, config.ca_bundle)


def _is_azure(config: ModelConfig) -> bool:
    return (
        config.provider == "azure_openai"
        or config.api_version is not None
        or "/openai/responses?api-version=" in str(config.api_base)
    )


def _url(config: ModelConfig, route: str) -> str:
    url = urlsplit(str(config.api_base))
    path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    version = urlencode({"api-version": config.api_version}) if config.api_version else ""
    query = url.query if "api-version=" in url.query else "&".join(filter(None, [url.query, version]))
    if _is_azure(config) and not path.endswith("/openai/v1"):
        root, is_dated = f"{path.partition('/deployments/')[0].removesuffix('/openai')}/openai", "api-version=" in query
        if route == "responses":  # It is the resource's, and the body names the deployment.
            path = root if is_dated else f"{root}/v1"
        elif "/deployments/" not in path:
            path = f"{root}/deployments/{quote(config.model, safe='')}" if is_dated else f"{root}/v1"
    elif config.provider == "ollama":
        path = f"{path.removesuffix('/v1')}/v1"
    return urlunsplit((url.scheme, url.netloc, f"{path}/{route}", query, ""))


def _needs_key(config: ModelConfig, url: str) -> bool:
    """A local endpoint needs no key, so configs that name the usual variable work without it. Any other is meant."""
    return not (is_local(url) and config.api_key_env == "OPENAI_API_KEY")
