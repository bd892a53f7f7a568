"""Search by meaning: the cosine between the embeddings of a question and of each passage."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from bench_core.checks.metrics.similarity import EMBEDDED_CHARACTERS, LOCAL_EMBEDDING_MODEL, Embedder, local_embedder
from bench_core.config.environment import is_local
from bench_core.config.local_models import require_extra
from bench_core.config.models import Price
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.execute.budget import Budget, Halt
from bench_core.runs.execute.daily_budget import refuse_an_unknown_price, within_daily_budget
from bench_core.schema import Chunk, Prompt, Response, digest
from bench_core.targets.base import Target
from bench_core.targets.caller import CHARACTERS_PER_TOKEN
from bench_core.targets.embeddings import provider_embedder
from bench_core.targets.prices import price_of
from bench_core.targets.threads import in_thread

Vectors = NDArray[np.float32]

_BATCH = 32
_PROBE = "This sentence shows which model made the vectors that are stored with it."
_SAME_MODEL = 0.999


@dataclass
class _Embedding:
    """An embedder as a target, so that its calls are paid for as any model's are. Each message is a text to embed."""

    embed: Embedder | None
    """None stands for the local model, which is loaded when it is first needed."""
    price: Price | None = None

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        embed = self.embed = self.embed or await in_thread(local_embedder)
        texts = [message["content"] for message in prompt.messages]
        return Response(state={"vectors": await in_thread(embed, texts)}, cost=self.cost_of(sum(map(len, texts))))

    def cost_of(self, characters: int) -> float:
        """Work out the cost from the length, as not every provider reports an embedding's tokens."""
        return characters / CHARACTERS_PER_TOKEN * self.price.input / 1e6 if self.price else 0.0

    async def close(self) -> None:
        return None


class VectorSearch:
    """One embedding model. Its vectors are kept in the workspace's cache, so that a passage is paid for once."""

    def __init__(self, retriever: str, config: RunConfig) -> None:
        self.activity: str | None = None
        self._target: Target
        if retriever == "local_embeddings":
            require_extra("local", "local embeddings", "onnxruntime", "tokenizers")
            self.name, self._is_priced = LOCAL_EMBEDDING_MODEL, True
            self._target = self._embedding = _Embedding(None)
            return
        model = config.embedding_model
        if model is None:
            raise InputError("'retriever: provider_embeddings' needs an 'embedding_model'. Add one to the config.")
        price = price_of(model)
        self.name, self._is_priced = model.model, price is not None or is_local(model.api_base or "")
        if not self._is_priced:
            refuse_an_unknown_price(model, config)
        self._embedding = _Embedding(provider_embedder(model), price)
        self._target = within_daily_budget(self._embedding, model, price)

    def cost_of(self, characters: int) -> float | None:
        """Return what it would cost to embed this much text, or None if the price is not known."""
        return self._embedding.cost_of(characters) if self._is_priced else None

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
        """Embed the texts as unit vectors."""
        prompt = Prompt([{"role": "user", "content": text} for text in texts])
        reply = await budget.pay(f"{self.name} (embeddings)", partial(self._target.send, prompt, 0))
        try:
            vectors = np.array(reply.state["vectors"], dtype=np.float32).reshape(len(texts), -1)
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
        unfinished = path.with_name(f"{uuid4().hex}.partial.npy")
        np.save(unfinished, np.vstack([probe, vectors]))
        unfinished.replace(path)
