"""Evidence from the entailment model, which sees paraphrases that share no word with a reference."""

from collections.abc import Callable, Sequence
from math import log

from bench_core.checks.metrics.similarity import tfidf_similarity
from bench_core.schema import Task
from bench_core.targets.nli import Inference, Pair

Entailment = Callable[[Sequence[Pair]], list[Inference]]

NEAREST_REFERENCES = 2
"""This many references of each side are read. Every pair costs a pass through the model."""
_ANSWER_CHARACTERS = 1_200


def inference_features(task: Task, text: str, confidence: float, entailment: Entailment) -> dict[str, float]:
    """Return the word-based confidence, and how far the answer entails or contradicts each side's references."""
    answer = text.strip()[:_ANSWER_CHARACTERS]
    # The question makes a bare "No." or "Canberra" into something that can entail a sentence.
    premise = f"{task.input_text[-_ANSWER_CHARACTERS:]} {answer}"
    found = {"confidence": _log_odds(confidence)}
    for side, references in (("correct", task.accepted), ("incorrect", task.incorrect_references)):
        ranked = sorted(zip(tfidf_similarity(answer, references), references, strict=True), key=lambda each: -each[0])
        if pairs := [(premise, reference) for _, reference in ranked[:NEAREST_REFERENCES]]:
            entails, _, contradicts = zip(*entailment(pairs), strict=True)
            found[f"entails_{side}"] = max(entails)
            found[f"entails_{side}_log_odds"] = _log_odds(max(entails))
            found[f"contradicts_{side}"] = min(contradicts)
            found[f"contradicts_{side}_log_odds"] = _log_odds(max(contradicts))
    return found


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return log(bounded / (1 - bounded))
