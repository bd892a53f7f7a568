"""Failed answers to show in a report."""

import re
from typing import Any

import pandas as pd

from bench_core.analysis.arrays import numbers
from bench_core.analysis.columns import KEY
from bench_core.checks.answers.typed.closed import options, right_options
from bench_core.schema import Task
from bench_core.stats.grouped import Mask
from bench_core.store.database import Store
from bench_core.store.results import load_records
from bench_core.text import excerpt

_LOWEST, _LOWEST_LENGTH = 10, 300
_TELLING, _TELLING_LENGTH = 2, 180
_HOW_IT_WAS_COMPARED = re.compile(r" Compared as [^.]*\.$")


def lowest_failures(store: Store, rows: pd.DataFrame, check: str | None) -> list[dict[str, Any]]:
    """Return the lowest-scoring failures, with the models taking turns."""
    failed = rows[[*KEY, "score"]][numbers(rows, "passed") == 0].sort_values(["score", *KEY])
    failed = failed.drop_duplicates(["model_name", "task_id"])
    turns = failed.groupby("model_name", observed=True).cumcount().sort_values(kind="stable")
    return _in_words(store, failed.loc[turns.index[:_LOWEST]], check, _LOWEST_LENGTH)


def telling_failures(store: Store, rows: pd.DataFrame, preferred: Mask, check: str | None) -> list[dict[str, Any]]:
    """Return two of one system's failures, on different tasks.

    The `preferred` rows come first, then verdicts of which the grader is sure, and then short questions, which can be
    shown whole.
    """
    order = ["is_other", "unsure", "score", "input_length", *KEY]
    failed = rows[[*KEY, "unsure", "score", "input_length"]].assign(is_other=~preferred)[numbers(rows, "passed") == 0]
    return _in_words(store, failed.sort_values(order).drop_duplicates("task_id").head(_TELLING), check, _TELLING_LENGTH)


def _expected(task: Task) -> str:
    """Return the expected answer. The letter of a choice comes with its text, which the reader cannot look up."""
    expected = task.expected_output or ""
    if len(expected) == 1 and (right := right_options(task)):
        text = options(task)[right[0]]
        return f"{expected} ({text})" if text not in ("", expected) else expected
    return expected


def _in_words(store: Store, rows: pd.DataFrame, check: str | None, length: int) -> list[dict[str, Any]]:
    return [
        {
            "model_name": record.result.model_name,
            "task_id": record.task.task_id,
            "input": excerpt(record.task.input_text, length),
            "expected": excerpt(_expected(record.task), length),
            "output": excerpt(record.response.text, length),
            "reason": excerpt(_HOW_IT_WAS_COMPARED.sub("", record.result.by(check).reason), length),
        }
        for record in load_records(store, rows[KEY].itertuples(index=False, name=None))
    ]
