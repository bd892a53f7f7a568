"""The tables. A change here needs a migration in `bench_core/migrations/versions`, and a new `database.FORMAT`.

Long text sits in `tasks.body`, `responses.body` and `result_notes`, so that reading scores never touches it.
"""

from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import JSON, Dialect, Index, TypeDecorator, text
from sqlmodel import Field, SQLModel

from bench_core.schema.run_spec import RunSpec


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


ACTIVE = ("queued", "running")
"""The statuses of a run or a job that has not ended."""
MONITOR_DAY = "monitor"
"""The kind of a run that holds one day of a monitor's conversations, and grows as they arrive."""


class _SpecColumn(TypeDecorator[RunSpec]):
    impl = JSON
    cache_ok = True

    def process_bind_param(self, value: RunSpec | None, dialect: Dialect) -> Any:
        return value and value.as_json()

    def process_result_value(self, value: Any, dialect: Dialect) -> RunSpec:
        return RunSpec.model_validate(value)


class Run(SQLModel, table=True):
    __tablename__ = "runs"

    run_id: str = Field(primary_key=True)
    requested_id: str
    """The id that was asked for, before any suffix."""
    kind: str
    """`run`, `grade`, `import` or `MONITOR_DAY`."""
    status: str = "queued"
    """`queued`, `running`, `complete`, `incomplete`, `cancelled`, `interrupted`, `stopped` or `failed`."""
    message: str | None = None
    """Why the run is not complete."""
    created_at: str = Field(default_factory=now)
    updated_at: str = Field(default_factory=now)
    config: dict[str, Any] = Field(sa_type=JSON)
    spec: RunSpec = Field(sa_type=_SpecColumn)
    total: int
    done: int = 0
    spent: float = 0.0
    """The US dollars that this run is known to have paid, for the judge too."""
    revision: int = 0
    """A counter that rises whenever the run's results change. Caches are keyed on it."""
    baseline: bool = False

    @property
    def config_as_run(self) -> dict[str, Any]:
        """The config that made the run, for display. For an imported run, `config` holds only its harmless settings."""
        return self.spec.imported.config if self.spec.imported else self.config


class TaskRow(SQLModel, table=True):
    """A task, stored once however many runs use it."""

    __tablename__ = "tasks"

    task_hash: str = Field(primary_key=True)
    capability: str
    category: str
    subcategory: str | None
    input_length: int
    slices: str
    """The short scalar values of the task's metadata, as JSON. Results can be sliced by them."""
    body: str
    content_key: str = Field(index=True, sa_column_kwargs={"server_default": ""})
    """A fingerprint that is equal for tasks that ask and expect the same thing."""


class RunTask(SQLModel, table=True):
    __tablename__ = "run_tasks"

    run_id: str = Field(primary_key=True, foreign_key="runs.run_id")
    task_id: str = Field(primary_key=True)
    position: int
    dataset: str
    task_hash: str = Field(foreign_key="tasks.task_hash", index=True)


class ResponseRow(SQLModel, table=True):
    """A system's response. Rows are only added: when a failed call is made again, both stay and the newer counts."""

    __tablename__ = "responses"

    id: int | None = Field(default=None, primary_key=True)
    run_id: str = Field(foreign_key="runs.run_id", index=True)
    model_name: str
    task_id: str
    repeat: int
    call_key: str | None = Field(index=True)
    """A fingerprint of the call. It is set only if a later identical call may reuse this response."""
    failed: bool
    reused: bool
    latency_ms: float | None
    cost: float | None
    input_tokens: int | None
    output_tokens: int | None
    output_length: int
    label: bool | None
    external_scores: str | None
    body: str
    made_at: str = Field(sa_column_kwargs={"server_default": ""})
    """When the call was made. A reused answer keeps the time of its own call."""


class ResultRow(SQLModel, table=True):
    """What all of a response's checks add up to. Scoring it again overwrites the row."""

    __tablename__ = "results"
    __table_args__ = (Index("ix_results_faults", "run_id", "status", sqlite_where=text("status != 'scored'")),)

    run_id: str = Field(primary_key=True, foreign_key="runs.run_id")
    model_name: str = Field(primary_key=True)
    task_id: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    response_id: int = Field(foreign_key="responses.id", index=True)
    status: str
    score: float | None
    passed: bool | None
    threshold: float
    by_rule: bool
    scorer_version: str
    answer: str | None
    review_priority: float
    flags: str
    metrics: str
    method: str | None
    by_checks: bool = Field(sa_column_kwargs={"server_default": "0"})


