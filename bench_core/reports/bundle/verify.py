"""Check an evidence bundle: its hashes, then its scores, then the figures and reports that follow from them."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import TypeAdapter, ValidationError

from bench_core import __version__
from bench_core.analysis.gates.gate import Gate, worst
from bench_core.analysis.wording import counted
from bench_core.config.gates import BASELINE_LIMITS, Rules
from bench_core.errors import InputError
from bench_core.migrations.old_bundles import worked_out_otherwise
from bench_core.query.frames import frame
from bench_core.reports.bundle.read import DamagedBundle, contents_of, open_bundle, read_json, store_bundle
from bench_core.reports.bundle.recompute import recompute, same
from bench_core.reports.bundle.sealed_zip import MANIFEST, manifest_is_as_written
from bench_core.reports.bundle.write import DERIVED_FILES, RUN_FILE
from bench_core.reports.gate import gate_run, gate_sentence
from bench_core.reports.report import render
from bench_core.reports.scorecard import scorecard
from bench_core.store.database import Store
from bench_core.store.runs import dataset_hashes, get_run, run_tasks
from bench_core.store.tables import Run
from bench_core.store.verdicts import later_verdicts
from bench_core.text import excerpt

_SCORECARD = DERIVED_FILES["json"]
_MOST_LISTED = 10


@dataclass
class Verification:
    run_id: str | None = None
    manifest_sha256: str | None = None
    trusted: bool = False
    """True if the manifest has the digest that the caller got by another route."""
    recomputed: int = 0
    not_recomputed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The problems found, each beginning with its file's name. If there are none, the bundle is verified."""


def verify_bundle(path: str | Path, trusted_digest: str | None = None) -> Verification:
    """Check a bundle in a temporary store, so that no workspace is needed or changed."""
    found = Verification()
    try:
        with open_bundle(Path(path)) as (archive, manifest_digest), TemporaryDirectory() as folder:
            found.manifest_sha256 = manifest_digest
            found.trusted = manifest_digest == (trusted_digest or "").strip().lower()
            if trusted_digest is not None and not found.trusted:
                found.problems.append(f"{MANIFEST}: its SHA-256 is not the one given.")
            if not manifest_is_as_written(archive):
                found.problems.append(f"{MANIFEST}: changed since it was written.")
            store = Store(folder, verbatim=True)
            try:
                _check_contents(store, archive, manifest_digest, found)
            except InputError as error:
                found.problems.append(str(error))
            finally:
                store.engine.dispose()
    except DamagedBundle as error:
        found.problems += error.problems
    return found


def _check_contents(store: Store, archive: zipfile.ZipFile, manifest_digest: str, found: Verification) -> None:
    with contents_of(archive, keep_secrets=True) as contents:
        run, original = store_bundle(store, contents, manifest_digest), contents.run
    original.run_id, original.done = run.run_id, run.done
    found.run_id = run.run_id
    found.problems += _unlike_the_plan(store, run)

    config = run.config_as_run
    scores = recompute(store, run, config)
    found.recomputed = scores.rows
    found.problems += _first("results.jsonl", scores.differences)
    found.not_recomputed += [f"{counted(number, 'result')}: {why}." for why, number in scores.skipped.items()]
    if config.get("scorers") or config.get("evaluate_metrics"):
        found.not_recomputed.append("Metrics from the operator's own scorers and `evaluate` modules.")
    if config.get("semantic_similarity", "tfidf") != "tfidf":
        found.not_recomputed.append("Metrics and flags, as the run measured similarity with an embedding model.")
    if reviews := later_verdicts(store, run.run_id):
        found.not_recomputed.append(f"{counted(len(reviews), 'review')} by a judge or a person, taken as recorded.")
    _check_scorecard(store, archive, original, found)


def _unlike_the_plan(store: Store, run: Run) -> Iterator[str]:
    """Yield the ways in which the records differ from what the run set out with: its tasks' hashes, and its size."""
    if dataset_hashes((name, task.fingerprint()) for name, task in run_tasks(store, run.run_id)) != run.spec.datasets:
        yield f"tasks.jsonl: the tasks do not have the dataset hashes that {RUN_FILE} records."
    if run.status == "complete" and run.done != run.total:
        yield f"results.jsonl: it has {counted(run.done, 'result')}, but the complete run had {run.total:,}."


