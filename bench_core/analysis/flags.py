"""Masks over the `flags` column. Each distinct set of flags is split once, not once per row."""

import numpy as np
import pandas as pd

from bench_core.analysis.reading import reads
from bench_core.stats.grouped import Mask


def flag_sets(frame: pd.DataFrame) -> list[list[str]]:
    """Return the flags of each category code, and lastly those of a missing value, whose code is -1."""
    return [*(joined.split(",") if joined else [] for joined in frame["flags"].cat.categories), []]


def has_flag(frame: pd.DataFrame, *names: str) -> Mask:
    """Return a mask of the rows that carry any of these flags."""
    matches = np.array([not set(names).isdisjoint(flags) for flags in flag_sets(frame)])
    if not matches.any():
        return np.zeros(len(frame), dtype=bool)
    return matches.take(frame["flags"].array.codes)


@reads("flags")
def flag_names(frame: pd.DataFrame) -> list[str]:
    """Return the flags that occur in these rows, sorted."""
    sets = flag_sets(frame)
    return sorted({flag for code in pd.unique(frame["flags"].array.codes) for flag in sets[code]})
