import time

import numpy as np
import pytest

import bench_core
from bench_core.analysis.intervals import rate_intervals
from bench_core.analysis.paired import paired_differences
from bench_core.analysis.stopping import next_look
from tests.provider import add
from tests.support import results_of, sums, write_config


def right_unless(every):
    return lambda question: int(question.split()[2]) + 1000 * bool(int(question.split()[2]) % every)


def test_beaten_systems_get_no_more_calls_and_every_figure_says_so(provider, capbench):
    def reply(request):
        is_wrong = request.operands[0] % {"best": 20, "fair": 3, "poor": 1}[request.body["model"]] == 0
        time.sleep(0.02 * is_wrong)
        return "0" if is_wrong else add(request)

    server = provider(reply)
    config = write_config(
        run_id="r", dataset=sums(200), models=list(map(server.model, ["poor", "fair", "best"])), stop_when="decided"
    )
    done = capbench("run", config)
    asked = {
        name: {row["task_id"] for row in results_of("r") if row["model_name"] == name}
        for name in ("poor", "fair", "best")
    }
    assert done.code == 0 and "stopped early, as best is the best" in done.out
    assert asked["poor"] < asked["fair"] == asked["best"] and len(server.requests) == len(results_of("r")) < 300
    found, board = bench_core.compare("r:fair", "r:best"), bench_core.leaderboard("r")
    assert (found.verdict, found.method) == ("better", "sequential sign test") and "saved" in found.warnings[0]
    assert list(board["rank"][:2]) == [1, 2] and "stopped early" in board.attrs["notes"][0]
    assert "stopped early" in str(bench_core.scorecard("r")["caveats"])
    assert (
        capbench("rescore", "r").code
        == capbench("bundle", "r", "--output", "b.zip").code
        == capbench("verify", "b.zip").code
        == 0
    )
    rules = write_config("rules.yaml", max_failures=500, min_tasks=1)
    assert capbench("gate", "r", "--rules", rules).code == 3

    assert capbench("resume", "r").code == 0 and len(server.requests) == len(results_of("r")) == 600
    assert bench_core.compare("r:fair", "r:best").method == "exact McNemar test"
    assert capbench("gate", "r", "--rules", rules).code == 0


def test_a_run_that_was_cut_short_goes_on_to_the_same_decision(provider, capbench):
    server = provider(
        lambda request: "0" if request.body["model"] == "b" and request.operands[0] % 3 == 0 else add(request)
    )
    models = [server.model(name, price={"input": 1000, "output": 0}) for name in "ab"]
    settings = {"dataset": sums(200), "models": models, "stop_when": "decided", "reuse": False}
    whole = bench_core.run(settings)
    assert bench_core.run(settings, run_id="r", max_cost=0.25).status == "stopped"
    assert capbench("resume", "r", "--max-cost", 9).code == 0 and len(results_of("r")) == whole.done < 400


def test_level_systems_stop_by_a_margin_and_not_without():
    settings = {"dataset": sums(300), "models": {"a": right_unless(9), "b": right_unless(9)}, "stop_when": "decided"}
    assert bench_core.run(settings).done == 600
    run = bench_core.run(settings, stop_margin=0.1)
    assert run.done < 300 and "a and b are within 10.0 points" in run.provenance["stopping"]["note"]


@pytest.mark.parametrize(("every", "code"), [(50, 0), (2, 1)])
def test_a_gate_stops_its_run(capbench, every, code):
    rules = write_config("rules.yaml", min_pass_rate=0.75)
    run = bench_core.run(dataset=sums(400), models={"m": right_unless(every)}, stop_when="decided", stop_gate=rules)
    assert run.status == "complete" and run.done < 150 and capbench("gate", "latest", "--rules", rules).code == code


def test_one_system_has_nothing_to_decide():
    with pytest.raises(bench_core.InputError, match="nothing to decide"):
        bench_core.run(dataset=sums(3), models=[right_unless(2)], stop_when="decided")


@pytest.mark.parametrize("cluster_size", [1, 5])
def test_equal_systems_seldom_get_a_winner_however_often_one_looks(cluster_size):
    runs, clusters, luck = 1000, 400, np.random.default_rng(0)
    # Each system has its own luck with each cluster, which its tasks share.
    first, second = (
        (luck.random((runs, clusters, cluster_size)) < luck.beta(1, 1, (runs, clusters, 1))).reshape(runs, -1) * 1.0
        for _ in range(2)
    )
    won, missed, n = np.zeros(runs, dtype=bool), np.zeros(runs, dtype=bool), 0
    while (n := next_look(n)) <= clusters:
        tasks = n * cluster_size
        layout = np.repeat(np.arange(runs), tasks), runs, np.tile(np.arange(tasks) // cluster_size, runs), True
        tests = paired_differences((second - first)[:, :tasks].ravel(), *layout)
        rates = rate_intervals(first[:, :tasks].ravel(), *layout)
        assert ((tests["verdict"] != "inconclusive") == ((tests["ci_low"] > 0) | (tests["ci_high"] < 0))).all()
        won |= tests["verdict"] != "inconclusive"
        missed |= (rates["ci_low"] > 0.5) | (rates["ci_high"] < 0.5)
    assert 0 < won.mean() <= 0.05 and missed.mean() <= 0.05