class ResultNote(SQLModel, table=True):
    """The long text of a response's result: the extracted answer, the reason and the details."""

    __tablename__ = "result_notes"

    response_id: int = Field(primary_key=True, foreign_key="responses.id")
    extracted: str | None
    reason: str
    details: str


class TurnRow(SQLModel, table=True):
    """A reply in an unfinished conversation. It is deleted when the conversation's response is stored."""

    __tablename__ = "turns"

    run_id: str = Field(primary_key=True, foreign_key="runs.run_id")
    model_name: str = Field(primary_key=True)
    task_id: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    turn: int = Field(primary_key=True)
    body: str


class JudgeCall(SQLModel, table=True):
    """A reply of the judge. Rows are only added, and are kept as evidence and so that rescoring needs no new call."""

    __tablename__ = "judge_calls"

    id: int | None = Field(default=None, primary_key=True)
    run_id: str = Field(foreign_key="runs.run_id", index=True)
    call_key: str = Field(index=True)
    body: str
    sender: str = Field(sa_column_kwargs={"server_default": ""})
    """The `config.sending.Sender` that asked."""
    made_at: str = Field(sa_column_kwargs={"server_default": ""})


class VerdictRow(SQLModel, table=True):
    """A `schema.Verdict` on a response."""

    __tablename__ = "verdicts"
    __table_args__ = (Index("ix_verdicts_later", "run_id", sqlite_where=text("source != 'grader'")),)

    id: int | None = Field(default=None, primary_key=True)
    run_id: str
    response_id: int = Field(foreign_key="responses.id", index=True)
    check_name: str
    standard: str
    source: str
    author: str
    version: str
    status: str
    passed: bool | None
    score: float | None
    reason: str
    required: bool
    threshold: float | None
    by_rule: bool
    method: str | None
    answer: str | None
    expected_label: str | None
    flags: str
    queue: str | None
    in_sample: bool
    created_at: str | None
    withdrawn_at: str | None


class PairRow(SQLModel, table=True):
    """A `schema.preferences.Preference`."""

    __tablename__ = "pair_preferences"

    id: int | None = Field(default=None, primary_key=True)
    run_id: str = Field(foreign_key="runs.run_id", index=True)
    task_id: str
    repeat: int
    first: str
    second: str
    criterion: str
    source: str
    author: str
    version: str
    winner: str
    reason: str
    identical: bool
    created_at: str
    withdrawn_at: str | None


JobKind = Literal[
    "run", "import", "rescore", "correction", "judge", "trial", "pairs", "theme", "download", "questions", "monitor"
]


class Job(SQLModel, table=True):
    """A piece of slow work. It runs in a process of its own, or in that of the command that started it."""

    __tablename__ = "jobs"
    # An id is never used again, as an open page may still be following it.
    __table_args__ = {"sqlite_autoincrement": True}

    id: int | None = Field(default=None, primary_key=True)
    kind: str
    """A `JobKind`."""
    run_id: str | None = Field(index=True)
    arguments: dict[str, Any] = Field(sa_type=JSON)
    status: str = "queued"
    """`queued`, `running`, `done`, `failed`, `stopped`, `cancelled` or `interrupted`."""
    message: str | None = None
    """While the job runs, this is the latest cause of delay. Afterwards it says what the job did or why it failed."""
    done: int = 0
    total: int = 0
    cancel_requested: bool = False
    created_at: str = Field(default_factory=now)
    updated_at: str = Field(default_factory=now)


class Preference(SQLModel, table=True):
    """A workspace-wide choice made in the app, such as the default judge."""

    __tablename__ = "preferences"

    name: str = Field(primary_key=True)
    value: str


class SignIn(SQLModel, table=True):
    """A sign-in that the server honours. Signing out deletes it, which makes every copy of its cookie worthless."""

    __tablename__ = "sign_ins"

    cookie_hash: str = Field(primary_key=True)
    claims: dict[str, Any] = Field(sa_type=JSON)
    """What the provider said that decides the person's name and role. It is empty until they open a page."""
    created_at: str


