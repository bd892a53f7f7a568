"""Search by meaning: the cosine between the embeddings of a question and of each passage."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from bench_core.checks.metrics.similarity import EMBEDDED_CHARACTERS, LOCAL_EMBEDDING_MODEL, Embedder, local_embedder
from bench_core.config.environment import is_local
from bench_core.config.local_models import require_extra
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.execute.budget import Budget, Halt
from bench_core.schema import Chunk, Response, digest
from bench_core.targets.caller import CHARACTERS_PER_TOKEN
from bench_core.targets.embeddings import provider_embedder
from bench_core.targets.prices import price_of
from bench_core.targets.threads import in_thread

Vectors = NDArray[np.float32]

_BATCH = 32
_PROBE = "This sentence shows which model made the vectors that are stored with it."
_SAME_MODEL = 0.999


class VectorSearch:
    """One embedding model. Its vectors are kept in the workspace's cache, so that a passage is paid for once."""

    def __init__(self, retriever: str, config: RunConfig) -> None:
        self.activity: str | None = None
        self.dollars_per_character: float | None = 0.0
        self._embed: Embedder | None = None
        if retriever == "local_embeddings":
            require_extra("local", "local embeddings", "onnxruntime", "tokenizers")
            self.name = LOCAL_EMBEDDING_MODEL
            return
        model = config.embedding_model
        if model is None:
            raise InputError("'retriever: provider_embeddings' needs an 'embedding_model'. Add one to the config.")
        self.name, self._embed = model.model, provider_embedder(model)
        if price := price_of(model):
            self.dollars_per_character = price.input / 1e6 / CHARACTERS_PER_TOKEN
        elif not is_local(model.api_base or ""):
            self.dollars_per_character = None
            if config.max_cost:
                raise InputError(
                    f"max_cost cannot be kept, as the price of '{model.model}' is not known. "
                    "Give the embedding_model 'price: {input: ..., output: 0}' in dollars per million tokens."
                )

    async def search(
        self, passages: list[Chunk], queries: list[str], depth: int, budget: Budget, workspace: Path
    ) -> list[list[Chunk]]:
        cache = workspace / ".cache" / "embeddings"
        try:
            [probe] = await self._new_vectors([_PROBE], budget)
            texts = [passage.content for passage in passages]
            passage_vectors = await self._vectors(texts, "passages", probe, budget, cache)
            query_vectors = await self._vectors(queries, "questions", probe, budget, cache)
        except InputError as error:
            raise Halt("failed", f"The documents cannot be searched: {error}", grace_s=0, bad_input=True) from None
        finally:
            self.activity = None

        def rank() -> list[list[Chunk]]:
            orders = ((-(passage_vectors @ vector)).argsort(kind="stable")[:depth] for vector in query_vectors)
            return [[passages[place] for place in order] for order in orders]

        return await in_thread(rank)

    async def _vectors(self, texts: list[str], what: str, probe: Vectors, budget: Budget, cache: Path) -> Vectors:
        parts = []
        for start in range(0, len(texts), _BATCH):
            self.activity = f"Embedding the {what}: {start:,} of {len(texts):,}."
            batch = [text[:EMBEDDED_CHARACTERS] for text in texts[start : start + _BATCH]]
            path = cache / f"{digest([self.name, batch])}.npy"
            vectors = _cached(path, probe)
            if vectors is None:
                vectors = await self._new_vectors(batch, budget)
                _store(path, probe, vectors)
            parts.append(vectors)
        return np.concatenate(parts)

    async def _new_vectors(self, texts: list[str], budget: Budget) -> Vectors:
        """Embed the texts as unit vectors. Their cost is worked out from their length."""
        embed = self._embed = self._embed or await in_thread(local_embedder)
        embedded: list[Sequence[float]] = []

        async def attempt() -> Response:
            embedded.extend(await in_thread(embed, texts))
            return Response(cost=sum(map(len, texts)) * (self.dollars_per_character or 0))

        await budget.pay(f"{self.name} (embeddings)", attempt)
        try:
            vectors = np.array(embedded, dtype=np.float32).reshape(len(texts), -1)
        except (TypeError, ValueError):
            raise InputError("the embedding model did not give one list of numbers for each text.") from None
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def _cached(path: Path, probe: Vectors) -> Vectors | None:
    """Return the stored vectors, unless the model has changed under its name, which the probe in row 0 shows."""
    try:
        stored: Vectors = np.load(path)
        return stored[1:] if stored[0] @ probe >= _SAME_MODEL else None
    except (OSError, ValueError, EOFError):  # It is missing or damaged, or its vectors have another length.
        return None


def _store(path: Path, probe: Vectors, vectors: Vectors) -> None:
    with suppress(OSError):  # A full disk costs the cache, and nothing else.
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid4().hex}.partial.npy")
        np.save(partial, np.vstack([probe, vectors]))
        partial.replace(path)
