"""How often the printed 95% intervals hold the pass rate that people gave, and how wide they are.

    python -m benchmarks.coverage DATA/labelled/filings.jsonl ... [--by category]

Each file holds recorded outputs with a `label`. The default graders, which never see it, grade the file offline.
"""

import argparse
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bench_core
from bench_core.analysis.arrays import numbers
from bench_core.analysis.columns import META
from bench_core.analysis.compare.pairing import pair
from bench_core.analysis.summary import pass_rates
from bench_core.query.frames import frame
from bench_core.store.database import Store

_FEWEST_SHARED_TASKS = 10
"""The interval of a pair that shares fewer tasks is so wide that it would be held whatever the grader did."""


def coverage(rows: pd.DataFrame) -> dict[str, float]:
    """Return the figures for one set's systems, and for the differences between every two of them."""
    rows = rows[rows["passed"].notna() & rows["label"].notna()]
    rates = pass_rates(rows, ["model_name"]).set_index("model_name")
    people = rows["label"].astype(float).groupby(rows["model_name"], observed=True).mean().reindex(rates.index)
    differences_held = []
    for first, second in combinations(rates.index, 2):
        pairs = pair(rows[rows["model_name"] == first], rows[rows["model_name"] == second])
        test = pairs.change(*pairs.verdicts()).iloc[0]
        if test["n"] >= _FEWEST_SHARED_TASKS:
            before, after = pairs.per_task(numbers(pairs.first, "label"), numbers(pairs.second, "label"))
            differences_held.append(test["ci_low"] <= np.nanmean(after - before) <= test["ci_high"])
    return {
        "systems": len(rates),
        "held": int(people.between(rates["ci_low"], rates["ci_high"]).sum()),
        "median width": round(100 * (rates["ci_high"] - rates["ci_low"]).median(), 1),
        "pairs": len(differences_held),
        "pairs held": int(sum(differences_held)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--by", help="A column, for each of whose values the figures are given too.")
    arguments = parser.parse_args()
    figures = {}
    with TemporaryDirectory() as workspace:
        for path in arguments.files:
            run = bench_core.grade(path, run_id=path.stem, judge_model=None, workspace=workspace)
            rows = frame(Store(Path(workspace)), [run.run_id])
            figures[path.stem] = coverage(rows)
            column = next((name for name in (arguments.by, f"{META}{arguments.by}") if name in rows), None)
            if column:
                figures |= {
                    f"{path.stem}, {value}": coverage(own) for value, own in rows.groupby(column, observed=True)
                }
    print(pd.DataFrame.from_dict(figures, orient="index").to_string())


if __name__ == "__main__":
    main()
