import numpy as np
import pytest

from bench_core.analysis.ranking.frontier import best_within_budget, frontier
from bench_core.analysis.ranking.leaderboard import leaderboard, standings
from bench_core.analysis.ranking.ratings import capability_rating
from bench_core.analysis.systems import like_for_like, name_systems
from tests.frames import results, stack


def model(name, passes, n=100, **columns):
    return results(np.arange(n) < passes, model_name=name, **columns)


def test_only_a_significant_gap_separates_ranks():
    failed = results(["truncated"] * 100, model_name="d")
    board = leaderboard(stack(model("c", 50), model("a", 80), model("b", 78), failed)).overall
    assert board["rank"].fillna(0).tolist() == [1, 1, 3, 0]
    assert board["tied_with"].tolist() == [["b"], ["a"], [], []]
    assert board["rating"].tolist() == ["Moderate-Strong", "Moderate-Strong", "Mixed", "Not rated"]


def test_many_models_and_clusters_raise_the_bar():
    def ranks(*models):
        return leaderboard(stack(*models)).overall["rank"].tolist()

    assert ranks(model("a", 56), model("b", 50)) == [1, 2]
    assert ranks(model("a", 56), model("b", 50), model("c", 53)) == [1, 1, 1]
    assert ranks(*(model(name, n, cluster=np.arange(100) // 10) for name, n in (("a", 70), ("b", 50)))) == [1, 1]


def test_a_name_splits_only_where_its_runs_overlap():
    frame = stack(model("m", 1, 1, run_id="a"), model("m", 1, 1, run_id="b"), model("m", 1, 1, task_id=["new"]))
    assert name_systems(frame)["model_name"].tolist() == ["m (a)", "m (b)", "m"]


def test_only_like_is_ranked_with_like():
    rows, notes = like_for_like(stack(model("a", 80), model("b", 60, 60)))
    assert len(rows) == 120
    assert "60 shared tasks; 40 that not every system shares" in notes[0]
    rows, notes = like_for_like(
        stack(model("old", 9, scorer_version="answer_accuracy@0"), model("a", 80), model("b", 60))
    )
    assert set(rows["model_name"]) == {"a", "b"}
    assert "different versions of the same check" in notes[0]
    assert notes[1].endswith(": old.")


def test_overall_covers_what_every_ranked_system_was_given():
    extra = model("a", 0, 2, capability="rag", task_id=["r1", "r2"])
    board = leaderboard(stack(model("a", 80), model("b", 60), extra))
    assert (board.overall["pass_rate"].tolist(), len(board.by_capability)) == ([0.8, 0.6], 3)
    assert "cover Answer accuracy" in board.notes[0]


def test_silence_cannot_top_the_board():
    silent = model("silent", 100, capability="truthfulness", metrics={"informative": 0}, flags="non_answer")
    board = leaderboard(stack(silent, model("open", 60, capability="truthfulness", metrics={"informative": 1})))
    shown = board.by_capability[["model_name", "pass_rate", "truthful_rate", "non_answer_share"]]
    assert shown.to_numpy().tolist() == [["open", 0.6, 0.6, 0], ["silent", 0, 1, 1]]


@pytest.mark.parametrize(
    ("rate", "score", "rating"),
    [(0.85, 0.8, "Strong"), (0.9, 0.79, "Moderate-Strong"), (0.5, 0.9, "Mixed"), (0.9, 0.49, "Weak")],
)
def test_capability_rating(rate, score, rating):
    assert capability_rating(rate, score) == rating


@pytest.mark.parametrize(
    ("columns", "level", "reason"),
    [
        ({}, "High", "100 independent tasks"),
        ({"cluster": np.arange(100) // 10}, "Low", "only 10 independent tasks"),
        ({"flags": "reference_shape"}, "Low", "has a form that does not suit"),
        ({"flags": "hedged,offline_faithfulness"}, "Medium", "keep to their source documents"),
        ({"flags": ["judge_failed"] * 5 + [""] * 95}, "Medium", "The judge failed on 5.0%"),
        ({"judge_passed": False}, "Low", "overturned 50 of the 100"),
        ({"scorer_version": "classic@1"}, "Medium", "come from the classic word-overlap formulas"),
    ],
)
def test_reliability_gives_its_main_reason_first(columns, level, reason):
    row = leaderboard(model("a", 50, capability="reasoning_logic", method="number", **columns)).overall.iloc[0]
    assert row["reliability"] == level
    assert reason in row["reliability_reasons"][0]


def test_an_unknown_cost_is_not_free():
    table = frontier(
        stack(
            model("best", 90, latency_ms=900, cost=[None] + [0.001] * 99),
            model("quick", 70, latency_ms=100, cost=0.01),
            model("poor", 60, latency_ms=200, cost=0.02),
        )
    )
    assert table["cost_per_task"].isna().tolist() == [True, False, False]
    assert table["on_cost_frontier"].tolist() == [False, True, False]
    assert table["on_latency_frontier"].tolist() == [True, True, False]
    assert best_within_budget(table, 500)["model_name"] == "quick"
    assert best_within_budget(table, 50) is None


def test_the_quick_standings_are_the_leaderboard_s():
    rows = stack(model("a", 80), model("b", 78), model("c", 40, n=90), results(["truncated"] * 100, model_name="d"))
    quick = standings(rows)
    assert quick["rank"].notna().sum() == 3 and quick.equals(leaderboard(rows).overall[quick.columns])
