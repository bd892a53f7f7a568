"""The settings of one system under test, judge or embedder."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from bench_core.config.usual_models import ENTAILMENT_JUDGE

Provider = Literal[
    "mock",
    "openai",
    "openai_compatible",
    "azure_openai",
    "ollama",
    "litellm",
    "http",
    "python",
    "platform",
    "bm25",
    "entailment",
    "recorded",
]
Retriever = Literal["bm25", "local_embeddings", "provider_embeddings"]
DEFAULT_TOP_K = 5
OPENAI_FAMILY = ("openai", "openai_compatible", "azure_openai")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_LIKE_A_KEY = re.compile(r"(?=[A-Za-z]*\d[A-Za-z]*\d)[A-Za-z0-9]{16}|[A-Za-z0-9]{28}|(?:[a-z]+[A-Z]+\d*){5}")


def _omit_blank(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() in ("", "omit", "none", "null") else value


Omittable = BeforeValidator(_omit_blank)


class Settings(BaseModel):
    """A block of a config file. An unknown key is refused, because it is usually a misspelt one."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class TokenPrices(Settings):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class Rate(TokenPrices):
    """The prices of a whole call that is served at another tier, or whose input is long."""

    service_tier: str | None = None
    """None is the tier that the price itself is for."""
    above_tokens: int = Field(default=0, ge=0)


class Price(TokenPrices):
    """The prices of a short call at the tier that is asked for, and the rates of other calls."""

    rates: list[Rate] = []


class Poll(Settings):
    """For a service that answers with a receipt. In a URL, `{{name}}` is that field of the receipt."""

    url: str
    status: str = "not_null(status, state)"
    """Where a polled reply holds the status, as a JMESPath."""
    done: list[str] = ["completed", "complete", "done", "succeeded", "success", "finished"]
    failed: list[str] = ["failed", "failure", "error", "cancelled", "canceled", "expired"]
    result_url: str | None = None
    """The URL to read once the work is done. By default the last polled reply holds the answer."""
    interval_s: float = Field(default=0.25, gt=0, le=60)


