"""The mark on a task that a model wrote. It is kept in ordinary columns, so it survives any file format."""

from collections.abc import Iterable

from bench_core.schema.run_spec import WrittenByModel
from bench_core.schema.task import Task

ORIGIN, MODEL_WRITTEN = "origin", "model-written"
REVIEW, UNREVIEWED = "review_status", "unreviewed"
WRITTEN_FROM = "written_from"
"""The column of the passages that a question was written from. They hold its answer, so no prompt may use them."""


def is_model_written(task: Task) -> bool:
    return task.metadata.get(ORIGIN) == MODEL_WRITTEN


def written_by_model(tasks: Iterable[Task]) -> WrittenByModel | None:
    """Count the model-written tasks, or return None if there are none."""
    reviews = [task.metadata.get(REVIEW, UNREVIEWED) for task in tasks if is_model_written(task) and not task.variant]
    return WrittenByModel(tasks=len(reviews), unreviewed=reviews.count(UNREVIEWED)) if reviews else None


def origin_label(task: Task) -> str | None:
    """Return the mark to show beside a model-written task, or None for any other."""
    return f"{MODEL_WRITTEN}, {task.metadata.get(REVIEW, UNREVIEWED)}" if is_model_written(task) else None
