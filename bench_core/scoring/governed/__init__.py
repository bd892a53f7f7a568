"""Governed cases: is an agent's typed decision right, grounded, stable and fast enough?"""

from bench_core.scoring.base import DefaultGrader
from bench_core.scoring.governed import case, grader

GRADER = DefaultGrader(
    score=grader.score,
    complete=grader.complete,
    scorer_version="3",
    check=case.check,
    judge=grader.judged,
    across_repeats=grader.across_repeats,
)
