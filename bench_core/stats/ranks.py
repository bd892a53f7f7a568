"""Ranks that admit ties: one system is above another only if a paired test says so, after Holm's correction."""

import numpy as np
import pandas as pd

from bench_core.stats.bias import Bias, of_difference
from bench_core.stats.grouped import Codes, Floats, Mask, all_differ, means, renumber
from bench_core.stats.intervals import ALPHA
from bench_core.stats.paired import ChangeSums, holm, paired_test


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
    by_task = _TaskTables(system, size, task, cluster)
    has_bias = bias.under.any() or bias.over.any()
    errors = [by_task.of(bias.under, 0.0), by_task.of(bias.over, 0.0), by_task.of(output)] if has_bias else []
    for verdicts in countings:
        beats &= _beats(by_task.of(verdicts), by_task.starts, errors, measured, sequential)
    tied = np.outer(measured, measured) & ~(beats | beats.T | np.eye(size, dtype=bool))
    rank = np.where((rate[:, None] >= rate) & measured[:, None], 1 + beats.sum(axis=0)[:, None], 1).max(axis=0)
    return pd.DataFrame(
        {
            "rank": pd.Series(rank, dtype="Int64").where(measured),
            "tied_with": [[names[index] for index in np.flatnonzero(row)] for row in tied],
        }
    )


class _TaskTables:
    """Turns the rows' values into a matrix of systems by tasks, in which the tasks of one cluster are neighbours."""

    def __init__(self, system: Codes, size: int, task: Codes, cluster: Codes) -> None:
        task, distinct = renumber(task, int(task.max(initial=0)) + 1)
        task_cluster = np.empty(len(distinct), dtype=np.intp)
        task_cluster[task] = cluster
        order, column = np.argsort(task_cluster), np.empty_like(task_cluster)
        column[order] = np.arange(len(order))
        self._cell, self._shape = system * len(distinct) + column[task], (size, len(distinct))
        self._has_repeats = not all_differ(self._cell, size * len(distinct))
        self.starts = np.flatnonzero(np.diff(task_cluster[order], prepend=-1))
        """Each cluster's first column."""

    def of(self, values: Floats, absent: float = np.nan) -> Floats:
        """Return the mean of each cell's values, and `absent` where a system lacks a task."""
        cells = self._shape[0] * self._shape[1]
        if self._has_repeats:
            table = np.nan_to_num(means(values, self._cell, cells), copy=False, nan=absent)
        else:
            table = np.full(cells, absent)
            table[self._cell] = values
        return table.reshape(self._shape)


def _beats(table: Floats, starts: Codes, errors: list[Floats], measured: Mask, sequential: bool) -> Mask:
    """Return a matrix that is true where the row's system is significantly better than the column's."""
    firsts, seconds = np.nonzero(np.triu(np.outer(measured, measured), k=1))
    sums, biases = [], []
    for first, second in zip(firsts.tolist(), seconds.tolist(), strict=True):
        changes = table[second] - table[first]
        shared = ~np.isnan(changes)
        changes[~shared] = 0
        biases.append(_pair_bias(changes, shared, errors, first, second))
        sums.append(_change_sums(changes, shared, starts))
    tests = paired_test(ChangeSums(*np.reshape(sums, (-1, 5)).T), Bias(*np.reshape(biases, (-1, 2)).T), sequential)
    significant, difference = holm(tests["p_value"].to_numpy()) < ALPHA, tests["difference"].to_numpy()
    beats = np.zeros((len(table), len(table)), dtype=bool)
    beats[seconds, firsts], beats[firsts, seconds] = significant & (difference > 0), significant & (difference < 0)
    return beats


def _pair_bias(changes: Floats, shared: Mask, errors: list[Floats], first: int, second: int) -> Bias:
    """Return the bias of the difference between two systems. `errors` is empty where no verdict has any."""
    if not errors:
        return Bias(0.0, 0.0)
    under, over, output = errors
    may_differ = (shared & ((changes != 0) | (output[first] != output[second]))).astype(np.float64)
    n = max(int(np.count_nonzero(shared)), 1)
    sides = (Bias(_dot(under[each], may_differ) / n, _dot(over[each], may_differ) / n) for each in (first, second))
    return of_difference(*sides)


def _change_sums(changes: Floats, shared: Mask, starts: Codes) -> tuple[float, ...]:
    """Return the fields of `ChangeSums` for one pair of systems. A task that they do not share has no change."""
    n, nets = int(np.count_nonzero(shared)), changes
    squared_sizes = n
    if len(starts) < len(changes):
        nets = np.add.reduceat(changes, starts)
        squared_sizes = np.square(np.add.reduceat(shared, starts, dtype=np.intp)).sum()
    return n, squared_sizes, nets.sum(), np.abs(nets).sum(), _dot(nets, nets)


def _dot(first: Floats, second: Floats) -> float:
    """`first @ second` would be slower, because waking the BLAS threads costs more than the sum."""
    return float(np.einsum("i,i", first, second))
