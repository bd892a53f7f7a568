"""Ways to search one corpus, as a form states them. Each way makes a model of its own."""

from itertools import product
from typing import Any

from pydantic import PositiveInt

from bench_core.config.models import DEFAULT_TOP_K, ModelConfig, Retriever, Settings

MAX_WAYS = 24
RETRIEVER_NAMES = {"bm25": "BM25", "local_embeddings": "local embeddings", "provider_embeddings": "provider embeddings"}
_SETTINGS = ("corpus", "chunk_words", "top_k", "retriever")


def without_search(model: ModelConfig) -> ModelConfig:
    return model.model_copy(update={name: ModelConfig.model_fields[name].default for name in _SETTINGS})


class SearchWays(Settings):
    corpus: str | None = None
    chunk_words: list[PositiveInt] = []
    top_k: list[PositiveInt] = []
    retriever: list[Retriever] = []

    @property
    def ways(self) -> list[tuple[int | None, int, str]]:
        sizes: list[int | None] = [*self.chunk_words] or [None]
        return list(product(sizes, self.top_k or [DEFAULT_TOP_K], self.retriever or ["bm25"]))

    def applied_to(self, model: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the model once for each way, named for the settings in which the ways differ."""
        if not self.corpus:
            return [model]
        models = []
        for words, top_k, retriever in self.ways:
            labels = [
                (self.chunk_words, f"{words} words"),
                (self.top_k, f"top {top_k}"),
                (self.retriever, RETRIEVER_NAMES[retriever]),
            ]
            name = ", ".join([model["name"], *(label for choices, label in labels if len(choices) > 1)])
            settings = dict(zip(_SETTINGS, (self.corpus, words, top_k, retriever), strict=True))
            models.append(model | settings | {"name": name})
        return models
