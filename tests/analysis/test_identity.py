"""Results pair on what is asked and expected, never on labels."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bench_core
from bench_core.query.frames import frame
from bench_core.schema import Task
from bench_core.store.database import Store
from tests.support import graded, results_of, write_config, write_jsonl


def rows(right, count=40, **labels):
    return [
        {"question": f"What is {n} + 1000?", "expected": n + 1000, "actual_output": n + 1000 if n < right else 7}
        | {name: value(n) if callable(value) else value for name, value in labels.items()}
        for n in range(count)
    ]


def grade(run_id, lines):
    bench_core.grade(write_jsonl("m.jsonl", lines), run_id=run_id)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"run_date": "2026-01-01"}, {"run_date": "2026-02-01"}),
        ({}, {"remarks": lambda n: "looked odd" * (n >= 10), "tags": ["a", "b"]}),
        ({"category": lambda n: "sums" if n < 10 else "maths"}, {"category": lambda n: "sums" if n < 10 else "Math"}),
        ({"task_id": str}, {"task_id": "row-{}".format, "subcategory": "new"}),
        ({"environment": "staging", "answerable": "maybe"}, {"environment": "prod", "role": "admin", "cluster": str}),
    ],
)
def test_files_that_differ_in_labels_pair_in_full(before, after, capbench):
    grade("old", rows(40, **before))
    grade("new", rows(10, **after))
    found = bench_core.compare("old", "new")
    assert (found.n, found.lost, found.warnings) == (40, 30, [])
    assert bench_core.leaderboard("old", "new")["n"].tolist() == [40] * 4
    rules = write_config("rules.yaml", max_regression=0.05, min_tasks=5)
    assert capbench("gate", "new", "--rules", rules, "--baseline", "old").code == 1


def test_files_with_other_labels_can_be_graded_in_one_run():
    files = [
        write_jsonl(f"{model}.jsonl", rows(right, run_date=model, category=category))
        for model, right, category in (("a", 40, "sums"), ("b", 10, "sums"), ("c", 20, "maths"))
    ]
    bench_core.grade(*files, run_id="r")
    assert (bench_core.compare("r:a", "r:b").n, bench_core.compare("r:a", "r:c").lost) == (40, 20)
    assert bench_core.leaderboard("r")["passed"].tolist()[:3] == [40, 20, 10]


@pytest.mark.parametrize(
    "change",
    [
        {"expected": "5"},
        {"references": ["five"]},
        {"context": "A hint."},
        {"capability": "reasoning_logic"},
        {"checks": [{"type": "equals"}]},
        {"history": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]},
    ],
    ids=str,
)
def test_another_question_or_answer_is_another_task(change):
    grade("old", rows(40))
    grade("new", [row | (change if n < 5 else {}) for n, row in enumerate(rows(40))])
    assert bench_core.compare("old", "new").n == 35


COLUMNS = (
    "variant variant_of status reason flags dataset source case repeats environment faults tone turns checks history"
)


def test_no_column_name_is_reserved():
    labels = {name: lambda n: "AB"[n % 2] for name in [*COLUMNS.split(), "verdict_from", "regex", "answerable"]}
    grade("r", rows(30, **labels))
    board = bench_core.leaderboard("r")
    assert (board["n"][0], board["passed"][0]) == (40, 30)
    assert all(set(frame(Store(), ["r"])[f"meta.{name}"]) == {"A", "B"} for name in COLUMNS.split())


def test_a_column_named_variant_lives_beside_robustness_variants(provider):
    tasks = [{"question": f"What is {n} + 1?", "expected": n + 1, "variant": "B"} for n in range(4)]
    config = {"dataset": write_jsonl("t.jsonl", tasks), "models": [provider().model()], "robustness": "distractor"}
    bench_core.run(config, run_id="r")
    found = frame(Store(), ["r"])
    assert (len(found), bench_core.leaderboard("r")["n"][0], set(found["meta.variant"])) == (8, 4, {"B"})


def test_copies_stay_apart_and_pair_by_their_ids():
    def copies(numbers, wrong):
        return [
            {"task_id": n, "question": "Is it spam?", "expected": "yes", "actual_output": "no" if n in wrong else "yes"}
            for n in numbers
        ]

    grade("all", copies(range(10), {8, 9}))
    grade("some", copies([9, 8, 7], {8, 9}))
    grade("one", copies([9], {9}))
    assert [(c.n, c.gained, c.lost) for c in (bench_core.compare("all", run) for run in ("some", "one"))] == [
        (3, 0, 0),
        (1, 0, 0),
    ]


def test_copies_without_ids_pair_although_their_category_is_renamed(provider):
    for run_id in ("old", "new"):
        tasks = [{"question": f"What is {n % 3} + 1?", "expected": n % 3 + 1, "category": run_id} for n in range(7)]
        bench_core.run({"dataset": write_jsonl("t.jsonl", tasks), "models": [provider().model()]}, run_id=run_id)
    assert bench_core.compare("old", "new").n == 7


def test_a_variable_counts_where_both_runs_asked_it():
    def run(run_id, changed, user):
        tasks = [{"question": f"Q{n}", "expected": "x", "plan": "pro" if n < changed else "free"} for n in range(10)]
        config = {"dataset": write_jsonl("t.jsonl", tasks), "models": [{"name": "m", "provider": "mock"}]}
        bench_core.run(config, run_id=run_id, prompts=[{"name": "p", "user": user}])

    run("asked", 0, "{{ plan }}: {{ question }}")
    run("changed", 4, "{{ question }} ({{ plan }})")
    run("unasked", 4, "{{ question }}")
    assert [bench_core.compare("asked", other).n for other in ("changed", "unasked")] == [6, 10]
    assert bench_core.leaderboard("asked", "changed")["n"][0] == 6


def test_rows_that_differ_in_a_variable_alone_are_never_taken_for_each_other():
    for run_id, bodies in (("first", range(6)), ("second", range(4, 10))):
        tasks = [{"question": "Summarise.", "body": f"Text {n}"} for n in bodies]
        config = {"dataset": write_jsonl("t.jsonl", tasks), "models": [{"name": "m", "provider": "mock"}]}
        bench_core.run(
            config, run_id=run_id, prompts=["{{ question }} {{ body }}"], checks=[{"type": "min_words", "value": 1}]
        )
    assert bench_core.compare("first", "second").n == 2


def test_a_scorer_still_reads_settings_and_columns_in_metadata():
    Path("own.py").write_text(
        "def f(task, response):\n    return task.metadata == {'choices': ['a', 'b'], 'plan': 'pro'}"
    )
    graded([{"choices": "a|b", "plan": "pro", "expected": "a", "actual_output": "b"}], grader="own.py:f")
    assert results_of("r")[0]["passed"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from([*COLUMNS.split(), "regex", "cluster"]), st.text() | st.integers()), st.text())
def test_labels_never_change_the_key(columns, name):
    task = Task(task_id="t", input_text="Q?", expected_output="A", metadata={"choices": ["A", "B"]})
    other = task.model_copy(update={"task_id": name, "category": name, "metadata": task.metadata | columns})
    assert task.settings.choices == other.settings.choices == ["A", "B"] and "choices" not in other.columns
    assert other.content_key() == task.content_key()
    assert task.model_copy(update={"metadata": {"choices": ["B", "A"]}}).settings.choices == ["B", "A"]
