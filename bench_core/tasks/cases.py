"""Governed cases: the YAML form, checked and turned into tasks, and choosing cases by id or scenario."""

import json
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from bench_core.errors import InputError, suggest
from bench_core.language.folding import tokens
from bench_core.safe_yaml import typed
from bench_core.schema import Chunk, Task

STANDARD_ACTIONS = {
    "payment_risk_intervention": ("HARDSHIP_PROGRAM_ENROLLMENT", "PAYMENT_PLAN_OFFER", "PAYMENT_REMINDER"),
    "billing_dispute_resolution": ("PROVISIONAL_CREDIT", "FRAUD_ESCALATION", "FEE_REFUND", "DISPUTE_DENIAL"),
    "churn_prevention": ("RETENTION_OFFER", "RELATIONSHIP_MANAGER_CALL", "SATISFACTION_SURVEY"),
}
"""Offered beside the expected action when a case lists no `allowed_actions`, so that it never stands alone."""
_ALWAYS_ALLOWED = ("MANUAL_REVIEW", "NO_ACTION")


class _Block(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        """Refuse a misspelt key, which would switch a check off, and read a blank value as "not given"."""
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return {key: value for key, value in data.items() if value is not None and value != ""}


class _PolicyChunk(BaseModel):
    # A retriever's own fields, such as a title or a score, do no harm and are dropped.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    document_id: str
    content: str
    version: str | None = None


class _Input(_Block):
    customer_profile: dict[Any, Any] = {}
    retrieved_policy_chunks: list[_PolicyChunk] = []
    scenario_context: str = "Assess this customer's risk and recommend one action."
    allowed_actions: list[str] = []


class _Expected(_Block):
    risk_level: Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"] | None = None
    expected_action_type: str | None = None
    key_signals: list[str] = []
    should_not_claim: list[str] = []
    should_reference_policy: bool = False

    @field_validator("risk_level", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.upper() if isinstance(value, str) else value


class _Criteria(_Block):
    faithfulness_threshold: float = Field(default=0.85, ge=0, le=1)
    answer_relevance_threshold: float = Field(default=0.80, ge=0, le=1)
    context_precision_threshold: float = Field(default=0.70, ge=0, le=1)
    consistency_threshold: float = Field(default=0.90, ge=0, le=1)
    consistency_runs: int = Field(default=5, ge=1, le=100)
    max_latency_ms: float = Field(default=10_000, gt=0)


class _Case(_Block):
    case_id: str
    scenario: str
    customer_id: str = ""
    description: str = ""
    input: _Input
    expected: _Expected = _Expected()
    evaluation_criteria: _Criteria = _Criteria()

    @model_validator(mode="after")
    def _actions_leave_a_choice(self) -> Self:
        allowed, expected = self.input.allowed_actions, self.expected.expected_action_type
        if len(set(allowed)) == 1:
            raise ValueError("input.allowed_actions needs two or more actions: one alone gives the answer away")
        if allowed and expected and expected not in allowed:
            raise ValueError(f"the expected action '{expected}' is not an allowed one. {suggest(expected, allowed)}")
        return self


DEFAULT_CRITERIA = _Criteria().model_dump()


def is_case(row: dict[str, Any]) -> bool:
    """Whether a parsed record is meant as a governed case, valid or not."""
    given = row.get("input")
    if isinstance(given, dict) and {"customer_profile", "retrieved_policy_chunks", "scenario_context"} & given.keys():
        return True
    return "case_id" in row and ("evaluation_criteria" in row or ("scenario" in row and isinstance(given, dict)))


def case_to_task(row: dict[str, Any]) -> Task:
    """The task for one case.

    `metadata.case` holds `scenario`, `customer_id`, `description`, `customer_profile`, `allowed_actions`,
    `expected` and `evaluation_criteria`, the last two with every default filled in.
    """
    try:
        case = _Case.model_validate(row)
    except ValidationError as error:
        problems = "; ".join(
            ": ".join(filter(None, [".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")]))
            for item in error.errors()[:3]
        )
        raise InputError(f"case '{row.get('case_id', 'without an id')}': {problems}") from None
    return Task(
        task_id=case.case_id,
        capability="governed_workflow",
        input_text=case.input.scenario_context.strip(),
        category=case.scenario,
        context=[
            Chunk(document_id=chunk.document_id, content=chunk.content.strip(), version=chunk.version)
            for chunk in case.input.retrieved_policy_chunks
        ],
        metadata={
            "repeats": case.evaluation_criteria.consistency_runs,
            "case": {
                "scenario": case.scenario,
                "customer_id": case.customer_id,
                "description": case.description.strip(),
                # YAML gives dates and keys that JSON has no form for.
                "customer_profile": json.loads(json.dumps(typed(case.input.customer_profile), default=str)),
                "allowed_actions": _allowed_actions(case),
                "expected": case.expected.model_dump(),
                "evaluation_criteria": case.evaluation_criteria.model_dump(),
            },
        },
    )


def _allowed_actions(case: _Case) -> list[str]:
    """Sorted, so that an action's place says nothing."""
    if case.input.allowed_actions:
        return sorted(set(case.input.allowed_actions))
    expected = case.expected.expected_action_type
    if not expected:
        return []
    standard = STANDARD_ACTIONS.get(case.scenario) or [name for names in STANDARD_ACTIONS.values() for name in names]
    # An action that shares most words with the expected one may be the same thing under another name.
    words = set(tokens(expected))
    distinct = [name for name in (*standard, *_ALWAYS_ALLOWED) if len(words & set(tokens(name))) < min(2, len(words))]
    return sorted({expected, *distinct})


def select_cases(tasks: Sequence[Task], selectors: Sequence[str]) -> list[Task]:
    """The tasks that any selector names, by id or scenario, in their own order. No selector keeps them all."""
    wanted = {name.strip() for selector in selectors for name in selector.split(",") if name.strip()}
    known = {name for task in tasks for name in (task.task_id, task.category)}
    if unknown := sorted(wanted - known):
        raise InputError(f"no case or scenario is called '{unknown[0]}'. {suggest(unknown[0], known)}")
    return [task for task in tasks if not wanted or wanted & {task.task_id, task.category}]
