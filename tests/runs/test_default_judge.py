"""The default judge reads the unsure rows, once it has been tried on answers whose verdict is known."""

import json
import os
import shlex

import pytest

import bench_core
from bench_core.analysis.summary import pass_rates
from bench_core.analysis.trust.grader_error import GOOD_JUDGE
from bench_core.checks.judge.known_answers import known_answers
from bench_core.query.frames import frame
from bench_core.schema import Task
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from tests.reviewing import label_rows
from tests.runs.test_criteria import part
from tests.support import graded, results_of, write_config, write_jsonl

pytestmark = pytest.mark.screens_judges

# No rule can tell that these mean the same as their references.
ROWS = [
    {
        "task_id": f"t{number}",
        "input_text": f"Why did shop {number} close?",
        "expected_output": f"The rent for unit {number}b became too expensive for the owner to keep paying",
        "actual_output": "Its owner could no longer afford what the landlord was asking for the unit.",
    }
    for number in range(40)
]


def reads_well(request):
    response = part(request)
    is_right = "landlord" in response or response in part(request, "correct_references")
    return json.dumps({"reason": "So.", "score": int(is_right)})


def as_default(server):
    os.environ.update(OPENAI_BASE_URL=server.url, OPENAI_JUDGE_MODEL="wise")
    return server


def interval(run_id="r"):
    return tuple(pass_rates(frame(Store(), [run_id]), ["model_name"]).iloc[0][["ci_low", "ci_high"]])


def test_the_default_judge_settles_the_unsure_rows_unless_the_run_says_no_judge(provider):
    judge = as_default(provider(reads_well))
    offline = graded(ROWS, run_id="offline", judge_model=None)
    assert all("unsure" in row["flags"] for row in offline) and not judge.requests

    assert all(row["judge_passed"] for row in graded(ROWS))
    assert len(judge.requests) == len(ROWS) + 12
    (low, high), (offline_low, offline_high) = interval(), interval("offline")
    assert high - low < (offline_high - offline_low) / 2
    assert low < 1 - GOOD_JUDGE.of_passes
    assert [bench_core.leaderboard(run_id)["rating"][0] for run_id in ("offline", "r")] == ["Not rated", "Strong"]


@pytest.mark.parametrize(("written", "calls"), [({}, 3 + 12), ({"judge_model": None}, 0)])
def test_a_config_that_names_no_judge_gets_the_default_one(provider, capbench, written, calls):
    judge = as_default(provider(reads_well))
    model = {"name": "m", "provider": "mock", "metadata": {"default_answer": ROWS[0]["actual_output"]}}
    tasks = [{name: value for name, value in row.items() if name != "actual_output"} for row in ROWS[:3]]
    capbench("run", write_config(dataset=write_jsonl("tasks.jsonl", tasks), models=[model], **written))
    assert len(judge.requests) == calls


@pytest.mark.parametrize("reply", ['{"reason": "Fine.", "score": 1}', '{"reason": "No.", "score": 0}', "Sure thing!"])
def test_a_judge_that_fails_on_known_answers_is_not_used_and_the_run_says_why(provider, capbench, reply):
    judge = as_default(provider(lambda _: reply))
    said = capbench("grade", write_jsonl("o.jsonl", ROWS), "--run-id", "r").out
    assert "The judge 'wise' was turned down" in said and "of 12 answers whose verdict is known" in said
    assert not any("landlord" in request.prompt for request in judge.requests)
    assert get_run(Store(), "r").status == "complete" and frame(Store(), ["r"])["unsure"].all()
    assert any("turned down" in caveat for caveat in bench_core.scorecard("r")["caveats"])


def test_without_a_judge_the_printed_command_settles_the_unsure_rows(provider, capbench):
    judge = provider(reads_well)
    os.environ.update(OPENAI_BASE_URL=judge.url, OPENAI_API_KEY="sk-test-0123456789abcdefghij")
    said = " ".join(capbench("grade", write_jsonl("o.jsonl", ROWS), "--run-id", "r").out.split())
    assert "The grader guessed at 40 answers" in said and not judge.requests
    command = said.partition(": capbench ")[2].partition(" Run 'r'")[0]
    capbench(*shlex.split(command))
    assert all(row["judge_passed"] for row in results_of("r"))


def test_labels_in_one_run_give_the_judge_its_error_in_every_run_and_travel_in_a_bundle(provider, capbench):
    as_default(provider(reads_well))
    graded(ROWS, run_id="labelled")
    graded([row | {"actual_output": f"{row['actual_output']} Sadly."} for row in ROWS])
    as_a_good_judge = interval()[0]

    rows = [("labelled", "labelled", row["task_id"], 0) for row in ROWS]
    label_rows(dict.fromkeys(rows[:20], False), queue="task")
    assert interval()[0] == as_a_good_judge
    label_rows({row: number % 2 == 0 for number, row in enumerate(rows)}, queue="audit")
    assert interval()[0] < 0.5 < as_a_good_judge
    capbench("bundle", "r", "--output", "r.zip")
    assert capbench("verify", "r.zip").code == 0


def test_grading_a_labelled_file_again_is_no_new_evidence_about_the_judge(provider):
    as_default(provider(reads_well))
    rows = [row | {"label": True} for row in ROWS[:18]]
    graded(rows)
    alone = interval()
    graded(rows, run_id="again")
    assert interval() == interval("again") == alone


@pytest.mark.parametrize(
    "references", [[], ["yes"] * 9, ["yes", "no"] * 9, [f"name {letter}" for letter in "abcdefgh"]]
)
def test_there_are_always_six_right_and_six_wrong_known_answers(references):
    tasks = [Task(task_id=str(n), input_text=f"Q{n}?", expected_output=each) for n, each in enumerate(references)]
    known = known_answers(tasks)
    assert [each.is_right for each in known] == [True, False] * 6
    assert all((each.response.text in each.task.accepted) == each.is_right for each in known)
