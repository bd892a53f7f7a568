"""What a run config may say."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from bench_core.config.datasets import WHOLE, DatasetOptions, with_options_apart
from bench_core.config.models import ModelConfig, Omittable, Settings
from bench_core.config.prompts import PromptConfig
from bench_core.config.redaction import Redact
from bench_core.config.servers import EnvironmentEntry
from bench_core.errors import suggest
from bench_core.schema import CAPABILITY_LABELS, system_name

MAX_CONCURRENCY = 1024
MAX_REPEATS = 100
MAX_PROMPTS = 100
STOP_SETTINGS = ("stop_when", "stop_margin", "stop_gate", "stop_baseline")
# A run id names a folder, and is followed by `:MODEL` on the command line.
_RUN_ID = re.compile(r"\w(?:[\w .+@=-]{0,98}\w)?")

Threshold = Annotated[Annotated[float, Field(ge=0, le=1)] | None, Omittable]
OneOrMore = BeforeValidator(lambda value: [] if value is None else value if isinstance(value, list) else [value])
Names = Annotated[list[str], OneOrMore]


def _as_check(value: Any) -> Any:
    return {"type": value} if isinstance(value, str) else value


class EvaluateMetric(Settings):
    """A Hugging Face `evaluate` module, by hub name or local path, and the arguments of its `compute`."""

    name: str
    options: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class ScoringConfig(Settings):
    """The settings that can change without asking the system under test again."""

    default_pass_threshold: Threshold = None
    pass_thresholds: dict[str, Threshold] = {}
    near_threshold_band: float = Field(default=0.15, ge=0, le=1)
    checks: Annotated[list[Annotated[dict[str, Any], BeforeValidator(_as_check)]], OneOrMore] = []
    """The checks to grade by. Each is validated against its type when the grader is built."""
    grader: str = "default"
    """`default`, `classic`, or a scorer of your own as `file.py:function`."""
    scorers: Names = []
    """Scorers of your own whose values are kept as metrics."""
    evaluate_metrics: Annotated[list[EvaluateMetric], OneOrMore] = []
    semantic_similarity: Literal["tfidf", "local", "provider"] = "tfidf"
    embedding_model: ModelConfig | None = None
    nli: bool = False
    judge_model: ModelConfig | None = None
    judge_budget: int | None = Field(default=None, ge=0)
    """How many of the least certain rows get the judge's second opinion."""
    screen_judge: bool = True
    """Try the judge on answers whose verdict is known, and take no second opinion from one that fails."""
    judge_reuse_days: float = Field(default=30, gt=0, le=36_500)
    """How long the judge's replies about this run stand. A rescoring after that asks it again."""
    allow_self_judging: bool = False
    rubrics: Names = []

    @field_validator("pass_thresholds")
    @classmethod
    def _known_capabilities(cls, value: dict[str, float | None]) -> dict[str, float | None]:
        unknown = sorted(value.keys() - CAPABILITY_LABELS.keys())
        if unknown:
            raise ValueError(f"unknown capability '{unknown[0]}'. {suggest(unknown[0], CAPABILITY_LABELS)}")
        return value

    @field_validator("grader")
    @classmethod
    def _known_grader(cls, value: str) -> str:
        if value not in ("default", "classic") and ":" not in value:
            raise ValueError("use default, classic, or a function of your own as file.py:function")
        return value


class System(NamedTuple):
    """What is ranked: a model, and the prompt that it gets. Without one, that is the capability's own."""

    name: str
    model: ModelConfig
    prompt: PromptConfig | None


class RunConfig(ScoringConfig):
    run_id: Annotated[str | None, Omittable] = None
    notes: str | None = None
    dataset: Names = []
    dataset_options: dict[str, DatasetOptions] = {}
    columns: dict[str, str] = {}
    """For the datasets that are files: the field that a column holds, where its name does not say."""
    redact: Redact = None
    """Whether personal data is replaced in recorded outputs. By default, it is in production logs alone."""
    cases: Names = []
    """Governed cases to keep, by id or scenario."""
    sample_size: Annotated[Annotated[int, Field(gt=0)] | None, Omittable] = None
    sampling: Literal["random", "stratified"] = "stratified"
    seed: int = 0
    robustness: Annotated[list[Literal["distractor", "reworded", "shuffled"]], OneOrMore] = []
    environments: Annotated[list[EnvironmentEntry], OneOrMore] = []
    customer_model: ModelConfig | None = None
    """The model that plays each task's `customer`."""
    models: list[ModelConfig] = []
    prompts: Annotated[list[PromptConfig], OneOrMore, Field(max_length=MAX_PROMPTS)] = []
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    concurrency: int = Field(default=8, ge=1, le=MAX_CONCURRENCY)
    max_attempts: int = Field(default=8, ge=1, le=50)
    max_cost: Annotated[Annotated[float, Field(gt=0)] | None, Omittable] = None
    """The spending cap in US dollars, for the systems and the judge together."""
    reuse: bool = False
    """Take the answer of an identical call in an earlier run, in place of a new one."""
    reuse_days: float = Field(default=1, gt=0, le=36_500)
    """How old an answer may be and still be reused. A model can change under its name."""
    output_dir: str | None = None
    stop_when: Literal["decided"] | None = None
    stop_margin: float | None = Field(default=None, gt=0, lt=1)
    """Also stop once the leading systems are shown to be this close."""
    stop_gate: str | None = None
    """A file of rules. The run then stops when they are decided, and not when the best system is known."""
    stop_baseline: str | None = None

    @property
    def systems(self) -> list[System]:
        """Every model under every prompt."""
        if len(self.prompts) < 2:
            return [System(model.name, model, next(iter(self.prompts), None)) for model in self.models]
        return [System(system_name(m.name, p.name), m, p) for m in self.models for p in self.prompts]

    def options_for(self, dataset: str) -> DatasetOptions:
        return self.dataset_options.get(dataset, WHOLE)

    @property
    def every_model(self) -> list[ModelConfig]:
        return [*self.models, *filter(None, [self.judge_model, self.embedding_model, self.customer_model])]

    @model_validator(mode="before")
    @classmethod
    def _dataset_entries(cls, data: Any) -> Any:
        return with_options_apart(data) if isinstance(data, dict) else data

    @field_validator("run_id")
    @classmethod
    def _fit_for_a_folder(cls, value: str | None) -> str | None:
        if value is not None and not _RUN_ID.fullmatch(value):
            raise ValueError("use up to 100 letters, digits, spaces, dots and dashes, starting and ending with no sign")
        return value

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for what, named in (("models", self.models), ("prompts", self.prompts), ("systems", self.systems)):
            for name, uses in Counter(each.name for each in named).most_common(1):
                if uses > 1:
                    raise ValueError(f"two {what} are named '{name}'. Give each its own name")
        return self
