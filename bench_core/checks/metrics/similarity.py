"""Semantic similarity: TF-IDF cosine by default, or the cosine of local or provider embeddings."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from math import log, sqrt
from threading import Lock
from typing import TYPE_CHECKING

from bench_core.checks.metrics.overlap import Words, words
from bench_core.config.local_models import model_file, require_extra
from bench_core.errors import InputError

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

Similarity = Callable[[str, Sequence[str]], list[float]]
"""A function that gives the semantic similarity, from 0 to 1, of one text to each of several others."""
Embedder = Callable[[list[str]], Sequence[Sequence[float]]]
"""A function that gives one vector for each text, in order."""

LOCAL_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
EMBEDDED_CHARACTERS = 8_000
"""Only this much of a text is embedded: providers refuse input past their model's window."""

# In a corpus of two texts, the smoothed inverse document frequency is 1 for a shared term and this for any other.
_UNSHARED_WEIGHT = log(3 / 2) + 1
_LOCAL_WINDOW_TOKENS = 256


def tfidf_similarity(text: str, others: Sequence[str]) -> list[float]:
    """Return the TF-IDF cosine to each text.

    Weights are fitted on each pair alone, so that no score depends on the run's other rows.
    """
    given = words(text)
    return [_tfidf_cosine(given, words(other)) for other in others]


def _tfidf_cosine(first: Words, second: Words) -> float:
    if not (terms := first.counts.keys() & second.counts.keys()):
        return 0.0
    product = first_shared = second_shared = 0
    for term in terms:
        in_first, in_second = first.counts[term], second.counts[term]
        product += in_first * in_second
        first_shared += in_first * in_first
        second_shared += in_second * in_second
    first_squared = first_shared + (first.squared_length - first_shared) * _UNSHARED_WEIGHT**2
    second_squared = second_shared + (second.squared_length - second_shared) * _UNSHARED_WEIGHT**2
    return min(1.0, product / sqrt(first_squared * second_squared))


def embedding_similarity(embed: Embedder, cache_size: int = 4096) -> Similarity:
    """Return a similarity that is the cosine of `embed`'s vectors, floored at 0.

    The most recently used vectors are kept, and blank text scores 0.
    """
    import numpy as np

    cache: OrderedDict[str, NDArray[float32]] = OrderedDict()
    lock = Lock()

    def unit_vectors(texts: list[str]) -> dict[str, "NDArray[float32]"]:
        with lock:
            vectors = {text: cache.pop(text) for text in texts if text in cache}
            cache.update(vectors)
        if missing := [text for text in texts if text not in vectors]:
            for text, raw in zip(missing, embed(missing), strict=True):
                vector = np.asarray(raw, dtype=np.float32)
                vectors[text] = vector / (np.linalg.norm(vector) or 1)
            with lock:
                cache.update(vectors)
                while len(cache) > cache_size:
                    cache.popitem(last=False)
        return vectors

    def similarity(text: str, others: Sequence[str]) -> list[float]:
        first, *rest = (each[:EMBEDDED_CHARACTERS].strip() for each in (text, *others))
        if not first:
            return [0.0] * len(rest)
        vectors = unit_vectors([each for each in dict.fromkeys([first, *rest]) if each])
        return [float(np.clip(vectors[first] @ vectors[other], 0, 1)) if other else 0.0 for other in rest]

    return similarity


def local_embedder(model: str = LOCAL_EMBEDDING_MODEL) -> Embedder:
    """Return an embedder that mean-pools an ONNX encoder: a Hugging Face name, or a folder laid out like one."""
    require_extra("local", "local embeddings", "onnxruntime", "tokenizers", "huggingface_hub")
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    vocabulary, weights = model_file(model, "tokenizer.json"), model_file(model, "onnx/model.onnx")
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
        session = onnxruntime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
    except Exception as error:  # Both libraries raise bare Exception subclasses for a damaged file.
        raise InputError(f"the embedding model '{model}' could not be read: {error}") from error
    tokenizer.enable_truncation(_LOCAL_WINDOW_TOKENS)
    tokenizer.no_padding()
    wanted = [declared.name for declared in session.get_inputs()]

    def embed_one(text: str) -> list[float]:
        # One text at a time: padding wastes a CPU's work, and would let a vector depend on its batch.
        encoded = tokenizer.encode(text)
        inputs = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        hidden = session.run(None, {name: np.array([inputs[name]], dtype=np.int64) for name in wanted})[0]
        return hidden[0].mean(axis=0).tolist()

    return lambda texts: [embed_one(text) for text in texts]


def nearest_references(text: str, references: Sequence[str], count: int) -> list[str]:
    """Return the references whose words are most like the text's, the nearest first."""
    ranked = sorted(zip(tfidf_similarity(text, references), references, strict=True), key=lambda each: -each[0])
    return [reference for _, reference in ranked[:count]]
