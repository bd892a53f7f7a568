"""A table whose roles are being decided: its columns, which of them are still free, and which could be answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench_core.tasks.files.columns import SLICE, Layout, is_weak_name
from bench_core.tasks.files.roles.content import Column, is_short_form, is_within
from bench_core.tasks.files.roles.wording import is_only_an_answer, names_a_model, names_an_answer
from bench_core.tasks.files.task_rows import is_setting_name

QUESTION, REFERENCE, OUTPUT = "input_text", "expected_output", "actual_output"
_ROLE_NAMES = {QUESTION: "the question", REFERENCE: "the expected answer", OUTPUT: "a system's output"}
_MOST_CANDIDATES = 30


@dataclass(frozen=True, slots=True)
class Purpose:
    """What a table is read for."""

    outputs: bool = False
    has_checks: bool = False
    """The run has checks of its own, so a task needs no reference and any column may be a template's variable."""
    is_joined: bool = False
    """The tasks come from another file."""
    is_tentative: bool = False
    """Nobody has said that the table holds outputs, so it takes more to show that it does."""


@dataclass
class Sheet:
    layout: Layout
    columns: dict[str, Column]
    mapping: Mapping[str, str]
    purpose: Purpose

    def holder(self, *fields: str) -> Column | None:
        return next((self.columns[name] for field in fields if (name := self.layout.column(field))), None)

    def holds_weakly(self, column: Column, field: str) -> bool:
        """Tell whether a column has its field only by a name that could mean something else."""
        return column.name not in self.mapping and is_weak_name(column.name, field)

    @property
    def question(self) -> Column | None:
        return self.holder(QUESTION)

    @property
    def reference(self) -> Column | None:
        return self.holder(REFERENCE, "references")

    @property
    def lacks_output(self) -> bool:
        return self.purpose.outputs and not self.layout.has_outputs

    @property
    def needs_no_reference(self) -> bool:
        tests = self.holder("test")
        has_own_way = self.holder("checks", "expected_calls") or (tests and tests.filled)
        return bool(self.purpose.has_checks or self.purpose.is_joined or has_own_way)

    @property
    def may_do_without_reference(self) -> bool:
        """Tell whether the file may have another way to be graded, so that only a plain name shows a reference."""
        has_settings = any(map(is_setting_name, self.columns))
        has_passages = self.layout.has_outputs and self.holder("context", "retrieved")
        return bool(has_settings or has_passages or self.holder("capability", "metadata"))

    def give(self, column: Column, field: str, why: str) -> None:
        self.layout.fields[column.name] = field
        self.layout.notes.append(f"'{column.name}' was read as {_ROLE_NAMES[field]}: {why}.")

    def ask(self, field: str, candidates: Sequence[Column]) -> None:
        if candidates:
            self.layout.ask(field, [column.name for column in candidates])

    def release(self, column: Column) -> None:
        field, self.layout.fields[column.name] = self.layout.fields[column.name], SLICE
        self.layout.questions = [question for question in self.layout.questions if question.field != field]

    def free(self) -> list[Column]:
        """Return the columns that are labels only because nothing has claimed them."""
        names = (name for name, field in self.layout.fields.items() if field == SLICE and name not in self.mapping)
        return [self.columns[name] for name in names if not is_setting_name(name)]

    def texts(self) -> list[Column]:
        """Return the free columns that could hold a question or an answer."""
        found = [
            column
            for column in self.free()
            if column.hint not in ("about", "source", "instruction")
            and column.filled
            and (column.hint != "none" or (column.is_filled and not column.is_numbering))
        ]
        return sorted(found, key=lambda column: column.hint == "none")[:_MOST_CANDIDATES]

    def answers(self, *hints: str) -> list[Column]:
        """Return the free columns that could hold an answer, or those of them whose names give one of these hints."""
        return [
            column
            for column in self.texts()
            if (column.hint in hints if hints else column.hint != "question")
            and (column.hint != "none" or not (column.is_records or column.is_links))
            and not self.is_about_answers(column)
        ]

    def is_about_answers(self, column: Column) -> bool:
        """Tell whether a column scores or labels the answers, whatever it is called.

        Numbers and marks do, unless the task's answers are of that kind too.
        """
        if column.hint == "reference":
            return self._is_no_reference(column)
        reference = self.reference
        if column.is_marks and not column.is_numbers:
            if reference is None:
                return not is_only_an_answer(column.name)
            return column.hint == "none" or not reference.is_marks
        if not column.is_numbers or is_only_an_answer(column.name):
            return False
        if reference is None:
            return column.is_rating
        if not reference.is_numbers:
            return True
        # A model may get every sum wrong, so one that gets them right vouches for the other models' columns.
        peers = [each for each in self.columns.values() if names_a_model(each.name) and names_a_model(column.name)]
        return column.is_rating and not any(is_within(reference, each) for each in (column, *peers))

    def _is_no_reference(self, column: Column) -> bool:
        """`Correct` may head marks, and `benchmark` a set's name. They are answers if another column gives them."""
        is_score = column.is_marks or column.is_rating
        if not is_score and (column.is_varied or names_an_answer(column.name)):
            return False
        others = [each for each in self.columns.values() if each.hint in ("answer", "output")]
        if not others:
            return not names_an_answer(column.name)
        return not any(is_within(column, each) for each in others)

    def pairs(self, candidates: Sequence[Column], question: Column | None) -> list[tuple[Column, Column]]:
        """Return each short column with a longer one that holds its text: a reference, and an answer that gives it."""
        return [
            (short, long)
            for short in candidates
            for long in candidates
            if short.hint != "output" and long.hint != "reference" and is_short_form(short, long, question)
        ]
