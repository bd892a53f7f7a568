"""What an audit shows while it is under way.

Its figures move in steps, because one that moved with each label would give that label away. They rest on the labels
that count and on the grader's verdicts, so they need not be worked out again after any other label.
"""

from dataclasses import dataclass

import pandas as pd

from bench_core.analysis.columns import KEY
from bench_core.analysis.reading import reads
from bench_core.analysis.trust.audit import INPUTS, audit_estimate
from bench_core.analysis.trust.audit_order import in_audit_order, sorted_by_turn

_LABELS = ["audit_passed", "audit_in_sample"]


@dataclass(frozen=True)
class AuditLabels:
    """Some blind labels, each with the index of its row."""

    index: list[int]
    passed: list[bool]
    in_sample: list[bool]

    def laid_over(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the frame with these labels as its only blind ones."""
        return frame.assign(
            audit_passed=pd.Series(self.passed, self.index, dtype="boolean").reindex(frame.index),
            audit_in_sample=pd.Series(self.in_sample, self.index, dtype=bool).reindex(frame.index, fill_value=False),
        )


@reads(*KEY, "stored_model", *_LABELS)
def audited_rows(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["audit_passed"].notna()]


def in_whole_steps(audited: pd.DataFrame, turns: pd.Series, step: int) -> AuditLabels:
    """Return the first labels of `audited_rows`: a multiple of `step` of them, or all once the audit is complete."""
    rows = sorted_by_turn(audited.join(turns, how="inner"))
    if len(rows) < len(turns):
        rows = rows.head(len(rows) // step * step)
    return AuditLabels(rows.index.tolist(), *(rows[name].tolist() for name in _LABELS))


@reads(*(name for name in INPUTS if name not in _LABELS), "variant", "task_key", "repeat", stored=True)
def estimate_from(frame: pd.DataFrame, labels: AuditLabels) -> pd.DataFrame:
    """Return the `audit_estimate` that these labels give."""
    return audit_estimate(in_audit_order(labels.laid_over(frame)))
