"""The checks that a task brings with it. A task file is data, so none of them runs code or is a template."""

from collections.abc import Iterable

from bench_core.checks.base import Check
from bench_core.checks.capabilities import capability_check
from bench_core.checks.context import Context
from bench_core.checks.registry import build_check, needs_operator, type_of, with_names
from bench_core.errors import InputError, NothingToCheck
from bench_core.schema import Task

_BEFORE_ANY_RUN = Context()


def own_checks(task: Task, taken: Iterable[str] = ()) -> list[Check]:
    """Build the checks in the task's `checks` column. `taken` holds the names of the run's checks."""
    refused = next(filter(needs_operator, task.checks), None)
    if refused is not None:
        does = "runs code" if type_of(refused).RUNS_CODE else "reads a file"
        raise InputError(f"a {refused['type']} check {does}, so it belongs in the run's config, not in a task.")
    return [build_check(written) for written in with_names(task.checks, taken)]


def admit_as_read(task: Task, *, run_has_checks: bool = False) -> bool:
    """Refuse a task that no run could grade, and tell whether this one has anything to be graded against yet."""
    check = capability_check(task)
    _ = task.settings  # Reading them refuses a value of the wrong type.
    has_checks = bool(task.checks and own_checks(task)) or run_has_checks or bool(task.test)
    if task.customer and not task.turns and any(isinstance(check.get("turn"), int) for check in task.checks):
        raise InputError("a customer's turns differ from run to run. For a check's 'turn', use any, every or whole.")
    if check.lacks_reference(task):
        return has_checks
    try:
        check.admit(task, _BEFORE_ANY_RUN)
    except NothingToCheck:
        if not has_checks:
            raise
    return True
