"""Results as one named check sees them. Any analysis can take that frame in place of the whole verdict's."""

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from bench_core.analysis.summary import pass_rates
from bench_core.errors import InputError, suggest
from bench_core.schema import DEFAULT_CHECK

_FROM_THE_CHECK = (
    *("status", "score", "grader_passed", "threshold", "by_rule"),
    *("scorer_version", "method", "answer", "flags", "unsure"),
)
_SECOND_OPINIONS = ("judge_passed", "review_passed", "audit_passed")
MOST_CHECKS_LISTED = 30


def check_names(rows: pd.DataFrame, checks: pd.DataFrame) -> list[str]:
    """The checks that these rows have, in the order in which they were written."""
    names = list(checks["check"][checks["response_id"].isin(rows["response_id"])].unique())
    has_plain_rows = not rows["response_id"].isin(checks["response_id"]).all()
    return list(dict.fromkeys([DEFAULT_CHECK] * has_plain_rows + names))


def label_checks(checks: pd.DataFrame) -> list[str]:
    return list(checks["check"][checks["expected_label"].notna()].unique())


def for_check(rows: pd.DataFrame, checks: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows that the check applies to, with its verdicts, and with `decides` and `expected_label` added.

    A second opinion or a label on the whole result stands where this check alone decides that.
    """
    own = checks[checks["check"] == name]
    place = pd.Index(own["response_id"]).get_indexer(rows["response_id"])
    applies = place >= 0
    if name == DEFAULT_CHECK:
        applies |= ~rows["response_id"].isin(checks["response_id"]).to_numpy()
    rows, place = rows[applies], place[applies]
    source = np.where(place >= 0, len(rows) + place, np.arange(len(rows)))

    def laid_over(base: pd.Series, column: pd.Series) -> pd.Series:
        both = union_categoricals([base, column]) if base.dtype == "category" else pd.concat([base, column]).array
        return pd.Series(both.take(source), index=rows.index)

    seen = rows.assign(**{column: laid_over(rows[column], own[column]) for column in _FROM_THE_CHECK})
    decides = laid_over(pd.Series(True, index=rows.index), own["decides"]).astype(bool)
    silent = rows["silent"] & (name == DEFAULT_CHECK)
    opinions = {column: rows[column].where(decides) for column in _SECOND_OPINIONS}
    for column in ("review_passed", "audit_passed"):
        opinions[column] = opinions[column].fillna(
            pd.Series(own[column].array.take(place, allow_fill=True), rows.index)
        )
    graded, label = seen["grader_passed"], opinions["review_passed"]
    return seen.assign(
        silent=silent,
        passed=rows["passed"].where(decides, label.fillna(graded & ~silent).where(graded.notna())),
        **opinions,
        unsure=rows["unsure"].where(decides, seen["unsure"].astype(bool) & label.isna()),
        by_checks=name != DEFAULT_CHECK,
        decides=decides,
        expected_label=own["expected_label"].array.take(place, allow_fill=True),
    )


def require_check(rows: pd.DataFrame, checks: pd.DataFrame, name: str, whose: str) -> None:
    if name not in (known := check_names(rows, checks)):
        raise InputError(f"{whose} has no check '{name}'. {suggest(name, known)}")


def check_rates(rows: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """`check`, `required`, `model_name` and the figures of `pass_rates`. Empty where `default` is the one check."""
    names = check_names(rows, checks)[:MOST_CHECKS_LISTED] if len(checks) else []
    optional = set(checks["check"].unique()) - set(checks["check"][checks["required"]].unique())
    tables = [
        pass_rates(for_check(rows, checks, name), ["model_name"]).assign(check=name, required=name not in optional)
        for name in names
        if names != [DEFAULT_CHECK]
    ]
    if not tables:
        return pd.DataFrame(columns=["check", "required", "model_name"])
    table = pd.concat(tables, ignore_index=True)
    return table[["check", "required", *table.columns[:-2]]]
