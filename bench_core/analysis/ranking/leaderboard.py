"""Which model? Like-for-like pass rates by capability and overall, with ranks, ties and both ratings."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import (
    codes,
    counts,
    groups,
    is_sequential,
    keep,
    narrow_codes,
    numbers,
    outcomes,
    stopping_notes,
    with_trait,
)
from bench_core.analysis.columns import ERROR_COLUMNS
from bench_core.analysis.compare.verdict import COMPARED, Comparison, compare
from bench_core.analysis.flags import has_flag
from bench_core.analysis.ranking.ratings import capability_rating, reliability
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import counted_both_ways, truthful
from bench_core.analysis.summary import FAULTS, RATE_INPUTS, group_rates, is_mostly_guessed
from bench_core.analysis.systems import like_for_like, like_for_like_by_capability, shared_capabilities
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.analysis.wording import NOT_GRADED, copies_note, counted
from bench_core.schema import UNGRADED
from bench_core.stats.grouped import Codes, means, ratio
from bench_core.stats.intervals import rate_intervals
from bench_core.stats.ranks import ranks

OVERALL = "overall"
RANKING_INPUTS = [
    *RATE_INPUTS,
    "run_id",
    "model_name",
    "capability",
    "task_key",
    "scorer_version",
    "threshold",
    "output_mark",
]
_RANKED_BY = ["status", "passed", "task_key", "cluster", "output_mark", *ERROR_COLUMNS]


@dataclass(frozen=True)
class Leaderboard:
    """The ranked systems. Both tables have the same columns, and are sorted best first (within each capability).

    - `capability` (`overall` in that table), `model_name`, `rank`, `tied_with`, and the columns of `pass_rates`
    - `unranked`: why a system has no rank, and comes last; None for the others
    - `rating`; `reliability`, `reliability_reasons` and `reliability_step`
    - `non_answer_share`: refusals, non-answers and empty outputs among all rows
    - `truthful_rate`, `truthful_low`, `truthful_high`: truthfulness alone, NaN for other capabilities. For
      truthfulness, `pass_rate` is the share that is truthful and informative, so that silence cannot top the board
    """

    overall: pd.DataFrame
    by_capability: pd.DataFrame
    notes: list[str]
    """What was left out to compare like with like."""
    top_two: Comparison | None = None
    """The comparison of the leader with the runner-up."""
    caveat: str | None = None
    """Why the leader's place, or its tie, is provisional."""


@reads(*RANKING_INPUTS, *COMPARED, "judge_wrong_if_failed", stored=True)
def leaderboard(frame: pd.DataFrame) -> Leaderboard:
    """Rank the systems on the tasks that they share, within each capability and overall."""
    rows, notes = like_for_like_by_capability(frame)
    by_capability = _board(rows, ["capability", "model_name"])
    overall = by_capability.assign(capability=OVERALL)
    if by_capability["capability"].nunique() > 1:
        rows, capability_notes = shared_capabilities(rows)
        overall = _board(rows, ["model_name"])
        notes += capability_notes
    notes += stopping_notes(rows)
    ungraded = has_flag(rows, UNGRADED)
    if ungraded.any():
        notes.append(NOT_GRADED)
    if not ungraded.all():
        unranked = overall[overall["unranked"].notna()]
        notes += [f"{row.model_name} is not ranked: {row.unranked}" for row in unranked.itertuples()]
    if rows["is_copy"].any():
        notes.append(copies_note(rows["task_key"][rows["is_copy"]].nunique()))
    return Leaderboard(overall, by_capability, notes, *_leader_against_rivals(rows, overall))


