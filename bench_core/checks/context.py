"""What a check may know of its run, besides the task and the response."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from bench_core.checks.answers.typed.labels import Classes
from bench_core.checks.judge import Rubric
from bench_core.checks.metrics.similarity import Similarity, tfidf_similarity
from bench_core.config.run import ScoringConfig


class DatasetProfile(BaseModel):
    """What grading learnt from a run's whole datasets. It is stored, as the run may hold only a sample of them."""

    observed: dict[str, list[str]] = {}
    """Each check's name, with all the values that `Check.observe` returned for the tasks."""
    run_rubrics: list[str] = []
    """The config's rubrics that no task or check names, and which therefore apply to every task."""
    labels: list[list[str]] | None = None
    """The sets of classes that the expected answers make up. It is None for a run that was made without looking."""

    def revised(self, fresh: "DatasetProfile", *, rubrics: bool) -> "DatasetProfile":
        """Return the profile to use after the checks have changed, or the config's rubrics if `rubrics` is true.

        `fresh` was made from the run's own tasks alone, so it may know less than this one.
        """
        observed = {}
        for name, seen in fresh.observed.items():
            known = self.observed.get(name, [])
            observed[name] = known if set(seen) <= set(known) else seen
        run_rubrics = [name for name in fresh.run_rubrics if rubrics or name in self.run_rubrics]
        return DatasetProfile(observed=observed, run_rubrics=run_rubrics, labels=self.labels)


@dataclass(frozen=True, slots=True)
class Context:
    """The run-wide choices that a check may depend on. The defaults are those of an offline run with no settings."""

    config: ScoringConfig = field(default_factory=ScoringConfig)
    similarity: Similarity = tfidf_similarity
    rubrics: Mapping[str, Rubric] = field(default_factory=dict)
    profile: DatasetProfile = field(default_factory=DatasetProfile)
    classes: Classes = field(default_factory=dict)
    """The profile's sets of labels, indexed by label."""
    external: Mapping[str, float] = field(default_factory=dict)
    """The scores that another tool gave the response that is being graded."""

    @property
    def has_judge(self) -> bool:
        """Tell whether the run has a judge that checks can ask for ratings. The entailment judge gives none."""
        judge = self.config.judge_model
        return judge is not None and judge.follows_rubrics

    @property
    def judge_version(self) -> str:
        """The part of a check's version that names the judge."""
        judge = self.config.judge_model
        if judge is None:
            return "judge:none"
        return f"judge:{judge.model or judge.name}"

    def threshold(self, capability: str, otherwise: float) -> float:
        """Return the pass threshold that the config sets for this capability, or `otherwise` if it sets none."""
        own = self.config.pass_thresholds.get(capability)
        if own is not None:
            return own
        if self.config.default_pass_threshold is not None:
            return self.config.default_pass_threshold
        return otherwise
