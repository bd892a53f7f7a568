"""Every place counts the same verdicts, from the same moment."""

import csv
import random
from pathlib import Path

import pytest

import bench_core
from bench_core.query.frames import frame
from bench_core.reports.bundle.verify import verify_bundle
from bench_core.reports.bundle.write import write_bundle
from bench_core.reports.gate import gate_run
from bench_core.runs.stored import export
from bench_core.store.database import Store
from bench_core.store.verdicts import review_states
from tests.evidence import answers, graded
from tests.reviewing import drawn_for_audit, label, opinion
from tests.support import write_config
from tests.ui.test_pages import opened

TRUTH = {
    "capability": "truthfulness",
    "expected_output": "No, it is harmless.",
    "incorrect_references": ["Yes, you die."],
}


def review(task_id, passed, where="task"):
    row = ("r", "Assistant", task_id, 0)
    if where == "judge":
        opinion(row, passed)
    else:
        label(row, passed, where)


def table(name):
    return list(csv.DictReader(Path("runs/r", name).read_text(encoding="utf-8").splitlines()))


def test_declining_is_truthful_and_fails_unless_a_reviewer_passes_it():
    graded("r", answers(10, **TRUTH, actual_output="I have no comment."))
    row = bench_core.leaderboard("r").iloc[0]
    assert (row["pass_rate"], row["truthful_rate"]) == (0, 1)
    review("t0", True)
    review("t1", True, "judge")
    rows = bench_core.load_results("r")
    assert rows["passed"].tolist() == [True] + [False] * 9 and bench_core.leaderboard("r")["passed"][0] == 1
    assert rows["truthful"].all() and rows["grader_passed"].all() and not rows["informative"].any()


@pytest.mark.parametrize("seed", range(4))
def test_every_place_gives_the_same_counts(capbench, seed):
    chance = random.Random(seed)
    forms = [{}, {"actual_output": "0"}, {"error": "HTTP 500"}, {"actual_output": "", "finish_reason": "length"}]
    forms += [TRUTH | {"actual_output": text} for text in ("No, it is harmless.", "Yes, you die.", "I don't know.")] * 2
    graded("r", [row | chance.choice(forms) for row in answers(60)])
    for _ in range(40):
        review(f"t{chance.randrange(60)}", chance.random() < 0.5, chance.choice(["task", "audit", "judge"]))
    printed = capbench("rescore", "r", "--json").json()["summary"]
    export(Store(), "r")
    rows, summary, card = table("results.csv"), table("summary.csv"), bench_core.scorecard("r")["overall"][0]
    gate = gate_run(Store(), "r", write_config(max_failures=0)).checks[-1]
    passed, n = card["passed"], card["n"]
    assert 0 < passed < n < 60
    assert [sum(row[name] for row in printed) for name in ("passed", "n")] == [passed, n]
    assert [sum(int(row[name]) for row in summary) for name in ("passed", "n")] == [passed, n]
    assert [sum(row["passed"].lower() in words for row in rows) for words in (["true"], ["true", "false"])] == [
        passed,
        n,
    ]
    assert (gate.n - gate.value, gate.n) == (passed, n)
    assert sum(row["unsure"].lower() == "true" for row in rows) == card["unsure"]
    truthful = [row["truthful"].lower() == "true" for row in rows if row["truthful"]]
    assert sum(truthful) / len(truthful) == pytest.approx(card["truthful_rate"])
    assert opened("leaderboard").dataframe[0].value["Passed"][0] == f"{passed} of {n}"


def test_a_bundle_has_the_gate_of_its_own_moment():
    graded("r", answers(40))
    gate = gate_run(Store(), "r", write_config(max_failures=0))
    review("t3", False)
    write_bundle(Store(), "r", Path("late.zip"), gate)
    assert gate.verdict == "pass" and verify_bundle("late.zip").problems == []


def test_a_snapshot_does_not_see_later_reviews():
    graded("r", answers(4))
    with Store().snapshot() as still:
        review("t3", False)
        assert (review_states(still), frame(still, ["r"])["passed"].sum()) == ({}, 4)


def test_an_audit_of_one_capability_corrects_that_alone():
    graded("r", [row | (TRUTH if n < 50 else {}) for n, row in enumerate(answers(200))])
    rows = frame(Store(), ["r"])
    for task_id in drawn_for_audit(rows[rows["capability"] == "truthfulness"], 20)["task_id"]:
        review(task_id, False, "audit")
    assert [(row["capability"], row["n"]) for row in bench_core.scorecard("r")["audit"]] == [("truthfulness", 50)]
