"""What changed between a gated run and its baseline: the pass rate, the cost, the speed, and which tasks flipped."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench_core.analysis.columns import KEY
from bench_core.analysis.compare.verdict import Comparison, compare, flipped_tasks
from bench_core.analysis.gates.gate import Gate
from bench_core.query.frames import system_frame
from bench_core.reports.gate import baseline_system
from bench_core.store.database import Store
from bench_core.store.results import Record, load_records
from bench_core.store.runs import get_run

_MOST_MODELS = 3
_EXAMPLES = {"lost": 3, "gained": 1}


@dataclass(frozen=True)
class Flip:
    """One task whose verdict changed, with an answer from each side that shows it."""

    is_loss: bool
    before: Record
    after: Record
    reason: str
    """The grader's reason for its verdict on the new answer."""


@dataclass(frozen=True)
class Change:
    """One model of the run, against its baseline."""

    model_name: str
    comparison: Comparison
    flips: list[Flip]


def gate_changes(store: Store, gate: Gate, check: str | None = None) -> list[Change]:
    """Return the changes of the first few models that share scored tasks with their baseline, those that fail first."""
    if not gate.baseline:
        return []
    with store.snapshot() as still:
        theirs = get_run(still, gate.baseline.partition(":")[0]).spec.system_names
        changes = []
        for name in gate.models_worst_first[:_MOST_MODELS]:
            partner = baseline_system(gate.baseline, theirs, gate.models_worst_first, name)
            if partner is None:
                continue
            before, after = (system_frame(still, each, check) for each in (partner, f"{gate.run_id}:{name}"))
            if (comparison := compare(before, after)).n:
                changes.append(Change(name, comparison, _flips(still, before, after, check)))
    return changes


def _flips(store: Store, before: pd.DataFrame, after: pd.DataFrame, check: str | None) -> list[Flip]:
    flipped = flipped_tasks(before, after)
    # A flip that rests on a guess of the grader makes a poor example.
    guessed = flipped["task_hash"].isin(after["task_hash"][after["unsure"]])
    guessed |= flipped["first_hash"].isin(before["task_hash"][before["unsure"]])
    flipped = pd.concat([flipped[~guessed], flipped[guessed]])
    flips = []
    for change, most in _EXAMPLES.items():
        is_loss = change == "lost"
        for task in flipped[flipped["change"] == change].head(most).to_dict("records"):
            [old] = load_records(store, [_attempt(before, task["first_hash"], passed=is_loss)])
            [new] = load_records(store, [_attempt(after, task["task_hash"], passed=not is_loss)])
            is_the_graders = new.result.by(check).passed != is_loss
            flips.append(Flip(is_loss, old, new, new.result.by(check).reason if is_the_graders else ""))
    return flips


def _attempt(rows: pd.DataFrame, task_hash: str, *, passed: bool) -> Any:
    """Return the key of a repeat of this task that has this verdict."""
    own = rows[rows["task_hash"] == task_hash].sort_values("passed", ascending=not passed, kind="stable")
    return next(own[KEY].itertuples(index=False, name=None))
