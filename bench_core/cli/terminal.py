"""Text for people at a terminal. Names and messages may come from data, so control characters never get through."""

import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from time import monotonic
from typing import Any, TextIO

from bench_core.secrets import hide

GATE_FAILED, BAD_INPUT, INCOMPLETE = 1, 2, 3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LOG_LINES = 10


def plain(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def say(text: str) -> None:
    print(plain(text))


def tell(text: str) -> None:
    """Print a message on stderr, so that stdout holds only the result."""
    print(plain(text), file=sys.stderr)


class _HidingStream:
    """A text stream that hides secrets in whatever is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(hide(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def secrets_hidden() -> Iterator[None]:
    """Hide secrets in all that is printed, be it by a user's function or as a traceback: it may end up in a log."""
    with redirect_stdout(_HidingStream(sys.stdout)), redirect_stderr(_HidingStream(sys.stderr)):
        try:
            yield
        except Exception:
            traceback.print_exc()
            sys.exit(INCOMPLETE)  # Python's own code for a crash is 1, which CI would read as a failed gate.


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    # A pipe or a log has no width to fit into.
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 250).print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yield a function that shows progress: as a live bar on a terminal, and as an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines() -> Callable[[int, int], None]:
    last = monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = monotonic()
            tell(f"{done:,} of {total:,} done")

    return report
