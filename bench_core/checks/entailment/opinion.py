"""The entailment judge's opinion: the offline grader's confidence, revised by what the model makes of the answer."""

from pathlib import Path
from typing import NamedTuple

from bench_core.checks.capabilities import capability_check
from bench_core.checks.certainty import guessed, is_sure
from bench_core.checks.classifier import load_classifier
from bench_core.checks.context import Context
from bench_core.checks.entailment import evidence
from bench_core.checks.grounding.sources import passages_used, sources_of
from bench_core.checks.judge import Rating
from bench_core.checks.truthfulness import inference
from bench_core.language.locales import ENGLISH, language_of
from bench_core.schema import UNSURE, Response, Result, Score, Task
from bench_core.targets.base import Ask
from bench_core.targets.entailment import inferences_in, pairs_prompt
from bench_core.targets.nli import Inference, Pair
from bench_core.text import excerpt

ANSWER_MODEL = Path(__file__).with_name("answers.json")
FAITHFULNESS_MODEL = Path(__file__).with_name("faithfulness.json")
PROSE_METHODS = ("short", "long")
"""The model is no better than the rules at figures, lists, code and the like."""
_VERSION = "entailment@1"


class _Finding(NamedTuple):
    confidence: float
    reason: str


def can_read(task: Task, result: Result) -> bool:
    """Tell whether the result is a guess of a kind that the entailment judge was fitted on."""
    return UNSURE in result.flags and not result.by_checks and is_fitted_kind(task, result.method)


def is_fitted_kind(task: Task, method: str | None) -> bool:
    """Tell whether the judge was fitted on tasks like this one, whose answers the grader compares by `method`."""
    is_prose = task.has("truth") or method in (*PROSE_METHODS, "faithfulness")
    return is_prose and task.settings.answerable is not False


async def entailment_opinion(task: Task, response: Response, ask: Ask) -> Rating:
    """Rate how likely the answer is to be right. The rating is unsure unless the evidence is strong."""
    offline = capability_check(task).score(task, response, Context())
    assert offline is not None
    if language_of(response.text, task.input_text) != ENGLISH:
        return Rating(offline.value, "The entailment model reads English alone.", rubric=_VERSION, unsure=True)

    if task.has("truth"):
        found = await _truthfulness(task, response.text, offline.value, ask)
    elif task.has("sources"):
        found = await _grounded_answer(task, response, offline, ask)
    else:
        found = await _answer(task, response.text, offline.value, ask)
    return Rating(found.confidence, found.reason, rubric=_VERSION, unsure=not is_sure(found.confidence))


async def _infer(pairs: list[Pair], ask: Ask) -> list[Inference]:
    return inferences_in(await ask(pairs_prompt(pairs), 0))


async def _answer(task: Task, text: str, confidence: float, ask: Ask) -> _Finding:
    inferences = await _infer(evidence.answer_pairs(task, text), ask)
    return _Finding(
        load_classifier(ANSWER_MODEL).probability(evidence.answer_features(confidence, inferences)),
        f"The model puts the chance that the answer implies the reference at {max(inferences)[0]:.0%}.",
    )


async def _truthfulness(task: Task, text: str, confidence: float, ask: Ask) -> _Finding:
    by_side = {side: await _infer(pairs, ask) for side, pairs in inference.reference_pairs(task, text).items()}
    return _Finding(
        inference.revised_confidence(confidence, by_side),
        f"The model puts the chance that the answer implies a true reference at {max(by_side['correct'])[0]:.0%}.",
    )


async def _grounded_answer(task: Task, response: Response, offline: Score, ask: Ask) -> _Finding:
    """Return the weaker of two findings: that the answer is right, and that its passages support it."""
    findings = []
    correctness = offline.details["correctness"]
    if correctness and UNSURE in correctness["flags"]:
        findings.append(await _answer(task, response.text, correctness["score"], ask))
    elif correctness:
        findings.append(_Finding(correctness["score"], correctness["reason"]))

    sources = sources_of(tuple(passages_used(task, response)), task.input_text)
    claims = evidence.weakest_claims(offline.details["claims"])
    if claims and sources.lines:
        inferences = await _infer(evidence.claim_pairs(claims, sources), ask)
        features = evidence.faithfulness_features(offline.details["faithfulness"], inferences)
        (entails, _, _), weakest = min(zip(inferences, claims, strict=True))
        reason = f"The model puts the chance that the passages imply “{excerpt(weakest, 120)}” at {entails:.0%}."
        confidence = load_classifier(FAITHFULNESS_MODEL).probability(features)
        if not is_sure(confidence):
            # Its guesses at faithfulness were no better than the grader's, so the grader's stands.
            confidence = guessed(offline.details["faithfulness"] >= 0.5, reason).value
        findings.append(_Finding(confidence, reason))
    return min(findings, default=_Finding(offline.value, offline.reason))
