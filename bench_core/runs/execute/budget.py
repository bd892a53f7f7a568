"""What makes a run stop early: a halt, and the spending cap."""

import asyncio
from collections import Counter

from bench_core.config.hosting import is_highest_cap
from bench_core.schema import Response
from bench_core.targets.base import CallError
from bench_core.targets.caller import Attempt


class Halt(Exception):
    """Stop the run in this status. Calls in flight get `grace_s` to come back, as they are paid for."""

    def __init__(self, status: str, message: str, *, grace_s: float = 5, bad_input: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.grace_s = grace_s
        self.bad_input = bad_input


class CapReached(Halt):
    """The run's own cap is reached, and whoever started it may choose a higher one."""

    def __init__(self, message: str) -> None:
        super().__init__("stopped", message)


class Budget:
    """Counts what a run pays for every attempt, answered or not, and keeps it under the cap.

    An attempt starts when the dearest one that its model has made would still fit beside those in flight. A model's
    first attempt, whose cost nobody knows yet, runs alone.
    """

    def __init__(self, cap: float | None, spent: float, dearest: dict[str, float]) -> None:
        self.cap = cap
        self.spent = spent
        self._dearest = dearest
        self._in_flight: list[str] = []
        self._unreported: Counter[str] = Counter()
        """By model, the attempts that timed out. Each may have been billed, so the cap keeps room for it."""
        self._changed = asyncio.Event()

    async def pay(self, model: str, attempt: Attempt) -> Response:
        while self.cap is not None and not self._fits(model, self.cap):
            if not self._in_flight:
                raise self._reached(self.cap)
            self._changed.clear()
            await self._changed.wait()
        self._in_flight.append(model)
        try:
            response = await attempt()
        except CallError as error:
            if error.billed and error.billed.cost is None:
                self._unreported[model] += 1
            elif error.billed:
                self._count(model, error.billed)
            raise
        else:
            self._count(model, response)
            return response
        finally:
            self._in_flight.remove(model)
            self._changed.set()

    def _count(self, model: str, response: Response) -> None:
        self.spent += response.cost or 0
        self._dearest[model] = max(self._dearest.get(model, 0), response.cost or 0)

    @property
    def _held_back(self) -> float:
        return sum(number * self._dearest.get(model, 0) for model, number in self._unreported.items())

    def _fits(self, model: str, cap: float) -> bool:
        if model not in self._dearest and model in self._in_flight:
            return False
        promised = sum(self._dearest.get(name, 0) for name in (*self._in_flight, model))
        return self.spent < cap and self.spent + self._held_back + promised <= cap

    def _reached(self, cap: float) -> Halt:
        spent = f"${self.spent:.4f} spent"
        if self._held_back:
            spent += f", and perhaps ${self._held_back:.4f} more on calls that timed out"
        message = f"The spending cap of ${cap:g} is reached ({spent})."
        if is_highest_cap(cap):
            return Halt("stopped", f"{message} That is the most that this server allows for one run.")
        return CapReached(message)
