"""Redact tasks that were read before redaction began, and replace the ids that were hashed from their text.

Anyone who has such a hash and the rest of the task could try every phone number until one fits.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bench_core.personal_data import Redactor
from bench_core.schema import RecordedOutput, Task
from bench_core.tasks.files.task_rows import id_from_content

_HASH_OF_THE_TASK = re.compile(r"t-[0-9a-f]{14}(?:-\d+)?")
_HASH_OF_A_TEST = re.compile(r"promptfoo/[0-9a-f]{12}")
"""It also covers assertions that the task does not keep, so it is replaced even if redaction left the task alone."""


def redacted_tasks(redactor: Redactor, tasks: Sequence[Task]) -> dict[str, Task]:
    """Return the redacted tasks, each under the id by which a redacted row of outputs would name it."""
    redacted = [redactor.task(task) for task in tasks]
    new_ids = _new_ids(zip(tasks, redacted, strict=True))
    return {task.task_id: _renamed(task, new_ids) for task in redacted}


def redacted_outputs(redactor: Redactor, outputs: Sequence[RecordedOutput]) -> list[RecordedOutput]:
    redacted = redactor.outputs(outputs)
    pairs = {after.task.task_id: (before.task, after.task) for before, after in zip(outputs, redacted, strict=True)}
    new_ids = _new_ids(pairs.values())
    tasks = {task_id: _renamed(task, new_ids) for task_id, (_, task) in pairs.items()}
    return [replace(output, task=tasks[output.task.task_id]) for output in redacted]


def _renamed(task: Task, new_ids: dict[str, str]) -> Task:
    return task.model_copy(update={"task_id": new_ids[task.task_id]}) if task.task_id in new_ids else task


def _new_ids(before_and_after: Iterable[tuple[Task, Task]]) -> dict[str, str]:
    """Return the id to replace each hash with. Tasks that have the same content are numbered."""
    hashed, taken = [], set()
    for before, after in before_and_after:
        if _HASH_OF_A_TEST.fullmatch(before.task_id) or (
            _HASH_OF_THE_TASK.fullmatch(before.task_id) and before.fingerprint() != after.fingerprint()
        ):
            hashed.append(after)
        else:
            taken.add(after.task_id)
    new_ids, copies = {}, dict.fromkeys(taken, 1)
    for task in hashed:
        new_id = first = id_from_content(task)
        while new_id in copies:
            copies[first] += 1
            new_id = f"{first}-{copies[first]}"
        new_ids[task.task_id], copies[new_id] = new_id, 1
    return new_ids