class ModelConfig(Settings):
    name: str = Field(min_length=1, max_length=200)
    provider: Provider
    model: str = ""
    """The provider's name for the model. For `python`, the callable: `module:function` or `file.py:function`."""
    api_base: Annotated[str | None, Omittable] = None
    api_key_env: Annotated[str | None, Omittable] = None
    auth: Annotated[Literal["entra_id"] | None, Omittable] = None
    """For Azure: sign in with Microsoft Entra ID, in place of a key."""
    api_version: Annotated[str | None, Omittable] = None
    temperature: Annotated[Annotated[float, Field(ge=0)] | None, Omittable] = None
    max_tokens: Annotated[Annotated[int, Field(gt=0)] | None, Omittable] = None
    token_parameter: Annotated[Literal["max_tokens", "max_completion_tokens"] | None, Omittable] = "max_tokens"
    parameters: dict[str, Any] = {}
    """Further request fields, sent as they are: `top_p`, `seed`, `reasoning_effort`."""
    api: Literal["auto", "chat", "responses"] = "auto"
    """Which of OpenAI's two APIs to use. `auto` goes by the model, the URL and what the provider refuses."""
    stream: bool = False
    context_length: int | None = Field(default=None, gt=0)
    """For Ollama: the context to ask for, in tokens. By default it grows to what the prompts need."""
    ca_bundle: Annotated[str | None, Omittable] = None
    """A PEM file of certificates to trust, besides the system's."""
    poll: Poll | None = None
    system_prompt: str | None = None
    headers_env: dict[str, str] = {}
    """Extra headers, each with the name of the variable that holds its value."""
    request: dict[str, Any] | None = None
    """For `http`: the JSON body, with `{{question}}`-style placeholders."""
    response_paths: dict[str, str] = {}
    """For `http`: where the reply holds the `answer`, `retrieved`, `citations`, `action`, `trace`, `cost` and more."""
    corpus: str | None = None
    """A folder of documents, or a collection in BEIR's form, that is searched on this system's behalf."""
    chunk_words: int | None = Field(default=None, gt=0)
    """The most words in a passage. By default it is 200, and a BEIR collection is not split."""
    top_k: int = Field(default=DEFAULT_TOP_K, gt=0)
    retriever: Retriever = "bm25"
    price: Price | None = None
    timeout_s: float = Field(default=120, gt=0)
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    scripted: bool = False
    """Whether this is a rule-based stand-in, whose numbers are labelled as such. The mock always is."""
    metadata: dict[str, Any] = {}

    @property
    def is_scripted(self) -> bool:
        return self.scripted or self.provider == "mock"

    @property
    def follows_rubrics(self) -> bool:
        """Tell whether, as a judge, it can rate by written instructions. The entailment model cannot."""
        return self.provider != "entailment"

    @property
    def is_azure_through_litellm(self) -> bool:
        return self.provider == "litellm" and self.model.startswith("azure/")

    @property
    def secret_variables(self) -> list[str]:
        return [*filter(None, [self.api_key_env]), *self.headers_env.values()]

    @model_validator(mode="after")
    def _entra_id_is_for_azure(self) -> "ModelConfig":
        if self.auth and self.api_key_env:
            raise ValueError("'auth: entra_id' takes the place of a key, so leave out api_key_env")
        if self.auth and not (self.provider in OPENAI_FAMILY or self.is_azure_through_litellm):
            raise ValueError("'auth: entra_id' is for Azure: the provider azure_openai, or litellm's azure/ models")
        return self

    @model_validator(mode="after")
    def _searching_needs_a_corpus(self) -> "ModelConfig":
        if not self.corpus and (self.chunk_words or self.retriever != "bm25"):
            raise ValueError("'chunk_words' and 'retriever' say how to search a 'corpus'. Name its folder")
        return self

    @model_validator(mode="before")
    @classmethod
    def _name_defaults_to_model(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("provider") == "entailment":
            return {**data, "name": data.get("name") or "entailment", "model": data.get("model") or ENTAILMENT_JUDGE}
        if isinstance(data, dict) and not data.get("name") and data.get("model"):
            return {**data, "name": data["model"]}
        return data

    @field_validator("api_key_env", "headers_env")
    @classmethod
    def _names_a_variable(cls, value: str | dict[str, str] | None) -> Any:
        names = value.values() if isinstance(value, dict) else [value] if value else []
        if not all(_VARIABLE_NAME.fullmatch(name) and not _LIKE_A_KEY.search(name) for name in names):
            raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, not its value")
        return value

    @field_validator("metadata")
    @classmethod
    def _mock_answers(cls, value: dict[str, Any]) -> dict[str, Any]:
        """Check the mock's `answers`, and turn its phrases into text, as YAML may have read one as a number."""
        answers = value.get("answers", {})
        if not isinstance(answers, dict):
            raise ValueError("'answers' maps a phrase of the prompt to a reply, or to a list of replies")
        return value | {"answers": {str(key): reply for key, reply in answers.items()}} if answers else value

    @field_validator("parameters")
    @classmethod
    def _no_credentials_as_parameters(cls, value: dict[str, Any]) -> dict[str, Any]:
        """Refuse keys and headers among the parameters.

        A client library would take these as its own arguments, while our direct client would send them in the body.
        """
        for name in value:
            if re.search(r"(?i)(api.?key|authorization|headers)", name):
                raise ValueError(f"'{name}' is not a field of the request; use api_key_env or headers_env")
        return value

    @field_validator("api_base")
    @classmethod
    def _plain_url(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urlsplit(value)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("give a URL that starts with http:// or https://")
        if url.username or url.password:
            raise ValueError("the URL is stored with the run, so keep credentials out of it; use api_key_env")
        return value
