"""The types that flow through the one pipeline: Task -> Prompt -> Response -> Score -> Verdict -> Result."""

from bench_core.schema.capabilities import CAPABILITIES, CAPABILITY_LABELS, Capability, capabilities_with
from bench_core.schema.exchange import Prompt, Response
from bench_core.schema.parts import Chunk, Content, Message, Tool, ToolCall, chat_text, content_text, digest, text_of
from bench_core.schema.results import (
    BY_RULE,
    CLASSIC_THRESHOLD,
    FIELD,
    METHODS,
    NO_LABEL,
    SCRIPTED,
    SCRIPTED_NOTE,
    SEVERAL_LABELS,
    UNGRADED,
    UNSURE,
    RecordedOutput,
    Result,
    Score,
    shown_name,
    system_name,
)
from bench_core.schema.task import Task
from bench_core.schema.verdicts import DEFAULT_CHECK, WHOLE_RESULT, Status, Verdict

__all__ = [
    "BY_RULE",
    "CAPABILITIES",
    "CAPABILITY_LABELS",
    "CLASSIC_THRESHOLD",
    "DEFAULT_CHECK",
    "FIELD",
    "METHODS",
    "NO_LABEL",
    "SCRIPTED",
    "SCRIPTED_NOTE",
    "SEVERAL_LABELS",
    "UNGRADED",
    "UNSURE",
    "WHOLE_RESULT",
    "Capability",
    "Chunk",
    "Content",
    "Message",
    "Prompt",
    "RecordedOutput",
    "Response",
    "Result",
    "Score",
    "Status",
    "Task",
    "Tool",
    "ToolCall",
    "Verdict",
    "capabilities_with",
    "chat_text",
    "content_text",
    "digest",
    "shown_name",
    "system_name",
    "text_of",
]
