"""Several systems' values as a matrix of systems by tasks, from which any two systems can be compared quickly."""

from collections.abc import Sequence

import numpy as np

from bench_core.stats.bias import Bias, of_difference
from bench_core.stats.grouped import Codes, Floats, Mask, all_differ, means, renumber
from bench_core.stats.paired import ChangeSums


class TaskTables:
    """Turns the rows' values into a matrix of systems by tasks, in which the tasks of one cluster are neighbours.

    `bias` is each row's, and it cancels between two systems on a task where their `output` is the same.
    """

    def __init__(self, system: Codes, size: int, task: Codes, cluster: Codes, bias: Bias, output: Floats) -> None:
        task, distinct = renumber(task, int(task.max(initial=0)) + 1)
        task_cluster = np.empty(len(distinct), dtype=np.intp)
        task_cluster[task] = cluster
        order, column = np.argsort(task_cluster), np.empty_like(task_cluster)
        column[order] = np.arange(len(order))
        self._cell, self._shape = column[task], (size, len(distinct))
        del task  # With ten million rows, each of these arrays takes 80 MB.
        self._cell += np.multiply(system, len(distinct), dtype=np.intp)
        self._has_repeats = not all_differ(self._cell, size * len(distinct))
        self._cluster_starts = np.flatnonzero(np.diff(task_cluster[order], prepend=-1))
        has_bias = bias.under.any() or bias.over.any()
        self._errors = [self.of(bias.under, 0.0), self.of(bias.over, 0.0), self.of(output)] if has_bias else []

    def of(self, values: Floats, absent: float = np.nan) -> Floats:
        """Return the mean of each cell's values, and `absent` where a system lacks a task."""
        cells = self._shape[0] * self._shape[1]
        if self._has_repeats:
            table = np.nan_to_num(means(values, self._cell, cells), copy=False, nan=absent)
        else:
            table = np.full(cells, absent, dtype=np.promote_types(values.dtype, np.float32))
            table[self._cell] = values
        return table.reshape(self._shape)

    def changes(self, before: Floats, after: Floats, firsts: Codes, seconds: Codes) -> tuple[ChangeSums, Bias]:
        """Return the paired test's sums for each pair: from the first's row of `before` to the second's of `after`."""
        sums: list[Sequence[float]] = []
        biases = []
        for first, second in zip(firsts.tolist(), seconds.tolist(), strict=True):
            changes = after[second] - before[first]
            shared = ~np.isnan(changes)
            changes[~shared] = 0
            biases.append(self._pair_bias(changes, shared, first, second))
            sums.append(self._change_sums(changes, shared))
        return ChangeSums(*np.reshape(sums, (-1, 5)).T), Bias(*np.reshape(biases, (-1, 2)).T)

    def _pair_bias(self, changes: Floats, shared: Mask, first: int, second: int) -> Bias:
        """Return the bias of the difference between two systems."""
        if not self._errors:
            return Bias(0.0, 0.0)
        under, over, output = self._errors
        may_differ = (shared & ((changes != 0) | (output[first] != output[second]))).astype(np.float64)
        n = max(int(np.count_nonzero(shared)), 1)
        sides = (Bias(_dot(under[each], may_differ) / n, _dot(over[each], may_differ) / n) for each in (first, second))
        return of_difference(*sides)

    def _change_sums(self, changes: Floats, shared: Mask) -> tuple[float, ...]:
        """Return the fields of `ChangeSums` for one pair of systems. A task that they do not share has no change."""
        n, nets = int(np.count_nonzero(shared)), changes
        squared_sizes = n
        if len(self._cluster_starts) < len(changes):
            nets = np.add.reduceat(changes, self._cluster_starts)
            squared_sizes = np.square(np.add.reduceat(shared, self._cluster_starts, dtype=np.intp)).sum()
        return n, squared_sizes, nets.sum(), np.abs(nets).sum(), _dot(nets, nets)


def _dot(first: Floats, second: Floats) -> float:
    """`first @ second` would be slower, because waking the BLAS threads costs more than the sum."""
    return float(np.einsum("i,i", first, second))
