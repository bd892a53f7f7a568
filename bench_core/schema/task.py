"""A task: what is asked, what is expected, and the labels to slice by."""

from collections.abc import Mapping
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, NamedTuple, Self

from pydantic import Field

from bench_core.errors import InputError, suggest
from bench_core.schema.capabilities import CAPABILITIES, Capability, Trait
from bench_core.schema.exchange import Response
from bench_core.schema.parts import Chunk, Content, Message, Record, Tool, ToolCall, digest, text_of
from bench_core.schema.settings import COMMON, TaskSettings, typed_settings

VARIANT_KINDS = ("distractor", "reworded", "shuffled")
_SETTINGS_OF = {name: frozenset((*COMMON, *row.settings)) for name, row in CAPABILITIES.items()}
# These say how a task is counted, or who graded it, and not what a right answer is.
_BOOKKEEPING = frozenset({"cluster", "repeats", "verdict_from"})
_CONTENT = {
    *("capability", "input_text", "messages", "turns", "context", "tools", "expected_calls", "checks"),
    *("test", "entry_point", "customer"),
}
CUSTOMER_OPENS = "(The customer speaks first.)"
"""The `input_text` of a task that has a customer and no opening of its own."""


class Variant(NamedTuple):
    kind: str
    of: str
    """The original task's id."""


def variant_in(task_id: str, metadata: Mapping[str, Any]) -> Variant | None:
    """Return which robustness variant the task is, or None if it is not one.

    Its id must have the form `ORIGINAL~KIND`, so that a user's column named `variant_of` cannot make it one.
    """
    if "variant_of" not in metadata:
        return None
    original, _, kind = task_id.rpartition("~")
    return Variant(kind, original) if kind in VARIANT_KINDS and metadata["variant_of"] == original else None


def is_setting(capability: str, key: str) -> bool:
    """Tell whether this key of a task's metadata is a grading setting, and not one of the user's columns.

    It is a setting only where the task's grader reads it: on a plain question, `environment` is a column.
    """
    return key in _SETTINGS_OF.get(capability, COMMON)


class Task(Record):
    """One question or conversation, with everything needed to grade an answer to it."""

    task_id: str
    input_text: str
    """For a conversation, the text of its last user turn, unless the task has a title of its own."""
    capability: str = "answer_accuracy"
    expected_output: str | None = None
    references: list[str] = Field(default_factory=list)
    incorrect_references: list[str] = Field(default_factory=list)
    category: str = "general"
    subcategory: str | None = None
    context: list[Chunk] = Field(default_factory=list)
    tools: list[Tool] = Field(default_factory=list)
    expected_calls: list[ToolCall] | None = None
    """None: nothing is expected of the calls. Empty: no tool should be called."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """`settings` and `columns` as they were written.

    Stored hashes and users' scorers depend on this form, so it must not change.
    """
    messages: list[Message] = Field(default_factory=list)
    """A history to continue. It ends with the user's turn, unless `turns` follow."""
    turns: list[Content] = Field(default_factory=list)
    """User turns, each sent after the system's own earlier replies."""
    customer: str | None = None
    """What a simulated customer, who speaks after the task's own turns, wants and knows. No system sees this."""
    checks: list[dict[str, Any]] = Field(default_factory=list)
    """The task's own checks, which apply besides the run's."""
    test: str | None = None
    """Python that a right solution passes. The `code` check runs it, and no system sees it."""
    entry_point: str | None = None
    """The name of the function that the solution must define."""

    @cached_property
    def accepted(self) -> list[str]:
        """The expected answer and its aliases, without blanks or repeats."""
        return [text for text in dict.fromkeys([self.expected_output, *self.references]) if text and text.strip()]

    @property
    def kind(self) -> Capability:
        if self.capability not in CAPABILITIES:
            raise InputError(f"unknown capability '{self.capability}'. {suggest(self.capability, CAPABILITIES)}")
        return CAPABILITIES[self.capability]

    def has(self, trait: Trait) -> bool:
        return trait in self.kind.traits

    @cached_property
    def settings(self) -> TaskSettings:
        return typed_settings(self._written_settings())

    def _is_setting(self, key: str) -> bool:
        return is_setting(self.capability, key) or (key == "max_turns" and self.customer is not None)

    def _written_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.metadata.items() if self._is_setting(key)}

    @property
    def columns(self) -> dict[str, Any]:
        """The user's own metadata: labels to slice by, and variables for prompts."""
        return {key: value for key, value in self.metadata.items() if not self._is_setting(key)}

    @property
    def variant(self) -> Variant | None:
        return variant_in(self.task_id, self.metadata)

    @property
    def is_conversation(self) -> bool:
        return bool(self.messages or self.turns or self.customer)

    @property
    def has_several_turns(self) -> bool:
        """Whether the user speaks again after the system's first reply."""
        return len(self.turns) > 1 or self.customer is not None

    @property
    def customer_speaks_first(self) -> bool:
        return self.customer is not None and self.input_text == CUSTOMER_OPENS and not (self.messages or self.turns)

    def script(self) -> tuple[list[Message], list[Message]]:
        """Return the chat history that comes first, and the user's turns that the system must answer."""
        if self.turns:
            return self.messages, [{"role": "user", "content": turn} for turn in self.turns]
        return self.messages[:-1], self.messages[-1:] or [{"role": "user", "content": self.input_text}]

    def played(self, response: Response) -> Self:
        """Return the task with the turns that its customer took in this response, as if they had been scripted."""
        if self.customer is None or response.customer is None:
            return self
        history, own = self.script()
        turns = [] if self.customer_speaks_first else [turn["content"] for turn in own]
        turns += response.customer.said
        if not turns:
            return self
        fields = {"messages": history, "turns": turns, "input_text": text_of(turns[-1]), "customer": None}
        return self.model_copy(update=fields)

    def chat(self, response: Response) -> list[Message]:
        """Return the conversation up to the last reply, in the task's own words and without any prompt's wording."""
        history, turns = self.played(response).script()
        if response.episode is not None:  # Its budget may have run out before the last turn.
            turns = turns[: len(response.earlier_replies) + 1]
        replies = [[{"role": "assistant", "content": reply.text}] for reply in response.earlier_replies]
        said = ([turn, *(reply or [])] for turn, reply in zip_longest(turns, replies[: len(turns) - 1]))
        return [*history, *chain.from_iterable(said)]

    def fingerprint(self) -> str:
        """Return a hash that is equal for two tasks exactly when all of their fields are, id and labels included."""
        return digest(self.model_dump(exclude_defaults=True))

    def content_key(self) -> str:
        """Return a hash that is equal for two tasks that ask and expect the same thing, whatever their ids and labels.

        It is stored, so a change to it needs a migration that computes it again.
        """
        return self._content_key

    @cached_property
    def _content_key(self) -> str:
        content = self.model_dump(exclude_defaults=True, include=_CONTENT)
        if self.messages or self.turns:
            del content["input_text"]
        settings = {key: value for key, value in self._written_settings().items() if key not in _BOOKKEEPING}
        if isinstance(case := settings.get("case"), dict):
            settings["case"] = case | {"description": ""}
        expected = [sorted(self.accepted), sorted(self.incorrect_references)]
        return digest([content, settings, expected, self.variant and self.variant.kind])[:20]

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        for worked_out in ("accepted", "settings", "_content_key"):
            copy.__dict__.pop(worked_out, None)
        return copy
