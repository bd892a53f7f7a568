"""A task's simulated customer, made from the run's `customer_model`, and the record of how well it played."""

from collections.abc import Callable

from bench_core.prompts.composer import for_model
from bench_core.schema import Prompt, Response, Task
from bench_core.store.database import Store
from bench_core.store.runs import change_spec
from bench_core.store.turns import count_out_of_turns, customer_faults
from bench_core.targets.caller import Caller, Pay, unmetered
from bench_core.targets.customer import Customer

IN_THE_BUDGET = "(the customer)"
"""The name under which its calls are paid for, apart from any system that is the same model."""


def customer_of(
    task: Task, caller: Caller | None, as_turn: Callable[[str, int], Prompt], pay: Pay = unmetered
) -> Customer | None:
    if task.customer is None:
        return None
    assert caller, "a plan with a customer has a model to play it"

    async def ask(prompt: Prompt, repeat: int) -> Response:
        return await caller.ask(for_model(prompt, caller.config), repeat, pay)

    return Customer(ask, task.customer, task.script()[0], task.customer_speaks_first, task.settings.max_turns, as_turn)


def record_faults(store: Store, run_id: str) -> None:
    conversations, faults = customer_faults(store, run_id)
    counts = {
        "conversations": conversations,
        "faults": dict(faults.most_common()),
        "out_of_turns": count_out_of_turns(store, run_id),
    }
    change_spec(store, run_id, lambda spec: spec.changed(customer=spec.customer and spec.customer.changed(**counts)))
