"""Write a run's whole trail into one zip."""

import hashlib
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from bench_core.analysis.gates.gate import Gate
from bench_core.errors import InputError, notices
from bench_core.reports.bundle.sealed_zip import MANIFEST, UNREADABLE, write_sealed
from bench_core.reports.report import REPORT_FILES, render
from bench_core.reports.scorecard import current_scorecard
from bench_core.schema.run_spec import JudgeLabels
from bench_core.store.archive import PARTS, dump_part
from bench_core.store.database import Store
from bench_core.store.judge_record import judge_records
from bench_core.store.runs import get_run
from bench_core.store.tables import ACTIVE, MONITOR_DAY, Run
from bench_core.store.verdicts import later_verdicts
from bench_core.store.written_files import set_aside

RUN_FILE = "run.json"
RUN_FIELDS = ("run_id", "kind", "status", "message", "created_at", "total", "spent", "config")
DERIVED_FILES = REPORT_FILES | {"json": "scorecard.json"}
MEMBERS = [RUN_FILE, *(f"{part}.jsonl" for part in PARTS), *DERIVED_FILES.values()]


def write_bundle(store: Store, run_id: str, path: Path, gate: Gate | None = None, *, force: bool = False) -> str:
    """Write the bundle, and return the SHA-256 of its manifest, which identifies the whole bundle.

    A `gate` is evaluated again, so that its answer agrees with the records that are written.
    """
    partial = path.parent / f".{uuid4().hex}.partial"
    with store.snapshot() as snapshot:
        run = get_run(snapshot, run_id)
        if run.status in ACTIVE:
            raise InputError(f"run '{run_id}' is {run.status}. Wait for it to end, or cancel it.")
        if run.kind == MONITOR_DAY:
            raise InputError(f"'{run_id}' is a day of a monitor. It can still grow or expire, so it cannot be sealed.")
        card = current_scorecard(snapshot, run_id, gate)
        spec = run.spec.changed(judge_labels_elsewhere=_judge_labels_elsewhere(snapshot, run))
        facts = json.dumps({name: getattr(run, name) for name in RUN_FIELDS} | {"spec": spec.as_json()}, indent=2)
        members: dict[str, Iterable[bytes]] = {RUN_FILE: [f"{facts}\n".encode()]}
        for part in PARTS:
            members[f"{part}.jsonl"] = (f"{json.dumps(line)}\n".encode() for line in dump_part(snapshot, run_id, part))
        members |= {name: [render(card, form).encode()] for form, name in DERIVED_FILES.items()}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                digest = write_sealed(partial, members)
                if not force:
                    _make_room(path, digest)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{path}: cannot write the bundle ({error.strerror}). Choose another path.") from None
    return digest


def _judge_labels_elsewhere(store: Store, run: Run) -> dict[str, JudgeLabels]:
    """Count the labels that the run's judges have in other runs, as its intervals rest on those too."""
    judges = {verdict.version for _, verdict in later_verdicts(store, run.run_id)}
    judges.update(screening.version for screening in run.spec.screenings)
    return {version: labels for version, labels in judge_records(store).elsewhere(run).items() if version in judges}


def _make_room(path: Path, digest: str) -> None:
    """Rename a different bundle that is already at this path, and refuse to replace a file that is not a bundle.

    An earlier bundle is evidence that perhaps cannot be made again, so it is kept beside the new one.
    """
    if not path.is_file() or path.stat().st_size == 0:
        return
    try:
        with zipfile.ZipFile(path) as archive:
            earlier = hashlib.sha256(archive.read(MANIFEST)).hexdigest()
    except (*UNREADABLE, KeyError):
        raise InputError(
            f"{path} exists, and is not a bundle. Choose another name with --output, or add --force to replace it."
        ) from None
    if earlier != digest:
        notices.warning("The bundle that was at %s is kept as %s.", path, set_aside(path, earlier[:8]).name)
