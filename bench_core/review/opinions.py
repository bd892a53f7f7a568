"""Ask the judge for its second opinion on some rows of a stored run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from bench_core.analysis.wording import counted
from bench_core.errors import InputError, Stopped
from bench_core.review.doubts import doubts_of_checks
from bench_core.runs.execute.judge_requests import ask_judge, judging_plan, stop_if_mostly_failed, stop_on
from bench_core.runs.execute.judge_screening import JudgeScreening
from bench_core.runs.execute.second_opinions import failures_among, least_certain, opinion_requests
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.stored import export, stored_config
from bench_core.schema import UNSURE
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.results import Graded, RowKey, load_records, run_results
from bench_core.store.verdicts import Placed, add_verdicts


def review_with_judge(
    store: Store,
    run_id: str,
    rows: Sequence[RowKey] | int | Literal["unsure"],
    watcher: Watcher = UNWATCHED,
    **changes: Any,
) -> str:
    """Get the judge's opinion on these rows, on so many of the least certain, or on the unsure. Say what changed."""
    with runs.exclusive(store, run_id):
        plan = judging_plan(stored_config(runs.get_run(store, run_id), changes), run_id)
        plan = replace(plan, tasks=runs.run_tasks(store, run_id))
        chosen: Sequence[Graded]
        if isinstance(rows, str):
            chosen = least_certain(plan, run_results(store, run_id, [UNSURE]), None)
        elif isinstance(rows, int):
            chosen = least_certain(plan, run_results(store, run_id), rows)
        else:
            chosen = records = load_records(store, rows)
            if not all(plan.grader.wants_a_second_opinion(record.task, record.result) for record in records):
                raise InputError(
                    "named checks decide this row, and a second opinion on its answer would not cover them."
                )

        opinions: list[Placed] = []
        screening = JudgeScreening(store, run_id, plan)
        requests = opinion_requests(store, plan, chosen, opinions.append, screening)
        stop_on(ask_judge(store, run_id, plan, requests, watcher))
        if screening.outcome and not screening.outcome.passed:
            raise Stopped(screening.outcome.why_turned_down())
        stop_if_mostly_failed(failures_among(opinions), len(opinions))
        add_verdicts(store, run_id, opinions)
        export(store, run_id)
    said = _what_changed(store, chosen, len(failures_among(opinions)))
    if rows == "unsure" and "consent" in doubts_of_checks(store, runs.get_run(store, run_id)).values():
        said += " A second opinion does not cover the user's consent. To settle those rows, rescore with a judge."
    return said


def _what_changed(store: Store, before: Sequence[Graded], failed: int) -> str:
    changes: Counter[tuple[bool | None, bool | None]] = Counter()
    guesses = 0
    for was, now in zip(before, load_records(store, [graded.key for graded in before]), strict=True):
        guesses += now.standing.judge_guessed
        if now.standing.judge_passed is not None or now.standing.judge_guessed:
            changes[was.standing.passed, now.standing.passed] += 1
    said = (
        f"The judge rated {counted(changes.total(), 'row')}: {changes[False, True]:,} went from fail to pass, "
        f"{changes[True, False]:,} from pass to fail, and {changes[True, True] + changes[False, False]:,} stayed."
    )
    if guesses:
        said += f" It had to guess on {guesses:,}, which are still unsure."
    if failed:
        said += f" It gave no usable answer on {failed:,}."
    return said
