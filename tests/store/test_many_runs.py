import json
from pathlib import Path

import pandas as pd
import pytest

import bench_core
from bench_core.store.database import Store
from bench_core.store.frames import frame
from bench_core.store.runs import list_runs, model_names, update_run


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


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_field_may_be_numbers_in_one_run_and_text_in_another(order):
    grade("a", 2, level=3)
    grade("b", 2, level="hard")
    assert sorted(frame(Store(), list(order))["meta.level"]) == ["3", "3", "hard", "hard"]


def test_the_list_of_runs_follows_every_change():
    grade("a", 1)
    grade("b", 1)
    assert [(run.run_id, run.baseline) for run in list_runs(Store())] == [("b", False), ("a", False)]
    update_run(Store(), "a", baseline=True)
    assert list_runs(Store())[1].baseline is True
    assert model_names(Store()) == ["model a", "model b"]