def _check_scorecard(store: Store, archive: zipfile.ZipFile, original: Run, found: Verification) -> None:
    stated = read_json(archive.read(_SCORECARD), _SCORECARD)
    if not isinstance(stated, dict):
        raise InputError(f"{_SCORECARD}: not a scorecard.")
    gate = _gate_again(store, original.run_id, stated["gate"], found) if stated.get("gate") else None
    ours = scorecard(store, original, gate) | {"capbench": stated.get("capbench")}
    same_version = stated.get("capbench") == __version__
    if not same_version:
        # These are copies of what the run's own file holds, which an upgrade puts in today's form.
        ours = {name: value for name, value in ours.items() if name not in ("config", "provenance")}
    differences = list(_differences(stated, ours, "", wording=same_version))
    has_changed = worked_out_otherwise(stated.get("capbench"), frame(store, [original.run_id]))
    excused = [said for place, said in differences if has_changed(place.rpartition(".")[2])]
    if excused:
        found.not_recomputed.append("Figures that are now worked out otherwise, so that today's are the ones to quote:")
        found.not_recomputed += _first(_SCORECARD, excused)
    found.problems += _first(_SCORECARD, [said for _, said in differences if said not in excused])
    if same_version and not differences:
        for form, name in DERIVED_FILES.items():
            if name != _SCORECARD and archive.read(name) != render(stated, form).encode():
                found.problems.append(f"{name}: it is not the report that the scorecard gives.")
    if not same_version:
        written_by = excerpt(str(stated.get("capbench")))
        found.not_recomputed.append(f"The scorecard's words and the reports, which version {written_by} wrote.")


def _gate_again(store: Store, run_id: str, recorded: Any, found: Verification) -> Gate:
    """Ask the recorded gate again. The baseline is not in the bundle, so checks against it are taken as they stand."""
    try:
        stated = TypeAdapter(Gate).validate_python(recorded)
        rules = Rules.model_validate(stated.rules)
    except ValidationError:
        raise InputError(f"{_SCORECARD}: its gate is not well formed.") from None
    checks = gate_run(store, run_id, rules, model=stated.model).checks
    if stated.baseline:
        theirs = {(check.model_name, check.rule): check for check in stated.checks if check.kind in BASELINE_LIMITS}
        checks = [theirs.get((c.model_name, c.rule), c) if c.kind in BASELINE_LIMITS else c for c in checks]
        found.not_recomputed.append(f"The gate's comparisons with '{excerpt(stated.baseline)}', which is not here.")
    return replace(
        stated,
        checks=checks,
        verdict=worst(check.verdict for check in checks),
        sentence=gate_sentence(get_run(store, run_id), checks, stated.reused),
    )


def _differences(stated: Any, ours: Any, place: str, *, wording: bool) -> Iterator[tuple[str, str]]:
    """Yield each place where two JSON values differ, with a sentence that says how.

    Without `wording`, sentences and added keys may differ, as they do between versions. Figures never may.
    """
    if isinstance(stated, dict) and isinstance(ours, dict):
        for key in (stated | ours) if wording else (key for key in ours if key in stated):
            if key in stated and key in ours:
                yield from _differences(stated[key], ours[key], f"{place}.{key}".lstrip("."), wording=wording)
            else:
                yield place, f"{excerpt(f'{place}.{key}'.lstrip('.'))} is missing or extra."
    elif isinstance(stated, list) and isinstance(ours, list) and len(stated) == len(ours):
        for index, pair in enumerate(zip(stated, ours, strict=True)):
            yield from _differences(*pair, f"{place}[{index}]", wording=wording)
    elif not same(stated, ours) and (wording or not _is_words(ours)):
        yield place, f"{excerpt(place)} is {excerpt(repr(stated))}, but recomputes as {excerpt(repr(ours))}."


def _is_words(value: Any) -> bool:
    """Tell whether this is a sentence, or a list of them. A single word, such as a rating, counts as a figure."""
    return all(
        isinstance(item, str) and " " in item for item in (value if isinstance(value, list) and value else [value])
    )


def _first(name: str, problems: list[str]) -> list[str]:
    more = [f"{len(problems) - _MOST_LISTED:,} more differences."] if len(problems) > _MOST_LISTED else []
    return [f"{name}: {problem}" for problem in [*problems[:_MOST_LISTED], *more]]
