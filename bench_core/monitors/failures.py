"""The conversations that failed, as an alert's examples or as a regression set."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bench_core.analysis.monitor.fields import columns_of
from bench_core.analysis.monitor.figures import LABELS, NO_ERROR
from bench_core.errors import InputError
from bench_core.review.regression_sets import save_tasks
from bench_core.schema.alerts import Slice
from bench_core.schema.verdicts import WHOLE_RESULT
from bench_core.store import conversations
from bench_core.store.bulk import batches
from bench_core.store.database import Store
from bench_core.store.results import Record, records_of

MOST_IN_A_SET = 1000
_AT_A_TIME = 50


def failures(store: Store, run_ids: Sequence[str], check: str, where: Slice | None) -> Iterator[Record]:
    """Yield those of these days' conversations that failed, newest day first, without any that a person has passed."""
    for run_id in reversed(run_ids):
        for batch in batches(conversations.failing_ids(store, run_id, check), _AT_A_TIME):
            for record in records_of(store, batch):
                stands = record.standing.checks.get(check, record.standing)
                is_overruled = check not in (NO_ERROR, LABELS) and stands.passed
                if not is_overruled and (where is None or where in columns_of(record.task).items()):
                    yield record


def save_failures(
    store: Store, set_name: str, run_ids: Sequence[str], check: str = WHOLE_RESULT, where: Slice | None = None
) -> str:
    """Save the newest failures as a regression set, and return its `name@version`."""
    found = islice(failures(store, run_ids, check, where), MOST_IN_A_SET)
    wanted = [(record.run_id, record.task.task_id) for record in found]
    if not wanted:
        raise InputError("there is no failure to save: none failed, or those that did have expired.")
    return save_tasks(store, set_name, wanted)
