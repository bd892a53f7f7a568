"""Cost in the verdict: what `compare` says of it, and which system is recommended within an accepted loss."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from bench_core.analysis.compare.verdict import compare
from bench_core.analysis.ranking.recommendation import candidates, recommend
from bench_core.analysis.trust.grader_error import ANSWER_GUESS
from bench_core.errors import InputError
from bench_core.stats.bias import Bias
from bench_core.stats.losses import worst_losses
from bench_core.stats.task_tables import TaskTables
from tests.frames import results, stack

TASKS = 1000


def system(name, wrong, faults=(), **columns):
    passed = ["provider_error" if n in faults else int(n not in wrong) for n in range(TASKS)]
    return results(passed, model_name=name, **columns)


def large(**columns):
    return system("large", range(100), **{"cost": 0.004, "latency_ms": 2000.0} | columns)


def small(**columns):
    """It gains 15 tasks on `large`, and loses 20."""
    return system("small", range(15, 120), **{"cost": 0.001, "latency_ms": 900.0} | columns)


def test_level_systems_are_told_apart_by_what_the_cheaper_one_risks_and_saves():
    found, turned = compare(large(), small()), compare(small(), large())
    assert found.worst_loss == -found.ci_low and f"{100 * found.worst_loss:.1f}" == "1.8"
    assert found.headline == "No clear winner: small is at worst 1.8 points lower than large, and 75% cheaper."
    assert turned.headline == found.headline
    assert "more task" not in found.sentence and "small costs $1.00 and large costs $4.00" in found.sentence
    assert (found.first_cost, found.second_cost) == pytest.approx((0.004, 0.001))
    assert "more tasks would show it" in compare(large(), small(cost=0.004, latency_ms=2000.0)).sentence


@pytest.mark.parametrize(
    ("wrong", "cost", "ending"),
    [
        (20, 0.001, "better than large by 8.0 points on 1,000 shared tasks, and it is 75% cheaper."),
        (20, 0.016, "better than large by 8.0 points on 1,000 shared tasks, but it is 4 times as expensive."),
        (180, 0.0, "worse than large by 8.0 points on 1,000 shared tasks, but it is free to call."),
        (180, 0.005, "worse than large by 8.0 points on 1,000 shared tasks, and it is 25% more expensive."),
    ],
)
def test_a_winner_comes_with_its_price(wrong, cost, ending):
    assert compare(large(), system("other", range(wrong), cost=cost)).headline == f"other is {ending}"


def test_an_unknown_price_is_not_zero():
    partly = small(cost=[None] + [0.001] * (TASKS - 1))
    found = compare(large(), partly)
    assert found.second_cost is None and "cheaper" not in found.sentence
    assert found.headline.endswith("and 55% faster.") and "The price of small is unknown" in found.sentence
    chosen = recommend(candidates(stack(large(), partly)), 0.03)
    assert (chosen.cheapest, chosen.fastest) == ("large", "small")
    assert "with a known price" in chosen.headline and "The price of small is unknown" in " ".join(chosen.details)


def test_failing_to_answer_makes_a_system_neither_safe_nor_cheap():
    faults = range(100, 200)
    flaky = system("flaky", range(100), faults, cost=[0.0 if n in faults else 0.004 for n in range(TASKS)])
    found = compare(large(), flaky)
    assert found.difference == 0 and found.worst_loss > 0.1 and found.second_cost == pytest.approx(0.004)
    assert recommend(candidates(stack(large(), flaky)), 0.05).within == ["large"]
    assert recommend(candidates(stack(small(), flaky.assign(cost=0.01))), 0.03).within == ["small"]


def test_the_cheapest_and_the_fastest_within_the_loss_are_named():
    quick = system("quick", range(10, 125), cost=0.002, latency_ms=200.0)
    tiny = system("tiny", range(300), cost=0.0001, latency_ms=50.0)
    found = candidates(stack(large(), small(), quick, tiny, system("down", [], range(600), cost=0.0)))
    named = [recommend(found, loss) for loss in (0, 0.01, 0.02, 0.04, 0.3)]
    assert [(each.cheapest, each.fastest) for each in named] == [
        (None, None),
        ("large", "large"),
        ("small", "small"),
        ("small", "quick"),
        ("tiny", "tiny"),
    ]
    assert named[0].headline.startswith("No system is shown to be within 0 points")
    assert named[1].headline.startswith("large has the highest pass rate, and no other system is shown")
    assert named[3].headline == "small is the cheapest system that is shown to be within 4 points of the best."
    said = " ".join(named[3].details)
    assert "75% cheaper" in said and "tiny is cheaper and passes 70.0%" in said and "Too few results of down" in said
    json.dumps(asdict(named[3]), allow_nan=False)
    with pytest.raises(InputError, match=r"such as 0\.03"):
        recommend(found, 3)


def test_two_systems_get_the_figure_that_compare_gives_and_it_allows_for_the_grader():
    guessed = small(wrong_if_passed=0.1)
    exact, unsure = (candidates(stack(large(), each)).systems[1].worst_loss for each in (small(), guessed))
    assert exact == pytest.approx(compare(large(), small()).worst_loss)
    assert unsure == pytest.approx(compare(large(), guessed).worst_loss) and unsure > 0.08


def test_a_blind_audit_that_contradicts_the_grader_counts():
    by_people = [n >= 100 for n in range(TASKS)], [n >= 300 for n in range(TASKS)]
    audited = stack(large(audit_passed=by_people[0]), small(audit_passed=by_people[1]))
    assert recommend(candidates(audited), 0.05).within == ["large"]


def draw(random, losses, tasks, changed, cluster_size=1):
    """Verdicts of systems that are these losses below one that passes 85%. On `changed` of the tasks they go apart."""
    clusters = tasks // cluster_size
    common, own = random.random(clusters) < 0.85, random.random((len(losses), clusters))
    apart = random.random(own.shape) < changed
    return np.where(apart, own < 0.85 - np.array(losses)[:, None] / changed, common).repeat(cluster_size, axis=1) * 1.0


def limits_of(verdicts, cluster_size=1):
    systems, tasks = verdicts.shape
    task, nothing = np.tile(np.arange(tasks), systems), np.zeros(verdicts.size)
    by_task = TaskTables(
        np.arange(systems).repeat(tasks), systems, task, task // cluster_size, Bias(nothing, nothing), nothing
    )
    return worst_losses(by_task, verdicts.ravel(), np.ones(systems, dtype=bool))


def share_misled(trials, candidates_outside, tasks, changed, cluster_size=1):
    """Every cheap system is just outside a loss of five points, so to name any of them is a mistake."""
    random, losses = np.random.default_rng(0), [0] + [0.0501] * candidates_outside
    runs = (limits_of(draw(random, losses, tasks, changed, cluster_size), cluster_size) for _ in range(trials))
    return np.mean([(limits[1:] <= 0.05).any() for limits in runs])


def test_many_candidates_just_outside_the_loss_are_seldom_named():
    assert share_misled(200, 8, 400, 0.1) <= 0.05


@pytest.mark.simulation
@pytest.mark.parametrize("candidates_outside", [1, 2, 5, 15])
@pytest.mark.parametrize(
    ("tasks", "changed", "cluster_size"), [(100, 0.06, 1), (400, 0.4, 1), (2000, 0.1, 1), (2000, 0.2, 5)]
)
def test_the_recommended_system_is_seldom_outside_the_loss(candidates_outside, tasks, changed, cluster_size):
    misled = share_misled(400 if candidates_outside > 5 else 1000, candidates_outside, tasks, changed, cluster_size)
    print(f"{candidates_outside} outside, {tasks} tasks in clusters of {cluster_size}: {misled:.1%}")
    assert misled <= 0.05


@pytest.mark.simulation
def test_a_cheap_system_that_is_as_good_is_usually_named():
    random = np.random.default_rng(0)
    named = np.mean([limits_of(draw(random, [0, 0, 0.02, 0.05, 0.1], 1000, 0.3))[1] <= 0.05 for _ in range(500)])
    print(f"an equal system among five, on 1,000 tasks: {named:.1%}")
    assert named >= 0.8


@pytest.mark.simulation
def test_faults_and_a_lenient_grader_seldom_mislead():
    """Through the whole recommendation. The allowance is a 95% limit, so that is how often an error is within it."""
    random, misled, naive, runs, tasks = np.random.default_rng(0), 0, 0, 200, 1500
    for _ in range(runs):
        frames = []
        for number, right in enumerate(draw(random, [0] + [0.0501] * 4, tasks, 0.3)):
            unsure = random.random(tasks) < 0.25
            wrongly_passed = abs(random.normal(0, ANSWER_GUESS.of_passes / 1.96)) * right.mean() * bool(number)
            passed = np.maximum(right, unsure & (random.random(tasks) < wrongly_passed / (1 - right.mean())))
            passed = np.where((right == 0) & (random.random(tasks) < 0.1 * (number % 2)), np.nan, passed)
            errors = {
                "wrong_if_failed": unsure * ANSWER_GUESS.of_fails,
                "wrong_if_passed": unsure * ANSWER_GUESS.of_passes,
            }
            status = np.where(np.isnan(passed), "truncated", "scored")
            frames.append(results(passed, status=status, model_name=f"m{number}", cost=1 / (1 + number), **errors))
        rows = stack(*frames)
        misled += recommend(candidates(rows), 0.05).cheapest not in (None, "m0")
        trusting = rows.assign(wrong_if_failed=0.0, wrong_if_passed=0.0)
        naive += recommend(candidates(trusting), 0.05).cheapest not in (None, "m0")
    print(f"misled in {misled} of {runs}; without allowing for the grader, {naive}")
    assert misled <= 0.05 * runs < naive
