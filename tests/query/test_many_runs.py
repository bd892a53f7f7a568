import json
from pathlib import Path

import pandas as pd

import bench_core
from bench_core.query.frames import frame
from bench_core.store.database import Store
from bench_core.store.runs import list_runs, model_names, update_run
from tests.support import write_jsonl


def grade(name, size, **columns):
    rows = (
        {"task_id": f"{name}{n}", "input_text": f"{name} {n}?", "expected_output": "Lima", "actual_output": "Lima"}
        | {"model_name": f"model {name}", **columns}
        for n in range(size)
    )
    Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    bench_core.grade(f"{name}.jsonl", run_id=name)


def test_runs_read_together_have_the_rows_and_types_of_each_alone():
    # Each has few enough tasks for one-byte codes, and together they have too many.
    grade("a", 100, region="north")
    grade("b", 100, level=3, subcategory="capitals")
    together = frame(Store(), ["a", "b"])
    for name in "ab":
        alone, own = frame(Store(), [name]), together[together["run_id"] == name].reset_index(drop=True)
        pd.testing.assert_frame_equal(own[alone.columns].astype(object), alone.astype(object))
        assert list(map(str, own[alone.columns].dtypes)) == list(map(str, alone.dtypes))
        assert own.drop(columns=alone.columns).isna().all(axis=None)


def test_values_stay_as_typed_whichever_runs_are_joined():
    typed = {
        "csv": ["1.10", "1.11", "1000121", "1000122", "2020", "007", "1e3"],
        "jsonl": ["1.1", "1.10", "2021", "12345678901234567890", "0.50"],
        "yaml": ["1.20", "+44", "2022", "1000123", "online"],
    }
    lines = {
        "csv": "{0},Capital {0}?,Lima,Lima,m,{1}",
        "jsonl": '{{"task_id": "{0}", "input_text": "Capital {0}?", "expected_output": "Lima", "actual_output": "Lima",'
        ' "model_name": "m", "metadata": {{"code": {1}}}}}',
        "yaml": '- {{task_id: "{0}", input_text: "Capital {0}?", expected_output: Lima, actual_output: Lima,'
        " model_name: m, metadata: {{code: {1}}}}}",
    }
    for kind, values in typed.items():
        header = ["task_id,input_text,expected_output,actual_output,model_name,code"] if kind == "csv" else []
        rows = [lines[kind].format(number, value) for number, value in enumerate(values)]
        Path(f"file.{kind}").write_text("\n".join(header + rows))
        bench_core.grade(f"file.{kind}", run_id=kind)
    grade("without", 1)
    for order in (["csv"], ["jsonl", "without"], [*typed, "without"], ["without", *reversed(typed)]):
        rows = frame(Store(), order)
        for run_id in order:
            assert rows.loc[rows["run_id"] == run_id, "meta.code"].dropna().tolist() == typed.get(run_id, [])


def test_a_run_that_used_a_variable_is_paired_with_one_that_did_not():
    rows = [{"question": f"Ticket {n}", "answer": "bug", "tone": tone} for n, tone in enumerate(["calm", "angry"] * 2)]
    config = {"dataset": write_jsonl("t.jsonl", rows), "models": [{"name": "m", "provider": "mock"}]}
    bench_core.run(config, run_id="plain")
    bench_core.run(config | {"prompts": [{"name": "p", "user": "{{ tone }}: {{ question }}"}]}, run_id="toned")
    together = frame(Store(), ["plain", "toned"])
    assert together["variables"].notna().tolist() == [False] * 4 + [True] * 4
    assert together.groupby("task_key", observed=True)["run_id"].nunique().tolist() == [2] * 4


def test_a_frame_can_be_changed_in_place_and_has_ordinary_categories():
    grade("a", 3, region="north")
    rows = frame(Store(), ["a"])
    assert rows["task_id"].dtype == pd.CategoricalDtype(["a0", "a1", "a2"])
    for name in rows:
        rows.loc[0, name] = rows[name][1]
    assert rows["task_id"].tolist() == ["a1", "a1", "a2"]


def test_one_store_sees_its_own_changes_to_runs_and_those_of_others():
    grade("a", 1)
    store = Store()
    for writer, notes in ((store, "own"), (Store(), "other")):
        for _ in range(6):  # So that each connection of its pool has a list.
            list_runs(store)
        update_run(writer, "a", config={"notes": notes})
        assert {list_runs(store)[0].config["notes"] for _ in range(6)} == {notes}


def test_the_list_of_runs_follows_every_change():
    grade("a", 1)
    grade("b", 1)
    assert [(run.run_id, run.baseline) for run in list_runs(Store())] == [("b", False), ("a", False)]
    update_run(Store(), "a", baseline=True)
    assert list_runs(Store())[1].baseline is True
    assert model_names(Store()) == ["model a", "model b"]
