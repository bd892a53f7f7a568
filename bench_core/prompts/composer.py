"""Put a task, a prompt and a model's own messages together, as exactly what one system is sent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bench_core.config.models import ModelConfig
from bench_core.config.prompts import PromptConfig
from bench_core.config.run import System
from bench_core.errors import InputError
from bench_core.prompts.defaults import MULTIPLE_CHOICE, default_prompt, sources_text
from bench_core.prompts.examples import Shots
from bench_core.prompts.templates import Template, template
from bench_core.prompts.variables import BUILT_IN, Choices, column_variables, passages, variables
from bench_core.schema import Content, Message, Prompt, Task, text_of

# A model's system prompt may hold braces of its own, such as a sample of JSON. It is a template if it names a variable.
_PLACEHOLDER = re.compile(r"\{\{-?\s*[^\W\d]\w*\s*(?:-?\}\}|[|.\[])|\{%-?\s*(?:if|for|raw|set)\b")


@dataclass(frozen=True)
class Wording:
    """What a run fixes as it begins, so that all of its tasks are asked alike, however late it is resumed."""

    versions: Mapping[str, str] = field(default_factory=dict)
    """Of each capability's default prompt. One that is not named is today's."""
    shots: Mapping[str, Shots] = field(default_factory=dict)
    """By the prompt's name."""
    variables: Sequence[str] = ()
    """The columns that reach a system."""


def prompt_templates(prompt: PromptConfig | None) -> dict[str, Template]:
    parts = {"system": prompt.system, "user": prompt.user} if prompt else {}
    return {
        part: template(text, f"the {part} template of prompt '{prompt.name}'")
        for part, text in parts.items()
        if prompt and text
    }


def system_template(model: ModelConfig) -> Template | None:
    text = model.system_prompt or ""
    return template(text, f"the system_prompt of '{model.name}'") if _PLACEHOLDER.search(text) else None


def for_model(prompt: Prompt, model: ModelConfig) -> Prompt:
    """With the model's system prompt as it is, and the messages of its `parameters` before the task's own."""
    leading = model.parameters.get("messages", [])
    if not isinstance(leading, list) or not all(isinstance(each, dict) and "role" in each for each in leading):
        raise InputError(f"the parameters.messages of '{model.name}' must be chat messages, each with a role.")
    if not leading and not model.system_prompt:
        return prompt
    return replace(prompt, messages=_joined(leading, prompt.messages), system=model.system_prompt)


def _joined(*lots: Sequence[Message]) -> list[Message]:
    """In order, but with each lot's opening system messages first, where providers want them."""
    opening = [
        next((n for n, m in enumerate(lot) if m["role"] not in ("system", "developer")), len(lot)) for lot in lots
    ]
    heads = (message for lot, end in zip(lots, opening, strict=True) for message in lot[:end])
    return [*heads, *(message for lot, end in zip(lots, opening, strict=True) for message in lot[end:])]


class Composer:
    """One system's prompts. `originals` has the tasks that robustness variants were made from, by id."""

    def __init__(self, system: System, wording: Wording, originals: Mapping[str, Task] | None = None) -> None:
        self._model = system.model
        self._wording = wording
        self._originals = originals or {}
        self._templates = prompt_templates(system.prompt)
        self._own_system = system_template(system.model)
        self._shots = wording.shots.get(system.prompt.name) if system.prompt else None
        self.templates = [*self._templates.values(), *filter(None, [self._own_system])]
        self._used = sorted({name for each in self.templates for name in each.names} - set(BUILT_IN))

    def prompt(self, task: Task, session: str = "") -> Prompt:
        default = default_prompt(task, self._wording.versions.get(task.capability))
        used = self._wording.variables
        columns = dict.fromkeys(used, "") | column_variables(task)
        if not (self.templates or self._shots or task.is_conversation):
            return for_model(replace(default, columns=columns, session=session), self._model)
        history, turns = task.script()
        inputs = default.inputs | {name: columns[name] for name in self._used if name not in default.inputs}
        asked = [inputs | {"question": text_of(turn["content"])} for turn in turns]
        is_numbered = bool(task.turns or task.customer)
        first, *later = [
            Prompt([message], default.tools, own | ({"turn": number} if is_numbered else {}), columns=columns)
            for number, (own, message) in enumerate(zip(asked, self._user_messages(task, default), strict=True), 1)
        ]
        if task.customer_speaks_first:
            first = replace(first, messages=[], inputs=first.inputs | {"question": ""})
        values = variables(task, first.inputs["question"])
        opening = _joined(self._system_messages(task, default, values), self._examples(task), history)
        messages = [*opening, *first.messages]
        whole = replace(first, messages=messages, environment=default.environment, session=session, later=later)
        whole = for_model(whole, self._model)
        return replace(whole, system=self._own_system.fill(values)) if self._own_system else whole

    def customer_turn(self, task: Task, first: Prompt, text: str, number: int) -> Prompt:
        """Word what the task's customer has said, as the turn of this number in the conversation that `first` began."""
        user = self._templates.get("user")
        message = {"role": "user", "content": user.fill(variables(task, text, number)) if user else text}
        return Prompt([message], first.tools, first.inputs | {"question": text, "turn": number}, columns=first.columns)

    def user_text(self, task: Task) -> str:
        default = default_prompt(task, self._wording.versions.get(task.capability))
        return text_of(self._user_messages(task, default)[-1]["content"])

    def _user_messages(self, task: Task, default: Prompt) -> list[Message]:
        turns = task.script()[1]
        if user := self._templates.get("user"):
            texts = (user.fill(variables(task, text_of(turn["content"]), n)) for n, turn in enumerate(turns, 1))
            return [_with_text(turn, text) for turn, text in zip(turns, texts, strict=True)]
        if not task.is_conversation:
            return default.messages[-1:]
        if choices := task.settings.choices:
            asked = f"{text_of(turns[-1]['content'])}\n\n{Choices(choices)}\n\n{MULTIPLE_CHOICE}"
            return [*turns[:-1], _with_text(turns[-1], asked)]
        return turns

    def _system_messages(self, task: Task, default: Prompt, values: Mapping[str, Any]) -> list[Message]:
        """The prompt's own, then the capability's: an environment's policy, or a conversation's passages."""
        texts = [self._templates["system"].fill(values)] if "system" in self._templates else []
        texts += [message["content"] for message in default.messages[:-1]]
        placed = len(default.messages) > 1 or any("context" in each.names for each in self.templates)
        if task.is_conversation and task.context and not placed:
            texts.append(sources_text(task.context) if task.has("sources") else f"Context:\n{passages(task.context)}")
        return [{"role": "system", "content": "\n\n".join(filter(None, texts))}] if any(texts) else []

    def _examples(self, task: Task) -> list[Message]:
        if self._shots is None:
            return []
        itself = self._originals.get(task.variant.of, task) if task.variant else task
        messages = []
        for shot in self._shots.for_task(itself, self.user_text):
            messages += [message for message in shot.script()[0] if message["role"] not in ("system", "developer")]
            messages += self._user_messages(shot, default_prompt(shot, self._wording.versions.get(shot.capability)))
            messages.append({"role": "assistant", "content": shot.accepted[0]})
        return messages


def _with_text(message: Message, text: str) -> Message:
    """Images and other parts stay as they are, and where they are."""
    content: Content = message["content"]
    if isinstance(content, str):
        return message | {"content": text}
    if text == text_of(content):
        return message
    others = [part for part in content if "text" not in part]
    place = next((n for n, part in enumerate(content) if "text" in part), 0)
    return message | {"content": [*others[:place], {"type": "text", "text": text}, *others[place:]]}
