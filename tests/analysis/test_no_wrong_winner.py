"""What goes into a test can make its verdict wrong. Each case here goes through a stored run."""

import re
from itertools import combinations

import numpy as np
import pytest

import bench_core
from bench_core.analysis.compare.sensitivity import sensitivity
from bench_core.analysis.compare.verdict import compare
from bench_core.analysis.ranking.frontier import best_within_budget, frontier
from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.ranking.trend import trend
from bench_core.analysis.trust.grader_error import ANSWER_GUESS, with_grader_error
from bench_core.analysis.unlike_grading import unlike_versions
from bench_core.query.frames import frame
from bench_core.store.database import Store
from benchmarks.coverage import coverage
from tests.evidence import RELEASE_RULES, answers, graded
from tests.frames import labelled, of_model, results, stack
from tests.support import write_config

CUT_OFF = {"actual_output": "", "finish_reason": "length"}
FAILED = {"actual_output": "", "error": "HTTP 500"}


def where(rows, change, when):
    return [row | change if when(n) else row for n, row in enumerate(rows)]


def headline(run_id):
    return bench_core.scorecard(run_id)["verdict"]["headline"]


@pytest.mark.parametrize("cut", [100, 60])
def test_a_model_does_not_win_by_being_cut_off(cut):
    graded("r", answers(200, lambda n: n < 20, "A") + where(answers(200, model="B"), CUT_OFF, lambda n: n >= 200 - cut))
    found, board = bench_core.compare("r:A", "r:B"), bench_core.leaderboard("r").set_index("model_name")
    assert (found.verdict, found.provisional) == ("inconclusive", True) and found.ci_low < 0 < found.ci_high
    assert "truncated outputs as failures" in found.sentence and "max_tokens" in found.sentence
    assert set(board["rank"]["A"]) == {1} and bench_core.scorecard("r")["verdict"]["winner"] is None


def test_a_win_that_survives_its_truncated_rows_is_settled():
    graded("r", answers(200, lambda n: n < 80, "A") + where(answers(200, model="B"), CUT_OFF, lambda n: n > 195))
    found = bench_core.compare("r:A", "r:B")
    assert (found.verdict, found.provisional) == ("better", False)


def test_a_model_that_hardly_answered_is_unranked():
    broken = where(answers(200, model="C", latency_ms=1), FAILED, lambda n: n > 2)
    graded("r", broken + answers(200, lambda n: n < 20, "A", latency_ms=9) + answers(200, lambda n: n < 80, "B"))
    rows = frame(Store(), ["r"])
    board, edge = leaderboard(rows), frontier(rows)
    assert board.overall["model_name"].tolist() == [*"ABC"] and board.overall["rank"].isna().tolist() == [0, 0, 1]
    assert board.overall["rating"][2] == "Not rated" and "197 provider error" in board.notes[0]
    assert headline("r").startswith("A is better than B")
    assert (
        edge["model_name"][edge["on_latency_frontier"]].tolist()
        == [best_within_budget(edge, 10)["model_name"]]
        == ["A"]
    )


def test_ranks_never_contradict_the_pass_rates():
    random = np.random.default_rng(0)
    for _ in range(30):
        systems = [
            results(
                [
                    int(ok) if scored else "provider_error"
                    for ok, scored in random.random((40, 2)) < random.uniform(0.3, 1, 2)
                ],
                model_name=name,
            )
            for name in "abcde"
        ]
        ranked = leaderboard(stack(*systems)).overall.dropna(subset="rank")
        assert ranked["pass_rate"].is_monotonic_decreasing and ranked["rank"].is_monotonic_increasing


def test_copies_of_a_question_are_one_cluster(capbench):
    rows = answers(10, lambda n: n < 2, "A") + answers(10, model="B")
    graded("r", [row | {"task_id": f"{row['task_id']}-{copy}", "category": copy} for row in rows for copy in range(20)])
    found = bench_core.compare("r:A", "r:B")
    assert (found.verdict, found.n, found.clusters) == ("inconclusive", 200, 10)
    assert "Copies of another task: 190" in found.warnings[0] == bench_core.leaderboard("r").attrs["notes"][0]


