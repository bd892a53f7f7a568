"""What a user wrote for grading that no check will read, or that will reach further than it seems to."""

from collections.abc import Iterator, Sequence

from bench_core.analysis.wording import counted
from bench_core.checks.grader import Grader
from bench_core.checks.selection import Applied
from bench_core.schema import Task
from bench_core.schema.settings import CONSTRAINTS


def grading_warnings(grader: Grader, tasks: Sequence[Task]) -> Iterator[str]:
    config = grader.config
    for name in grader.context.profile.run_rubrics:
        yield f"The rubric '{name}' applies to every task, as none names it."
    checked = (task for task in tasks if task.accepted and (task.checks or config.checks))
    unread = sum(not any(map(_may_read_expected, grader.checks_of(task))) for task in checked)
    untested = sum(all(each.check.type != "code" for each in grader.checks_of(task)) for task in tasks if task.test)
    if untested and config.checks:
        yield f"No check runs the test of {counted(untested, 'task')}. To run it, add 'code' to the checks."
    if unread:
        yield f"No required check reads the expected answer of {counted(unread, 'task')}. To grade it, add 'default'."
    if not (config.checks or config.scorers or ":" in config.grader):
        for name in sorted({key for task in tasks for key in task.columns}.intersection(CONSTRAINTS) - {"kwargs"}):
            yield f"Outside instruction tasks, '{name}' is a label. To check it, add 'checks: [default, {name}]'."


def _may_read_expected(applied: Applied) -> bool:
    check = applied.check
    return check.required and (check.reads_expected or check.RUNS_CODE or check.USES_JUDGE or check.type == "code")
