"""Bring another tool's log, or one of our own evidence bundles, into the store."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from bench_core.analysis.wording import listed
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.reports.bundle.read import import_bundle, is_bundle
from bench_core.reports.exports import result_rows
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.lifecycle import execute
from bench_core.runs.recorded import register_outputs
from bench_core.runs.redaction import after_redaction, redactor_of
from bench_core.store.database import Store
from bench_core.store.runs import get_run, update_run
from bench_core.store.tables import Run
from bench_core.tasks.files.redacted_ids import redacted_outputs
from bench_core.tasks.files.redacting import Redacting
from bench_core.tasks.logs import read_log


def import_path(store: Store, path: Path, config: RunConfig, watcher: Watcher = UNWATCHED) -> Run:
    """Import a bundle or another tool's log as a run.

    A bundle is stored as it is. A log's outputs are scored by our graders, and its own scores are kept as `external.*`
    metrics.
    """
    redactor = redactor_of(store, config)
    if is_bundle(path):
        if redactor:
            raise InputError("a bundle is stored exactly as it was sealed, so it cannot be redacted. Remove `redact`.")
        run = import_bundle(store, path, config.run_id)
        watcher.working_on(run.run_id)
        return run
    with Redacting(redactor).errors() if redactor else nullcontext():
        log = read_log(path)
    notes = " ".join([f"Imported from {log.tool}.", *log.notes])
    named = config.model_copy(update={"run_id": config.run_id or log.run_id, "notes": notes})
    outputs = log.outputs
    if redactor:
        outputs = redacted_outputs(redactor, outputs)
        named = after_redaction(named, Redacting(redactor, has_begun=True))
    run, plan = register_outputs(store, [(path, outputs)], named, "import")
    run = execute(store, run.run_id, plan, watcher)
    update_run(store, run.run_id, config=run.config | {"notes": " ".join([notes, *_differences(store, run)])})
    return get_run(store, run.run_id)


def _differences(store: Store, run: Run) -> Iterator[str]:
    """Say, for each of the tool's scores that is a pass or a fail, where our own verdict differs from it."""
    pairs: dict[str, list[tuple[str, bool, float]]] = defaultdict(list)
    for row in result_rows(store, run):
        if row["grader_passed"] is not None and "imported_verdict" not in row["flags"]:
            for name in (name for name in row["metrics"] if name.startswith("external.")):
                pairs[name.removeprefix("external.")].append(
                    (row["task_id"], row["grader_passed"], row["metrics"][name])
                )
    for name, own in pairs.items():
        if any(theirs not in (0, 1) for _, _, theirs in own) or name.startswith("assert_"):
            continue
        differing = [(task_id, ours) for task_id, ours, theirs in own if ours != theirs]
        if not differing:
            yield f"Our verdicts agree with its {name} on all {len(own):,} rows."
            continue
        passes, tasks = sum(ours for _, ours in differing), listed(list(dict.fromkeys(task for task, _ in differing)))
        yield (
            f"Our verdicts differ from its {name} on {len(differing):,} of {len(own):,} rows: "
            f"we pass {passes:,} that it fails, and fail {len(differing) - passes:,} that it passes ({tasks})."
        )
