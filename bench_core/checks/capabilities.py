"""The check that each capability has of its own. It is imported when a task first needs it."""

from functools import cache
from pkgutil import resolve_name
from typing import ClassVar

from bench_core.checks.base import Check
from bench_core.checks.context import Context
from bench_core.schema import DEFAULT_CHECK, Task


class CapabilityCheck(Check):
    """The check that `default` usually stands for. It differs from other checks in three ways.

    - It grades `self.keyed(task)` and not `task`, so that a config's `value` takes the place of the expected answer.
    - Its `admit` is also called while task files are read. It raises `NothingToCheck` for a task that some other check
      could still grade.
    - It sets `NEEDS_REFERENCE` if it cannot work without a reference.
    """

    type: str = DEFAULT_CHECK
    name: str = DEFAULT_CHECK

    NEEDS_REFERENCE: ClassVar[bool] = False
    """A task without a reference answer is then left to the judge, and is unscored if the run has none."""

    def lacks_reference(self, task: Task) -> bool:
        return self.NEEDS_REFERENCE and not self.keyed(task).accepted

    def version(self, task: Task, context: Context) -> str:
        version = f"{task.capability}@{self.VERSION}"
        if self.waits(task, context):
            version += f"+{context.judge_version}"
        return version


def capability_check(task: Task) -> CapabilityCheck:
    """Return the check of the task's capability, with no option set."""
    return _load(task.kind.check)


@cache
def _load(reference: str) -> CapabilityCheck:
    check: CapabilityCheck = resolve_name(f"bench_core.checks.{reference}")()
    return check
