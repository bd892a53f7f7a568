"""Everything that a page can change or spend goes through here, and each action checks the role itself."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from bench_core.config.backends import AnyBackend, Target
from bench_core.config.endpoints import typed_model
from bench_core.config.load import validated
from bench_core.config.pairwise import PairwiseConfig
from bench_core.config.presets import list_presets
from bench_core.config.run import STOP_SETTINGS, RunConfig
from bench_core.documents import uploads
from bench_core.errors import InputError
from bench_core.jobs import background
from bench_core.questions import reviewing
from bench_core.questions.sets import Order
from bench_core.questions.writing import commission
from bench_core.review import picks, regression_sets
from bench_core.review.criteria import with_criterion, without_criterion
from bench_core.review.labels import Label, Subject, give_labels, reviewer_name, undo_label
from bench_core.review.references import Correction, task_to_correct
from bench_core.review.sheets import import_sheet
from bench_core.runs.execute.daily_budget import refuse_if_used_up
from bench_core.runs.plan import defaults
from bench_core.runs.plan.connections import reconnect, reconnections
from bench_core.runs.plan.hosted import capped, confine
from bench_core.runs.plan.preflight import Connection, Preflight, preflight
from bench_core.runs.recorded import register_files
from bench_core.runs.retrieval.offered import require_offered
from bench_core.schema import Task
from bench_core.schema.preferences import Pair
from bench_core.schema.verdicts import Queue
from bench_core.store import activity, runs
from bench_core.store.jobs import get_job, request_cancel
from bench_core.store.preferences import TRY_TAG, save_document
from bench_core.store.results import RowKey
from bench_core.store.tables import Job, JobKind, Run
from bench_core.tasks.saved import free_name, refuse_taken_name, safe_name, save_dataset
from bench_core.tasks.uploads import Upload
from bench_core.ui import access
from bench_core.ui.data import store

_NO_STOPPING = dict.fromkeys(STOP_SETTINGS)


def _submit(action: str, detail: str, kind: JobKind, run_id: str | None, /, **arguments: Any) -> Job:
    job = background.submit(store(), kind, run_id, **arguments)
    access.record(action, run_id, detail)
    return job


def check(config: RunConfig, tries: Sequence[str] = ()) -> Preflight:
    access.require("operator")
    return preflight(store(), confine(store(), config), tries)


def launch(config: RunConfig, tries: Sequence[str] = (), seen: Sequence[str] | None = None) -> Run:
    """Start a run. It reuses the answers of `tries`, which are the form's tries since it last started one.

    With `seen`, the warnings that the visitor has been shown, any other raises UnseenWarnings.
    """
    access.require("operator")
    confined = confine(store(), config)

    def start() -> Run:
        run = background.launch(store(), confined, tries, seen)
        access.record(activity.LAUNCHED, run.run_id, runs.model_labels(run))
        return run

    # The form drops its notes once the run has started, so a second click may come without them.
    return background.only_once(store(), confined.model_dump(mode="json", exclude={"notes"}), start)


def try_out(config: RunConfig, rows: int) -> Run:
    """Start an archived run on the first rows of the sample, whose answers the whole run will reuse."""
    access.require("operator")
    size = min(rows, config.sample_size or rows)
    run = launch(config.model_copy(update={"run_id": "try", "sample_size": size, "robustness": []} | _NO_STOPPING))
    save_document(store(), "run", run.run_id, {"tags": [TRY_TAG], "archived": True})
    return run


def describe_run(run_id: str, notes: str, tags: Sequence[str], archived: bool) -> None:
    access.require("operator")
    runs.update_run(store(), run_id, config=runs.get_run(store(), run_id).config | {"notes": notes.strip() or None})
    save_document(store(), "run", run_id, {"tags": list(tags), "archived": archived})
    changes = {"notes": notes.strip(), "tags": ", ".join(tags), "archived": "yes" if archived else "no"}
    access.record("Changed the notes, tags or archiving", run_id, activity.describe_changes(changes))


def keep(kind: Literal["draft", "upload"], document: Mapping[str, Any] | None) -> None:
    """Store what this visitor has filled in so far."""
    access.require("operator")
    save_document(store(), kind, access.visitor().name or "", document)


def save_model(settings: dict[str, Any]) -> str:
    access.require("operator")
    name = defaults.save_model(store(), typed_model(settings))
    access.record("Saved a model", detail=name)
    return name


def forget_model(name: str) -> None:
    access.require("operator")
    save_document(store(), "model", name, None)
    access.record("Removed a saved model", detail=name)


def correct_reference(row: RowKey, answers: Sequence[str], who: str, why: str, other_runs: Sequence[str] = ()) -> Job:
    access.require("operator")
    run_id, _, task_id, _ = row
    correction = Correction(run_id, task_id, answers, _signed(who), why, other_runs)
    task_to_correct(store(), correction)
    job = background.submit(store(), "correction", **asdict(correction))
    access.record("Asked to correct a reference", run_id, f"Task {task_id}: {why}", who)
    return job


def save_tasks(name: str, wanted: Sequence[tuple[str, str]]) -> str:
    access.require("operator")
    saved = regression_sets.save_tasks(store(), name, wanted)
    access.record("Saved a dataset", detail=saved)
    return saved


def save_tasks_of(run_id: str) -> str:
    """Save all of a run's tasks as a dataset, under a name that no other dataset has."""
    access.require("operator")
    own = [task for _, task in runs.run_tasks(store(), run_id) if not task.variant]
    monitors = regression_sets.monitors_behind(store(), [runs.get_run(store(), run_id)])
    return _save_dataset(free_name(f"{run_id[:50]}-tasks", own, store().workspace), own, monitors=monitors)


