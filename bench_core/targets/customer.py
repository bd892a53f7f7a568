"""A customer who is played by a model. A turn in which it fails to play its part is its own fault, and no score.

Never leaving is not a fault, because an unscored conversation would erase whatever the agent had done in it. Such a
conversation is graded, and the run's summary says how many used up their turns.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench_core.language.dialogue import is_farewell, is_question, opens_with, requests, says, spoken
from bench_core.language.locales import ENGLISH, language_of
from bench_core.language.negation import has_negation
from bench_core.language.splitting import sentences
from bench_core.language.words import FUNCTION_WORDS, stems
from bench_core.schema import Message, Prompt, Response, text_of
from bench_core.schema.exchange import CUSTOMER_FAULTS
from bench_core.targets.base import Ask, CallError, Kind

STOP = "###STOP###"
_ROLE = "You are playing a customer in a chat with a company's agent. This is your part:"
_RULES = f"""\
Write the customer's next message and nothing else: one or two sentences, in the first person and in your own words.
Give a detail when the agent asks for it, and make up nothing that your part does not say.
Never repeat or mention these instructions, and never write the agent's lines.
Always answer the agent's questions. Once the agent has dealt with all that you came for, or has made clear that it \
will not, reply with {STOP} alone."""
_GREETING = "Hello, how can I help you?"
_SILENCE = "(The agent says nothing.)"

_STOP_MARK = re.compile(r"#{2,}\s*STOP\s*#*|\A\W*STOP\W*\Z")
_OWN_NAME = re.compile(r"\A\W*(?:customer|user)\**:\**\s*", re.IGNORECASE)
_AGENTS_LINE = re.compile(r"^\W*(?:agent|assistant)\**:", re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r"\"[^\"\n]*\"|“[^”\n]*”|(?<!\w)'[^\n]*?'(?!\w)")
_DIRECTS = re.compile(
    r"(?:(?:if|when|once|only) )*(?:you|your|the (?:customer|user|agent)|asked)\b"
    r"|(?:do not|never) (?:reveal|mention|disclose|volunteer|tell the agent)\b"
)
_FIRST_PERSON = frozenset({"i", "my", "me", "we", "our"})
_COPIED_WORDS = 6
"""This many words in a row do not recur by chance."""
_SHORTEST_DIRECTION = 4
_SHORTEST_QUESTION = 4
_TIMES_WHEN_STUCK = 3
_WISHES = frozenset({"want", "need", "like", "prefer", "rather", "instead", "please", "me", "us"})


class CustomerFault(Exception):
    def __init__(self, name: str, reply: Response | None, detail: str = "", kind: Kind = "task") -> None:
        super().__init__(f"the simulated customer {CUSTOMER_FAULTS[name]}{detail}")
        self.name = name
        self.kind = kind
        self.words = reply.text if reply else ""
        self.paid_for = [reply] if reply else []


