"""Run the harness under bubblewrap, with no network, none of the user's files or variables, and within limits.

There is no other way to run a solution: where bubblewrap cannot start, `require_sandbox` refuses.
"""

import json
import math
import os
import secrets
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Semaphore
from typing import IO, Any

from bench_core.checks.code.meter import Limit, SandboxError, wait_within
from bench_core.errors import InputError
from bench_core.text import excerpt

PACKAGES = ("numpy",)
"""What a solution or a test may import, besides the standard library."""
MAX_PROCESSES = 16
MAX_OUTPUT_BYTES = 2**20
_MAX_OPEN_FILES = 128
_PRINTED_KEPT = 2000
_SYSTEM_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64")
_PACKAGES_INSIDE = "/packages"
_UNUSED_USER_IDS = range(61_000, 65_000)
_UNTIL_IT_LEAVES_ROOT = ("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID")
"""The harness uses these to become another user, and so loses them."""
_SLOTS = Semaphore(os.cpu_count() or 1)
_WITH_A_WATCHDOG = ("/bin/sh", "-c", '{ (read -r _ <&3; kill -s KILL 0) & } 3<&0; exec "$@"', "sh")
"""Runs a command, and kills its whole process group once its standard input is closed, as it is when this process dies.

`--die-with-parent` is not enough. It takes effect only when the sandbox has been set up, so a sandbox whose parent dies
before that lives on (https://github.com/containers/bubblewrap/issues/633).
"""


@dataclass(frozen=True)
class Program:
    """What the harness runs, in this order."""

    head: str = ""
    solution: str = ""
    test: str = ""
    entry_point: str | None = None
    calls_check: bool = False
    """Whether `check(entry_point)` is to be called."""
    named_tests: list[str] = field(default_factory=list)
    """The test's functions and classes that a test runner would call."""


@dataclass(frozen=True)
class Ending:
    finished: bool
    """Whether the harness reported, which it does when the test has passed or something has raised."""
    failure: dict[str, Any] | None
    """What was raised, as `harness.described` gives it."""
    limit: Limit | None
    exit_code: int
    printed: str
    """The end of what the solution printed."""


def require_sandbox() -> None:
    """Raise InputError, with the fix, unless a program can be run in the sandbox here."""
    if sys.platform != "linux":
        raise InputError("code is run in a bubblewrap sandbox, which needs Linux. Grade it there, or under WSL 2.")
    bubblewrap = shutil.which("bwrap")
    if bubblewrap is None:
        raise InputError(
            "code is only ever run in a sandbox, and bubblewrap (bwrap) is not installed. "
            "Install it, as with: sudo apt install bubblewrap"
        )
    _try_out(bubblewrap)


@cache
def _try_out(bubblewrap: str) -> None:
    try:
        ending = run_sandboxed(Program(test="import decimal, hashlib"), seconds=30, memory_mb=512)
        if ending.failure or not ending.finished:
            raise SandboxError(f"Python does not work in it ({ending.failure or ending.printed})")
    except SandboxError as error:
        raise InputError(
            f"code is only ever run in a sandbox, and {bubblewrap} cannot provide one here: {error}. "
            "See 'Where it runs' in docs/methods/code.md."
        ) from None


