"""The mark that keeps a baseline from being pruned. A person's mark stays, and a gate's moves on with the gate."""

from bench_core.store.database import Store
from bench_core.store.preferences import documents, save_document
from bench_core.store.runs import get_run, update_run


def set_baseline(store: Store, run_id: str, marked: bool) -> None:
    with store.transaction() as writing:
        if get_run(writing, run_id).baseline != marked:
            update_run(writing, run_id, baseline=marked)
        save_document(writing, "gated", run_id, None)


def mark_as_gates_baseline(store: Store, baseline: str, gated_run: str) -> None:
    """Mark a gate's baseline, and release the one that it has succeeded.

    A baseline is succeeded when the last run that was gated against it becomes a baseline itself. So where each night
    is gated against the night before, one run is marked and not all of them.
    """
    with store.transaction() as writing:
        marked_by_gates = documents(writing, "gated")
        for earlier, about in marked_by_gates.items():
            if about["last_run"] == baseline and earlier not in (baseline, gated_run):
                update_run(writing, earlier, baseline=False)
                save_document(writing, "gated", earlier, None)
        if baseline in marked_by_gates or not get_run(writing, baseline).baseline:
            update_run(writing, baseline, baseline=True)
            save_document(writing, "gated", baseline, {"last_run": gated_run})
