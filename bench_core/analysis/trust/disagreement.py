"""Is the grader to blame? Where the grader, the judge, reviewers, labels and metrics part ways."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, is_scored, numbers
from bench_core.analysis.columns import METRIC
from bench_core.analysis.reading import reads
from bench_core.stats.grouped import Floats, ratio
from bench_core.stats.intervals import wilson

VERDICTS = {"grader": "grader_passed", "judge": "judge_passed", "reviewer": "review_passed", "label": "label"}
METRIC_CUT = 0.5


@reads(*VERDICTS.values(), f"{METRIC}*")
def raters(frame: pd.DataFrame) -> list[str]:
    """Return who rated these rows: names from `VERDICTS`, then the `metric.*` columns that lie within 0 to 1."""
    names = [name for name, column in VERDICTS.items() if frame[column].notna().any()]
    for name in sorted(name for name in frame if name.startswith(METRIC)):
        values = numbers(frame, name)
        if np.fmin.reduce(values, initial=np.nan) >= 0 and np.fmax.reduce(values, initial=np.nan) <= 1:
            names.append(name)
    return names


def rater_values(frame: pd.DataFrame, rater: str) -> Floats:
    """Return a rater's value for each row, or NaN where it has none. A value of `METRIC_CUT` or more is a pass."""
    return numbers(frame, VERDICTS.get(rater, rater))


def disagree(frame: pd.DataFrame, first: str, second: str) -> np.ndarray:
    """Return a mask of the scored rows that one of the two raters passes and the other fails."""
    one, two = rater_values(frame, first), rater_values(frame, second)
    return is_scored(frame) & ~np.isnan(one + two) & ((one >= METRIC_CUT) != (two >= METRIC_CUT))


@reads(*VERDICTS.values(), f"{METRIC}*", "status", "cluster")
def agreement_matrix(frame: pd.DataFrame, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Return the agreement and Cohen's kappa of each ordered pair of `raters` that share scored rows, for a heatmap.

    Columns: `first`, `second`, `n`, `agreement`, `ci_low`, `ci_high`, `kappa`, and `only_first` and `only_second`
    (rows that just one of them passes). The interval counts no more samples than either rater saw clusters.
    """
    names = raters(frame) if names is None else names
    scored, (cluster, width) = is_scored(frame), codes(frame["cluster"])
    known, passes, clusters = {}, {}, {}
    for name in names:
        values = rater_values(frame, name)
        rated = scored & ~np.isnan(values)
        # As bits, a pair of raters is compared on a million rows in a fraction of a millisecond.
        known[name], passes[name] = np.packbits(rated), np.packbits(rated & (values >= METRIC_CUT))
        seen = np.zeros(width, dtype=bool)
        seen[cluster[rated]] = True
        clusters[name] = np.count_nonzero(seen)

    cells = [
        (
            one,
            two,
            min(clusters[one], clusters[two]),
            _shared(known[one], known[two]),
            _shared(known[one], passes[two]),
            _shared(passes[one], known[two]),
            _shared(passes[one], passes[two]),
        )
        for one, two in product(names, repeat=2)
    ]
    table = pd.DataFrame(cells, columns=["first", "second", "clusters", "n", "second_passes", "first_passes", "both"])
    table = table[table["n"] > 0].reset_index(drop=True)
    n, first, second, both = (numbers(table, name) for name in ("n", "first_passes", "second_passes", "both"))
    agreement = 1 - (first + second - 2 * both) / n
    chance = (first * second + (n - first) * (n - second)) / n**2
    low, high = wilson(agreement, np.minimum(n, numbers(table, "clusters")))
    return table[["first", "second", "n"]].assign(
        agreement=agreement,
        ci_low=low,
        ci_high=high,
        kappa=ratio(agreement - chance, 1 - chance),
        only_first=(first - both).astype(int),
        only_second=(second - both).astype(int),
    )


@reads(*VERDICTS.values())
def verdict_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Count the rows that a judge or reviewer checked by their three verdicts, the commonest combination first.

    Columns: `grader`, `judge`, `reviewer` (nullable booleans), `rows`, and `unanimous`.
    """
    verdicts = pd.DataFrame({name: frame[VERDICTS[name]] for name in ("grader", "judge", "reviewer")})
    checked = verdicts[verdicts["judge"].notna() | verdicts["reviewer"].notna()]
    table = checked.value_counts(dropna=False).reset_index(name="rows")
    return table.assign(unanimous=table[list(verdicts)].nunique(axis=1) <= 1)


@reads(*VERDICTS.values(), "status", "passed")
def scatter_rows(frame: pd.DataFrame, x: str, y: str, limit: int = 3000) -> pd.DataFrame:
    """Return the scored rows that have both columns: all of them, or a fixed random sample that a browser can draw."""
    both = np.flatnonzero(is_scored(frame) & ~np.isnan(rater_values(frame, x) + rater_values(frame, y)))
    if len(both) > limit:
        both = np.sort(np.random.default_rng(0).choice(both, limit, replace=False))
    return frame.iloc[both]


def _shared(first: np.ndarray, second: np.ndarray) -> int:
    """Count the rows that are in both of two masks, which are packed as bits."""
    return int(np.bitwise_count(first & second).sum(dtype=np.uint32))