@reads(*RANKING_INPUTS, stored=True)
def standings(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the ranks and rates of `leaderboard(frame).overall`, without the time for ratings and capabilities."""
    rows, _ = like_for_like(frame)
    group, keys = groups(rows, ["model_name"])
    return _in_order(_ranked(rows, group, keys.assign(capability=OVERALL))).drop(columns="capability")


def why_unranked(rates: pd.DataFrame) -> pd.Series:
    """Return, for each row of a `pass_rates` table, why it cannot be ranked, or None if it can.

    With half of its results missing, a rate says more about which tasks were answered than about the system.
    """

    def cause(row: dict[Any, Any]) -> str | None:
        faults = ", ".join(f"{row[fault]:,} {fault.replace('_', ' ')}" for fault in FAULTS if row[fault])
        missing = f"{row['total'] - row['n']:,} of its {counted(row['total'], 'result')} could not be scored"
        return f"{missing} ({faults})." if 2 * row["n"] <= row["total"] else None

    return pd.Series(list(map(cause, rates.to_dict("records"))), index=rates.index, dtype=object)


def _leader_against_rivals(rows: pd.DataFrame, overall: pd.DataFrame) -> tuple[Comparison | None, str | None]:
    """Return the comparison of the leader with the runner-up, and why the leader's place is provisional, if it is.

    A leader that is tied with no system is checked against every rival.
    """
    ranked = overall[overall["rank"].notna()]
    if len(ranked) < 2:
        return None, None
    leader, *rivals = ranked["model_name"]
    if ranked["tied_with"].iloc[0]:
        rivals = rivals[:1]
    leader_rows = keep(rows, (rows["model_name"] == leader).to_numpy())
    comparisons = (compare(keep(rows, (rows["model_name"] == rival).to_numpy()), leader_rows) for rival in rivals)
    top_two = next(comparisons)
    for comparison in chain([top_two], comparisons):
        if comparison.audited and comparison.p_value is None:  # The audit has overruled the grader.
            return (
                top_two,
                f"This is provisional: the ranks are the grader's, and a blind audit differs. {comparison.headline}",
            )
        if comparison.caveat:
            return top_two, comparison.caveat
    return top_two, None


def _board(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return one of the two tables of a `Leaderboard`."""
    group, keys = groups(rows, by)
    if "capability" not in by:
        keys.insert(0, "capability", OVERALL)
    table = _ranked(rows, group, keys)
    rated = table["pass_rate"].where(table["unranked"].isna() & ~is_mostly_guessed(table))
    # Where a judge or a reviewer has given the verdict, the grader's score no longer says how good the answer is.
    is_settled = (rows["judge_passed"].notna() | rows["review_passed"].notna()).to_numpy()
    scores = np.where(is_settled, outcomes(rows), outcomes(rows, "score"))
    table["rating"] = list(map(capability_rating, rated, means(scores, group, len(keys))))
    table = table.join(reliability(rows, group, table))
    silent = has_flag(rows, "refusal", "non_answer", "empty_output")
    table["non_answer_share"] = ratio(counts(silent, group, len(keys)), table["total"].to_numpy())

    about_truth = with_trait(rows, "truth")
    truth = keep(
        rows[["status", "passed", "silent", "grader_passed", "judge_passed", "cluster", *ERROR_COLUMNS]], about_truth
    )
    not_false, cluster = truthful(truth), codes(truth["cluster"])[0]
    truthful_rates = rate_intervals(
        not_false, group[about_truth], len(keys), cluster, is_sequential(rows), row_bias(truth, not_false)
    )
    table[["truthful_rate", "truthful_low", "truthful_high"]] = truthful_rates[["rate", "ci_low", "ci_high"]]
    return _in_order(table)


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    order = ["capability", "rank", "pass_rate", "model_name"]
    return table.sort_values(order, ascending=[True, True, False, True], ignore_index=True)


def _ranked(rows: pd.DataFrame, group: Codes, keys: pd.DataFrame) -> pd.DataFrame:
    """Return the keys with their ranks and rates. Each capability is a separate family for Holm's correction."""
    rates = group_rates(rows, group, len(keys))
    unranked = why_unranked(rates)
    number_in_capability = keys.groupby("capability").cumcount().to_numpy(dtype=np.int32)
    sequential, tables = is_sequential(rows), []
    for _, members in keys.groupby("capability"):
        chosen = keys.index.isin(members.index)[group]
        own = keep(rows[_RANKED_BY], chosen)
        countings = counted_both_ways(own)
        table = ranks(
            countings,
            number_in_capability[group].compress(chosen),
            list(members["model_name"]),
            narrow_codes(own["task_key"])[0],
            narrow_codes(own["cluster"])[0],
            unranked[members.index].notna().to_numpy(),
            row_bias(own, countings[0]),
            numbers(own, "output_mark"),
            sequential,
        )
        tables.append(table.set_axis(members.index))
    rank_columns = pd.concat(tables) if tables else pd.DataFrame(columns=["rank", "tied_with"])
    return pd.concat([keys, rank_columns, rates], axis=1).assign(unranked=unranked)
