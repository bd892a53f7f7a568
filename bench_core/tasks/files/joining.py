"""Outputs whose tasks are in another file."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from bench_core.errors import InputError
from bench_core.schema import Task
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import Layout
from bench_core.tasks.files.table import Row
from bench_core.tasks.files.task_rows import task_reader
from bench_core.text import excerpt


class HalfAFile(InputError):
    """It has the outputs or the questions, and the other half may be in another file."""

    def __init__(self, message: str, has_outputs: bool = False) -> None:
        super().__init__(message)
        self.has_outputs = has_outputs


def joined_reader(layout: Layout, by_id: Mapping[str, Task]) -> Callable[[Row], Task]:
    """By id. A log's ids are its own, so a row that has the question may also be found by that."""
    id_column = layout.column("task_id")
    by_question: dict[str, list[Task]] = defaultdict(list)
    for task in by_id.values():
        by_question[task.input_text].append(task)
    read_own = task_reader(layout)

    def read(row: Row) -> Task:
        task_id = cells.name(row.get(id_column)) if id_column else ""
        question = read_own(row).input_text if layout.asks else None
        if task_id in by_id and (question is None or by_id[task_id].input_text in question):
            return by_id[task_id]
        if question is None:
            raise InputError(f"no task has the id '{excerpt(task_id, 60)}'. Check that the two files belong together.")
        same = by_question.get(question, [])
        if len(same) != 1:
            raise InputError(
                f"{len(same) or 'no'} tasks ask '{excerpt(question, 60)}'. Give the row its task's id, and its words."
            )
        return same[0]

    return read
