"""Starting runs, changing settings, and who may."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench_core.config.usual_models import SMALL_OPENAI
from bench_core.store.database import Store
from bench_core.store.runs import get_run, list_runs
from tests.serving import DECISION, TOKEN, every_backend_at
from tests.support import sums, write_config

WRITES = {
    "/benchmark/run": {"cases": "no-such-case"},
    "/config/runtime": {"sut_model": "x"},
    "/config/test-connection": {"target": "judge", "backend": "mock"},
    "/monitors/{name}/conversations": [],
    "/monitors/{name}/v1/traces": {},
}


@pytest.fixture
def backends(provider):
    server = provider(
        lambda request: {"agent_output": DECISION, "trace_id": 7} if "pipeline" in request.path else DECISION
    )
    os.environ.update(every_backend_at(server))
    return server


@pytest.fixture
def queued_only(monkeypatch):
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)


def started(api, **body):
    return get_run(Store(), api.post("/benchmark/run", json=body).json()["run_id"])


@pytest.mark.parametrize(
    ("access", "token", "sent", "read", "write"),
    [
        ("", "", None, 200, 403),
        ("", "", "anything", 200, 403),
        ("", TOKEN, None, 401, 401),
        ("", TOKEN, TOKEN[:-1], 401, 401),
        ("", TOKEN, "é", 401, 401),
        ("read-only", "", None, 200, 403),
        ("read-only", TOKEN, TOKEN, 200, 403),
        ("oidc", "", None, 403, 403),
        ("oidc", TOKEN, None, 401, 401),
    ],
)
def test_who_may_read_and_write(api, access, token, sent, read, write):
    os.environ.update(CAPBENCH_ACCESS=access, CAPBENCH_API_TOKEN=token)
    del api.headers["Authorization"]
    headers = {"Authorization": f"Bearer {sent}".encode()} if sent else {}
    routes = api.get("/openapi.json").json()["paths"]
    assert {path for path in routes if "post" in routes[path]} == WRITES.keys()
    for path in routes.keys() - WRITES.keys():
        expected = 404 if read == 200 and "{" in path else read
        assert api.get(path, headers=headers).status_code == expected, path
    for path, body in WRITES.items():
        reply = api.post(path, json=body, headers=headers)
        assert reply.status_code == write
        assert ("read-only" if access == "read-only" else "CAPBENCH_API_TOKEN") in reply.json()["detail"]


@pytest.mark.parametrize(
    ("cases", "count"),
    [(None, 14), ("all", 14), ("PR-001", 1), ("PR-001, CP-002", 2), (["churn_prevention", "PR-001"], 5)],
)
def test_cases_are_chosen_by_id_or_scenario(api, queued_only, cases, count):
    assert started(api, cases=cases).spec.datasets[0].tasks == count


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"cases": "PR-01"}, 400, "Did you mean 'PR-001'?"),
        ({"cases": "${HOME}"}, 400, "'${HOME}'"),
        ({"case": "PR-001"}, 422, "Extra inputs"),
        ({"backend": "gpt"}, 422, "'ollama'"),
        ({"backend": "platform"}, 400, "BANKING_PLATFORM_ENABLED"),
        ({"config": "own.yaml"}, 400, "name of an operator's config"),
        ({"config": "../own"}, 400, "name of an operator's config"),
        ({"config": "core_demo", "backend": "mock"}, 400, "not both"),
        ({"cases": "x" * 70_000}, 413, ""),
    ],
)
def test_a_bad_request_starts_nothing(api, body, status, message):
    write_config("own.yaml", dataset=sums(1), models=[{"name": "m", "provider": "mock"}])
    reply = api.post("/benchmark/run", json=body)
    assert (reply.status_code, message in reply.text, list_runs(Store())) == (status, True, [])


def test_a_config_is_run_by_name_and_capped_when_hosted(api, queued_only):
    Path("configs").mkdir()
    write_config("configs/own.yaml", dataset=sums(2), models=[{"name": "m", "provider": "mock"}], max_cost=50)
    assert started(api, config="own").config["max_cost"] == 50
    os.environ.update(CAPBENCH_ACCESS="oidc", CAPBENCH_MAX_COST="2")
    assert (started(api, config="own").config["max_cost"], started(api).config["max_cost"]) == (2, 2)


def test_stored_settings_win_over_the_environment_and_choose_the_run(api, backends, queued_only):
    os.environ.update(SUT_BACKEND="ollama", SUT_MODEL="small", OPENAI_API_KEY="sk-never-to-be-shown")
    shown = api.get("/config")
    assert "sk-never" not in shown.text
    assert shown.json() | {"thresholds": shown.json()["thresholds"]["faithfulness"]} == {
        "sut_backend": "ollama",
        "sut_model": "small",
        "eval_judge_backend": "mock",
        "eval_judge_model": "",
        "has_openai_api_key": True,
        "thresholds": 0.85,
    }
    assert started(api).config["judge_model"] is None
    assert started(api, backend="api").config["models"][0]["model"] == SMALL_OPENAI

    api.post("/config/runtime", json={"sut_model": "medium", "eval_judge_backend": "api", "eval_judge_model": "large"})
    config = started(api).config
    assert [(model["model"], model["api_base"]) for model in (*config["models"], config["judge_model"])] == [
        ("medium", backends.origin),
        ("large", backends.url),
    ]
    assert api.post("/config/runtime", json={"sut_model": ""}).json()["sut_model"] == "small"
    for misplaced in ("sk-never-to-be-shown", "${HOME}", ["sk-never-to-be-shown"]):
        reply = api.post("/config/runtime", json={"sut_model": misplaced})
        assert reply.is_client_error and "sk-never" not in reply.text


def test_a_misspelt_backend_in_the_environment_is_an_error_not_a_mock(api):
    os.environ["SUT_BACKEND"] = "olama"
    assert "SUT_BACKEND: Input should be" in api.post("/benchmark/run").json()["detail"]


def test_a_platform_run_keeps_the_whole_reply(api, events, backends):
    run_id = started(api, backend="platform", cases="PR-001").run_id
    assert events(run_id)[-1]["event"] == "benchmark_done"
    report = api.get(f"/benchmark/{run_id}").json()
    assert (report["model_backend"], report["scripted"], len(backends.requests)) == ("platform", False, 5)
    assert report["results"][0]["raw_response"] == {"agent_output": DECISION, "trace_id": 7}


@pytest.mark.parametrize(
    ("target", "backend", "path"),
    [
        ("sut", "api", "/v1/chat/completions"),
        ("judge", "ollama", "/v1/chat/completions"),
        ("sut", "platform", "/pipeline/run"),
    ],
)
def test_a_connection_is_tested_with_one_real_request(api, backends, target, backend, path):
    body = {"target": target, "backend": backend, "model": "named"}
    reply = api.post("/config/test-connection", json=body).json()
    assert (reply["ok"], reply["target"], reply["backend"]) == (True, target, backend)
    (request,) = backends.requests
    assert (request.path, request.body.get("model")) == (path, None if backend == "platform" else "named")
    backends.reply = lambda request: (404, {"error": {"message": "no such model"}})
    reply = api.post("/config/test-connection", json=body).json()
    assert not reply["ok"] and "no such model" in reply["message"]


def test_the_mock_says_what_it_is(api):
    def message(target):
        return api.post("/config/test-connection", json={"target": target, "backend": "mock"}).json()["message"]

    assert "[scripted]: answered" in message("sut")
    assert "nothing to call" in message("judge")


def test_the_command_line_does_not_import_fastapi():
    check = "import sys, bench_core.cli, bench_core.runs.lifecycle; sys.exit('fastapi' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
