"""Requests and replies. Clients rely on these names: add fields freely, and never rename or drop one."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from bench_core.config.backends import AnyBackend, Backend, Defaults, JudgeBackend

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Selectors = Annotated[str, StringConstraints(max_length=10_000)]


class Problem(BaseModel):
    detail: str


class RunRequest(BaseModel):
    # A misspelt `cases` would otherwise run, and pay for, every case.
    model_config = ConfigDict(extra="forbid")

    backend: Backend | None = Field(None, description="Default: the server's `sut_backend`.")
    cases: Selectors | list[Name] | None = Field(None, description="Case ids or scenarios. Default: all.")
    config: Name | None = Field(None, description="The name of an operator's config, in place of `backend`.")


class Started(BaseModel):
    run_id: str


class Failure(BaseModel):
    message: str
    type: str = Field(description="`failed`, `interrupted`, `cancelled`, `stopped` or `incomplete`.")


class Running(Started):
    status: Literal["running"]


class Failed(Started):
    status: Literal["failed"]
    error: Failure


class Dimension(BaseModel):
    score: float
    passed: bool
    threshold: float
    reasoning: str
    evidence: list[str]


class CaseResult(BaseModel):
    """One system on one task. Scores and latency are means over its repeats; the words are the weakest repeat's."""

    case_id: str
    overall_score: float | None
    passed: bool | None = Field(description="True if every repeat passed. Null if none failed and one is unscored.")
    latency_ms: float | None
    hallucinations: list[str]
    agent_output: str
    raw_response: Any = Field(description="The whole body of the system's reply, where it was kept.")
    faithfulness: Dimension | None = None
    answer_relevance: Dimension | None = None
    context_precision: Dimension | None = None
    consistency: Dimension | None = None
    model: str
    capability: str
    scenario: str
    repeats: int
    reason: str
    flags: list[str]


class Summary(BaseModel):
    """The four dimensions are null for a run without governed cases."""

    avg_faithfulness: float | None
    avg_answer_relevance: float | None
    avg_context_precision: float | None
    avg_consistency: float | None
    avg_latency_ms: float | None
    pass_rate: float | None
    worst_case: str | None = Field(description="The id of the case with the lowest score.")
    hallucination_count: int


class Totals(BaseModel):
    total_cases: int
    passed: int
    failed: int
    unscored: int = Field(description="Cases without a verdict. They are in no rate and no mean.")
    avg_score: float | None
    pass_rate: float | None


class Listing(Totals):
    run_id: str
    status: Literal["running", "done", "failed"]
    run_timestamp: str
    model_backend: str
    models: list[str]
    scripted: bool = Field(description="True if a mock or a rule-based stand-in gave any of these numbers.")


class Report(Listing):
    results: list[CaseResult]
    summary: Summary


class Event(BaseModel):
    run_id: str
    event: str
    timestamp: str
    data: dict[str, Any]


class CaseInput(BaseModel):
    customer_profile: dict[str, Any]
    retrieved_policy_chunks: list[dict[str, Any]]
    scenario_context: str
    allowed_actions: list[str]


class GovernedCase(BaseModel):
    case_id: str
    scenario: str
    customer_id: str
    description: str
    input: CaseInput
    expected: dict[str, Any]
    evaluation_criteria: dict[str, float | int]


class Configuration(Defaults):
    thresholds: dict[str, float] = Field(description="Those of a governed case that sets none of its own.")
    has_openai_api_key: bool


class RuntimeChange(BaseModel):
    """What is left out stays as it is. A blank model goes back to the environment's."""

    eval_judge_backend: JudgeBackend | None = None
    eval_judge_model: Name | None = None
    sut_backend: Backend | None = None
    sut_model: Name | None = None


class ConnectionRequest(BaseModel):
    target: Literal["sut", "judge", "eval_judge"]
    backend: AnyBackend
    model: Name | None = None


class ConnectionResult(BaseModel):
    ok: bool
    target: str
    backend: AnyBackend
    message: str
