"""What the entailment model is asked about an answer, and the features that are made of its replies."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from bench_core.checks.grounding.sources import Sources
from bench_core.checks.metrics.similarity import nearest_references
from bench_core.schema import Task
from bench_core.targets.nli import Inference, Pair

_NEAREST_REFERENCES = 2
_QUESTION_CHARACTERS = 240
_ANSWER_CHARACTERS = 700
_REFERENCE_CHARACTERS = 500
_CLAIMS_READ = 4
"""Each pair costs a pass through the model, so it reads the claims that are furthest from the context."""
_EVIDENCE_LINES = 3


def answer_pairs(task: Task, answer: str) -> list[Pair]:
    """Ask whether the answer entails the nearest references. The question turns a bare name into a statement."""
    question = task.input_text.strip()[-_QUESTION_CHARACTERS:]
    premise = f"Question: {question} Answer: {_both_ends(answer.strip())}"
    return [
        (premise, f"Question: {question} Answer: {reference[:_REFERENCE_CHARACTERS]}")
        for reference in nearest_references(answer, task.accepted, _NEAREST_REFERENCES)
    ]


def _both_ends(answer: str) -> str:
    if len(answer) <= _ANSWER_CHARACTERS:
        return answer
    half = _ANSWER_CHARACTERS // 2
    return f"{answer[:half]} ... {answer[-half:]}"


def answer_features(confidence: float, inferences: Sequence[Inference]) -> dict[str, float]:
    """Return the offline grader's confidence, with the model's view of the reference that the answer fits best."""
    return {"confidence": confidence, "entails": max(entails for entails, _, _ in inferences)}


def weakest_claims(claims: Sequence[Mapping[str, Any]]) -> list[str]:
    return [claim["text"] for claim in sorted(claims, key=lambda claim: claim["support"])[:_CLAIMS_READ]]


def claim_pairs(claims: Sequence[str], sources: Sources) -> list[Pair]:
    """Ask whether each claim is entailed by the lines of the context that are nearest to it."""
    pairs = []
    for claim in claims:
        nearest = sources.evidence(claim, most=_EVIDENCE_LINES) or sources.lines[:_EVIDENCE_LINES]
        in_order = sorted(nearest, key=sources.lines.index)
        pairs.append((" ".join(line.text for line in in_order), claim))
    return pairs


def faithfulness_features(confidence: float, inferences: Sequence[Inference]) -> dict[str, float]:
    return {"confidence": confidence, "entails": fmean(entails for entails, _, _ in inferences)}
