"""What a system under test is: something that turns a Prompt into a Response, or fails in a stated way."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, Literal, Protocol

from bench_core.schema import Prompt, Response

MAX_REPLY_BYTES = 16 * 2**20
_USAGE = {"input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "service_tier", "usage_by_call"}

Kind = Literal["retry", "rate_limit", "unreachable", "task", "fatal"]
Ask = Callable[[Prompt, int], Awaitable[Response]]
"""A function that makes one request for one repeat, with retries, timing and cost seen to. It raises CallError."""


class CallError(Exception):
    """A call that gave no answer.

    `retry` and `rate_limit` are tried again, `task` fails this task alone, and `fatal` (a bad key, an unknown
    model) would fail every task, so it stops the run. `unreachable` is retried in full if the system has ever
    answered; after that the run goes on without it.
    """

    def __init__(
        self,
        message: str,
        kind: Kind,
        retry_after: float | None = None,
        billed: Response | None = None,
        *,
        status: int | None = None,
        received: str = "",
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.billed = billed
        """The tokens or the cost that the provider reported, although it gave no answer."""
        self.status = status
        self.received = received
        """What came back, as far as it came. It may hold secrets, so it is for the targets alone."""


class Target(Protocol):
    """A system that can be called.

    Building one from a ModelConfig checks the settings and opens no connection. Bad settings raise InputError.
    """

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        """Make one attempt. The caller retries, times it, prices it, splits off think blocks and hides secrets."""
        ...

    async def close(self) -> None: ...


def summed(replies: Sequence[Response]) -> dict[str, Any]:
    """Return the tokens, latency and cost of several calls together, as fields of a Response.

    A figure is unknown if any part is, since a partial sum would understate it.
    """
    names = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "latency_ms", "cost")
    parts = {name: [getattr(reply, name) for reply in replies] for name in names}
    totals = {name: None if None in values else sum(values) for name, values in parts.items()}
    first = {"first_token_ms": replies[0].first_token_ms, "parameters": replies[0].parameters}
    usage = [call.model_dump(include=_USAGE) for reply in replies for call in reply.usage_by_call or [reply]]
    by_call = {"usage_by_call": [Response(**each) for each in usage] if len(usage) > 1 else []}
    return totals | first | by_call | {"attempts": 1 + sum(reply.attempts - 1 for reply in replies)}


def http_error(status: int, body: str, headers: Mapping[str, str] | None = None) -> CallError:
    """Classify an HTTP failure by what trying again could achieve."""
    lowered = body.lower()
    wait = _seconds({name.lower(): value for name, value in (headers or {}).items()})
    if wait is None:
        wait = _seconds_in_body(lowered)
    return CallError(f"HTTP {status}: {body.strip()}", _kind(status, lowered), wait, status=status)


def _kind(status: int, body: str) -> Kind:
    if status == 403 and _MODERATED.search(body):
        return "task"
    if status in (401, 402, 403, 404, 405) or 300 <= status < 400 or _OUT_OF_FUNDS.search(body):
        return "fatal"
    if status == 429:
        return "rate_limit"
    if status >= 500 or status in (408, 409, 425):
        return "retry"
    return "fatal" if any(sign in body for sign in _BAD_SETTINGS) else "task"


# These come as a 400 or a 429, and waiting does not help. The last is Gemini's quota for the day.
_OUT_OF_FUNDS = re.compile(
    "insufficient_quota|billing_hard_limit|credit balance is too low|api usage limits|spend_limit_reached|perdayper"
)
# Gemini's `retryDelay` is rounded down to whole seconds, and its message has the exact wait.
_WAIT_IN_BODY = re.compile(r"(?:retrydelay\W+|(?:retry|try again) in )(?:(\d+)m(?!s))?(\d+(?:\.\d+)?)(ms|s)\b")
_MODERATED = re.compile("moderat|flagged|guardrail|content.?(?:policy|filter)")
_KINDS = {
    "authentication|permission": 401,
    "rate.?limit": 429,
    "invalid|context_length|policy|filter|not_found|quota": 400,
}
# Some providers report a wrong key, model or parameter as a plain 400.
_BAD_SETTINGS = (
    "api key not valid",
    "invalid_api_key",
    "invalid model",
    "model not found",
    "model_not_found",
    "not a valid model",
    "unknown model",
    "model identifier is invalid",
    "with on-demand throughput isn",
    "unsupported_parameter",
    "unsupported_value",
)


def reported_error(error: Any) -> CallError:
    """Classify an error that came inside a reply of 200, by the HTTP status that it states or implies."""
    fields, text = error if isinstance(error, dict) else {}, json.dumps(error, ensure_ascii=False)
    codes = [str(fields.get(name)) for name in ("code", "status", "status_code")]
    status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), None)
    if status is None:
        kind = f"{fields.get('type')} {fields.get('code')}".lower()
        status = next((status for sign, status in _KINDS.items() if re.search(sign, kind)), 500)
    return http_error(status, text)


def _seconds_in_body(body: str) -> float | None:
    waits = [
        60 * int(minutes or 0) + float(number) / (1000 if unit == "ms" else 1)
        for minutes, number, unit in _WAIT_IN_BODY.findall(body)
    ]
    return max(waits, default=None)


def _seconds(headers: Mapping[str, str]) -> float | None:
    """Return how many seconds the provider asks us to wait, or None if it does not say.

    Retry-After is a number of seconds or an HTTP date. OpenAI and Azure give milliseconds beside it.
    """
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    if not (retry_after := headers.get("retry-after")):
        return None
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time())
        except ValueError:
            return None


def require_answer(response: Response, has_content: bool) -> Response:
    """Return the response, or raise CallError if it holds a provider's fault or no answer.

    A filtered reply is not retried, as asking again does not get past a filter.
    """
    if fault := response.fault:
        raise CallError(fault, "task" if response.ending == "filter" else "retry")
    # A reasoning model that spends its whole budget thinking returns null content too: that is truncation.
    explains_itself = response.ending in ("limit", "refusal", "malformed")
    if response.is_void or not (has_content or response.tool_calls or explains_itself):
        raise CallError(f"the reply holds no answer: {response.raw}", "retry")
    return response
