"""Which rows are attempts at the same task: those that ask and expect the same thing, whatever their labels.

A task's `content_key` covers its question, context, tools, answers and grading settings. Two things more can tell
tasks apart, and both depend on the runs that are being set side by side:

- A variable counts where every one of those runs put it to its systems. To a run that did not, it is a label.
- Copies of one task within a system stay apart, by their ids. An id that was derived from the content changes with the
  task's category, so such copies are numbered instead.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import first_rows, group_codes

_DERIVED_ID = re.compile(r"t-[0-9a-f]{14}(?:-\d+)?(?:~\w+)?$")


def with_task_keys(frames: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """The frames with a `task_key` that means the same in all of them."""
    if not any(frame["is_copy"].any() or len(frame["variables"].cat.categories) for frame in frames):
        return [frame.assign(task_key=frame["content_key"]) for frame in frames]
    keyed = [frame.assign(task_key=key) for frame, key in zip(frames, _with_variables(frames), strict=True)]
    copied = set().union(*map(_copied_keys, keyed))
    return [frame.assign(task_key=_copies_apart(frame, copied)) for frame in keyed] if copied else keyed


def _distinct(frame: pd.DataFrame, by: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    group, size = group_codes(frame, by)
    return group, frame[by].iloc[first_rows(group, size)]


def _with_variables(frames: Sequence[pd.DataFrame]) -> list[pd.Categorical]:
    if not all(len(frame["variables"].cat.categories) for frame in frames) and len(frames) <= 2:
        return [pd.Categorical(frame["content_key"]) for frame in frames]
    groups, asked = [], []
    for frame in frames:
        group, tasks = _distinct(frame, ["content_key", "variables"])
        values = [json.loads(text) for text in tasks["variables"].cat.categories] + [{}]
        groups.append(group)
        asked.append(list(zip(tasks["content_key"], (values[c] for c in tasks["variables"].cat.codes), strict=True)))
    shared: dict[str, set[str]] = {}
    for content, variables in (task for tasks in asked for task in tasks):
        shared[content] = shared.get(content, set(variables)) & variables.keys()
    keys = (["".join([key, *(given[name] for name in sorted(shared[key]))]) for key, given in t] for t in asked)
    return [pd.Categorical(pd.array(own, dtype="str")).take(group) for own, group in zip(keys, groups, strict=True)]


def _copied_keys(frame: pd.DataFrame) -> set[str]:
    _, attempts = _distinct(frame, ["run_id", "model_name", "task_id", "task_key"])
    group, size = group_codes(attempts, ["run_id", "model_name", "task_key"])
    return set(attempts["task_key"][np.bincount(group, minlength=size)[group] > 1].unique())


def _copies_apart(frame: pd.DataFrame, copied: set[str]) -> pd.Categorical:
    keys = pd.Categorical(frame["task_key"])
    affected = np.flatnonzero(keys.isin(copied))
    group, copies = _distinct(frame.iloc[affected], ["run_id", "model_name", "task_key", "task_id"])
    seen: dict[tuple[str, str, str], int] = defaultdict(int)
    marks = [""] * len(copies)
    for (run, model, key, task_id), place in sorted(zip(copies.itertuples(index=False), range(len(copies)))):  # noqa: B905
        if _DERIVED_ID.search(task_id):
            seen[run, model, key] += 1
            task_id = str(seen[run, model, key])
        marks[place] = f"{key}#{task_id}"
    code, names = pd.factorize(pd.Index(marks, dtype="str"))
    codes = keys.codes.astype(np.intp)
    codes[affected] = len(keys.categories) + code[group]
    return pd.Categorical.from_codes(codes, keys.categories.append(names))


def with_copies_joined(tasks: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """For one run's tasks: their `cluster`, once clusters that share a question are one; and which tasks are copies.

    A question that is asked twenty times is no more evidence than a task with twenty repeats.
    """
    asked = tasks["content_key"] + tasks.get("variables", "")
    is_copy = asked[tasks["task_id"].sort_values().index].duplicated().sort_index()
    if not is_copy.any():
        return tasks["cluster"], is_copy
    from scipy.sparse import coo_array, csgraph

    (cluster, names), (question, questions) = pd.factorize(tasks["cluster"]), pd.factorize(asked)
    size = len(names) + len(questions)
    links = coo_array((np.ones(len(tasks)), (cluster, len(names) + question)), shape=(size, size))
    joined = csgraph.connected_components(links, directed=False)[1][cluster]
    return tasks["cluster"].groupby(joined).transform("min"), is_copy
