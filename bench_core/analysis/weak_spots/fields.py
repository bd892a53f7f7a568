"""Which fields of a JSON answer each model gets right."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, groups, is_original, is_sequential, keep, outcomes
from bench_core.analysis.columns import METRIC, VERDICT
from bench_core.analysis.reading import reads
from bench_core.schema import FIELD
from bench_core.stats.intervals import rate_intervals

COLUMNS = ["field", "model_name", "n", "accuracy", "ci_low", "ci_high", "metric"]
_FIELD_METRICS = f"{METRIC}*{FIELD}*"


@reads(_FIELD_METRICS)
def field_columns(frame: pd.DataFrame) -> list[str]:
    """Return the metric columns that score one field of a JSON answer, and that have a value in these rows."""
    return [name for name in frame if name.startswith(METRIC) and f".{FIELD}" in name and frame[name].notna().any()]


@reads(*VERDICT, "model_name", "cluster", "stopping", _FIELD_METRICS)
def field_accuracy(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the share of each model's results that have each field right, the worst field first.

    In an array, every item must have the field right.
    """
    names = field_columns(frame)
    rows = keep(frame, is_original(frame))
    group, keys = groups(rows, ["model_name"])
    tables = []
    for name in names:
        rates = rate_intervals(
            np.floor(outcomes(rows, name)), group, len(keys), codes(rows["cluster"])[0], is_sequential(frame)
        )
        check, _, path = name.removeprefix(METRIC).partition(FIELD)
        field = f"{path} ({check[:-1]})" if check else path
        tables.append(keys.join(rates).assign(field=field, metric=name, accuracy=rates["rate"]).query("n > 0"))
    if not tables:
        return pd.DataFrame(columns=COLUMNS)
    table = pd.concat(tables, ignore_index=True)
    table["mean"] = table.groupby("field")["accuracy"].transform("mean")
    return table.sort_values(["mean", "field", "model_name"], ignore_index=True)[COLUMNS]
