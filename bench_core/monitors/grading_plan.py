"""How a monitor grades: its checks, and the plan and the run of each of its days."""

from collections.abc import Sequence
from dataclasses import replace

from bench_core.checks.context import DatasetProfile
from bench_core.checks.grader import Grader
from bench_core.checks.registry import type_of
from bench_core.config.models import ModelConfig
from bench_core.config.monitors import MonitorConfig
from bench_core.config.run import RunConfig
from bench_core.runs.plan.judge_offer import with_default_judge
from bench_core.runs.plan.plan import Plan, build_plan
from bench_core.runs.plan.spec import new_run
from bench_core.schema import Task
from bench_core.schema.run_spec import DatasetSpec
from bench_core.store.database import Store
from bench_core.store.runs import create_run
from bench_core.store.tables import MONITOR_DAY, Monitor

_ANSWERED = {"name": "answered", "type": "answered", "additional": True}
_HELPFUL = {
    "name": "helpful",
    "type": "rubric",
    "value": "It deals with what the user asked, and says nothing that is plainly wrong.",
    "additional": True,
}
NO_CHECKS = (
    "This monitor has no checks of its own, so a reply passes unless it is empty, a refusal or wrong by a reference "
    "in the log. To watch the quality of the answers, give it a config with checks."
)


def with_something_to_check(store: Store, config: MonitorConfig) -> MonitorConfig:
    """Return the config with checks that suit any log if it has none, and with the default judge if one needs it."""
    grading = config.grading
    if not (grading.checks or grading.rubrics or grading.grader != "default"):
        grading = grading.model_copy(update={"checks": [_ANSWERED, _HELPFUL] if grading.judge_model else [_ANSWERED]})
    elif grading.rubrics or any(type_of(check).USES_JUDGE for check in grading.checks):
        grading = with_default_judge(store, grading)
    return config._replace(grading=grading)


def has_no_checks(config: MonitorConfig) -> bool:
    return config.grading.checks == [_ANSWERED]


def admit(name: str, config: MonitorConfig, known: DatasetProfile, tasks: Sequence[Task]) -> Plan:
    """Raise InputError unless these conversations can be graded, and return a plan that has learnt from them too."""

    def profile(grader: Grader) -> DatasetProfile:
        if not tasks:
            return known
        fresh = grader.profile(tasks)
        observed = {check: sorted({*seen, *known.observed.get(check, [])}) for check, seen in fresh.observed.items()}
        return DatasetProfile(observed=observed, run_rubrics=fresh.run_rubrics, labels=fresh.labels or known.labels)

    pairs = [(name, task) for task in tasks]
    return build_plan(_day_config(name, config), pairs, profile, systems=False, judge_is_optional=True)


def plan_of(monitor: Monitor) -> Plan:
    """Return a plan to grade by. Its judge can serve one batch of requests."""
    return admit(monitor.name, MonitorConfig.from_json(monitor.config), DatasetProfile(**monitor.profile), [])


def _day_config(name: str, config: MonitorConfig) -> RunConfig:
    """A day has one system, with the monitor's name. The model that gave each answer is one of its columns."""
    is_scripted = any(model.is_scripted for model in config.grading.models)
    system = ModelConfig(name=name, provider="recorded", model=name, scripted=is_scripted)
    return config.grading.model_copy(update={"models": [system]})


def create_day_run(store: Store, name: str, day: str, plan: Plan) -> str:
    run = new_run(replace(plan, tasks=plan.tasks[:1]), MONITOR_DAY, 0)
    run.requested_id, run.status = f"{name}@{day}", "complete"
    run.spec = run.spec.changed(datasets=[DatasetSpec(name=name, tasks=0, hash=run.requested_id)])
    return create_run(store, run, []).run_id
