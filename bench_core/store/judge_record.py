"""A judge's record against people's labels, over all the runs of a workspace."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from bench_core.schema import UNSURE, digest
from bench_core.schema.run_spec import JudgeLabels
from bench_core.schema.verdicts import BLIND_QUEUES
from bench_core.store.database import Store
from bench_core.store.tables import Run
from bench_core.store.verdicts import review_states

# Labels on rows that somebody picked would make the judge look worse than it is, so only two kinds count: the newest
# label on a row that was drawn blind, and the label that came with a recorded output.
_COMPARED = f"""
    WITH blind AS (
        SELECT response_id, standard FROM verdicts
        WHERE run_id = :run_id AND source != 'grader' AND withdrawn_at IS NULL AND queue IN {BLIND_QUEUES}
    ), compared AS (
        SELECT o.version, o.standard, p.body, o.passed, coalesce(iif((o.response_id, o.standard) IN blind, (
            SELECT newest.passed FROM verdicts newest
            WHERE newest.response_id = o.response_id AND newest.source = 'person' AND newest.withdrawn_at IS NULL
                AND newest.check_name = o.check_name AND newest.standard = o.standard AND newest.queue != 'carried'
            ORDER BY newest.id DESC LIMIT 1
        ), NULL), p.label) AS people
        FROM verdicts o JOIN responses p ON p.id = o.response_id
        WHERE o.run_id = :run_id AND o.source != 'grader' AND o.source = 'judge' AND o.version != ''
            AND o.passed IS NOT NULL AND o.withdrawn_at IS NULL AND o.flags != '{UNSURE}'
    )
    SELECT version, standard, json_extract(body, '$.text', '$.tool_calls'), passed, people
    FROM compared WHERE people IS NOT NULL"""

Compared = dict[str, dict[str, tuple[bool, bool]]]
"""For each judge, its verdict and people's, by a fingerprint of the answer and of the standard that it was held to."""


def compared_in(store: Store, run_id: str) -> Compared:
    compared: Compared = {}
    with store.read() as connection:
        for version, standard, answer, judge, people in connection.exec_driver_sql(_COMPARED, {"run_id": run_id}):
            compared.setdefault(version, {})[digest([standard, answer])] = bool(judge), bool(people)
    return compared


def judge_records(store: Store) -> "JudgeRecords":
    return JudgeRecords(store, {run_id: compared_in(store, run_id) for run_id in review_states(store)})


class JudgeRecords:
    """How each judge's second opinions compare with people's labels. A judge is known by its version.

    An answer counts once however many runs have it, or grading a labelled file again would pass for new evidence.
    """

    def __init__(self, store: Store, by_run: Mapping[str, Compared]) -> None:
        self._by_run = by_run
        with store.read() as connection:
            query = "SELECT run_id FROM runs WHERE json_extract(spec, '$.imported') IS NOT NULL"
            self._imported = set(connection.exec_driver_sql(query).scalars())

    def for_run(self, run: Run, version: str) -> JudgeLabels:
        """Return all the labels that count for this judge in this run."""
        own = _counted(self._by_run.get(run.run_id, {}).get(version, {}).values())
        return own + self.elsewhere(run).get(version, JudgeLabels())

    def elsewhere(self, run: Run) -> dict[str, JudgeLabels]:
        """Return each judge's labels in the other runs. A run from a bundle has those of the workspace that it left."""
        if run.spec.imported or run.spec.judge_labels_elsewhere:
            return run.spec.judge_labels_elsewhere
        own = self._by_run.get(run.run_id, {})
        others: Compared = defaultdict(dict)
        for run_id, by_version in self._by_run.items():
            if run_id != run.run_id and run_id not in self._imported:
                for version, compared in by_version.items():
                    seen_here = own.get(version, {})
                    others[version] |= {answer: pair for answer, pair in compared.items() if answer not in seen_here}
        return {version: _counted(compared.values()) for version, compared in others.items() if compared}


def _counted(pairs: Iterable[tuple[bool, bool]]) -> JudgeLabels:
    """Count pairs of the judge's verdict and people's."""
    seen = Counter(pairs)
    return JudgeLabels(
        fails=seen[False, False] + seen[False, True],
        wrong_fails=seen[False, True],
        passes=seen[True, True] + seen[True, False],
        wrong_passes=seen[True, False],
    )
