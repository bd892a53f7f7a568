"""What the fit scripts share: labelled rows, cross-validation by question, agreement figures and export to JSON."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline

from bench_core.checks.classifier import Classifier
from bench_core.schema import UNSURE, RecordedOutput, Response, Score, Task
from bench_core.targets.nli import Inference, Pair, entailment
from bench_core.text import split_reasoning

Features = Sequence[Mapping[str, float]]
Entailment = Callable[[Sequence[Pair]], list[Inference]]
PARITY_TOLERANCE = 1e-3


def read_labelled(path: Path) -> list[RecordedOutput]:
    """The rows of a labelled JSON Lines file, with think blocks removed as they are in a run."""
    rows = []
    with path.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            fields = {name: row[name] for name in Task.model_fields if name in row}
            fields["context"] = [
                {"document_id": str(position), "content": chunk} if isinstance(chunk, str) else chunk
                for position, chunk in enumerate(fields.get("context", []), 1)
            ]
            response = Response(text=split_reasoning(row["actual_output"])[0])
            rows.append(RecordedOutput(Task(**fields), row["model_name"], response, label=row["label"]))
    return rows


def cached_entailment(path: Path, model: str | None = None) -> Entailment:
    """The entailment model, with its answers kept in a JSON Lines file."""
    path.touch()
    with path.open(encoding="utf-8") as lines:
        known = {(premise, hypothesis): tuple(found) for premise, hypothesis, found in map(json.loads, lines)}

    def infer(pairs: Sequence[Pair]) -> list[Inference]:
        if missing := [pair for pair in pairs if pair not in known]:
            known.update(zip(missing, entailment(missing, model), strict=True))
            with path.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps([*pair, known[pair]]) + "\n" for pair in missing)
        return [known[pair] for pair in pairs]

    return infer


class RowVerdict(NamedTuple):
    passed: bool
    score: float
    unsure: bool


def verdict_of(score: Score) -> RowVerdict:
    return RowVerdict(score.value >= 0.5 if score.passed is None else score.passed, score.value, UNSURE in score.flags)


def write_verdicts(path: Path, rows: Sequence[RecordedOutput], verdicts: Iterable[RowVerdict]) -> None:
    """Write each row's label beside the grader's verdict, as CSV."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["model_name", "task_id", "capability", "category", "label", *RowVerdict._fields])
        for row, verdict in zip(rows, verdicts, strict=True):
            writer.writerow(
                [row.model_name, row.task.task_id, row.task.capability, row.task.category, row.label, *verdict]
            )


def matrix(features: Features) -> NDArray[np.float64]:
    """One column per feature, in the order of the first row's keys."""
    return np.array([[row[name] for name in features[0]] for row in features], dtype=float)


def out_of_fold(
    estimator: Any, features: Features, labels: ArrayLike, questions: Sequence[str], folds: int = 5, seed: int = 0
) -> NDArray[np.float64]:
    """Each row's probability from a model that saw no answer to that row's question."""
    x, y = matrix(features), np.asarray(labels, dtype=bool)
    probabilities = np.zeros(len(y))
    for train, test in GroupKFold(folds, shuffle=True, random_state=seed).split(x, y, questions):
        probabilities[test] = clone(estimator).fit(x[train], y[train]).predict_proba(x[test])[:, 1]
    return probabilities


def calibration_error(scores: ArrayLike, labels: ArrayLike, bins: int = 10) -> float:
    """The mean gap between confidence and the share that is right, over equal-width bins weighted by size."""
    confidence = np.asarray(scores, dtype=float)
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    gaps = np.bincount(bin_of, weights=confidence - np.asarray(labels, dtype=float))
    return float(np.abs(gaps).sum() / len(confidence))


def agreement(scores: ArrayLike, labels: ArrayLike, threshold: float = 0.5) -> dict[str, float]:
    """How well the verdicts at a threshold agree with the labels."""
    passed, truth = np.asarray(scores) >= threshold, np.asarray(labels, dtype=bool)
    return {
        "accuracy": float((passed == truth).mean()),
        "balanced_accuracy": float(balanced_accuracy_score(truth, passed)),
        "kappa": float(cohen_kappa_score(truth, passed)),
        "false_pass_rate": float(passed[~truth].mean()),
        "calibration_error": calibration_error(scores, truth),
    }


