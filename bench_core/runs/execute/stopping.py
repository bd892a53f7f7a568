"""A run that stops once its question is answered.

Tasks go out in waves, in a seeded order. Each wave is finished before the results are looked at, so quick answers
cannot count for more than slow ones, and what is stored is exactly what was decided on.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import pandas as pd

from bench_core.analysis.gates.gate import worst
from bench_core.analysis.ranking.stopping import Decision, decide_ranking, fair_places, next_look
from bench_core.analysis.wording import SEQUENTIAL, listed
from bench_core.config.gates import Rules
from bench_core.errors import InputError, notices
from bench_core.query.frames import frame
from bench_core.reports.gate import gate_run
from bench_core.runs.execute.pending import Assignment
from bench_core.runs.plan.plan import Plan, Tasks
from bench_core.schema import digest, shown_name
from bench_core.schema.run_spec import Stopping
from bench_core.store.database import Store
from bench_core.store.runs import get_run, planned_results, results_by_system, scripted_models, update_run
from bench_core.store.tables import Run


def in_random_order(tasks: Tasks, seed: int) -> list[list[str]]:
    """Return the tasks' ids by cluster, in a seeded order. Copies and variants go with their original."""
    own = {task.task_id: task for _, task in tasks}
    clusters: dict[str, list[str]] = defaultdict(list)
    for task in own.values():
        original = own.get(task.variant.of, task) if task.variant else task
        clusters[str(original.metadata.get("cluster") or original.content_key())].append(task.task_id)
    return [clusters[name] for name in sorted(clusters, key=lambda name: digest([seed, name]))]


class Waves:
    """Hands out a run's assignments a wave at a time, and decides between waves whether to go on."""

    def __init__(self, store: Store, run_id: str, terms: Stopping, plan: Plan, work: Sequence[Assignment]) -> None:
        self._store, self._run_id, self._plan, self._terms = store, run_id, plan, terms
        order = in_random_order(plan.tasks, plan.config.seed)
        sizes = list(map(len, order))
        self._ends = fair_places(sizes)
        self._place = {
            task_id: end for cluster, end in zip(order, accumulate(sizes), strict=True) for task_id in cluster
        }
        self._work = sorted(
            (assignment for assignment in work if assignment.missing),
            key=lambda assignment: self._place[assignment.task.task_id],
        )
        self._reached, self._is_unchecked = 0, False
        self.outcome: str | None = None

    def __call__(self) -> list[Assignment]:
        """Return the next wave, which is empty when the run is over."""
        everyone = [system.name for system in self._plan.config.systems]
        if self._terms.finishing or self._is_unchecked:
            self._reached = self._ends[-1]
            return self._take(everyone)
        rows = frame(self._store, [self._run_id])
        decision = self._decide(rows, everyone) if set(rows["model_name"]) >= set(everyone) else Decision(everyone)
        if not self._reached and len(rows) and (unfinished := self._unfinished(rows, decision)):
            return unfinished
        self.outcome = decision.outcome
        while decision.contenders and self._reached < self._ends[-1]:
            self._advance()
            if wave := self._take(decision.contenders):
                return wave
        return []

    def _advance(self) -> None:
        wanted = next_look(self._reached, self._plan.config.concurrency)
        self._reached = next((end for end in self._ends if end >= wanted), self._ends[-1])

    def _unfinished(self, rows: pd.DataFrame, decision: Decision) -> list[Assignment]:
        """Return what a resumed run must do first: the rest of the wave that it was in, and the calls that failed."""
        places, before = rows["task_id"].astype(str).map(self._place), 0
        while self._reached < places.max():
            before = self._reached
            self._advance()
        return self._take([*decision.contenders, *rows["model_name"][places > before]])

    def _take(self, systems: Sequence[str]) -> list[Assignment]:
        wanted, due = set(systems), list[Assignment]()
        waiting, self._work = self._work, []
        for assignment in waiting:
            is_due = (assignment.model_name in wanted or assignment.tried_before) and self._place[
                assignment.task.task_id
            ] <= self._reached
            (due if is_due else self._work).append(assignment)
        return due

    def _decide(self, rows: pd.DataFrame, everyone: list[str]) -> Decision:
        config = self._plan.config
        if not config.stop_gate:
            return decide_ranking(rows, config.stop_margin)
        rules = Rules.model_validate(self._terms.rules) if self._terms.rules else config.stop_gate
        try:
            checks = gate_run(self._store, self._run_id, rules, self._terms.baseline or config.stop_baseline).checks
        except InputError as error:
            notices.warning("The gate cannot be checked, so the run makes all of its calls: %s", error)
            self._is_unchecked = True
            return Decision(everyone)
        settled = [replace(each, verdict="inconclusive") if each.provisional else each for each in checks]
        verdicts = {name: worst(each.verdict for each in settled if each.model_name == name) for name in everyone}
        undecided = [name for name in everyone if verdicts[name] == "inconclusive"]
        return Decision(undecided, None if undecided else "its gate was decided")

    def record(self) -> None:
        """Make the run's total what it made, so that it counts as complete, and say why it stopped."""
        run = get_run(self._store, self._run_id)
        stopping = None
        if not self._terms.finishing:
            why = f", when {self.outcome}" if self.outcome else " for some systems, and its question stayed open"
            stopping = self._terms.changed(note=stop_note(self._store, run, why))
        spec = run.spec.changed(stopping=stopping)
        update_run(self._store, run.run_id, total=run.done, spec=spec, revision=Run.revision + 1)


def stop_note(store: Store, run: Run, why: str) -> str:
    """Say what the run saved, and on which systems. `why` follows "stopped early"."""
    planned = planned_results(run)
    if run.done == planned:
        return f"Run '{run.run_id}' could have stopped early, and made all of its calls. {SEQUENTIAL}"
    note = (
        f"Run '{run.run_id}' stopped early{why}: it made {run.done:,} of its {planned:,} calls, "
        f"and saved {1 - run.done / planned:.0%}."
    )
    made, scripted = results_by_system(store, run.run_id), scripted_models(run)
    sooner = [
        f"{shown_name(name, name in scripted)} (after {count:,})"
        for name, count in made.items()
        if count < max(made.values())
    ]
    if sooner:
        note += f" Calls ended sooner for {listed(sooner)}, so less is known there."
    return f"{note} {SEQUENTIAL}"
