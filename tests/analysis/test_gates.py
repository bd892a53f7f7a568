import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench_core.analysis.gates.gate import check_model, worst
from bench_core.analysis.summary import pass_rates
from bench_core.config.gates import Rules
from bench_core.errors import InputError
from tests.frames import repeated, results

NO_BASELINE = "No baseline was given."


def checks(frame, baseline=NO_BASELINE, **rules):
    return check_model(frame, Rules(**rules), baseline)[1:]


def verdict(frame, baseline=NO_BASELINE, **rules):
    return worst(check.verdict for check in check_model(frame, Rules(**rules), baseline))


def outcomes(passes, fails=0, faults=0):
    return [1] * passes + [0] * fails + ["provider_error"] * faults


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((352, 48), "pass"),
        ((328, 72), "inconclusive"),
        ((312, 88), "inconclusive"),
        ((280, 120), "fail"),
        ((10,), "inconclusive"),
        ((2, 8), "fail"),
        ((300, 0, 100), "inconclusive"),  # Perfect where it answered.
        ((60, 40, 300), "inconclusive"),  # Faults are not wrong answers.
        ((100, 250, 50), "fail"),
        ((0, 0, 400), "inconclusive"),
    ],
)
def test_a_pass_rate_is_decided_by_its_interval(counts, expected):
    assert verdict(results(outcomes(*counts)), min_pass_rate=0.8) == expected


@given(st.integers(0, 200), st.integers(1, 60), st.integers(1, 60), st.floats(0, 1))
def test_turning_failures_into_faults_never_gains_a_pass(passes, fails, hidden, least):
    before = results(outcomes(passes, fails + hidden))
    after = results(outcomes(passes, fails, hidden))
    baseline = results([1] * len(before))
    for rules in ({"min_pass_rate": least}, {"max_regression": least}, {"max_failures": fails}):
        assert verdict(after, baseline, **rules) != "pass" or verdict(before, baseline, **rules) == "pass"


def test_few_tasks_pass_no_rule_however_lax_and_however_often_repeated():
    assert verdict(results([1] * 10), min_pass_rate=0.1) == "inconclusive"
    assert verdict(repeated(np.ones((10, 50))), min_pass_rate=0.1) == "inconclusive"
    assert verdict(results([1] * 10), min_pass_rate=0.1, min_tasks=10) == "pass"


def test_a_truthful_answer_that_says_nothing_does_not_pass():
    silent = results([1] * 100, capability="truthfulness", metrics={"informative": [0.0] * 60 + [1.0] * 40})
    [check] = checks(silent, min_pass_rate=0.8)
    assert (check.verdict, check.value) == ("fail", 0.4)


def test_variants_stay_out_of_rates_but_not_out_of_cost():
    frame = results(outcomes(100, 100), variant=[None] * 100 + ["reworded"] * 100, cost=0.01)
    assert [check.verdict for check in checks(frame, min_pass_rate=0.9, max_cost=1.5)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("scope", "verdicts", "words"),
    [
        ({"slice": {"region": "EU"}}, ["fail"], "0.0%"),
        ({"slice": {"region": "US", "category": "general"}}, ["pass"], "100.0%"),
        ({"slice": {"level": 2}}, ["fail"], "0.0%"),
        ({"each": "region"}, ["fail", "pass"], "0.0%"),
        ({"slice": {"region": "EUU"}}, ["inconclusive"], "Did you mean 'EU'?"),
        ({"slice": {"regoin": "EU"}}, ["inconclusive"], "Did you mean 'region'?"),
        ({"slice": {"passed": True}}, ["inconclusive"], "No task has the field"),
        ({"slice": {"region": "US", "level": 2}}, ["inconclusive"], "No result matches"),
        ({"capability": "rag"}, ["inconclusive"], "No result matches"),
    ],
)
def test_a_rule_applies_to_its_rows_and_never_passes_on_none(scope, verdicts, words):
    frame = results(outcomes(100, 50), meta={"region": ["US"] * 100 + ["EU"] * 50, "level": [1] * 100 + [2] * 50})
    found = checks(frame, rules=[scope | {"min_pass_rate": 0.8}])
    assert [check.verdict for check in found] == verdicts
    assert words in found[0].evidence


