"""Classifiers that ship as plain JSON and predict without scikit-learn, which takes a second to import."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Classifier:
    """Log-odds are the intercept, plus a weight for each feature, plus one leaf of each tree."""

    features: list[str]
    intercept: float
    weights: list[float] = field(default_factory=list)
    trees: list[Any] = field(default_factory=list)
    """A tree is a leaf's value, or `[feature index, threshold, tree if <= threshold, tree otherwise]`."""
    about: str = ""
    """What it was fitted on, with credit, and by which script."""

    def probability(self, features: Mapping[str, float]) -> float:
        """Return the probability of the positive class. Every feature that was fitted on must be given, and finite."""
        row = [features[name] for name in self.features]
        log_odds = self.intercept + sum(weight * value for weight, value in zip(self.weights, row, strict=False))
        if self.trees:
            log_odds = sum(self._leaves(row), log_odds)
        return 0.5 + 0.5 * math.tanh(log_odds / 2)

    @cached_property
    def _leaves(self) -> Callable[[list[float]], list[float]]:
        """A function from a row of features to the leaf that it reaches in each tree.

        All the trees are walked at once, a level at a time. A leaf leads to itself.
        """
        import numpy as np

        nodes, splits, depths = list(self.trees), [], [0] * len(self.trees)
        for place, node in enumerate(nodes):
            if isinstance(node, list):
                splits.append((node[0], node[1], len(nodes), 0.0))
                nodes += node[2:]
                depths += [depths[place] + 1] * 2
            else:
                splits.append((0, math.inf, place, node))
        feature, threshold, left, value = map(np.array, zip(*splits, strict=True))
        roots, levels = np.arange(len(self.trees)), range(max(depths))

        def walk(row: list[float]) -> list[float]:
            given, at = np.array(row, dtype=np.float64), roots
            for _ in levels:
                at = left[at] + (given[feature[at]] > threshold[at])  # A right child comes straight after the left.
            return list(value[at].tolist())

        return walk


@cache
def load_classifier(path: Path) -> Classifier:
    """Read a classifier written by `scripts/fitting.py`, once per process."""
    return Classifier(**json.loads(path.read_text(encoding="utf-8")))
