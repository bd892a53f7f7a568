"""Real models' responses, one file a model and one line a task. The tasks are stored elsewhere, and no verdict is."""

import json
from collections.abc import Iterable
from pathlib import Path

from bench_core.prompts.defaults import default_prompt
from bench_core.schema import Prompt, Response, Task, digest

# The prompt can be built again, and the provider's envelope repeats the other fields.
_LEFT_OUT = {"sent", "raw", "reused", "parameters", "state"}


def _hash(prompt: Prompt) -> str:
    return digest([prompt.messages, [tool.model_dump() for tool in prompt.tools]])[:8]


def write_recording(path: Path, answers: Iterable[tuple[Task, Response]]) -> None:
    rows = (
        {"task_id": task.task_id, "prompt": _hash(default_prompt(task))}
        | response.model_dump(mode="json", exclude_defaults=True, exclude=_LEFT_OUT)
        for task, response in answers
    )
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


def read_recording(path: Path, tasks: Iterable[Task]) -> dict[str, Response]:
    """Return the recorded responses by task id. A task that has changed since is left out, as it was never asked."""
    with path.open(encoding="utf-8") as lines:
        rows = {(row.pop("task_id"), row.pop("prompt")): row for row in map(json.loads, lines)}
    responses = {}
    for task in tasks:
        prompt = default_prompt(task)
        if (row := rows.get((task.task_id, _hash(prompt)))) is not None:
            responses[task.task_id] = Response(**row, sent=prompt.messages)
    return responses
