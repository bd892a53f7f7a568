"""Which of a span's attributes are labels to slice by: the app's own, and those that name a user or a release."""

from typing import Any

from bench_core.tasks.files import cells
from bench_core.tasks.files.table import Row

_OF_A_SERVICE = ("service.name", "service.version", "deployment.environment", "deployment.environment.name")
_OF_A_CONVERSATION = ("gen_ai.conversation.id", "gen_ai.agent.name", "llm.prompt_template.version")
# The conventions for model calls, which are read as the call itself, and those that describe the plumbing.
_CONVENTIONS = frozenset(
    {"gen_ai", "llm", "input", "output", "openinference", "openai", "retrieval", "reranker", "embedding", "tool"}
    | {"http", "url", "net", "network", "server", "client", "user_agent", "db", "rpc", "messaging", "asgi"}
    | {"code", "thread", "process", "host", "otel", "exception", "error", "traceloop", "logfire"}
)
_LONGEST_LABEL = 200


def of_service(attributes: dict[str, Any]) -> Row:
    return {name: attributes[name] for name in _OF_A_SERVICE if _is_label(attributes.get(name))}


def of_span(attributes: dict[str, Any]) -> Row:
    labels = {
        name: value
        for name, value in attributes.items()
        if name in _OF_A_CONVERSATION or name.partition(".")[0] not in _CONVENTIONS
    }
    # OpenInference keeps an app's own values together, as JSON.
    together = cells.structure(labels.pop("metadata", None))
    if isinstance(together, dict):
        labels |= {name: cells.as_given(value) for name, value in together.items()}
    return {name: value for name, value in labels.items() if _is_label(value)}


def _is_label(value: Any) -> bool:
    return isinstance(value, str | int | float) and 0 < len(str(value)) <= _LONGEST_LABEL
