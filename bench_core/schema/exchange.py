"""What a system is given, and what it gives back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from pydantic import Field

from bench_core.schema.parts import Chunk, Message, Record, Tool, ToolCall, digest, text_of

Ending = Literal["whole", "refusal", "malformed", "limit", "filter", "fault"]
UNREADABLE_CALL = "unreadable_call"
"""The name that stands in a tool call whose own name cannot be read."""

CUSTOMER_FAULTS = {
    "empty_turn": "said nothing",
    "early_stop": "left while the agent was waiting for an answer",
    "leak": "recited its instructions",
    "wrong_role": "did not speak as the customer",
    "stuck": "repeated itself instead of answering",
    "cut_off": "hit its token limit",
    "no_reply": "could not be reached",
}
"""The ways in which a simulated customer can spoil a conversation, each finishing "The simulated customer ..."."""

_MALFORMED = re.compile("malformed|unexpected_tool_call|too_many_tool_calls|tool_use_failed")
_LIMIT = re.compile("length|max|token.?limit|window|truncat|incomplete")
_FILTER = re.compile("filter|safety|block|prohibit|recit|guardrail|spii|sensitive|toxic")
_FAULT = re.compile("error|abort|cancel|interrupt|fail|time.?out|resource")
_WHOLE = re.compile("stop|end|eos|complet|finish|done|success|normal|tool|function|word|unknown|none|null")


@dataclass(frozen=True, slots=True)
class Prompt:
    """All that a system under test may see. It is built without the expected answer, so that cannot leak."""

    messages: list[Message]
    tools: list[Tool] = field(default_factory=list)
    inputs: dict[str, Any] = field(default_factory=dict)
    """The same request as named JSON values (`question`, `context`, ...), for HTTP and Python systems."""
    environment: dict[str, Any] | None = None
    """For an answer that is an episode, this is the tool environment to start, and its budget."""
    system: str | None = None
    """The model's own system prompt, filled in."""
    columns: dict[str, Any] = field(default_factory=dict)
    """The row's variables. An HTTP or Python system gets those that it names."""
    session: str = ""
    """An id for this system's attempts at this task in this run. It stays the same after a resume."""
    later: list["Prompt"] = field(default_factory=list)
    """The turns still to come, each with its one message. They are taken off before a system sees the prompt."""
    retrieved: list[Chunk] | None = None
    """The passages that were found in the system's `corpus`, best first. The messages and `inputs` hold them too."""

    @property
    def chat(self) -> list[Message]:
        """Exactly the messages to send."""
        return [{"role": "system", "content": self.system}, *self.messages] if self.system else self.messages

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (text_of(message.get("content")) for message in self.messages)))


class Simulation(Record):
    """A simulated customer's part in one conversation."""

    said: list[str] = Field(default_factory=list)
    """The turns of its own that the system was sent."""
    ended: Literal["done", "turns"] | None = None
    """It left, or used up its turns. None: the conversation ended on the system's side, or with a fault."""
    last_words: str = ""
    """What it wrote as it left, or the turn that was its fault. The system was not sent this."""
    fault: str | None = None
    """A key of `CUSTOMER_FAULTS`."""
    calls: int = 0
    cost: float | None = None
    """US dollars. They count towards the run's spending, and are no part of the system's own cost."""
    latency_ms: float = 0

    def with_calls(self, replies: Sequence["Response"]) -> "Simulation":
        costs = [reply.cost for reply in replies]
        cost = None if None in costs else sum(filter(None, costs))
        latency = sum(reply.latency_ms or 0 for reply in replies)
        return self.model_copy(update={"calls": len(replies), "cost": cost, "latency_ms": latency})


class Response(Record):
    """What a system gave back, or the fault that took its place. Never changed once stored."""

    text: str = ""
    reasoning: str | None = None
    tool_calls: list[ToolCall] = Field(default_factory=list)
    finish_reason: str | None = None
    retrieved: list[Chunk] | None = None
    """What the system says it retrieved, best first. None: it did not say."""
    citations: list[str] | None = None
    action: dict[str, Any] | None = None
    """A typed decision that the system reported beside its text."""
    trace: list[Message] = Field(default_factory=list)
    """The messages of an episode, after the prompt."""
    episode: dict[str, Any] | None = None
    """What the environment observed: states, steps, why the episode ended."""
    sent: list[Message] = Field(default_factory=list)
    """The messages that the system was given."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """The rest of the request, as it was really sent."""
    state: dict[str, Any] = Field(default_factory=dict)
    """What a reasoning model needs back with the results of its calls: fields of its `message`, and of its `calls`."""
    raw: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    """The number of output tokens, reasoning tokens included."""
    service_tier: str | None = None
    """The tier that the provider says it served the call at."""
    usage_by_call: list["Response"] = Field(default_factory=list)
    """The usage of each call, where the tokens are the sum of several. A rate depends on the length of one call."""
    first_token_ms: float | None = None
    """The time until the first token, if the reply was streamed."""
    latency_ms: float | None = None
    """The duration of the attempt that succeeded. Waits and failed attempts are left out."""
    cost: float | None = None
    """US dollars that the call cost when it was made. None is unknown, not free."""
    attempts: int = 1
    reused: bool = False
    secret_hidden: bool = False
    """A secret was hidden in the answer, so the text that is graded is not quite what the system said."""
    error: str | None = None
    earlier_replies: list["Response"] = Field(default_factory=list)
    """The replies to a conversation's earlier turns.

    This response is the last, with the cost, tokens and latency of them all.
    """
    customer: Simulation | None = None

    def answer_key(self) -> str:
        """Fingerprint what the system said and did, whatever that cost and however long it took."""
        answer = self.model_dump(include={"text", "tool_calls", "trace", "retrieved", "action", "error"})
        return digest([answer, [reply.text for reply in self.earlier_replies]])

    @property
    def ending(self) -> Ending:
        """How the reply ended. A refusal and a malformed tool call are the model's own; a filter is the provider's."""
        return ending_of(self.finish_reason)

    @property
    def hit_token_limit(self) -> bool:
        """Whether the reply may be cut off: it hit the token limit, or ended for a reason that we do not know."""
        return self.ending == "limit"

    @property
    def fault(self) -> str | None:
        """The reason why this does not count as the system's answer, whatever text it has, or None if it does."""
        if self.error is None and self.ending in ("filter", "fault"):
            return f"the provider cut the answer short (finish reason: {self.finish_reason})"
        return self.error

    @property
    def is_void(self) -> bool:
        """Whether the reply holds nothing, not even a sign that the model chose to say nothing."""
        parts = (self.text.strip(), self.tool_calls, self.reasoning, self.trace, self.retrieved, self.action)
        return not (any(parts) or self.output_tokens or self.finish_reason)


@lru_cache(maxsize=256)
def ending_of(finish_reason: str | None) -> Ending:
    """Classify a provider's finish reason, for which every provider has its own words.

    A reason that is not a word at all is a stop sequence or a token's number, so the answer is whole.
    """
    reason = (finish_reason or "").lower().rpartition(".")[2]
    if _MALFORMED.search(reason):
        return "malformed"
    if not re.fullmatch("[a-z][a-z_ -]{3,}", reason):
        return "whole"
    if "refus" in reason:
        return "refusal"
    if _LIMIT.search(reason):
        return "limit"
    if _FILTER.search(reason):
        return "filter"
    if _FAULT.search(reason):
        return "fault"
    return "whole" if _WHOLE.search(reason) else "limit"