@pytest.mark.parametrize(
    ("columns", "rules", "expected"),
    [
        ({"metrics": {"faithfulness": 0.97}}, {"min_metrics": {"faithfulness": 0.85}}, "pass"),
        ({"metrics": {"faithfulness": 0.86}}, {"min_metrics": {"faithfulness": 0.85}}, "inconclusive"),
        ({"metrics": {"faithfulness": 0.5}}, {"min_metrics": {"faithfulness": 0.85}}, "fail"),
        ({}, {"min_metrics": {"faithfulness": 0}}, "inconclusive"),
        ({"metrics": {"faithfulness": 1.0}}, {"max_hallucinations": 0}, "pass"),
        ({"flags": ["hallucination"] + [""] * 199}, {"max_hallucinations": 0}, "fail"),
        ({}, {"max_hallucinations": 0}, "inconclusive"),
        ({"latency_ms": [100.0] * 199 + [9000.0]}, {"max_latency_ms": 500}, "pass"),
        ({"latency_ms": [100.0] * 199 + [9000.0]}, {"max_latency_ms": 500, "latency_percentile": 100}, "fail"),
        ({"latency_ms": [100.0] * 190 + [9000.0] * 10}, {"max_latency_ms": 500}, "inconclusive"),
        ({"latency_ms": [100.0] * 150 + [9000.0] * 50}, {"max_latency_ms": 500}, "fail"),
        ({}, {"max_latency_ms": 500}, "inconclusive"),
        ({"cost": 0.01}, {"max_cost": 2, "max_cost_per_task": 0.01}, "pass"),
        ({"cost": 0.01}, {"max_cost_per_task": 0.009}, "fail"),
        ({"cost": [0.01] * 199 + [None]}, {"max_cost": 100}, "inconclusive"),
        ({"cost": [0.01] * 199 + [None]}, {"max_cost": 1}, "fail"),
        ({}, {"max_cost": 100}, "inconclusive"),
    ],
)
def test_other_limits(columns, rules, expected):
    assert verdict(results([1] * 200, **columns), **rules) == expected


def test_an_unscored_row_may_hold_a_hallucination():
    frame = results(outcomes(99, 0, 1), capability="rag", metrics={"faithfulness": 1.0})
    assert verdict(frame, max_hallucinations=0) == "inconclusive"
    assert verdict(frame, max_unscored_share=0.01) == "pass"
    assert verdict(frame, max_unscored_share=0) == "fail"


def test_a_metric_that_is_no_share_is_refused():
    with pytest.raises(InputError, match="outside 0 to 1"):
        checks(results([1] * 50, metrics={"steps": 4.0}), min_metrics={"steps": 0.5})


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (results(outcomes(350, 50)), "pass"),
        (results(outcomes(332, 68)), "inconclusive"),
        (results(outcomes(300, 100)), "fail"),
        (results(outcomes(300, 0, 100)), "inconclusive"),
        (results(outcomes(352, 48), threshold=0.1), "inconclusive"),
        (results(outcomes(352, 48), scorer_version="classic@1"), "inconclusive"),
        (results(outcomes(352, 48), task_id=[f"other{n}" for n in range(400)]), "inconclusive"),
    ],
)
def test_regression_is_paired_and_like_for_like(now, expected):
    assert verdict(now, results(outcomes(352, 48)), max_regression=0.05) == expected


def test_a_rule_takes_codes_one_by_one_and_values_in_any_spelling():
    store = [number % 10 + 1 for number in range(1000)]
    meta = {"store": list(map(str, store)), "vip": ["TRUE", "true"] * 500, "level": "2.0"}
    frame = results([int(number != 7) for number in store], meta=meta)
    verdicts = [check.verdict for check in checks(frame, rules=[{"each": "store", "min_pass_rate": 0.8}])]
    assert verdicts == ["pass"] * 6 + ["fail"] + ["pass"] * 3
    assert checks(frame, rules=[{"slice": {"vip": True, "level": 2}, "min_pass_rate": 0.8}])[0].n == 1000


def test_a_drop_in_one_slice_is_caught_when_gains_elsewhere_hide_it():
    category = ["billing"] * 60 + ["other"] * 940
    before = results([1] * 60 + [0] * 40 + [1] * 900, category=category)
    after = results([0] * 40 + [1] * 960, category=category)
    overall, sliced = checks(after, before, max_regression=0.05, max_slice_regression=0.05)
    assert (overall.verdict, sliced.verdict) == ("pass", "fail")
    assert "category is billing" in sliced.evidence
    assert verdict(before, before, max_slice_regression=0.05) == "pass"


