"""The cell that holds a coding task's test. `test` may as well name an experiment, so its content decides."""

import ast
import re
import warnings
from textwrap import dedent
from typing import Any

from bench_core.errors import InputError
from bench_core.tasks.files import cells

_CHECKS_SOMETHING = re.compile(r"\bassert\w*[ (]|\braise \w|\bdef (?:check|test\w*)\(")


def source(value: Any) -> str:
    """Return the test as it was written, from one text or from a list of statements."""
    parsed = cells.structure(value)
    lines = parsed if isinstance(parsed, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise InputError("expected Python, or a list of assert statements.")
    return dedent("\n".join(lines).replace("\r\n", "\n")).strip()


def is_python_test(value: Any) -> bool:
    try:
        test = source(value)
        if not _CHECKS_SOMETHING.search(test):
            return False
        with warnings.catch_warnings(action="ignore"):
            ast.parse(test)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
