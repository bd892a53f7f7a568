"""Columns as plain arrays. Counting category codes is what keeps a million rows inside a page's time budget."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.columns import METRIC
from bench_core.analysis.reading import reads
from bench_core.schema.capabilities import Trait, capabilities_with
from bench_core.stats.grouped import Codes, Floats, Mask, renumber


def codes(column: pd.Series) -> tuple[Codes, int]:
    """Return each row's category code, and the number of codes. The last code stands for a missing value."""
    values = column.astype("category").array
    row_codes = values.codes.astype(np.intp)
    if values.codes.min(initial=0) < 0:
        row_codes[row_codes < 0] = len(values.categories)
    return row_codes, len(values.categories) + 1


def first_rows(group: Codes, size: int) -> Codes:
    """Return the position of each group's first row, or the number of rows for a group that has none."""
    first = np.full(size, len(group), dtype=np.intp)
    np.minimum.at(first, group, np.arange(len(group)))
    return first


def group_codes(frame: pd.DataFrame, by: Sequence[str]) -> tuple[Codes, int]:
    """Return each row's group and the number of groups. A missing value is a group like any other."""
    group: np.ndarray = np.zeros(len(frame), dtype=np.int8)
    size = 1
    for name in by:
        column, width = narrow_codes(frame[name])
        if width == 1:
            continue
        if size * width > len(frame):  # Until then, gaps in the numbers cost less than closing them.
            group, distinct = renumber(group.astype(np.intp), size)
            size = len(distinct)
        size *= width
        group = group.astype(np.min_scalar_type(-size - 1)) * width + column
    group, distinct = renumber(group.astype(np.intp), size)
    return group, len(distinct)


def narrow_codes(column: pd.Series) -> tuple[np.ndarray, int]:
    """Return what `codes` does, in as few bytes as possible. The number of codes is 1 if all rows are alike."""
    if column.dtype == bool:
        return column.to_numpy(), 2
    row_codes = column.astype("category").array.codes
    high = int(row_codes.max(initial=-1))
    low = int(row_codes.min(initial=high))
    if low == high:
        return row_codes, 1
    if low < 0:
        return np.where(row_codes < 0, high + 1, row_codes), high + 2
    return row_codes, high + 1


def groups(frame: pd.DataFrame, by: Sequence[str]) -> tuple[Codes, pd.DataFrame]:
    """Return each row's group, and a table with one row per group that holds its `by` values."""
    group, size = group_codes(frame, by)
    return group, plain(frame[list(by)].iloc[first_rows(group, size)])


def plain(table: pd.DataFrame) -> pd.DataFrame:
    """Return a small table with a fresh index and no categoricals, which would carry every label of the big frame."""
    table = table.reset_index(drop=True)
    return pd.DataFrame({name: _labels(column) for name, column in table.items()}, index=table.index)


def _labels(column: pd.Series) -> Any:
    values = column.array
    if not isinstance(values, pd.Categorical):
        return column
    if values.categories.dtype.kind in "iub":  # Whole numbers and booleans cannot hold a missing value.
        return values.astype(object)
    return values.categories.array.take(values.codes, allow_fill=True)


def numbers(frame: pd.DataFrame, name: str) -> Floats:
    """Return a numeric or verdict column as floats: NaN where it is missing, and everywhere for an absent metric."""
    if name.startswith(METRIC) and name not in frame:
        return np.full(len(frame), np.nan)
    return frame[name].to_numpy(dtype=np.float64, na_value=np.nan)


def is_scored(frame: pd.DataFrame) -> Mask:
    return (frame["status"] == "scored").to_numpy()


def outcomes(frame: pd.DataFrame, name: str = "passed") -> Floats:
    """Return a column as floats on scored rows, and NaN on the others, because a fault is never a score."""
    scored, values = is_scored(frame), numbers(frame, name)
    return values if scored.all() else np.where(scored, values, np.nan)


def with_trait(frame: pd.DataFrame, trait: Trait) -> Mask:
    """Return a mask of the rows whose capability has the trait."""
    return frame["capability"].isin(capabilities_with(trait)).to_numpy()


def is_original(frame: pd.DataFrame) -> Mask:
    """Return a mask of the rows that are not robustness variants. Variants stay out of headline figures."""
    return frame["variant"].isna().to_numpy()


def keep(frame: pd.DataFrame, mask: Mask) -> pd.DataFrame:
    """Return the masked rows. They are not copied if they are neighbours, as those of one run or one model are."""
    if mask.all():
        return frame
    start, count = int(mask.argmax()), np.count_nonzero(mask)
    return frame.iloc[start : start + count] if mask[start : start + count].all() else frame[mask]


def originals(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that are not robustness variants."""
    return keep(frame, is_original(frame))


def counts(mask: Mask, group: Codes, size: int) -> Codes:
    """Return how many of each group's rows are in the mask."""
    return np.bincount(group if mask.all() else group.compress(mask), minlength=size)


def optional(value: Any) -> float | None:
    """Return a number that JSON can hold, with None in place of NaN."""
    return None if pd.isna(value) else float(value)


def distinct_counts(values: Codes, width: int, group: Codes, size: int) -> Codes:
    """Return how many different values (all below `width`) each group has."""
    return np.bincount(renumber(group * width + values, size * width)[1] // width, minlength=size)


def largest(values: np.ndarray, limit: int) -> Codes:
    """Return the positions of the `limit` largest values, largest first and ties by position, without a full sort."""
    chosen = np.arange(len(values))
    if 0 < limit < len(values):
        chosen = np.flatnonzero(values >= np.partition(values, -limit)[-limit])
    backwards = chosen[::-1]
    return backwards[np.argsort(values[backwards], kind="stable")][::-1][: max(limit, 0)]


def is_sequential(*frames: pd.DataFrame) -> bool:
    """Tell whether any row comes from a run that could stop on its result, and so needs sequential statistics."""
    return any(frame["stopping"].notna().any() for frame in frames)


def sequential_groups(frame: pd.DataFrame, group: Codes, size: int) -> Mask:
    """Return a mask of the groups that have a row from a run that could stop on its result."""
    return counts(frame["stopping"].notna().to_numpy(), group, size) > 0


@reads("stopping")
def stopping_notes(*frames: pd.DataFrame) -> list[str]:
    """Return the sentences that say which runs could stop early, or one sentence in place of more than three."""
    notes = list(dict.fromkeys(note for frame in frames for note in frame["stopping"].dropna().unique()))
    together = "Several of these runs could stop early, so their intervals are sequential. Runs says what each saved."
    return notes if len(notes) <= 3 else [together]
