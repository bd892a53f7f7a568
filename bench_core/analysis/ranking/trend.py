"""Pass rates over runs, with regressions marked."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, group_codes, groups, is_original, keep, numbers, sequential_groups
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import counted_both_ways
from bench_core.analysis.summary import RATE_INPUTS, group_rates
from bench_core.analysis.systems import LIKE_FOR_LIKE_INPUTS, graded_alike
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import Codes, Floats, means, renumber
from bench_core.stats.intervals import ALPHA
from bench_core.stats.paired import holm, paired_differences

_ALIKE = 0.9
"""Two points are on one line if they share this much of the tasks of each."""


@reads(*RATE_INPUTS, *LIKE_FOR_LIKE_INPUTS, "output_mark", stored=True)
def trend(
    frame: pd.DataFrame, run_order: Sequence[str], by: Sequence[str] = ("model_name", "capability")
) -> pd.DataFrame:
    """Return the pass rate of each `by` group in each run, and its paired change from the run before.

    `run_order` starts with the oldest run, and `by` must include `model_name`. These columns follow `run_id` and the
    `by` columns:
    - `position` in the order; `scripted`, `n`, `pass_rate`, `ci_low`, `ci_high`
    - `line`: equal for the points of a group whose pass rates can be set side by side, as they rest on nearly the same
      tasks, graded alike
    - `previous_run`: the latest earlier run that scored some of the same tasks and graded them alike
    - `chain`: equal for the points that `previous_run` links
    - `change` on those `shared` tasks, with `change_low`, `change_high` and `p_value`
    - `regression`: true for a drop that is significant after Holm's correction over the model's groups in that run,
      and also with truncated outputs as failures

    A reused answer is an earlier run's measurement, and is left out.
    """
    rows = keep(frame, is_original(frame) & ~frame["reused"].to_numpy() & frame["run_id"].isin(run_order).to_numpy())
    point, table = groups(rows, ["run_id", *by])
    table["position"] = pd.Index(run_order).get_indexer(table["run_id"])
    table = table.join(group_rates(rows, point, len(table))[["scripted", "n", "pass_rate", "ci_low", "ci_high"]])

    histories = [points.index for _, points in table.sort_values("position").groupby(list(by))]
    comparisons = [_against_previous(rows, verdicts, point, histories) for verdicts in counted_both_ways(rows)]
    links, tests = comparisons[0]
    previous, table["line"], table["chain"] = links
    table["previous_run"] = table["run_id"].reindex(previous).to_numpy()
    table[["shared", "change", "change_low", "change_high", "p_value"]] = tests[
        ["n", "difference", "ci_low", "ci_high", "p_value"]
    ]
    table["regression"] = True
    for _, test in comparisons:
        families = test["p_value"].groupby([table["run_id"], table["model_name"]])
        adjusted = families.transform(lambda family: holm(family.to_numpy()))
        table["regression"] &= (adjusted < ALPHA) & (test["difference"] < 0)
    return table.sort_values(["position", *by], ignore_index=True)


def standing_regressions(points: pd.DataFrame) -> pd.DataFrame:
    """Return the regressions in a `trend` by model that still stand, newest first.

    One stands until later runs on its tasks have won back three quarters of it.
    """
    change = points["change"].fillna(0)
    later_change = change.iloc[::-1].groupby(points["chain"]).cumsum().iloc[::-1] - change
    return points[points["regression"] & (later_change < -0.75 * change)].iloc[::-1]


class _Links(NamedTuple):
    """How each point is related to the earlier points of its group."""

    previous: Codes
    """The point that it is compared with, or -1."""
    line: Codes
    """The first point of its line."""
    chain: Codes
    """The point at which `previous` ends, if it is followed back."""


def _link(tasks: list[Codes], items: int, histories: Iterable[pd.Index]) -> _Links:
    """Link the points of each history, given the tasks that each point scored. Tasks are numbered below `items`."""
    links = _Links(np.full(len(tasks), -1), np.arange(len(tasks)), np.arange(len(tasks)))
    for history in histories:
        for position, now in enumerate(history):
            is_scored_now = np.zeros(items, dtype=bool)
            is_scored_now[tasks[now]] = True
            for then in history[:position][::-1]:
                shared = np.count_nonzero(is_scored_now[tasks[then]])
                if shared and links.previous[now] < 0:
                    links.previous[now], links.chain[now] = then, links.chain[then]
                if shared and shared >= _ALIKE * max(len(tasks[now]), len(tasks[then])):
                    links.line[now] = links.line[then]
                    break
    return links


def _against_previous(
    rows: pd.DataFrame, verdicts: Floats, point: Codes, histories: Iterable[pd.Index]
) -> tuple[_Links, pd.DataFrame]:
    """Return the links between the points, and each point's paired test against the one that it is compared with.

    A point is one group in one run, and a history lists one group's points from the oldest.
    """
    size = int(point.max(initial=-1)) + 1
    item, items = group_codes(rows, graded_alike(rows))
    item_cluster = np.empty(items, dtype=np.intp)
    item_cluster[item] = codes(rows["cluster"])[0]

    # A cell is one task at one point. Each point gets the array of its scored cells, sorted by task.
    cell, keys = renumber(point * items + item, size * items)
    rate, cell_task = means(verdicts, cell, len(keys)), keys % max(items, 1)
    order = np.flatnonzero(~np.isnan(rate))
    order = order[np.argsort(keys[order], kind="stable")]
    cells = np.split(order, np.searchsorted(keys[order], np.arange(1, size) * items))

    tasks = [cell_task[own] for own in cells[:size]]
    links, none = _link(tasks, items, histories), np.empty(0, dtype=np.intp)
    previous, new_cells, old_cells = links.previous, [none] * size, [none] * size
    for now in np.flatnonzero(previous >= 0):
        _, new, old = np.intersect1d(tasks[now], tasks[previous[now]], assume_unique=True, return_indices=True)
        new_cells[now], old_cells[now] = cells[now][new], cells[previous[now]][old]
    group = np.repeat(np.arange(size), list(map(len, new_cells)))
    # The empty array is there because numpy cannot concatenate none.
    new, old = np.concatenate([none, *new_cells]), np.concatenate([none, *old_cells])
    all_changes, cluster = rate[new] - rate[old], item_cluster[cell_task[new]]
    output = means(numbers(rows, "output_mark"), cell, len(keys))
    by_cell = Bias(*(means(side, cell, len(keys)) for side in row_bias(rows)))
    same = (output[new] == output[old]) & (all_changes == 0)
    bias = by_cell.at(old).except_where(same), by_cell.at(new).except_where(same)
    tests = paired_differences(all_changes, group, size, cluster, bias=bias)
    could_stop = sequential_groups(rows, point, size)
    sequential = could_stop | (could_stop[previous] & (previous >= 0))
    if sequential.any():
        tests.loc[sequential] = paired_differences(all_changes, group, size, cluster, True, bias)[sequential]
    return links, tests
