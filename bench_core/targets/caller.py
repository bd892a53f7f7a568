"""Everything that surrounds one call: limits, the timeout, retries, timing, cost, and hiding secrets."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

from bench_core.config.models import ModelConfig, Price
from bench_core.config.sending import sent_values
from bench_core.schema import Prompt, Response
from bench_core.schema.without_secrets import response_without_secrets
from bench_core.secrets import hide_in_details
from bench_core.targets.base import CallError, Target
from bench_core.targets.prices import cost_of
from bench_core.targets.throttle import AdaptiveLimit, Pace, backoff_s
from bench_core.text import excerpt, split_reasoning

CHARACTERS_PER_TOKEN = 4
_ATTEMPTS_IF_NEVER_REACHED = 2
_LONGEST_ERROR = 600
MOST_ATTEMPTS_WHILE_BUSY = 100
OVERDUE_S = 10


Attempt = Callable[[], Awaitable[Response]]
Pay = Callable[[Attempt], Awaitable[Response]]
"""A function that makes one attempt if it can be afforded, and counts what it cost."""


async def unmetered(attempt: Attempt) -> Response:
    return await attempt()


@dataclass
class Timed:
    """A target with its timeout and its stopwatch. On a cluster this part runs on the worker."""

    target: Target
    timeout_s: float

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        started = perf_counter()
        try:
            async with asyncio.timeout(self.timeout_s):
                response = await self.target.send(prompt, repeat)
        except TimeoutError:
            # The provider may have gone on with it, at a cost that we never learn.
            raise CallError(f"no reply within {self.timeout_s:g} s (timeout_s)", "retry", billed=Response()) from None
        return response.model_copy(update={"latency_ms": round((perf_counter() - started) * 1000, 2)})

    async def close(self) -> None:
        await self.target.close()


class Caller:
    """Calls one timed target. `ask` gives a finished Response, or raises a CallError that is safe to store."""

    def __init__(
        self,
        config: ModelConfig,
        target: Target,
        *,
        price: Price | None,
        concurrency: int,
        max_attempts: int,
    ) -> None:
        self.config = config
        self.target = target
        self.price = price
        self._max_attempts = max_attempts
        self._sent_values = sent_values(config)
        self._limit = AdaptiveLimit(concurrency)
        self._requests = Pace(config.requests_per_minute)
        self._tokens = Pace(config.tokens_per_minute)
        self._answers = 0
        self._last_fault: str | None = None
        self._waiting_since: list[float] = []
        self._refused_among_others = False

    @property
    def trouble(self) -> str | None:
        """Describe a call that is overdue, or else the latest fault, for whoever watches the run."""
        if self._waiting_since and (waited := perf_counter() - self._waiting_since[0]) > OVERDUE_S:
            late = f"a call has had no reply for {waited // 5 * 5:.0f} s, and times out at {self.config.timeout_s:g} s"
            return f"{self.config.name}: {late}."
        return self._last_fault and f"{self.config.name}: {self._last_fault}"

    def with_address(self, error: CallError) -> str:
        """Return an error's message with the endpoint in it, as a mistyped one is a common cause."""
        address = self.config.api_base
        if not address or address.partition("?")[0].rstrip("/") in str(error):
            return str(error)
        return f"{error} (the endpoint is {address})"

    async def ask(self, prompt: Prompt, repeat: int, pay: Pay = unmetered) -> Response:
        """Make the call, with retries, and return its response.

        Each attempt goes through `pay`. The cost of the response, or of the error, is that of all the attempts.
        """
        attempt, failures, answers_seen = 0, 0, self._answers
        wasted = 0.0
        while True:
            attempt += 1
            try:
                response = await pay(partial(self._priced_attempt, prompt, repeat))
            except CallError as error:
                if error.billed:
                    wasted += error.billed.cost or 0
                # A 429 from a provider that is serving our other calls means "wait your turn", not "this fails".
                serving = self._answers > answers_seen or self._refused_among_others
                if not (error.kind == "rate_limit" and serving and attempt < MOST_ATTEMPTS_WHILE_BUSY):
                    failures += 1
                answers_seen = self._answers
                # Hidden before it is shortened, or half a key could survive.
                message = excerpt(_encodable(hide_in_details(str(error), self._sent_values)), _LONGEST_ERROR)
                self._last_fault = message
                if not self._worth_retrying(error, failures):
                    if attempt > 1:
                        message += f" (after {attempt} attempts)"
                    raise CallError(message, error.kind, billed=Response(cost=wasted) if wasted else None) from None
                await asyncio.sleep(backoff_s(attempt, error.retry_after))
            else:
                return fit_to_store(
                    response,
                    self._sent_values,
                    sent=response.sent or prompt.chat,
                    cost=None if response.cost is None else response.cost + wasted,
                    attempts=attempt,
                )

    async def _priced_attempt(self, prompt: Prompt, repeat: int) -> Response:
        try:
            return self._priced(await self._attempt(prompt, repeat))
        except CallError as error:
            error.billed = error.billed and self._priced(error.billed)
            raise

    def _priced(self, response: Response) -> Response:
        cost = cost_of(response, self.price) if response.cost is None else None
        return response if cost is None else response.model_copy(update={"cost": cost})

    async def _attempt(self, prompt: Prompt, repeat: int) -> Response:
        estimate = len(prompt.text) / CHARACTERS_PER_TOKEN + (self.config.max_tokens or 0)
        async with self._limit.slot():
            await self._requests.take(1)
            await self._tokens.take(estimate)
            self._waiting_since.append(sent := perf_counter())
            try:
                response = await self.target.send(prompt, repeat)
            except CallError as error:
                if error.kind == "rate_limit":
                    self._limit.rate_limited()
                    self._refused_among_others = self._limit.has_company
                raise
            finally:
                self._waiting_since.remove(sent)
            self._limit.succeeded()
        self._answers += 1
        if response.input_tokens is not None and response.output_tokens is not None:
            self._tokens.correct(response.input_tokens + response.output_tokens - estimate)
        return response

    def _worth_retrying(self, error: CallError, failures: int) -> bool:
        if error.kind == "unreachable" and not self._answers:
            return failures < min(_ATTEMPTS_IF_NEVER_REACHED, self._max_attempts)
        return error.kind not in ("fatal", "task") and failures < self._max_attempts


def fit_to_store(response: Response, sent_values: Collection[str] = (), **facts: Any) -> Response:
    """Return the response with these facts added, its think blocks moved out of the answer, and secrets hidden."""
    fields = response.model_dump(exclude_defaults=True) | facts
    answer, thoughts = split_reasoning(response.text)
    if answer != response.text:
        reasoning = "\n".join(filter(None, [response.reasoning, thoughts])) or None
        fields |= {"text": answer, "reasoning": reasoning, "raw": response.raw or response.text}
    plain = json.loads(_encodable(json.dumps(fields, ensure_ascii=False, default=str)))
    return Response.model_validate(response_without_secrets(plain, sent_values))


def _encodable(text: str) -> str:
    """Replace what UTF-8 cannot encode.

    A reply cut inside an emoji holds half a surrogate pair, which cannot be stored.
    """
    return text.encode("utf-8", "replace").decode()