def small_suite(passed, wording=0.0, **columns):
    """Results whose outputs are the same wherever their verdicts and their `wording` are."""
    return results(passed, output_mark=[wording + (each == 1) for each in passed], **columns)


@pytest.mark.parametrize("limit", ["max_regression", "max_shown_regression"])
def test_an_unchanged_system_passes_unless_a_fault_could_hide_a_change(limit):
    def against(now, before=None, **rules):
        return verdict(small_suite(now), small_suite(before or outcomes(50, 10)), **{limit: 0.05}, **rules)

    assert against(outcomes(50, 10)) == "pass"
    assert against(outcomes(50, 10), slice={"task_id": "t3"}) == "pass"
    cut_off = [*outcomes(50, 8), "truncated", "truncated"]
    assert against(cut_off, cut_off) == "pass"
    assert against(outcomes(50, 10), ["provider_error", *outcomes(49, 10)]) == "pass"
    assert against(outcomes(35, 0, 15) + [0] * 10) == "inconclusive"
    assert against(outcomes(35, 25), outcomes(35, 0, 25)) == "inconclusive"
    assert against(outcomes(35)) == "inconclusive"
    assert against(outcomes(50, 10), [1, 1] + ["truncated"] * 58) == "inconclusive"
    part = small_suite(outcomes(40))
    found = check_model(part, Rules(**{limit: 0.05}), small_suite(outcomes(60)), planned=[f"t{n}" for n in range(60)])
    assert found[-1].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("now", "expected", "words"),
    [
        (small_suite(outcomes(20, 4), 10), "pass", "A drop of up to 13.8 points could have gone unseen"),
        (small_suite(outcomes(15, 9), 10), "pass", "could have gone unseen"),
        (small_suite(outcomes(14, 10), 10), "fail", "fell by 25.0 points"),
        (small_suite(outcomes(14, 3, 3) + [0] * 4, 10), "inconclusive", "may be hidden"),
        (small_suite(outcomes(14, 10), 10, wrong_if_failed=0.5), "inconclusive", "the grader's error"),
    ],
)
def test_a_small_suite_fails_only_on_a_drop_that_is_shown(now, expected, words):
    before = small_suite(outcomes(20, 4))
    assert verdict(now, before, max_shown_regression=0) == expected
    assert words in checks(now, before, max_shown_regression=0)[0].evidence
    assert verdict(now, before, max_regression=0.05, min_tasks=20) != "pass"


@settings(max_examples=15)
@given(st.integers(0, 40), st.integers(0, 8), st.integers(1, 8), st.sampled_from(["truncated", "provider_error"]))
def test_faults_never_get_a_small_suite_past_its_rule(passes, fails, hidden, fault):
    baseline = results([1] * (passes + fails + hidden))
    honest, faulty = (results(outcomes(passes, fails) + [last] * hidden) for last in (0, fault))
    if verdict(faulty, baseline, max_shown_regression=0) == "pass":
        assert verdict(honest, baseline, max_shown_regression=0) == "pass"


def test_the_evidence_quotes_the_interval_that_the_leaderboard_shows():
    frame = results(outcomes(150, 223, 111))
    [check], shown = checks(frame, min_pass_rate=0.8), pass_rates(frame, []).iloc[0]
    assert check.evidence == (
        f"40.2% of 373 results pass (95% interval {shown['ci_low']:.1%} to {shown['ci_high']:.1%}). "
        "This run also has 111 results that could not be scored, "
        "and the rule is not met even with them counted in the model's favour."
    )


@pytest.mark.simulation
@pytest.mark.parametrize(("drop", "least", "most"), [(0, 0, 0.05), (0.1, 0.1, 1), (0.2, 0.6, 1)])
def test_how_often_the_rule_for_small_suites_fails(drop, least, most):
    """On 60 tasks, of which a third are answered afresh by a system that passes 85%."""
    random, trials, failed = np.random.default_rng(0), 200, 0
    for _ in range(trials):
        before = random.random(60) < 0.85
        now = np.where(random.random(60) < 1 / 3, random.random(60) < 0.85 - 3 * drop, before)
        failed += verdict(results(now * 1.0), results(before * 1.0), max_shown_regression=0) != "pass"
    print(f"a drop of {drop}: red in {failed} of {trials}")
    assert least <= failed / trials <= most
