"""Cut results by any field. A slice is a list of (field, label) conditions, plain text that a URL can hold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bench_core.analysis.columns import FIELDS, META, TAG
from bench_core.analysis.reading import reads
from bench_core.analysis.summary import RATE_INPUTS, pass_rates
from bench_core.analysis.weak_spots.values import MISSING, FieldValues, is_range, read_numbers, written
from bench_core.errors import InputError, suggest
from bench_core.schema import CAPABILITY_LABELS
from bench_core.stats.grouped import Codes, Mask

Condition = tuple[str, str]

_FIRST_FIELDS = ["capability", "category", "subcategory"]
_MEASURED_FIELDS = ["input_length", "output_length"]


def count_values(frame: pd.DataFrame, field: str) -> tuple[Codes, FieldValues]:
    """Count the rows by a field's value. Return each row's place among the distinct values, and those values."""
    if field not in frame:
        raise InputError(f"these results have no field '{field}'. {suggest(field, sliceable_fields(frame))}")
    column = frame[field]
    if column.dtype.kind == "f":
        column = column.where(np.isfinite(column))
    categorical = column.astype("category").array
    texts = written(categorical.categories) if column.dtype.kind in "iuf" else categorical.categories.astype("str")
    # The first count is of the rows without a value. A value that is spelt like their label shares it.
    place = categorical.codes.astype(np.intp) + 1
    counts = np.bincount(place, minlength=len(texts) + 1)
    present = np.flatnonzero(counts)
    merged, distinct = pd.factorize(texts.insert(0, MISSING)[present])
    renumbered = np.zeros(len(counts), dtype=np.intp)
    renumbered[present] = merged
    rows = np.bincount(merged, counts[present], len(distinct)).astype(np.intp)
    return renumbered[place], FieldValues(distinct, rows, is_measured=field in _MEASURED_FIELDS)


@reads()
def field_values(frame: pd.DataFrame, field: str) -> FieldValues:
    return count_values(frame, field)[1]


def all_fields(frame: pd.DataFrame) -> list[str]:
    """Return the fields that the rows can be grouped by, in an order that does not depend on the order of the runs."""
    own = sorted(name for name in frame if name.startswith(META))
    return [name for name in (*_FIRST_FIELDS, *own, "dataset", *_MEASURED_FIELDS) if name in frame]


def task_fields(frame: pd.DataFrame) -> list[str]:
    """Return the fields that say what a task is, as opposed to what a system or a reviewer made of it."""
    return [name for name in all_fields(frame) if name != "output_length" and not name.startswith(TAG)]


@reads(*FIELDS, stored=True)
def sliceable_fields(frame: pd.DataFrame) -> list[str]:
    """Return the fields that split these rows into at least two groups."""
    return [name for name in all_fields(frame) if splits(frame[name])]


def splits(column: pd.Series) -> bool:
    """Tell whether a column has more than one value. A missing value counts as one."""
    values = column.array.codes if column.dtype == "category" else np.nan_to_num(column.to_numpy(), nan=np.inf)
    return bool((values != values[:1]).any())


def field_name(field: str) -> str:
    """Return a field's name as it is written in a sentence."""
    return field.removeprefix(META) if field.startswith(META) else field.replace("_", " ")


def describe(conditions: Sequence[Condition], *, as_typed: bool = False) -> str:
    """Put a slice into words, as in "category is history and input length < 200".

    A capability gets the name that pages show, unless it is wanted `as_typed` in a file.
    """
    parts = []
    for field, label in conditions:
        shown = CAPABILITY_LABELS.get(label, label) if field == "capability" and not as_typed else label
        parts.append(f"{field_name(field)} {shown if shown.startswith(('<', '≥')) else 'is ' + shown}")
    return " and ".join(parts)


def is_about_a_blank(conditions: Sequence[Condition]) -> bool:
    """Tell whether a slice is defined by a value that is missing, which gives a team little to act on."""
    return any(label == MISSING for _, label in conditions)


def slice_labels(frame: pd.DataFrame, field: str, *, exact: bool | None = None) -> pd.Categorical:
    """Return each row's label: its `exact` value, or its range. By default the values decide which of the two."""
    value, values = count_values(frame, field)
    in_ranges = values.prefers_ranges if exact is None else not exact
    split = values.by_range() if in_ranges else values.by_value()
    return pd.Categorical.from_codes(split.group[value], pd.Index(split.labels, dtype="str"), validate=False)


def slice_mask(frame: pd.DataFrame, conditions: Sequence[Condition], *, any_spelling: bool = False) -> Mask:
    """Return a mask of the rows that meet every condition. An unknown field or a malformed range is an InputError.

    With `any_spelling`, which suits a condition that a person wrote, `true` also matches TRUE, and `2` matches 2.0.
    """
    mask = np.ones(len(frame), dtype=bool)
    for field, label in conditions:
        value, values = count_values(frame, field)
        if values.is_measured and not is_range(label) and np.isnan(read_numbers(pd.Index([label], dtype="str"))[0]):
            raise InputError(f"'{label}' is not a range of {field}. Write it like '4', '< 4', '2 to < 4' or '≥ 4'.")
        matching = values.matching(label)
        if any_spelling:
            matching = matching | values.respellings(label)
        mask &= matching[value]
    return mask


@reads(*RATE_INPUTS, *FIELDS, "model_name", stored=True)
def slice_by_model(frame: pd.DataFrame, conditions: Sequence[Condition]) -> pd.DataFrame:
    """Return the `pass_rates` of each model that was scored in this slice, the lowest first."""
    rates = pass_rates(frame[slice_mask(frame, conditions)], ["model_name"])
    return rates[rates["n"] > 0].sort_values("pass_rate", kind="stable")


@reads(*RATE_INPUTS, *FIELDS, "model_name", stored=True)
def slice_table(
    frame: pd.DataFrame, field: str, by: Sequence[str] = ("model_name",), exact: bool | None = None
) -> pd.DataFrame:
    """Return `label`, the `by` columns and the figures of `pass_rates`, with the labels in their natural order."""
    labels = slice_labels(frame, field, exact=exact)
    # The rows are grouped by code, as text would sort "10" before "9".
    rows = frame.assign(label=labels.rename_categories(range(len(labels.categories))))
    table = pass_rates(rows, ["label", *by])
    return table.assign(label=labels.categories[table["label"].to_numpy(dtype=int)])
