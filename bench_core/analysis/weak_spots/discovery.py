"""Find the slices on which systems are weak, or on which one system has fallen behind another.

The search is over what a task is, so `output_length` and reviewers' tags take no part. A task counts once,
however many models and repeats it has.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, first_rows, is_original, is_sequential, outcomes
from bench_core.analysis.columns import ERROR_COLUMNS, FIELDS, VERDICT
from bench_core.analysis.compare.pairing import CHANGE_COLUMNS, PAIRED, Pairs, overall_change, pair
from bench_core.analysis.reading import reads
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.analysis.weak_spots.search import search
from bench_core.analysis.weak_spots.slices import Condition, all_fields, slice_mask, splits, task_fields
from bench_core.stats.grouped import Codes, Floats, cluster_totals, means, renumber, totals
from bench_core.stats.intervals import rate_intervals
from bench_core.stats.paired import sign_test


class _Tasks(NamedTuple):
    """Scored rows, counted by task. A task that has other labels in another run is here once for each set of labels."""

    labels: pd.DataFrame
    residual: Floats
    """How much better the systems did on the task than they do in general."""
    cluster: Codes
    of_row: Codes
    """The task of each scored row."""


@reads(*VERDICT, *ERROR_COLUMNS, *FIELDS, "run_id", "model_name", "task_key", "cluster", "stopping", stored=True)
def weak_slices(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the slices that pass less often than the rest, strongest evidence first. Several models are pooled.

    Columns: `slice` (in words), `conditions` (for `slice_mask`), `tasks`, `n` (scored rows), `pass_rate`, `ci_low`,
    `ci_high`, `rest_rate` (of the same systems' other rows), `q_value`. Slices of a missing value come last.

    A slice's pass rate is that of the rows which its conditions select, so a click on it opens the rows that were
    counted. If only one run has the slice's column, those are rows of that run alone.
    """
    verdicts = outcomes(frame)
    used = np.flatnonzero(is_original(frame) & ~np.isnan(verdicts))
    verdicts = verdicts[used]
    system, systems = codes(frame["model_name"])
    system = system[used]
    tasks = _count_by_task(frame, used, verdicts, system)

    cluster, could_stop = codes(frame["cluster"])[0][used], frame["stopping"].notna().to_numpy()[used]
    task_key, bias = codes(frame["task_key"])[0][used], row_bias(frame).at(used)

    rows = []
    for finding in search(tasks.labels, tasks.residual, tasks.cluster):
        is_inside = finding.tasks[tasks.of_row]
        inside = np.flatnonzero(is_inside)
        rate = rate_intervals(
            verdicts[inside], np.zeros_like(inside), 1, cluster[inside], could_stop[inside].any(), bias.at(inside)
        ).rename(columns={"rate": "pass_rate"})
        elsewhere = ~is_inside & (totals(None, system[inside], systems) > 0)[system]
        about = {
            "tasks": np.count_nonzero(np.bincount(task_key[inside])),
            "rest_rate": verdicts.compress(elsewhere if elsewhere.any() else ~is_inside).mean(),
        }
        rows.append(finding.row() | rate.to_dict("records")[0] | about)
    columns = ["slice", "conditions", "tasks", "n", "pass_rate", "ci_low", "ci_high", "rest_rate", "q_value"]
    return pd.DataFrame(rows, columns=columns)


def _count_by_task(frame: pd.DataFrame, used: Codes, verdicts: Floats, system: Codes) -> _Tasks:
    """Count the rows at the positions `used`, whose verdicts and systems are given."""
    task_key, width = codes(frame["task_key"])
    question, distinct = renumber(task_key[used], width)
    task, size, fields = question, len(distinct), task_fields(frame)
    if splits(frame["run_id"]):
        for field in list(fields):
            label, labels = codes(frame[field])
            label = label[used]
            if not _varies_within(task, label):
                continue
            if _varies_within(system, label):
                task, keys = renumber(task * labels + label, size * labels)
                size = len(keys)
            else:  # It tells the systems apart and not their tasks, as the name of each system's file does.
                fields.remove(field)

    # Verdicts are centred on their system's rate, or the tasks that only a weak system met would look hard.
    residual = means(verdicts - means(verdicts, system, 0)[system], task, size)
    first = first_rows(task, size)
    cluster = _largest_cluster(question, codes(frame["cluster"])[0][used])[question[first]]
    return _Tasks(frame[fields].iloc[used[first]], residual, cluster, task)