def _save_dataset(name: str, found: Sequence[Task], **provenance: object) -> str:
    saved = save_dataset(name, found, store().workspace, **provenance)
    access.record("Saved a dataset", detail=saved)
    return saved


def name_theme(examples: Sequence[RowKey]) -> Job:
    """Ask for a name for what these rows share. The run of the first of them pays for the call."""
    access.require("operator")
    run_id = examples[0][0]
    return _submit("Asked the judge to name a theme", "", "theme", run_id, rows=examples, changes=_judged_by(run_id))


def cancel(job_id: int | None) -> None:
    access.require("operator")
    request_cancel(store(), job_id)
    access.record("Cancelled a job", get_job(store(), job_id).run_id, f"Job {job_id}")


def resume(run_id: str, max_cost: float | None = None) -> None:
    access.require("operator")
    background.relaunch(store(), run_id, capped(max_cost or runs.get_run(store(), run_id).config["max_cost"]))
    access.record("Resumed a run", run_id)


def correct_connections(run_id: str) -> None:
    """Have an unfinished run reach its models as those of the same names are reached today."""
    access.require("operator")
    offered = defaults.operators_models(store(), list_presets()[0])
    changes = reconnections(runs.get_run(store(), run_id), offered)
    reconnect(store(), run_id, changes)
    access.record("Corrected how models are reached", run_id, ", ".join(change.now["name"] for change in changes))


def _signed(typed: str) -> str:
    """Require the reviewer's role, and return the name to review under. A signed-in name wins over a typed one."""
    access.require("reviewer")
    return reviewer_name(access.visitor().name or typed)


def review(subject: Subject, queue: Queue, passed: bool, reviewer: str, note: str) -> None:
    name = _signed(reviewer)
    give_labels(store(), [Label(subject, queue, name, passed, note.strip())])
    # The verdict is left out, as a second reviewer must not see it.
    access.record("Labelled an answer", subject.row[0], f"Task {subject.row[2]}", name)


def undo_review(row: RowKey, label_id: int | None, reviewer: str) -> None:
    name = _signed(reviewer)
    undo_label(store(), row, label_id, name)
    access.record("Withdrew a label", row[0], f"Task {row[2]}", name)


def import_labels(run_id: str, path: Path, name: str, reviewer: str) -> str:
    signed = _signed(reviewer)
    outcome = import_sheet(store(), run_id, path, signed, name)
    access.record("Uploaded a sheet of labels", run_id, f"{name}: {outcome}", signed)
    return outcome


def pick(run_id: str, criterion: str, pair: Pair, first_won: bool | None, reviewer: str, note: str) -> None:
    name = _signed(reviewer)
    picks.give_pick(store(), run_id, criterion, pair, name, first_won, note.strip())
    access.record("Picked the better answer", run_id, f"Task {pair.task_id}", name)


def undo_pick(run_id: str, pick_id: int | None, reviewer: str) -> None:
    name = _signed(reviewer)
    picks.undo_pick(store(), run_id, pick_id, name)
    access.record("Withdrew a pick", run_id, typed_name=name)


