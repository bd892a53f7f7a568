"""An analysis says which columns it reads, so that the engine in `query/` loads and filters no others."""

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd

P = ParamSpec("P")
T = TypeVar("T")


def reads(*columns: str, stored: bool = False) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Declare the columns that an analysis reads, besides any that its arguments name. `*` in a name matches any text.

    It is never given other columns, so a declaration that lacks one fails in the analysis's own tests. If it is
    `stored`, what it returns for finished runs is kept on disk, and must be small tables and plain values.
    """

    def declare(analysis: Callable[P, T]) -> Callable[P, T]:
        @wraps(analysis)
        def narrowed(*arguments: Any, **options: Any) -> T:
            given = [*arguments, *options.values()]
            narrow = [
                each[columns_read(narrowed, each.columns.tolist(), given)] if isinstance(each, pd.DataFrame) else each
                for each in arguments
            ]
            return analysis(*narrow, **options)

        vars(narrowed).update(columns=columns, is_stored=stored)
        return narrowed

    return declare


def columns_read(analysis: Callable[..., Any], available: Iterable[str], arguments: Sequence[Any]) -> list[str]:
    """Return the available columns that this call reads. An analysis that declares nothing reads them all."""
    available, named = list(available), _texts_in(arguments)
    declared = set(matching(available, getattr(analysis, "columns", ["*"])))
    return [name for name in available if name in declared or name in named]


def is_stored(analysis: Callable[..., Any]) -> bool:
    return bool(getattr(analysis, "is_stored", False))


def matching(available: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Return the available names that are wanted, outright or by a pattern."""
    exact, patterns = set(wanted), [name for name in wanted if "*" in name]
    return [name for name in available if name in exact or any(fnmatchcase(name, each) for each in patterns)]


def _texts_in(value: Any) -> set[str]:
    if isinstance(value, list | tuple):
        return set().union(*map(_texts_in, value))
    return {value} if isinstance(value, str) else set()
