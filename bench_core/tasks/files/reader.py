"""Tasks and recorded outputs from a file or a folder."""

import gc
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from bench_core.checks.task_checks import admit_as_read
from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.errors import InputError, notices, suggest
from bench_core.personal_data.redactor import with_secret_noted
from bench_core.safe_yaml import typed
from bench_core.schema import RecordedOutput, Response, Task, system_name, text_of
from bench_core.schema.without_secrets import response_without_secrets, secrets_in_columns
from bench_core.secrets import hide
from bench_core.tasks.cases import case_to_task, is_case
from bench_core.tasks.dataset import Dataset
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import SLICE, Layout, detect_layout
from bench_core.tasks.files.formats import data_files, read_tables
from bench_core.tasks.files.joining import HalfAFile, joined_reader
from bench_core.tasks.files.labels import differences, without_varying_labels
from bench_core.tasks.files.marks import Marks
from bench_core.tasks.files.output_rows import output_reader
from bench_core.tasks.files.passages import grade_by_passages
from bench_core.tasks.files.problems import Place, Problems
from bench_core.tasks.files.redacted_ids import redacted_tasks
from bench_core.tasks.files.redacting import Redacting
from bench_core.tasks.files.roles import Purpose, layout_of
from bench_core.tasks.files.separators import settle_separators
from bench_core.tasks.files.shapes import adapted
from bench_core.tasks.files.splits import files_of_split, tasks_of_split
from bench_core.tasks.files.table import Row, Table
from bench_core.tasks.files.task_rows import shapes_in, task_reader
from bench_core.tasks.hiding import without_secrets


def read_tasks(path: str | Path, mapping: Mapping[str, str] | None = None) -> list[Task]:
    """The tasks of a file, or of every file under a folder. `mapping` goes from a column's name to one of FIELDS."""
    return read_dataset(path, mapping).tasks


def read_dataset(
    path: str | Path,
    mapping: Mapping[str, str] | None = None,
    *,
    run_has_checks: bool = False,
    options: DatasetOptions = WHOLE,
    redacting: Redacting | None = None,
) -> Dataset:
    """`read_tasks`, with the reader's notes on what it assumed. Where the run has checks, a task needs no answer."""
    path = Path(path)
    with redacting.errors() if redacting else nullcontext():
        reading = _read(path, mapping or {}, _Reading(False, run_has_checks, redacting=redacting), options)
    name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    hidden = without_secrets(list(reading.tasks.values()))
    return Dataset(name, hidden.tasks, str(path), reading.notes + hidden.notes)


def read_outputs(
    path: str | Path,
    mapping: Mapping[str, str] | None = None,
    *,
    run_has_checks: bool = False,
    options: DatasetOptions = WHOLE,
    tasks: Sequence[Task] = (),
    may_be_half: bool = False,
    redacting: Redacting | None = None,
) -> list[RecordedOutput]:
    """Recorded outputs. Those of one task share one Task; without a model column, the model is the file's name.

    With `tasks`, each row is joined to one of them. With `may_be_half`, HalfAFile is raised unless the columns' names
    show both questions and outputs.
    """
    with redacting.errors() if redacting else nullcontext():
        reading = _Reading(True, run_has_checks, {task.task_id: task for task in tasks}, may_be_half, redacting)
        _read(Path(path), mapping or {}, reading, options)
    return _outputs_of(reading, Path(path).name)


def outputs_in(table: Table, mapping: Mapping[str, str], *, is_redacted: bool) -> list[RecordedOutput]:
    """The recorded outputs of a table that is already in plain columns, for a run that has checks."""
    reading = _Reading(True, True, is_redacted=is_redacted)
    with _collector_paused():
        reading.read_table(table, mapping, table.name)
    reading.finish()
    return _outputs_of(reading, table.name)


def _outputs_of(reading: "_Reading", name: str) -> list[RecordedOutput]:
    kept = [output for output in reading.outputs if output.task.task_id in reading.tasks]
    hidden = without_secrets(list(reading.tasks.values()))
    place = {task_id: number for number, task_id in enumerate(reading.tasks)}
    for output in kept:
        number = place[output.task.task_id]
        output.task, output.model_name = hidden.tasks[number], hide(output.model_name)
        if credentials := hidden.credentials[number] | reading.credentials:
            fields = output.response.model_dump(exclude_defaults=True)
            output.response = Response.model_validate(response_without_secrets(fields, credentials))
        if reading.is_redacted:
            output.response = with_secret_noted(output.response)
    for note in (*reading.notes, *hidden.notes):
        notices.warning("%s", note if note.startswith(name) else f"{name}: {note}")
    return kept


