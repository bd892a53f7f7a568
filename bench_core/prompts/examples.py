"""Few-shot examples. Every task gets the same ones, but never itself."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, zip_longest

from bench_core.errors import InputError
from bench_core.language.folding import tokens
from bench_core.schema import Task, digest

Wording = Callable[[Task], str]
"""A task's user message."""


@dataclass(frozen=True)
class Shots:
    """What a run keeps of a prompt's examples: those to show, and a spare for the task that is one of them."""

    tasks: list[Task]
    count: int
    by_question: bool
    """False where rows share their question and differ in their variables, so that the whole message tells them."""

    def for_task(self, task: Task, wording: Wording) -> list[Task]:
        own = _mark(task, wording, self.by_question)
        return [shot for shot in self.tasks if _mark(shot, wording, self.by_question) != own][: self.count]


def _mark(task: Task, wording: Wording, by_question: bool) -> str:
    """Case, spacing and punctuation do not make another question."""
    text = task.input_text if by_question else wording(task)
    return _words(text)


@lru_cache(maxsize=1024)
def _words(text: str) -> str:
    return " ".join(tokens(text)) or text


def choose_shots(pool: Sequence[Task], count: int | None, seed: int, wording: Wording) -> Shots:
    """With a `count`, a seeded choice that shows as many different answers as it can. Without, all, in their order."""
    answered = [task for task in pool if task.accepted and not task.turns]
    if not answered or (count is None and len(answered) < len(pool)):
        raise InputError("each example needs a question and an expected answer.")
    wanted = count or len(answered)
    by_question = len({_words(task.input_text) for task in answered}) >= min(wanted, len(answered))
    if count:
        answers: dict[str, list[Task]] = defaultdict(list)
        for task in sorted(answered, key=lambda task: digest([seed, task.input_text, task.task_id])):
            answers[task.accepted[0]].append(task)
        answered = list(filter(None, chain(*zip_longest(*answers.values()))))
    chosen: dict[str, Task] = {}
    for task in answered:
        chosen.setdefault(_mark(task, wording, by_question), task)
        if len(chosen) > wanted:
            break
    if count and len(chosen) < count:
        raise InputError(f"{count} examples are asked for, but there are {len(chosen)} different ones with an answer.")
    return Shots(list(chosen.values()), wanted, by_question)
