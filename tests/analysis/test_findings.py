"""The sentences that open the Leaderboard and its tabs."""

import pandas as pd
import pytest

from bench_core.analysis.ranking.findings import (
    expense_findings,
    likely_range,
    ranking_headline,
    rating_finding,
    repeats_finding,
    variants_finding,
)
from bench_core.analysis.ranking.frontier import frontier
from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.ranking.ratings import reliability_in_words
from tests.frames import results, stack


def model(name, passes, tasks=100, **columns):
    columns = {"capability": "reasoning_logic", "method": "number"} | columns
    return results([int(n < passes) for n in range(tasks)], model_name=name, **columns)


def ranked(*models):
    return leaderboard(stack(*models)).overall.to_dict("records")


def test_the_headline_gives_no_guessed_rate_as_if_it_were_known():
    assert ranking_headline(ranked(model("a", 90), model("b", 50))) == (
        "a is best, at 90.0%, and is clearly ahead of b (50.0%)."
    )
    first, second = ranked(model("a", 51), model("b", 50))
    guessed = first | {"unsure_share": 0.6, "ci_low": 0.05, "ci_high": 0.67}
    assert (
        ranking_headline([guessed, second]) == "No clear winner on pass rate: these results cannot tell a apart from b."
    )
    assert "%" not in ranking_headline([guessed]) and likely_range(guessed).endswith("anywhere from 5% to 67%.")


@pytest.mark.parametrize(
    ("tasks", "ending"),
    [
        (100, "high reliability, so you can use these figures."),
        (50, "only 50 independent tasks. You can use these figures, but before a costly decision, add more tasks."),
        (20, "Treat this result as a first impression. Before you rely on it, add more tasks."),
    ],
)
def test_reliability_says_whether_to_act(tasks, ending):
    rows = ranked(model("a", 10, tasks))
    assert " ".join(reliability_in_words(rows, provisional=False)).endswith(ending)
    assert bool(reliability_in_words(rows, provisional=True)) == (tasks == 20)


def test_the_less_reliable_of_the_top_two_counts():
    rows = ranked(model("a", 90), model("b", 50, flags="reference_shape"))
    assert "low reliability, mainly because, in the case of b," in reliability_in_words(rows, provisional=False)[0]
    rows = ranked(model("a", 90, flags="offline_faithfulness"), model("b", 20))
    why, advice = reliability_in_words(rows, provisional=False)
    assert "in the case of a," in why and advice.startswith("You can still trust which model comes first, because")
    assert reliability_in_words(rows[::-1], provisional=False)[1].startswith("You can use these figures")


def test_the_rating_comes_with_the_best_and_the_worst_capability():
    other = model("a", 60, capability="tool_use", task_key=[f"other{n}" for n in range(100)])
    board = leaderboard(stack(model("a", 90), other))
    assert rating_finding(board.overall, board.by_capability).endswith(
        "highest on Reasoning (90.0%) and lowest on Tool use (60.0%)."
    )


def test_an_unknown_price_is_not_the_cheapest():
    best, cheap = model("a", 90, cost=0.004, latency_ms=200.0), model("b", 70, cost=0.001, latency_ms=3000.0)
    cost, speed = expense_findings(frontier(stack(best, cheap, model("c", 50, cost=None, latency_ms=4000.0))))
    assert cost.startswith("b is the cheapest of the models whose price is known, at $1.00 for 1,000 answers")
    assert speed == "a has the highest pass rate, and none is faster. It needs 0.20 s for a typical answer."


@pytest.mark.parametrize(
    ("high", "at_low", "advice"),
    [
        (0.5, 0.7, "b is the more dependable, but it will not do if every answer has to be right."),
        (0.5, 0.9, "a passes more tasks at least once, so prefer it if you can spot a failure and try again."),
        (0.6, 0.9, "do not choose on this alone."),
    ],
)
def test_repeats_are_compared_at_a_number_of_tries_that_all_have(high, at_low, advice):
    curve = pd.DataFrame(
        [("a", 2, 0.33, 0.2, high), ("b", 2, 0.72, 0.54, 0.84), ("b", 3, 0.7, 0.5, 0.8), ("once", 1, 1, 0.9, 1)],
        columns=["model_name", "k", "pass_hat_k", "hat_low", "hat_high"],
    ).assign(pass_at_k=[0.95, 0.72, 0.72, 1], at_low=[at_low, 0.54, 0.54, 0.9], at_high=[1, 0.84, 0.84, 1])
    said = repeats_finding(curve)
    assert "2 times, b passes every time on 72% of the tasks, and a on 33%." in said and said.endswith(advice)


def test_only_a_clear_drop_on_a_variant_is_named():
    changes = pd.DataFrame(
        {"model_name": "a", "variant": ["padded", "shuffled"], "difference": [-0.3, -0.1]}
        | {"verdict": ["inconclusive", "worse"]}
    )
    assert variants_finding(changes).endswith("loses 10.0 points on the variant “shuffled”.")
    assert variants_finding(changes.head(1)).startswith("No model is shown")
