"""Each capability's default grader. Its package exports it as `CAPABILITY`, and is imported when a task needs it."""

from functools import cache
from importlib import import_module

from bench_core.schema import CAPABILITIES, Task
from bench_core.scoring.base import Capability


def default_grader(task: Task) -> Capability:
    return _load(task.kind.grader)


def capability(name: str) -> Capability:
    return _load(CAPABILITIES[name].grader)


@cache
def _load(package: str) -> Capability:
    row: Capability = import_module(f"bench_core.scoring.{package}").CAPABILITY
    return row
