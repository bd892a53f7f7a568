"""A run that stops early must not say what the whole run, or another page, would deny."""

from pathlib import Path

import numpy as np
import pytest

import bench_core
from bench_core.analysis.ranking.stopping import fair_places, next_look
from bench_core.analysis.ranking.trend import trend
from bench_core.query.frames import frame
from bench_core.stats.intervals import rate_intervals
from bench_core.store.database import Store
from tests.provider import add
from tests.runs.test_stopping import first_in_order, right_unless
from tests.support import results_of, sums, write_config, write_jsonl


def right_where(holds):
    return lambda question: int(question.split()[2]) + 1000 if holds(int(question.split()[2])) else 0


def made(run_id, name):
    return sum(row["model_name"] == name for row in results_of(run_id))


def note_of(run_id):
    return bench_core.list_runs().set_index("run_id").loc[run_id, "stopping"]["note"]


@pytest.mark.parametrize(("large", "size"), [(5, 60), (1, 300), (20, 10)])
def test_large_clusters_that_are_still_to_come_seldom_mislead(large, size):
    """The single tasks nearly all pass, and the large clusters nearly all fail."""
    luck, sizes = np.random.default_rng(0), np.array([size] * large + [1] * 300)
    passes = [luck.random(each) < (0.97 if each == 1 else 0.2) for each in sizes]
    truth, misled = np.concatenate(passes).mean(), {"at fair places": 0, "anywhere": 0}
    for _ in range(100):
        order = luck.permutation(len(sizes))
        values, cluster = np.concatenate([passes[n] for n in order]) * 1.0, np.repeat(order, sizes[order])
        for way, ends in zip(misled, (fair_places(sizes[order]), sizes[order].cumsum()), strict=True):
            looks = [0]
            while looks[-1] < ends[-1]:
                looks.append(next((end for end in ends if end >= next_look(looks[-1])), ends[-1]))
            rows = np.concatenate([np.arange(end) for end in looks])
            found = rate_intervals(
                values[rows], np.repeat(np.arange(len(looks)), looks), len(looks), cluster[rows], True
            )
            misled[way] += (found["ci_low"] > truth).any()
    assert misled["at fair places"] <= 5 < misled["anywhere"]


def test_a_gate_waits_for_the_large_clusters(capbench):
    rows = [
        {"input_text": f"What is {n} + 1000?", "expected_output": n + 1000, "cluster": f"c{n if n >= 150 else n // 75}"}
        for n in range(300)
    ]
    rules = write_config("rules.yaml", min_pass_rate=0.6)
    settings = {"dataset": write_jsonl("t.jsonl", rows), "models": {"m": right_where(lambda n: n >= 150)}}
    for seed in range(3):
        bench_core.run(settings, seed=seed, stop_when="decided", stop_gate=rules)
        assert capbench("gate", "latest", "--rules", rules).code == 3


def test_the_baselines_tasks_that_the_file_has_lost_still_count(capbench):
    bench_core.run(dataset=sums(300), models={"m": right_unless(50)}, run_id="old")
    rules = write_config("rules.yaml", max_regression=0.2)
    settings = {"models": {"m": right_unless(50)}, "stop_when": "decided", "stop_gate": rules, "stop_baseline": "old"}
    for tasks, sample, code in ((300, None, 0), (300, 200, 0), (150, None, 3)):
        run = bench_core.run(settings, dataset=sums(tasks), sample_size=sample)
        gate = capbench("gate", run.run_id, "--rules", rules, "--baseline", "old")
        assert (gate.code, run.done < 150, "saved" in gate.out) == (code, code == 0, code == 0)


def test_a_dropped_system_takes_no_capability_or_task_from_the_others():
    rows = [{"task_id": str(n), "input_text": f"What is {n} + 1000?", "expected_output": n + 1000} for n in range(120)]
    # A task's place depends on its capability, so the rare ones are picked from those that would come late.
    rare = [row | {"capability": "reasoning"} for row in rows]
    early = {task.task_id for task in first_in_order(write_jsonl("t.jsonl", rare), 60)}
    late = [int(row["task_id"]) for row in rows if row["task_id"] not in early][:15]
    dataset = write_jsonl("t.jsonl", [rare[n] if n in late else rows[n] for n in range(120)])
    models = {"a": right_where(lambda n: n not in late), "b": right_where(lambda n: n % 8 or n in late)}
    models |= dict.fromkeys("xyz", right_where(lambda n: False))
    bench_core.run(dataset=dataset, models=models, stop_when="decided", run_id="r")
    bench_core.run(dataset=dataset, models={"e": right_unless(2)}, run_id="ordinary")
    assert made("r", "x") < made("r", "a") == 120 and "its question stayed open" in note_of("r")
    for runs in (["r"], ["r", "ordinary"]):
        board = bench_core.leaderboard(*runs).query("capability == 'overall'").set_index("model_name")
        assert list(board.loc[["a", "b", "x"], "n"]) == [120, 120, made("r", "x")]
        assert list(board.loc[["a", "b"], "rank"]) == [1, 1]


