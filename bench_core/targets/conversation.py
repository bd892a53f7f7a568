"""The one loop that gives a whole answer to a prompt. A user speaks, the system uses its tools and replies, and so on.

The user's turns are scripted, or come from a simulated customer, or both. A plain question is the shortest case.

Where there are tools, `Response.episode` holds:

    steps           one `environments.session.Step` a call: turn, name, arguments, result, error, error_kind, changes
    initial_state   the state before the first call
    final_state     the state after the last
    ended           `answered`, `token_limit`, or the budget that ran out: `steps`, `time` or `cost`
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

from bench_core.environments.registry import start_session
from bench_core.environments.session import MAX_CALLS, CannotResume, Session, Step, ToolsUnavailable, tool_reply
from bench_core.schema import Message, Prompt, Response, ToolCall, text_of
from bench_core.schema.exchange import Simulation
from bench_core.targets.base import Ask, CallError, summed
from bench_core.targets.customer import Customer, CustomerFault
from bench_core.targets.history import after_the_question, assistant_message, numbered, said_in, sendable, text_message
from bench_core.targets.threads import in_thread

Keep = Callable[[int, Response], Awaitable[None]]
"""A function that stores a finished turn, numbered from 1, in place of any that has that number or a later one."""

_GRACE_S = 5


class OutsideFault(CallError):
    """A fault of the simulated customer's or of a tool server's, which says nothing about the system under test."""

    def __init__(self, message: str, kind: Any, so_far: Response | None = None) -> None:
        super().__init__(message, kind)
        self.so_far = so_far or Response()


async def answer(
    ask: Ask,
    prompt: Prompt,
    repeat: int,
    finished: Sequence[Response] = (),
    keep: Keep | None = None,
    customer: Customer | None = None,
) -> Response:
    """Return the system's whole answer to the prompt.

    A conversation goes on after its `finished` turns, which are what `keep` was given: the system's replies and the
    customer's words, in order. After a CallError, those stay stored.
    """
    if not (prompt.later or prompt.environment is not None or customer):
        return await ask(prompt, repeat)
    try:
        try:
            return await _Conversation(ask, prompt, repeat, finished, keep, customer).play()
        except CannotResume:
            return await _Conversation(ask, prompt, repeat, (), keep, customer).play()
    except ToolsUnavailable as error:
        raise OutsideFault(str(error), "retry") from None


class _Conversation:
    def __init__(
        self,
        ask: Ask,
        prompt: Prompt,
        repeat: int,
        finished: Sequence[Response],
        keep: Keep | None,
        customer: Customer | None,
    ) -> None:
        self._ask, self._prompt, self._repeat, self._keep, self._customer = ask, prompt, repeat, keep, customer
        self._finished = deque(finished)
        self._session = None if prompt.environment is None else start_session(prompt.environment, prompt.tools)
        self._script = deque(prompt.later)
        self._history: list[Message] = []
        """What the system is sent."""
        self._trace: list[Message] = []
        """What happened after the first user turn, with the user's turns in their own words."""
        self._dialogue: list[Message] = []
        """What the customer has said and heard."""
        self._replies: list[Response] = []
        self._customer_turns: list[Response] = []
        self._simulation = Simulation()

    async def play(self) -> Response:
        try:
            if self._session:
                await in_thread(self._session.open, [turn.episode for turn in self._finished if turn.episode])
            turn: Prompt | None = self._prompt
            if self._customer and self._customer.speaks_first:
                self._history = list(self._prompt.messages)
                turn = await self._next_turn()
            while turn:
                await self._take(turn)
                turn = await self._next_turn()
            return self._whole()
        except CustomerFault as fault:
            self._simulation = self._simulation.model_copy(update={"fault": fault.name, "last_words": fault.words})
            self._customer_turns += fault.paid_for
            raise OutsideFault(str(fault), fault.kind, self._whole()) from None
        finally:
            if self._session:
                await in_thread(self._session.close)

    async def _take(self, turn: Prompt) -> None:
        """Send the user's turn, and get the system's whole reply to it."""
        said = {"role": "user", "content": turn.inputs.get("question", text_of(turn.messages[-1].get("content")))}
        if self._replies:
            self._trace.append(said)
        self._history += turn.messages
        asked = replace(self._prompt, messages=list(self._history), inputs=turn.inputs, later=[], environment=None)
        if self._finished:
            reply = self._finished.popleft()
        else:
            reply = await self._act(asked, self._session) if self._session else await self._ask(asked, self._repeat)
            if self._may_go_on(reply):
                reply = reply.model_copy(update={"sent": []})  # The last reply holds all that was sent.
                await self._store(reply)
        self._replies.append(reply)
        trace = reply.trace if reply.episode else after_the_question(reply)
        self._trace += trace
        self._history += reply.state.get("history") or [text_message(reply)]
        self._dialogue += [said, {"role": "assistant", "content": said_in(trace)}]

    def _may_go_on(self, reply: Response) -> bool:
        if reply.episode and reply.episode["ended"] != "answered":
            return False
        return bool(self._script) or (self._customer is not None and not reply.hit_token_limit)

    async def _store(self, turn: Response) -> None:
        if self._keep:
            await self._keep(len(self._replies) + len(self._customer_turns) + 1, turn)

    async def _next_turn(self) -> Prompt | None:
        """Return the user's next turn, or None if the conversation is over."""
        if self._replies and not self._may_go_on(self._replies[-1]):
            return None
        if self._script:
            return self._script.popleft()
        assert self._customer
        if len(self._simulation.said) >= self._customer.max_turns:
            self._simulation = self._simulation.model_copy(update={"ended": "turns"})
            return None
        if self._finished:
            spoken = self._finished.popleft()
        else:
            spoken, is_leaving = await self._customer.speak(self._dialogue, self._repeat, self._has_just_acted())
            if is_leaving:
                self._customer_turns.append(spoken)
                self._simulation = self._simulation.model_copy(update={"ended": "done", "last_words": spoken.text})
                return None
            await self._store(spoken)
        self._customer_turns.append(spoken)
        self._simulation = self._simulation.model_copy(update={"said": [*self._simulation.said, spoken.text]})
        return self._customer.as_turn(spoken.text, len(self._replies) + 1)

    def _has_just_acted(self) -> bool:
        episode = self._replies[-1].episode if self._replies else None
        return episode is not None and any(step["changes"] for step in episode["steps"])

    async def _act(self, asked: Prompt, session: Session) -> Response:
        """Let the system call tools until it has words for the user, or its budget is spent."""
        replies: list[Response] = []
        trace: list[Message] = []
        history: list[Message] = []
        steps_before, tool_seconds = len(session.steps), 0.0
        turns_before = sum(message["role"] == "assistant" for message in self._trace)
        ended = None
        while ended is None:
            reply = await self._ask(replace(asked, messages=[*asked.messages, *history]), self._repeat)
            if reply.trace and not replies:
                # An outside agent ran its own loop. The scorer replays its calls, so it has no say in the outcome.
                return reply.model_copy(update={"episode": None})
            replies.append(reply)
            allowed = reply.tool_calls[: MAX_CALLS - len(session.steps)]
            calls = numbered(allowed, len(session.steps) + 1, [*self._trace, *trace])
            trace.append(assistant_message(reply.text, calls))
            history.append(sendable(trace[-1], reply.state) if calls else text_message(reply))
            if reply.hit_token_limit or not calls:
                ended = "token_limit" if reply.hit_token_limit else "answered"
                break
            started = perf_counter()
            for call in calls:
                step = await _call_tool(session, call, turns_before + len(replies))
                trace.append({"role": "tool", "tool_call_id": call.id, "content": tool_reply(step)})
                history.append(trace[-1])
            tool_seconds += perf_counter() - started
            ended = self._spent_budget(session, replies, tool_seconds)
        episode = session.record(ended) | {"steps": session.steps[steps_before:]}
        turn = _joined(replies, trace, episode)
        latency = None if turn.latency_ms is None else turn.latency_ms + tool_seconds * 1000
        text = "" if reply.tool_calls else reply.text
        return turn.model_copy(update={"text": text, "latency_ms": latency, "state": {"history": history}})

    def _spent_budget(self, session: Session, replies: list[Response], tool_seconds: float) -> str | None:
        """Name the budget that has run out, if any. Steps and seconds are for one user turn, and the cost for all."""
        setup = session.setup
        if len(replies) >= setup.max_steps or len(session.steps) >= MAX_CALLS:
            return "steps"
        # Waits for rate limits and retries are in no reply's latency: a provider's fault does not spend the budget.
        if sum(reply.latency_ms or 0 for reply in replies) / 1000 + tool_seconds >= setup.max_seconds:
            return "time"
        cost = sum(reply.cost or 0 for reply in (*self._replies, *replies))
        return "cost" if setup.max_cost is not None and cost >= setup.max_cost else None

    def _whole(self) -> Response:
        """Return the last reply, with the totals of all the turns and the record of what happened in them."""
        whole = self._replies[-1] if self._replies else Response()
        earlier = self._replies[:-1]
        if earlier and not (self._session or self._customer):
            return whole.model_copy(update=summed(self._replies) | {"earlier_replies": earlier})
        if earlier or (self._replies and self._customer):
            episode = None
            if self._session and all(reply.episode for reply in self._replies):
                episode = self._session.record((whole.episode or {})["ended"])
            whole = _joined(self._replies, self._trace, episode)
        return whole.model_copy(
            update={
                "earlier_replies": [_words_of(reply) for reply in earlier],
                "sent": whole.sent or self._prompt.chat,
                "state": {},
                "customer": self._simulation.with_calls(self._customer_turns) if self._customer else None,
            }
        )


