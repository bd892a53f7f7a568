import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from sqlmodel import SQLModel

from bench_core import library
from bench_core.errors import InputError
from bench_core.store.database import Store
from bench_core.store.prune import delete_run
from bench_core.store.runs import exclusive, list_runs, update_run
from tests.evidence import answers, graded
from tests.reviewing import label, opinion


def remaining():
    return sorted(run.run_id for run in list_runs(Store()))


def test_nothing_goes_without_a_yes(capbench, monkeypatch):
    graded("run", answers(2))
    assert capbench("prune", "--yes").code == capbench("prune", "run", "misspelt", "--yes").code == 2
    shown = capbench("prune", "run")
    assert "delete" in shown.out and "Nothing was deleted" in shown.out
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    for reply, left in (("n", ["run"]), ("y", [])):
        monkeypatch.setattr("typer.confirm", lambda _, reply=reply: reply == "y")
        capbench("prune", "run")
        assert remaining() == left


def test_baselines_reviewed_and_active_runs_are_spared(capbench):
    for name in ("base", "reviewed", "judged", "active"):
        graded(name, answers(2))
    capbench("baseline", "base")
    label(("reviewed", "Assistant", "t0", 0), True, "audit")
    opinion(("judged", "Assistant", "t0", 0), True)
    update_run(Store(), "active", status="running")
    with exclusive(Store(), "active"):
        pruned = capbench("prune", "--keep", 0, "--yes")
        for name in ("base", "reviewed", "active"):
            with pytest.raises(InputError, match="stays"):
                delete_run(Store(), name, [])
    assert pruned.out.count("spared") == 3
    assert remaining() == ["active", "base", "reviewed"]
    assert len(library.load_results("base")) == 2


def test_gating_each_run_against_the_one_before_keeps_one_baseline(capbench):
    Path("rules.yaml").write_text("max_regression: 0.5")
    names = ["golden", "mon", "tue", "wed"]
    for name in names:
        graded(name, answers(2))
    capbench("baseline", "golden")
    for before, name in pairwise(names):
        capbench("gate", name, "--rules", "rules.yaml", "--baseline", before)
    capbench("prune", "--keep", 1, "--yes")
    assert remaining() == ["golden", "tue", "wed"]


def test_conditions_narrow_each_other(capbench):
    for name in "abcd":
        graded(name, answers(1))
    for year, name in enumerate("abc", 2001):
        update_run(Store(), name, created_at=f"{year}-01-01T00:00:00.000+00:00")
    capbench("prune", "--older-than", 30, "--keep", 3, "--yes")
    assert remaining() == ["b", "c", "d"]
    capbench("prune", "c", "d", "--older-than", 30, "--yes")
    assert remaining() == ["b", "d"]


def test_all_of_a_run_goes_and_nothing_else(capbench):
    graded("first", answers(3, actual_output="a private answer"))
    graded("second", answers(2), output_dir="elsewhere")
    capbench("report", "first")
    capbench("bundle", "second")
    Path("elsewhere/second/notes.txt").write_text("mine")
    capbench("prune", "--keep", 0, "--yes")
    assert not Path("runs/first").exists() and not list(Path("runs/.cache/frames").iterdir())
    assert sorted(path.name for path in Path("elsewhere/second").iterdir()) == ["notes.txt", "second-evidence.zip"]
    with closing(sqlite3.connect("runs/capbench.db")) as database:
        assert not any(database.execute(f"SELECT * FROM {table}").fetchall() for table in SQLModel.metadata.tables)
    assert not any(b"a private answer" in path.read_bytes() for path in Path("runs").glob("capbench.db*"))
