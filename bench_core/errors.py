"""Errors that a user can fix. Front ends show them as one message, without a traceback."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

notices = logging.getLogger("bench_core")
"""For what was assumed about a user's input, such as its encoding. The command line prints these on stderr."""
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class InputError(ValueError):
    """Bad input or usage. The message names the file, the row or key, and the fix."""


class NothingToCheck(InputError):
    """A task says nothing of what a right answer is. That is no fault if checks of the user's say it."""


class Stopped(InputError):
    """A job was cancelled, reached its spending cap, or lost its judge. It has changed nothing."""

    def __init__(self, message: str, status: str = "failed") -> None:
        super().__init__(message)
        self.status = status


class StoreError(Exception):
    """The workspace could not be written or read: a full disk, a damaged file, a lock that was never released."""


class ToolError(Exception):
    """A tool's refusal. The agent reads the message, and the state stays as it was."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest known name, or else the whole list."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1, cutoff=0.7):
        return f"Did you mean '{close[0]}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}."


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Yield a list that gets this thread's notices in place of the log, for a server to give to its caller."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def _goes_to_the_log(record: logging.LogRecord) -> bool:
    notes = _collected.get()
    if notes is not None:
        notes.append(record.getMessage())
    return notes is None


notices.addFilter(_goes_to_the_log)
