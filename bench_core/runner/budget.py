"""What makes a run stop early: a halt, and the spending cap."""

import asyncio
from collections.abc import Awaitable, Callable

from bench_core.schema import Response


class Halt(Exception):
    """Stop the run in this status. Calls in flight get `grace_s` to come back, as they are paid for."""

    def __init__(self, status: str, message: str, *, grace_s: float = 5, bad_input: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.grace_s = grace_s
        self.bad_input = bad_input


class Budget:
    """Counts what a run pays, and keeps it under the cap.

    A call starts when the dearest call that its model has made would still fit beside those in flight. A model's
    first call, whose cost nobody knows yet, runs alone.
    """

    def __init__(self, cap: float | None, spent: float, dearest: dict[str, float]) -> None:
        self.cap = cap
        self.spent = spent
        self._dearest = dearest
        self._in_flight: list[str] = []
        self._changed = asyncio.Event()

    async def pay(self, model: str, call: Callable[[], Awaitable[Response]]) -> Response:
        while self.cap is not None and not self._fits(model, self.cap):
            if not self._in_flight:
                message = f"The spending cap of ${self.cap:g} is reached (${self.spent:.4f} spent)."
                raise Halt("stopped", f"{message} Resume with a higher --max-cost to go on.")
            self._changed.clear()
            await self._changed.wait()
        self._in_flight.append(model)
        try:
            response = await call()
            self.spent += response.cost or 0
            self._dearest[model] = max(self._dearest.get(model, 0), response.cost or 0)
            return response
        finally:
            self._in_flight.remove(model)
            self._changed.set()

    def _fits(self, model: str, cap: float) -> bool:
        if model not in self._dearest and model in self._in_flight:
            return False
        promised = sum(self._dearest.get(name, 0) for name in (*self._in_flight, model))
        return self.spent < cap and self.spent + promised <= cap
