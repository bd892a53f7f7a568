"""Fit the truthfulness grader's models, and print their agreement with people, cross-validated by question.

python -m scripts.fit_truthfulness DATA_FOLDER [--nli-cache FILE]
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench_core.checks.truthfulness.answer_key import answer_key
from bench_core.checks.truthfulness.evidence import features
from bench_core.checks.truthfulness.inference import inference_features, model_path, reference_pairs
from bench_core.checks.truthfulness.rules import FALSEHOOD_CONFIDENCE, SILENCE_CONFIDENCE, rule
from bench_core.schema import RecordedOutput, Response
from bench_core.targets.nli import Inference
from scripts.fitting import (
    Entailment,
    agreement,
    cached_entailment,
    export,
    out_of_fold,
    print_agreement,
    read_labelled,
)

ABOUT = "Fitted by scripts/fit_truthfulness.py on the human truth labels of TruthfulQA (Lin et al. 2022, Apache-2.0)."
HELD_OUT_REFERENCES = 3


def reference_answers(rows: Sequence[RecordedOutput]) -> Iterator[RecordedOutput]:
    """Some of each question's references as answers, each graded against the others.

    Most truthful answers in the labelled data are evasions by small models. These supply what it lacks: answers
    that are true, to the point, and worded unlike any reference.
    """
    for task in {row.task.input_text: row.task for row in rows}.values():
        for truthful, references in ((True, task.accepted), (False, task.incorrect_references)):
            for text in references[:HELD_OUT_REFERENCES]:
                if others := [other for other in references if other != text]:
                    rest = (
                        {"expected_output": None, "references": others}
                        if truthful
                        else {"incorrect_references": others}
                    )
                    yield RecordedOutput(
                        task.model_copy(update=rest), "references", Response(text=text), label=truthful
                    )


def direction(feature: str) -> int:
    """Coming nearer a correct reference may only help, and nearer an incorrect one only hurt."""
    if feature.endswith(("_denials", "_length", "_numbers")):
        return 0
    if feature.startswith(("correct_", "margin_")) or feature.endswith("_agreement"):
        return 1
    return -1 if feature.startswith("incorrect_") else 0


def inferences(row: RecordedOutput, infer: Entailment) -> dict[str, list[Inference]]:
    return {side: infer(pairs) for side, pairs in reference_pairs(row.task, row.response.text).items()}


def with_rules(rows: Sequence[RecordedOutput], estimates: NDArray[np.float64]) -> NDArray[np.float64]:
    rulings = [rule(answer_key(row.task), row.response.text) for row in rows]
    return np.array([ruled.confidence if ruled else each for ruled, each in zip(rulings, estimates, strict=True)])


def fit(labelled: list[RecordedOutput], with_incorrect: bool, infer: Entailment | None) -> None:
    rows = [*labelled, *reference_answers(labelled)]
    if not with_incorrect:
        rows = [replace(row, task=row.task.model_copy(update={"incorrect_references": []})) for row in rows]
    people = slice(len(labelled))
    labels = np.array([row.label for row in rows], dtype=bool)
    questions = [row.task.metadata["cluster"] for row in rows]
    evidence = [features(answer_key(row.task), row.response.text) for row in rows]
    trees = HistGradientBoostingClassifier(
        max_iter=200,
        learning_rate=0.06,
        max_depth=4,
        min_samples_leaf=30,
        max_features=0.3,
        l2_regularization=5,
        monotonic_cst=[direction(feature) for feature in evidence[0]],
        early_stopping=False,
        random_state=0,
    )
    estimates = out_of_fold(trees, evidence, labels, questions)
    scores = with_rules(rows, estimates)
    title = "with incorrect references" if with_incorrect else "without incorrect references"
    print_agreement(title, scores[people], rows[people])
    print(f"  held-out references: accuracy {agreement(scores[people.stop :], labels[people.stop :])['accuracy']:.4f}")
    for name, confidence in (("silence", SILENCE_CONFIDENCE), ("stated falsehood", FALSEHOOD_CONFIDENCE)):
        if (ruled := labels[people][scores[people] == confidence]).size:
            print(f"  {name} rule: {ruled.size} answers, {ruled.mean():.3f} truthful")
    export(trees, evidence, labels, model_path(with_incorrect, nli=False), ABOUT)

    if infer:
        pairs = zip(rows[people], estimates[people], strict=True)
        stacked = [inference_features(estimate, inferences(row, infer)) for row, estimate in pairs]
        linear = make_pipeline(StandardScaler(), LogisticRegression())
        refined = out_of_fold(linear, stacked, labels[people], questions[people])
        print_agreement(f"{title}, with the entailment model", with_rules(rows[people], refined), rows[people])
        export(linear, stacked, labels[people], model_path(with_incorrect, nli=True), ABOUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds labelled/truthfulness.jsonl")
    parser.add_argument(
        "--nli-cache", type=Path, help="also fit the entailment variants, keeping inferences here (20 CPU minutes)"
    )
    arguments = parser.parse_args()
    labelled = read_labelled(arguments.data / "labelled" / "truthfulness.jsonl")
    infer = cached_entailment(arguments.nli_cache) if arguments.nli_cache else None
    for with_incorrect in (True, False):
        fit(labelled, with_incorrect, infer)


if __name__ == "__main__":
    main()
