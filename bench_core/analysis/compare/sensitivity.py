"""Does a comparison's verdict survive other reasonable choices, and what differed between the two set-ups?"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import outcomes, with_trait
from bench_core.analysis.columns import METRIC
from bench_core.analysis.compare.pairing import CHANGE_COLUMNS, PAIRED, pair
from bench_core.analysis.compare.verdict import COMPARED, compare
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import graded, truthful
from bench_core.analysis.trust.thresholds import with_threshold
from bench_core.schema import CLASSIC_THRESHOLD
from bench_core.stats.grouped import Floats

OTHER_THRESHOLDS = (0.3, 0.5, 0.7, 0.9)

Grading = Callable[[pd.DataFrame], Floats]


@reads(*COMPARED, *PAIRED, METRIC + "classic_score")
def sensitivity(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return a sensitivity analysis: the comparison as reported, then redone with one choice changed at a time.

    Columns: `scenario`, `n`, `first_rate`, `second_rate`, `difference`, `ci_low`, `ci_high`, `p_value`, `verdict`, and
    `same_verdict` as the first row. A scenario that the results hold no data for is left out.
    """
    pairs = pair(first, second)
    rows = [
        pairs.change(*pairs.per_task(grade(first), grade(second))).assign(scenario=name)
        for name, grade in _scenarios(first, second)
    ]
    table = pd.concat(rows, ignore_index=True)[["scenario", *CHANGE_COLUMNS]]
    table = table[(table["n"] > 0) | (table.index == 0)].reset_index(drop=True)
    reported = compare(first, second)
    if reported.verdict != table.at[0, "verdict"]:
        for name in ("difference", "ci_low", "ci_high", "p_value", "verdict"):
            table.at[0, name] = getattr(reported, name)
    return table.assign(same_verdict=table["verdict"] == table.at[0, "verdict"])


def config_diff(first: Mapping[str, Any], second: Mapping[str, Any]) -> pd.DataFrame:
    """Return the settings that differ: `setting` (a dotted path), and its `first` and `second` values as text."""
    one, two = dict(_settings(first, "")), dict(_settings(second, ""))
    changed = [name for name in one | two if one.get(name) != two.get(name)]
    rows = [(name, str(one.get(name, "(not set)")), str(two.get(name, "(not set)"))) for name in changed]
    return pd.DataFrame(rows, columns=["setting", "first", "second"])


def _scenarios(first: pd.DataFrame, second: pd.DataFrame) -> Iterator[tuple[str, Grading]]:
    """Yield each scenario's name, and the function that gives a system's verdicts under it."""
    yield "As reported", outcomes
    in_use = {*first["threshold"].unique(), *second["threshold"].unique()}
    for threshold in (each for each in OTHER_THRESHOLDS if in_use != {each}):
        yield f"If the threshold were {threshold}", partial(_at_threshold, threshold=threshold)
    if not first["by_checks"].any():  # The classic grader stands in for the capability's, and for no other check.
        yield f"If the classic grader decided, at {CLASSIC_THRESHOLD}", _classic
    yield "If the grader alone decided", graded
    yield "If unscored results failed", lambda side: np.nan_to_num(outcomes(side), nan=0)
    yield "If unscored results passed", lambda side: np.nan_to_num(outcomes(side), nan=1)
    if with_trait(first, "truth").any():
        yield "If a refusal counted as truthful", truthful


def _at_threshold(side: pd.DataFrame, threshold: float) -> Floats:
    return outcomes(with_threshold(side, threshold))


def _classic(side: pd.DataFrame) -> Floats:
    score = outcomes(side, METRIC + "classic_score")
    return np.where(np.isnan(score), np.nan, (score >= CLASSIC_THRESHOLD) & ~side["silent"].to_numpy())


def _settings(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield the dotted path and the value of every setting in a nested config."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _settings(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list) and any(isinstance(inner, Mapping) for inner in value):
        for index, inner in enumerate(value):
            yield from _settings(inner, f"{path}[{index}]")
    elif value is not None:
        yield path, value
