"""What the judge and people have said of one run's results. After a label, only the result that it is about is read."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from bench_core.analysis.columns import DTYPES, STANDING_COLUMNS
from bench_core.store.database import Store
from bench_core.store.results import Graded, graded_results
from bench_core.store.verdicts import ReviewState, reviewed_since

_FIELDS = {name: DTYPES[name] for name in STANDING_COLUMNS} | {"judge_version": "str", "judge_failed": "bool"}
"""The fields of a `schema.standing.Standing` that frames need."""
_DTYPES = {"run_id": "str", "response_id": "int64", "check": "str"} | _FIELDS
_BYTES_A_LABELLED_RESULT = 4_000


def _standings(lines: list[tuple[object, ...]] | None = None) -> pd.DataFrame:
    return pd.DataFrame(lines or [], columns=list(_DTYPES), dtype=object).astype(_DTYPES)


NO_STANDINGS = _standings()


@dataclass(frozen=True)
class RunReviews:
    state: ReviewState = field(default_factory=ReviewState)
    standings: pd.DataFrame = field(default_factory=lambda: NO_STANDINGS)
    """What stands on each reviewed result, where `check` is missing, and on each of its checks."""
    labelled: dict[int, Graded] = field(default_factory=dict)
    """The results that people have labelled, by the id of their response."""

    @property
    def nbytes(self) -> int:
        return int(self.standings.memory_usage().sum()) + _BYTES_A_LABELLED_RESULT * len(self.labelled)

    @cached_property
    def judge_versions(self) -> list[str]:
        """The judges whose opinions stand on some result."""
        return sorted(self.standings["judge_version"][self.standings["judge_passed"].notna()].unique())

    def brought_up_to(self, store: Store, run_id: str, state: ReviewState) -> "RunReviews":
        """Return these reviews with the verdicts that have been added or withdrawn since."""
        changed = reviewed_since(store, run_id, self.state, state)
        lines, labelled = [], dict(self.labelled)
        for graded in graded_results(store, changed):
            for check, stands in [(None, graded.standing), *graded.standing.checks.items()]:
                lines.append((run_id, graded.response_id, check, *(getattr(stands, name) for name in _FIELDS)))
            if graded.labels:
                labelled[graded.response_id] = graded
            else:
                labelled.pop(graded.response_id, None)
        unchanged = self.standings[~self.standings["response_id"].isin(changed)]
        return RunReviews(state, pd.concat([unchanged, _standings(lines)], ignore_index=True), labelled)
