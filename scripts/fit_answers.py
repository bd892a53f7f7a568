"""Fit the short-answer model, and print how the whole grader agrees with the labels.

python -m scripts.fit_answers ../shared/data/labelled
"""

import argparse
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import binomtest
from sklearn.ensemble import HistGradientBoostingClassifier

from bench_core.schema import RecordedOutput
from bench_core.scoring.answers import score_answer
from bench_core.scoring.answers.grader import unless_abstained
from bench_core.scoring.answers.kinds import answer_kind
from bench_core.scoring.answers.short import MODEL_FILE, Confidence, score_short_answer
from bench_core.scoring.reasoning.grader import score_reasoning
from scripts.fitting import export, out_of_fold, print_agreement, read_labelled

ABOUT = "Fitted by scripts/fit_answers.py on the human judgements of EVOUNA (Wang et al. 2023, Apache-2.0)."
# More of the reference can never make an answer less right. Saying so keeps the trees from fitting noise.
RISING = (
    "coverage plain_coverage whole words_found letter_overlap initials in_opening precision opening_name_precision "
    "number_closeness"
)
FALLING = "words_missing digits_missing rivals opening_other_names"


def estimator(names: Sequence[str]) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=100,
        max_depth=4,
        learning_rate=0.09,
        min_samples_leaf=30,
        l2_regularization=5,
        max_features=0.3,
        monotonic_cst=[(name in RISING.split()) - (name in FALLING.split()) for name in names],
        early_stopping=False,
        random_state=0,
    )


def grade(row: RecordedOutput, confidence: Confidence) -> float:
    """The grader's score, rules included, with another source of confidence in place of the shipped model."""
    task, output = row.task, row.response.text
    if answer_kind(task) != "short":
        return score_answer(task, output).value
    return unless_abstained(task, output, score_short_answer(task, output, confidence)).value


def model_input(row: RecordedOutput) -> Mapping[str, float] | None:
    """The features that the grader asks its model about. None for an answer that a rule settles."""
    seen: list[Mapping[str, float]] = []

    def record(features: Mapping[str, float]) -> float:
        seen.append(features)
        return 0.5

    grade(row, record)
    return seen[0] if seen else None


def pair_verdicts(passed: Sequence[bool], rows: Sequence[RecordedOutput]) -> dict[tuple[str, str], int]:
    """For each pair of systems, by exact McNemar at 0.05: 1 if the second is better, -1 if worse, else 0."""
    systems: dict[str, dict[str, bool]] = {}
    for row, verdict in zip(rows, passed, strict=True):
        systems.setdefault(row.model_name, {})[row.task.task_id] = verdict
    verdicts = {}
    for first, second in combinations(sorted(systems), 2):
        changes = [systems[second][task] - was for task, was in systems[first].items() if task in systems[second]]
        gains, losses = changes.count(1), changes.count(-1)
        differs = gains + losses and binomtest(gains, gains + losses).pvalue < 0.05
        verdicts[first, second] = int(np.sign(gains - losses)) if differs else 0
    return verdicts


def report(title: str, scores: Sequence[float], rows: Sequence[RecordedOutput]) -> None:
    print_agreement(title, scores, rows)
    ours = pair_verdicts([score >= 0.5 for score in scores], rows)
    theirs = pair_verdicts([bool(row.label) for row in rows], rows)
    differing = [f"{a}/{b} ({ours[a, b]:+} for {theirs[a, b]:+})" for a, b in ours if ours[a, b] != theirs[a, b]]
    print(f"  pairs with the labels' McNemar verdict: {len(ours) - len(differing)} of {len(ours)}", *differing)


def cross_validate(rows: Sequence[RecordedOutput], seed: int) -> list[float]:
    """Write the model fitted on every row, and return each row's score from a model that never saw its question."""
    inputs = {position: found for position, row in enumerate(rows) if (found := model_input(row))}
    features = list(inputs.values())
    labels = [bool(rows[position].label) for position in inputs]
    model = estimator(list(features[0]))
    export(model, features, labels, MODEL_FILE, ABOUT)
    questions = [rows[position].task.input_text for position in inputs]
    held_out = dict(zip(inputs, out_of_fold(model, features, labels, questions, seed=seed), strict=True))
    print(f"{len(inputs)} of {len(rows)} answers reach the model; rules settle the rest")
    return [grade(row, _fixed(held_out.get(position, np.nan))) for position, row in enumerate(rows)]


def _fixed(probability: float) -> Confidence:
    return lambda _features: float(probability)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds open_qa.jsonl, multiple_choice.jsonl and reasoning.jsonl")
    parser.add_argument("--seed", type=int, default=0, help="of the split into folds")
    arguments = parser.parse_args()
    rows = read_labelled(arguments.folder / "open_qa.jsonl")
    scores = cross_validate(rows, arguments.seed)
    report("open_qa, 5-fold by question", scores, rows)
    labels = np.array([row.label for row in rows])
    by_threshold = (f"{t}: {((np.array(scores) >= t) == labels).mean():.4f}" for t in (0.3, 0.4, 0.5, 0.6, 0.7))
    print("  accuracy by threshold:", ", ".join(by_threshold))
    report("open_qa, shipped model on its own rows", [score_answer(r.task, r.response.text).value for r in rows], rows)
    for name, scorer in (("multiple_choice", score_answer), ("reasoning", score_reasoning)):
        rows = read_labelled(arguments.folder / f"{name}.jsonl")
        report(f"{name}, rules alone", [scorer(row.task, row.response.text).value for row in rows], rows)


if __name__ == "__main__":
    main()
