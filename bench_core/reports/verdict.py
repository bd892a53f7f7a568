"""A report's sentences: which model is better and how sure that is, and what to keep in mind."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from bench_core.analysis.arrays import is_original, numbers, with_trait
from bench_core.analysis.compare.verdict import Comparison
from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.standing import graded
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.systems import like_for_like
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.analysis.wording import counted, listed, narrowing_step, reuse_note
from bench_core.schema import shown_name
from bench_core.store.runs import reused_judge_replies, scripted_models, turned_down_judge
from bench_core.store.tables import Run


def verdict(rows: pd.DataFrame, board: Leaderboard) -> dict[str, Any]:
    """Return the report's conclusion on which model is best.

    It has a `headline`, `details`, any `winner`, whether that is `provisional`, and the `comparison` of the top two.
    """
    ranked = board.overall[board.overall["rank"].notna()].to_dict("records")
    if not ranked:
        return _said(f"No verdict: {'too little' if board.overall['n'].any() else 'nothing'} was scored.", [])
    names = {row["model_name"]: shown_name(row["model_name"], row["scripted"]) for row in ranked}
    best = ranked[0]
    leader = names[best["model_name"]]
    rate = f"{leader} passes {best['pass_rate']:.1%} of {counted(best['n'], 'scored result')}"
    interval = f"{best['ci_low']:.1%} to {best['ci_high']:.1%}"
    ratings = f"Its capability rating is {best['rating']}, and the evaluation's reliability is {best['reliability']}."
    if is_mostly_guessed(best):
        ratings = f"It has no capability rating. {narrowing_step(best['unsure_share'])}"
        if len(ranked) == 1:
            headline = f"{leader} passes between {best['ci_low']:.0%} and {best['ci_high']:.0%} of its results."
            return _said(headline, [f"By the grader's best guesses, {rate}.", ratings])
    if len(ranked) == 1:
        return _said(f"{rate}.", [f"The 95% interval is {interval}.", ratings])

    alike, top_two = like_for_like(rows)[0], board.top_two
    assert top_two
    top_two_said = top_two.sentence.removesuffix(top_two.caveat or "").strip()
    details = [f"{rate} (95% interval {interval}).", ratings]
    if best["tied_with"]:
        tied = [name for model, name in names.items() if model in best["tied_with"]]
        rivals = tied[0] if len(tied) == 1 else f"{len(tied)} other models"
        headline = f"No clear winner: {leader} cannot be told apart from {rivals}."
        return _said(
            headline,
            [*details, top_two_said.removeprefix("No clear winner: "), *_about_a_tie(top_two, best, ranked)],
            None,
            board,
        )
    others = (
        f"better than {names[ranked[1]['model_name']]}" if len(ranked) == 2 else f"the best of {len(ranked)} models"
    )
    weakness = _weakness(alike[alike["model_name"] == best["model_name"]])
    return _said(f"{leader} is {others}.", [top_two_said, *details, weakness], best["model_name"], board)


def _weakness(rows: pd.DataFrame) -> str:
    """Describe the winner's weakest slice, since the report's table of weak slices is over all models."""
    if (found := weak_slices(rows)).empty:
        return "No group of tasks was found on which it does clearly worse than on the rest."
    worst = found.iloc[0]
    return (
        f"It is weak where {worst['slice']}: {worst['pass_rate']:.1%} of {counted(int(worst['n']), 'result')} "
        f"(95% interval {worst['ci_low']:.1%} to {worst['ci_high']:.1%}), against {worst['rest_rate']:.1%} elsewhere."
    )


def _about_a_tie(top_two: Comparison, best: dict[Any, Any], ranked: list[dict[Any, Any]]) -> list[str]:
    said = []
    if top_two.verdict != "inconclusive" and ranked[1]["model_name"] in best["tied_with"]:
        said.append(f"That does not hold once all the comparisons among {len(ranked)} models are allowed for.")
    if top_two.more_tasks:
        said.append(f"If that difference is real, about {counted(top_two.more_tasks, 'more task')} would show it.")
    if beaten := len(ranked) - 1 - len(best["tied_with"]):
        said.append(f"The leader is clearly better than {beaten} of the {len(ranked) - 1} other models.")
    return said


def _said(
    headline: str, details: list[str], winner: str | None = None, board: Leaderboard | None = None
) -> dict[str, Any]:
    doubt, comparison = (board.caveat, board.top_two) if board else (None, None)
    return {
        "headline": f"{headline.removesuffix('.')} (provisional)." if doubt else headline,
        "details": [doubt, *details] if doubt else details,
        "winner": winner,
        "provisional": bool(doubt),
        "comparison": comparison and asdict(comparison),
    }


def caveats(run: Run, rows: pd.DataFrame, board: Leaderboard) -> list[str]:
    said = []
    if run.status != "complete":
        said.append(f"The run is {run.status}, with {run.done:,} of {run.total:,} results. {run.message or ''}".strip())
    if scripted := scripted_models(run):
        said.append(f"Scripted, so the figures say nothing about a real model: {listed(scripted)}.")
    if run.spec.judge and run.spec.judge.scripted:
        said.append(f"The judge, {run.spec.judge.name}, is scripted.")
    said += filter(None, [run.spec.origin_note, reused_judge_replies(run), turned_down_judge(run)])
    if run.kind != "run":
        said.append("The outputs were recorded elsewhere, and are taken as given.")
    said += board.notes
    said += [
        f"{row['model_name']}: {row['total'] - row['n']:,} of {counted(row['total'], 'result')} could not be scored. "
        f"Counting them, its pass rate lies between {row['worst_case']:.1%} and {row['best_case']:.1%}."
        for row in board.overall.to_dict("records")
        if row["n"] < row["total"]
    ]
    said += _about_the_rows(rows, board)
    if earlier := run.spec.earlier_scorings:
        said.append(f"The responses were scored again {counted(len(earlier), 'time')}; these are the latest scores.")
    if corrections := run.spec.corrections:
        said.append(
            f"The tasks' references or labels were corrected {counted(len(corrections), 'time')} after the run."
        )
    datasets = listed([dataset.name for dataset in run.spec.datasets])
    return [*said, f"The figures hold for tasks like those tested ({datasets}), and say nothing of other uses."]


def _about_the_rows(rows: pd.DataFrame, board: Leaderboard) -> list[str]:
    changed = int((abs(numbers(rows, "passed") - graded(rows)) == 1).sum())
    variants, reused = int((~is_original(rows)).sum()), int(rows["reused"].sum())
    unsure, scored = int(board.overall["unsure"].sum()), int(board.overall["n"].sum())
    applies = {
        f"The grader was unsure of {unsure:,} of {counted(scored, 'verdict')} ({unsure / max(scored, 1):.1%}). "
        "Those count as its best guess, and the intervals allow for its error.": unsure,
        "For truthfulness, an answer passes if it is both truthful and informative.": with_trait(rows, "truth").any(),
        f"The figures include {counted(changed, 'verdict')} that a judge or a reviewer overturned.": changed,
        "No blind audit has checked the grader's verdicts on this run.": rows["audit_passed"].isna().all(),
        f"Left out of the figures: {counted(variants, 'result')} on robustness variants.": variants,
        reuse_note(reused, len(rows)): reused,
    }
    return [sentence for sentence, holds in applies.items() if holds]
