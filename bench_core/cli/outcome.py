"""How a command that worked on a run ends: its pass rates, where its files are, and the exit code."""

import shlex
from collections.abc import Iterator
from typing import Any

import pandas as pd
import typer

from bench_core.analysis.checks import check_rates
from bench_core.analysis.flags import has_flag
from bench_core.analysis.ranking.prompt_grid import prompt_grid
from bench_core.analysis.ranking.repeats import pass_at_k
from bench_core.analysis.summary import FAULTS, is_mostly_guessed, pass_rates
from bench_core.analysis.wording import NOT_GRADED, copies_note, counted, reuse_note
from bench_core.cli.options import print_json
from bench_core.cli.terminal import INCOMPLETE, print_table, say, tell
from bench_core.config.environment import is_local
from bench_core.config.load import validated
from bench_core.query.frames import checks_frame, frame
from bench_core.review.doubts import doubts_of_checks
from bench_core.review.labels import count_lapsed, lapsed_note
from bench_core.runs.plan.judge_offer import Offer, judge_to_offer
from bench_core.schema import CAPABILITY_LABELS, UNGRADED, shown_name
from bench_core.store.database import Store
from bench_core.store.runs import (
    customer_note,
    reused_judge_replies,
    run_facts,
    run_folder,
    scripted_models,
    stopped_early,
    stopping_note,
    turned_down_judge,
)
from bench_core.store.tables import Run

_FIGURES = ["Passed", "Pass rate", "95% interval", "Unsure", "Unscored"]
_USUAL_K = (1, 5, 10)


def finish(store: Store, run: Run, as_json: bool) -> None:
    rows = frame(store, [run.run_id])
    rates, grid = pass_rates(rows, ["model_name", "capability"]), prompt_grid(rows)
    checks = check_rates(rows, checks_frame(store, [run])).to_dict("records") if run.spec.has_named_checks else []
    reused = int(rows["reused"].sum())
    folder = run_folder(store, run)
    over_repeats = pass_at_k(rows).to_dict("records") if rows["repeat"].nunique() > 1 else []
    if as_json:
        facts = run.model_dump(include={"run_id", "status", "message", "total", "done", "spent"})
        facts["stopping"] = run_facts(run).get("stopping")
        facts["judge_replies_reused"] = run.spec.judge_replies.reused if run.spec.judge_replies else 0
        facts["customer"] = run_facts(run).get("customer")
        facts["pass_at_k"] = over_repeats
        print_json(facts | {"folder": folder, "summary": rates.to_dict("records"), "checks": checks, "reused": reused})
    else:
        if (ungraded := has_flag(rows, UNGRADED)).any():
            say(NOT_GRADED)
        if not ungraded.all():
            lines = (_line(row, CAPABILITY_LABELS[row["capability"]]) for row in rates.to_dict("records"))
            print_table(["Model", "Capability", *_FIGURES], lines)
        if checks:
            lines = (_line(row, _check_title(row)) for row in checks)
            print_table(["Model", "Check", *_FIGURES], lines)
        if over_repeats:
            print_table(["Model", "k", "Tasks", "pass@k: any passes", "pass^k: all pass"], _by_k(run, over_repeats))
        if grid:
            say(grid.sentence)
        for note in _notes(store, run, rows):
            say(note)
        spent = f" It spent ${run.spent:.4f}." if run.spent else ""
        say(f"Run '{run.run_id}' is {run.status}.{spent} Its files are in {folder}")
    if run.status != "complete":
        tell(f"{run.message} To go on: capbench resume {shlex.quote(run.run_id)}")
        raise typer.Exit(INCOMPLETE)


def _by_k(run: Run, curve: list[dict[Any, Any]]) -> Iterator[list[str]]:
    shown, scripted = {*_USUAL_K, max(row["k"] for row in curve)}, scripted_models(run)
    for row in curve:
        if row["k"] in shown:
            rates = (
                f"{row[f'pass_{name}_k']:.1%} ({row[f'{name}_low'] * 100:.1f}–{row[f'{name}_high']:.1%})"
                for name in ("at", "hat")
            )
            yield [shown_name(row["model_name"], row["model_name"] in scripted), str(row["k"]), f"{row['n']:,}", *rates]


