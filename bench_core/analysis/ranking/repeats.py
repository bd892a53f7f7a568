"""Over repeats: pass@k, the chance that any of k attempts passes, and pass^k, the chance that all of them do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import (
    codes,
    first_rows,
    group_codes,
    groups,
    is_original,
    is_sequential,
    keep,
    outcomes,
)
from bench_core.analysis.columns import ERROR_COLUMNS, VERDICT
from bench_core.analysis.reading import reads
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import means, totals
from bench_core.stats.intervals import rate_intervals


def pass_at_k(frame: pd.DataFrame, by: Sequence[str] = ("model_name",)) -> pd.DataFrame:
    """Return pass@k and pass^k for each group and k, by the unbiased estimators.

    These average over every way to pick k of a task's scored attempts. The `by` columns are followed by `k`; `n`, the
    tasks with at least k scored attempts; `pass_at_k`, `at_low`, `at_high`; and `pass_hat_k` (pass^k), `hat_low`,
    `hat_high`.
    """
    verdicts = outcomes(frame)
    used = is_original(frame) & ~np.isnan(verdicts)
    identity = list(dict.fromkeys([*by, "run_id", "model_name", "task_key"]))
    rows = keep(frame[[*identity, "cluster"]], used)
    task, size = group_codes(rows, identity)
    tasks = rows.iloc[first_rows(task, size)]
    group, keys = groups(tasks, by)
    cluster, _ = codes(tasks["cluster"])
    attempts, passes = totals(None, task, size), totals(verdicts[used], task, size)
    # A task's attempts are much alike, so the grader is taken to be as often wrong about all of them as about one.
    bias = Bias(*(means(side[used], task, size) for side in row_bias(frame, verdicts)))

    tables, sequential = [], is_sequential(frame)
    all_pass, all_fail = np.ones(size), np.ones(size)
    for drawn in range(int(attempts.max(initial=1))):
        # One more attempt is drawn without replacement. A task that has none left drops out as NaN.
        remaining = np.where(attempts > drawn, attempts - drawn, np.nan)
        all_pass *= np.maximum(passes - drawn, 0) / remaining
        all_fail *= np.maximum(attempts - passes - drawn, 0) / remaining
        any_rates = rate_intervals(1 - all_fail, group, len(keys), cluster, sequential, bias)
        all_rates = rate_intervals(all_pass, group, len(keys), cluster, sequential, bias)
        table = keys.assign(k=drawn + 1, n=any_rates["n"])
        table[["pass_at_k", "at_low", "at_high"]] = any_rates[["rate", "ci_low", "ci_high"]]
        table[["pass_hat_k", "hat_low", "hat_high"]] = all_rates[["rate", "ci_low", "ci_high"]]
        tables.append(table[table["n"] > 0])
    return pd.concat(tables).sort_values([*by, "k"], ignore_index=True)


@reads(*VERDICT, *ERROR_COLUMNS, "run_id", "model_name", "task_key", "repeat", "cluster", "stopping")
def pass_at_k_of_repeated_tasks(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `pass_at_k` on the tasks that were asked more than once.

    Every k then rests on the same tasks, so the curve's slope is the model's and not a change of mix.
    """
    repeated = frame["task_key"][frame["repeat"] > 0].unique()
    return pass_at_k(frame[frame["task_key"].isin(repeated)])
