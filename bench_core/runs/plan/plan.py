"""Decide what a run will do, and refuse it before any call if something is wrong."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from bench_core.checks.context import DatasetProfile
from bench_core.checks.grader import Grader
from bench_core.checks.preflight.warnings import grading_warnings
from bench_core.checks.registry import with_names
from bench_core.config.environment import is_local
from bench_core.config.models import ModelConfig
from bench_core.config.run import MAX_REPEATS, RunConfig, System
from bench_core.config.sending import declare_keys
from bench_core.environments.registry import register_environments, server_listings
from bench_core.errors import InputError, notices
from bench_core.prompts.composer import Composer, Wording
from bench_core.prompts.retrieved import RetrievedComposer
from bench_core.runs.cluster.coordinator import Cluster, RemoteTarget
from bench_core.runs.execute.daily_budget import refuse_an_unknown_price, within_daily_budget
from bench_core.runs.execute.helpers import Helpers
from bench_core.runs.plan.customers import conversation_warnings, require_customer_model
from bench_core.runs.plan.graders import build_grader
from bench_core.runs.plan.model_warnings import model_warnings
from bench_core.runs.plan.prompts import choose_wording
from bench_core.runs.plan.stop_terms import stop_terms
from bench_core.runs.retrieval.fitness import retrieval_warnings
from bench_core.runs.retrieval.searches import Searches
from bench_core.schema import Task
from bench_core.schema.run_spec import ServerListing
from bench_core.store.reuse import Reuse
from bench_core.targets.caller import Caller, Timed
from bench_core.targets.factory import build_target, is_language_model
from bench_core.targets.prices import price_of
from bench_core.tasks import Dataset, load_dataset, sample_tasks
from bench_core.tasks.cases import select_cases
from bench_core.tasks.saved import without_checks

Tasks = Sequence[tuple[str, Task]]
"""Each task with the name of its dataset."""


@dataclass
class Plan:
    """A checked run, ready to execute."""

    config: RunConfig
    tasks: Tasks
    grader: Grader
    callers: dict[str, Caller]
    """The callers, by model name. It is empty when no system is to be called."""
    judge: Caller | None
    cluster: Cluster | None = None
    """Where calls are made and responses graded, if not in this process."""
    judge_problem: str = ""
    """Why the judge cannot be called, if the config has one and `judge` is None."""
    wording: Wording = field(default_factory=Wording)
    warnings: list[str] = field(default_factory=list)
    """Warnings of what will not be sent or checked, although it was written."""
    helpers: Helpers = field(default_factory=Helpers)
    stop_terms: dict[str, Any] = field(default_factory=dict)
    tries: Sequence[str] = ()
    """The ids of the Launch form's tries that led up to this run. Their answers are reused, whatever `reuse` says."""
    searches: Searches = field(default_factory=Searches)
    customer: Caller | None = None
    """The caller of the model that plays the customers, if any task has one and the systems are to be called."""

    @property
    def calls(self) -> int:
        """The number of answers that the run is to get. A conversation or an episode counts as one."""
        return len(self.config.systems) * sum(repeats_of(task, self.config) for _, task in self.tasks)

    @property
    def reuse(self) -> Reuse:
        return Reuse(self.config.reuse_days, None if self.config.reuse else self.tries)

    def composer(self, system: System) -> Composer:
        originals = {task.task_id: task for _, task in self.tasks} if self.wording.shots else None
        if system.model.corpus:
            return RetrievedComposer(system, self.wording, originals, self.searches.found[system.model.name])
        return Composer(system, self.wording, originals)


def repeats_of(task: Task, config: RunConfig) -> int:
    """Return how many times the task is asked. A governed case says so itself; any other leaves it to the config."""
    return min(task.settings.repeats or config.repeats, MAX_REPEATS)


def plan_run(config: RunConfig, workspace: Path, cluster: Cluster | None = None) -> Plan:
    if not config.models:
        raise InputError("the config names no models. Add at least one under 'models:'.")
    if config.redact and config.redact.enabled:
        raise InputError(
            "a run sends its tasks as they are written, so `redact` does not apply. It is for `grade` and monitors."
        )
    datasets = load_datasets(config, workspace)
    tasks = _choose_tasks(config, datasets)
    asked = [task for _, task in tasks]
    wording, warnings = choose_wording(config, datasets, asked, workspace, elsewhere=cluster is not None)
    everything = [task for data in datasets for task in data.tasks]
    servers = server_listings(config.environments)
    plan = build_plan(config, tasks, lambda grader: grader.profile(everything), cluster=cluster, servers=servers)
    warnings += conversation_warnings(config, asked, plan.grader, wording.variables)
    terms, about_stopping = stop_terms(config, asked, plan.grader, workspace)
    warnings += retrieval_warnings(config, plan.searches, asked)
    return replace(
        plan,
        stop_terms=terms,
        wording=wording,
        warnings=[*warnings, *grading_warnings(plan.grader, asked), *model_warnings(config), *about_stopping],
    )