def _check_title(row: dict[Any, Any]) -> str:
    return str(row["check"]) if row["required"] else f"{row['check']} (not required)"


def _notes(store: Store, run: Run, rows: pd.DataFrame) -> Iterator[str]:
    if run.spec.origin_note:
        yield run.spec.origin_note
    if note := customer_note(run):
        yield note
    if lapsed := count_lapsed(store, [run.run_id]):
        yield lapsed_note(lapsed)
    if rows["is_copy"].any():
        yield copies_note(rows["task_id"][rows["is_copy"]].nunique())
    if reused := int(rows["reused"].sum()):
        yield f"{reuse_note(reused, len(rows))} To ask the models again, add --no-reuse."
    yield from filter(
        None, [reused_judge_replies(run), turned_down_judge(run), *_settling(store, run, rows), stopping_note(run)]
    )
    if run.status == "complete" and stopped_early(run):
        yield f"To make the rest of its calls: capbench resume {shlex.quote(run.run_id)}"
    if run.kind == "import" and run.config["notes"]:
        yield run.config["notes"]


def _settling(store: Store, run: Run, rows: pd.DataFrame) -> Iterator[str | None]:
    """Give the commands that would settle the run's unsure rows. A row that only a person can settle gets none."""
    unsure = rows[rows["unsure"]]
    if unsure.empty or run.status != "complete" or run.spec.imported or turned_down_judge(run):
        return
    doubts = doubts_of_checks(store, run)
    kinds = [
        doubts.get(key, "answer") for key in zip(unsure["model_name"], unsure["task_id"], unsure["repeat"], strict=True)
    ]
    if "answer" in kinds:
        yield _second_opinion_offer(store, run, unsure[[kind == "answer" for kind in kinds]])
    if "consent" in kinds:
        yield (
            f"The grader guessed at the user's consent in {counted(kinds.count('consent'), 'conversation')}, and the "
            "intervals allow for that. To have a judge read those, name a language model as the judge_model in a "
            f"config: capbench rescore {shlex.quote(run.run_id)} --config FILE"
        )


def _second_opinion_offer(store: Store, run: Run, unsure: pd.DataFrame) -> str | None:
    """Give the command that has a judge read these rows, with its cost."""
    config = validated(run.config)
    own = config.judge_model
    offer = Offer("", own) if own and own.follows_rubrics else judge_to_offer(store, config)
    if offer is None:
        return None
    cost = offer.cost(len(unsure), int(unsure["input_length"].sum() + unsure["output_length"].sum()))
    if is_local(offer.judge.api_base or ""):
        price = "on this machine"
    elif cost is None:
        price = "at an unknown price"
    else:
        price = f"for about ${max(cost, 0.01):,.2f}"
    command = f"capbench judge {shlex.quote(run.run_id)} --unsure {offer.options}".strip()
    return (
        f"The grader guessed at {counted(len(unsure), 'answer')}, and the intervals allow for that. "
        f"To have {offer.judge.name} read those, {price}: {command}"
    )


def _line(row: dict[Any, Any], about: str) -> list[str]:
    unscored = ", ".join(f"{row[fault]:,} {fault.replace('_', ' ')}" for fault in FAULTS if row[fault])
    return [
        shown_name(row["model_name"], row["scripted"]),
        about,
        f"{row['passed']:,} of {row['n']:,}",
        _pass_rate(row),
        f"{row['ci_low'] * 100:.1f}–{row['ci_high']:.1%}" if row["n"] else "",
        f"{row['unsure']:,} ({row['unsure_share']:.0%})" if row["unsure"] else "",
        unscored and f"{unscored}; counting them, {row['worst_case'] * 100:.0f}–{row['best_case']:.0%}",
    ]


def _pass_rate(row: dict[Any, Any]) -> str:
    if not row["n"]:
        return ""
    return f"{row['pass_rate']:.1%}, mostly guessed" if is_mostly_guessed(row) else f"{row['pass_rate']:.1%}"
