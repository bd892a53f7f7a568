"""Which rows the judge is asked about. pandas is imported late, as a run without a judge gets here without it."""

from typing import TYPE_CHECKING

from bench_core.checks.grader import Grader
from bench_core.schema import UNSURE
from bench_core.store.database import Store
from bench_core.store.results import RowKey, load_records

if TYPE_CHECKING:
    import pandas as pd


def unsure_rows(store: Store, run_id: str, grader: Grader) -> list[RowKey]:
    """Within what is left of `judge_budget`. A grader that is never unsure offers its close calls."""
    from bench_core.analysis.flags import has_flag
    from bench_core.store.frames import frame

    rows, budget = frame(store, [run_id]), grader.config.judge_budget
    asked = rows["judge_passed"].notna() | (has_flag(rows, "judge_failed") & rows["passed"].notna())
    left = len(rows) if budget is None else max(budget - int(asked.sum()), 0)
    return _queue(store, grader, rows[has_flag(rows, UNSURE, "near_threshold")], left)


def least_certain(store: Store, run_id: str, grader: Grader, count: int) -> list[RowKey]:
    from bench_core.store.frames import frame

    return _queue(store, grader, frame(store, [run_id]), count)


def _queue(store: Store, grader: Grader, rows: "pd.DataFrame", count: int) -> list[RowKey]:
    from bench_core.analysis.columns import KEY
    from bench_core.analysis.flags import has_flag
    from bench_core.analysis.queues import review_queue

    rows = rows[~has_flag(rows, "judged", "judge_failed") & (~rows["by_checks"] | rows["unsure"])]
    checked = rows[rows["by_checks"]]
    records = load_records(store, checked[KEY].itertuples(index=False, name=None))
    beyond_it = [not grader.wants_a_second_opinion(record.task, record.result) for record in records]
    queue = review_queue(rows.drop(checked.index[beyond_it]), count)
    return list(queue[KEY].itertuples(index=False, name=None))
