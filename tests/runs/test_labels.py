"""People's labels: on single checks, undone, carried to later runs, and through a spreadsheet."""

import csv
from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook

import bench_core
from bench_core.analysis.trust.reviewers import disputed, reviewers_agreement
from bench_core.query.frames import frame
from bench_core.review.labels import labels_by_row
from bench_core.store.database import Store
from benchmarks.audit import audit_until_settled
from tests.evidence import answers, graded
from tests.frames import of_model, results, stack
from tests.reviewing import history, label, undo

ROW = ("r", "Assistant", "t0", 0)
CHECKS = [{"name": "right", "type": "equals"}, {"name": "short", "type": "max_words", "value": 3}]


def first_row(run_id="r", check=None):
    rows = frame(Store(), [run_id], check)
    return rows[rows["task_id"] == "t0"].iloc[0]


def test_a_repeated_label_is_stored_once_and_undo_restores_the_one_before():
    graded("r", answers(2))
    assert [label(ROW, False, "audit"), label(ROW, False, "audit"), label(ROW, True, reviewer="Bo")] == [1, 0, 1]
    assert first_row()["audit_passed"], "a correction reaches the audit"
    undo("r", reviewer="Bo")
    assert not first_row()["passed"] and not first_row()["audit_passed"]
    undo("r", "audit")
    assert first_row()["passed"] and first_row()[["review_passed", "audit_passed"]].isna().all()


def test_reviewers_who_differ_are_queued_until_someone_rules():
    graded("r", answers(2))
    label(ROW, True, "audit"), label(ROW, False, "audit", "Bo")
    labels = labels_by_row(Store(), ["r"])
    assert disputed(labels) == [ROW] and "0 of the 1 row" in reviewers_agreement(labels.values())
    label(ROW, True, reviewer="Cy")
    assert disputed(labels_by_row(Store(), ["r"])) == []


def test_a_label_on_one_check_reaches_that_check_and_the_whole_result():
    graded("r", answers(2, lambda n: n == 0), checks=CHECKS)
    label(ROW, True, check="right")
    assert first_row(check="right")["passed"] and first_row()["passed"]
    assert frame(Store(), ["r"], "short")["review_passed"].isna().all()
    label(ROW, False, check="short")
    exported = bench_core.load_results("r").iloc[0]
    assert not (first_row()["passed"] or exported["passed"] or exported["checks"]["short"]["passed"])
    assert bench_core.check_rates("r")["passed"].tolist() == [2, 1]


def test_a_label_follows_the_same_answer_into_later_runs_and_is_no_sample(capbench):
    graded("before", answers(2))
    graded("r", answers(2))
    label(ROW, False, "audit")
    graded("later", answers(2, model="Next", category="renamed"))
    graded("changed", answers(2, actual_output="It is 1000."))
    assert [bool(first_row(run)["passed"]) for run in ("before", "later", "changed")] == [True, False, True]
    assert frame(Store(), ["later"])["audit_passed"].isna().all()
    assert capbench("bundle", "later", "-o", "b.zip").code == capbench("verify", "b.zip").code == 0
    undo("r", "audit")
    assert first_row("later")["passed"]
    label(ROW, False)
    assert not first_row("later")["passed"]


def fill(path, verdict, delimiter=","):
    rows = list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        file.write("Audit for the support team\n\n")
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerows(
            [[name.title() for name in rows[0]], *((row | {"label": verdict(row)}).values() for row in rows)]
        )
    return rows


def guesses(model, wrong):
    """The grader cannot tell, and fails them all."""
    asked = {"expected_output": "SELECT name FROM users WHERE age > 5", "model_name": model}
    return [
        row
        | asked
        | {"actual_output": f"SELECT {'id' if n < wrong else 'name'} FROM users WHERE age >= 6 + {ord(model)}"}
        for n, row in enumerate(answers(150))
    ]


def test_a_sheet_is_blind_and_its_labels_settle_a_provisional_verdict(capbench):
    graded("r", guesses("a", 110) + guesses("b", 15))
    assert bench_core.compare("r:a", "r:b").provisional
    assert capbench("review", "export", "r", "--size", 80, "--output", "s.csv").code == 0
    rows = fill("s.csv", lambda row: "Pass" if "SELECT name" in row["actual_output"] else "f", ";")
    assert list(rows[0]) == ["row_id", "input_text", "expected_output", "actual_output", "label", "note"]
    assert "Stored 80 labels" in capbench("review", "import", "r", "s.csv", "--reviewer", "Ann").out
    assert "Stored 0 labels" in capbench("review", "import", "r", "s.csv", "--reviewer", "Ann").out
    found = capbench("compare", "r:a", "r:b", "--json").json()
    assert (found["verdict"], found["provisional"], found["audited"]["n"]) == ("better", False, 40)
    assert found["audited"]["ci_low"] < 95 / 150 < found["audited"]["ci_high"]


def test_a_workbook_keeps_text_as_text_and_a_bad_label_stores_nothing(capbench):
    graded("r", answers(5, actual_output="=1+1"))
    capbench("review", "export", "r", "--size", 3, "--output", "s.xlsx")
    sheet = (book := load_workbook("s.xlsx")).active
    assert (sheet["D2"].value, sheet["D2"].data_type) == ("=1+1", "s")
    sheet["E2"], sheet["E3"] = True, "maybe"
    book.save("s.xlsx")
    refused = capbench("review", "import", "r", "s.xlsx", "--reviewer", "Ann")
    assert refused.code == 2 and "row 3" in refused.err and not history("r")
    sheet["E3"], sheet["E4"] = None, 0
    book.save("s.xlsx")
    said = capbench("review", "import", "r", "s.xlsx", "--reviewer", "Ann").out
    assert "Stored 2 labels" in said and "Left blank: 1 row" in said


@pytest.mark.parametrize(("second_rate", "most_winners"), [(0.5, 2), (0.8, 30)])
def test_an_audit_that_stops_on_a_result_still_covers(second_rate, most_winners):
    random, covered, winners = np.random.default_rng(0), 0, 0
    for seed in range(30):
        labels, doubtful = random.random((2, 120)) < [[0.5], [second_rate]], random.random(120) < 0.3
        biased = [labels[0] | doubtful, labels[1] & ~doubtful]
        rows = stack(
            *(
                results(b, label=own, doubtful_task=doubtful, model_name=m)
                for b, own, m in zip(biased, labels, "ab", strict=True)
            )
        )
        found = audit_until_settled(of_model(rows, "a").copy(), of_model(rows, "b").copy(), seed)
        covered += found.ci_low <= labels[1].mean() - labels[0].mean() <= found.ci_high
        winners += found.verdict != "inconclusive"
    assert covered >= 28 and most_winners - 3 <= winners <= most_winners