async def _call_tool(session: Session, call: ToolCall, turn: int) -> Step:
    """Run a tool call in a thread, as an operator's tool may block and the other episodes must go on meanwhile."""
    try:
        return await asyncio.wait_for(in_thread(session.call, call, turn), session.setup.max_seconds + _GRACE_S)
    except TimeoutError:
        raise CallError(f"the tool '{call.name}' did not return within the episode's time budget", "task") from None


def _joined(replies: Sequence[Response], trace: list[Message], episode: dict[str, Any] | None) -> Response:
    """Return one response for several: the model's calls in a turn, or the turns of a conversation."""
    calls = [call for reply in replies for call in reply.tool_calls]
    if episode is not None:
        calls = [ToolCall(name=step["name"], arguments=step["arguments"]) for step in episode["steps"]]
    return replies[-1].model_copy(
        update={
            "reasoning": "\n\n".join(reply.reasoning for reply in replies if reply.reasoning) or None,
            "raw": "\n".join(reply.raw for reply in replies if reply.raw) or None,
            "tool_calls": calls,
            "trace": trace,
            "episode": episode,
            "sent": [],
            "secret_hidden": any(reply.secret_hidden for reply in replies),
            **summed(replies),
        }
    )


def _words_of(reply: Response) -> Response:
    """Return an earlier reply without what the whole response holds already."""
    return reply.model_copy(update={"trace": [], "episode": None, "state": {}, "raw": None, "reasoning": None})
