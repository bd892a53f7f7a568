"""What a run was made of, besides its config: its datasets and systems, and the versions of all that graded it."""

from typing import Any, Self

from pydantic import ConfigDict, Field

from bench_core.schema.parts import Record, Tool, digest
from bench_core.schema.task import Task
from bench_core.schema.verdicts import DEFAULT_CHECK


class _Part(Record):
    model_config = ConfigDict(allow_inf_nan=False)

    def changed(self, **fields: Any) -> Self:
        """Return a copy with these fields replaced."""
        return type(self)(**dict(self) | fields)


class DatasetSpec(_Part):
    name: str
    tasks: int
    hash: str


class CorpusSpec(_Part):
    """The documents that a system searched, as they were when the run began."""

    documents: int
    hash: str
    embedder: str | None = None


class SystemSpec(_Part):
    """A system under test, or the judge."""

    name: str
    provider: str
    model: str
    scripted: bool
    price: dict[str, Any] | None
    base_model: str | None = None
    """With `prompt`, the two parts of a system that is a model under a named prompt."""
    prompt: str | None = None
    corpus: CorpusSpec | None = None


class WrittenByModel(_Part):
    """How many tasks a model wrote, and how many of those no person has reviewed."""

    tasks: int
    unreviewed: int

    @property
    def note(self) -> str:
        reviewed = f"{self.unreviewed:,} of them unreviewed" if self.unreviewed else "all of them reviewed"
        return f"Model-written tasks: {self.tasks:,}, {reviewed}. They may differ from what real users ask."


class CustomerSpec(_Part):
    """The model that played the customers, and how often it spoilt a conversation."""

    model: SystemSpec
    conversations: int = 0
    faults: dict[str, int] = {}
    """The number of conversations by their first fault, those that were later resumed included."""
    out_of_turns: int = 0
    """The number of conversations that it had not ended when its turns ran out."""


class ServerListing(_Part):
    """What an MCP server offered when the run began."""

    tools: list[Tool]
    instructions: str = ""


class Examples(_Part):
    """A prompt's few-shot examples, as they were chosen when the run began."""

    tasks: list[Task]
    count: int
    by_question: bool


class Stopping(_Part):
    """The terms of a run that may stop once its question is answered."""

    planned: int
    """The number of results that it would have if it went on to the end."""
    note: str
    rules: dict[str, Any] | None = None
    baseline: str | None = None
    finishing: bool = False
    """It stopped early, and is now making the rest of its calls."""


class JudgeReplies(_Part):
    """The judge's replies that the run's results rest on."""

    oldest: str
    reused: int
    """How many of them were stored ones, and not asked for anew, when the run was last graded."""


class Screening(_Part):
    """How a judge did on a few answers whose verdict was known."""

    judge: str
    version: str
    at: str
    asked: int
    right: int
    unusable: int = 0
    cause: str = ""
    """Why the first of the unusable replies was so."""

    @property
    def passed(self) -> bool:
        """Two mistakes are allowed, as a reference may itself be wrong. Of twelve, a coin would pass 2% of the time."""
        return self.asked - self.right <= 2

    def why_turned_down(self) -> str:
        said = (
            f"The judge '{self.judge}' was turned down, and gave no second opinion: it was right on {self.right} of "
            f"{self.asked} answers whose verdict is known."
        )
        if self.unusable:
            said += f" It gave no usable reply on {self.unusable}: {self.cause.rstrip('.')}."
        return f"{said} Choose a stronger judge."


class JudgeLabels(_Part):
    """How many of a judge's fails and passes people have labelled, and how many of each they found wrong."""

    fails: int = 0
    wrong_fails: int = 0
    passes: int = 0
    wrong_passes: int = 0

    def __add__(self, other: "JudgeLabels") -> "JudgeLabels":
        return JudgeLabels(**{name: count + getattr(other, name) for name, count in self})


class EarlierScoring(_Part):
    replaced_at: str
    scorers: list[str]
    settings: dict[str, Any]


class Correction(_Part):
    at: str
    tasks: int
    earlier_datasets: list[DatasetSpec]


class CriterionVersion(_Part):
    """One wording of a judge's criterion, with the judge that rated by it."""

    check: dict[str, Any]
    judge: str
    judge_settings: str = ""
    """A fingerprint of the judge's system prompt, parameters and endpoint."""

    @property
    def name(self) -> str:
        return str(self.check["name"])

    @property
    def fingerprint(self) -> str:
        check = {key: value for key, value in self.check.items() if key not in ("required", "additional")}
        return digest([check, self.judge, self.judge_settings])[:8]


class Comparison(_Part):
    """One way in which the run's answers were compared in pairs."""

    criterion: str
    judge: str | None = None
    """None if people alone compared them."""
    judge_version: str = ""
    scripted: bool = False
    baseline: str | None = None
    pairs_per_task: int | None = None


class Imported(_Part):
    """Where a run that came in a bundle is from. Its config is for reading, and is never acted on."""

    run_id: str
    kind: str
    config: dict[str, Any]
    manifest_sha256: str
    at: str


class RunSpec(_Part):
    # What was asked, and of whom. These are fixed when the run begins.
    datasets: list[DatasetSpec]
    models: list[SystemSpec] = Field(min_length=1)
    packages: dict[str, str]
    prompts: dict[str, str]
    """The version of each capability's default prompt."""
    variables: list[str]
    """The columns that reach a system."""
    examples: dict[str, Examples] = {}
    warnings: list[str] = []
    """What the user was warned of when the run was started, and any later change in how its models are reached."""
    variable_settings: dict[str, str] = {}
    """Fingerprints of the environment variables that hold settings, which a resume must find unchanged."""
    tries: list[str] = []
    """The ids of the Launch form's tries, whose answers this run reuses."""
    stopping: Stopping | None = None
    customer: CustomerSpec | None = None
    servers: dict[str, ServerListing] = {}
    written_by_model: WrittenByModel | None = None

    # How it is graded. A rescoring replaces these.
    scorers: list[str]
    checks: list[str]
    profile: dict[str, Any]
    """What grading learnt from the whole datasets, of which the run may hold a sample."""
    semantic_similarity: str
    judge: SystemSpec | None
    rubrics: dict[str, str]
    judge_replies: JudgeReplies | None = None

    # What has happened to it since.
    earlier_scorings: list[EarlierScoring] = []
    corrections: list[Correction] = []
    criteria: list[CriterionVersion] = []
    comparisons: list[Comparison] = []
    screenings: list[Screening] = []
    """The newest screening of each judge, oldest first."""
    imported: Imported | None = None
    judge_labels_elsewhere: dict[str, JudgeLabels] = {}
    """In a bundle, the labels that each version of a judge had in the other runs of its workspace."""

    def with_screening(self, screening: Screening) -> Self:
        others = [each for each in self.screenings if each.version != screening.version]
        return self.changed(screenings=[*others, screening])

    def system(self, name: str) -> SystemSpec:
        return next(each for each in self.models if each.name == name)

    @property
    def system_names(self) -> list[str]:
        return [system.name for system in self.models]

    @property
    def origin_note(self) -> str | None:
        """Say that tasks are model-written, if any are."""
        return self.written_by_model.note if self.written_by_model else None

    @property
    def has_named_checks(self) -> bool:
        return any(name != DEFAULT_CHECK for name in self.checks)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)
