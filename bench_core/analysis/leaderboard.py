"""Which model? Like-for-like pass rates by capability and overall, with ranks, ties and both ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import Codes, codes, counts, groups, numbers, outcomes, ratio, with_trait
from bench_core.analysis.columns import METRIC
from bench_core.analysis.flags import has_flag
from bench_core.analysis.intervals import rate_intervals
from bench_core.analysis.ranks import ranks
from bench_core.analysis.ratings import capability_rating, reliability
from bench_core.analysis.summary import RATE_INPUTS, group_rates
from bench_core.analysis.systems import like_for_like, like_for_like_by_capability, shared_capabilities

OVERALL = "overall"
_INFORMATIVE = METRIC + "informative"
RANKING_INPUTS = [*RATE_INPUTS, "run_id", "model_name", "capability", "task_key", "scorer_version", _INFORMATIVE]


@dataclass(frozen=True)
class Leaderboard:
    """Both tables have the same columns, and are sorted best first (within each capability).

    - `capability` (`overall` in that table), `model_name`, `rank`, `tied_with`, and the columns of `pass_rates`
    - `rating`; `reliability` and `reliability_reasons`
    - `non_answer_share`: refusals, non-answers and empty outputs among all rows
    - `truthful_rate`, `truthful_low`, `truthful_high`: truthfulness alone, NaN for other capabilities. For
      truthfulness, `pass_rate` is the share that is truthful and informative, so that silence cannot top the board
    """

    overall: pd.DataFrame
    by_capability: pd.DataFrame
    notes: list[str]
    """What was left out to compare like with like."""


def leaderboard(frame: pd.DataFrame) -> Leaderboard:
    needed = frame.filter([*RANKING_INPUTS, "flags", "method", "grader_passed", "judge_passed"])
    rows, notes = like_for_like_by_capability(needed)
    by_capability = _board(rows, ["capability", "model_name"])
    if by_capability["capability"].nunique() <= 1:
        return Leaderboard(by_capability.assign(capability=OVERALL), by_capability, notes)
    rows, more = shared_capabilities(rows)
    return Leaderboard(_board(rows, ["model_name"]), by_capability, notes + more)


def standings(frame: pd.DataFrame) -> pd.DataFrame:
    """The ranks and rates of `leaderboard(frame).overall`, without the time that ratings and capabilities take."""
    rows = informative_only(like_for_like(frame.filter(RANKING_INPUTS))[0])
    group, keys = groups(rows, ["model_name"])
    rates = group_rates(rows, group, len(keys))
    table = pd.concat([keys, _ranks(rows, group, keys.assign(capability=OVERALL)), rates], axis=1)
    return table.sort_values(["rank", "pass_rate", "model_name"], ascending=[True, False, True], ignore_index=True)


def informative_only(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame as it is ranked: a truthful answer that says nothing does not pass."""
    if _INFORMATIVE not in frame:
        return frame
    silent = (numbers(frame, _INFORMATIVE) < 0.5) & with_trait(frame, "truth")
    return frame.assign(passed=frame["passed"].mask(silent & frame["passed"].notna().to_numpy(), False))


def _board(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    group, keys = groups(rows, by)
    if "capability" not in by:
        keys.insert(0, "capability", OVERALL)
    ranked = informative_only(rows)
    rates = group_rates(ranked, group, len(keys))
    table = pd.concat([keys, _ranks(ranked, group, keys), rates], axis=1)
    table["rating"] = list(map(capability_rating, rates["pass_rate"], rates["avg_score"]))
    table = table.join(reliability(rows, group, rates))
    silent = has_flag(rows, "refusal", "non_answer", "empty_output")
    table["non_answer_share"] = ratio(counts(silent, group, len(keys)), rates["total"].to_numpy())

    about_truth = with_trait(rows, "truth")
    truth = rows[["status", "passed", "cluster"]][about_truth]
    truthful = rate_intervals(outcomes(truth), group[about_truth], len(keys), codes(truth["cluster"])[0])
    table[["truthful_rate", "truthful_low", "truthful_high"]] = truthful[["rate", "ci_low", "ci_high"]]
    order = ["capability", "rank", "pass_rate", "model_name"]
    return table.sort_values(order, ascending=[True, True, False, True], ignore_index=True)


def _ranks(rows: pd.DataFrame, group: Codes, keys: pd.DataFrame) -> pd.DataFrame:
    """Each capability is its own family of tests."""
    verdicts, task, cluster = outcomes(rows), codes(rows["task_key"])[0], codes(rows["cluster"])[0]
    place = keys.groupby("capability").cumcount().to_numpy()
    tables = []
    for _, members in keys.groupby("capability"):
        here = np.flatnonzero(keys.index.isin(members.index)[group])
        table = ranks(verdicts[here], place[group[here]], list(members["model_name"]), task[here], cluster[here])
        tables.append(table.set_axis(members.index))
    return pd.concat(tables) if tables else pd.DataFrame(columns=["rank", "tied_with"])
