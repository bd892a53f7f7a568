"""Results as one named check sees them. Any analysis can take that frame in place of the whole verdict's."""

import pandas as pd

from bench_core.analysis.columns import CHECK_DTYPES, ERROR_COLUMNS, JUDGE_ERROR_COLUMNS
from bench_core.analysis.reading import reads
from bench_core.analysis.summary import RATE_INPUTS, pass_rates
from bench_core.analysis.trust.grader_error import with_grader_error
from bench_core.errors import InputError, suggest
from bench_core.schema import DEFAULT_CHECK

MOST_CHECKS_LISTED = 30
ONLY_OF_A_CHECK = ["decides", "expected_label"]
COLUMNS_OF_A_CHECK = [
    *(name for name in CHECK_DTYPES if name not in ("response_id", "check", "required")),
    *("silent", "by_checks", *ERROR_COLUMNS),
]
"""The columns that `for_check` fills in."""
CHECK_INPUTS = ["response_id", "run_id", "model_name", "capability", "silent", *JUDGE_ERROR_COLUMNS]
"""The columns that it reads of the whole results."""


@reads("response_id", "check")
def check_names(rows: pd.DataFrame, checks: pd.DataFrame) -> list[str]:
    """Return the checks that these rows have, in the order in which they were written."""
    return list(checks["check"][checks["response_id"].isin(rows["response_id"])].unique())


def label_checks(checks: pd.DataFrame) -> list[str]:
    """Return the checks that sort answers into classes."""
    return list(checks["check"][checks["expected_label"].notna()].unique())


def for_check(rows: pd.DataFrame, checks: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the rows that the check applies to, with its verdicts, and with `decides` and `expected_label` added."""
    verdicts = checks[checks["check"] == name]
    place = pd.Index(verdicts["response_id"]).get_indexer(rows["response_id"])
    rows = rows[place >= 0]
    verdicts = verdicts.iloc[place[place >= 0]].set_axis(rows.index)
    seen = rows.assign(**verdicts.drop(columns=["response_id", "check", "required"]))
    silent = rows["silent"] & (name == DEFAULT_CHECK)
    seen = seen.assign(
        silent=silent,
        passed=seen["passed"].fillna(seen["grader_passed"] & ~silent).where(seen["grader_passed"].notna()),
        by_checks=name != DEFAULT_CHECK,
    )
    return with_grader_error(seen)


def require_check(rows: pd.DataFrame, checks: pd.DataFrame, name: str, whose: str) -> None:
    if name not in (known := check_names(rows, checks)):
        raise InputError(f"{whose} has no check '{name}'. {suggest(name, known)}")


@reads(*CHECK_DTYPES, *CHECK_INPUTS, *RATE_INPUTS)
def check_rates(rows: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """Return each check's pass rate by model: `check`, `required`, `model_name` and the figures of `pass_rates`.

    The table is empty where `default` is the one check.
    """
    names = check_names(rows, checks)[:MOST_CHECKS_LISTED]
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
