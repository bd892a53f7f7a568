"""Pass rates by any grouping, with their intervals and what could not be scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import (
    codes,
    counts,
    groups,
    is_original,
    keep,
    numbers,
    outcomes,
    sequential_groups,
    stopping_notes,
)
from bench_core.analysis.columns import ERROR_COLUMNS
from bench_core.analysis.reading import reads
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.stats.grouped import Codes, means, ratio
from bench_core.stats.intervals import rate_intervals

FAULTS = ["truncated", "provider_error", "judge_error"]
SUMMARY_KEYS = ["model_name", "capability", "category"]
SUMMARY_COLUMNS = [
    *SUMMARY_KEYS,
    "n",
    "avg_score",
    "pass_rate",
    "avg_latency_ms",
    "ci_low",
    "ci_high",
    "scored",
    *FAULTS,
    "worst_case",
    "best_case",
    "unsure",
    "passed",
    "reused",
]
RATE_INPUTS = [
    "variant",
    "status",
    "passed",
    "score",
    "latency_ms",
    "cluster",
    "scripted",
    "unsure",
    "reused",
    "stopping",
    *ERROR_COLUMNS,
]
"""The columns that `pass_rates` reads."""


@reads(*RATE_INPUTS, stored=True)
def pass_rates(frame: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return each group's pass rate, sorted by group. Robustness variants are left out unless `by` holds `variant`.

    These columns follow the `by` columns:
    - `n` scored rows, of which `passed`; `avg_score`, `pass_rate`, `avg_latency_ms`
    - `ci_low`, `ci_high`: the 95% interval, allowing for the grader's error, on `clusters` independent units
    - `total` rows, split into `scored`, `truncated`, `provider_error` and `judge_error`; `unscored_share`
    - `worst_case`, `best_case`: the pass rate if every unscored row had failed, or passed
    - `unsure`: scored rows whose verdict is a guess that nobody has settled; `unsure_share`, of `n`
    - `reused`: rows whose answer was taken from an earlier run
    - `scripted`: true if any row comes from a scripted system
    """
    rows = frame if "variant" in by else keep(frame, is_original(frame))
    group, keys = groups(rows, by)
    table = keys.assign(**group_rates(rows, group, len(keys)))
    return table.sort_values(list(by), ignore_index=True)


def group_rates(rows: pd.DataFrame, group: Codes, size: int) -> pd.DataFrame:
    """Return the figures of `pass_rates` for rows that are already numbered by group."""
    verdicts = outcomes(rows)
    cluster, sequential = codes(rows["cluster"])[0], sequential_groups(rows, group, size)
    rates = rate_intervals(verdicts, group, size, cluster, sequential, row_bias(rows, verdicts))
    passed = counts(verdicts == 1, group, size)
    total = np.bincount(group, minlength=size)
    unscored = total - rates["n"].to_numpy()
    unsure = counts(rows["unsure"].to_numpy() & ~np.isnan(verdicts), group, size)
    return pd.DataFrame(
        {
            "n": rates["n"],
            "passed": passed,
            "avg_score": means(outcomes(rows, "score"), group, size, total),
            "pass_rate": rates["rate"],
            "avg_latency_ms": means(numbers(rows, "latency_ms"), group, size, total),
            "ci_low": rates["ci_low"],
            "ci_high": rates["ci_high"],
            "clusters": rates["clusters"],
            "total": total,
            "scored": rates["n"],
            **{fault: counts((rows["status"] == fault).to_numpy(), group, size) for fault in FAULTS},
            "unscored_share": ratio(unscored, total),
            "worst_case": ratio(passed, total),
            "best_case": ratio(passed + unscored, total),
            "unsure": unsure,
            "unsure_share": ratio(unsure, rates["n"].to_numpy()),
            "reused": counts(rows["reused"].to_numpy(), group, size),
            "scripted": counts(rows["scripted"].to_numpy(), group, size) > 0,
        }
    )


def is_mostly_guessed(rates: Any) -> Any:
    """Tell, for one row of a `pass_rates` table or for each, whether the range says more than the pass rate does."""
    return rates["unsure_share"] > 0.5


def summary(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table of a run's `summary.csv`, with one row per model, capability and category."""
    table, notes = pass_rates(frame, SUMMARY_KEYS)[SUMMARY_COLUMNS], stopping_notes(frame)
    return table.assign(stopping=" ".join(notes)) if notes else table
