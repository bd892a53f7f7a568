"""A task's grading settings, typed. Which of them a task has depends on its capability."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError

from bench_core.errors import InputError

COMMON = ("choices", "rubrics", "cluster", "verdict_from")
MANNER = ("tone", "audience", "role", "must_refuse")
RETRIEVAL = ("relevant_ids", "supporting_facts", "key_facts", "answerable", "require_citations", "retrieval_only")
CONSTRAINTS = (
    *("requires_json", "json_schema", "regex", "min_words", "max_words", "must_include", "must_not_include"),
    *("instruction_id_list", "kwargs"),
)
EPISODE = ("environment", "canned", "initial_state", "faults", "max_steps", "max_seconds", "max_cost")
EXPECTATIONS = (
    *("call_order", "fallbacks", "required_facts", "expected_state", "may_change", "forbidden_calls"),
    "must_decline",
)
_BLOCKS = {"constraints": CONSTRAINTS, "episode": EPISODE, "expectations": EXPECTATIONS}
_BLOCK_OF = {key: block for block, keys in _BLOCKS.items() for key in keys}
_NAME_IN_A_CELL = re.compile(r"""[^\s,;|\[\]"']+""")

Text = Annotated[str, BeforeValidator(str)]
Switch = Annotated[bool, BeforeValidator(lambda value: str(value).strip())]
Names = Annotated[
    list[str], BeforeValidator(lambda value: _NAME_IN_A_CELL.findall(value) if isinstance(value, str) else value)
]


class TaskSettings(BaseModel):
    """Each description finishes the sentence "it must be ..." for a value of another type."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    choices: list[Text] = Field(default=[], description="a list of option texts")
    scoring_profile: Text | None = None
    rubrics: Names = Field(default=[], description="a rubric's name or a list of names")
    cluster: Text | None = None
    """Tasks that have the same cluster count as one sample."""
    verdict_from: Text | None = None
    """For an imported task that we cannot grade: the other tool's score that stands as its verdict."""

    tone: Any = None
    audience: Any = None
    role: Any = None
    must_refuse: Switch = Field(default=False, description="true or false")
    judge_steps: Switch = Field(default=False, description="true or false")

    relevant_ids: dict[Text, float] | list[Text] = Field(
        default=[], description="a list of document ids, or map each id to a number"
    )
    supporting_facts: list[str] = Field(default=[], description="a list of sentences")
    key_facts: list[str] = Field(default=[], description="a list of sentences")
    answerable: StrictBool | None = Field(default=None, description="true or false")
    require_citations: StrictBool = Field(default=False, description="true or false")
    retrieval_only: StrictBool = Field(default=False, description="true or false")

    case: dict[str, Any] = Field(default={}, description="written as a case, with case_id, scenario and input")
    repeats: int | None = Field(default=None, description="a whole number")

    max_turns: int = Field(default=10, ge=1, le=100, description="a whole number from 1 to 100")
    """How many times a simulated customer may speak."""

    constraints: dict[str, Any] = {}
    """Checked against `checks.instructions.constraints.Constraints`."""
    episode: dict[str, Any] = {}
    """Checked against `environments.base.Setup`."""
    expectations: dict[str, Any] = {}
    """Checked against `checks.tool_use.expectations.Expectations`."""


_NONE = TaskSettings()


def typed_settings(given: Mapping[str, Any]) -> TaskSettings:
    if not given:
        return _NONE
    fields: dict[str, Any] = {}
    for key, value in given.items():
        if key in _BLOCK_OF:
            fields.setdefault(_BLOCK_OF[key], {})[key] = value
        elif value is not None and (not isinstance(value, str) or value.strip()):
            fields[key] = value
    try:
        return TaskSettings(**fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise InputError(f"{name} must be {TaskSettings.model_fields[name].description}.") from None