def load_datasets(config: RunConfig, workspace: Path) -> list[Dataset]:
    if not config.dataset:
        raise InputError("the config names no dataset. Add 'dataset:' with a file, a folder or a registry key.")
    register_environments(config.environments)
    datasets = [
        load_dataset(
            source,
            workspace=workspace,
            columns=config.columns,
            run_has_checks=bool(config.checks),
            options=config.options_for(source),
        )
        for source in dict.fromkeys(config.dataset)
    ]
    own_checks = {check["name"] for check in with_names(config.checks)}
    datasets = [without_checks(data, own_checks) for data in datasets]
    for data in datasets:
        for note in data.notes:
            notices.warning("%s: %s", data.name, note)
    if not config.cases:
        return datasets
    kept = {id(task) for task in select_cases([task for data in datasets for task in data.tasks], config.cases)}
    return [replace(data, tasks=[task for task in data.tasks if id(task) in kept]) for data in datasets]


def _choose_tasks(config: RunConfig, datasets: Sequence[Dataset]) -> Tasks:
    def sample(among: Sequence[Dataset], size: int | None) -> Tasks:
        return sample_tasks(among, size, config.seed, config.sampling)

    sizes = (config.options_for(source).sample_size for source in dict.fromkeys(config.dataset))
    own = [
        replace(data, tasks=[task for _, task in sample([data], size)])
        for data, size in zip(datasets, sizes, strict=True)
    ]
    tasks = sample(own, config.sample_size)
    if not config.robustness:
        return tasks
    source = {task.task_id: name for name, task in tasks}
    varied = with_robustness(config, [task for _, task in tasks])
    return [(source.get(task.task_id) or source[task.task_id.rpartition("~")[0]], task) for task in varied]


def with_robustness(config: RunConfig, tasks: list[Task]) -> Sequence[Task]:
    from bench_core.tasks.variants import with_variants

    return with_variants(tasks, config.robustness, config.seed) if config.robustness else tasks


def build_plan(
    config: RunConfig,
    tasks: Tasks,
    profile: Callable[[Grader], DatasetProfile],
    *,
    systems: bool = True,
    judge_is_optional: bool = False,
    cluster: Cluster | None = None,
    servers: Mapping[str, ServerListing] | None = None,
) -> Plan:
    """Build the grader and the callers. Turn `systems` off when they will not be called.

    Where the judge's stored replies may be enough, `judge_is_optional` lets the work begin without its key.
    `servers` has the tools of the MCP servers that need not be asked for them again.
    """
    register_environments(config.environments, servers)
    declare_keys(config.every_model)
    _refuse_self_judging(config)
    if config.judge_model and config.judge_model.corpus:
        raise InputError(f"the judge '{config.judge_model.name}' has a corpus, but a judge searches none. Remove it.")
    grader = Grader(config, _embedded_elsewhere) if cluster else build_grader(config)
    grader.adopt(profile(grader))
    grader.check([task for _, task in tasks])
    callers = {model.name: build_caller(model, config, cluster) for model in config.models} if systems else {}
    customer_model = require_customer_model(config, [task for _, task in tasks]) if systems else None
    customer = build_caller(customer_model, config, cluster) if customer_model else None
    judging, judge_problem = None, ""
    try:
        if config.judge_model:
            judging = build_caller(config.judge_model, config, cluster)
    except InputError as error:
        if not judge_is_optional:
            raise
        judge_problem = str(error)
    if cluster:
        models = [caller.config for caller in (*callers.values(), judging, customer) if caller]
        cluster.prepare(config, grader.context.profile, models)
    searches = Searches(config if systems else None)
    return Plan(config, tasks, grader, callers, judging, cluster, judge_problem, searches=searches, customer=customer)


def _embedded_elsewhere(texts: list[str]) -> NoReturn:
    raise AssertionError("on a cluster, the workers compare texts, as they hold the embedding model's key")


def build_caller(model: ModelConfig, config: RunConfig, cluster: Cluster | None = None) -> Caller:
    price = price_of(model)
    if price is None and is_language_model(model) and not is_local(model.api_base or ""):
        refuse_an_unknown_price(model, config)
    target = RemoteTarget(cluster, model) if cluster else Timed(build_target(model), model.timeout_s)
    return Caller(
        model,
        within_daily_budget(target, model, price),
        price=price,
        # The entailment model reads one request at a time, and those that waited for it would time out.
        concurrency=1 if model.provider == "entailment" else config.concurrency,
        max_attempts=config.max_attempts,
    )


def _refuse_self_judging(config: RunConfig) -> None:
    judge = config.judge_model
    if judge is None or judge.provider == "mock" or config.allow_self_judging:
        return
    for model in config.models:
        if is_same_model(model, judge):
            raise InputError(
                f"the judge and '{model.name}' are the same model, and models favour their own answers. "
                "Choose another judge, or set 'allow_self_judging: true'."
            )


def is_same_model(first: ModelConfig, second: ModelConfig) -> bool:
    names = {model.model.lower().rpartition("/")[2].removesuffix(":latest") for model in (first, second)}
    # A server of one's own answers to any name, so two of them may well hold different models.
    own_servers = all(is_local(model.api_base or "") for model in (first, second))
    apart = first.api_base != second.api_base and (own_servers or not first.model)
    return len(names) == 1 and not apart
