"""The entailment model as a judge. A scripted function stands in for its weights, except in the last test."""

import os

import pytest

import bench_core
from bench_core.errors import InputError
from bench_core.review.doubts import opinions_due
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from tests.runs.test_default_judge import ROWS, as_default, interval, reads_well
from tests.support import graded, results_of, write_config, write_jsonl

pytestmark = pytest.mark.screens_judges

JUDGE = {"provider": "entailment"}
ENTAILS, CANNOT_TELL, CONTRADICTS = (0.999, 0.001, 0.0), (0.5, 0.4, 0.1), (0.0, 0.001, 0.999)


@pytest.fixture
def model(monkeypatch):
    """Script the model: a premise that holds one of the given words gets its inference. Gives the pairs it read."""

    def script(**by_word):
        read = []

        def infer(pairs, name):
            read.extend(pairs)
            return [
                next((found for word, found in by_word.items() if word in premise), CONTRADICTS) for premise, _ in pairs
            ]

        monkeypatch.setattr("bench_core.targets.entailment.entailment", infer)
        monkeypatch.setattr("bench_core.targets.entailment.load_model", lambda name: None)
        return read

    return script


def test_as_the_default_judge_it_passes_a_paraphrase_that_the_rules_fail(model):
    model(landlord=ENTAILS)
    assert not any(row["passed"] for row in graded(ROWS[:3], run_id="offline"))
    os.environ["EVAL_JUDGE_BACKEND"] = "entailment"
    assert all(row["passed"] for row in graded(ROWS[:3]))


def test_where_it_cannot_tell_the_row_stays_unsure_and_a_language_model_can_settle_it(model, provider, capbench):
    read = model(landlord=CANNOT_TELL)
    graded(ROWS[:5], run_id="offline")
    assert all(row["judge_passed"] is None for row in graded(ROWS[:5], judge_model=JUDGE))
    (low, high), (offline_low, offline_high) = interval(), interval("offline")
    assert high - low > 0.9 * (offline_high - offline_low)

    read.clear()
    capbench("judge", "r", "--unsure")
    assert not read

    as_default(provider(reads_well))
    assert "rated 5 rows" in capbench("judge", "r", "--unsure", "--backend", "api").out
    assert all(row["judge_passed"] and row["passed"] for row in results_of("r"))


def test_it_reads_claims_against_the_nearest_lines_and_keeps_the_graders_guess_unless_it_is_sure(model):
    read = model(Refunds=CONTRADICTS)
    row = {
        "capability": "rag",
        "context": ["Refunds are paid within ten working days of a return. Parcels leave the warehouse on Mondays."],
        "actual_output": "Refunds are paid within ten working days, if the return is accepted.",
    }
    [offline], [judged] = graded([row], run_id="offline"), graded([row], judge_model=JUDGE)
    assert offline["passed"] and judged["passed"] and judged["judge_passed"] is None
    assert ("Refunds are paid within ten working days of a return.", row["actual_output"]) in read


def test_it_leaves_figures_and_other_languages_to_others(model):
    read = model()
    rows = [
        {"input_text": "How long is the bridge?", "expected_output": "412", "actual_output": "About 410, I think."},
        {
            "input_text": "Warum hat der Laden geschlossen?",
            "expected_output": "Die Miete war zu hoch",
            "actual_output": "Der Besitzer konnte sich das Geschäft nicht mehr leisten.",
        },
    ]
    assert all(row["judge_passed"] is None for row in graded(rows, judge_model=JUDGE, screen_judge=False))
    assert not read


def test_the_estimate_counts_only_the_tasks_that_it_reads(model, capbench):
    model()

    def estimate(rows, **settings):
        models = [{"name": "m", "provider": "mock"}]
        config = write_config(dataset=write_jsonl("t.jsonl", rows), models=models, judge_model=JUDGE, **settings)
        return capbench("run", config, "--dry-run", "--json").json()["judge_calls"]

    prose = [{name: row[name] for name in ("input_text", "expected_output")} for row in ROWS[:20]]
    figures = [{"input_text": f"How long is bridge {n}?", "expected_output": str(400 + n)} for n in range(20)]
    assert estimate(figures) == estimate(prose, checks=[{"type": "contains"}]) == 0
    assert estimate(prose + figures, screen_judge=False) == 11
    assert estimate(prose + figures, judge_budget=5) == 5 + 12, "its screening takes twelve calls"


def test_the_count_of_unsure_answers_is_what_it_then_reads(model, capbench):
    model(landlord=CANNOT_TELL)
    figure = {"input_text": "How long is it?", "expected_output": "412", "actual_output": "Maybe 412, or 500 or so."}
    graded([*ROWS[:3], figure | {"task_id": "figure"}])

    def due(follows_rubrics):
        return opinions_due(Store(), get_run(Store(), "r"), follows_rubrics=follows_rubrics)

    assert (due(True), due(False)) == (4, 3)
    config = write_config(judge_model=JUDGE, screen_judge=False)
    assert "rated 3 rows" in capbench("judge", "r", "--unsure", "--config", config).out
    assert (due(True), due(False)) == (4, 0)


def test_work_that_needs_a_language_model_is_refused(model, capbench):
    model()
    with pytest.raises(InputError, match="language model"):
        graded(ROWS[:1], judge_model=JUDGE, checks=[{"name": "polite", "type": "rubric", "value": "It is polite."}])
    two = [row | {"model_name": name, "actual_output": name} for row in ROWS[:2] for name in "ab"]
    bench_core.grade(write_jsonl("two.jsonl", two), run_id="two")
    refused = capbench("pairwise", "two", "--config", write_config(judge_model=JUDGE))
    assert refused.code and "needs a language model" in refused.err


def test_the_real_model_passes_its_screening_and_a_paraphrase():
    pytest.importorskip("torch", reason="needs the nli extra")
    rows = [
        {"input_text": "Why did the shop close?", "expected_output": "The rent was too high", "actual_output": output}
        for output in ("The landlord was charging far more than it could pay.", "A flood destroyed the building.")
    ]
    rows = [row | {"model_name": f"m{number}"} for number, row in enumerate(rows)]
    assert [row["passed"] for row in graded(rows, judge_model=JUDGE)] == [True, False]
