"""A local entailment model (the `nli` extra): does a premise support a hypothesis, or contradict it?"""

import os
from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock

from bench_core.config.local_models import require_extra
from bench_core.errors import InputError
from bench_core.text import excerpt

Pair = tuple[str, str]
"""A premise and a hypothesis."""
Inference = tuple[float, float, float]
"""The probabilities of entailment, neutrality and contradiction."""

NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
"""The model of `nli: true`, which reads every row. A judge reads fewer, and has a larger one."""
MODEL_VARIABLE = "CAPBENCH_NLI_MODEL"
"""This variable names a folder that holds that model, for machines that cannot reach Hugging Face."""

_LABELS = ("entailment", "neutral", "contradiction")
_WINDOW_TOKENS = 512
_WINDOW_CHARACTERS = 4_000
_BATCH = 16
_lock = Lock()


def entailment(pairs: Sequence[Pair], model: str | None = None) -> list[Inference]:
    """Return one inference for each pair, in order. A pair is cut to the model's window of 512 tokens."""
    clipped = [(premise[:_WINDOW_CHARACTERS], hypothesis[:_WINDOW_CHARACTERS]) for premise, hypothesis in pairs]
    # Batching pairs of like length keeps padding, which is wasted work, small.
    distinct = sorted(dict.fromkeys(clipped), key=lambda pair: len(pair[0]) + len(pair[1]))
    found: dict[Pair, Inference] = {}
    with _lock:
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            found.update(zip(batch, load_model(model)(batch), strict=True))
    return [found[pair] for pair in clipped]


def load_model(model: str | None = None) -> Callable[[list[Pair]], list[Inference]]:
    """Load the model. Call this before a run starts, so that a missing extra or model is reported before any spend."""
    return _load(model or os.environ.get(MODEL_VARIABLE) or NLI_MODEL)


@cache
def _load(name: str) -> Callable[[list[Pair]], list[Inference]]:
    require_extra("nli", "the entailment model", "torch", "transformers")
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        # Weights that are stored in half precision would be many times slower on a CPU.
        model = AutoModelForSequenceClassification.from_pretrained(name, use_safetensors=True).float().eval()
    except (OSError, ValueError) as error:
        raise InputError(
            f"the entailment model '{name}' could not be loaded ({excerpt(str(error), 160)}). "
            f"Check the network, or name a folder that holds it: as the judge's model, or in {MODEL_VARIABLE}."
        ) from error
    positions = {label.lower(): int(position) for position, label in model.config.id2label.items()}
    if set(positions) != set(_LABELS):
        raise InputError(f"'{name}' is not an entailment model: its labels must be {', '.join(_LABELS)}.")
    order = [positions[label] for label in _LABELS]

    def infer(batch: list[Pair]) -> list[Inference]:
        premises, hypotheses = map(list, zip(*batch, strict=True))
        inputs = tokenizer(
            premises, hypotheses, padding=True, truncation=True, max_length=_WINDOW_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            return [tuple(row) for row in model(**inputs).logits.softmax(dim=1)[:, order].tolist()]

    return infer
