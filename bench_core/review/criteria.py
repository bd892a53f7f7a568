"""A run's criteria: adding and removing one, its versions, and trying a version on some rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from bench_core.checks.base import PENDING
from bench_core.checks.criteria import criteria, distinct
from bench_core.checks.judge import JudgeError
from bench_core.checks.outcomes import settled, verdict_of
from bench_core.checks.registry import Written, with_names
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.execute.judge_requests import ask_judge, judging_plan, stop_if_mostly_failed, stop_on
from bench_core.runs.execute.judging import Judging
from bench_core.runs.execute.watcher import Watcher
from bench_core.schema import Score, Verdict
from bench_core.schema.run_spec import CriterionVersion
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.results import Record
from bench_core.store.tables import Run
from bench_core.store.verdicts import Placed, add_verdicts


def versions(run: Run, name: str) -> list[CriterionVersion]:
    """Return the versions of a criterion that graded the run or were tried on it, oldest first."""
    return distinct(*(each for each in (*run.spec.criteria, *criteria(run.config).values()) if each.name == name))


def with_criterion(run: Run, criterion: Written) -> list[Written]:
    """Return the run's checks with this criterion: in the place of one of its name, or else beside all the others."""
    checks = {check["name"]: check for check in with_names(run.config.get("checks", []))}
    name = criterion["name"]
    if name not in checks:
        if name in run.spec.checks:
            raise InputError(f"the run has another check named '{name}'. Choose another name.")
        checks[name] = criterion | {"additional": True}
    elif checks[name]["type"] == "rubric":
        how_it_counts = {key: checks[name][key] for key in ("required", "additional") if key in checks[name]}
        checks[name] = how_it_counts | criterion
    else:
        raise InputError(f"the run has another check named '{name}'. Choose another name.")
    return list(checks.values())


def without_criterion(run: Run, name: str) -> dict[str, Any]:
    """Return the changes that take a criterion off a run. With the last one goes any judge that came with them."""
    if name not in criteria(run.config):
        raise InputError(f"run '{run.run_id}' has no criterion '{name}'.")
    changes: dict[str, Any] = {"checks": [check for check in with_names(run.config["checks"]) if check["name"] != name]}
    if not criteria(changes):
        earlier = (scoring.settings for scoring in reversed(run.spec.earlier_scorings))
        before = next((settings for settings in earlier if not criteria(settings)), run.config)
        if before.get("judge_model") != run.config["judge_model"]:
            changes["judge_model"] = before.get("judge_model")
    return changes


def rating_under(version: CriterionVersion, record: Record) -> Verdict | None:
    """Return the newest rating of this row under a version that is not the one in use."""
    ratings = [each for each in record.later if each.source == "trial" and each.version == version.fingerprint]
    return ratings[-1] if ratings else None


def try_criterion(
    store: Store, run_id: str, config: RunConfig, name: str, records: Sequence[Record], watcher: Watcher
) -> None:
    """Rate these rows by the config's criterion of this name. No verdict of the run changes."""
    version, plan = criteria(config.model_dump(mode="json"))[name], judging_plan(config, run_id)
    if version.check.get("turn", "last") != "last":
        raise InputError(f"'{name}' looks at other turns than the last, so try it with capbench rescore.")
    grader = plan.grader
    grader.check([record.task for record in records])
    ratings: list[Placed] = []
    causes: list[str] = []

    async def rate(record: Record, judging: Judging) -> None:
        applied = next(each for each in grader.checks_of(record.task) if each.check.name == name)
        try:
            score = await applied.check.refine(record.task, record.response, PENDING, grader.context, judging.judge())
        except JudgeError as error:
            causes.append(str(error))
            return
        outcome = settled(applied, [score])
        assert isinstance(outcome, Score)
        rating = verdict_of(applied, grader.standards(record.task)[name], outcome, config.near_threshold_band)
        rating.source, rating.author, rating.version = "trial", version.judge, version.fingerprint
        before = rating_under(version, record)
        if before is None or (before.standard, before.passed, before.reason) != (
            rating.standard,
            rating.passed,
            rating.reason,
        ):
            ratings.append((record.response_id, rating))

    with runs.exclusive(store, run_id):
        stop_on(ask_judge(store, run_id, plan, [partial(rate, record) for record in records], watcher))
        stop_if_mostly_failed(causes, len(records))
        with store.transaction() as writing:
            add_verdicts(writing, run_id, ratings)
            in_use = criteria(runs.get_run(writing, run_id).config).values()
            runs.change_spec(
                writing, run_id, lambda spec: spec.changed(criteria=distinct(*spec.criteria, *in_use, version))
            )
