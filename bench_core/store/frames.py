"""The results frame (see `analysis.columns`) of stored runs, with reviews laid over it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.checks import for_check, require_check
from bench_core.analysis.columns import KEY, TAG
from bench_core.analysis.identity import with_task_keys
from bench_core.errors import InputError, suggest
from bench_core.store.database import Store
from bench_core.store.frame_cache import cached_checks, cached_results
from bench_core.store.results import RowKey
from bench_core.store.reviews import SecondVerdicts, list_reviews, people_labels, second_verdicts
from bench_core.store.runs import get_run, system_models
from bench_core.store.tables import Run

_TAG = re.compile(r"(?<!\w)#([^\W\d][\w-]{0,39})")
_MOST_TAGS = 50


def frame(store: Store, run_ids: Sequence[str], check: str | None = None) -> pd.DataFrame:
    """One row per run, model, task and repeat, with reviews applied. With `check`, as that check alone sees them."""
    runs = [get_run(store, run_id) for run_id in run_ids]
    rows = with_reviews(store, graded_frame(store, runs))
    if check is None:
        return rows
    checks = checks_frame(store, runs)
    for run_id in run_ids:
        require_check(rows[rows["run_id"] == run_id], checks, check, f"run '{run_id}'")
    return for_check(rows, checks, check)


def system_frame(store: Store, system: str, check: str | None = None) -> pd.DataFrame:
    """The rows of `RUN:MODEL`, or of `RUN` if it has one model."""
    run_id, _, model = system.partition(":")
    if len(models := system_models(store, system)) > 1:
        raise InputError(f"run '{run_id}' has several models, so write {run_id}:MODEL. {suggest('', models)}")
    rows = frame(store, [run_id], check)
    return rows[rows["model_name"] == model] if model else rows


def graded_frame(store: Store, runs: Sequence[Run]) -> pd.DataFrame:
    """The frame before reviews. It changes only when a run's `revision` does."""
    return with_task_keys([cached_results(store, runs)])[0]


def checks_frame(store: Store, runs: Sequence[Run]) -> pd.DataFrame:
    """With people's labels on single checks laid over it."""
    checks = cached_checks(store, runs)
    verdicts = second_verdicts(store, [run.run_id for run in runs]).values() if len(checks) else ()
    labels = {(second.response_id, name): own for second in verdicts for name, own in second.checks.items()}
    if not labels:
        return checks
    near = checks[checks["response_id"].isin({response_id for response_id, _ in labels})]
    found = [labels.get(key, SecondVerdicts()) for key in zip(near["response_id"], near["check"], strict=True)]
    columns = {name: [getattr(each, name) for each in found] for name in ("review_passed", "audit_passed")}
    return checks.assign(**pd.DataFrame(columns, index=near.index, dtype="boolean").reindex(checks.index))


def with_reviews(store: Store, graded: pd.DataFrame) -> pd.DataFrame:
    verdicts = second_verdicts(store, graded["run_id"].cat.categories)
    if not verdicts:
        return graded
    near = np.flatnonzero(graded["task_id"].isin({key[2] for key in verdicts})).tolist()
    keys: list[RowKey] = list(graded.iloc[near][KEY].itertuples(index=False, name=None))
    found = [(position, verdicts[key]) for position, key in zip(near, keys, strict=True) if key in verdicts]
    return _apply(graded, [position for position, _ in found], [second for _, second in found])


def with_tags(store: Store, rows: pd.DataFrame) -> pd.DataFrame:
    """Each `#tag` in a reviewer's note becomes a field to slice by."""
    tagged: dict[str, set[RowKey]] = defaultdict(set)
    for labels in people_labels(list_reviews(store, list(rows["run_id"].cat.categories))).values():
        for label in labels:
            for tag in _TAG.findall(label.note.lower()):
                tagged[tag].add(label.row)
    if not tagged:
        return rows
    keys = pd.MultiIndex.from_frame(rows[KEY])
    marks = {
        TAG + tag: np.where(keys.isin(own), "tagged", "not tagged") for tag, own in islice(tagged.items(), _MOST_TAGS)
    }
    return rows.assign(
        **{name: pd.Series(mark, rows.index, dtype="str").astype("category") for name, mark in marks.items()}
    )


def _apply(graded: pd.DataFrame, positions: list[int], seconds: list[SecondVerdicts]) -> pd.DataFrame:
    graders = graded["grader_passed"].iloc[positions].to_numpy(dtype=object, na_value=None)
    changes: dict[str, list[Any]] = {
        name: [getattr(second, name) for second in seconds]
        for name in ("judge_passed", "review_passed", "audit_passed")
    }
    changes["passed"] = list(map(SecondVerdicts.standing, seconds, graders, graded["silent"].iloc[positions]))
    reviewed = graded.copy(deep=False)
    for name, values in changes.items():
        column = graded[name].array.copy()
        column[positions] = pd.array(values, dtype="boolean")
        reviewed[name] = column
    reviewed["unsure"] = graded["unsure"] & reviewed["judge_passed"].isna() & reviewed["review_passed"].isna()
    if failed := [position for position, second in zip(positions, seconds, strict=True) if second.judge_failed]:
        flags = graded["flags"].array.copy()
        marked = [f"{old},judge_failed".lstrip(",") for old in flags[failed]]
        flags = flags.add_categories(sorted(set(marked) - set(flags.categories)))
        flags[failed] = marked
        reviewed["flags"] = flags
    return reviewed
