"""The order in which the blind audit takes rows, and which of the labels given are therefore a random sample.

Tasks are drawn, and each brings every system's answer, so that a difference between systems can be corrected. A task's
ticket depends on nothing but the task, so it holds as labels arrive. Tasks on which the grader was unsure are a
stratum of their own, drawn more often; within a stratum, the tasks up to any point in the order are a random sample.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench_core.analysis.arrays import counts, first_rows, group_codes, is_original, keep, outcomes, plain
from bench_core.analysis.columns import KEY
from bench_core.analysis.flags import has_flag
from bench_core.analysis.reading import reads
from bench_core.schema import UNGRADED
from bench_core.stats.grouped import Codes, Mask

DOUBTFUL_WEIGHT = 3
"""About the ratio of the grader's standard error on those tasks to that on the others, which is Neyman's allocation."""
Tickets = NDArray[np.uint64]
_FEW_ROWS = 20_000


def is_auditable(frame: pd.DataFrame) -> Mask:
    return is_original(frame) & ~np.isnan(outcomes(frame, "grader_passed"))


@reads("task_key", "repeat", "variant", "status", "grader_passed", "doubtful_task", "flags")
def audit_turns(frame: pd.DataFrame, seed: int = 0) -> pd.Series:
    """Return the turn of each row that can be audited, from 0. The answers to one task share a turn."""
    rows = keep(frame[["task_key", "repeat", "doubtful_task"]], _has_a_turn(frame))
    unit, units = group_codes(rows, ["task_key", "repeat"])
    doubtful = counts(rows["doubtful_task"].to_numpy(), unit, units) > 0
    ticket = _task_tickets(rows.iloc[first_rows(unit, units)], seed)
    due = np.empty(units)
    for stratum, weight in ((doubtful, DOUBTFUL_WEIGHT), (~doubtful, 1)):
        place = np.argsort(np.argsort(~ticket[stratum]))
        # An estimate needs two from each stratum, however small it is.
        due[stratum] = np.where(place < 2, place - 2, place / (max(stratum.sum(), 1) * weight))
    return pd.Series(np.argsort(np.lexsort((ticket, due)))[unit], rows.index, name="turn")


def _has_a_turn(frame: pd.DataFrame) -> Mask:
    return is_auditable(frame) | (is_original(frame) & has_flag(frame, UNGRADED))


def sorted_by_turn(rows: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Sort rows by their `turn`. Within a turn the systems are shuffled, so that a row's place gives away nothing."""
    return rows.iloc[np.lexsort((row_tickets(rows, seed), rows["turn"]))]


def first_to_audit(turns: pd.Series, count: int, rows_at: Callable[[pd.Index], pd.DataFrame]) -> pd.DataFrame:
    """Return the audit's first `count` rows, labelled or not. `rows_at` reads those of an index, so few are read."""
    early = turns[turns < count]
    return sorted_by_turn(rows_at(early.index).assign(turn=early)).head(count)


def audit_sequence(frame: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Return every row that can be audited, in order: the key columns, and `turn`."""
    rows = frame.filter([*KEY, "stored_model"])[_has_a_turn(frame)]
    return sorted_by_turn(rows.assign(turn=audit_turns(frame, seed).to_numpy()), seed)[[*KEY, "turn"]]


def in_audit_order(frame: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The frame without the audit labels that were given out of turn, which an estimate must not see.

    Labels gathered under a filter are a random sample of that part alone. For these rows, the sample is each run and
    model's labels up to the first row of a stratum that is still waiting.
    """
    labelled = frame["audit_passed"].notna().to_numpy()
    if not labelled.any():
        return frame
    waiting = is_auditable(frame) & ~labelled
    by_task = in_turn(
        _task_tickets(frame, seed), waiting, *group_codes(frame, ["run_id", "model_name", "doubtful_task"])
    )
    return frame.assign(audit_passed=frame["audit_passed"].where(by_task | frame["audit_in_sample"].to_numpy()))


def tasks_in_turn(rows: pd.DataFrame, waiting: Mask, stratum: Codes, seed: int = 0) -> Mask:
    """For one row of each task: whether no task before it in its stratum is waiting."""
    return in_turn(_task_tickets(rows, seed), waiting, stratum, int(stratum.max(initial=0)) + 1)


def in_turn(ticket: Tickets, waiting: Mask, stratum: Codes, strata: int) -> Mask:
    """The highest ticket goes first."""
    next_up = np.zeros(strata, dtype=np.uint64)
    np.maximum.at(next_up, stratum[waiting], ticket[waiting])
    return np.asarray(ticket > next_up[stratum])


def _task_tickets(frame: pd.DataFrame, seed: int) -> Tickets:
    return _tickets(frame[["task_key", "repeat"]], seed)


def row_tickets(frame: pd.DataFrame, seed: int) -> Tickets:
    """A model's stored name is used where the frame shows it under another."""
    return _tickets(frame[KEY].assign(model_name=frame.get("stored_model", frame["model_name"])), seed)


def _tickets(keys: pd.DataFrame, seed: int) -> Tickets:
    if len(keys) < _FEW_ROWS:  # Every category of a column is hashed, whether or not a row has it.
        keys = plain(keys)
    return pd.util.hash_array(pd.util.hash_pandas_object(keys, index=False).to_numpy() ^ np.uint64(seed))
