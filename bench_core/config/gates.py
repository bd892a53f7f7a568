"""What a file of gate rules may say."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from bench_core.config.models import Settings
from bench_core.config.presets import list_gates
from bench_core.config.validation import explain, read_yaml
from bench_core.errors import InputError, suggest
from bench_core.schema import CAPABILITY_LABELS

MAX_RULES = 200
TASK_FIELDS = ("capability", "category", "subcategory", "dataset", "task_id", "input_length")
BASELINE_LIMITS = ("max_regression", "max_shown_regression", "max_slice_regression")
USUAL_MIN_TASKS = 30
FEWEST_TO_SHOW_A_DROP = 6
"""The paired test cannot show a drop with fewer independent tasks, even if all of them get worse."""


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


Share = Annotated[float, BeforeValidator(_no_truth_value), Field(ge=0, le=1)]
Amount = Annotated[float, BeforeValidator(_no_truth_value), Field(ge=0)]
Count = Annotated[int, BeforeValidator(_no_truth_value), Field(ge=0)]
Label = Annotated[str, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, bool) else value)]


class Rule(Settings):
    """Limits, and the rows that they apply to."""

    check: str | None = None
    """The name of a check. The limits then apply to its verdicts, in place of the whole result's."""
    capability: str | None = None
    slice: dict[str, Label] = {}
    each: str | None = None
    """The name of a field. The limits then apply to each of its values separately."""

    min_pass_rate: Share | None = None
    min_metrics: dict[str, Share] = {}
    max_regression: Share | None = None
    max_shown_regression: Share | None = None
    """For a small suite. It fails on a drop that is shown, where `max_regression` needs one to be ruled out."""
    max_slice_regression: Share | None = None
    max_failures: Count | None = None
    max_hallucinations: Count | None = None
    max_unscored_share: Share | None = None
    max_latency_ms: Amount | None = None
    latency_percentile: float = Field(default=95, gt=0, le=100)
    max_cost: Amount | None = None
    max_cost_per_task: Amount | None = None

    @property
    def limits(self) -> dict[str, Any]:
        stated = {name: getattr(self, name) for name in Rule.model_fields if name.startswith(("min_", "max_"))}
        return {name: value for name, value in stated.items() if value not in (None, {})}

    @property
    def is_scoped(self) -> bool:
        return bool(self.capability or self.slice or self.each)

    @model_validator(mode="before")
    @classmethod
    def _nothing_blank(cls, data: Any) -> Any:
        """Refuse a setting with no value, since a limit left empty would be a check that silently does not happen."""
        if not isinstance(data, dict):
            return data
        for name, value in data.items():
            if value is None or value == "":
                raise ValueError(f"'{name}' has no value. Give it one, or remove it")
        return data

    @field_validator("capability")
    @classmethod
    def _known_capability(cls, value: str) -> str:
        if value not in CAPABILITY_LABELS:
            raise ValueError(f"unknown capability '{value}'. {suggest(value, CAPABILITY_LABELS)}")
        return value

    @model_validator(mode="after")
    def _percentile_of_something(self) -> Self:
        if "latency_percentile" in self.model_fields_set and self.max_latency_ms is None:
            raise ValueError("latency_percentile needs max_latency_ms beside it")
        return self


class Rules(Rule):
    """A whole file. Limits at its top apply to every row; those under `rules` to the rows that each one names."""

    min_tasks: Annotated[Count, Field(ge=1)] | None = None
    require_settled: bool = False
    """If this is set, a check whose outcome the grader's own error could change is inconclusive."""
    rules: list[Rule] = Field(default=[], max_length=MAX_RULES)

    @property
    def every_rule(self) -> list[Rule]:
        return [rule for rule in (self, *self.rules) if rule.limits]

    @property
    def fewest_tasks(self) -> int:
        """`min_tasks`, or its default, which is lower for rules that are meant for a small suite."""
        if self.min_tasks is not None:
            return self.min_tasks
        is_small = any(rule.max_shown_regression is not None for rule in self.every_rule)
        return FEWEST_TO_SHOW_A_DROP if is_small else USUAL_MIN_TASKS

    @property
    def compares_with_baseline(self) -> bool:
        return any(kind in BASELINE_LIMITS for rule in self.every_rule for kind in rule.limits)

    def on_check(self, name: str) -> "Rules":
        """Return a copy in which every rule that names no check applies to this one."""
        rules = [rule.model_copy(update={"check": rule.check or name}) for rule in self.rules]
        return self.model_copy(update={"rules": rules} | ({"check": self.check or name} if self.limits else {}))

    @model_validator(mode="after")
    def _every_rule_limits_something(self) -> Self:
        for number, rule in enumerate(self.rules):
            if not rule.limits:
                raise ValueError(f"rules[{number}] sets no limit. Add one, such as 'min_pass_rate: 0.8'")
        if not self.limits and (self.is_scoped or self.check or not self.rules):
            raise ValueError("the top of the file sets no limit. Add one, such as 'min_pass_rate: 0.8'")
        return self


def load_rules(path: str | Path) -> Rules:
    """Read the rules in a file, or those that the Release page offers under this name, such as `release`."""
    file = Path(path)
    if not file.is_file():
        file = list_gates().get(str(path), file)
    return parse_rules(read_yaml(file), str(path))


def parse_rules(written: object, source: str) -> Rules:
    try:
        return Rules.model_validate(written)
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error, Rules)}") from None
