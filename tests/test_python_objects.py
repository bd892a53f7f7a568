from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import bench_core
from tests.support import write_config

TASKS = pd.DataFrame({"question": ["1 + 1?", "2 + 2?", "3 + 3?"], "answer": [2, 4, 6], "level": [1, np.nan, 2]})


def two(question):
    return "2"


def test_a_dataframe_of_outputs():
    outputs = TASKS.assign(output=["2", "5", np.nan], id=["a", "b", "c"]).set_index("id")
    rows = bench_core.load_results(bench_core.grade(outputs).run_id)
    assert dict(zip(rows["task_id"], rows["passed"], strict=True)) == {"a": True, "b": False, "c": False}
    with pytest.raises(bench_core.InputError, match="a file, a DataFrame or a list of rows"):
        bench_core.grade(7)


def test_functions_as_systems_and_checks():
    async def same(output, expected):
        return output == expected

    checks = [same, lambda text: len(text) == 1, lambda task, response: task.input_text[0] < response.text]
    bench_core.run(dataset=TASKS, models={"two": two, "ten": lambda prompt: "10"}, checks=checks)
    rates = bench_core.check_rates("latest").set_index(["model_name", "check"])["passed"]
    assert dict(rates["two"]) == {"same": 1, "function 2": 3, "function 3": 1} and rates["ten", "function 2"] == 0


def test_a_changed_function_is_asked_again_and_one_check_ranks_runs_together():
    def answering(text):
        return bench_core.run(
            dataset=TASKS, models={text: lambda _: text}, checks=[lambda output: output == "2"]
        ).run_id

    board = bench_core.leaderboard(answering("2"), answering("4")).query("capability == 'overall'")
    assert list(board["pass_rate"]) == [1, 0]


def test_a_dry_run_stores_nothing():
    found = bench_core.run(dataset=TASKS.to_dict("records"), models=[two], dry_run=True)
    assert (found.ready, found.calls) == (True, 3) and bench_core.list_runs().empty


def test_asserting_a_gate():
    run = bench_core.run(dataset=TASKS, models=[two])
    bench_core.assert_gate(run, {"min_pass_rate": 0.01, "min_tasks": 3})
    with pytest.raises(AssertionError, match=r"FAIL +two: .*\n.*33"):
        bench_core.assert_gate("latest", {"min_pass_rate": 0.99})


def test_latest_and_junit_for_each_task(capbench):
    for name in ("z", "a"):
        bench_core.run(dataset=TASKS, models=[two], run_id=name, workspace="elsewhere")
    rules = write_config("rules.yaml", min_pass_rate=0.01, min_tasks=3)
    done = capbench("gate", "latest", "--rules", rules, "--format", "junit", "--each-task", "-w", "elsewhere")
    tasks = ElementTree.fromstring(done.out)[1]
    assert (done.code, tasks.get("name"), tasks.get("tests"), tasks.get("failures")) == (0, "Tasks of a", "3", "2")
    assert capbench("compare", "z", "latest:two", "-w", "elsewhere").code == 0
