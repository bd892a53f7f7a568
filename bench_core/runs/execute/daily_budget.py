"""Keep all of a server's calls within its daily budget, whichever page, request or job makes them.

A call's true cost is known only afterwards, so the budget can be exceeded. That happens when the day's last call costs
more than that model's earlier calls, when several calls at once get unusually long replies from a model without
`max_tokens`, and when a service without a `price` has not yet reported a cost.
"""

import asyncio
from collections.abc import Iterable, Sequence
from math import ceil

from bench_core.checks.metrics.similarity import Embedder
from bench_core.config.environment import is_local
from bench_core.config.hosting import daily_budget, in_server, is_hosted
from bench_core.config.models import ModelConfig, Price
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.execute.budget import Halt
from bench_core.schema import Prompt, Response
from bench_core.store import spending
from bench_core.store.database import Store
from bench_core.store.tables import Run
from bench_core.targets.base import CallError, Target
from bench_core.targets.caller import CHARACTERS_PER_TOKEN, Caller
from bench_core.targets.prices import cost_of, price_of

_USED_UP = "The server's daily budget is used up"
_TOKENS_OF_A_LONG_REPLY = 4096
"""What is set aside for the reply of a model that has no `max_tokens`."""
_SECONDS_TO_SETTLE = 30
_POLL_S = 0.05


def within_daily_budget(target: Target, model: ModelConfig, price: Price | None) -> Target:
    """Return the target, with its calls paid from the daily budget if this process has one and they may cost money."""
    budget = daily_budget()
    is_free = model.is_scripted if price is None else not (price.input or price.output)
    return target if budget is None or is_free else _Metered(target, model, price, Store(), budget)


def embedder_within_daily_budget(embed: Embedder, model: ModelConfig, config: RunConfig) -> Embedder:
    """Return a grader's embedder, with its calls paid from the daily budget if this process has one.

    A call is paid in advance, by its length. It never waits for room, as a grader may block the calls in flight.
    """
    budget = daily_budget()
    if budget is None:
        return embed
    price = price_of(model)
    if price is None:
        if not is_local(model.api_base or ""):
            refuse_an_unknown_price(model, config)
        return embed
    store, account = Store(), _account(model)

    def pay_and_embed(texts: list[str]) -> Sequence[Sequence[float]]:
        usage = Response(input_tokens=ceil(sum(map(len, texts)) / CHARACTERS_PER_TOKEN), output_tokens=0)
        cost = cost_of(usage, price) or 0
        reserved = spending.reserve(store, budget, account, cost, _SECONDS_TO_SETTLE)
        if reserved is None:
            raise InputError(f"{_USED_UP}, so '{model.name}' was not asked. It starts afresh at midnight UTC.")
        spending.settle(store, reserved, account, cost)
        return embed(texts)

    return pay_and_embed


def _account(model: ModelConfig) -> str:
    return f"{model.provider}/{model.model or model.name}"


def refuse_if_used_up(callers: Iterable[Caller]) -> None:
    """Raise InputError if one of these could not make a single call today, so that no empty run is stored."""
    for caller in callers:
        if isinstance(caller.target, _Metered) and (refusal := caller.target.refusal()):
            raise InputError(refusal)


def refuse_an_unknown_price(model: ModelConfig, config: RunConfig) -> None:
    """Raise InputError if there is a limit on spending, which a model of unknown price could pass unnoticed."""
    unknown = f"cannot be kept, as the price of '{model.name}' is not known."
    if in_server() and is_hosted():
        raise InputError(f"The server's spending limits {unknown} Ask whoever runs it to add the price to a config.")
    if config.max_cost or daily_budget():
        raise InputError(
            f"{'max_cost' if config.max_cost else 'The daily budget'} {unknown} "
            "Give it 'price: {input: ..., output: ...}' in dollars per million tokens."
        )


def stopped_for_today(run: Run) -> bool:
    """Tell whether the daily budget stopped the run, and not its own cap."""
    return run.status == "stopped" and (run.message or "").startswith(_USED_UP)


class _Metered:
    """A target that sets money aside in the ledger before each attempt, and enters what it cost afterwards."""

    def __init__(self, target: Target, model: ModelConfig, price: Price | None, store: Store, budget: float) -> None:
        self._target = target
        self._model = model
        self._price = price
        self._store = store
        self._budget = budget
        self._account = _account(model)
        self._turn = asyncio.Lock()

    def refusal(self) -> str | None:
        """Say why no more calls can be made today, or return None if they can."""
        balance = spending.balance(self._store, self._account)
        if balance.allows_a_call(self._budget):
            return None
        return (
            f"{_USED_UP}: ${balance.spent:.4f} of ${self._budget:g} is spent, which leaves too little for a call to "
            f"'{self._model.name}'. It starts afresh at midnight UTC."
        )

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        reserved = await self._reserve(prompt)
        cost: float | None = None  # It stays unknown if the call is abandoned.
        try:
            response = await self._target.send(prompt, repeat)
        except CallError as error:
            cost = self._reported_cost(error.billed) if error.billed else 0
            raise
        else:
            cost = self._reported_cost(response)
            if cost is None:  # A reply that has no token counts is priced by its length.
                written = len(response.text) + len(response.reasoning or "")
                cost = self._estimate(prompt, written // CHARACTERS_PER_TOKEN)
            return response
        finally:
            await asyncio.to_thread(spending.settle, self._store, reserved, self._account, cost)

    async def close(self) -> None:
        await self._target.close()

    async def _reserve(self, prompt: Prompt) -> spending.Reserved:
        """Wait until the call fits beside the others in flight. Raises Halt if it never will today."""
        most = self._estimate(prompt, self._model.max_tokens or _TOKENS_OF_A_LONG_REPLY)
        seconds = self._model.timeout_s + _SECONDS_TO_SETTLE
        async with self._turn:  # One call asks the ledger, and the others wait behind it.
            while True:
                reserved = await asyncio.to_thread(
                    spending.reserve, self._store, self._budget, self._account, most, seconds
                )
                if reserved:
                    return reserved
                if refusal := await asyncio.to_thread(self.refusal):
                    raise Halt("stopped", refusal)
                await asyncio.sleep(_POLL_S)

    def _reported_cost(self, response: Response) -> float | None:
        return cost_of(response, self._price) if response.cost is None else response.cost

    def _estimate(self, prompt: Prompt, output_tokens: int) -> float:
        usage = Response(input_tokens=len(prompt.text) // CHARACTERS_PER_TOKEN, output_tokens=output_tokens)
        return cost_of(usage, self._price) or 0