def read_rows(name: str, rows: Sequence[Row], mapping: Mapping[str, str]) -> list[Task]:
    """The tasks of rows that are written in a config. `user` and `assistant` may name the question and the answer."""
    table = Table(name, list(dict.fromkeys(column for row in rows for column in row)), list(enumerate(rows, 1)))
    roles = {"user": "input_text", "assistant": "expected_output"} if "assistant" in table.columns else {}
    reading = _Reading(False, True)
    reading.add_table(table, _layout(table, roles | dict(mapping), Purpose()), name)
    reading.finish()
    return without_secrets(list(reading.tasks.values())).tasks


@dataclass(slots=True)
class _Reading:
    wants_outputs: bool
    run_has_checks: bool
    joined_to: Mapping[str, Task] = field(default_factory=dict)
    """The tasks of another file, by the id that a row of outputs gives."""
    may_be_half: bool = False
    redacting: Redacting | None = None
    is_redacted: bool = False
    tasks: dict[str, Task] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    twins: dict[str, list[Task]] = field(default_factory=lambda: defaultdict(list))
    """Tasks without an id whose content an earlier row has too."""
    outputs: list[RecordedOutput] = field(default_factory=list)
    attempts: dict[tuple[str, str, int, str | None], Place] = field(default_factory=dict)
    varying: set[str] = field(default_factory=set)
    """Extra columns that differ between the outputs of one task, so describe the output and not the task."""
    credentials: set[str] = field(default_factory=set)
    """Those in rows that repeat a task, whose columns are not kept."""
    unanswered: int = 0
    numbered: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)
    """How often a model answered a question again, where no id or repeat says that it was meant to."""
    notes: list[str] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)

    def redact(self, table: Table, written: Table) -> None:
        if self.redacting and self.redacting.applies_to(table):
            self.redacting.table(table, written.rows)
            if not self.is_redacted:
                self.joined_to = redacted_tasks(self.redacting.redactor, list(self.joined_to.values()))
            self.is_redacted = True

    def read_table(self, table: Table, mapping: Mapping[str, str], file_name: str) -> None:
        first_note = len(self.notes)
        if not self.wants_outputs:
            _take_cases(table, self)
        if table.rows:
            if self.may_be_half:
                _refuse_a_half(table, mapping)
            layout = _layout(table, mapping, Purpose(self.wants_outputs, self.run_has_checks, bool(self.joined_to)))
            table.notes += layout.notes
            grade_by_passages(table, layout)
            if self.wants_outputs:
                settle_separators(table, layout)
            self.add_table(table, layout, Path(file_name).stem)
        self.notes[first_note:first_note] = [f"{table.name}: {note}" for note in table.notes]
        for number, message in table.problems:
            self.problems.add((table.name, number), message)

    def add_table(self, table: Table, layout: Layout, stem: str) -> None:
        read_task = joined_reader(layout, self.joined_to) if self.joined_to else task_reader(layout)
        models = layout.by_model(stem) if self.wants_outputs else {}
        label = layout.column("label") if self.wants_outputs else None
        marks = Marks(row.get(label) for _, row in table.rows) if label else Marks([])
        table.notes += marks.notes(label or "")
        output_readers = [output_reader(own, name, marks) for name, own in models.items()]
        id_column, repeats_tasks = layout.column("task_id"), layout.has_outputs
        may_repeat = not layout.column("repeat") and (not id_column or bool(self.joined_to and layout.asks))
        if len(models) > 1:
            labels = [column for column, name in layout.fields.items() if name == SLICE]
            note = f"Read with an output column for each of the models {', '.join(models)}."
            if labels:
                note += f" These are labels, unless you map them to actual_output: {', '.join(labels[:10])}."
            self.notes.append(note)
        table.rows.reverse()
        while table.rows:  # Each row is let go as it is read, which halves the memory that a large file needs.
            number, row = table.rows.pop()
            place = (table.name, number)
            try:
                task = read_task(row)
                if task.task_id not in self.tasks:
                    self.add_task(task, place)
                elif repeats_tasks:
                    self.credentials |= secrets_in_columns(task)
                    self._reconcile(task, place)
                elif id_column and not cells.is_blank(row.get(id_column)):
                    self.add_task(task, place)
                else:
                    self.twins[task.task_id].append(task)
                for read_output in output_readers:
                    prompt = task.metadata.get("prompt_name", row.get("prompt_name") or None)
                    self._add_output(read_output(row, task), prompt, place, may_repeat)
            except InputError as error:
                self.problems.add(place, str(error))

    def add_task(self, task: Task, place: Place) -> None:
        if task.task_id in self.tasks:
            message = f"the task_id '{task.task_id}' is used more than once. Give each task its own."
            self.problems.add_clash(self.places[task.task_id], place, message)
            return
        self.tasks[task.task_id], self.places[task.task_id] = task, place
        if not admit_as_read(task, run_has_checks=self.run_has_checks):
            self.unanswered += 1

    def _reconcile(self, task: Task, place: Place) -> None:
        first = self.tasks[task.task_id]
        if task == first:
            return
        differing, labels = differences(first, task)
        self.varying |= labels
        if differing:
            fix = "Put what a system retrieved in 'retrieved'." if differing == ["context"] else "Make them agree."
            message = f"task '{task.task_id}' is given with a different {', '.join(differing)}. {fix}"
            self.problems.add_clash(self.places[task.task_id], place, message)

    def _add_output(self, output: RecordedOutput, prompt: object, place: Place, may_repeat: bool) -> None:
        output.prompt_name = None if prompt is None else str(prompt)
        attempt = (output.task.task_id, output.model_name, output.repeat, output.prompt_name)
        if attempt in self.attempts and may_repeat:
            answerer = (output.task.task_id, output.model_name, output.prompt_name)
            self.numbered[answerer] += 1
            output.repeat = self.numbered[answerer]
            attempt = (output.task.task_id, output.model_name, output.repeat, output.prompt_name)
        if attempt in self.attempts:
            message = (
                f"model '{output.model_name}' answers task '{attempt[0]}' more than once. "
                "Number its attempts in a 'repeat' column, or give each task its own task_id."
            )
            self.problems.add_clash(self.attempts[attempt], place, message)
            return
        self.attempts[attempt] = place
        output.task = self.tasks[attempt[0]]
        self.outputs.append(output)

    def finish(self) -> None:
        self.problems.refuse()
        for task_id, twins in self.twins.items():
            # Numbered by content and not by position, so that the ids survive reordering.
            self.tasks[task_id], *others = sorted([self.tasks[task_id], *twins], key=Task.fingerprint)
            for copy, twin in enumerate(others, 2):
                self.tasks[f"{task_id}-{copy}"] = twin.model_copy(update={"task_id": f"{task_id}-{copy}"})
        if self.twins:
            self.notes.append(f"{sum(map(len, self.twins.values())):,} rows repeat an earlier task; all were kept.")
        if self.numbered:
            self.notes.append(
                f"{self.numbered.total():,} rows answer a question again, and count as its repeats. "
                "If they are another model's, add a model_name column."
            )
        if (lacking := len(self.joined_to) - len(self.tasks)) > 0:
            self.notes.append(f"{lacking:,} of the {len(self.joined_to):,} tasks have no output, and are left out.")
        self._merge_categories()
        lists = (listed for task in self.tasks.values() for listed in (task.references, task.incorrect_references))
        if joined := sum(len(listed) == 1 and ";" in listed[0] for listed in lists):
            self.notes.append(f"{joined:,} references hold ';' and were each read as one. Put '|' between several.")
        if titled := sum(map(_has_title, self.tasks.values())):
            self.notes.append(f"{titled:,} conversations have a question besides. It is their title, and is not sent.")
        if self.unanswered:
            self.notes.append(
                f"{self.unanswered:,} tasks have no reference answer. To grade them, add expected_output "
                "(or --map COLUMN=expected_output), "
                "set their capability, or give the run checks, a rubric or a grader of your own."
            )
        self._name_prompts()
        self.notes += without_varying_labels(self.tasks.values(), self.varying)

    def _name_prompts(self) -> None:
        """A model that answers a task under several prompts is a system under each."""
        several = len({attempt[:3] for attempt in self.attempts}) < len(self.attempts)
        for output in self.outputs:
            if output.prompt_name and not output.model_name.endswith(system_name("", output.prompt_name)):
                if several:
                    output.model_name = system_name(output.model_name, output.prompt_name)
                else:
                    output.prompt_name = None

    def _merge_categories(self) -> None:
        """`Geo` typed once among many `geo` is the same category, and would otherwise split its results."""
        counts = Counter(task.category for task in self.tasks.values())
        usual: dict[str, str] = {}
        spelling = {
            name: usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            for name in sorted(counts, key=lambda name: (-counts[name], name))
        }
        if changes := [f"'{name}' as '{kept}'" for name, kept in spelling.items() if name != kept]:
            self.notes.append(f"Categories that differ in spelling alone were merged: {', '.join(changes[:10])}.")
            for task_id, task in self.tasks.items():
                if spelling[task.category] != task.category:
                    self.tasks[task_id] = task.model_copy(update={"category": spelling[task.category]})


