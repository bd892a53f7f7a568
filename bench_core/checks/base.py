"""What a check is. A type of check is a subclass whose fields are its options, and which has a `score`."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field

from bench_core.checks.context import Context
from bench_core.checks.judge import RubricJudge
from bench_core.config.models import Settings
from bench_core.errors import InputError
from bench_core.prompts.variables import as_text
from bench_core.schema import BY_RULE, Response, Score, Task

NAME = r"^\w[\w .-]*$"
PENDING = Score(0.0, "Not rated yet.")
"""What `score` returns where `refine` does all the work."""


class NothingToGradeBy(Exception):
    """The task has no reference and the run no judge. Its answers can still be compared in pairs."""


class Check(Settings):
    """One thing that is asked of an answer. A subclass must define `score`; every other method has a default."""

    model_config = ConfigDict(validate_by_name=True)

    type: str
    name: str = Field(pattern=NAME, max_length=80)
    value: Any = None
    """What to look for. By default, it is the task's expected answer."""
    required: bool = True
    additional: bool = False
    """The check is added to those that the task would get without it, so it does not switch `default` off.

    This option is no part of the check's version, as it does not change what the check says of a response.
    """
    negated: bool = Field(default=False, alias="not")
    threshold: float | None = Field(default=None, ge=0, le=1)
    turn: Annotated[int, Field(gt=0)] | Literal["last", "any", "every", "whole"] = "last"

    VERSION: ClassVar[str] = "1"
    """Raise it whenever a verdict can change: results of different versions are not ranked together."""
    RUNS_CODE: ClassVar[bool] = False
    """A check that runs code may come from an operator's config, and never from a task file or a bundle."""
    FILE_OPTION: ClassVar[str | None] = None
    """The option that names a file to read. A check that sets this option may come from a config alone, too."""
    USES_JUDGE: ClassVar[bool] = False
    """The check cannot be graded without a judge."""
    ESCAPE: ClassVar[Callable[[str], str] | None] = None
    """The function that makes a row's text literal, where a template puts it in `value`."""

    def score(self, task: Task, response: Response, context: Context) -> Score | None:
        """Grade a response offline, or return None where the check does not apply. Think blocks are already removed."""
        raise NotImplementedError

    def admit(self, task: Task, context: Context) -> None:
        """Raise InputError, with the fix, if this task cannot be checked. It is called before any call is paid for."""

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        """Tell whether an output that hit the token limit would get the same verdict, however it had gone on."""
        return False

    def waits(self, task: Task, context: Context) -> bool:
        """Tell whether `refine` has something to add for this task."""
        return False

    async def refine(
        self, task: Task, response: Response, score: Score, context: Context, judge: RubricJudge | None
    ) -> Score | None:
        """Revise the offline score by something that takes time, such as a judge. Many rows wait here at once."""
        return score

    def across_repeats(
        self, task: Task, responses: Sequence[Response], scores: list[Score], context: Context
    ) -> list[Score]:
        """Revise the scores of one system's repeats of a task, seen together."""
        return scores

    def observe(self, task: Task) -> str | None:
        """Return a value to note of this task. `DatasetProfile.observed` collects them over the whole dataset."""
        return None

    def reference_answer(self, task: Task) -> Response | None:
        """Return a response that must pass, for the self-test, or None where the task does not give one."""
        return Response(text=task.accepted[0]) if task.accepted else None

    def version(self, task: Task, context: Context) -> str:
        """Return a name for all that decides the score. The grader adds a fingerprint of the options."""
        return f"{BY_RULE}{self.type}@{self.VERSION}"

    def usual_threshold(self, task: Task, context: Context) -> float:
        """Return the score that passes, where the check has no `threshold` of its own."""
        return context.threshold(task.capability, otherwise=0.5)

    @property
    def reads_expected(self) -> bool:
        """Whether the task's expected answer is what the check looks for."""
        return self.value is None

    @property
    def asks_for_the_answer(self) -> bool:
        """Whether the check passes when the last reply gives the expected answer."""
        return self.reads_expected and self.turn == "last" and not self.negated

    def wanted(self, task: Task) -> list[str]:
        """Return `value` as a list of texts, or else the expected answer and its aliases."""
        if self.value is None:
            given = task.accepted
        elif isinstance(self.value, list):
            given = self.value
        else:
            given = [self.value]
        texts = [text for text in map(as_text, given) if text.strip()]
        if not texts:
            raise InputError("it has no value to look for. Give it one, or give the task an expected answer.")
        return texts

    def keyed(self, task: Task) -> Task:
        """Return the task with `value`, if there is one, in place of its expected answer."""
        if self.value is None:
            return task
        expected, *aliases = self.wanted(task)
        return task.model_copy(update={"expected_output": expected, "references": aliases})