def pass_rate_errors(
    scores: ArrayLike, labels: ArrayLike, systems: Sequence[str], threshold: float = 0.5
) -> dict[str, float]:
    """Each system's graded pass rate minus its labelled one."""
    gap = (np.asarray(scores) >= threshold).astype(float) - np.asarray(labels, dtype=float)
    return {system: float(gap[np.asarray(systems) == system].mean()) for system in sorted(set(systems))}


def print_agreement(title: str, scores: ArrayLike, rows: Sequence[RecordedOutput], threshold: float = 0.5) -> None:
    labels = np.array([row.label for row in rows], dtype=bool)
    figures = agreement(scores, labels, threshold)
    errors = pass_rate_errors(scores, labels, [row.model_name for row in rows], threshold)
    print(f"{title} (n={len(rows)}):", ", ".join(f"{name} {value:.4f}" for name, value in figures.items()))
    print("  pass-rate error in points:", ", ".join(f"{name} {100 * gap:+.1f}" for name, gap in errors.items()))


def print_errors(scores: Sequence[Score], rows: Sequence[RecordedOutput]) -> None:
    """The two kinds of error, and how far the flag `unsure` tells where they are."""
    truth = np.array([row.label for row in rows], dtype=bool)
    passed = np.array([score.value >= 0.5 if score.passed is None else score.passed for score in scores])
    sure = np.array([UNSURE not in score.flags for score in scores])
    print(f"  wrong answers that pass {passed[~truth].mean():.2%}, right ones that pass {passed[truth].mean():.2%}")
    print(f"  unsure {1 - sure.mean():.2%}; the other verdicts are {(passed == truth)[sure].mean():.2%} right")
    systems, error = np.array([row.model_name for row in rows]), passed.astype(float) - truth
    estimated = np.array([score.passed is None for score in scores])
    for name, kind in {"sure fails": sure & ~passed, "sure passes": sure & passed, "unsure": ~sure}.items():
        errors = [error[own].mean() for system in set(systems) if (own := kind & estimated & (systems == system)).any()]
        if errors:
            by_system = f"{min(errors):+.3f} to {max(errors):+.3f}"
            print(f"  error among estimates, {name}: {error[kind & estimated].mean():+.3f}; by system, {by_system}")


def export(estimator: Any, features: Features, labels: ArrayLike, path: Path, about: str, **fit: Any) -> Classifier:
    """Fit on every row and write the model as JSON, unless the JSON would predict something else.

    `estimator` is a HistGradientBoostingClassifier, a LogisticRegression, or `make_pipeline(StandardScaler(), ...)`
    with a LogisticRegression.
    """
    x = matrix(features)
    fitted = clone(estimator).fit(x, np.asarray(labels, dtype=bool), **fit)
    convert = _boosted_trees if isinstance(fitted, HistGradientBoostingClassifier) else _linear
    classifier = Classifier(features=list(features[0]), about=about, **convert(fitted))
    gap = np.abs(fitted.predict_proba(x)[:, 1] - [classifier.probability(row) for row in features]).max()
    if not gap <= PARITY_TOLERANCE:
        raise RuntimeError(f"the exported model differs from the fitted one by up to {gap:.4f}; {path} is unchanged")
    path.write_text(json.dumps(asdict(classifier), separators=(",", ":")) + "\n", encoding="utf-8")
    return classifier


def _linear(fitted: Any) -> dict[str, Any]:
    model = fitted[-1] if isinstance(fitted, Pipeline) else fitted
    weights, intercept = model.coef_[0], model.intercept_[0]
    if isinstance(fitted, Pipeline):
        weights = weights / fitted[0].scale_
        intercept -= weights @ fitted[0].mean_
    return {"intercept": float(intercept), "weights": weights.tolist()}


def _boosted_trees(fitted: Any) -> dict[str, Any]:
    # scikit-learn has no public view of these trees. The parity check in `export` catches a change of layout.
    return {
        "intercept": float(fitted._baseline_prediction.item()),
        "trees": [_nested(predictor.nodes, 0) for (predictor,) in fitted._predictors],
    }


def _nested(nodes: Any, index: int) -> Any:
    node = nodes[index]
    if node["is_leaf"]:
        return round(float(node["value"]), 5)
    branches = [_nested(nodes, node["left"]), _nested(nodes, node["right"])]
    return [int(node["feature_idx"]), float(node["num_threshold"]), *branches]
