import json

import numpy as np
import pytest

from bench_core.analysis.ranking.repeats import pass_at_k
from bench_core.analysis.ranking.robustness import robustness
from bench_core.analysis.ranking.trend import standing_regressions, trend
from tests.frames import repeated, results, stack


def test_a_run_is_held_against_the_last_comparable_one():
    frame = stack(
        results(np.arange(50) < 25, run_id="c"),
        results(np.arange(50) < 40, run_id="a"),
        results(np.zeros(50), run_id="b", scorer_version="2"),
        results(np.arange(50) < 23, run_id="d"),
    )
    table = trend(frame, list("abcd"))
    assert table["previous_run"].fillna("").tolist() == ["", "", "a", "c"]
    assert table["regression"].tolist() == [False, False, True, False]
    assert table.at[2, "change"] == pytest.approx(-0.3)


def test_a_line_joins_runs_on_the_same_tasks_and_other_tasks_win_nothing_back():
    other = [f"other{number}" for number in range(50)]
    frame = stack(
        results(np.arange(50) < 45, run_id="a"),
        results(np.arange(50) < 10, run_id="b", task_id=other),
        results(np.arange(10) < 10, run_id="c"),
        results(np.arange(50) < 0, run_id="d"),
        results(np.arange(50) < 50, run_id="e", task_id=other),
    )
    table = trend(frame, list("abcde"))
    assert sorted(table.groupby("line")["run_id"].sum()) == ["ad", "be", "c"]
    assert standing_regressions(table)["run_id"].tolist() == ["d"]


def test_variants_pair_with_their_originals():
    ids = [f"t{number}" for number in range(11)]
    variants = results([0] * 7 + [1] * 4, task_id=[f"{name}v" for name in ids], variant="noise", variant_of=ids)
    row = robustness(stack(results([1] * 10), variants)).iloc[0]
    assert (row["n"], row["difference"], row["verdict"]) == (10, -0.7, "worse")


def test_pass_at_k_counts_every_pick_of_scored_attempts():
    table = pass_at_k(results([1, 1, 0, 0, "truncated"], task_id=["t"] * 5, repeat=range(5)))
    assert table["pass_at_k"].tolist() == pytest.approx([1 / 2, 5 / 6, 1, 1])
    assert table["pass_hat_k"].tolist() == pytest.approx([1 / 2, 1 / 6, 0, 0])


def test_tau_bench_published_figures(public_data):
    trials = json.loads((public_data / "benchmarks" / "tau_bench" / "gpt-4o-airline.json").read_bytes())
    rewards = [trial["reward"] for trial in sorted(trials, key=lambda trial: trial["task_id"])]
    table = pass_at_k(repeated(np.reshape(rewards, (50, 4))))
    assert table["pass_hat_k"].round(3).tolist() == [0.42, 0.273, 0.22, 0.2]
