"""`rubric`: the judge rates the answer by a criterion in plain words, or by a rubric that is named."""

import json
from dataclasses import asdict
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from bench_core.checks.base import PENDING, Check
from bench_core.checks.context import Context
from bench_core.checks.judge import Rubric, RubricJudge, material
from bench_core.checks.judge.library import Share
from bench_core.config.models import Settings
from bench_core.errors import InputError, suggest
from bench_core.schema import Response, Score, Task

_CRITERION = "Decide whether the response meets this criterion, and judge nothing else about it:\n{}"

_EXAMPLES = "\nThe parts named `example` show how people rated other responses. Rate the part named `response` alone."
SCALES: dict[str, dict[str, float]] = {
    "pass_fail": {"pass": 1, "fail": 0},
    "1-5": {str(step): (step - 1) / 4 for step in range(1, 6)},
}
MOST_EXAMPLES = 20


def _as_label(value: Any) -> Any:
    if isinstance(value, bool):
        return "pass" if value else "fail"
    return str(value)


class Example(Settings):
    output: str
    rating: Annotated[str, BeforeValidator(_as_label)]
    input: str = ""
    why: str = ""

    @property
    def text(self) -> str:
        parts = {"Question": self.input, "Response": self.output, "Rating": self.rating, "Why": self.why}
        return "\n".join(f"{name}: {part}" for name, part in parts.items() if part)


class RubricCheck(Check):
    rubric: str | None = None
    """The name of a built-in rubric or of one of the run's. `value` may name one too."""
    show_references: bool = True
    """Whether the judge of a criterion in plain words sees the references. A named rubric says so itself."""
    scale: Literal["pass_fail", "1-5"] | None = None
    """The scale of the rating. By default, the judge gives a score from 0 to 1."""
    labels: dict[Annotated[str, BeforeValidator(_as_label)], Share] = {}
    """Labels in place of a scale: the judge picks one, and the score is that label's."""
    examples: list[Example] = Field(default=[], max_length=MOST_EXAMPLES)

    USES_JUDGE: ClassVar[bool] = True

    @model_validator(mode="after")
    def _has_one_scale(self) -> Self:
        if self.labels and (self.scale or len(set(self.labels.values())) < 2):
            raise ValueError("give a scale, or else two or more labels with different values")
        allowed = {"pass", "fail", *self._labels}
        odd = next((each.rating for each in self.examples if each.rating not in allowed), None)
        if odd and self._labels:
            raise ValueError(f"an example has the rating '{odd}'. {suggest(odd, allowed)}")
        return self

    @property
    def _labels(self) -> dict[str, float]:
        return SCALES[self.scale] if self.scale else self.labels

    def _named(self, context: Context) -> Rubric | None:
        if self.rubric is not None and self.rubric not in context.rubrics:
            raise InputError(f"unknown rubric '{self.rubric}'. {suggest(self.rubric, context.rubrics)}")
        return context.rubrics.get(self.rubric or (self.value if isinstance(self.value, str) else ""))

    def _rubric(self, task: Task, context: Context) -> Rubric:
        rubric = self._named(context) or self._criterion(task)
        if self.examples:
            return rubric.model_copy(update={"instructions": rubric.instructions + _EXAMPLES})
        return rubric

    def _criterion(self, task: Task) -> Rubric:
        """Return the rubric for a criterion in plain words."""
        instructions = _CRITERION.format("\n".join(self.wanted(task)))
        if self.scale == "1-5":
            instructions += "\n1 is worst and 5 is best."
        return Rubric(
            name="criterion",
            version=self.VERSION,
            instructions=instructions,
            labels=self._labels,
            show_references=self.show_references and self.value is not None,
        )

    def admit(self, task: Task, context: Context) -> None:
        rubric = self._rubric(task, context)
        if self._labels and self._named(context):
            raise InputError(f"the rubric '{rubric.name}' has a scale of its own. Remove 'scale' and 'labels'.")
        missing = [key for key in rubric.needs if task.metadata.get(key) in (None, "")]
        if missing:
            raise InputError(f"the rubric '{rubric.name}' needs '{missing[0]}' in the task's metadata.")
        if not context.has_judge:
            raise InputError("it can only be graded by a judge that is a language model. Add one as judge_model.")

    def score(self, task: Task, response: Response, context: Context) -> Score | None:
        return PENDING

    def waits(self, task: Task, context: Context) -> bool:
        return True

    async def refine(
        self, task: Task, response: Response, score: Score, context: Context, judge: RubricJudge | None
    ) -> Score | None:
        assert judge
        rubric, threshold = self._rubric(task, context), self.usual_threshold(task, context)
        needed = {key: task.metadata[key] for key in rubric.needs}
        texts = {k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in needed.items()}
        # An example is a model's output too, so it is fenced as data.
        examples = {f"example {number}": each.text for number, each in enumerate(self.examples, 1)}
        rating = await judge.apply(rubric, examples | material(task, response, rubric.show_references) | texts)
        threshold = threshold if self.threshold is None else self.threshold
        evidence = asdict(rating) | {"threshold": threshold, "passed": rating.value >= threshold}
        rated = next(iter(rating.parts)) if rubric.labels else f"{rating.value:.2f}"
        return Score(
            rating.value,
            f"Rated {rated}. {rating.reason}",
            metrics={f"rubric.{rubric.name if self._named(context) else self.name}": rating.value},
            flags=["judged"],
            details={"rubrics": [evidence]} if self._named(context) else {},
        )

    def version(self, task: Task, context: Context) -> str:
        return f"{context.judge_version}+{self._rubric(task, context).versioned_name}"

    def usual_threshold(self, task: Task, context: Context) -> float:
        return self._rubric(task, context).threshold

    @property
    def reads_expected(self) -> bool:
        return self.value is None and self.rubric is None


TYPES = {"rubric": RubricCheck}
