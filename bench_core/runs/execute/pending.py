"""What is left to do in a run, worked out from the store alone. Starting, resuming and rescoring all begin here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest

from bench_core.config.run import System
from bench_core.config.sending import sender_of
from bench_core.runs.plan.plan import Plan, repeats_of
from bench_core.schema import Prompt, Response, Task, digest
from bench_core.schema.results import Basis
from bench_core.store.bulk import batches
from bench_core.store.database import Store
from bench_core.store.responses import Answer, Stored, load_answers, stored_responses
from bench_core.store.results import grading_bases
from bench_core.store.reuse import Earlier, earlier_responses
from bench_core.store.turns import finished_turns
from bench_core.targets.factory import is_reusable, request_key

_LOOK_AHEAD = 200
_CALLS_IN_A_ROW = 50


@dataclass(slots=True)
class Assignment:
    """One system on one task. Its repeats are graded together, once all of them are in."""

    model_name: str
    task: Task
    stored: tuple[int, ...] = ()
    """The ids of the responses that it already has."""
    missing: tuple[int, ...] = ()
    """The repeats still to be asked."""
    tried_before: bool = False
    grading_failed: bool = False
    wasted: dict[int, float] = field(default_factory=dict)
    """What was paid for calls that failed, by repeat. The answer that takes their place carries that cost."""


@dataclass(slots=True)
class OpenAssignment:
    """An assignment in progress, with its responses in memory."""

    assignment: Assignment
    answers: list[Answer] = field(default_factory=list)

    @property
    def is_answered(self) -> bool:
        return len(self.answers) == len(self.assignment.stored) + len(self.assignment.missing)


@dataclass(slots=True)
class Call:
    owner: OpenAssignment
    repeat: int
    prompt: Prompt
    key: str | None
    """A fingerprint that is equal for identical calls. It is None for a call whose answer may never be reused."""
    finished_turns: list[Response]
    customer_turn: Callable[[str, int], Prompt]
    """The function that words a simulated customer's turn for this system."""
    earlier: Earlier | None = None
    """The reply to an identical call in another run."""


def pending_work(store: Store, run_id: str, plan: Plan, *, regrade: bool = False) -> list[Assignment]:
    """Return the assignments that lack a response, or a result on today's basis. With `regrade`, every stored one."""
    responses, bases = stored_responses(store, run_id), grading_bases(store, run_id)
    work, systems = [], plan.config.systems
    for _, task in plan.tasks:
        repeats = range(repeats_of(task, plan.config))
        for system in systems:
            have = responses.pop((system.name, task.task_id), {})
            assignment = _assignment(system.name, task, repeats if system.model.name in plan.callers else (), have)
            assignment.grading_failed = any(id_ in bases and bases[id_] is None for id_ in assignment.stored)
            if assignment.missing or (assignment.stored and (regrade or not _is_graded(assignment, plan, bases))):
                work.append(assignment)
    # Calls that failed before come last, so that a block of hopeless ones cannot stop a model short of the rest.
    return sorted(work, key=lambda assignment: assignment.tried_before)


def _assignment(model_name: str, task: Task, to_ask: Sequence[int], have: Mapping[int, Stored]) -> Assignment:
    missing = tuple(repeat for repeat in to_ask if repeat not in have or have[repeat].failed)
    return Assignment(
        model_name,
        task,
        stored=tuple(row.id for repeat, row in have.items() if repeat not in missing),
        missing=missing,
        tried_before=any(row.failed for row in have.values()),
        wasted={repeat: row.cost for repeat, row in have.items() if repeat in missing and row.cost},
    )


def _is_graded(assignment: Assignment, plan: Plan, bases: Mapping[int, Basis | None]) -> bool:
    stored = [bases.get(response_id) for response_id in assignment.stored]
    return all(basis is not None and plan.grader.basis(assignment.task).covers(basis) for basis in stored)


def opened(store: Store, work: Sequence[Assignment]) -> Iterator[list[OpenAssignment]]:
    """Load the assignments' responses a few at a time, so that memory does not grow with the run."""
    for batch in batches(work, _LOOK_AHEAD):
        answers = load_answers(store, [id_ for assignment in batch for id_ in assignment.stored])
        yield [OpenAssignment(assignment, [answers[id_] for id_ in assignment.stored]) for assignment in batch]


def calls_for(store: Store, run_id: str, plan: Plan, model: str, work: Sequence[Assignment]) -> Iterator[Call]:
    """Yield a model's calls under all of its prompts.

    The prompts take turns, so that a run which stops has results to pair. Each turn is many calls long, or a server
    would cache none of the prompts.
    """
    by_prompt = []
    for system in plan.config.systems:
        if system.model.name == model:
            own = [assignment for assignment in work if assignment.missing and assignment.model_name == system.name]
            by_prompt.append(batches(_calls(store, run_id, plan, system, own), _CALLS_IN_A_ROW))
    for turn in zip_longest(*by_prompt, fillvalue=()):
        yield from chain(*turn)


def _calls(store: Store, run_id: str, plan: Plan, system: System, work: Sequence[Assignment]) -> Iterator[Call]:
    composer, model = plan.composer(system), system.model
    sender = sender_of(model)
    for batch in opened(store, work):
        conversations = [each.assignment.task.task_id for each in batch if each.assignment.task.has_several_turns]
        turns = finished_turns(store, run_id, system.name, conversations) if conversations else {}
        calls = []
        for owner in batch:
            task = owner.assignment.task
            prompt = composer.prompt(task, session=f"{store.path}/{run_id}/{system.name}/{task.task_id}")
            customer_turn = partial(composer.customer_turn, task, prompt)
            for repeat in owner.assignment.missing:
                key = None
                if sender.environment and is_reusable(model, prompt) and not task.customer:
                    key = digest([request_key(model, prompt, repeat), sender])
                calls.append(Call(owner, repeat, prompt, key, turns.get((task.task_id, repeat), []), customer_turn))
        reusable = [call.key for call in calls if call.key and not call.finished_turns]
        earlier = earlier_responses(store, run_id, reusable, plan.reuse)
        for call in calls:
            call.earlier = earlier.get(call.key or "")
            yield call
