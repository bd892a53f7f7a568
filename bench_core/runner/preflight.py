"""Before a run: what it will take, what it can show, and whether anything is already wrong. Nothing is stored."""

import asyncio
import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench_core.analysis.power import smallest_detectable_difference
from bench_core.analysis.wording import counted, listed
from bench_core.config.run import RunConfig
from bench_core.runner.jobs import Job, calls_for
from bench_core.runner.plan import Plan, plan_run, repeats_of
from bench_core.schema import Prompt, Response, Task, digest, shown_name
from bench_core.scoring.capabilities import capability
from bench_core.scoring.self_test import Probe, self_test
from bench_core.store.database import Store
from bench_core.targets.base import CallError
from bench_core.targets.caller import Caller
from bench_core.targets.episode import run_episode
from bench_core.text import excerpt, tokens

SELF_TEST_TASKS = 2000
_GREETING = Prompt([{"role": "user", "content": "Reply with the word OK."}], inputs={"question": "Reply with OK."})
_SHORTEST_GIVEAWAY = 4


@dataclass
class Connection:
    name: str
    ok: bool
    message: str
    calls: int = 0
    cost: float | None = None
    seconds: float | None = None
    """Of calls, were they made one after another."""


@dataclass
class Preflight:
    tasks: int
    calls: int
    """To be made. An agent's episode counts as one."""
    reused: int
    cost: float | None
    """Of the systems, scaled from one real call to each; None if any price is unknown."""
    seconds: float | None
    detectable: float | None
    """The smallest gap in pass rate between two models that this many independent tasks would reveal."""
    connections: list[Connection]
    probes: list[Probe]
    warnings: list[str]

    @property
    def ready(self) -> bool:
        return all(connection.ok for connection in self.connections)

    def checks(self) -> list[tuple[bool, str]]:
        """Each connection and each probe of the grader: whether it went well, and a line about it."""
        lines = [(each.ok, f"{each.name}: {each.message}") for each in self.connections]
        return lines + [
            (not p.missed, f"{p.name}: {p.tried - len(p.missed):,} of {p.tried:,} tasks") for p in self.probes
        ]

    def sentences(self) -> list[str]:
        reuse = f", and reuse {self.reused:,} made before" if self.reused else ""
        cost = (
            "The cost is unknown."
            if self.cost is None
            else f"It should cost about ${self.cost:,.{2 if self.cost >= 0.1 else 4}f}."
        )
        time = "" if self.seconds is None else f" It should take about {_duration(self.seconds)}."
        power = "No gap between two models could be told from chance with so few tasks."
        if self.detectable is not None:
            power = f"It can detect a gap of about {self.detectable * 100:.0f} points between two models."
        return [
            f"{counted(self.tasks, 'task')}: it will make {counted(self.calls, 'call')}{reuse}.",
            cost + time,
            power,
        ]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(1, round(seconds)), "second")
    return counted(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def preflight(store: Store, config: RunConfig) -> Preflight:
    """Makes one real call to each system and to the judge."""
    plan = plan_run(config.model_copy(update={"max_attempts": 1}), store.workspace)
    tasks = [task for _, task in plan.tasks]
    with ThreadPoolExecutor(1) as thread:  # The caller may be running an event loop of its own.
        connections = thread.submit(asyncio.run, _connect_all(store, plan)).result()
    systems = connections[: len(plan.callers)]
    calls = sum(system.calls for system in systems)
    costs, times = [system.cost for system in systems], [system.seconds for system in systems]
    probes = self_test(plan.grader, random.Random(config.seed).sample(tasks, min(len(tasks), SELF_TEST_TASKS)))
    return Preflight(
        tasks=len(tasks),
        calls=calls,
        reused=plan.calls - calls,
        cost=None if None in costs else sum(filter(None, costs)),
        seconds=None if None in times else sum(filter(None, times)) / max(1, min(config.concurrency, calls)),
        detectable=smallest_detectable_difference(len({str(t.metadata.get("cluster", t.task_id)) for t in tasks})),
        connections=connections,
        probes=probes,
        warnings=_warnings(plan, tasks, probes),
    )


async def _connect_all(store: Store, plan: Plan) -> list[Connection]:
    checks = [_try_system(store, plan, caller) for caller in plan.callers.values()]
    if plan.judge:
        checks.append(_try_judge(plan.judge))
    return list(await asyncio.gather(*checks))


async def _try_system(store: Store, plan: Plan, caller: Caller) -> Connection:
    name = caller.config.name
    jobs = [Job(name, task, missing=tuple(range(repeats_of(task, plan.config)))) for _, task in plan.tasks]
    lengths = [len(call.prompt.text) for call in calls_for(store, "", plan, jobs) if call.earlier is None]
    typical = sorted((job.task for job in jobs), key=lambda task: len(task.input_text))[len(jobs) // 2]
    prompt = capability(typical.capability).prompt(typical)
    connection, reply = await try_connection(caller, prompt)
    connection.calls = len(lengths)
    if reply is not None:
        connection.seconds = len(lengths) * (reply.latency_ms or 0) / 1000
        connection.cost = 0 if caller.config.provider == "mock" else _scaled_cost(caller, reply, prompt, lengths)
    return connection


def _scaled_cost(caller: Caller, reply: Response, prompt: Prompt, lengths: Sequence[int]) -> float | None:
    """Input grows with each prompt's length; the output is taken to be like the one seen."""
    if caller.price is None or reply.input_tokens is None or reply.output_tokens is None:
        return None if reply.cost is None else reply.cost * len(lengths)
    input_tokens = reply.input_tokens * sum(lengths) / max(1, len(prompt.text))
    return (input_tokens * caller.price.input + reply.output_tokens * len(lengths) * caller.price.output) / 1e6


async def _try_judge(caller: Caller) -> Connection:
    connection, _ = await try_connection(caller, _GREETING)
    connection.name += " (judge)"
    return connection


async def try_connection(caller: Caller, prompt: Prompt = _GREETING) -> tuple[Connection, Response | None]:
    """One real request, after which the caller is closed."""
    name = shown_name(caller.config.name, caller.config.is_scripted)
    try:
        reply = await (caller.ask(prompt, 0) if prompt.environment is None else run_episode(caller.ask, prompt, 0))
    except CallError as error:
        return Connection(name, False, str(error)), None
    finally:
        await caller.target.close()
    return Connection(name, True, f"answered in {reply.latency_ms or 0:,.0f} ms"), reply


def _warnings(plan: Plan, tasks: Sequence[Task], probes: Sequence[Probe]) -> list[str]:
    originals = [task for task in tasks if "variant" not in task.metadata]
    prompts = (capability(task.capability).prompt(task) for task in originals)
    asked = [digest([prompt.text.casefold().split(), prompt.tools, prompt.environment]) for prompt in prompts]
    seen = Counter(asked)
    found = {
        "The same question is asked more than once, which makes the intervals too narrow,": [
            task.task_id for task, prompt in zip(originals, asked, strict=True) if seen[prompt] > 1
        ],
        "The question gives its answer away": [task.task_id for task in originals if _gives_away(task)],
    }
    found |= {f"The check “{probe.name}” does not hold": probe.missed for probe in probes}
    # By its words too: a spreadsheet without an id column has nothing else to search for.
    named = {task.task_id: f"“{excerpt(task.input_text, 60)}” ({task.task_id})" for task in tasks}
    warnings = [
        f"{problem} in {counted(len(ids), 'task')}: {listed([named[id_] for id_ in ids])}."
        for problem, ids in found.items()
        if ids
    ]
    if plan.judge:
        warnings.append("The judge's calls are not in the estimate. `max_cost` does count them.")
    return warnings


def _gives_away(task: Task) -> bool:
    """A question that offers alternatives has to name the right one, so it is not counted."""
    if task.capability != "answer_accuracy" or task.metadata.get("choices") or not task.expected_output:
        return False
    question, answer = tokens(task.input_text), " ".join(tokens(task.expected_output))
    return "or" not in question and len(answer) >= _SHORTEST_GIVEAWAY and f" {answer} " in f" {' '.join(question)} "
