"""Which column is the question, the reference and the output."""

import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from bench_core.errors import InputError
from bench_core.tasks import preview, read_dataset, read_outputs, read_tasks
from bench_core.tasks.files.marks import verdict_of
from tests.support import results_of
from tests.tasks.headers import ROWS, write_sheet

QUESTIONS, SHORT, LONG = zip(*ROWS[:4], strict=True)
PASSAGES = ("Our depot lies in Tartu.", "Nights are led by Mira Solberg.", "Every van is green.", "We built 12 docks.")


def sheet(name="a.csv", **columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join(";".join(map(str, line)) + "\n" for line in lines), encoding="utf-8")
    return name


def triples(outputs):
    return [(each.task.input_text, each.task.expected_output, each.response.text) for each in outputs]


def test_two_hundred_sheets_with_other_headers():
    """The headers are model-written, and the references are shorter than the outputs, which is the easy case."""
    counts = Counter()
    for seed in range(200):
        rows = write_sheet(seed)
        try:
            counts["right" if triples(read_outputs("sheet.csv")) == rows else "misread"] += 1
        except InputError as error:
            counts["asked" if re.search(r"Add --map \S", str(error)) else "refused"] += 1
    print(dict(counts))
    assert counts["right"] >= 170 and counts["right"] + counts["asked"] == 200


def test_names_that_say_nothing_leave_it_to_the_cells(caplog):
    path = sheet(x1=("r1", "r2", "r3", "r4"), x2=LONG, x3=(5, 4, 1, 5), x4=QUESTIONS, x5=SHORT)
    assert triples(read_outputs(path)) == ROWS[:4]
    assert "'x5' was read as the expected answer: its short texts are found in the longer ones of 'x2'" in caplog.text
    assert triples(read_outputs(path, preview(path).mapping)) == ROWS[:4]


@pytest.mark.parametrize(
    "columns",
    [
        {"question": QUESTIONS, "expected": SHORT, "Text one": LONG, "Text two": PASSAGES},
        {"question": QUESTIONS, "ours_answer": PASSAGES, "their_answer": LONG},
        {"question": QUESTIONS, "prompt": QUESTIONS, "expected": SHORT, "response": LONG},
        {"Erste": QUESTIONS, "Zweite": QUESTIONS, "expected": SHORT, "response": LONG},
        {
            "question": QUESTIONS,
            "reference": [f"https://a.example/{n}" for n in "wxyz"],
            "answer": SHORT,
            "output": LONG,
        },
    ],
)
def test_two_readings_get_a_question_whose_option_settles_it(capbench, columns):
    path = sheet(**columns)
    asked = capbench("grade", path)
    option = re.search(r"Add (--map .*?) or", asked.err)[1]
    assert asked.code == 2 and capbench("grade", path, *shlex.split(option), "--run-id", "r").code == 0
    assert len(results_of("r")) == 4


def test_a_text_that_always_has_the_answer_is_not_taken_for_a_systems():
    with pytest.raises(InputError, match="'worked' and 'answer' could both be actual_output"):
        read_outputs(sheet(question=QUESTIONS, answer=SHORT, worked=PASSAGES))


@pytest.mark.parametrize(
    "columns",
    [
        {"answer": SHORT, "bot_answer": LONG, "correct": ("yes", "yes", "no", "yes"), "benchmark": ["depot"] * 4},
        {"answer": SHORT, "rag_answer": LONG, "answer_correctness": (0.9, 1, 0.1, 0.8)},
        {"expected": SHORT, "result": ("Pass", "Pass", "Fail", "Pass"), "Bot": LONG},
        {"y_true": SHORT, "y_pred": LONG},
        {"Key": SHORT, "Model": LONG},
    ],
)
def test_a_name_counts_only_where_the_cells_bear_it_out(columns):
    assert triples(read_outputs(sheet(question=QUESTIONS, **columns))) == ROWS[:4]


def test_a_preview_asks_as_well():
    found = preview(sheet(Erste=QUESTIONS, Zweite=QUESTIONS, expected=SHORT))
    assert (found.undecided, found.problems) == (
        ["Erste", "Zweite"],
        ["'Erste' and 'Zweite' could both be input_text."],
    )
    assert preview("a.csv", found.mapping | {"Erste": "input_text"}).problems == []


def test_a_preview_takes_no_passage_for_an_output():
    assert not preview(sheet(question=QUESTIONS, expected=SHORT, handbook=PASSAGES)).has_outputs


def test_scores_are_no_models_but_sums_are():
    with pytest.raises(InputError, match="no column holds the system's output"):
        read_outputs(sheet(question=QUESTIONS, expected=SHORT, gpt_fluency=(5, 4, 1, 5), gpt_coherence=(5, 5, 2, 4)))
    sums = {"question": ("1 + 1?", "2 + 2?", "3 + 3?"), "expected": (2, 4, 6), "gpt-5": (2, 4, 6), "llama": (3, 5, 9)}
    assert {each.model_name for each in read_outputs(sheet(**sums))} == {"gpt-5", "llama"}


