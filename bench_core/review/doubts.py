"""What is in doubt in an unsure row that named checks decide. That says what can settle it."""

from typing import Literal

from bench_core.checks.context import DatasetProfile
from bench_core.checks.grader import Grader
from bench_core.config.load import validated
from bench_core.errors import InputError
from bench_core.runs.execute.second_opinions import for_the_entailment_judge, is_unchecked
from bench_core.runs.plan.graders import build_grader
from bench_core.schema import UNSURE, Result, Task
from bench_core.store.database import Store
from bench_core.store.results import run_results
from bench_core.store.runs import run_tasks
from bench_core.store.tables import Run

Doubt = Literal["answer", "consent", "other"]
"""A second opinion settles the first, a rescoring with a judge the second, and a person's label any of them."""


def doubts_of_checks(store: Store, run: Run) -> dict[tuple[str, str, int], Doubt]:
    """Return the doubt in each such row, by its model, task and repeat."""
    results = [graded.result for graded in run_results(store, run.run_id, [UNSURE]) if graded.result.by_checks]
    if not results:
        return {}
    tasks = {task.task_id: task for _, task in run_tasks(store, run.run_id)}
    doubts: list[Doubt]
    try:
        grader = build_grader(validated(run.config), DatasetProfile.model_validate(run.spec.profile))
        doubts = [_doubt(grader, tasks[result.task_id], result) for result in results]
    except InputError:  # The run's checks no longer load, so no command could use them.
        doubts = ["other" for _ in results]
    return {(each.model_name, each.task_id, each.repeat): doubt for each, doubt in zip(results, doubts, strict=True)}


def opinions_due(store: Store, run: Run, *, follows_rubrics: bool) -> int:
    """Count the rows that a judge reads when it is sent the run's unsure ones. The entailment judge reads fewer."""
    rows = list(filter(is_unchecked, run_results(store, run.run_id, [UNSURE])))
    if any(row.result.by_checks for row in rows):
        doubts = doubts_of_checks(store, run)
        rows = [row for row in rows if doubts.get(row.key[1:], "answer") == "answer"]
    if not follows_rubrics:
        rows = for_the_entailment_judge(rows, {task.task_id: task for _, task in run_tasks(store, run.run_id)})
    return len(rows)


def _doubt(grader: Grader, task: Task, result: Result) -> Doubt:
    if grader.wants_a_second_opinion(task, result):
        return "answer"
    consents = (result.checks.get(each.check.name) for each in grader.checks_of(task) if each.check.type == "consent")
    return "consent" if any(each and each.required and UNSURE in each.flags for each in consents) else "other"
