"""The detector on simulated daily figures. `benchmarks/alerts.py` runs the same at full size."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench_core.monitors.sampling import sample
from bench_core.stats.drops import latest_drops
from benchmarks.alerts import BROKEN, SLICES, Traffic, alerts_of, daily_z_test, figures, monitor, simulate


def test_it_is_quiet_on_quiet_days_and_quick_on_a_drop():
    quiet = simulate(Traffic(), 20, seed=1)
    assert monitor(*quiet, 0).any(1).sum() <= 1 and daily_z_test(*quiet, 0).any(1).all()
    short = Traffic(days=32, drop_day=30)
    assert monitor(*simulate(replace(short, drop=0.1), 40, seed=2), 30)[:, 0].mean() >= 0.9
    named = monitor(*simulate(replace(short, slice_drop=0.4), 40, seed=3), 30)
    assert named[:, BROKEN].mean() >= 0.9 and named[:, BROKEN + 1 :].sum() <= 1


@pytest.mark.simulation
def test_the_targets_hold_over_a_thousand_quarters():
    found = figures(monitor, Traffic(), 1000)
    assert found["quiet quarter has an alert"] <= 0.05 and found["harder mix has an alert"] <= 0.05
    assert found["10-point drop caught"] >= 0.9 and found["40-point slice named"] >= 0.9


def test_a_harder_mix_is_no_drop():
    passes, counts = simulate(Traffic(days=30, drop_day=24, surge=20), 15, seed=4)
    rates = passes[:, 0] / counts[:, 0]
    assert (rates[:, :24].mean() - rates[:, 24:].mean()) > 0.05
    assert monitor(passes, counts, 24).any(1).sum() <= 1


@pytest.mark.parametrize("drop", [{"drop": 0.1}, {"slice_drop": 0.4}])
def test_a_lasting_drop_is_one_alert_that_never_becomes_normal(drop):
    for quarter in zip(*simulate(Traffic(days=100, drop_day=20, **drop), 2, seed=5), strict=True):
        [alert] = [each for each in alerts_of(*quarter, 20) if each.ending != "withdrawn"]
        assert alert.stands and alert.day == "0020"
        assert alert.before - alert.after == pytest.approx(*drop.values(), abs=0.04)


def spliced(*parts):
    """One quarter in which the first topic is down by each (days, drop) in turn."""
    total = sum(days for days, _ in parts)
    drops = np.repeat([drop for _, drop in parts], [days for days, _ in parts])
    versions = {drop: simulate(Traffic(days=total, drop_day=0, slice_drop=drop), 1, seed=6) for drop in set(drops)}
    return [np.stack([versions[drop][side][0, :, day] for day, drop in enumerate(drops)], 1) for side in (0, 1)]


def test_an_alert_ends_on_recovery_and_a_relapse_is_a_new_one():
    first, second = alerts_of(*spliced((15, 0.0), (5, 0.5), (5, 0.0), (3, 0.5)))
    assert (first.slice, first.day, first.ending, first.ended_on) == (SLICES[BROKEN], "0015", "recovered", "0020")
    assert (second.slice, second.day, second.stands) == (SLICES[BROKEN], "0025", True)


def test_half_a_recovery_is_none():
    [alert] = alerts_of(*spliced((15, 0.0), (3, 0.7), (20, 0.3)))
    assert alert.stands


def test_three_days_of_history_are_enough_for_a_large_drop():
    [alert] = alerts_of(*spliced((3, 0.0), (1, 0.65)))
    assert (alert.slice, alert.day) == (SLICES[BROKEN], "0003")


@pytest.mark.parametrize(("rate", "size"), [(0.0, 3), (0.75, 12), (0.905, 1_000_000)])
def test_a_tiny_day_and_a_tiny_drop_are_no_evidence(rate, size):
    rates, sizes = np.array([[0.92] * 20 + [rate]]), np.array([[max(size, 500.0)] * 20 + [size]])
    assert not [drop for drop in latest_drops(rates, sizes, 0.02) if drop.p_value < 1e-3]


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 30, 10**6]), st.floats(0, 1)), min_size=1, max_size=25))
def test_any_history_gives_a_number(days):
    sizes, rates = np.array(days, dtype=float).T[:, None]
    with np.errstate(invalid="raise", divide="raise"):
        assert all(drop.p_value >= 0 and drop.before > drop.after for drop in latest_drops(rates, sizes, 0.02))


def test_a_sample_drawn_in_batches_keeps_its_budget_and_is_unbiased_however_wrong_the_forecast():
    """The morning passes and the evening fails. Three times as many come as were foreseen."""
    rng, estimates = random.Random(0), []
    for _ in range(100):
        left, weights = 100, {}
        for first in range(0, 600, 50):
            drawn = sample(range(first, first + 50), left, max(200 - first, first), rng)
            left -= sum(weight > 0 for weight in drawn.values())
            weights |= drawn
        assert left >= 0
        estimates.append(sum(weights[each] for each in range(300)) / sum(weights.values()))
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.02)