def test_no_system_is_dropped_or_gated_on_a_guess(capbench):
    rows = [{"input_text": f"List all files in folder {n}.", "expected_output": f"ls -a /f{n}"} for n in range(40)]

    def says(flag):
        return lambda question: f"ls {flag} /f{question.split()[-1][:-1]}"

    settings = {"dataset": write_jsonl("t.jsonl", rows), "stop_when": "decided"}
    assert bench_core.run(settings, models={"a": says("-a"), "b": says("--all"), "c": says("--all")}).done == 120
    rules = write_config("rules.yaml", min_pass_rate=0.8)
    assert bench_core.run(settings, models={"b": says("--all")}, stop_gate=rules).done == 40


def test_the_judge_gives_its_opinions_before_each_look(provider):
    order = []

    def reply(request):
        order.append(request.body["model"])
        return "ls --all" if request.body["model"] != "judge" else '{"reason": "The same.", "label": "correct"}'

    server = provider(reply)
    rows = [{"input_text": f"List all files ({n}).", "expected_output": "ls -a"} for n in range(20)]
    models = {"models": [server.model("a"), server.model("b")], "judge_model": server.model("judge")}
    bench_core.run(dataset=write_jsonl("t.jsonl", rows), stop_when="decided", **models)
    assert order.index("judge") == 20 and order.count("a") == 20


def test_the_reason_is_dropped_when_the_grading_changes_and_the_intervals_stay_until_the_end(provider, capbench):
    server = provider(lambda request: add(request) if request.body["model"] == "a" else "0")
    models = [server.model(name, price={"input": 1000, "output": 0}) for name in "ab"]
    run = bench_core.run(dataset=sums(60), models=models, stop_when="decided", run_id="r")
    assert "a was shown to be the best" in capbench("rescore", "r").out
    said = capbench("rescore", "r", "--threshold", 0.9).out
    assert "the best" not in said and "graded again" in said and "saved" in said

    assert capbench("resume", "r", "--max-cost", run.spent).code == 3
    found = bench_core.compare("r:a", "r:b")
    assert found.method == "sequential sign test" and "not yet made the rest" in found.warnings[0]
    assert capbench("resume", "r", "--max-cost", 99).code == 0 and len(server.requests) == 120
    assert bench_core.compare("r:a", "r:b").method == "exact McNemar test"


def test_a_stopped_run_changes_no_other_point_of_a_trend():
    for name, wrong in (("mon", 0), ("tue", 8)):
        bench_core.run(dataset=sums(100), models={"m": right_where(lambda n, wrong=wrong: n >= wrong)}, run_id=name)
    models = {"m": right_unless(50), "poor": right_unless(1)}
    bench_core.run(dataset=sums(100), models=models, stop_when="decided", run_id="wed")
    before, after = (trend(frame(Store(), runs), runs) for runs in (["mon", "tue"], ["mon", "tue", "wed"]))
    figures = ["ci_low", "p_value", "regression"]
    assert before[figures].equals(after[figures][:2]) and before["regression"][1]


def test_the_rules_are_frozen_with_the_run(provider, capbench):
    server = provider(lambda request: add(request) if request.operands[0] % 10 else "0")
    rules = write_config("rules.yaml", min_pass_rate=0.6)
    model = server.model(price={"input": 1000, "output": 0})
    bench_core.run(dataset=sums(200), models=[model], stop_when="decided", stop_gate=rules, max_cost=0.1, run_id="r")
    Path(rules).unlink()
    done = capbench("resume", "r", "--max-cost", 99)
    assert done.code == 0 and "its gate was decided" in done.out


def test_rules_that_break_half_way_cost_no_result(capbench, monkeypatch):
    monkeypatch.setattr("bench_core.analysis.gates.gate.MOST_GROUPS", 15)
    rules = write_config("rules.yaml", rules=[{"each": "task_id", "min_pass_rate": 0.01}])
    models = [{"name": "m", "provider": "mock"}]
    done = capbench("run", write_config(dataset=sums(50), models=models, stop_when="decided", stop_gate=rules))
    assert done.code == 0 and "made all of its calls" in done.out
    assert done.err.count("cannot be checked") == done.err.count("needs every call to pass, as it has each") == 1


@pytest.mark.parametrize(("others", "said"), [({}, "no system but a"), ({"b": 1}, "of those that could be scored")])
def test_a_system_that_cannot_be_scored_does_not_keep_the_others_running(others, said):
    models = {"a": right_unless(50), "cut": lambda question: {"text": "", "finish_reason": "length"}}
    models |= {name: right_unless(every) for name, every in others.items()}
    bench_core.run(dataset=sums(200), models=models, stop_when="decided", run_id="r")
    assert said in note_of("r") and made("r", "a") == made("r", "cut") == 30
