"""A label is about one answer under one standard, and a criterion is one check among the run's others."""

import pytest

import bench_core
from bench_core.errors import InputError
from bench_core.query.frames import frame
from bench_core.review.criteria import with_criterion, without_criterion
from bench_core.review.labels import Label, count_lapsed, give_labels, subject_of
from bench_core.review.references import Correction, correct_reference, other_runs_with
from bench_core.review.tuning import tuning
from bench_core.runs.rescoring import rescore
from bench_core.store.database import Store
from bench_core.store.runs import get_run, stored_task
from tests.evidence import answers, graded
from tests.reviewing import history, label, label_rows, opinion, record, undo
from tests.runs.test_labels import fill
from tests.support import sums, write_config, write_jsonl

SHORT = {"name": "short", "type": "max_words", "value": 5}
NEVER = {"name": "never", "type": "contains", "value": "never said"}
TONE = {"name": "tone", "type": "rubric", "value": "It is warm.", "scale": "pass_fail"}


def row(number, run_id="r"):
    return run_id, "Assistant", f"t{number}", 0


def passes(check=None):
    return int(frame(Store(), ["r"], check)["passed"].sum())


@pytest.fixture
def add_criterion(provider):
    """Grade the run by one more criterion, whose judge passes every answer."""
    judge = provider(lambda _: '{"reason": "So.", "label": "pass", "score": 1}').model("j")

    def add(criterion):
        checks = with_criterion(get_run(Store(), "r"), criterion)
        rescore(Store(), "r", checks=checks, judge_model=judge, judge_budget=0)

    return add


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"checks": [SHORT]}, {"checks": [SHORT | {"value": 1}]}),
        ({"checks": [SHORT]}, {"checks": [SHORT, NEVER]}),
        ({}, {"dataset": "corrected.jsonl"}),
    ],
    ids=["another value", "another required check", "other references"],
)
def test_labels_stop_applying_when_the_standard_changes(capbench, before, after):
    rows = [each | {"actual_output": f"It is {each['actual_output']}"} for each in answers(30)]
    write_jsonl("corrected.jsonl", [each | {"expected_output": "5"} for each in rows])
    graded("r", rows, **before)
    label_rows({row(n): True for n in range(30)})
    rules = write_config("rules.yaml", max_failures=0)
    assert capbench("gate", "r", "--rules", rules).code == 0

    assert capbench("rescore", "r", "--config", write_config(**after)).code == 0
    assert passes() == 0 and capbench("gate", "r", "--rules", rules).code == 1
    assert len(history("r")) == 30
    # The labels of a check that is still there go on applying to that check.
    assert count_lapsed(Store(), ["r"]) == (0 if NEVER in after.get("checks", []) else 30)


def test_a_label_outlasts_another_threshold_and_returns_with_its_standard():
    graded("r", answers(2), checks=[SHORT])
    label(row(0), False)
    rescore(Store(), "r", default_pass_threshold=0.9)
    assert passes() == 1
    rescore(Store(), "r", checks=[SHORT | {"value": 9}])
    assert passes() == 2
    rescore(Store(), "r", checks=[SHORT])
    assert passes() == 1


def test_a_label_from_a_page_that_shows_the_old_standard_does_not_apply():
    graded("r", answers(2), checks=[SHORT])
    shown = subject_of(record(row(0)))
    rescore(Store(), "r", checks=[SHORT | {"value": 9}])
    give_labels(Store(), [Label(shown, "task", "Ann", False)])
    assert (passes(), count_lapsed(Store(), ["r"])) == (2, 1)


def test_a_second_opinion_stays_the_judges_when_a_check_is_added():
    graded("r", answers(2, lambda n: n == 0))
    opinion(row(0), True)
    opinion(row(1), False)
    rescore(Store(), "r", checks=[{"type": "default"}, SHORT])
    rows = bench_core.load_results("r")
    assert rows["passed"].tolist() == rows["judge_passed"].tolist() == [True, False]
    assert rows["review_passed"].isna().all()


def test_a_sheet_of_other_answers_is_refused(capbench):
    graded("r", answers(6))
    capbench("review", "export", "r", "--output", "s.csv")
    fill("s.csv", lambda _: "pass")
    capbench("prune", "r", "--yes")
    assert graded("r", answers(6, lambda n: True)).run_id == "r"
    refused = capbench("review", "import", "r", "s.csv", "--reviewer", "Ann")
    assert refused.code == 2 and "another answer" in refused.err and history("r") == []


def test_a_criterion_joins_correctness_though_a_task_has_no_reference(add_criterion):
    rows = answers(9, lambda n: n < 4)
    del rows[-1]["expected_output"]
    graded("r", rows)
    assert passes() == 4
    add_criterion(TONE)
    assert (passes(), passes("default"), passes("tone")) == (5, 4, 9)

    rescore(Store(), "r", **without_criterion(get_run(Store(), "r"), "tone"))
    assert bench_core.load_results("r")["passed"][:8].sum() == 4 and get_run(Store(), "r").spec.checks == ["default"]


def test_a_criterion_cannot_take_the_name_of_another_check():
    run = graded("r", answers(2), checks=[SHORT])
    with pytest.raises(InputError, match="another check named 'short'"):
        with_criterion(run, TONE | {"name": "short"})
    with pytest.raises(InputError, match="no criterion 'short'"):
        without_criterion(run, "short")


def test_labels_stay_with_their_criterion_when_a_second_is_added(add_criterion):
    graded("r", [{key: each[key] for key in each if key != "expected_output"} for each in answers(6)])
    add_criterion(TONE)
    label_rows({row(n): n > 1 for n in range(4)})
    add_criterion(TONE | {"name": "brief", "value": "It is brief."})
    assert [len(tuning(Store(), "r", name).labelled.records) for name in ("tone", "brief")] == [4, 0]
    assert (passes("tone"), passes("brief"), passes()) == (4, 6, 4)


@pytest.mark.parametrize("in_the_file", [False, True])
def test_labels_of_correctness_do_not_measure_a_new_criterion(add_criterion, capbench, in_the_file):
    graded("r", answers(6, **({"label": True} if in_the_file else {})))
    label_rows({row(n): n > 1 for n in range(4)}, "audit")
    add_criterion(TONE)
    assert [version["n"] for version in capbench("tune", "r", "--json").json()["tone"]["versions"]] == [0]
    assert passes("default") == 4


def test_undo_stays_within_its_queue():
    graded("r", answers(3))
    label(row(0), False, "audit")
    label(row(1), False, "task")
    assert [undo("r", "audit"), undo("r", "audit")] == [row(0), None]
    assert bench_core.load_results("r")["passed"].tolist() == [True, False, True]


def test_a_correction_reaches_every_run_on_the_dataset_and_old_links_still_resolve(provider):
    server = provider()
    for run_id in ("a", "b"):
        bench_core.run(dataset=sums(5), models=[server.model()], run_id=run_id)
    graded("unrelated", answers(1, input_text="What else?"))
    task = record(("a", "m", "t0", 0)).task
    others = other_runs_with(Store(), "a", task)
    assert others == ["b"]

    correct_reference(Store(), Correction("a", "t0", ["5"], "Ann", "It was wrong.", others))
    assert [bench_core.load_results(run_id)["passed"].sum() for run_id in "ab"] == [4, 4]
    assert bench_core.compare("a", "b").n == 5 and len(server.requests) == 10
    assert stored_task(Store(), task.fingerprint()) == task
    assert get_run(Store(), "a").config["dataset"] == get_run(Store(), "b").config["dataset"] != ["sums.jsonl"]