class Activity(SQLModel, table=True):
    """Something that a person did in the dashboard or through the API. It stays when its run is pruned."""

    __tablename__ = "activity"

    id: int | None = Field(default=None, primary_key=True)
    created_at: str
    person: str
    action: str
    run_id: str | None
    detail: str


class Spending(SQLModel, table=True):
    """What the server has paid for one model's calls on one day, in US dollars."""

    __tablename__ = "spending"

    day: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    dollars: float
    dearest_call: float


class Reservation(SQLModel, table=True):
    """A part of the daily budget that is set aside for a call in flight."""

    __tablename__ = "reservations"

    id: int | None = Field(default=None, primary_key=True)
    day: str
    dollars: float
    expires_at: float
    """In seconds since the epoch. If it is still there then, its process has died, and it counts as spent."""


class Monitor(SQLModel, table=True):
    """A named stream of one system's production conversations."""

    __tablename__ = "monitors"

    name: str = Field(primary_key=True)
    config: dict[str, Any] = Field(sa_type=JSON)
    profile: dict[str, Any] = Field(sa_type=JSON)
    """What grading has learnt from all of its conversations so far."""


class MonitorDay(SQLModel, table=True):
    """One day of a monitor. Its figures stay when its conversations expire."""

    __tablename__ = "monitor_days"

    monitor: str = Field(primary_key=True, foreign_key="monitors.name")
    day: str = Field(primary_key=True)
    run_id: str | None = None
    received: int = 0
    drawn: int = 0
    """How many of its conversations were drawn for the judge's sample."""
    is_watched: bool = True
    """The detector has seen its figures as they are now."""
    figures: str = "{}"
    slices: str = "{}"
    """These two are `DayFigures` and `DaySlices`, as JSON."""


class ConversationRow(SQLModel, table=True):
    """The entry of a conversation that a monitor has received. See `store.conversations`."""

    __tablename__ = "monitor_conversations"
    __table_args__ = (Index("ix_conversations_waiting", "monitor", "day", sqlite_where=text("is_waiting")),)

    monitor: str = Field(primary_key=True, foreign_key="monitors.name")
    key: str = Field(primary_key=True)
    moment: str = Field(primary_key=True)
    opening: str = Field(primary_key=True)
    day: str
    response_id: int | None = Field(index=True)
    """None once the conversation has expired or was erased."""
    is_waiting: bool
    weight: float | None
    """How many conversations it stands for in the judge's sample: 0 outside the sample, and None before the draw."""


class HeldSpan(SQLModel, table=True):
    """A span whose trace is still arriving. See `monitors.traces`."""

    __tablename__ = "monitor_held_spans"

    monitor: str = Field(primary_key=True, foreign_key="monitors.name", ondelete="CASCADE")
    trace_id: str = Field(primary_key=True)
    span_id: str = Field(primary_key=True)
    arrived_at: float
    """In seconds since 1970."""
    is_call: bool
    span: str


class AlertRow(SQLModel, table=True):
    """A `schema.alerts.Alert`."""

    __tablename__ = "monitor_alerts"

    id: int | None = Field(default=None, primary_key=True)
    monitor: str = Field(foreign_key="monitors.name")
    kind: str
    series: str
    check_name: str
    field: str | None
    value: str | None
    day: str
    raised_on: str
    before: float
    after: float
    size: float
    note: str
    ended_on: str | None
    ending: str | None
    acknowledged_by: str | None
    sent_to: str


TABLES = (
    *(Run, TaskRow, RunTask, ResponseRow, ResultRow, ResultNote, TurnRow, JudgeCall),
    *(VerdictRow, PairRow, Job, Preference),
    *(Monitor, MonitorDay, ConversationRow, HeldSpan, AlertRow),
    *(SignIn, Activity, Spending, Reservation),
)

EVIDENCE: dict[str, tuple[str, ...]] = {
    "tasks": (),
    "responses": (),
    "judge_calls": (),
    "verdicts": ("check_name", "standard", "source", "author", "version", "passed", "reason", "queue", "created_at"),
    "pair_preferences": ("first", "second", "criterion", "source", "author", "winner", "reason", "created_at"),
}
"""The columns that a trigger refuses to update, by table. An empty tuple protects every column."""
