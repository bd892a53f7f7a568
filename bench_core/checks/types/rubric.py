"""`rubric`: the judge rates the answer by a criterion in plain words, or by a rubric that is named."""

import json
from dataclasses import asdict
from typing import ClassVar

from bench_core.checks.base import PENDING, Check, Context
from bench_core.errors import InputError, suggest
from bench_core.schema import Response, Score, Task
from bench_core.scoring.judge import Rubric, RubricJudge, material

_CRITERION = "Decide whether the response meets this criterion, and judge nothing else about it:\n{}"


class RubricCheck(Check):
    rubric: str | None = None
    """A built-in rubric or one of the run's. `value` may name one too."""
    show_references: bool = True
    """For a criterion in plain words. A named rubric says so itself."""

    USES_JUDGE: ClassVar[bool] = True

    def _named(self, context: Context) -> Rubric | None:
        if self.rubric is not None and self.rubric not in context.rubrics:
            raise InputError(f"unknown rubric '{self.rubric}'. {suggest(self.rubric, context.rubrics)}")
        return context.rubrics.get(self.rubric or (self.value if isinstance(self.value, str) else ""))

    def _rubric(self, task: Task, context: Context) -> Rubric:
        return self._named(context) or Rubric(
            name="criterion",
            version=self.VERSION,
            instructions=_CRITERION.format("\n".join(self.wanted(task))),
            show_references=self.show_references and self.value is not None,
        )

    def admit(self, task: Task, context: Context) -> None:
        rubric = self._rubric(task, context)
        for key in rubric.needs:
            if task.metadata.get(key) in (None, ""):
                raise InputError(f"the rubric '{rubric.name}' needs '{key}' in the task's metadata.")
        if context.config.judge_model is None:
            raise InputError("it can only be graded by a judge. Add a judge_model to the config.")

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
        rating = await judge.apply(rubric, material(task, response, rubric.show_references) | texts)
        threshold = threshold if self.threshold is None else self.threshold
        evidence = asdict(rating) | {"threshold": threshold, "passed": rating.value >= threshold}
        return Score(
            rating.value,
            f"Rated {rating.value:.2f}. {rating.reason}",
            metrics={f"rubric.{rubric.name if self._named(context) else self.name}": rating.value},
            flags=["judged"],
            details={"rubrics": [evidence]} if self._named(context) else {},
        )

    def version(self, task: Task, context: Context) -> str:
        return f"{context.judge_mark}+{self._rubric(task, context).versioned_name}"

    def usual_threshold(self, task: Task, context: Context) -> float:
        return self._rubric(task, context).threshold

    @property
    def reads_expected(self) -> bool:
        return self.value is None and self.rubric is None


TYPES = {"rubric": RubricCheck}
