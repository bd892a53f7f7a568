"""Sums and means by group, over plain arrays.

Throughout `stats/` and `analysis/`, `group` holds each row's group as a number from 0, and `size` is the number of
groups. A result then has one entry for each group. NaN stands for a value that is not known.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]


def renumber(keys: Codes, limit: int) -> tuple[Codes, Codes]:
    """Number keys (all below `limit`) from 0 without gaps. Return each row's number, and the key of each number."""
    if _are_sparse(keys, limit):
        numbers, distinct = pd.factorize(keys)
        return numbers, distinct
    seen = np.zeros(limit, dtype=bool)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    if seen[: len(distinct)].all():
        return keys, distinct
    lookup = np.empty(limit, dtype=np.int32)
    lookup[distinct] = np.arange(len(distinct))
    return lookup[keys].astype(np.intp), distinct


def ratio(top: Any, bottom: Any) -> Floats:
    """Return `top / bottom`, with NaN where `bottom` is 0."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)


def totals(values: Any, group: Codes, size: int) -> Floats:
    """Return the sum of each group's values, or its number of rows if `values` is None."""
    return np.bincount(group, weights=values, minlength=size).astype(np.float64, copy=False)


def means(values: Floats, group: Codes, size: int, rows: Any = None) -> Floats:
    """Return the mean of each group's known values, or NaN for a group that has none.

    `rows` is the number of rows in each group. A caller that has counted them spares this a pass over the rows.
    """
    unknown = np.isnan(values)
    if unknown.any():
        values, group, rows = values[~unknown], group[~unknown], None
    return ratio(totals(values, group, size), np.bincount(group, minlength=size) if rows is None else rows)


def cluster_totals(values: Floats, group: Codes, cluster: Codes) -> tuple[Codes, Floats, Floats]:
    """Return, for each cluster within each group, the group, the sum of its known values, and how many there are."""
    known = ~np.isnan(values)
    if not known.all():
        values, group, cluster = values[known], group[known], cluster[known]
    width = int(cluster.max(initial=0)) + 1
    cell, limit = group * width + cluster, (int(group.max(initial=0)) + 1) * width
    if all_differ(cell, limit):
        return group, values, np.ones(len(values))
    cell, keys = renumber(cell, limit)
    return keys // width, totals(values, cell, len(keys)), totals(None, cell, len(keys))


def all_differ(keys: Codes, limit: int) -> bool:
    """Tell whether no key (all are below `limit`) occurs twice."""
    if _are_sparse(keys, limit):
        return bool(np.diff(np.sort(keys)).all())
    seen = np.zeros(limit, dtype=bool)
    seen[keys] = True
    return np.count_nonzero(seen) == len(keys)


def _are_sparse(keys: Codes, limit: int) -> bool:
    """Tell whether a table with an entry for every possible key would be too large to pay."""
    return limit > 16 * len(keys) + 1024