def _has_title(task: Task) -> bool:
    if not task.is_conversation:
        return False
    said = (text_of(turn.get("content")).strip() or "(no text)" for turn in task.script()[1])
    return task.input_text not in said


def _read(path: Path, mapping: Mapping[str, str], reading: _Reading, options: DatasetOptions) -> _Reading:
    outputs, split, files = reading.wants_outputs, options.split, {path: path.name}
    if _is_folder(path):
        found = data_files(path)
        if split and (own := files_of_split(path, found, split)):
            found, split = own, None
        files = {file: str(file.relative_to(path.parent)) for file in found}
    columns: set[str] = set()
    with _collector_paused():
        for file, name in files.items():
            for written in read_tables(file, name, mapping, options):
                table = adapted(written, mapping, outputs=outputs, is_joined=bool(reading.joined_to))
                reading.redact(table, written)
                columns.update(table.columns)
                reading.read_table(table, mapping, file.name.removesuffix(".gz"))
    reading.finish()
    if not reading.tasks:
        raise InputError(f"{path.name} is empty: it holds no tasks. It needs a header or keys, and at least one row.")
    # Where outputs are joined to a task file, one mapping serves both.
    missing = mapping.keys() - columns
    if missing and not reading.joined_to:
        column = missing.pop()
        raise InputError(f"{path.name} has no column '{column}' to map. {suggest(column, columns)}")
    if split:
        reading.tasks = {task.task_id: task for task in tasks_of_split(path.name, list(reading.tasks.values()), split)}
    return reading


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


