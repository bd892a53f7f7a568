"""Capability Bench: evaluate language models and agents, and get a verdict you can defend.

The names in `__all__` are the public Python API, described in `docs/reference/python-api.md`.
Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bench_core.errors import InputError, ToolError

if TYPE_CHECKING:
    from bench_core.library import (
        agreement,
        assert_gate,
        check_rates,
        classification,
        compare,
        grade,
        leaderboard,
        list_runs,
        load_results,
        pairwise,
        prompt_grid,
        recommend,
        run,
        scorecard,
        weak_slices,
    )
    from bench_core.schema import Response, Score, Task

__version__ = "0.3.0"
__all__ = [
    "InputError",
    "Response",
    "Score",
    "Task",
    "ToolError",
    "agreement",
    "assert_gate",
    "check_rates",
    "classification",
    "compare",
    "grade",
    "leaderboard",
    "list_runs",
    "load_results",
    "pairwise",
    "prompt_grid",
    "recommend",
    "run",
    "scorecard",
    "weak_slices",
]


def __getattr__(name: str) -> Any:
    """Imported on use, as the command line starts here too and must not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'bench_core' has no attribute '{name}'")
    return getattr(import_module("bench_core.schema" if name[0].isupper() else "bench_core.library"), name)
