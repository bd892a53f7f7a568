"""Tell a stricter judge from a worse system: have the judge rate again what it rated before the drop.

A provider can change a model under its name. If the judge now fails conversations that it used to pass, the drop is
its own.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from scipy.special import bdtr

from bench_core.analysis.monitor.fields import columns_of
from bench_core.analysis.monitor.figures import series_key, whole_key
from bench_core.analysis.wording import counted
from bench_core.checks.grader import Grader
from bench_core.config.monitors import MonitorConfig
from bench_core.monitors.grading import graded
from bench_core.monitors.grading_plan import plan_of
from bench_core.runs.execute.judge_requests import ask_judge
from bench_core.runs.execute.judging import Judging
from bench_core.runs.execute.watcher import Watcher
from bench_core.schema.alerts import Alert
from bench_core.store import conversations, monitors
from bench_core.store.conversations import Waiting
from bench_core.store.database import Store
from bench_core.store.responses import Answer
from bench_core.store.results import Record, records_of, reviewed_results
from bench_core.store.runs import get_run
from bench_core.store.tables import Monitor

_FEWEST, _MOST = 20, 100
_FLIPS_EXPECTED = 12
"""So many conversations are rated again that a judge which caused the whole drop would now fail this many."""
_RECENT_DAYS = 3
_MOST_READ = 1000


def recheck_judge(store: Store, monitor: Monitor, new: list[Alert], graded_from: str, watcher: Watcher) -> list[Alert]:
    """Return one series' new alerts with a note on the judge, or in their place the change of judge that explains them.

    The days from `graded_from` on were graded just now, so their ratings cannot show that the judge has changed since.
    """
    alert = new[0]
    fall = alert.before - alert.after
    wanted = min(max(_FLIPS_EXPECTED / max(fall, 0.01), _FEWEST), _MOST)
    anchors = _anchors(store, monitor.name, alert, min(alert.day, graded_from), int(wanted))
    pairs = _rated_again(store, monitor, alert, anchors, watcher)
    if len(pairs) < _FEWEST / 2:
        note = "The judge was not checked again, as too few of its earlier ratings could be repeated."
        return [replace(each, note=note) for each in new]

    stricter = sum(_passed(record, alert) is True and not now for record, now in pairs)
    milder = sum(_passed(record, alert) is False and now for record, now in pairs)
    note = (
        f"The judge rated {counted(len(pairs), 'earlier conversation')} again. It now fails {stricter} that it had "
        f"passed, and passes {milder} that it had failed.{_agreement(pairs, alert)}"
    )
    has_changed = stricter > milder and bdtr(milder, stricter + milder, 0.5) < 0.05
    if has_changed and (stricter - milder) / len(pairs) >= fall / 2:
        return [replace(alert, kind="judge", note=note)]
    note += " That explains only a part of the drop." if has_changed else " So the judge does not explain the drop."
    return [replace(each, note=note) for each in new]


def _passed(record: Record, alert: Alert) -> bool | None:
    """Return the stored verdict, if it was given by the version of the check that the alert is about."""
    verdict = record.result.checks.get(alert.check_name)
    if verdict is not None:
        return verdict.passed if series_key(verdict) == alert.series else None
    return record.result.passed if whole_key(record.result) == alert.series else None


def _label(record: Record, alert: Alert) -> bool | None:
    stands = record.standing.checks.get(alert.check_name, record.standing)
    return record.label if stands.review_passed is None else stands.review_passed


def _anchors(store: Store, name: str, alert: Alert, before: str, wanted: int) -> list[Record]:
    """Choose earlier conversations of the alert's slice: up to half with people's labels, and the rest at random."""
    restarts = [each.day for each in monitors.list_alerts(store, name) if each.kind == "judge" and each.day < before]
    days = monitors.days_with_conversations(store, name, before)
    run_ids = [run_id for day, run_id in days.items() if day >= max(restarts, default="")]
    rng = random.Random(alert.day)
    recent = [each for run_id in run_ids[-_RECENT_DAYS:] for each in conversations.sampled_ids(store, run_id)]
    reviewed = [each.response_id for each in reviewed_results(store, run_ids)]
    read = [*rng.sample(recent, min(len(recent), _MOST_READ)), *reviewed[-_MOST_READ:]]
    usable = [
        record
        for record in records_of(store, list(dict.fromkeys(read)))
        if _passed(record, alert) is not None and (not alert.slice or alert.slice in columns_of(record.task).items())
    ]
    labelled = [record for record in usable if _label(record, alert) is not None][: wanted // 2]
    taken = {record.response_id for record in labelled}
    return [*labelled, *(record for record in usable if record.response_id not in taken)][:wanted]


def _rated_again(
    store: Store, monitor: Monitor, alert: Alert, anchors: Sequence[Record], watcher: Watcher
) -> list[tuple[Record, bool]]:
    """Each request is stored with its own conversation's day, so that it expires and is erased with it."""
    pairs: list[tuple[Record, bool]] = []

    async def rate(grader: Grader, record: Record, judging: Judging) -> None:
        waiting = Waiting(record.task, Answer(monitor.name, record.task.task_id, 0, record.response), 1.0)
        result = await graded(grader, waiting, judging.judge(afresh=True))
        if (passed := _passed(replace(record, result=result), alert)) is not None:
            pairs.append((record, passed))

    by_run: dict[str, list[Record]] = defaultdict(list)
    for record in anchors[: max(_FEWEST, MonitorConfig.from_json(monitor.config).judge_budget)]:
        by_run[record.run_id].append(record)
    for run_id, records in by_run.items():
        plan = plan_of(monitor)
        if plan.config.max_cost:  # That day's sample may have used up its cap.
            cap = plan.config.max_cost / len(by_run) + get_run(store, run_id).spent
            plan.config = plan.config.model_copy(update={"max_cost": cap})
        requests = [partial(rate, plan.grader, record) for record in records]
        if plan.judge is None or ask_judge(store, run_id, plan, requests, watcher):
            break
    return pairs


def _agreement(pairs: Sequence[tuple[Record, bool]], alert: Alert) -> str:
    labelled = [(record, now) for record, now in pairs if _label(record, alert) is not None]
    if not labelled:
        return ""
    then = sum(_passed(record, alert) == _label(record, alert) for record, _ in labelled)
    now = sum(passed == _label(record, alert) for record, passed in labelled)
    return f" It agrees with {now} of {counted(len(labelled), 'label')}, and before with {then}."
