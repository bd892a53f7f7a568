"""A run's corpora, and the passages that each model's settings find in them."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.documents.corpus import Corpus, read_corpus
from bench_core.errors import InputError
from bench_core.prompts.retrieved import search_query
from bench_core.runs.execute.budget import Budget
from bench_core.schema import Chunk, Task
from bench_core.schema.run_spec import CorpusSpec
from bench_core.targets.threads import in_thread

if TYPE_CHECKING:
    from bench_core.runs.retrieval.vectors import VectorSearch


class Searches:
    """Making one reads the corpora and checks the embedders' settings. Nothing is indexed until a search is made."""

    def __init__(self, config: RunConfig | None = None) -> None:
        self.models = [model for model in config.models if model.corpus] if config else []
        self.corpora: dict[str, Corpus] = {}
        """By path."""
        self.by_vectors: dict[str, VectorSearch] = {}
        """By `retriever`."""
        self.found: dict[str, dict[str, list[Chunk]]] = {model.name: {} for model in self.models}
        """The passages, by the model's name and then by query."""
        for model in self.models:
            assert config and model.corpus
            if model.corpus not in self.corpora:
                try:
                    self.corpora[model.corpus] = read_corpus(model.corpus)
                except InputError as error:
                    raise InputError(f"the corpus of '{model.name}': {error}") from None
            if model.retriever != "bm25" and model.retriever not in self.by_vectors:
                from bench_core.runs.retrieval import vectors  # It needs numpy, which a run loads as late as it can.

                self.by_vectors[model.retriever] = vectors.VectorSearch(model.retriever, config)

    def corpus_of(self, model: ModelConfig) -> Corpus:
        return self.corpora[model.corpus or ""]

    def describe(self, model: ModelConfig) -> CorpusSpec | None:
        if model.name not in self.found:
            return None
        corpus, vectors = self.corpus_of(model), self.by_vectors.get(model.retriever)
        return CorpusSpec(documents=len(corpus.documents), hash=corpus.fingerprint, embedder=vectors and vectors.name)

    @property
    def activity(self) -> str | None:
        """Say how far the embedding has got, while it goes on."""
        return next((vectors.activity for vectors in self.by_vectors.values() if vectors.activity), None)

    async def search(self, tasks: Iterable[Task], budget: Budget, workspace: Path) -> None:
        """Fill in `found` for these tasks. It raises Halt if an embedder fails, or the spending cap is reached."""
        queries = _queries(tasks) if self.models else []
        if not queries:
            return
        for alike in self._sharing_an_index():
            first, depth = alike[0], max(model.top_k for model in alike)
            passages = await in_thread(self.corpus_of(first).passages, first.chunk_words)
            if vectors := self.by_vectors.get(first.retriever):
                rankings = await vectors.search(passages, queries, depth, budget, workspace)
            else:
                rankings = await in_thread(_by_keywords, passages, queries, depth)
            self._keep(alike, queries, rankings)

    def search_by_keywords(self, tasks: Iterable[Task]) -> None:
        """Fill in `found` for an estimate. BM25 stands in for embeddings, which take time and may cost money."""
        queries = _queries(tasks) if self.models else []
        for alike in self._sharing_an_index():
            passages = self.corpus_of(alike[0]).passages(alike[0].chunk_words)
            self._keep(alike, queries, _by_keywords(passages, queries, max(model.top_k for model in alike)))

    def _sharing_an_index(self) -> Collection[list[ModelConfig]]:
        groups: dict[object, list[ModelConfig]] = {}
        for model in self.models:
            groups.setdefault((model.corpus, model.chunk_words, model.retriever), []).append(model)
        return groups.values()

    def _keep(self, models: list[ModelConfig], queries: list[str], rankings: list[list[Chunk]]) -> None:
        for model in models:
            for query, ranking in zip(queries, rankings, strict=True):
                self.found[model.name][query] = ranking[: model.top_k]


def _queries(tasks: Iterable[Task]) -> list[str]:
    return list(dict.fromkeys(map(search_query, tasks)))


def _by_keywords(passages: list[Chunk], queries: list[str], depth: int) -> list[list[Chunk]]:
    from bench_core.documents.bm25 import Bm25Index

    index = Bm25Index(passages)
    return [index.search(query, depth) for query in queries]
