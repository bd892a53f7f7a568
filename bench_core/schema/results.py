"""What grading gives: a check's score, and the result that all of an attempt's checks add up to."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bench_core.schema.exchange import Response
from bench_core.schema.parts import digest
from bench_core.schema.task import Task
from bench_core.schema.verdicts import DEFAULT_CHECK, WHOLE_RESULT, Status, Verdict

SCRIPTED = " [scripted]"
SCRIPTED_NOTE = "[scripted] means simulated, and not a real model. Figures with this mark say nothing about a real one."
"""The suffix that follows the name of a mock or a rule-based stand-in wherever its numbers appear."""
CLASSIC_THRESHOLD = 0.7
"""The score at which the classic formulas pass, whether they give the verdict or only test it."""
BY_RULE = "rule:"
"""The prefix of the version of a check that a rule decides, and that therefore has no error of its own."""
NO_LABEL, SEVERAL_LABELS = "(no label)", "(several labels)"
"""What a label check records in place of the class that a reply gave."""

UNSURE = "unsure"
"""The flag of a verdict that is a guess."""
UNGRADED = "no_reference"
"""The flag of an answer that nothing was asked to grade. It has no verdict, and is no fault of the run's."""
CUSTOMER_FAULT = "customer_fault"
"""The flag of a conversation that has no score because the simulated customer spoilt it."""
FIELD = "field."
"""The prefix of the metric for one field of a JSON answer."""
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
    checks: dict[str, Verdict] = field(default_factory=dict)
    """The grader's verdict for each check that applies, by name."""
    method: str | None = None

    @property
    def required(self) -> list[str]:
        return [name for name, verdict in self.checks.items() if verdict.required]

    @property
    def deciding_check(self) -> str:
        """The check that a verdict on the whole result is about: the required one, if there is just one."""
        required = self.required
        return required[0] if len(required) == 1 else WHOLE_RESULT

    @property
    def by_checks(self) -> bool:
        """Whether a check other than `default` has a say in the verdict."""
        return any(name != DEFAULT_CHECK for name in self.required)

    @property
    def has_named_checks(self) -> bool:
        return any(name != DEFAULT_CHECK for name in self.checks)

    def by(self, check: str | None) -> "Result | Verdict":
        """Return what this check made of the attempt, or without a name, the whole result."""
        return self.checks.get(check or WHOLE_RESULT, self)

    def standard(self, check: str) -> str | None:
        """Return the standard that this check now holds the answer to, or None if it no longer has that check."""
        if check == WHOLE_RESULT:
            return digest(sorted((name, self.checks[name].standard) for name in self.required))[:12]
        return self.checks[check].standard if check in self.checks else None


class Basis(NamedTuple):
    """All that a result was graded by."""

    version: str
    """Results are ranked together when this is the same."""
    threshold: float
    checks: frozenset[tuple[str, str, str, float, bool]]
    """The name, standard, version and threshold of each check, and whether it is required."""

    def covers(self, stored: "Basis") -> bool:
        """Tell whether a stored result was graded on this basis. A check that did not apply left no verdict."""
        return self[:2] == stored[:2] and stored.checks <= self.checks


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
    """Mark a scripted system's name as such. A page's frames have the mark already, and do not get a second one."""
    return name + SCRIPTED if scripted and SCRIPTED not in name else name


def system_name(model: str, prompt: str) -> str:
    """Return the name of the system that is this model under one of several prompts."""
    return f"{model}+{prompt}"