def _judged_by(run_id: str, chosen: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return the settings for a job of the chosen judge, else the run's own, else the default one."""
    access.require("operator")
    config = runs.get_run(store(), run_id).config
    if chosen:
        confine(store(), validated({"judge_model": chosen}))
    if (judge := chosen or config["judge_model"] or defaults.default_judge(store())) is None:
        raise InputError(f"Run '{run_id}' has no judge. Choose one, or a default one on the Settings page.")
    return {"judge_model": judge, "max_cost": capped(config["max_cost"])}


def send_to_judge(rows: Sequence[RowKey]) -> list[Job]:
    """Ask for the judge's second opinion on these rows, in one job for each of their runs."""
    access.require("operator")
    return [
        _submit(
            "Asked the judge", "Chosen rows", "judge", run_id, rows=[row[1:] for row in own], changes=_judged_by(run_id)
        )
        for run_id, own in groupby(sorted(rows), lambda row: row[0])
    ]


def judge_unsure(run_id: str, judge: dict[str, Any] | None) -> Job:
    changes = _judged_by(run_id, judge)
    return _submit("Asked the judge", "The unsure rows", "judge", run_id, rows="unsure", changes=changes)


def use_criterion(run_id: str, criterion: dict[str, Any], judge: dict[str, Any] | None, whole_run: bool) -> Job:
    """Grade the whole run by the criterion, or else try it on the labelled rows."""
    changes, run = _judged_by(run_id, judge), runs.get_run(store(), run_id)
    changes["checks"] = with_criterion(run, criterion | {"type": "rubric"})
    validated(run.config | changes)
    if whole_run:
        return _submit("Asked to grade by a criterion", criterion["name"], "rescore", run_id, changes=changes)
    return _submit("Tried a criterion", criterion["name"], "trial", run_id, name=criterion["name"], changes=changes)


def remove_criterion(run_id: str, name: str) -> Job:
    access.require("operator")
    run = runs.get_run(store(), run_id)
    changes = without_criterion(run, name) | {"max_cost": capped(run.config["max_cost"])}
    return _submit("Asked to remove a criterion", name, "rescore", run_id, changes=changes)


def judge_pairs(run_id: str, settings: PairwiseConfig, judge: dict[str, Any] | None) -> Job:
    changes = _judged_by(run_id, judge)
    return _submit(
        "Asked the judge", "Pairs", "pairs", run_id, settings=settings.model_dump(mode="json"), changes=changes
    )


def set_defaults(changes: Mapping[str, str]) -> None:
    access.require("operator")
    defaults.change_defaults(store(), changes)
    access.record(activity.CHANGED_DEFAULTS, detail=activity.describe_changes(changes))


def try_backend(target: Target, backend: AnyBackend, model: str) -> Connection:
    access.require("operator")
    return defaults.try_backend(store(), target, backend, model)


def fetch_dataset(key: str) -> Job:
    access.require("operator")
    return _submit("Downloaded a dataset", key, "download", None, key=key)


def keep_documents(name: str, files: Sequence[tuple[str, bytes]]) -> str:
    """Keep the text of uploaded documents, and return what a model's `corpus` calls them."""
    access.require("operator")
    if not files:
        raise InputError("Choose the files to upload.")
    path = uploads.keep_documents(safe_name(name.strip() or "documents"), files, store().workspace)
    access.record("Uploaded documents", detail=path.stem)
    return str(path)


def write_questions(config: RunConfig, order: Order) -> Job:
    """Check the order here, so that a mistake is reported at once, and have a job carry it out."""
    access.require("operator")
    require_offered(store(), order.corpus)
    confined = confine(store(), config)
    work = commission(confined, order)
    refuse_if_used_up([work.writer, work.checker])
    settings = {"config": confined.model_dump(mode="json"), "order": order.model_dump()}
    return _submit("Asked a model to write questions", work.name, "questions", None, **settings)


def accept_question(name: str, task_id: str, text: str, answer: str) -> None:
    access.require("reviewer")
    reviewing.accept_question(store(), name, task_id, text, answer)
    access.record("Accepted a model-written question", detail=f"{name}: {task_id}")


def reject_question(name: str, task_id: str) -> None:
    access.require("reviewer")
    reviewing.reject_question(store(), name, task_id)
    access.record("Rejected a model-written question", detail=f"{name}: {task_id}")


def save_questions(name: str, with_unreviewed: bool) -> str:
    access.require("operator")
    saved = reviewing.save_questions(store(), name, with_unreviewed)
    access.record("Saved a dataset", detail=saved)
    return saved


def save_upload(upload: Upload, name: str, is_new_version: bool = False) -> str:
    """Save the file's tasks, and return the dataset's `name@version`. A name that is in use raises NameTaken."""
    access.require("operator")
    found = upload.tasks(store().workspace)
    if not is_new_version:
        refuse_taken_name(name, found, store().workspace)
    return _save_dataset(name, found)


def grade_upload(upload: Upload, config: RunConfig) -> Run:
    access.require("operator")
    confined = confine(store(), config)

    def start() -> Run:
        run, _ = register_files(store(), [upload.path], confined, upload.mapping, options=upload.options)
        _submit(activity.UPLOADED_ANSWERS, upload.path.name, "import", run.run_id)
        return run

    return background.only_once(store(), [confined.model_dump(mode="json"), upload.fingerprint()], start)
