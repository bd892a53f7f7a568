"""`default`: the capability's own check, or what the config's `grader` or an imported log puts in its place."""

import math

from pydantic import InstanceOf

from bench_core.checks.agents.imported import failure_in_trace
from bench_core.checks.base import PENDING, Check, NothingToGradeBy
from bench_core.checks.builtin.python import Scorer
from bench_core.checks.capabilities import CapabilityCheck, capability_check
from bench_core.checks.context import Context
from bench_core.checks.judge import RubricJudge, second_opinion
from bench_core.checks.metrics.classic import classic_profile, supporting_metrics
from bench_core.errors import InputError, NothingToCheck
from bench_core.schema import CLASSIC_THRESHOLD, DEFAULT_CHECK, UNSURE, Response, Score, Task


class Default(Check):
    """`default` as a config or a task writes it. It only holds options: `RunDefault.resolve` says what grades."""


class RunDefault(Default):
    """The `default` of a whole run, which holds the config's `grader`. No config or task file can name this type."""

    type: str = DEFAULT_CHECK
    name: str = DEFAULT_CHECK
    classic: bool = False
    function: InstanceOf[Scorer] | None = None

    def resolve(self, written: Check, task: Task) -> Check:
        """Return the check that a `default` stands for on this task, with the options that it was written with."""
        options = {name: getattr(written, name) for name in Default.model_fields}
        usual = capability_check(task).model_copy(update=options)
        if task.settings.verdict_from is not None:
            return ImportedVerdict(usual=usual, **options)
        if self.function is not None:
            return TeamFunction(usual=usual, function=self.function, **options)
        if self.classic and task.has("overlap") and usual.keyed(task).accepted:
            return ClassicFormula(usual=usual, **options)
        if usual.lacks_reference(task):
            return JudgeAlone(usual=usual, **options)
        return usual

    def can_grade(self, task: Task, context: Context) -> bool:
        """Tell whether the task gives `default` something to grade by, such as a reference or constraints."""
        if task.settings.verdict_from is not None or self.function is not None:
            return True
        usual = capability_check(task)
        if usual.lacks_reference(task):
            return False
        try:
            usual.admit(task, context)
        except NothingToCheck:
            return False
        return True


class _Replacement(Check):
    """A check that gives the verdict in place of the capability's own."""

    usual: CapabilityCheck

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        return self.usual.complete(task, response, context)

    def reference_answer(self, task: Task) -> Response | None:
        return self.usual.reference_answer(task)

    def usual_threshold(self, task: Task, context: Context) -> float:
        return self.usual.usual_threshold(task, context)


class JudgeAlone(_Replacement):
    """The judge's opinion, on a task that lacks the reference which its capability needs."""

    def score(self, task: Task, response: Response, context: Context) -> Score:
        if not context.has_judge:
            raise NothingToGradeBy
        return PENDING

    def waits(self, task: Task, context: Context) -> bool:
        return context.has_judge

    async def refine(
        self, task: Task, response: Response, score: Score, context: Context, judge: RubricJudge | None
    ) -> Score:
        assert judge
        rating = await second_opinion(task, response, judge)
        return Score(rating.value, rating.reason, flags=["judged"])

    def version(self, task: Task, context: Context) -> str:
        version = self.usual.version(task, context)
        if context.has_judge:
            version += f"+{context.judge_version}"
        return version


class ClassicFormula(_Replacement):
    """The classic formula for the task's profile. The capability's own score is kept as the metric `default_score`."""

    def admit(self, task: Task, context: Context) -> None:
        self.usual.admit(task, context)

    def score(self, task: Task, response: Response, context: Context) -> Score:
        usual = self.usual.score(task, response, context)
        assert usual is not None
        task = self.keyed(task)
        metrics = supporting_metrics(task, response.text, context.similarity) | {"default_score": usual.value}
        value = metrics["classic_score"]
        return Score(
            value=value,
            reason=f"Classic {classic_profile(task)}: {value:.2f}.",
            extracted=usual.extracted,
            metrics=metrics | usual.metrics,
            flags=[flag for flag in usual.flags if flag != UNSURE],
            details=usual.details,
        )

    def version(self, task: Task, context: Context) -> str:
        config = context.config
        version = f"classic@1+{config.semantic_similarity}"
        if config.embedding_model and config.embedding_model.model:
            version += f"+{config.embedding_model.model}"
        return version

    def usual_threshold(self, task: Task, context: Context) -> float:
        return context.threshold(task.capability, otherwise=CLASSIC_THRESHOLD)


class TeamFunction(_Replacement):
    """The function that the config's `grader` names. Where it returns None, the capability's check decides offline."""

    function: InstanceOf[Scorer]

    def score(self, task: Task, response: Response, context: Context) -> Score | None:
        score = self.function(task, response)
        if score is not None:
            return score
        if self.usual.lacks_reference(task):
            raise NothingToGradeBy
        return self.usual.score(task, response, context)

    def version(self, task: Task, context: Context) -> str:
        return self.function.versioned_name


class ImportedVerdict(_Replacement):
    """Another tool's verdict, on a task that we cannot grade. It is labelled as theirs, with any evidence of ours."""

    def score(self, task: Task, response: Response, context: Context) -> Score:
        name = str(task.settings.verdict_from)
        value = context.external.get(name, math.nan)
        if not 0 <= value <= 1:
            raise InputError(f"the imported score '{name}' is missing or not between 0 and 1")
        try:
            capability_check(task).admit(task, context)
            ours = self.usual.score(task, response, context) or PENDING
        except InputError:
            ours = PENDING
        reason, flags = f"Imported verdict: {name} = {value:g}.", ["imported_verdict"]
        if value == 0 and task.has("actions") and response.customer and (failed := failure_in_trace(task, response)):
            reason += f" From its trace: {failed[1]}."
            flags.append(f"cause:{failed[0]}")
        return Score(
            value=value,
            reason=reason,
            extracted=ours.extracted,
            metrics=ours.metrics,
            flags=flags,
            details=ours.details,
        )

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        return True

    def version(self, task: Task, context: Context) -> str:
        return f"imported:{task.settings.verdict_from}"


TYPES = {DEFAULT_CHECK: Default}
