"""A file that someone has uploaded, with how they have said that it is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from bench_core.config.datasets import DatasetOptions
from bench_core.schema import Task, digest
from bench_core.tasks.files.reader import read_dataset, read_outputs


@dataclass(frozen=True)
class Upload:
    path: Path
    mapping: Mapping[str, str]
    options: DatasetOptions
    has_outputs: bool

    def tasks(self) -> list[Task]:
        """Return the file's tasks, without any outputs. A task needs no answer, as a run may bring its own checks."""
        if not self.has_outputs:
            return read_dataset(self.path, self.mapping, run_has_checks=True, options=self.options).tasks
        outputs = read_outputs(self.path, self.mapping, run_has_checks=True, options=self.options)
        return list({output.task.task_id: output.task for output in outputs}.values())

    def fingerprint(self) -> str:
        return digest([dict(self.mapping), self.options.model_dump(), sha256(self.path.read_bytes()).hexdigest()])
