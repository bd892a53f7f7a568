"""Decide what a run will do, and refuse it before any call if something is wrong."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from bench_core import __version__
from bench_core.config.environment import Redactor, is_local
from bench_core.config.models import ModelConfig
from bench_core.config.run import MAX_REPEATS, RunConfig
from bench_core.environments.registry import register_environments
from bench_core.errors import InputError, notices
from bench_core.runner.cluster.coordinator import Cluster, RemoteTarget
from bench_core.runner.graders import build_grader
from bench_core.schema import Task, digest
from bench_core.scoring.capabilities import capability
from bench_core.scoring.grader import Grader
from bench_core.store.tables import Run
from bench_core.targets.caller import Caller, Timed
from bench_core.targets.factory import build_target, is_language_model
from bench_core.targets.prices import price_of
from bench_core.tasks import load_dataset, sample_tasks
from bench_core.tasks.cases import select_cases

Tasks = Sequence[tuple[str, Task]]
"""Each task with the name of its dataset."""

_PACKAGES = ("aiohttp", "evaluate", "jsonschema", "litellm", "pandas", "rapidfuzz", "regex", "sacrebleu", "sqlmodel")
# These change how a run proceeds, not what it finds, so a run can be resumed with other values.
_OPERATIONAL = {"notes", "concurrency", "max_attempts", "max_cost", "reuse", "dataset"}
_OPERATIONAL_FOR_A_MODEL = {"api_key_env", "timeout_s", "requests_per_minute", "tokens_per_minute"}


@dataclass
class Plan:
    """A checked run, ready to execute."""

    config: RunConfig
    tasks: Tasks
    grader: Grader
    callers: dict[str, Caller]
    """By model name. Empty when no system is to be called."""
    judge: Caller | None
    cluster: Cluster | None = None
    """Where calls are made and responses graded, if not in this process."""

    @property
    def calls(self) -> int:
        return len(self.config.models) * sum(repeats_of(task, self.config) for _, task in self.tasks)


def repeats_of(task: Task, config: RunConfig) -> int:
    """A governed case says how often it is asked; any other task leaves that to the config."""
    own = task.metadata.get("repeats") if task.capability == "governed_workflow" else None
    return min(int(own), MAX_REPEATS) if own else config.repeats


def plan_run(config: RunConfig, workspace: Path, cluster: Cluster | None = None) -> Plan:
    if not config.models:
        raise InputError("the config names no models. Add at least one under 'models:'.")
    return equip(config, choose_tasks(config, workspace), cluster=cluster)


def choose_tasks(config: RunConfig, workspace: Path) -> Tasks:
    if not config.dataset:
        raise InputError("the config names no dataset. Add 'dataset:' with a file, a folder or a registry key.")
    register_environments(config.environments)
    datasets = [load_dataset(source, workspace=workspace) for source in dict.fromkeys(config.dataset)]
    for data in datasets:
        for note in data.notes:
            notices.warning("%s: %s", data.name, note)
    if config.cases:
        kept = {id(task) for task in select_cases([task for data in datasets for task in data.tasks], config.cases)}
        datasets = [replace(data, tasks=[task for task in data.tasks if id(task) in kept]) for data in datasets]
    tasks = sample_tasks(datasets, config.sample_size, config.seed, config.sampling)
    if config.robustness:
        from bench_core.tasks.variants import with_variants

        source = {task.task_id: name for name, task in tasks}
        varied = with_variants([task for _, task in tasks], config.robustness, config.seed)
        tasks = [(source.get(task.task_id) or source[task.metadata["variant_of"]], task) for task in varied]
    return tasks


def equip(
    config: RunConfig, tasks: Tasks, *, systems: bool = True, judge: bool = True, cluster: Cluster | None = None
) -> Plan:
    """Build the grader and the callers. Leave out `systems` or `judge` when they will not be called."""
    register_environments(config.environments)
    _refuse_self_judging(config)
    grader = Grader(config, _embedded_elsewhere) if cluster else build_grader(config)
    for _, task in tasks:
        grader.check(task)
    callers = {model.name: build_caller(model, config, cluster) for model in config.models} if systems else {}
    judging = build_caller(config.judge_model, config, cluster) if judge and config.judge_model else None
    if cluster:
        cluster.prepare(config, [caller.config for caller in (*callers.values(), judging) if caller])
    return Plan(config, tasks, grader, callers, judging, cluster)


def _embedded_elsewhere(texts: list[str]) -> NoReturn:
    raise AssertionError("on a cluster, the workers compare texts, as they hold the embedding model's key")


def build_caller(model: ModelConfig, config: RunConfig, cluster: Cluster | None = None) -> Caller:
    price = price_of(model)
    if config.max_cost and price is None and is_language_model(model) and not is_local(model.api_base or ""):
        raise InputError(
            f"max_cost cannot be kept, as the price of '{model.name}' is not known. "
            "Give it 'price: {input: ..., output: ...}' in dollars per million tokens."
        )
    return Caller(
        model,
        RemoteTarget(cluster, model) if cluster else Timed(build_target(model), model.timeout_s),
        price=price,
        concurrency=config.concurrency,
        max_attempts=config.max_attempts,
        redact=Redactor(config.secret_variables),
    )


def _refuse_self_judging(config: RunConfig) -> None:
    judge = config.judge_model
    if judge is None or judge.provider == "mock" or config.allow_self_judging:
        return
    for model in config.models:
        if _same_model(model, judge):
            raise InputError(
                f"the judge and '{model.name}' are the same model, and models favour their own answers. "
                "Choose another judge, or set 'allow_self_judging: true'."
            )


def _same_model(first: ModelConfig, second: ModelConfig) -> bool:
    names = {model.model.lower().rpartition("/")[2].removesuffix(":latest") for model in (first, second)}
    # A server of one's own answers to any name, so two of them may well hold different models.
    own_servers = all(is_local(model.api_base or "") for model in (first, second))
    apart = first.api_base != second.api_base and (own_servers or not first.model)
    return len(names) == 1 and not apart


def new_run(plan: Plan, kind: str, total: int) -> Run:
    """The row that freezes this plan."""
    config = plan.config
    datasets: dict[str, list[str]] = {}
    for name, task in plan.tasks:
        datasets.setdefault(name, []).append(task.fingerprint())
    callers = {caller.config.name: caller for caller in plan.callers.values()}
    provenance = {
        "datasets": [{"name": name, "tasks": len(hashes), "hash": digest(hashes)} for name, hashes in datasets.items()],
        "models": [_describe(model, callers.get(model.name)) for model in config.models],
        "packages": {"capbench": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        **scoring_provenance(plan),
    }
    run_id = config.run_id or f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    return Run(
        run_id=run_id,
        requested_id=run_id,
        kind=kind,
        config=config.model_dump(mode="json"),
        provenance=provenance,
        settings_hash=settings_hash(config, provenance),
        total=total,
    )


def scoring_provenance(plan: Plan) -> dict[str, Any]:
    used = sorted({task.capability for _, task in plan.tasks})
    judge = plan.config.judge_model
    return {
        "prompts": {name: capability(name).prompt_version for name in used},
        "scorers": sorted({plan.grader.version(task) for _, task in plan.tasks}),
        "semantic_similarity": plan.config.semantic_similarity,
        "judge": judge and _describe(judge, plan.judge),
        "rubrics": {name: rubric.version for name, rubric in plan.grader.rubrics.items()} if judge else {},
    }


def _describe(model: ModelConfig, caller: Caller | None) -> dict[str, Any]:
    price = caller.price if caller else model.price
    return {
        "name": model.name,
        "provider": model.provider,
        "model": model.model,
        "scripted": model.is_scripted,
        "price": price and price.model_dump(),
    }


def settings_hash(config: RunConfig, provenance: dict[str, Any]) -> str:
    """Equal for two runs that would find the same thing: same tasks, prompts, systems and grading."""
    settings = config.model_dump(mode="json", exclude=_OPERATIONAL)
    for model in (*settings["models"], settings["judge_model"] or {}):
        for name in _OPERATIONAL_FOR_A_MODEL:
            model.pop(name, None)
    return digest([settings, provenance["datasets"], provenance["prompts"]])
