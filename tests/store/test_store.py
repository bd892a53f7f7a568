import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, create_engine

import bench_core
from bench_core.analysis.columns import DTYPES
from bench_core.errors import InputError, StoreError
from bench_core.query.frames import frame
from bench_core.store.database import FORMAT, Store, upgrade
from tests.reviewing import label, opinion
from tests.support import write_jsonl

RIGHT, WRONG = ("r", "m", "right", 0), ("r", "m", "wrong", 0)


def graded(run_id, **metadata):
    rows = [
        {"task_id": name, "input_text": f"{name}?", "expected_output": "Paris", "metadata": metadata}
        | {"model_name": "m", "actual_output": answer}
        for name, answer in (("right", "Paris"), ("wrong", "Lyon"))
    ]
    bench_core.grade(write_jsonl(f"{run_id}.jsonl", rows), run_id=run_id)


def test_the_migrations_give_the_tables_of_a_new_workspace_which_is_in_wal_mode():
    with create_engine("sqlite://").begin() as migrated, Store().read() as connection:
        upgrade(migrated)
        for context in map(MigrationContext.configure, (migrated, connection)):
            assert compare_metadata(context, SQLModel.metadata) == []
            assert context.get_current_revision() == FORMAT
        # Alembic compares neither triggers nor the conditions of indexes.
        others = "SELECT name, sql FROM sqlite_master WHERE type != 'table' ORDER BY name"
        assert connection.exec_driver_sql(others).all() == migrated.exec_driver_sql(others).all()
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


def test_many_may_open_a_new_workspace_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert len({store.path for store in pool.map(Store, ["a b%20?#"] * 4)}) == 1
    assert Path("a b%20?#/capbench.db").exists()


def test_a_newer_format_and_a_damaged_file_are_refused_untouched():
    with sqlite3.connect(Store("new").path) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer"):
        Store("new")
    Path("bad").mkdir()
    Path("bad/capbench.db").write_text("not a database" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store("bad")
    assert Path("bad/capbench.db").read_text() == "not a database" * 100


def test_evidence_cannot_be_changed():
    graded("r")
    label(RIGHT, False)
    for statement in ("UPDATE responses SET body = ''", "UPDATE verdicts SET passed = 1", "UPDATE tasks SET body = ''"):
        with pytest.raises(StoreError, match="never change"), Store().write() as connection:
            connection.exec_driver_sql(statement)


def test_the_cache_is_disposable():
    graded("r", steps=2)
    cached = frame(Store(), ["r"])
    (path,) = Path("runs/.cache").rglob("*.arrow")
    path.write_bytes(b"junk")
    pd.testing.assert_frame_equal(frame(Store(), ["r"]), cached)
    assert {name: str(cached[name].dtype) for name in DTYPES} == DTYPES
    assert {name: str(dtype) for name, dtype in frame(Store(), []).dtypes.items()} == DTYPES


def test_runs_with_unlike_slices_join():
    graded("a", level=2, code="007", size="10")
    graded("b", level="hard")
    rows = frame(Store(), ["a", "b"])
    assert rows["meta.level"].tolist() == ["2", "2", "hard", "hard"]
    assert rows["meta.code"].dropna().tolist() == ["007", "007"]
    assert rows["meta.size"].dropna().tolist() == ["10", "10"]


def test_a_reviewer_outranks_the_judge_and_picked_reviews_stay_out_of_the_audit():
    graded("r")
    label(RIGHT, True, "audit")
    opinion(RIGHT, False)
    label(WRONG, False)
    label(WRONG, True)
    rows = frame(Store(), ["r"]).set_index("task_id")
    names = ["passed", "grader_passed", "judge_passed", "review_passed", "audit_passed"]
    assert rows.loc["right", names].tolist() == [True, True, False, True, True]
    assert rows.loc["wrong", names].tolist() == [True, False, pd.NA, True, pd.NA]
