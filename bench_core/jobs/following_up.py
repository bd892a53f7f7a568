"""Have a monitor's new conversations graded, when they come in many small requests that cannot wait for that."""

from threading import Lock, Thread
from time import sleep

from bench_core.errors import InputError, StoreError, notices
from bench_core.jobs import background
from bench_core.monitors.traces import release_overdue
from bench_core.store.database import Store
from bench_core.store.held_spans import holds_spans
from bench_core.store.jobs import get_job
from bench_core.store.tables import ACTIVE

PAUSE_S = 10.0
"""Each job starts a process, so a steady stream of requests gets one job at a time, with this pause between them."""
_LOOK_AT_A_JOB_EVERY_S = 0.5

_lock = Lock()
_wants_grading: dict[tuple[Store, str], bool] = {}
"""The monitors that have a thread, and whether each has gained conversations since its last job began."""


def follow_up(store: Store, name: str, *, has_new_conversations: bool) -> None:
    """Return at once. A thread starts the jobs, and passes on the traces whose other spans never come."""
    with _lock:
        has_thread = (store, name) in _wants_grading
        _wants_grading[store, name] = has_new_conversations or _wants_grading.get((store, name), False)
    if not has_thread:
        Thread(target=_follow, args=(store, name), daemon=True).start()


def _follow(store: Store, name: str) -> None:
    try:
        while _take_a_turn(store, name):
            pass
    except Exception as error:
        # All that was received is in the store, and the next request starts another thread.
        with _lock:
            _wants_grading.pop((store, name), None)
        if not isinstance(error, InputError | StoreError):
            raise
        notices.warning("The monitor '%s' is not up to date: %s", name, error)


def _take_a_turn(store: Store, name: str) -> bool:
    """Do what is due, pause, and tell whether there is more to do."""
    with _lock:
        is_wanted, _wants_grading[store, name] = _wants_grading[store, name], False
    released = release_overdue(store, name)
    for reason, count in released.rejected.items():
        notices.warning("The monitor '%s' left out %s of the calls that it held: %s", name, count, reason)
    if is_wanted or released.added:
        job = background.submit(store, "monitor", None, name=name)
        while get_job(store, job.id).status in ACTIVE:
            sleep(_LOOK_AT_A_JOB_EVERY_S)
    sleep(PAUSE_S)
    with _lock:
        if _wants_grading[store, name] or holds_spans(store, name):
            return True
        del _wants_grading[store, name]
        return False
