"""A file that someone has uploaded, with how they have said that it is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from secrets import token_bytes

from bench_core.config.datasets import DatasetOptions
from bench_core.config.redaction import RedactSettings
from bench_core.schema import Task, digest
from bench_core.tasks.files.reader import read_dataset, read_outputs
from bench_core.tasks.files.redacting import redacting_for

_KEY_OF_THIS_PROCESS = token_bytes(32)
"""A fingerprint is stored, and a plain hash of a file could confirm a guess at the personal data in it."""


@dataclass(frozen=True)
class Upload:
    path: Path
    mapping: Mapping[str, str]
    options: DatasetOptions
    has_outputs: bool
    redact: RedactSettings = field(default_factory=lambda: RedactSettings(enabled=False))

    def tasks(self, workspace: Path) -> list[Task]:
        """Return the file's tasks, without any outputs. A task needs no answer, as a run may bring its own checks."""
        redacting, options = redacting_for(workspace, self.redact), self.options
        if self.has_outputs:
            outputs = read_outputs(self.path, self.mapping, run_has_checks=True, options=options, redacting=redacting)
            tasks = list({output.task.task_id: output.task for output in outputs}.values())
        else:
            tasks = read_dataset(
                self.path, self.mapping, run_has_checks=True, options=options, redacting=redacting
            ).tasks
        if redacting:
            redacting.require_marked_columns()
        return tasks

    def fingerprint(self) -> str:
        """Return what tells this upload from another, for as long as this process lives."""
        content = blake2b(self.path.read_bytes(), key=_KEY_OF_THIS_PROCESS).hexdigest()
        return digest([dict(self.mapping), self.options.model_dump(), content])
