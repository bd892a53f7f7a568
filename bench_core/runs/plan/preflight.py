"""Before a run: what it will take, what it can show, and whether anything is already wrong. Nothing is stored."""

import asyncio
import random
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import accumulate
from uuid import uuid4

from bench_core.analysis.wording import counted, listed
from bench_core.checks.preflight.self_test import Probe, comparisons, self_test
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.language.folding import tokens
from bench_core.prompts.composer import Composer
from bench_core.prompts.variables import variable_marks
from bench_core.runs.execute.budget import Halt
from bench_core.runs.execute.pending import Assignment, calls_for
from bench_core.runs.plan.customer_estimate import Rehearsal, rehearse
from bench_core.runs.plan.judge_estimate import try_judging
from bench_core.runs.plan.plan import Plan, plan_run, repeats_of
from bench_core.runs.retrieval.fitness import estimate_notes
from bench_core.schema import METHODS, Message, Prompt, Response, Task, chat_text, digest, shown_name
from bench_core.stats.power import smallest_detectable_difference
from bench_core.store.database import Store
from bench_core.targets.base import CallError
from bench_core.targets.caller import Caller
from bench_core.targets.conversation import OutsideFault, answer
from bench_core.text import excerpt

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
    """How long the calls would take, if they were made one after another."""
    attempts: int = 0
    """A conversation is one attempt, and a call for each turn."""
    rehearsal: Rehearsal | None = None


@dataclass
class Sample:
    """Exactly what these systems are sent for one task."""

    systems: list[str]
    task_id: str
    messages: list[Message]
    later_turns: list[Message]
    """Each follows the system's reply to the one before."""

    @property
    def title(self) -> str:
        return f"Sent to {listed(self.systems)} for task {self.task_id}"

    @property
    def text(self) -> str:
        reply = {"role": "assistant", "content": "(its own reply)"}
        return chat_text([*self.messages, *(message for turn in self.later_turns for message in (reply, turn))])