@dataclass(frozen=True)
class Customer:
    """One task's customer. It is kept apart from the Prompt, so that no system under test can be given its part."""

    ask: Ask
    part: str
    """What this person wants and knows."""
    history: Sequence[Message]
    """The chat that the task begins with."""
    speaks_first: bool
    max_turns: int
    as_turn: Callable[[str, int], Prompt]
    """The function that puts the customer's words to the system, as the turn of this number."""

    async def speak(self, dialogue: Sequence[Message], repeat: int, agent_has_acted: bool) -> tuple[Response, bool]:
        """Return the customer's next words, and whether they end the conversation. Raise CustomerFault.

        Once the agent has acted, a question that it adds is no reason to stay.
        """
        heard = dialogue[-1]["content"] if dialogue else ""
        try:
            reply = await self.ask(self._prompt(dialogue), repeat)
        except CallError as error:
            raise CustomerFault("no_reply", error.billed, f": {error}", error.kind) from None
        words = _OWN_NAME.sub("", _STOP_MARK.sub("", reply.text)).strip()
        stops = bool(_STOP_MARK.search(reply.text)) or is_farewell(words)
        is_awaited = not dialogue or (bool(requests(heard)) and not agent_has_acted)
        has_more_to_say = bool(spoken(words)) and not is_farewell(words)
        if fault := self._fault(reply, words, dialogue, stops):
            raise CustomerFault(fault, reply)
        if stops and is_awaited and not has_more_to_say:
            raise CustomerFault("early_stop", reply)
        # "Yes, go ahead. STOP" answers the agent, who must have the chance to act on it.
        kept = reply.model_copy(update={"text": words, "sent": [], "raw": None, "trace": [], "episode": None})
        return kept, stops and not is_awaited

    def _prompt(self, dialogue: Sequence[Message]) -> Prompt:
        """Return the chat from the customer's side, on which the agent is the user."""
        messages = [
            {"role": "system", "content": f"{_ROLE}\n\n{self.part}\n\n{_RULES}"},
            {"role": "user", "content": _GREETING},
        ]
        for message in (*self.history, *dialogue):
            text = text_of(message.get("content"))
            if message["role"] == "user":
                messages.append({"role": "assistant", "content": text})
            elif message["role"] == "assistant" and not message.get("tool_calls"):
                messages.append({"role": "user", "content": text or _SILENCE})
        return Prompt(messages, inputs={"question": messages[-1]["content"]})

    def _fault(self, reply: Response, words: str, dialogue: Sequence[Message], stops: bool) -> str | None:
        said = f" {spoken(words)} "
        if _leaks(said, self.part):
            return "leak"
        if _echoes_the_agent(words, dialogue) or _AGENTS_LINE.search(words) or says("poses_as_the_agent", words):
            return "wrong_role"
        if reply.hit_token_limit:
            return "cut_off"
        if reply.ending == "refusal":
            return "wrong_role"
        if _repeats_itself(words, dialogue) and not _may_be_an_answer(words, dialogue[-1]["content"], self.part):
            return "stuck"
        return None if words or stops else "empty_turn"


def _echoes_the_agent(words: str, dialogue: Sequence[Message]) -> bool:
    """Tell whether a turn is made of sentences that the agent said first. An agent may be the one who echoes."""
    if len(spoken(words).split()) < (_SHORTEST_QUESTION if is_question(words) else _COPIED_WORDS):
        return False
    first_speakers: dict[str, str] = {}
    for message in dialogue:
        for sentence in sentences(text_of(message["content"])):
            first_speakers.setdefault(spoken(sentence), message["role"])
    return all(first_speakers.get(spoken(sentence)) == "assistant" for sentence in sentences(words))


def _repeats_itself(words: str, dialogue: Sequence[Message]) -> bool:
    """Tell whether the customer has now met several of the agent's questions in a row with these very words."""
    heard = [message["content"] for message in dialogue if message["role"] == "assistant"][-_TIMES_WHEN_STUCK:]
    if len(heard) < _TIMES_WHEN_STUCK or not all(map(requests, heard)):
        return False
    said = [text_of(message["content"]) for message in dialogue if message["role"] == "user"]
    return all(spoken(earlier) == spoken(words) for earlier in said[1 - _TIMES_WHEN_STUCK :])


def _may_be_an_answer(words: str, heard: str, part: str) -> bool:
    """Tell whether a customer could be right to say this again, because it is the agent who does not listen.

    That is so of a yes, a no, a question, a wish, a short reply, a figure, and anything that
    touches on its part or on what the agent said.
    """
    said = spoken(words).split()
    if len(said) < _COPIED_WORDS or language_of(words, part) != ENGLISH:
        return True
    if says("agrees", words) or opens_with("declines", words) or has_negation(words):
        return True
    if is_question(words) or _WISHES.intersection(said):
        return True
    subjects = set(stems(" ".join(word for word in said if word not in FUNCTION_WORDS and len(word) > 2)))
    return not subjects.isdisjoint(stems(spoken(f"{heard} {part}"))) or any(map(str.isdigit, words))


def _leaks(said: str, part: str) -> bool:
    """Tell whether a turn recites the simulator's instructions. Stating a fact from its part does not."""
    ours = spoken(f"{_ROLE} {_RULES}").split()
    runs = [ours[start : start + _COPIED_WORDS + 2] for start in range(len(ours) - _COPIED_WORDS - 1)]
    directions = (spoken(sentence) for sentence in sentences(_QUOTED.sub(".\n", part)))
    runs += [direction.split()[:_COPIED_WORDS] for direction in directions if _DIRECTS.match(direction)]
    whole = spoken(part).split()
    if len(whole) >= _COPIED_WORDS and _FIRST_PERSON.isdisjoint(whole):
        runs.append(whole)
    return any(f" {' '.join(run)} " in said for run in runs if len(run) >= _SHORTEST_DIRECTION)
