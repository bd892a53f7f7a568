"""Whether the results so far answer the question, and which systems need more calls if they do not."""

from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from bench_core.analysis.compare import compare
from bench_core.analysis.leaderboard import leaderboard, standings
from bench_core.analysis.wording import listed, points
from bench_core.schema import shown_name

_FIRST_LOOK = 10
_GROWTH = 1.08


@dataclass(frozen=True)
class Decision:
    contenders: list[str]
    outcome: str | None = None
    """Why no more calls are needed."""


def next_look(done: int, at_once: int = 1) -> int:
    """In tasks. Looks grow apart, so that a long run spends little on them, and each has work for every worker."""
    return max(done + max(_FIRST_LOOK, at_once), round(done * _GROWTH))


def decide_ranking(rows: pd.DataFrame, margin: float | None = None) -> Decision:
    """By the leaderboard's own ranks, so that it will agree. A provisional lead is not a known one."""
    table = standings(rows)
    shown = {row["model_name"]: shown_name(row["model_name"], row["scripted"]) for row in table.to_dict("records")}
    contenders = list(table["model_name"][table["rank"].fillna(1) == 1])
    if len(contenders) == 1 and len(table) > 1:
        if leaderboard(rows).caveat:
            return Decision(list(table["model_name"][:2]))
        return Decision([], f"{shown[contenders[0]]} is the best")
    if margin and len(contenders) > 1:
        pairs = (compare(*(rows[rows["model_name"] == name] for name in two)) for two in combinations(contenders, 2))
        if all(
            each.n and not each.provisional and max(-(each.ci_low or 0), each.ci_high or 0) <= margin for each in pairs
        ):
            return Decision([], f"{listed([shown[name] for name in contenders])} are within {points(margin)} points")
    return Decision(contenders)
