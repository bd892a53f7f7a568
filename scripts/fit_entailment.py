"""Fit how the entailment judge weighs its model against the offline grader, and measure it on sets that were left out.

python -m scripts.fit_entailment DATA/labelled --cache FILE [--rows 200]

It needs the `nli` extra. Each set is sampled, as a row takes the model up to a second.
"""

import argparse
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from bench_core.checks.answers.comparison import score_answer
from bench_core.checks.certainty import SURE
from bench_core.checks.context import Context
from bench_core.checks.entailment import evidence
from bench_core.checks.entailment.opinion import ANSWER_MODEL, FAITHFULNESS_MODEL, PROSE_METHODS
from bench_core.checks.grounding.sources import sources_of
from bench_core.checks.rag.grounded_answer import GroundedAnswer
from bench_core.config.usual_models import ENTAILMENT_JUDGE
from bench_core.schema import UNSURE, RecordedOutput, Score
from scripts import fit_answers
from scripts.fitting import Entailment, cached_entailment, export, matrix, out_of_fold, read_labelled

FITTED = ("chat_answers", "open_qa")
MEASURED = ("expert_answers", "filings")
"""Their licences do not allow a fit that ships."""
ANSWERS_ABOUT = (
    "Fitted by scripts/fit_entailment.py on the human judgements of EVOUNA (Wang et al. 2023, Apache-2.0) "
    "and DIVER-QA (MIT)."
)
FAITHFULNESS_ABOUT = "Fitted by scripts/fit_entailment.py on the human labels of RAGTruth (Niu et al. 2024, MIT)."


class Sample(NamedTuple):
    """Some of the rows that the judge would read."""

    features: list[dict[str, float]]
    offline: NDArray[np.float64]
    labels: NDArray[np.bool_]
    share_of_set: float
    """The share of the whole set that the judge would read."""


def drawn(places: Sequence[int], size: int) -> list[int]:
    shuffled = list(places)
    random.Random(0).shuffle(shuffled)
    return shuffled[:size]


def answer_sample(rows: Sequence[RecordedOutput], scores: Sequence[Score], size: int, infer: Entailment) -> Sample:
    read = [place for place, score in enumerate(scores) if UNSURE in score.flags and score.method in PROSE_METHODS]
    chosen = drawn(read, size)
    pairs = [evidence.answer_pairs(rows[place].task, rows[place].response.text) for place in chosen]
    infer([pair for own in pairs for pair in own])  # All at once, so that they go in batches.
    offline = [scores[place].value for place in chosen]
    features = [evidence.answer_features(value, infer(own)) for value, own in zip(offline, pairs, strict=True)]
    labels = np.array([rows[place].label for place in chosen], dtype=bool)
    return Sample(features, np.array(offline), labels, len(read) / len(rows))


def report(title: str, sample: Sample, revised: NDArray[np.float64]) -> None:
    before, after = ((scores >= 0.5) == sample.labels for scores in (sample.offline, revised))
    settled = np.maximum(revised, 1 - revised) >= SURE
    print(
        f"{title}: {len(revised)} rows, of the {sample.share_of_set:.0%} that the judge reads. "
        f"Right {before.mean():.1%} offline and {after.mean():.1%} with the judge, which is "
        f"{100 * (after.mean() - before.mean()) * sample.share_of_set:+.1f} points on the whole set. "
        f"It settles {settled.sum()}, and {after[settled].sum()} of those are right."
    )


def joined(samples: Iterable[Sample]) -> tuple[list[dict[str, float]], list[bool]]:
    features, labels = [], []
    for sample in samples:
        features += sample.features
        labels += sample.labels.tolist()
    return features, labels


def fit_for_answers(folder: Path, size: int, infer: Entailment) -> None:
    sets = {name: read_labelled(folder / f"{name}.jsonl") for name in (*FITTED, *MEASURED, "near_misses")}
    # The shipped grader was fitted on these sets, and is surer of them than it will be of a user's answers.
    fitted_on = {name: sets[name] for name in FITTED} | {"reworded": fit_answers.reworded(sets["near_misses"])}
    table = fit_answers.Table(fitted_on, fit_answers.WEIGHTS)
    left_out = table.held_out(table.set_of, FITTED)
    scores = {name: table.scores(name, left_out) for name in FITTED}
    scores |= {name: [score_answer(row.task, row.response.text) for row in sets[name]] for name in MEASURED}
    samples = {name: answer_sample(sets[name], own, size, infer) for name, own in scores.items()}

    model = LogisticRegression(C=10)
    for name, sample in samples.items():
        features, labels = joined(samples[other] for other in FITTED if other != name)
        fitted = clone(model).fit(matrix(features), labels)
        report(f"{name}, with the whole set left out", sample, fitted.predict_proba(matrix(sample.features))[:, 1])
    export(model, *joined(samples[name] for name in FITTED), ANSWER_MODEL, ANSWERS_ABOUT)


def fit_for_faithfulness(folder: Path, size: int, infer: Entailment) -> None:
    rows = read_labelled(folder / "faithfulness.jsonl")
    chosen, offline, pairs = [], [], []
    for place in drawn(range(len(rows)), size):
        row = rows[place]
        details = GroundedAnswer().score(row.task, row.response, Context()).details
        if details["claims"]:
            sources = sources_of(tuple(row.task.context), row.task.input_text)
            chosen.append(row)
            offline.append(details["faithfulness"])
            pairs.append(evidence.claim_pairs(evidence.weakest_claims(details["claims"]), sources))
    infer([pair for own in pairs for pair in own])
    features = [evidence.faithfulness_features(value, infer(own)) for value, own in zip(offline, pairs, strict=True)]
    sample = Sample(features, np.array(offline), np.array([row.label for row in chosen], dtype=bool), 1)

    model = LogisticRegression(C=10, class_weight="balanced")
    sources_ids = [row.task.task_id for row in chosen]
    report("faithfulness, by source", sample, out_of_fold(model, features, sample.labels, sources_ids))
    export(model, features, sample.labels, FAITHFULNESS_MODEL, FAITHFULNESS_ABOUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keep the model's inferences in this file")
    parser.add_argument("--rows", type=int, default=200, help="of each set")
    arguments = parser.parse_args()
    infer = cached_entailment(arguments.cache, ENTAILMENT_JUDGE)
    fit_for_answers(arguments.folder, arguments.rows, infer)
    fit_for_faithfulness(arguments.folder, arguments.rows, infer)


if __name__ == "__main__":
    main()
