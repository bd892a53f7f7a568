"""Build the row of a new run from its plan, with the spec that records what the run is made of."""

import platform
from datetime import datetime
from importlib.metadata import version
from typing import Any

from bench_core import __version__
from bench_core.analysis.wording import SEQUENTIAL
from bench_core.config.models import ModelConfig
from bench_core.config.run import System
from bench_core.config.sending import setting_fingerprints
from bench_core.environments.registry import server_listings
from bench_core.prompts.defaults import prompt_version
from bench_core.runs.plan.plan import Plan, Tasks
from bench_core.schema.origin import written_by_model
from bench_core.schema.run_spec import CustomerSpec, DatasetSpec, Examples, JudgeReplies, RunSpec, Stopping, SystemSpec
from bench_core.store.runs import dataset_hashes
from bench_core.store.tables import Run, now
from bench_core.targets.caller import Caller

_PACKAGES = ("aiohttp", "evaluate", "jsonschema", "litellm", "pandas", "rapidfuzz", "regex", "sacrebleu", "sqlmodel")
_MAY_STOP = f"This run may stop early. {SEQUENTIAL}"


def new_run(plan: Plan, kind: str, total: int) -> Run:
    """Return a run of this plan, not yet stored. `total` is the number of results that it is to have."""
    config = plan.config
    packages = {"capbench": __version__, "python": platform.python_version()}
    variable_settings = {}
    for model in config.models:
        variable_settings.update(setting_fingerprints(model))
    spec = RunSpec(
        datasets=describe_datasets(plan.tasks),
        models=[_describe_system(system, plan) for system in config.systems],
        packages=packages | {name: version(name) for name in _PACKAGES},
        prompts=dict(sorted({task.capability: prompt_version(task) for _, task in plan.tasks}.items())),
        warnings=list(plan.warnings),
        variables=list(plan.wording.variables),
        examples={name: Examples(**vars(shots)) for name, shots in plan.wording.shots.items()},
        variable_settings=variable_settings,
        tries=list(plan.tries),
        customer=plan.customer and CustomerSpec(model=_describe(plan.customer.config, plan.customer)),
        servers=server_listings(config.environments),
        written_by_model=written_by_model(task for _, task in plan.tasks),
        **_grading(plan),
    )
    if config.stop_when and kind == "run":
        spec = spec.changed(stopping=Stopping(planned=total, note=_MAY_STOP, **plan.stop_terms))
    run_id = config.run_id or f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    return Run(
        run_id=run_id, requested_id=run_id, kind=kind, config=config.model_dump(mode="json"), spec=spec, total=total
    )


def describe_datasets(tasks: Tasks) -> list[DatasetSpec]:
    return dataset_hashes((name, task.fingerprint()) for name, task in tasks)


def with_grading(spec: RunSpec, plan: Plan) -> RunSpec:
    """Return the spec with this plan's way of grading."""
    grading = _grading(plan)
    if plan.config.judge_model and plan.judge is None:
        # The judge cannot be called now, so keep its earlier description, which has the price that it was paid.
        grading["judge"] = spec.judge
    return spec.changed(**grading)


def with_judge_replies(spec: RunSpec, reused: int, oldest: str | None) -> RunSpec:
    """Return the spec with `reused` added to its count of reused judge replies. `oldest` dates the oldest one."""
    before = spec.judge_replies or JudgeReplies(oldest=now(), reused=0)
    replies = JudgeReplies(oldest=min(before.oldest, oldest or before.oldest), reused=before.reused + reused)
    return spec.changed(judge_replies=replies)


def _grading(plan: Plan) -> dict[str, Any]:
    scorers: set[str] = set()
    checks: set[str] = set()
    for _, task in plan.tasks:
        scorers.add(plan.grader.basis(task).version)
        checks.update(applied.check.name for applied in plan.grader.checks_of(task))
    judge = plan.config.judge_model
    return {
        "scorers": sorted(scorers),
        "checks": sorted(checks),
        "profile": plan.grader.context.profile.model_dump(exclude_defaults=True),
        "semantic_similarity": plan.config.semantic_similarity,
        "judge": _describe(judge, plan.judge) if judge else None,
        "rubrics": {name: rubric.version for name, rubric in plan.grader.rubrics.items()} if judge else {},
    }


def _describe_system(system: System, plan: Plan) -> SystemSpec:
    described = _describe(system.model, plan.callers.get(system.model.name))
    described = described.changed(name=system.name, corpus=plan.searches.describe(system.model))
    if system.prompt:
        return described.changed(base_model=system.model.name, prompt=system.prompt.name)
    return described


def _describe(model: ModelConfig, caller: Caller | None) -> SystemSpec:
    price = caller.price if caller else model.price
    return SystemSpec(
        name=model.name,
        provider=model.provider,
        model=model.model,
        scripted=model.is_scripted,
        price=price.model_dump() if price else None,
    )
