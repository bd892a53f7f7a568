"""What grading gives: a check's score, and the result of an attempt."""

from dataclasses import dataclass, field
from typing import Any, Literal

from bench_core.schema.exchange import Response
from bench_core.schema.task import Task

SCRIPTED = " [scripted]"
"""Follows the name of a mock or a rule-based stand-in wherever its numbers appear."""
CLASSIC_THRESHOLD = 0.7
"""Where the classic formulas pass, whether they give the verdict or only test it."""
DEFAULT_CHECK = "default"
BY_RULE = "rule:"
"""Starts the version of a check that a rule decides, and that therefore has no error of its own."""
NO_LABEL, SEVERAL_LABELS = "(no label)", "(several labels)"
"""What a label check records in place of the class that a reply gave."""

UNSURE = "unsure"
"""The flag of a verdict that is a guess."""
UNGRADED = "no_reference"
"""The flag of an answer that nothing was asked to grade. It has no verdict, and is no fault of the run's."""
FIELD = "field."
"""Starts the metric of one field of a JSON answer."""
METHODS = {
    "choice": "a choice",
    "choices": "several choices",
    "yes_no": "yes or no",
    "label": "a label",
    "number": "a number",
    "list": "a list",
    "order": "an order",
    "json": "JSON",
    "math": "mathematics",
    "sql": "SQL",
    "code": "code",
    "short": "a short answer",
    "long": "a passage",
    "faithfulness": "claims against their sources",
    "ranking": "a ranking of documents",
}
"""The ways in which an answer is compared, each finishing "Compared as ..."."""

Status = Literal["scored", "truncated", "provider_error", "judge_error"]


@dataclass(slots=True)
class Score:
    """A grader's opinion of one response."""

    value: float
    """From 0 to 1. Where the grader can be unsure, it is its confidence that the answer is right."""
    reason: str
    """One line that an analyst can read."""
    extracted: str | None = None
    """The answer that was compared, in a canonical form, so that equal answers are equal strings."""
    passed: bool | None = None
    """Set when a rule decides whatever the threshold is (all constraints hold, a guard tripped)."""
    metrics: dict[str, float] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """JSON evidence for the drill-down: claims, constraints, calls."""
    method: str | None = None
    """A key of `METHODS`, where the grader has several. Its agreement was measured on some of them alone."""


@dataclass(slots=True)
class CheckResult:
    """What one named check made of an attempt. `score` and `passed` are None unless `status` is `scored`."""

    status: Status
    reason: str
    threshold: float
    scorer_version: str
    required: bool
    score: float | None = None
    passed: bool | None = None
    by_rule: bool = False
    answer: str | None = None
    expected_label: str | None = None
    """Set by a check that sorts answers into classes. `answer` is then the class that was given, if there is one."""
    flags: list[str] = field(default_factory=list)
    method: str | None = None


@dataclass(slots=True)
class Result:
    """The outcome of one attempt at one task. `score` and `passed` are None unless `status` is `scored`."""

    task_id: str
    model_name: str
    repeat: int
    status: Status
    reason: str
    threshold: float
    scorer_version: str
    score: float | None = None
    passed: bool | None = None
    by_rule: bool = False
    """True when no threshold can change the verdict."""
    extracted: str | None = None
    review_priority: float = 0.0
    metrics: dict[str, float] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    checks: dict[str, CheckResult] = field(default_factory=dict)
    """By name. Empty when `default` was the one check, as the result is then that check's."""
    method: str | None = None

    @property
    def verdicts(self) -> dict[str, dict[str, Any]]:
        """The `score`, `passed` and `reason` of every check, `default` included."""
        parts: dict[str, Result | CheckResult] = {**self.checks} or {DEFAULT_CHECK: self}
        return {name: {"score": c.score, "passed": c.passed, "reason": c.reason} for name, c in parts.items()}

    def by(self, check: str | None) -> "Result | CheckResult":
        """What this check made of the attempt; with no name, the whole result."""
        return self.checks.get(check or "", self)

    @property
    def by_checks(self) -> bool:
        """Whether a check other than `default` has a say in the verdict."""
        return any(check.required and name != DEFAULT_CHECK for name, check in self.checks.items())


@dataclass(slots=True)
class RecordedOutput:
    """A response that was made elsewhere. Scorers get its task and response, never its label."""

    task: Task
    model_name: str
    response: Response
    repeat: int = 0
    label: bool | None = None
    external_scores: dict[str, float] = field(default_factory=dict)
    """What another tool's graders gave it."""
    prompt_name: str | None = None


def shown_name(name: str, scripted: bool) -> str:
    return name + SCRIPTED if scripted else name


def system_name(model: str, prompt: str) -> str:
    """Of a model under one of several prompts."""
    return f"{model}+{prompt}"