@dataclass
class Preflight:
    tasks: int
    calls: int
    """The number of calls to be made. An agent's episode counts as one."""
    reused: int
    cost: float | None
    """The cost of the systems and the judge, scaled from real calls to each. It leaves out those with no price."""
    seconds: float | None
    detectable: float | None
    """The smallest gap in pass rate between two models that this many independent tasks would reveal."""
    connections: list[Connection]
    probes: list[Probe]
    warnings: list[str]
    samples: list[Sample]
    comparisons: dict[str, int] = field(default_factory=dict)
    """How many tasks `default` compares in each of the `schema.METHODS`."""
    judge_calls: int = 0
    customer_calls: int = 0
    may_stop_early: bool = False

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
        if self.cost is not None and (unpriced := [each.name for each in self.connections if each.cost is None]):
            cost += f" That leaves out {listed(unpriced)}, whose price is unknown."
        time = "" if self.seconds is None else f" It should take about {_duration(self.seconds)}."
        power = "No gap between two models could be told from chance with so few tasks."
        if self.detectable is not None:
            power = f"It can detect a gap of about {self.detectable * 100:.0f} points between two models."
        ways = [f"as {METHODS[kind]} ({counted(count, 'task')})" for kind, count in self.comparisons.items()]
        return [
            f"{counted(self.tasks, 'task')}: it will make {counted(self.calls, 'call')}{reuse}.",
            *([f"The judge will get about {self.judge_calls:,} more."] if self.judge_calls else []),
            *([f"The simulated customer will get about {self.customer_calls:,} more."] if self.customer_calls else []),
            cost + time,
            *(["That is the most: it stops as soon as its question is answered."] if self.may_stop_early else []),
            power,
            *([f"Answers are compared {', '.join(ways)}."] if ways else []),
        ]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(1, round(seconds)), "second")
    return counted(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def preflight(store: Store, config: RunConfig, tries: Sequence[str] = ()) -> Preflight:
    """Estimate what the run will take, and look for problems.

    This makes one real call to each model, or has one conversation with it, and has the judge grade one answer.
    """
    plan = replace(plan_run(config.model_copy(update={"max_attempts": 1}), store.workspace), tries=tries)
    tasks = [task for _, task in plan.tasks]
    plan.searches.search_by_keywords(tasks)
    with ThreadPoolExecutor(1) as thread:  # The caller may be running an event loop of its own.
        connections = thread.submit(asyncio.run, _connect_all(store, plan)).result()
    systems = connections[: len(plan.callers)]
    calls = sum(system.calls for system in systems)
    judge_calls = sum(each.calls for each in connections[len(systems) :])
    rehearsals = [system.rehearsal for system in systems if system.rehearsal]
    customers = [_customer_connection(plan.customer, rehearsals)] if plan.customer and rehearsals else []
    connections += customers
    spoilt = list(dict.fromkeys(each.warning for each in rehearsals if each.warning))
    costs, times = [each.cost for each in connections], [each.seconds for each in systems]
    probes = _probes(plan)
    return Preflight(
        tasks=len(tasks),
        calls=calls,
        reused=plan.calls - sum(system.attempts for system in systems),
        cost=None if None in costs and not any(costs) else sum(filter(None, costs)),
        seconds=None if None in times else sum(filter(None, times)) / max(1, min(config.concurrency, calls)),
        detectable=smallest_detectable_difference(
            len({t.settings.cluster or t.task_id for t in tasks}), sequential=bool(config.stop_when)
        ),
        connections=connections,
        probes=probes,
        warnings=[*plan.warnings, *estimate_notes(plan.searches), *spoilt, *_warnings(plan, tasks, probes)],
        samples=_samples(plan),
        judge_calls=judge_calls,
        customer_calls=sum(each.calls for each in customers),
        comparisons=comparisons(plan.grader, tasks),
        may_stop_early=bool(config.stop_when),
    )


class UnseenWarnings(InputError):
    """A run was held back, as whoever started it has not been shown all of its warnings."""

    def __init__(self, warnings: list[str]) -> None:
        super().__init__(" ".join(warnings))
        self.warnings = warnings


def with_seen_warnings(plan: Plan, seen: Collection[str]) -> Plan:
    """Return the plan with the pre-flight's warnings, or raise UnseenWarnings if one is new. No call is made."""
    warnings = [*plan.warnings, *_warnings(plan, [task for _, task in plan.tasks], _probes(plan))]
    if not set(warnings) <= set(seen):
        raise UnseenWarnings(warnings)
    return replace(plan, warnings=warnings)


def _probes(plan: Plan) -> list[Probe]:
    tasks = [task for _, task in plan.tasks]
    return self_test(plan.grader, random.Random(plan.config.seed).sample(tasks, min(len(tasks), SELF_TEST_TASKS)))


async def _connect_all(store: Store, plan: Plan) -> list[Connection]:
    tried = await asyncio.gather(*(_try_model(store, plan, caller) for caller in plan.callers.values()))
    if plan.customer:
        await plan.customer.target.close()
    reply = next((reply for _, reply in tried if reply), Response(text="OK"))
    return [connection for connection, _ in tried] + ([await _try_judge(plan, plan.judge, reply)] if plan.judge else [])


async def _try_model(store: Store, plan: Plan, caller: Caller) -> tuple[Connection, Response | None]:
    """Estimate a model's part of the run. How long a customer will talk is known only from a whole conversation."""
    if plan.customer is None:
        return await _try_one_call(store, plan, caller)
    name = shown_name(caller.config.name, caller.config.is_scripted)
    try:
        rehearsal = await rehearse(plan, caller)
    except (CallError, Halt) as error:
        await caller.target.close()
        return Connection(
            f"{name}'s conversation" if isinstance(error, OutsideFault) else name, False, str(error)
        ), None
    if others := [(dataset, task) for dataset, task in plan.tasks if not task.customer]:
        connection, reply = await _try_one_call(store, replace(plan, tasks=others), caller)
    else:
        await caller.target.close()
        said = f"made {counted(len(rehearsal.replies), 'call')} in a trial conversation"
        connection, reply = Connection(name, True, said, cost=0, seconds=0), next(reversed(rehearsal.replies), None)
    connection.rehearsal = rehearsal
    connection.calls += rehearsal.calls
    connection.attempts += rehearsal.conversations
    if connection.seconds is not None:
        connection.seconds += rehearsal.seconds
    if connection.cost is not None and caller.config.provider != "mock":
        connection.cost = None if rehearsal.cost is None else connection.cost + rehearsal.cost
    return connection, reply


def _customer_connection(caller: Caller, rehearsals: Sequence[Rehearsal]) -> Connection:
    name = f"{shown_name(caller.config.name, caller.config.is_scripted)} (customer)"
    calls = sum(each.conversations * each.customer.calls for each in rehearsals)
    cost: float | None = sum(each.conversations * (each.customer.cost or 0) for each in rehearsals)
    if caller.config.provider != "mock" and any(each.customer.cost is None for each in rehearsals):
        cost = None
    turns = sum(each.customer.calls for each in rehearsals)
    return Connection(name, True, f"took {counted(turns, 'turn')}", calls, cost)


async def _try_one_call(store: Store, plan: Plan, caller: Caller) -> tuple[Connection, Response | None]:
    """Make one real call to the model, however many prompts it has, and scale its time and cost to the whole run."""
    own = [system for system in plan.config.systems if system.model.name == caller.config.name]
    repeats = [(task, tuple(range(repeats_of(task, plan.config)))) for _, task in plan.tasks]
    work = [Assignment(system.name, task, missing=missing) for system in own for task, missing in repeats]
    prompts = [call.prompt for call in calls_for(store, "", plan, caller.config.name, work) if call.earlier is None]
    # A conversation's earlier turns are sent again with each later one.
    lengths = [length for each in prompts for length in accumulate(len(turn.text) for turn in (each, *each.later))]
    prompt = replace(plan.composer(own[0]).prompt(_typical(plan), session=uuid4().hex), later=[])
    connection, reply = await try_connection(caller, prompt)
    connection.calls, connection.attempts = len(lengths), len(prompts)
    if reply is not None:
        connection.seconds = len(lengths) * (reply.latency_ms or 0) / 1000
        connection.cost = 0 if caller.config.provider == "mock" else _scaled_cost(caller, reply, prompt, lengths)
    return connection, reply


def _typical(plan: Plan) -> Task:
    return sorted((task for _, task in plan.tasks), key=lambda task: len(task.input_text))[len(plan.tasks) // 2]


def _samples(plan: Plan) -> list[Sample]:
    """Return what each system is sent for a typical task. Systems that are sent the same messages share a sample."""
    task, samples = _typical(plan), dict[str, Sample]()
    for system in plan.config.systems:
        prompt = plan.composer(system).prompt(task)
        sample = Sample([], task.task_id, prompt.chat, [turn.messages[0] for turn in prompt.later])
        samples.setdefault(digest([sample.messages, sample.later_turns]), sample).systems.append(system.name)
    return list(samples.values())


def _scaled_cost(caller: Caller, reply: Response, prompt: Prompt, lengths: Sequence[int]) -> float | None:
    """Estimate the cost of calls with prompts of these lengths, from one real reply.

    Input tokens are scaled by each prompt's length, and every output is taken to be as long as the one seen.
    """
    if caller.price is None or reply.input_tokens is None or reply.output_tokens is None:
        return None if reply.cost is None else reply.cost * len(lengths)
    input_tokens = reply.input_tokens * sum(lengths) / max(1, len(prompt.text))
    return (input_tokens * caller.price.input + reply.output_tokens * len(lengths) * caller.price.output) / 1e6


async def _try_judge(plan: Plan, caller: Caller, answer: Response) -> Connection:
    name = f"{shown_name(caller.config.name, caller.config.is_scripted)} (judge)"
    try:
        work = await try_judging(plan, [task for _, task in plan.tasks], answer)
    except (CallError, Halt) as error:
        return Connection(name, False, str(error))
    finally:
        await caller.target.close()
    cost = 0 if caller.config.provider == "mock" else work.cost
    return Connection(name, True, f"answered in {work.latency_ms:,.0f} ms", work.calls, cost)


async def try_connection(caller: Caller, prompt: Prompt = _GREETING) -> tuple[Connection, Response | None]:
    """Make one real request and close the caller. Return how it went, and the reply if there was one."""
    name = shown_name(caller.config.name, caller.config.is_scripted)
    try:
        reply = await answer(caller.ask, prompt, 0)
    except (CallError, Halt) as error:
        problem = caller.with_address(error) if isinstance(error, CallError) else str(error)
        return Connection(name, False, problem), None
    finally:
        await caller.target.close()
    return Connection(name, True, f"answered in {reply.latency_ms or 0:,.0f} ms"), reply


def _warnings(plan: Plan, tasks: Sequence[Task], probes: Sequence[Probe]) -> list[str]:
    originals = [task for task in tasks if not task.variant]
    # A plain composer, as a corpus has not been searched yet. Its passages would follow from the question anyway.
    composer, names = Composer(plan.config.systems[0], plan.wording), plan.wording.variables
    asked = [_what_is_asked(composer.prompt(task), variable_marks(task, names)) for task in originals]
    asked = [digest([prompt, task.customer]) for prompt, task in zip(asked, originals, strict=True)]
    seen = Counter(asked)
    found = {
        "The same question is asked more than once, and counts as one piece of evidence,": [
            task.task_id for task, prompt in zip(originals, asked, strict=True) if seen[prompt] > 1
        ],
        "The question gives its answer away": [task.task_id for task in originals if _gives_away(task)],
    }
    found |= {f"The check “{probe.name}” does not hold": probe.missed for probe in probes}
    # The task is named by its words too: a spreadsheet without an id column has nothing else to search for.
    named = {task.task_id: f"“{excerpt(task.input_text, 60)}” ({task.task_id})" for task in tasks}
    return [
        f"{problem} in {counted(len(ids), 'task')}: {listed([named[id_] for id_ in ids])}."
        for problem, ids in found.items()
        if ids
    ]


def _what_is_asked(prompt: Prompt, variables: dict[str, str]) -> str:
    texts = [turn.text.casefold().split() for turn in (prompt, *prompt.later)]
    parts = [message["content"] for message in prompt.messages if isinstance(message.get("content"), list)]
    return digest([texts, parts, prompt.tools, prompt.environment, variables])


def _gives_away(task: Task) -> bool:
    """Tell whether the question contains its own expected answer.

    A question that offers alternatives has to name the right one, so it is not counted.
    """
    if not task.has("short_answer") or task.settings.choices or not task.expected_output:
        return False
    question, wanted = tokens(task.input_text), " ".join(tokens(task.expected_output))
    return "or" not in question and len(wanted) >= _SHORTEST_GIVEAWAY and f" {wanted} " in f" {' '.join(question)} "
