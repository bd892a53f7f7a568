"""Seeded simulations of the error rates that docs/methods/statistics.md states. Run with `-s` to see the figures."""

import numpy as np
import pandas as pd
import pytest

from bench_core.analysis.ranking.classes import classification
from bench_core.analysis.weak_spots.discovery import regressed_slices, weak_slices
from bench_core.stats.intervals import rate_intervals
from bench_core.stats.paired import paired_differences
from tests.frames import of_model, results

pytestmark = pytest.mark.simulation

TRIALS = 2000


@pytest.mark.parametrize("clusters", [50, 200])
@pytest.mark.parametrize("mean_size", [1, 5])
def test_intervals_cover(clusters, mean_size):
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(TRIALS * clusters), random.geometric(1 / mean_size, TRIALS * clusters))
    layout = (cluster // clusters, TRIALS, cluster % clusters)

    def verdicts(rate):
        return (random.random(len(cluster)) < random.beta(rate, 1 - rate, TRIALS * clusters)[cluster]) * 1.0

    first = verdicts(0.6)
    second = np.where((random.random(TRIALS * clusters) < 0.3)[cluster], verdicts(0.9), first)
    for name, found, truth in (
        ("rate", rate_intervals(first, *layout), 0.6),
        ("high rate", rate_intervals(verdicts(0.9), *layout), 0.9),
        ("paired", paired_differences(second - first, *layout), 0.09),
    ):
        covered = ((found["ci_low"] <= truth) & (truth <= found["ci_high"])).mean()
        print(f"{name}, {clusters} clusters of {mean_size}: {covered:.1%}")
        assert covered >= 0.93


@pytest.mark.parametrize(("cluster_size", "attempts", "rate"), [(1, 1, 0.6), (1, 1, 0.95), (1, 6, 0.85), (5, 6, 0.7)])
def test_discovery_rarely_finds_what_is_not_there(cluster_size, attempts, rate):
    random, trials = np.random.default_rng(0), 60
    task = np.tile(np.arange(400), 2 * attempts)
    cluster, side = task // cluster_size, np.arange(len(task)) // 400 % 2
    frame = results(
        np.ones(len(task)),
        task_id=task,
        cluster=cluster,
        model_name=side,
        category=random.integers(8, size=400)[cluster],
        input_length=random.integers(500, size=400)[task],
        meta={"level": random.integers(4, size=400)[cluster]},
    )
    weak = regressed = 0
    for _ in range(trials):
        frame["passed"] = random.random(len(task)) < random.beta(rate, 1 - rate, 400)[cluster]
        first, second = of_model(frame, "0"), of_model(frame, "1")
        weak += not weak_slices(frame if attempts > 1 else first).empty
        regressed += not regressed_slices(first, second).empty
    print(f"clusters of {cluster_size}, {attempts} attempts: {weak} weak and {regressed} regressed in {trials}")
    assert max(weak, regressed) <= 0.1 * trials


@pytest.mark.parametrize("rate", [0.6, 0.95])
def test_long_lists_and_ranges_rarely_give_a_false_slice(rate):
    random, trials, size = np.random.default_rng(0), 100, 5200
    meta = {
        "store": random.integers(520, size=size).astype(str),
        "steps": random.integers(1, 13, size=size).astype(str),
        "price": random.lognormal(3, size=size).round(2).astype(str),
    }
    frame, weak = results(np.ones(size), category=random.integers(8, size=size), meta=meta), 0
    for _ in range(trials):
        frame["passed"] = random.random(size) < rate
        weak += not weak_slices(frame).empty
    print(f"520 stores and two quantities, passing at {rate}: {weak} weak in {trials}")
    assert weak <= 0.1 * trials


@pytest.mark.parametrize(
    ("shares", "n", "repeats", "least"),
    [([1] * 4, 100, 3, 0.92), ([90, 7, 3], 200, 1, 0.92), ([1] * 77, 200, 1, 0.92), ([1] * 77, 100, 1, 0.8)],
    ids=["repeats", "rare classes", "many classes", "too many classes"],
)
def test_the_interval_of_macro_f1_covers(shares, n, repeats, least):
    """Against the macro-F1 of the whole population, for a classifier that knows 70% of the answers."""
    draw, size, trials = np.random.default_rng(0), len(shares), 150
    joint = (np.outer(shares, np.full(size, 0.3 / size)) + 0.7 * np.diag(shares)) / sum(shares)
    truth = (2 * joint.diagonal() / (joint.sum(0) + joint.sum(1))).mean()
    rows, covered = results(np.ones(n * repeats), task_id=np.repeat(np.arange(n), repeats).astype(str)), 0
    for _ in range(trials):
        pairs = np.divmod(draw.choice(size**2, n, p=joint.ravel()).repeat(repeats), size)
        expected, said = (pd.Categorical(side.astype(str)) for side in pairs)
        found = classification(rows.assign(expected_label=expected, answer=said))
        covered += found.ci_low <= truth <= found.ci_high
    print(f"macro-F1, {size} classes, {n} tasks: {covered / trials:.1%}")
    assert covered / trials >= least
