"""Ranks that admit ties: one system is above another only if a paired test says so, after Holm's correction."""

import numpy as np
import pandas as pd

from bench_core.stats.bias import Bias
from bench_core.stats.grouped import Codes, Floats, Mask, means
from bench_core.stats.intervals import ALPHA
from bench_core.stats.paired import holm, paired_test
from bench_core.stats.task_tables import TaskTables


def ranks(
    countings: list[Floats],
    system: Codes,
    names: list[str],
    task: Codes,
    cluster: Codes,
    unranked: Mask,
    bias: Bias,
    output: Floats,
    sequential: bool = False,
) -> pd.DataFrame:
    """Return `rank` and `tied_with` for each name, from like-for-like rows whose `system` numbers those names.

    `countings` holds the verdicts, then any other way of counting them under which a win must hold too. `rank` is 1
    plus the number of systems that are significantly better, and never ahead of that of a system with a higher pass
    rate, so the two orders agree. `tied_with` lists the systems that one cannot be told apart from. An unranked system
    has neither. `bias` is each row's, and it cancels between two systems on a task where their `output` is the same.
    """
    size = len(names)
    rate = means(countings[0], system, size)
    measured = ~np.isnan(rate) & ~unranked
    beats = rate[:, None] > rate
    by_task = TaskTables(system, size, task, cluster, bias, output)
    for verdicts in countings:
        beats &= _beats(by_task, verdicts, measured, sequential)
    tied = np.outer(measured, measured) & ~(beats | beats.T | np.eye(size, dtype=bool))
    rank = np.where((rate[:, None] >= rate) & measured[:, None], 1 + beats.sum(axis=0)[:, None], 1).max(axis=0)
    return pd.DataFrame(
        {
            "rank": pd.Series(rank, dtype="Int64").where(measured),
            "tied_with": [[names[index] for index in np.flatnonzero(row)] for row in tied],
        }
    )


def _beats(by_task: TaskTables, verdicts: Floats, measured: Mask, sequential: bool) -> Mask:
    """Return a matrix that is true where the row's system is significantly better than the column's."""
    firsts, seconds = np.nonzero(np.triu(np.outer(measured, measured), k=1))
    table = by_task.of(verdicts)
    tests = paired_test(*by_task.changes(table, table, firsts, seconds), sequential)
    significant, difference = holm(tests["p_value"].to_numpy()) < ALPHA, tests["difference"].to_numpy()
    beats = np.zeros((len(table), len(table)), dtype=bool)
    beats[seconds, firsts], beats[firsts, seconds] = significant & (difference > 0), significant & (difference < 0)
    return beats
