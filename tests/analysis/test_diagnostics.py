import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from bench_core.analysis.compare.sensitivity import config_diff, sensitivity
from bench_core.analysis.flags import flag_names, has_flag
from bench_core.analysis.summary import pass_rates
from bench_core.analysis.trust.disagreement import agreement_matrix, disagree, scatter_rows, verdict_table
from bench_core.analysis.trust.queues import close_calls, review_queue
from bench_core.analysis.trust.thresholds import score_histogram, threshold_curve, with_threshold
from bench_core.analysis.weak_spots.failures import failure_kinds, failure_ledger
from tests.frames import results, stack


def scored(scores, **columns):
    return results(np.array(scores) >= 0.5, score=scores, **columns)


def test_flags_match_whole_names():
    frame = results([1, 1, 1], flags=["judged,hedged", "judge_failed", None])
    assert has_flag(frame, "judged", "judge").tolist() == [True, False, False]
    assert flag_names(frame.iloc[1:]) == ["judge_failed"]


def test_matrix_matches_scikit_learn():
    score, overlap = np.random.default_rng(0).random((2, 99))
    frame = scored(score, metrics={"external.f1": overlap, "margin": score - 0.5})
    cells = agreement_matrix(frame).set_index(["first", "second"])
    cell = cells.loc["grader", "metric.external.f1"]
    assert (len(cells), len(scatter_rows(frame, "score", "metric.margin", 10))) == (4, 10)
    assert cell["kappa"] == pytest.approx(cohen_kappa_score(score >= 0.5, overlap >= 0.5))
    assert cell["only_first"] + cell["only_second"] == disagree(frame, "grader", "metric.external.f1").sum()


def test_verdict_table_counts_checked_rows():
    table = verdict_table(results([1, 1, 1, 1], judge_passed=[False, False, True, None]))
    assert table[["rows", "unanimous"]].to_numpy().tolist() == [[2, False], [1, True]]


def test_each_failure_has_one_kind():
    flags = ["refusal", "", "format_miss", "refusal,format_miss", "cause:loop,refusal", "format_miss"]
    frame = results([1, 0, 0, 0, 0, "truncated"], flags=flags)
    kinds = ["wrong", "format_miss", "refusal", "cause:loop", "truncated"]
    assert failure_kinds(frame).dropna().tolist() == kinds
    assert failure_ledger(frame)["share"].tolist() == [1 / 6] * 5


def test_a_reference_is_suspect_when_most_models_agree_on_another_answer():
    frame = results([0, 0, 0, 0], task_id=["t"] * 4, model_name=list("abcd"), answer=list("7778"))
    assert failure_kinds(frame).tolist() == ["suspect_reference"] * 3 + ["wrong"]
    assert set(failure_kinds(frame.assign(base_model="one"))) == {"wrong"}


def test_a_threshold_moves_no_rule_or_second_opinion():
    frame = results([1, 1, 1, "truncated"], score=0.6, by_rule=[0, 1, 0, 0], review_passed=[None, None, True, None])
    assert with_threshold(frame, 0.7)["passed"].dropna().tolist() == [False, True, True]
    assert score_histogram(frame).query("rows > 0")[["low", "rows", "movable"]].to_numpy().tolist() == [[0.6, 3, 1]]


@pytest.mark.parametrize("cluster_size", [1, 7])
def test_curve_equals_grading_again(cluster_size):
    random, cluster = np.random.default_rng(0), np.arange(300) // cluster_size
    score = ((random.random(300) + random.random(300)[cluster]) / 2).round(1)
    frame = scored(score, cluster=cluster, by_rule=random.random(300) < 0.2)
    figures = ["n", "pass_rate", "ci_low", "ci_high"]
    for _, point in threshold_curve(frame, [0, 0.3, 0.6, 1]).iterrows():
        expected = pass_rates(with_threshold(frame, point["threshold"]), []).loc[0, figures]
        assert point[figures].tolist() == pytest.approx(expected.tolist())


def test_close_calls_put_the_tight_race_first():
    frame = stack(*(scored([0.55] + [1] * n + [0] * (9 - n), model_name=str(n)) for n in (9, 2, 1)))
    assert close_calls(frame, 0.1)["model_name"].tolist() == ["2", "9", "1"]


def test_review_budget_is_shared_and_skips_checked_rows():
    frame = stack(
        results([1, 0, 1, 0], model_name="a", review_priority=[0.7, 0.8, 0.9, 1], judge_passed=[None] * 3 + [True]),
        results([1, "truncated"], model_name="b", review_priority=[0.1, 1]),
    )
    assert review_queue(frame, 3).index.tolist() == [2, 4, 1]


def test_a_win_that_rests_on_the_threshold_is_exposed():
    table = sensitivity(scored([0.4] * 20), scored([0.6] * 20)).set_index("scenario")
    assert table.loc[["As reported", "If the threshold were 0.7"], "verdict"].tolist() == ["better", "inconclusive"]
    assert not table.index.str.contains("classic").any()


def test_config_diff_names_nested_settings():
    diff = config_diff({"seed": 1, "models": [{"top_p": 0}]}, {"seed": 1, "models": [{"top_p": 1}], "notes": "x"})
    assert diff.to_numpy().tolist() == [["models[0].top_p", "0", "1"], ["notes", "(not set)", "x"]]