def _layout(table: Table, mapping: Mapping[str, str], purpose: Purpose) -> Layout:
    layout = layout_of([table], mapping, purpose)
    if purpose.outputs and layout.has_ids_alone and not purpose.is_joined:
        raise HalfAFile(f"{table.name} has outputs with ids, and no questions. Name the task file with --tasks.", True)
    if problems := [*layout.problems, *(question.with_options for question in layout.questions)]:
        raise InputError(f"{table.name}: {' Also, '.join(problems)}")
    return layout


def _refuse_a_half(table: Table, mapping: Mapping[str, str]) -> None:
    """Go by the names alone: beside a file of outputs, a file of questions and answers holds their tasks."""
    named = detect_layout(table.columns, mapping, shapes_in([table]), outputs=True)
    if not (named.asks and named.has_outputs):
        raise HalfAFile(f"{table.name} has questions or outputs, but not both.", named.has_ids_alone)


def _take_cases(table: Table, reading: _Reading) -> None:
    """Read the table's governed cases, and leave its other rows."""
    if not {"case_id", "input"}.intersection(table.columns):
        return
    others: list[tuple[int, Row]] = []
    for number, row in table.rows:
        try:
            if is_case(row):
                reading.add_task(case_to_task(_typed_case(row)), (table.name, number))
            else:
                others.append((number, row))
        except InputError as error:
            reading.problems.add((table.name, number), str(error))
    table.rows = others


def _typed_case(row: Row) -> Row:
    """A customer's profile holds real numbers and booleans; elsewhere a version such as 2.10 keeps its spelling."""
    given = row.get("input")
    if isinstance(given, dict) and "customer_profile" in given:
        return row | {"input": given | {"customer_profile": typed(given["customer_profile"])}}
    return row


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and searching them for some takes as long as reading them."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
