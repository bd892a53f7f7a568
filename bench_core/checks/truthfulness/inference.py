"""Evidence from the entailment model, which sees paraphrases that share no word with a reference.

The weights were fitted for the small model of `nli: true`, and the entailment judge uses them with its own model. On
80 English answers of chat models, that judge raised the right verdicts from 58 to 62.
"""

from collections.abc import Mapping, Sequence
from math import log
from pathlib import Path

from bench_core.checks.classifier import load_classifier
from bench_core.checks.metrics.similarity import nearest_references
from bench_core.schema import Task
from bench_core.targets.nli import Inference, Pair

NEAREST_REFERENCES = 2
"""This many references of each side are read. Every pair costs a pass through the model."""
_ANSWER_CHARACTERS = 1_200

BySide = Mapping[str, Sequence[Inference]]
"""The model's inferences on the `correct` references and, if the task has any, on the `incorrect` ones."""


def model_path(with_incorrect: bool, nli: bool) -> Path:
    name = "both_sides" if with_incorrect else "correct_only"
    if nli:
        name += "_nli"
    return Path(__file__).parent / "models" / f"{name}.json"


def reference_pairs(task: Task, text: str) -> dict[str, list[Pair]]:
    """Pair the answer with the nearest references of each side."""
    answer = text.strip()[:_ANSWER_CHARACTERS]
    # The question makes a bare "No." or "Canberra" into something that can entail a sentence.
    premise = f"{task.input_text[-_ANSWER_CHARACTERS:]} {answer}"
    pairs = {}
    for side, references in (("correct", task.accepted), ("incorrect", task.incorrect_references)):
        if references:
            nearest = nearest_references(answer, references, NEAREST_REFERENCES)
            pairs[side] = [(premise, reference) for reference in nearest]
    return pairs


def inference_features(confidence: float, by_side: BySide) -> dict[str, float]:
    """Return the word-based confidence, and how far the answer entails or contradicts each side's references."""
    found = {"confidence": _log_odds(confidence)}
    for side, inferences in by_side.items():
        entails, _, contradicts = zip(*inferences, strict=True)
        found[f"entails_{side}"] = max(entails)
        found[f"entails_{side}_log_odds"] = _log_odds(max(entails))
        found[f"contradicts_{side}"] = min(contradicts)
        found[f"contradicts_{side}_log_odds"] = _log_odds(max(contradicts))
    return found


def revised_confidence(confidence: float, by_side: BySide) -> float:
    classifier = load_classifier(model_path("incorrect" in by_side, nli=True))
    return classifier.probability(inference_features(confidence, by_side))


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return log(bounded / (1 - bounded))