def test_a_run_is_not_graded_against_an_earlier_systems_answers():
    assert [task.expected_output for task in read_tasks(sheet(question=QUESTIONS, truth=SHORT, answer=LONG))] == [
        *SHORT
    ]


@pytest.mark.parametrize("other", ["customer", "gold_passage", "answer_type", "Referenz", "bot_reply"])
def test_another_column_leaves_a_plain_files_tasks_as_they_are(other):
    plain = read_tasks(sheet(question=QUESTIONS, answer=SHORT))
    wider = read_tasks(sheet(question=QUESTIONS, answer=SHORT, **{other: PASSAGES}))
    assert [(task.task_id, task.content_key()) for task in wider] == [(t.task_id, t.content_key()) for t in plain]


def test_a_quizs_column_of_customers_messages_is_no_part_to_play():
    messages = [f"I need parcel {number} today, so can you send it?" for number in range(len(QUESTIONS))]
    tasks = read_tasks(sheet(question=QUESTIONS, answer=SHORT, customer=messages))
    assert [(task.customer, task.columns["customer"]) for task in tasks] == [(None, text) for text in messages]


def test_a_column_stays_a_variable_where_the_run_has_checks():
    tasks = read_dataset(sheet(question=QUESTIONS, draft_answer=LONG), run_has_checks=True).tasks
    assert (tasks[0].expected_output, tasks[0].metadata) == (None, {"draft_answer": LONG[0]})


def test_a_task_file_with_passages_is_still_joined_to_its_outputs(capbench):
    tasks = sheet("tasks.csv", id="wxyz", question=QUESTIONS, answer=SHORT, context=PASSAGES)
    assert capbench("grade", tasks, sheet(id="wxyz", output=LONG), "--run-id", "r").code == 0
    assert sorted(row["actual_output"] for row in results_of("r")) == sorted(LONG)


def test_a_classifiers_label_is_its_reference():
    classes = ("billing", "delivery", "returns", "billing")
    outputs = read_outputs(sheet(text=LONG, label=classes, prediction=(*classes[:3], "returns")))
    assert [(each.task.expected_output, each.label) for each in outputs] == [(name, None) for name in classes]


@pytest.mark.parametrize(
    ("column", "cell"),
    [("expected_trajectory", '[{"name": "find"}]'), ("Rubric", "Polite"), ("Hm", "Must name a city")],
)
def test_grading_instructions_are_never_quietly_a_slice(column, cell):
    path = sheet(question=QUESTIONS, answer=SHORT, **{column: [cell] * 4})
    assert f"'{column}' looks like grading instructions" in read_dataset(path).notes[0]
    assert read_dataset(path, {column: "slice"}).notes == []


@pytest.mark.parametrize(
    ("verdict", "marks"),
    [
        (True, ["Correct Answer", "PASS", "fully_correct", "Richtig", "✓", "1", True, "no errors"]),
        (False, ["Incorrect Answer", "Refusal", "not correct", "Unacceptable", "no", "0.0", False]),
        (None, ["partially_correct", "maybe", "correct?", "false positive", "no issues", "0.5", "not sure"]),
    ],
)
def test_marks_in_words(verdict, marks):
    assert [verdict_of(mark) for mark in marks] == [verdict] * len(marks)


def test_each_mark_is_shown_and_none_stops_the_grading(caplog):
    marks = ("Correct Answer", "Correct Answer", "Refusal", "partially_correct")
    outputs = read_outputs(sheet(question=QUESTIONS, expected=SHORT, output=LONG, label=marks))
    assert [each.label for each in outputs] == [True, True, False, None]
    assert (
        "'Correct Answer' as a pass (2), 'Refusal' as a fail (1), 'partially_correct' as no verdict (1)" in caplog.text
    )
    on_a_scale = read_outputs(sheet(question=QUESTIONS, expected=SHORT, output=LONG, label=(5, 4, 1, 5)))
    assert [each.label for each in on_a_scale] == [None] * 4


def latencies(*typed, **more):
    return [each.response.latency_ms for each in read_outputs(sheet(input="ab", output="cd", latency_ms=typed, **more))]


def test_a_figure_is_read_as_the_others_are_written(caplog):
    assert latencies("2.410", "1.200,5") == [2410, 1200.5] and "2.410 is 2410" in caplog.text
    assert latencies("2.410", "812.5") == [2.41, 812.5]
    assert latencies("2,410", "812,5") == [2.41, 812.5]
    assert latencies("2.410", "980", cost=("0,02", "0,01")) == [2410, 980]
    with pytest.raises(InputError, match="row 2: latency_ms: this figure could be thousands or decimals"):
        read_outputs(sheet(input="abc", output="def", latency_ms=("2.410", "1,5", "2.5")))
    assert read_outputs(sheet(input="a", output="b", input_tokens=["1.000"]))[0].response.input_tokens == 1000
