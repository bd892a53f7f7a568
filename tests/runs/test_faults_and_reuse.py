"""A fault is never a wrong answer, and an old answer never passes for a new one."""

import gc
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import bench_core
from bench_core.analysis.ranking.trend import trend
from bench_core.query.frames import frame
from bench_core.store.database import Store
from tests.provider import completion
from tests.reviewing import opinion
from tests.support import ROOT, graded, results_of, sums, write_config, write_jsonl

ENDINGS = dict.fromkeys(
    ["abort", "error", "insufficient_system_resource", "content_filter", "SAFETY"], "provider_error"
)
ENDINGS |= dict.fromkeys(["MAX_TOKENS", "length", "model_context_window_exceeded", "out_of_coffee"], "truncated")
ENDINGS |= dict.fromkeys(["stop", "end_turn", "STOP", "eos_token", "</s>", "128009"], "scored")
PART = "The sum of these two is"


def statuses(start, replies, **settings):
    server = start(lambda request: replies[request.operands[0]])
    bench_core.run(
        {"run_id": "live", "dataset": sums(len(replies)), "models": [server.model(**settings)], "max_attempts": 1}
    )
    return [row["status"] for row in results_of("live")]


@pytest.mark.parametrize("kind", ["openai_compatible", "http"])
def test_how_an_answer_ended_decides_whether_it_is_one(provider, kind):
    replies = [completion(PART, ending) for ending in ENDINGS]
    assert statuses(provider, replies, provider=kind) == list(ENDINGS.values())


def test_the_same_holds_for_recorded_outputs():
    rows = [{"expected_output": "5", "actual_output": PART, "finish_reason": ending} for ending in ENDINGS]
    assert [row["status"] for row in graded(rows)] == list(ENDINGS.values())


@pytest.mark.parametrize("kind", ["openai_compatible", "http"])
def test_a_reply_with_nothing_in_it_is_a_fault(provider, kind):
    void = {"choices": [{"message": {"content": ""}, "finish_reason": None}], "usage": {"completion_tokens": 0}}
    replies = [
        (200, void),
        (200, {"choices": []}),
        completion(None),
        (200, 'data: {"choices": []}\n\ndata: [DONE]\n\n'),
    ]
    replies += [(200, {"answer": None, "model": "m"}), completion("")]
    assert statuses(provider, replies, provider=kind) == ["provider_error"] * 5 + ["scored"]


def test_a_recorded_blank_is_a_fault_where_the_file_shows_that_nothing_was_made():
    blank = {"expected_output": "5", "actual_output": ""}
    rows = [blank | {"output_tokens": 0}, blank | {"output_tokens": 3}, blank | {"finish_reason": "stop"}]
    assert [row["status"] for row in graded(rows)] == ["provider_error", "scored", "scored"]
    assert graded([blank], "plain")[0]["passed"] is False


def test_an_error_column_may_say_no():
    said = ["no", "No", "N", False, 0, "none", "ok", "yes", True, "failed", "timeout"]
    rows = graded({"expected_output": "5", "actual_output": "5", "error": error} for error in said)
    assert [row["status"] for row in rows] == ["scored"] * 7 + ["provider_error"] * 4


def began_hours_ago(run_id, hours):
    with closing(sqlite3.connect("runs/capbench.db")) as database, database:
        then = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
        database.execute("UPDATE runs SET created_at = ? WHERE run_id = ?", (then, run_id))


def test_reuse_is_said_everywhere_and_lasts_a_day(provider, capbench):
    server = provider()
    config = write_config(dataset=sums(40), models=[server.model()], reuse=True)
    capbench("run", config, "--run-id", "first")
    server.reply = lambda _: "0"
    said = [capbench("run", config, "--run-id", "second"), capbench("compare", "first", "second")]
    said.append(capbench("gate", "second", "--rules", write_config("rules.yaml", min_pass_rate=0.8)))
    assert len(server.requests) == 40 and all("40 answers" in done.out and "reused" in done.out for done in said)
    assert trend(frame(Store(), ["first", "second"]), ["first", "second"])["run_id"].tolist() == ["first"]

    began_hours_ago("first", 25)
    assert bench_core.load_results(bench_core.run(config, reuse_days=2).run_id)["reused"].all()
    assert not bench_core.load_results(bench_core.run(config, run_id="third").run_id)["passed"].any()


@pytest.mark.parametrize("ids", [True, False])
def test_rescoring_applies_corrected_references_with_no_call(provider, capbench, ids):
    def dataset(slip):
        rows = [{"input_text": f"What is {n} + 1000?", "expected_output": n + 1000 + slip * (n < 3)} for n in range(8)]
        return write_jsonl("t.jsonl", [row | ({"task_id": f"t{n}"} if ids else {}) for n, row in enumerate(rows)])

    server = provider()
    config = write_config(run_id="r", dataset=dataset(slip=1), models=[server.model()])
    capbench("run", config)
    opinion(("r", "m", results_of("r")[0]["task_id"], 0), False)
    dataset(slip=0)
    assert capbench("rescore", "r", "--config", config).code == 0 and len(server.requests) == 8
    assert all(row["passed"] for row in results_of("r")) and results_of("r")[0]["expected_output"] == "1000"
    assert capbench("bundle", "r", "-o", "b.zip").code == capbench("verify", "b.zip").code == 0

    other = write_config(dataset=write_jsonl("other.jsonl", [{"question": "Why?", "answer": "So."}]))
    refused = capbench("rescore", "r", "--config", other)
    assert refused.code == 2 and "none of the questions" in refused.err


def test_a_graded_run_takes_its_corrected_file(capbench):
    rows = [{"input_text": "Q?", "expected_output": "4", "actual_output": "5", "model_name": name} for name in "ab"]
    graded(rows)
    config = write_config(dataset=write_jsonl("r.jsonl", [row | {"expected_output": "5"} for row in rows]))
    assert capbench("rescore", "r", "--config", config).code == 0 and all(row["passed"] for row in results_of("r"))


@pytest.mark.parametrize("dump", [None, "format_0001.sql"])
def test_commands_that_read_work_on_a_read_only_workspace(capbench, monkeypatch, dump):
    if dump:
        Path("runs").mkdir(exist_ok=True)
        with closing(sqlite3.connect("runs/capbench.db")) as database:
            database.executescript((ROOT / "tests/store" / dump).read_text(encoding="utf-8"))
    else:
        graded([{"expected_output": "5", "actual_output": "5"}], "mixed")
    gc.collect()  # The connection that wrote the run changes the file when it closes.
    stored = Path("runs/capbench.db").read_bytes()
    for path in [Path("runs"), *Path("runs").rglob("*")]:
        path.chmod(0o555)
    if os.access("runs", os.W_OK):  # Permissions do not bind root.
        monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK or "runs" not in Path(path).parts)
    rules = write_config(min_tasks=1, min_pass_rate=0)
    for command in (["runs"], ["gate", "mixed", "--rules", rules], ["report", "mixed"], ["bundle", "mixed"]):
        assert capbench(*command).code in (0, 3), command
    refused = capbench("rescore", "mixed")
    assert refused.code == 2 and "read-only" in refused.err
    assert Path("report.html").exists() and Path("runs/capbench.db").read_bytes() == stored
