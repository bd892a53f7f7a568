"""The blind audit as a spreadsheet, for people who would rather label there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from bench_core.analysis.columns import KEY
from bench_core.analysis.trust.audit_order import audit_sequence, in_audit_order
from bench_core.analysis.wording import counted, listed
from bench_core.checks.criteria import criteria
from bench_core.checks.judge import material
from bench_core.errors import InputError, suggest
from bench_core.query.frames import frame
from bench_core.reports.spreadsheet import to_csv, to_xlsx
from bench_core.review.labels import Label, Subject, give_labels, lapsed_note, reviewer_name, subject_of
from bench_core.schema import DEFAULT_CHECK, WHOLE_RESULT, chat_text
from bench_core.store.database import Store
from bench_core.store.results import Record, RowKey, load_records
from bench_core.store.runs import get_run
from bench_core.store.tables import Run
from bench_core.tasks.files import cells
from bench_core.tasks.files.formats import read_tables
from bench_core.tasks.files.problems import Problems

MOST_ROWS = 10_000
_SHOWN = ("options", "context", "expected_calls", "steps", "tool_calls", "reported_action")


def audit_sheet(
    store: Store, run_id: str, size: int, check: str | None = None, models: tuple[str, ...] = (), skip: int = 0
) -> pd.DataFrame:
    """Return the next rows of the audit, with nothing that names a system or hints at a verdict."""
    if not 0 < size <= MOST_ROWS:
        raise InputError(f"a sheet holds from 1 to {MOST_ROWS:,} rows.")
    run, rows = get_run(store, run_id), frame(store, [run_id], check)
    known = set(rows["model_name"].unique())
    if unknown := sorted(set(models) - known):
        raise InputError(f"run '{run_id}' has no model '{unknown[0]}'. {suggest(unknown[0], known)}")
    order = audit_sequence(rows[rows["model_name"].isin(models or known)])
    due = order[KEY][rows["audit_passed"].isna()[order.index].to_numpy()].iloc[skip : skip + size]
    if due.empty:
        raise InputError(f"run '{run_id}' has no answer left to audit.")
    asked = {name: each.check.get("value") for name, each in criteria(run.config).items() if check in (None, name)}
    criterion = "\n".join(f"{name}: {text}" for name, text in asked.items() if text) or check or ""
    records = load_records(store, due.itertuples(index=False, name=None))
    table = pd.DataFrame(map(_line, records)).assign(criterion=criterion)
    table = table[[name for name in table if name in ("input_text", "actual_output") or table[name].any()]]
    subjects = [subject_of(record, check) for record in records]
    places = _places(due, [subject.check for subject in subjects])
    row_ids = [
        f"{place}-{record.response.answer_key()[:8]}-{subject.standard}"
        for place, record, subject in zip(places, records, subjects, strict=True)
    ]
    table.insert(0, "row_id", row_ids)
    return table.assign(label="", note="")


def sheet_bytes(sheet: pd.DataFrame, name: str) -> bytes:
    if not name.lower().endswith((".csv", ".xlsx")):
        raise InputError(f"{name}: cannot tell the format from the name. End it in .csv or .xlsx.")
    return to_xlsx(sheet) if name.lower().endswith(".xlsx") else to_csv(sheet).encode("utf-8-sig")


def _line(record: Record) -> dict[str, str]:
    task, seen = record.task, material(record.task, record.response, show_references=True)
    return {
        "input_text": chat_text(task.chat(record.response)) if task.is_conversation else task.input_text,
        "expected_output": "\n".join(task.accepted),
        "known_wrong_answers": "\n".join(task.incorrect_references),
        **{name: seen.get(name, "") for name in _SHOWN},
        "actual_output": record.response.text,
    }


def _places(rows: pd.DataFrame, checks: Sequence[str] | str) -> list[str]:
    """Name each row and check in a way that gives nothing away, and that a spreadsheet cannot take for a number."""
    return list(pd.util.hash_pandas_object(rows[KEY].assign(check=checks), index=False).map("row-{:016x}".format))


def import_sheet(store: Store, run_id: str, path: Path, reviewer: str, name: str | None = None) -> str:
    """Store a filled sheet as audit labels, all or none of them, and say what was stored."""
    reviewer, run, rows = reviewer_name(reviewer), get_run(store, run_id), frame(store, [run_id])
    keys = list(rows[KEY].itertuples(index=False, name=None))
    places: dict[str, tuple[RowKey, str]] = {}
    for check in _checks_ever(run):
        places.update((place, (key, check)) for place, key in zip(_places(rows, check), keys, strict=True))

    labels: dict[Subject, Label] = {}
    blank, problems = 0, Problems()
    for line, row in sheet_rows(path, name or path.name, "row_id", "label"):
        if cells.is_missing(row["label"]):
            blank += 1
            continue
        try:
            subject = _subject(store, run_id, places, row)
            label = Label(subject, "sheet", reviewer, _verdict(row["label"]), cells.text(row.get("note") or ""))
            if labels.setdefault(subject, label).passed != label.passed:
                raise InputError("its row_id comes twice, with different labels. Keep one.")
        except InputError as error:
            problems.add(line, str(error))
    problems.refuse()
    if not labels:
        raise InputError(f"{name or path.name} has no labels. Write pass or fail in its 'label' column.")
    stored = give_labels(store, list(labels.values()))
    return _receipt(store, run, list(labels.values()), stored, blank)


def _checks_ever(run: Run) -> set[str]:
    """Return the checks that a sheet of this run may be about, as they may have changed since it was exported."""
    names = {WHOLE_RESULT, DEFAULT_CHECK, *run.spec.checks}
    for scoring in run.spec.earlier_scorings:
        names.update(str(check.get("name") or check.get("type")) for check in scoring.settings.get("checks", []))
    return names


def _subject(store: Store, run_id: str, places: Mapping[str, tuple[RowKey, str]], row: Mapping[str, object]) -> Subject:
    """Read a row_id, which names the row and the check, then the answer, and then the standard."""
    parts = cells.text(row["row_id"]).lower().split("-")
    place = places.get("-".join(parts[:2]))
    if place is None or len(parts) not in (2, 4):
        raise InputError(f"its row_id is not of run '{run_id}'. Name the run that the sheet came from.")
    key, check = place
    (record,) = load_records(store, [key])
    if len(parts) == 4:
        is_same_answer = parts[2] == record.response.answer_key()[:8]
        subject = Subject(key, check, parts[3])
    else:  # A sheet from before row ids named their answer has the answer's text to go by.
        is_same_answer = _letters(row.get("actual_output") or "") == _letters(record.response.text)
        subject = subject_of(record, check or None)
    if not is_same_answer:
        raise InputError(
            f"it is about another answer than run '{run_id}' has. The run was made again after this sheet was exported."
        )
    return subject


def _letters(text: object) -> str:
    """Return the start of a text without what a spreadsheet may have changed in it."""
    return "".join(filter(str.isalnum, cells.text(text).casefold()))[:1000]


def _receipt(store: Store, run: Run, labels: Sequence[Label], stored: int, blank: int) -> str:
    said = [f"Stored {counted(stored, 'label')} by {labels[0].reviewer}."]
    if stored < len(labels):
        said.append(f"{len(labels) - stored:,} were there already.")
    results = {record.key: record.result for record in load_records(store, [label.subject.row for label in labels])}
    lapsed = sum(results[row].standard(check) != standard for (row, check, standard), *_ in labels)
    if lapsed:
        said.append(lapsed_note(lapsed))
    check = labels[0].subject.check
    rows = frame(store, [run.run_id], check if check in run.spec.checks else None)
    out_of_turn = int(rows["audit_passed"].count() - in_audit_order(rows)["audit_passed"].count())
    if out_of_turn:
        said.append(
            f"{out_of_turn:,} override their rows, and join the estimate once the rows drawn before them are labelled."
        )
    if blank:
        said.append(f"Left blank: {counted(blank, 'row')}.")
    return " ".join(said)


def sheet_rows(path: Path, name: str, *needed: str) -> list[tuple[tuple[str, int], dict[str, object]]]:
    """Return the rows with their places, and with headings in lower case. A workbook's other sheets are skipped."""
    found = []
    for table in read_tables(path, name, [form for each in needed for form in (each, each.upper(), each.title())]):
        headings = {column: "_".join(column.lower().split()) for column in table.columns}
        if set(needed) <= set(headings.values()):
            if table.problems:
                number, problem = table.problems[0]
                raise InputError(f"{table.name}, row {number}: {problem}")
            found += [
                ((table.name, number), {headings[key]: row.get(key, "") for key in headings})
                for number, row in table.rows
            ]
    if not found:
        raise InputError(f"{name} needs the columns {listed(needed)}, and a row under them.")
    return found


def _verdict(cell: object) -> bool:
    """Read P and F, as on the Review page, or any other yes or no."""
    return cells.text(cell).lower() == "p" or cells.boolean(cell)
