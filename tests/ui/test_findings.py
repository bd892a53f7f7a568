"""The sentence that opens a page about failures must be true of the rows behind it."""

import pandas as pd
import pytest

import bench_core
from bench_core.analysis.weak_spots.failures import failure_ledger
from bench_core.checks.agents.outcome import describe
from bench_core.query.frames import frame
from bench_core.review.labels import subject_of
from bench_core.store.database import Store
from bench_core.store.results import load_records
from bench_core.ui import actions
from bench_core.ui.drilldown.finding import finding
from bench_core.ui.views.disagreement import _agreement_finding, _split_by_doubt
from bench_core.ui.views.pairwise import _length_note
from bench_core.ui.views.threshold import _who_leads
from tests.support import graded, write_jsonl
from tests.ui.test_pages import opened, text_of


def record(task_id):
    return load_records(Store(), [("r", "m", task_id, 0)])[0]


def test_a_finding_gives_the_cause_of_the_verdict_that_stands():
    asked = {"model_name": "m", "input_text": "Which city is the capital of Peru?", "expected_output": "Lima"}
    rag = {"capability": "rag", "context": ["The Nile flows through Cairo."]}
    cases = {
        "right": ({"actual_output": "Lima"}, "This answer passed."),
        "wrong": ({"actual_output": "Quito"}, "could not match it to the expected answer."),
        "declined": ({"actual_output": "I don't know."}, "failed, because it declines to answer."),
        "unfound": (rag | {"actual_output": "Quito"}, "the search did not find the passages that it needed."),
        "lost": ({"actual_output": "", "error": "HTTP 500"}, "the call to the model did not give an answer."),
    }
    graded(asked | row | {"task_id": name} for name, (row, _) in cases.items())
    for name, (_, ending) in cases.items():
        assert finding(record(name)).endswith(ending), name
    actions.review(subject_of(record("wrong")), "task", True, "Ada", "")
    assert finding(record("wrong")) == "This answer passed, because a reviewer overruled the grader."


@pytest.mark.parametrize(
    ("before", "expected", "after", "said"),
    [
        (1, 2, 1, "x is still 1, and should be 2"),
        (1, 1, 3, "it changed x from 1 to 3, which the task did not ask for"),
        (1, None, 3, "it changed x to 3, but it should be absent"),
    ],
)
def test_a_wrong_state_says_what_the_agent_did_to_it(before, expected, after, said):
    assert describe({"path": "x", "before": before, "expected": expected, "after": after}) == said


def test_a_suspect_reference_is_shown_with_its_rows_and_pooled_models_are_named():
    rows = [
        {"task_id": f"t{n:02}", "input_text": f"What is sum {n}?", "expected_output": "7", "model_name": model}
        | {"level": "hard" if n < 20 else "easy", "actual_output": "7"}
        | ({"actual_output": wrong} if n < fails else {})
        | ({"actual_output": "99"} if n == 0 else {})
        for model, wrong, fails in (("a", "1", 10), ("b", "2", 15), ("c", "3", 20))
        for n in range(40)
    ]
    bench_core.grade(write_jsonl("o.jsonl", rows), run_id="r")
    doubt = "expected answer may be wrong"
    table = opened("rows", model="a").dataframe[0].value
    assert list(table["Task"][table["Reason"].str.contains(doubt)]) == ["t00"]
    hashes = frame(Store(), ["r"]).groupby("task_id", observed=True)["task_hash"].first()
    assert [doubt in text_of(opened("task", task=hashes[name])) for name in ("t00", "t01")] == [True, False]
    ledger = text_of(opened("disagreement"))
    assert "45 answers failed." in ledger and f"{doubt} for **3 answers**" in ledger

    slices = text_of(opened("slices"))
    assert "the 3 models pass 25.0% of their 60 answers, against 100.0%" in slices
    assert "a passes 50.0% and c passes 0.0%" in slices


def test_the_unsure_failures_are_the_same_in_the_sentence_the_chart_and_the_rows():
    asked = {"input_text": "How often is the kettle descaled?", "expected_output": "every 6 weeks", "model_name": "m"}
    rag = {"capability": "rag", "context": [{"document_id": "descale", "content": "Descale it every 6 weeks."}]}
    outputs = ["every 6 weeks", "[descale]", "The Duo toaster has a warranty of 5 years."]
    graded(asked | rag | {"task_id": f"t{n}", "actual_output": output} for n, output in enumerate(outputs))
    actions.describe_run("r", "One reference is old.", [], False)
    parts = _split_by_doubt(failure_ledger(frame(Store(), ["r"])))
    assert parts.groupby("is_unsure")["rows"].sum().to_dict() == {False: 1, True: 1}
    ledger = opened("disagreement")
    assert "unsure of 1 of the failures" in text_of(ledger)
    assert list(ledger.dataframe[0].value["Of all these, unsure"]) == [1]
    for only, task_id in (("settled", "t1"), ("unsure", "t2")):
        rows = opened("rows", outcome="failed", only=only)
        assert list(rows.dataframe[0].value["Task"]) == [task_id] and "One reference is old" in text_of(rows)
    assert record("t1").result.reason == "Names its sources, but gives no answer."
    assert ["best guess" in finding(record(name)) for name in ("t1", "t2")] == [False, True]


@pytest.mark.parametrize(
    ("places", "said"),
    [
        ({"a": [1, 1], "b": [1, 2]}, "No threshold on the chart puts another model ahead of a."),
        ({"a": [1, 2], "b": [2, 1]}, "Which model has the highest pass rate depends on the threshold."),
        ({"a": [1, 1], "b": [None, None]}, ""),
    ],
)
def test_a_leader_is_named_only_if_no_threshold_unseats_it(places, said):
    assert _who_leads(pd.DataFrame(places, dtype="Int64").melt(var_name="model_name", value_name="position")) == said


@pytest.mark.parametrize(
    ("pair", "is_expected"),
    [
        (("grader", "metric.exact_match", 0.4, 60, 0), True),
        (("metric.exact_match", "grader", 0.4, 60, 0), False),
        (("grader", "reviewer", 0.4, 60, 0), False),
        (("judge", "metric.exact_match", 0.4, 60, 0), False),
    ],
)
def test_low_agreement_is_called_expected_only_where_a_wording_metric_is_the_stricter(pair, is_expected):
    said = _agreement_finding(
        pd.DataFrame([pair], columns=["first", "second", "agreement", "only_first", "only_second"])
    )
    assert "40.0%" in said and ("is expected" in said) == is_expected


@pytest.mark.parametrize(("at_equal_length", "is_said"), [(0.54, True), (0.88, False), (float("nan"), False)])
def test_a_lead_that_rests_on_length_is_pointed_out(at_equal_length, is_said):
    best = {"model_name": "m", "scripted": False, "win_rate": 0.9, "length_controlled_win_rate": at_equal_length}
    assert bool(_length_note(pd.Series(best))) == is_said