def run_sandboxed(program: Program, seconds: float, memory_mb: int) -> Ending:
    """Run the program and say how it ended. Raise SandboxError where that says nothing of the program."""
    token = secrets.token_hex(16)
    try:
        with _SLOTS, ExitStack() as stack:
            job, printed, report = (stack.enter_context(_file_in_memory()) for _ in range(3))
            settings = {"token": token, "report": report.fileno(), **_confinement(seconds, memory_mb)}
            job.write(json.dumps(asdict(program) | settings).encode())
            job.seek(0)
            # In a session of its own, the sandbox has no terminal, and does not take the user's Ctrl-C for a failure.
            process = subprocess.Popen(
                [*_WITH_A_WATCHDOG, *_command(), str(job.fileno())],
                stdin=subprocess.PIPE,
                stdout=printed,
                stderr=printed,
                pass_fds=[job.fileno(), report.fileno()],
                env={},
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(_kill_group, process.pid)
            limit = wait_within(process, seconds, memory_mb * 2**20)
            return _ending(token, _content(report), _content(printed), limit, process.returncode or 0)
    except OSError as error:
        raise SandboxError(f"the sandbox could not be started: {error}") from None


def _kill_group(group: int) -> None:
    """Kill bubblewrap and the sandbox's first process, with which the kernel kills all the others."""
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def _file_in_memory() -> IO[bytes]:
    return os.fdopen(os.memfd_create("capbench"), "w+b")


def _content(file: IO[bytes]) -> bytes:
    return os.pread(file.fileno(), MAX_OUTPUT_BYTES, 0)


def _confinement(seconds: float, memory_mb: int) -> dict[str, Any]:
    """Return the limits that the harness puts on itself. The kernel holds each process to them."""
    processor_seconds = math.ceil(seconds) + 1
    most = {
        "RLIMIT_AS": memory_mb * 2**20,
        "RLIMIT_NPROC": MAX_PROCESSES,
        "RLIMIT_FSIZE": MAX_OUTPUT_BYTES,
        "RLIMIT_NOFILE": _MAX_OPEN_FILES,
        "RLIMIT_CORE": 0,
    }
    limits = {name: (value, value) for name, value in most.items()}
    return {
        "limits": limits | {"RLIMIT_CPU": (processor_seconds, processor_seconds + 1)},
        # Processes are counted by user, so sandboxes that run at the same time are given different ones.
        "user": secrets.choice(_UNUSED_USER_IDS) if os.geteuid() == 0 else None,
        "packages": [_PACKAGES_INSIDE],
    }


def _command() -> list[str]:
    python = Path(sys.executable).resolve()
    if not python.is_relative_to(Path(sys.base_prefix).resolve()):  # A virtual environment may hold a copy.
        python = Path(sys.base_prefix, "bin", f"python{sysconfig.get_python_version()}").resolve()
    variables = {
        # Without /proc, the loader cannot find the libraries that lie beside the interpreter.
        "LD_LIBRARY_PATH": str(python.parent.parent / "lib"),
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "1",
    }
    identity = _UNTIL_IT_LEAVES_ROOT if os.geteuid() == 0 else ("--unshare-user",)
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "sandbox"),
        # With --new-session, the sandbox's first process would leave the group that is killed.
        *("--die-with-parent", "--cap-drop", "ALL", *identity),
        *_mounts(python),
        *("--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"),
        *(word for name, value in variables.items() for word in ("--setenv", name, value)),
        *(str(python), "-S", "-P", "-B", "-u", "-X", "utf8", "-c", _harness()),
    ]


@cache
def _harness() -> str:
    return Path(__file__).with_name("harness.py").read_text(encoding="utf-8")


@cache
def _mounts(python: Path) -> list[str]:
    """Return the options that show the interpreter, its libraries and `PACKAGES`, all read-only, and nothing else."""
    own = python.parent.parent / "lib"
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    shown = {Path(path): Path(path) for path in (*_SYSTEM_LIBRARIES, python, standard)}
    if str(own) not in _SYSTEM_LIBRARIES:
        shown |= {library: library for library in sorted(own.glob("*.so*"))}
    for name in PACKAGES:
        spec = find_spec(name)
        folder = Path(str(spec and spec.origin)).parent
        shown |= {Path(_PACKAGES_INSIDE, each.name): each for each in (folder, folder.with_suffix(".libs"))}
    shown = {inside: outside for inside, outside in shown.items() if outside.exists()}
    # Made one by one, as bubblewrap would make them readable by their owner alone.
    folders = sorted({parent for inside in shown for parent in inside.parents[:-1]})
    options = [word for folder in folders for word in ("--dir", str(folder))]
    for inside, outside in shown.items():
        if str(inside) in _SYSTEM_LIBRARIES and outside.is_symlink():
            options += ["--symlink", str(outside.readlink()), str(inside)]
        else:
            options += ["--ro-bind", str(outside), str(inside)]
    for installed in (standard / "site-packages", Path("/usr/lib/python3/dist-packages")):
        if installed.is_dir():  # A team's own packages may be among them.
            options += ["--tmpfs", str(installed), "--remount-ro", str(installed)]
    return options


def _ending(token: str, report: bytes, printed: bytes, limit: Limit | None, exit_code: int) -> Ending:
    tail = printed[-_PRINTED_KEPT:].decode(errors="replace")
    if not report:
        raise SandboxError(f"the sandbox did not start ({excerpt(tail, 300) or f'exit code {exit_code}'})")
    verdict = None
    for line in report.splitlines():
        if token.encode() in line:
            with suppress(ValueError):
                verdict = json.loads(line)
    if len(printed) >= MAX_OUTPUT_BYTES:
        limit = "output"
    elif exit_code == 128 + signal.SIGXCPU:
        limit = "time"
    elif verdict is None and limit is None and (exit_code < 0 or exit_code == 128 + signal.SIGKILL):
        raise SandboxError("the sandbox was killed from outside, perhaps because the machine ran out of memory")
    return Ending(verdict is not None, verdict and verdict["failure"], limit, exit_code, tail)
