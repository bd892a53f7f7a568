"""Ask the systems under test, sharing the run's concurrency fairly between them."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from bench_core.runs.execute.budget import Budget, Halt
from bench_core.runs.execute.customers import IN_THE_BUDGET, customer_of
from bench_core.runs.execute.pending import Call, OpenAssignment
from bench_core.runs.execute.writer import Writer
from bench_core.schema import Prompt, Response
from bench_core.secrets import hide_in_details
from bench_core.store.responses import Answer
from bench_core.store.tables import now
from bench_core.store.turns import Turn
from bench_core.targets.base import CallError
from bench_core.targets.caller import Caller
from bench_core.targets.conversation import OutsideFault, answer

FAILURES_IN_A_ROW = 10
"""After this many failed tasks a model is taken to be down, and the run goes on without it."""


@dataclass(eq=False)
class Lane:
    """One model's remaining calls, under all of its prompts, with counts of its calls in flight and its failures."""

    caller: Caller
    calls: Iterator[Call]
    in_flight: int = 0
    failures: int = 0
    has_answered: bool = False
    exhausted: bool = False
    given_up: str | None = None
    """Why the run has stopped calling this model, if it has."""


class Scheduler:
    def __init__(
        self,
        lanes: list[Lane],
        budget: Budget,
        writer: Writer,
        answered: Callable[[OpenAssignment], Awaitable[None]],
        customer: Caller | None = None,
    ) -> None:
        self.lanes = lanes
        self.stopping = False
        self._budget = budget
        self._writer = writer
        self._answered = answered
        self._customer = customer
        self._outages = 0
        """How many answers in a row have failed because the customer's model or a tool server did not reply."""

    async def work(self) -> None:
        """Make calls until none is left. The run has `concurrency` workers that each run this.

        Each call goes to the model with the fewest calls in flight, so that a slow model cannot occupy every worker.
        """
        while not self.stopping:
            open_lanes = [lane for lane in self.lanes if not (lane.exhausted or lane.given_up)]
            if not open_lanes:
                return
            lane = min(open_lanes, key=lambda each: each.in_flight)
            # Move the lane to the back, so that models take turns when there are more of them than workers.
            self.lanes.remove(lane)
            self.lanes.append(lane)
            call = next(lane.calls, None)
            if call is None:
                lane.exhausted = True
                continue
            lane.in_flight += 1
            try:
                await self._make(lane, call)
            finally:
                lane.in_flight -= 1

    async def _make(self, lane: Lane, call: Call) -> None:
        assignment = call.owner.assignment
        if call.earlier:
            response, made_at = call.earlier.response.model_copy(update={"reused": True}), call.earlier.made_at
        else:
            response, made_at = await self._ask(lane, call), now()
            if wasted := assignment.wasted.get(call.repeat):
                response = response.model_copy(update={"cost": (response.cost or 0) + wasted})
        key = None if response.error else call.key
        made = Answer(assignment.model_name, assignment.task.task_id, call.repeat, response, key, made_at=made_at)
        await self._writer.save(answers=[made])
        call.owner.answers.append(made)
        if call.owner.is_answered:
            await self._answered(call.owner)

    async def _ask(self, lane: Lane, call: Call) -> Response:
        name, assignment = lane.caller.config.name, call.owner.assignment
        # These costs are wasted if the answer fails later on. The steps of an episode add up here, while the turns
        # of a conversation are cleared as they are stored, since a resume reuses them.
        costs: list[float] = []

        async def ask(prompt: Prompt, repeat: int) -> Response:
            reply = await lane.caller.ask(prompt, repeat, partial(self._budget.pay, assignment.model_name))
            costs.append(reply.cost or 0)
            return reply

        async def keep(turn: int, reply: Response) -> None:
            costs.clear()
            await self._writer.save(
                turns=[Turn(assignment.model_name, assignment.task.task_id, call.repeat, turn, reply)]
            )

        pay_for_the_customer = partial(self._budget.pay, IN_THE_BUDGET)
        customer = customer_of(assignment.task, self._customer, call.customer_turn, pay_for_the_customer)
        try:
            response = await answer(ask, call.prompt, call.repeat, call.finished_turns, keep, customer)
        except OutsideFault as fault:
            return self._spoilt(fault, sum(costs) or None)
        except CallError as error:
            if error.kind == "fatal":
                problem = f"Model '{name}' cannot be used: {lane.caller.with_address(error)}"
                raise Halt("failed", problem, grace_s=0, bad_input=True) from None
            # A refusal of one task says nothing of the model's health, once it has answered others.
            if error.kind != "task" or not lane.has_answered:
                lane.failures += 1
            if error.kind == "unreachable" or lane.failures >= FAILURES_IN_A_ROW:
                lane.given_up = f"Model '{name}' is not answering: {lane.caller.with_address(error)}"
            if error.billed:
                costs.append(error.billed.cost or 0)
            return Response(error=hide_in_details(str(error)), sent=call.prompt.chat, cost=sum(costs) or None)
        lane.failures, lane.has_answered, self._outages = 0, True, 0
        return response

    def _spoilt(self, fault: OutsideFault, cost: float | None) -> Response:
        """Return what is stored of an answer that failed through no fault of its system's, or halt if all would."""
        message = hide_in_details(str(fault))
        if fault.kind != "task":
            self._outages += 1
        if fault.kind in ("fatal", "unreachable") or self._outages >= FAILURES_IN_A_ROW:
            raise Halt("failed", f"The run cannot go on, as {message}", bad_input=fault.kind == "fatal")
        return fault.so_far.model_copy(update={"error": message, "cost": cost})
