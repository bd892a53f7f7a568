"""Watch a sandbox's time and memory, over all of its processes.

The time that counts is the time that they run or sleep. Waiting for a processor or a disk does not, so a busy machine
makes a solution slower and never makes it fail.
"""

import subprocess
from contextlib import suppress
from time import monotonic
from typing import Literal, NamedTuple

import psutil

Limit = Literal["time", "memory", "output"]

_POLL_S = 0.2
_PATIENCE = 60
"""A sandbox that takes this many times its time limit, without using it up, is given up on."""
_WANTS_TO_RUN = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class SandboxError(Exception):
    """The sandbox failed, so nothing is known about the solution."""


class _Usage(NamedTuple):
    processor_seconds: float
    memory_bytes: int
    is_asleep: bool


def wait_within(process: "subprocess.Popen[bytes]", seconds: float, memory_bytes: int) -> Limit | None:
    """Wait until the process ends and return None, or until it passes a limit and return which."""
    deadline, slept = monotonic() + _PATIENCE * max(seconds, 1), 0.0
    while monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_S)
            return None
        usage = _usage(process.pid)
        if usage.is_asleep:
            slept += _POLL_S
        if usage.processor_seconds + slept > seconds:
            return "time"
        if usage.memory_bytes > memory_bytes:
            return "memory"
    raise SandboxError("the machine is too busy: the sandbox got almost no time on a processor")


def _usage(process_id: int) -> _Usage:
    seconds, memory, is_asleep = 0.0, 0, True
    outermost = psutil.Process(process_id)
    for each in [outermost, *outermost.children(recursive=True)]:
        try:
            times = each.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
            memory += each.memory_info().rss
            if any(psutil.Process(thread.id).status() in _WANTS_TO_RUN for thread in each.threads()):
                is_asleep = False
        except psutil.NoSuchProcess:
            is_asleep = False
    return _Usage(seconds, memory, is_asleep)
