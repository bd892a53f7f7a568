"""Ways to search one corpus, as a form states them. Each way makes a model of its own."""

from collections.abc import Mapping, Sized
from itertools import product
from typing import Any

from pydantic import PositiveInt, ValidationError

from bench_core.config.models import DEFAULT_TOP_K, ModelConfig, Retriever, Settings
from bench_core.errors import InputError

MAX_WAYS = 24
RETRIEVER_NAMES = {"bm25": "BM25", "local_embeddings": "local embeddings", "provider_embeddings": "provider embeddings"}
_SETTINGS = ("corpus", "chunk_words", "top_k", "retriever")


def without_search(model: ModelConfig) -> ModelConfig:
    return model.model_copy(update={name: ModelConfig.model_fields[name].default for name in _SETTINGS})


def is_same_but_for_search(model: ModelConfig, base: ModelConfig) -> bool:
    """Tell whether `searching` could have made this model from the base."""
    renamed = model.model_copy(update={"name": base.name})
    return model.name.startswith(base.name) and without_search(renamed) == without_search(base)


class SearchWays(Settings):
    corpus: str | None = None
    chunk_words: list[PositiveInt] = []
    top_k: list[PositiveInt] = []
    retriever: list[Retriever] = []


def searching(model: dict[str, Any], stated: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the model once for each of the stated ways, named for the settings in which the ways differ."""
    if not stated:
        return [model]
    try:
        asked = SearchWays(**stated)
    except ValidationError:
        raise InputError("The words in a passage, and the number of passages, are whole numbers above 0.") from None
    if not asked.corpus:
        raise InputError("Choose the documents to search, or switch searching off.")
    sizes: list[int | None] = [*asked.chunk_words] or [None]
    ways = list(product(sizes, asked.top_k or [DEFAULT_TOP_K], asked.retriever or ["bm25"]))
    if len(ways) > MAX_WAYS:
        raise InputError(f"That makes {len(ways):,} ways to search, and the limit is {MAX_WAYS}. Choose fewer values.")
    models = []
    for words, top_k, retriever in ways:
        labels: list[tuple[Sized, str]] = [
            (asked.chunk_words, f"{words} words"),
            (asked.top_k, f"top {top_k}"),
            (asked.retriever, RETRIEVER_NAMES[retriever]),
        ]
        name = ", ".join([model["name"], *(label for choices, label in labels if len(choices) > 1)])
        settings = dict(zip(_SETTINGS, (asked.corpus, words, top_k, retriever), strict=True))
        models.append(model | settings | {"name": name})
    return models
