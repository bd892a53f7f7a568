"""A set of model-written questions, with those that were dropped and what people decided of the rest."""

from collections import Counter
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bench_core.analysis.wording import counted, listed
from bench_core.checks.rag.retrieval import document_of
from bench_core.config.validation import explain
from bench_core.errors import InputError
from bench_core.schema import Chunk, Task, digest
from bench_core.schema.origin import MODEL_WRITTEN, ORIGIN, REVIEW, WRITTEN_FROM

Kind = Literal["one_passage", "two_passages", "unanswerable"]
Review = Literal["unreviewed", "accepted", "edited", "rejected"]
KIND_NAMES: dict[Kind, str] = {
    "one_passage": "from one passage",
    "two_passages": "from two passages",
    "unanswerable": "unanswerable",
}
MAX_SIZE = 5_000


class Order(BaseModel):
    """What is to be written."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    corpus: str
    size: int = Field(default=50, ge=1, le=MAX_SIZE)
    two_passages: float = Field(default=0.15, ge=0, le=1)
    unanswerable: float = Field(default=0.15, ge=0, le=1)
    passage_words: int = Field(default=120, ge=20, le=2_000)
    name: str = ""
    """By default the set is named after the corpus."""

    @model_validator(mode="after")
    def _shares_fit(self) -> "Order":
        if self.two_passages + self.unanswerable > 1:
            raise ValueError("the shares of two-passage and unanswerable questions add up to more than the whole")
        return self

    @property
    def wanted(self) -> dict[Kind, int]:
        two = round(self.size * self.two_passages)
        unanswerable = min(round(self.size * self.unanswerable), self.size - two)
        return {"one_passage": self.size - two - unanswerable, "two_passages": two, "unanswerable": unanswerable}


def parse_order(**settings: Any) -> Order:
    """Check an order's settings. One that is None takes its default."""
    try:
        return Order(**{name: value for name, value in settings.items() if value is not None})
    except ValidationError as error:
        raise InputError(explain(error, Order)) from None


class Question(BaseModel):
    kind: Kind
    passages: list[Chunk]
    """What it was written from."""
    text: str
    answer: str = ""
    facts: list[str] = []
    """The sentences of the passages that the answer needs."""
    dropped: str | None = None
    """Why it is not part of the set, if a check found a reason."""
    reading: str | None = None
    """What the checker last answered, if it was asked."""
    review: Review = "unreviewed"
    as_written: tuple[str, str] | None = None
    """The model's own question and answer, once a person has changed them."""

    @property
    def task_id(self) -> str:
        """An id that stays the same when the question is edited."""
        text = self.as_written[0] if self.as_written else self.text
        return f"q-{digest([text, [passage.document_id for passage in self.passages]])[:12]}"

    @property
    def documents(self) -> list[str]:
        return list(dict.fromkeys(document_of(passage.document_id) for passage in self.passages))

    def as_task(self, writer: str) -> Task:
        """Return the task. Its passages are no `context`, as a system must find them for itself."""
        grading = {"relevant_ids": self.documents, "supporting_facts": self.facts}
        return Task(
            task_id=self.task_id,
            capability="rag",
            input_text=self.text,
            expected_output=self.answer or None,
            category=self.documents[0],
            metadata={
                **({"answerable": False} if self.kind == "unanswerable" else grading),
                "cluster": self.passages[0].document_id,
                "kind": self.kind,
                ORIGIN: MODEL_WRITTEN,
                "written_by": writer,
                REVIEW: self.review,
                WRITTEN_FROM: [passage.content for passage in self.passages],
            },
        )


class QuestionSet(BaseModel):
    name: str
    created_at: str
    order: Order
    fingerprint: str
    """Of the documents, as they were when the questions were written."""
    writer: str
    checker: str
    notes: list[str] = []
    """What was left out of the documents, or assumed about them."""
    written: list[Question] = []
    """All that the model wrote, those that were dropped included."""
    spent: float = 0.0
    failed_calls: int = 0

    @property
    def kept(self) -> list[Question]:
        return [question for question in self.written if not question.dropped]

    def tasks(self, *, with_unreviewed: bool) -> list[Task]:
        reviews = ("accepted", "edited", "unreviewed") if with_unreviewed else ("accepted", "edited")
        return [question.as_task(self.writer) for question in self.kept if question.review in reviews]

    def counts(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "written": len(self.written),
            "kept": len(self.kept),
            "kinds": Counter(question.kind for question in self.kept),
            "dropped": Counter(question.dropped for question in self.written if question.dropped),
            "failed_calls": self.failed_calls,
            "spent": self.spent,
        }

    def sentences(self) -> list[str]:
        """Say how many questions were kept and of what kinds, why the others were dropped, and what it cost."""
        kept = self.kept
        said = [f"{self.writer} wrote {counted(len(self.written), 'question')}, and {len(kept):,} passed the checks."]
        kinds, reasons = self.counts()["kinds"], self.counts()["dropped"]
        asked = [
            f"{kinds[kind]:,} {KIND_NAMES[kind]} ({wanted:,} wanted)"
            for kind, wanted in self.order.wanted.items()
            if wanted or kinds[kind]
        ]
        if kept:
            documents = {name for question in kept for name in question.documents}
            said.append(f"They cover {counted(len(documents), 'document')}: {listed(asked)}.")
        if reasons:
            said.append(f"Dropped: {'; '.join(f'{reason} ({count:,})' for reason, count in reasons.most_common())}.")
        if self.failed_calls:
            said.append(f"{counted(self.failed_calls, 'call')} to a model failed.")
        if self.spent:
            said.append(f"It cost ${self.spent:.4f}.")
        return said
