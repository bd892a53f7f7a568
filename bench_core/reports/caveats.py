"""What a reader of a report should keep in mind."""

import pandas as pd

from bench_core.analysis.arrays import is_original, numbers, with_trait
from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.standing import graded
from bench_core.analysis.wording import counted, listed, reuse_note
from bench_core.store.runs import customer_note, reused_judge_replies, scripted_models, turned_down_judge
from bench_core.store.tables import Run


def caveats(run: Run, rows: pd.DataFrame, board: Leaderboard) -> list[str]:
    said = []
    if run.status != "complete":
        said.append(f"The run is {run.status}, with {run.done:,} of {run.total:,} results. {run.message or ''}".strip())
    if scripted := scripted_models(run):
        said.append(f"Scripted, so the figures say nothing about a real model: {listed(scripted)}.")
    if run.spec.judge and run.spec.judge.scripted:
        said.append(f"The judge, {run.spec.judge.name}, is scripted.")
    said += filter(None, [run.spec.origin_note, reused_judge_replies(run), turned_down_judge(run), customer_note(run)])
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
