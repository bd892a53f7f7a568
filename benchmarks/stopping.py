"""Replay recorded verdicts in random orders, looking as a run with `stop_when` does.

python -m benchmarks.stopping FILE [SEEDS]
"""

import sys
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bench_core
from bench_core.analysis.ranking.stopping import decide_ranking, next_look
from bench_core.query.frames import frame
from bench_core.store.database import Store

PAIR = ["6b_finetuning", "175b_finetuning"]


def replay(rows: pd.DataFrame, seed: int) -> tuple[str | None, float]:
    """The outcome, and the share of the calls that were made."""
    cluster = rows["cluster"].cat.remove_unused_categories().cat.codes.to_numpy()
    place = np.random.default_rng(seed).permutation(cluster.max() + 1)[cluster]
    made, contenders, reached = np.zeros(len(rows), dtype=bool), list(rows["model_name"].unique()), 0
    while reached <= place.max():
        reached = next_look(reached)
        made |= rows["model_name"].isin(contenders).to_numpy() & (place < reached)
        decision = decide_ranking(rows[made])
        if not (contenders := decision.contenders):
            break
    return decision.outcome, float(made.mean())


def main(file: str, seeds: str = "200") -> None:
    with TemporaryDirectory() as folder:
        rows = frame(Store(folder), [bench_core.grade(file, workspace=folder).run_id])
    rows = rows.assign(stopping=pd.Series("Replayed.", rows.index, dtype="category"))
    on_the_same_tasks = rows[rows["task_key"].isin(rows["task_key"][rows["model_name"] == PAIR[0]])]
    for own in (rows[rows["model_name"].isin(PAIR)], on_the_same_tasks):
        outcomes, shares = zip(*(replay(own, seed) for seed in range(int(seeds))), strict=True)
        counts = pd.Series(outcomes).value_counts(dropna=False).to_dict()
        print(
            f"{own['model_name'].nunique()} systems: a median of {median(shares):.1%} of the calls; {counts}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
