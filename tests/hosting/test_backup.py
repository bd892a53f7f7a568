"""A backup, also one that is taken during a run, restores whole."""

import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event
from zipfile import ZipFile

import pytest

import bench_core
from bench_core.personal_data.placeholders import KEY_FILE, workspace_key
from bench_core.store import sign_ins
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from bench_core.tasks import load_dataset, save_dataset
from tests.monitors.logs import CHECKS, chats
from tests.provider import add
from tests.reviewing import history, label
from tests.support import ROOT, graded, sums, wait_until, write_config, write_jsonl


def dump(workspace):
    with closing(sqlite3.connect(f"{workspace}/capbench.db")) as database:
        return list(database.iterdump())


@pytest.fixture
def backup(capbench):
    graded([{"task_id": "t", "model_name": "m", "expected_output": "4", "actual_output": "5"}])
    assert capbench("backup", "backup.zip").code == 0
    return Path("backup.zip")


def test_a_backup_during_a_run_restores_whole_and_is_resumed_there(capbench, provider):
    graded([{"task_id": "t", "model_name": "m", "expected_output": "4", "actual_output": "5"}])
    label(("r", "m", "t", 0), True)
    saved = save_dataset("golden", load_dataset(sums(12), workspace=Path("runs")).tasks, Path("runs"))
    monitored = write_config(checks=CHECKS, redact={"names": False})
    assert capbench("monitor", "add", "bot", write_jsonl("log.jsonl", chats(1, 5)), "--config", monitored).code == 0
    key = workspace_key(Path("runs"))
    sign_ins.start_sign_in(Store(), "a-hash", None)
    backed_up = Event()

    def five_then_wait(request):
        if request.operands[0] >= 5:
            backed_up.wait(60)
        return add(request)

    server = provider(five_then_wait)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(bench_core.run, run_id="live", dataset="golden", models=[server.model()], concurrency=1)
        wait_until(lambda: len(server.requests) == 6)
        taken = capbench("backup", "night.zip", "--json").json()
        backed_up.set()
    assert (taken["runs"], taken["unfinished"], running.result().status) == (3, ["live"], "complete")

    restored = capbench("restore", "night.zip", "--workspace", "a drill")
    there = Store("a drill")
    assert get_run(there, "live").status == "interrupted" and sign_ins.claims_of(there, "a-hash") is None
    assert len(load_dataset(saved, workspace=there.workspace).tasks) == 12
    assert workspace_key(there.workspace) == key
    assert {path.stat().st_mode & 0o777 for path in (Path("night.zip"), there.workspace / KEY_FILE)} == {0o600}
    days = [capbench("monitor", "status", "bot", "--json", "-w", each).json()["days"] for each in ("runs", "a drill")]
    assert days[0] == days[1] != []
    assert bench_core.load_results("r", workspace="a drill")["passed"].tolist() == [history("r")[0].passed]

    original = dump("runs")
    assert capbench(*shlex.split(restored.out.rpartition(": capbench ")[2])).code == 0
    assert bench_core.load_results("live", workspace="a drill")["passed"].sum() == 12
    assert len(server.requests) == 12 + 7 and dump("runs") == original


def test_every_drill_gives_the_same_workspace_and_none_replaces_one(capbench, backup):
    for folder in ("first", "second"):
        assert capbench("restore", backup, "--workspace", folder).code == 0
        assert dump(folder) == dump("runs")
        assert Path(folder, "r/results.json").read_bytes() == Path("runs/r/results.json").read_bytes()
    for folder in ("first", "runs", "r.jsonl"):
        refused = capbench("restore", backup, "--workspace", folder)
        assert refused.code == 2 and "is not empty" in refused.err


def test_a_file_that_somebody_edited_is_still_protected_after_a_restore(capbench, backup):
    Path("runs/r/results.csv").write_text("my notes")
    capbench("backup", backup, "--force")
    capbench("restore", backup, "--workspace", "new")
    assert capbench("rescore", "r", "--workspace", "new").code == 0
    assert [(path.name, path.read_text()) for path in Path("new/r").glob("*.edited*")] == [
        ("results.edited.csv", "my notes")
    ]


def test_links_are_followed_and_keys_caches_and_other_backups_stay_out(capbench, backup):
    Path("elsewhere").mkdir()
    Path("elsewhere/data.csv").write_text("kept")
    Path("runs/datasets").symlink_to(Path("elsewhere").resolve())
    Path("runs/r/loop").symlink_to(Path("runs").resolve())
    Path("runs/.env").write_text("OPENAI_API_KEY=a-key")
    for name in ("runs/one.zip", "runs/two.zip"):
        assert capbench("backup", name).code == 0
    with ZipFile("runs/two.zip") as archive:
        tops = {name.partition("/")[0] for name in archive.namelist()}
        assert archive.read("datasets/data.csv") == b"kept" and not any("loop" in name for name in archive.namelist())
    assert tops == {"capbench.db", "capbench-backup.json", ".written", "datasets", "r"}


def test_an_older_workspace_is_backed_up_without_being_upgraded(capbench):
    Path("runs").mkdir()
    with closing(sqlite3.connect("runs/capbench.db")) as database:
        database.executescript((ROOT / "tests/store/format_0001.sql").read_text(encoding="utf-8"))
    before = dump("runs")
    assert capbench("restore", capbench("backup", "--json").json()["backup"], "--workspace", "new").code == 0
    assert dump("runs") == dump("new") == before


def test_a_damaged_backup_restores_nothing(capbench, backup):
    whole = backup.read_bytes()
    for damaged in (whole[:-200], whole[:500] + bytes(50) + whole[550:], b"not a zip"):
        backup.write_bytes(damaged)
        refused = capbench("restore", backup, "--workspace", "new")
        assert refused.code == 2 and "backup.zip" in refused.err and not list(Path("new").glob("*"))


def test_a_backup_replaces_no_other_file_and_needs_a_workspace(capbench, backup):
    assert "--force" in capbench("backup", backup).err
    assert "is not a backup" in capbench("backup", "runs/capbench.db", "--force").err
    assert "is a folder" in capbench("backup", "runs").err
    assert "is no workspace" in capbench("backup", "b.zip", "--workspace", "mistyped").err
    assert not Path("mistyped").exists() and not Path("b.zip").exists()
