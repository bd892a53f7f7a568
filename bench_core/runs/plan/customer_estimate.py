"""What a run's conversations with a simulated customer will take, scaled from one real conversation with each model."""

from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from bench_core.runs.execute.customers import customer_of
from bench_core.runs.plan.plan import Plan, repeats_of
from bench_core.schema import Prompt, Response
from bench_core.schema.exchange import CUSTOMER_FAULTS, Simulation
from bench_core.targets.caller import Caller
from bench_core.targets.conversation import OutsideFault, answer


@dataclass
class Rehearsal:
    """One conversation between a model and the customer, which stands for all that the model is to have."""

    conversations: int
    replies: list[Response]
    """The model's, one for each call."""
    customer: Simulation

    @property
    def calls(self) -> int:
        return self.conversations * max(1, len(self.replies))

    @property
    def cost(self) -> float | None:
        costs = [reply.cost for reply in self.replies]
        return None if None in costs or not costs else self.conversations * sum(filter(None, costs))

    @property
    def seconds(self) -> float:
        milliseconds = sum(reply.latency_ms or 0 for reply in self.replies) + self.customer.latency_ms
        return self.conversations * milliseconds / 1000

    @property
    def warning(self) -> str | None:
        if self.customer.fault is None:
            return None
        return (
            f"In a trial conversation the simulated customer {CUSTOMER_FAULTS[self.customer.fault]}. "
            "Such a conversation gets no score, and the estimate may be too low."
        )


async def rehearse(plan: Plan, caller: Caller) -> Rehearsal:
    """Play a typical conversation to its end. Raises CallError, which is an OutsideFault unless it is the model's."""
    systems = [system for system in plan.config.systems if system.model.name == caller.config.name]
    tasks = sorted((task for _, task in plan.tasks if task.customer), key=lambda task: len(task.customer or ""))
    task, composer = tasks[len(tasks) // 2], plan.composer(systems[0])
    prompt = composer.prompt(task, session=uuid4().hex)
    replies: list[Response] = []

    async def ask(asked: Prompt, repeat: int) -> Response:
        replies.append(await caller.ask(asked, repeat))
        return replies[-1]

    customer = customer_of(task, plan.customer, partial(composer.customer_turn, task, prompt))
    try:
        whole = await answer(ask, prompt, 0, customer=customer)
    except OutsideFault as fault:
        whole = fault.so_far
        if whole.customer is None or whole.customer.fault == "no_reply":
            raise
    conversations = len(systems) * sum(repeats_of(each, plan.config) for each in tasks)
    return Rehearsal(conversations, replies, whole.customer or Simulation())
