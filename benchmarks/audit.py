"""Seeded audits that stop when they are settled, with a labelled file's own labels as the reviewer.

    python -m benchmarks.audit FILE [AUDITS]

Each takes a pair of systems that people's labels tell apart, and looks at the result after every ten labels.
"""

import sys
from itertools import combinations, cycle, islice
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd

import bench_core
from bench_core.analysis.compare.pairing import pair
from bench_core.analysis.compare.verdict import compare
from bench_core.analysis.trust.audit_order import audit_sequence
from bench_core.analysis.trust.audited import Audited, audited_difference
from bench_core.query.frames import frame
from bench_core.store.database import Store

TASKS_BETWEEN_LOOKS = 5


def audit_until_settled(first: pd.DataFrame, second: pd.DataFrame, seed: int) -> Audited:
    turn = audit_sequence(pd.concat([first, second]), seed)["turn"]
    pairs, turns = pair(first, second), [turn[side.index].to_numpy() for side in (first, second)]
    for tasks in range(10, int(turn.max()) + TASKS_BETWEEN_LOOKS + 1, TASKS_BETWEEN_LOOKS):
        for side, own in zip((pairs.first, pairs.second), turns, strict=True):
            side["audit_passed"] = side["label"].where(own < tasks)
        if (found := audited_difference(pairs, seed)) and found.verdict != "inconclusive":
            break
    assert found
    return found


def without_a_grader(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(grader_passed=True, by_rule=True, doubtful_task=False)


def main(file: str, audits: str = "500") -> None:
    with TemporaryDirectory() as folder:
        rows = frame(Store(folder), [bench_core.grade(file, workspace=folder).run_id])
    systems = [own for _, own in rows.groupby("model_name", observed=True)]
    pairs = [
        (a, b, compare(a.assign(passed=a["label"]), b.assign(passed=b["label"]))) for a, b in combinations(systems, 2)
    ]
    apart = [each for each in pairs if each[2].verdict != "inconclusive"]
    for name, chosen, count, change in (
        ("Pairs that differ", apart, int(audits), pd.DataFrame.copy),
        ("The same, with no grader", apart, int(audits), without_a_grader),
        (
            "Pairs that do not differ",
            [each for each in pairs if each[2].verdict == "inconclusive"],
            int(audits) // 10,
            pd.DataFrame.copy,
        ),
    ):
        found = [
            (audit_until_settled(change(a), change(b), seed), people)
            for seed, (a, b, people) in enumerate(islice(cycle(chosen), count))
        ]
        if found:
            covered = sum(audit.ci_low <= (people.difference or 0) <= audit.ci_high for audit, people in found)
            wrong = sum(audit.verdict not in ("inconclusive", people.verdict) for audit, people in found)
            labels = median(2 * audit.n for audit, _ in found)
            said = f"{covered} of {len(found)} cover, {wrong} name another winner; median {labels:g} labels"
            print(f"{name} ({len(chosen)}): {said}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
