"""An old answer never passes for a new one."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import bench_core
from bench_core.config.load import parse_config
from bench_core.jobs import background
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from tests.provider import add
from tests.support import ROOT, results_of, sums, wait_until, write_config, write_jsonl


def let_time_pass(days):
    """Make every time in the workspace that much older."""
    then = (datetime.now(UTC) - timedelta(days=days)).date().isoformat()
    with closing(sqlite3.connect("runs/capbench.db")) as connection:
        dump = "\n".join(connection.iterdump()).replace(f"{datetime.now(UTC).date()}T", f"{then}T")
        with closing(sqlite3.connect(":memory:")) as older:
            older.executescript(dump)
            older.backup(connection)


def pass_rate(run_id, model="m"):
    rows = [row for row in results_of(run_id) if row["model_name"] == model]
    return sum(bool(row["passed"]) for row in rows) / len(rows)


def test_a_second_run_sees_that_the_model_broke(provider, capbench):
    server = provider()
    write_config(run_id="r", dataset=sums(60), models=[server.model()])
    capbench("run", "config.yaml")
    server.reply = lambda _: "7"
    capbench("run", "config.yaml")
    assert (len(server.requests), pass_rate("r"), pass_rate("r-2")) == (120, 1, 0)
    assert capbench("gate", "r-2", "--rules", ROOT / "configs/gates/release.yaml", "--baseline", "r").code == 1


def test_run_never_takes_up_an_old_run_and_resume_says_how_old_it_is(capbench):
    code = "def answer(question):\n    n = int(question.split()[2])\n    return {}\n"
    Path("bot.py").write_text(code.format("str(n + 1000 + 0 // (n - 3))"))
    write_config(run_id="r", dataset=sums(20), models=[{"name": "m", "provider": "python", "model": "bot.py:answer"}])
    assert capbench("run", "config.yaml").code == 3
    let_time_pass(days=3)
    Path("bot.py").write_text(code.format("'7'"))

    again = capbench("run", "config.yaml")
    assert (again.code, pass_rate("r-2")) == (0, 0)
    assert "Run 'r' is incomplete" in again.err and "capbench resume r\n" in again.err
    assert "keeps 19 answers of run 'r'. The oldest is 3 days old." in capbench("resume", "r").err


@pytest.mark.parametrize("setting", ["headers_env", "api_key_env"])
def test_reuse_tells_systems_apart_by_their_headers_and_keys(setting, provider, monkeypatch):
    server = provider(lambda request: add(request) if "good" in str(request.headers) else "7")

    def system(name):
        monkeypatch.setenv(name.upper(), name)
        return server.model(
            name, model="m", **{setting: {"X-Route": name.upper()} if "headers" in setting else name.upper()}
        )

    settings = {"dataset": sums(10), "models": [system("good"), system("bad")], "reuse": True}
    bench_core.run(settings, run_id="first")
    bench_core.run(settings, run_id="second")
    assert (len(server.requests), pass_rate("second", "good"), pass_rate("second", "bad")) == (20, 1, 0)

    monkeypatch.setenv("GOOD", "broken")
    bench_core.run(settings, run_id="third")
    assert (len(server.requests), pass_rate("third", "good")) == (30, 0)


def test_a_run_reuses_the_tries_that_led_up_to_it_and_no_others(provider):
    server, store = provider(), Store()
    settings = {"dataset": sums(8), "models": [server.model()]}
    bench_core.run(settings, run_id="unrelated")
    bench_core.run(settings, run_id="try", sample_size=3)
    run = background.launch(store, parse_config(settings | {"run_id": "r"}), tries=["try"])
    wait_until(lambda: get_run(store, run.run_id).status == "complete")
    assert (len(server.requests), sum(row["reused"] for row in results_of("r"))) == (8 + 3 + 5, 3)


@pytest.fixture
def judge(provider):
    """Passes everything and prefers the first answer, unless its system prompt tells it to be harsh."""

    def reply(request):
        is_harsh = "harsh" in json.dumps([request.body, request.headers])
        return json.dumps({"reason": "So.", "score": int(not is_harsh), "winner": "tie" if is_harsh else "A"})

    return provider(reply)


def two_systems():
    rows = [{"question": f"Say {n}.", "model_name": name, "actual_output": name} for n in range(3) for name in "ab"]
    return write_jsonl("out.jsonl", rows)


@pytest.mark.parametrize("change", [{"system_prompt": "Be harsh."}, {"headers_env": {"X-Mood": "MOOD"}}])
def test_a_changed_judge_is_asked_about_the_pairs_again(change, judge, capbench, monkeypatch):
    monkeypatch.setenv("MOOD", "harsh")
    bench_core.grade(two_systems(), run_id="r")
    assert bench_core.pairwise("r", {"judge_model": judge.model()}).order_consistency == 0
    again = capbench("pairwise", "r", "--config", write_config(judge_model=judge.model()))
    assert len(judge.requests) == 6 and "6 stored replies of the judge were reused" in again.err

    assert bench_core.pairwise("r", {"judge_model": judge.model(**change)}).order_consistency == 1
    assert len(judge.requests) == 12
    let_time_pass(days=400)
    bench_core.pairwise("r", {"judge_model": judge.model(**change)})
    assert len(judge.requests) == 18


def test_a_rescoring_counts_the_replies_that_it_reuses_and_asks_again_once_they_expire(judge, capbench):
    bench_core.grade(two_systems(), run_id="r", judge_model=judge.model(), checks={"type": "rubric", "value": "Kind."})
    judge.reply = lambda _: json.dumps({"reason": "No.", "score": 0})
    let_time_pass(days=10)
    assert capbench("rescore", "r", "--json").json()["judge_replies_reused"] == 6
    assert (len(judge.requests), pass_rate("r", "a")) == (6, 1)
    assert "6 stored replies of the judge were reused" in capbench("report", "r", "--format", "markdown", "-o", "-").out

    with closing(sqlite3.connect("runs/capbench.db")) as connection:
        assert connection.execute("SELECT count(*) FROM judge_calls").fetchone() == (6,)
    expired = capbench("rescore", "r", "--json", "--config", write_config(judge_reuse_days=5))
    assert (expired.json()["judge_replies_reused"], len(judge.requests), pass_rate("r", "a")) == (0, 12, 0)


def test_second_opinions_go_with_their_judge_and_expire(judge, capbench):
    row = {"question": "Who wrote Frankenstein?", "answer": "Mary Shelley", "actual_output": "Percy Shelley's wife"}
    bench_core.grade([row], run_id="r", judge_model=judge.model(), near_threshold_band=1)
    assert [each["judge_passed"] for each in results_of("r")] == [True]
    capbench("rescore", "r", "--config", write_config(judge_model=judge.model(system_prompt="Be harsh.")))
    assert ([each["judge_passed"] for each in results_of("r")], len(judge.requests)) == ([False], 2)
    capbench("rescore", "r")
    assert len(judge.requests) == 2
    let_time_pass(days=400)
    capbench("rescore", "r")
    assert len(judge.requests) == 3


def test_a_new_run_asks_its_judge_anew(judge):
    for run_id in ("r", "s"):
        bench_core.grade(
            two_systems(), run_id=run_id, judge_model=judge.model(), checks={"type": "rubric", "value": "X"}
        )
    assert len(judge.requests) == 12


def tickets():
    rows = [json.loads(line) for line in Path(sums(400)).read_text().splitlines()]
    return write_jsonl(
        "t.jsonl", [row | {"category": "refunds" if n >= 380 else "other"} for n, row in enumerate(rows)]
    )


@pytest.mark.parametrize(
    ("candidate", "verdict", "cause"),
    [
        (lambda request: "7" if request.operands[0] >= 380 else add(request), "inconclusive", "it stopped early"),
        (add, "pass", "No such slice was found"),
    ],
)
def test_a_baseline_that_stopped_early_clears_no_slice_that_it_did_not_see(
    candidate, verdict, cause, provider, capbench
):
    server = provider()
    settings = {"dataset": tickets(), "models": [server.model()]}
    stop = {"stop_when": "decided", "stop_gate": write_config("easy.yaml", min_pass_rate=0.3, min_tasks=10)}
    assert bench_core.run(settings | stop, run_id="base").done < 60
    server.reply = candidate
    bench_core.run(settings, run_id="new")
    rules = write_config("rules.yaml", max_slice_regression=0.1, min_tasks=10)
    check = capbench("gate", "new", "--rules", rules, "--baseline", "base", "--json").json()["checks"][-1]
    assert check["verdict"] == verdict and cause in check["evidence"]
    assert ("where category is refunds" in check["evidence"]) == (verdict != "pass")


def test_a_slice_that_only_gave_errors_is_not_cleared(provider, capbench):
    server = provider()
    settings = {"dataset": tickets(), "models": [server.model()]}
    bench_core.run(settings, run_id="base")
    server.reply = lambda request: (400, {}) if request.operands[0] >= 380 else add(request)
    bench_core.run(settings, run_id="new")
    rules = write_config("rules.yaml", max_slice_regression=0.1, max_unscored_share=0.1)
    checks = capbench("gate", "new", "--rules", rules, "--baseline", "base", "--json").json()["checks"]
    [check] = [each for each in checks if each["kind"] == "max_slice_regression"]
    assert (
        check["verdict"] == "inconclusive" and "did not score 20 tasks where category is refunds" in check["evidence"]
    )