def test_copies_join_the_clusters_that_they_are_in():
    rows = [row | {"cluster": "abc"[n // 2]} for n, row in enumerate(answers(6))]
    graded("r", [*rows, rows[0] | {"task_id": "copy", "cluster": "b"}])
    assert bench_core.leaderboard("r")["clusters"][0] == 2


@pytest.mark.parametrize(
    ("tasks", "settings", "code"),
    [(100, {}, 3), (100, {"sample_size": 100}, 0), (100, {"sample_size": 300}, 3), (398, {}, 0)],
)
@pytest.mark.parametrize("rule", [{"max_regression": 0.05}, {"max_slice_regression": 0.05}])
def test_a_gate_does_not_pass_on_a_part_of_the_baseline(capbench, tasks, settings, code, rule):
    graded("base", answers(400))
    graded("new", answers(tasks), **settings)
    done = capbench("gate", "new", "--baseline", "base", "--rules", write_config(**rule))
    assert done.code == code and (f"lacks {400 - tasks} tasks" in done.out) == (settings != {"sample_size": 100})


def test_a_whole_category_cannot_go_missing_from_a_gate(capbench):
    graded("base", answers(800))
    graded("new", [row for row in answers(800) if row["category"] != "loans"])
    for scope, code in (({"each": "category"}, 3), ({"slice": {"category": "cards"}}, 0)):
        rules = write_config(rules=[scope | {"max_regression": 0.05}])
        assert capbench("gate", "new", "--baseline", "base", "--rules", rules).code == code


def test_runs_with_different_checks_say_so_and_the_fix_that_they_give_works(capbench):
    graded("plain", answers(5))
    graded("checked", answers(5), checks=[{"type": "contains"}])
    said = " ".join(capbench("compare", "plain", "checked").out.split())
    assert "graded with different checks." in said and "capbench rescore RUN --config FILE" in said
    assert capbench("rescore", "plain", "--config", write_config(checks=[{"type": "contains"}])).code == 0
    assert "No verdict" not in capbench("compare", "plain", "checked").out


@pytest.mark.parametrize(
    ("first", "second", "setting"),
    [
        ("rule:contains@1", "rule:contains@1+rule:max_words@1#0a1b2c", "checks"),
        ("rule:max_words@1#ffffff", "rule:max_words@1#0a1b2c", "settings for the same check"),
        ("judge:a+criterion@1#0a1b2c", "judge:b+criterion@1#0a1b2c", "judges"),
        ("rag@1", "rag@1+judge:a", "judges"),
        ("rag@1", "rag@2", "versions of the same check"),
    ],
)
def test_what_differs_in_the_grading_is_named(first, second, setting):
    assert unlike_versions(first, second).setting == setting


def test_two_thresholds_are_not_ranked_together():
    rows = [row | {"expected_output": "the red car", "actual_output": "a red car, surely"} for row in answers(50)]
    graded("low", rows, grader="classic", default_pass_threshold=0.1)
    graded("high", rows, grader="classic", default_pass_threshold=0.95)
    board, found = bench_core.leaderboard("low", "high"), bench_core.compare("high", "low")
    assert board["model_name"].nunique() == 1 and "capbench rescore" in board.attrs["notes"][0]
    assert (found.difference, found.verdict) == (1, "inconclusive") and "pass thresholds" in found.sentence
    assert trend(frame(Store(), ["low", "high"]), ["low", "high"])["regression"].tolist() == [False, False]


def test_the_threshold_in_use_is_no_other_choice():
    scenarios = sensitivity(results([0] * 20), results([1] * 20))["scenario"].tolist()
    assert "If the threshold were 0.5" not in scenarios and "If the threshold were 0.7" in scenarios


def summaries(model, invented):
    context = "The council met on Monday and approved the new bridge after a long debate about its cost."
    texts = [
        "After debating the cost, the council approved the bridge on Monday.",
        "Residents adored splendid fireworks.",
    ]
    asked = {"capability": "rag", "context": context, "model_name": model}
    return [asked | {"input_text": f"Summarise report {n}.", "actual_output": texts[n < invented]} for n in range(100)]


def test_guesses_decide_no_comparison_and_no_gate(capbench):
    graded("r", summaries("A", 13) + summaries("B", 5))
    found = capbench("compare", "r:A", "r:B", "--json").json()
    assert (found["verdict"], found["provisional"], found["audited"]) == ("inconclusive", True, None)
    assert found["ci_low"] < 0 < found["difference"] and found["p_value"] > 0.05 and found["more_tasks"] is None
    assert "have a judge read the unsure answers" in found["sentence"]
    assert headline("r").startswith("No clear winner")
    for rule in ({"min_pass_rate": 0.8}, {"max_failures": 5}, {"max_hallucinations": 5}):
        done = capbench("gate", "r", "--model", "B", "--rules", write_config(**rule))
        assert done.code == 3 and "unsure" in done.out, rule
    assert "require_settled: true" in RELEASE_RULES.read_text()


def test_a_report_leads_with_the_range_where_guesses_dominate():
    graded("r", summaries("A", 25))
    assert re.match(r"A passes between \d+% and \d+% of its results", headline("r"))
    assert set(bench_core.leaderboard("r")["rating"]) == {"Not rated"}


def test_one_guess_that_is_repeated_on_every_row_decides_no_gate(capbench):
    rows = [{"input_text": f"List all files in folder {n}.", "expected_output": f"ls -a /f{n}"} for n in range(200)]
    graded(
        "r", [row | {"actual_output": row["expected_output"].replace("-a", "--all"), "model_name": "m"} for row in rows]
    )
    assert frame(Store(), ["r"])["unsure"].all()
    assert [capbench("gate", "r", "--rules", write_config(min_pass_rate=rate)).code for rate in (0.1, 0.9)] == [3, 3]


def test_the_same_guesses_on_both_sides_cancel():
    graded("r", summaries("A", 25) + summaries("B", 25))
    found = bench_core.compare("r:A", "r:B")
    assert found.ci_high < 0.05 and not found.provisional


def test_ranks_and_comparisons_agree_whatever_the_graders_error():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(24):
        tasks, size = random.choice([40, 300]), random.choice([1, 4])
        shared = {"cluster": np.arange(tasks) // size, "wrong_if_failed": random.uniform(0, 0.4)}
        first, second = (
            results(random.random(tasks) < rate, model_name=name, output_mark=random.integers(2, size=tasks), **shared)
            for name, rate in (("A", 0.5), ("B", random.uniform(0.5, 0.95)))
        )
        found, board = compare(first, second), leaderboard(stack(first, second)).overall
        assert (found.verdict != "inconclusive") == (board["rank"].max() == 2) == (found.p_value < 0.05)
        assert (found.verdict == "inconclusive") == (found.ci_low <= 0 <= found.ci_high)
        verdicts.append(found.verdict)
    assert 4 < verdicts.count("better") < 20


def test_unscored_rows_that_could_turn_a_verdict_ask_for_a_resume():
    graded("r", answers(200, lambda n: n < 12, "A") + where(answers(200, model="B"), FAILED, lambda n: n > 179))
    found = bench_core.compare("r:A", "r:B")
    assert (found.verdict, found.provisional) == ("better", True) and found.sentence.endswith("resume the run.")


def test_a_teams_criterion_is_its_own_measure_and_provisional_until_its_judge_is_checked():
    passed = np.arange(400) < 200, np.arange(400) < 360

    def compared(labels):
        own = {"flags": "judged", "by_checks": True, "scorer_version": "judge:j"}
        return compare(*(with_grader_error(results(each, label=labels(each), **own)) for each in passed))

    unchecked, checked = compared(lambda _: None), compared(lambda own: own)
    assert unchecked.ci_low == checked.ci_low == compare(*map(results, passed)).ci_low
    assert "has not been shown to agree" in unchecked.sentence and not checked.provisional
    assert compared(lambda _: np.arange(400) % 2 == 0).provisional


@pytest.mark.simulation
def test_equal_models_seldom_get_a_winner():
    """With copies, hard tasks cut off, errors, and a grader that favours one by as much as it was measured to."""
    random, winners, naive, runs = np.random.default_rng(0), 0, 0, 300
    for _ in range(runs):
        questions, copies = random.choice([30, 150, 600]), random.choice([1, 1, 8])
        ease, unsure = random.beta(2, 1, questions), random.random(questions) < random.choice([0.2, 1])
        sides = []
        # The allowance is a 95% limit, so that is how often one system's error is within it.
        for hidden_share in (min(abs(random.normal(0, ANSWER_GUESS.of_fails / 1.96)), 0.9), 0):
            right = random.random(questions) < ease
            hidden = hidden_share / (1 - hidden_share) * (unsure & ~right).sum()
            right &= ~(unsure & (random.random(questions) < hidden / max((unsure & right).sum(), 1)))
            passed = right.astype(int).astype(object)
            passed[(ease < 0.4) & (random.random() < 0.5)] = "truncated"
            passed[random.random(questions) < random.choice([0, 0.05])] = "provider_error"
            columns = {"cluster": np.arange(questions), "flags": np.where(unsure, "unsure", ""), "by_rule": ~unsure}
            sides.append(results(np.repeat(passed, copies), **{k: np.repeat(v, copies) for k, v in columns.items()}))
        naive += compare(*sides).verdict != "inconclusive"
        winners += compare(*map(with_grader_error, sides)).verdict != "inconclusive"
    print(f"winners: {winners} of {runs}; without allowing for the grader, {naive}")
    assert winners <= 0.05 * runs < naive


def verdicts_on(public_data, graded_in_public, name):
    ours, people = graded_in_public(name), labelled(public_data / "labelled" / f"{name}.jsonl")
    for category in [None, *(ours["category"].unique() if name == "faithfulness" else [])]:
        parts = [rows if category is None else rows[rows["category"] == category] for rows in (ours, people)]
        for pair in combinations(ours["model_name"].unique(), 2):
            yield tuple(compare(*(of_model(rows, model) for model in pair)) for rows in parts)


def test_no_winner_on_faithfulness_differs_from_peoples(public_data, graded_in_public):
    found = list(verdicts_on(public_data, graded_in_public, "faithfulness"))
    assert any(ours.verdict != people.verdict for ours, people in found)
    assert all(ours.verdict == "inconclusive" for ours, people in found if ours.verdict != people.verdict)


@pytest.mark.parametrize("name", ["filings", "expert_answers", "chat_answers", "faithfulness", "open_qa"])
def test_intervals_hold_peoples_pass_rates(graded_in_public, name):
    figures = coverage(graded_in_public(name))
    assert figures["held"] >= 0.93 * figures["systems"] and figures["pairs held"] >= 0.93 * figures["pairs"]


def test_wide_gaps_that_rules_decide_stay_settled(public_data, graded_in_public):
    pairs = verdicts_on(public_data, graded_in_public, "reasoning")
    wide = [pair for pair in pairs if max(abs(each.difference) for each in pair) > 0.04]
    assert len(wide) >= 4 and all(ours.verdict == people.verdict and not ours.provisional for ours, people in wide)


def test_a_gap_that_guesses_hide_is_provisional_and_never_reversed(public_data, graded_in_public):
    pairs = verdicts_on(public_data, graded_in_public, "open_qa")
    wide = [pair for pair in pairs if max(abs(each.difference) for each in pair) > 0.08]
    assert len(wide) >= 4
    for ours, people in wide:
        assert ours.verdict == people.verdict or (ours.verdict == "inconclusive" and ours.provisional)


def test_the_graders_error_cancels_on_the_same_words_and_not_on_others_of_the_same_length():
    def said(model, text):
        return [row | {"actual_output": text} for row in summaries(model, 0)[:5]]

    first, other = "Residents adored splendid fireworks.", "Residents adored splendid lanterns.."
    graded("r", said("A", first) + said("B", first) + said("C", other))
    rows = frame(Store(), ["r"])
    a, b, c = (of_model(rows, name)["output_mark"].to_numpy() for name in "ABC")
    assert (a == b).all() and (a != c).all()
