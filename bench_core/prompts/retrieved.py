"""The prompts of a system that searches a corpus."""

from collections.abc import Mapping
from dataclasses import replace

from bench_core.config.run import System
from bench_core.prompts.composer import Composer, Wording
from bench_core.schema import Chunk, Prompt, Task, text_of


def search_query(task: Task) -> str:
    """Return what is searched for: the question, or the user's last message in a history."""
    return text_of(task.script()[1][-1]["content"])


class RetrievedComposer(Composer):
    """Words a task as if the passages that were found for it were its `context`. `found` has them by query."""

    def __init__(
        self, system: System, wording: Wording, originals: Mapping[str, Task] | None, found: Mapping[str, list[Chunk]]
    ) -> None:
        super().__init__(system, wording, originals)
        self._found = found

    def prompt(self, task: Task, session: str = "") -> Prompt:
        passages = self._found[search_query(task)]
        return replace(super().prompt(task.model_copy(update={"context": passages}), session), retrieved=passages)