def _varies_within(group: Codes, label: Codes) -> bool:
    """Tell whether any group has rows with different labels."""
    some_label = np.zeros(group.max(initial=0) + 1, dtype=np.intp)
    some_label[group] = label
    return bool((some_label[group] != label).any())


def _largest_cluster(question: Codes, cluster: Codes) -> Codes:
    """Return one cluster for each question. Where runs put it into different clusters, the largest is taken."""
    width = cluster.max(initial=0) + 1
    largest = np.zeros(question.max(initial=0) + 1, dtype=np.intp)
    np.maximum.at(largest, question, np.bincount(cluster)[cluster] * width + cluster)
    return largest % width


@reads(*PAIRED, *FIELDS, stored=True)
def regressed_slices(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return the slices where the second does worse than the first, and by more than elsewhere. An even drop has none.

    Columns: `slice`, `conditions`, `n` (shared tasks), `first_rate`, `second_rate`, `difference`, `ci_low`, `ci_high`,
    `luck_high` (the upper limit if the grader made no mistake), `rest_difference`, `q_value`.
    """
    pairs = pair(first, second)
    before, after = pairs.verdicts()
    scored = ~np.isnan(before)
    before, after, cluster = before[scored], after[scored], pairs.cluster[scored]
    changes, sequential = after - before, is_sequential(first, second)

    def drop_test(group: Codes, size: int) -> Floats:
        """Return the one-sided sign test's p-value for a drop in each slice."""
        cluster_group, nets, _ = cluster_totals(changes, group, cluster)
        net, absolute, squares = (totals(part, cluster_group, size) for part in (nets, np.abs(nets), nets**2))
        return np.where(net < 0, sign_test(net, absolute, squares, sequential) / 2, 1.0)

    labels = _shared_labels(pairs)
    rows = []
    for finding in search(labels[task_fields(labels)][scored], changes, cluster, drop_test):
        inside = finding.tasks
        first_bias, second_bias = (side.at(scored).at(inside) for side in pairs.bias)
        change = overall_change(before[inside], after[inside], cluster[inside], sequential, (first_bias, second_bias))
        change["luck_high"] = overall_change(before[inside], after[inside], cluster[inside], sequential)["ci_high"]
        rows.append(finding.row() | change.to_dict("records")[0] | {"rest_difference": changes[~inside].mean()})
    columns = ["slice", "conditions", *CHANGE_COLUMNS[:-2], "luck_high", "rest_difference", "q_value"]
    return pd.DataFrame(rows, columns=columns)


@reads(*PAIRED, *FIELDS, "task_hash")
def shared_tasks_in(first: pd.DataFrame, second: pd.DataFrame, conditions: Sequence[Condition]) -> pd.Series:
    """Return the shared tasks that are in a slice, by the `task_hash` that they have in the second system's run."""
    pairs = pair(first, second)
    return second["task_hash"].iloc[pairs.second_row[slice_mask(_shared_labels(pairs), conditions)]]


def _shared_labels(pairs: Pairs) -> pd.DataFrame:
    """Return the labels of each shared task. A field comes from the second run, unless only the first divides by it."""
    first = pairs.first[all_fields(pairs.first)].iloc[pairs.first_row].reset_index(drop=True)
    second = pairs.second[all_fields(pairs.second)].iloc[pairs.second_row].reset_index(drop=True)
    from_first = [
        field for field in first if field not in second or (splits(first[field]) and not splits(second[field]))
    ]
    return pd.concat([second.drop(columns=from_first, errors="ignore"), first[from_first]], axis="columns")
