"""Tools from a real MCP server: the bundled desk, by its command and by its URL."""

import json
import socket
import sys
import threading
from pathlib import Path

import pytest

from bench_core import InputError
from bench_core.config.load import parse_config, validated
from bench_core.examples import desk_chat
from bench_core.jobs.kinds import work_on
from bench_core.runs.plan.hosted import confine
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs
from bench_core.tasks import read_tasks
from tests.agents.test_customers import TASK, agent, run, served, settings
from tests.support import ROOT, free_port, results_of, wait_until, write_config, write_jsonl
from tests.ui.form import Tab

uvicorn = pytest.importorskip("uvicorn")
pytest.importorskip("mcp", reason="needs the mcp extra")

AT_THE_DESK = TASK | {"metadata": TASK["metadata"] | {"environment": "desk"}}
BY_CALLS = TASK | {
    "metadata": {"environment": "desk"},
    "expected_calls": [{"name": "refund_item", "arguments": {"order_id": "O-102", "item": "mug", "amount": 8.75}}],
}
WITH_STATE = {"state": "desk://state", "reset": "reset"}


def desk(**server):
    return [{"name": "desk", "mcp": server}]


@pytest.fixture
def server():
    from bench_core.examples.desk_server import build_server

    with socket.create_server(("127.0.0.1", 0)) as listening:
        served_app = uvicorn.Server(uvicorn.Config(build_server().streamable_http_app(), log_level="critical"))
        served_app.url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        thread = threading.Thread(target=served_app.run, args=([listening],), daemon=True)

        def stop():
            served_app.should_exit = True
            thread.join(20)

        served_app.stop = stop
        thread.start()
        wait_until(lambda: served_app.started)
        yield served_app
        stop()


def verdicts(results):
    return sorted((row["model_name"], row["passed"]) for row in results)


def test_by_command_the_agent_that_asks_passes_and_the_other_fails():
    command = [sys.executable, "-m", "bench_core.examples.desk_server"]
    environments = desk(command=command, env={"PYTHONPATH": str(ROOT)})
    results = run([BY_CALLS], environments=environments, models=[agent("careful"), agent("hasty")])
    assert verdicts(results) == [("careful", True), ("hasty", False)]
    assert all(row["checks"]["default"]["passed"] for row in results)


def test_by_url_each_attempt_starts_afresh_and_grading_again_needs_no_server(server, provider, capbench, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "Zk39dmQ0aLx81PwTn5Vy")
    system = provider(served(desk_chat.careful))
    environments = desk(url=server.url, headers={"Authorization": "Bearer ${DESK_TOKEN}"}, **WITH_STATE)
    results = run([AT_THE_DESK], environments=environments, models=[system.model(), agent("hasty")], repeats=2)
    assert verdicts(results) == [("hasty", False)] * 2 + [("m", True)] * 2
    assert all(row["metrics"]["state_correct"] for row in results)
    assert "reset" not in json.dumps(system.requests[0].body["tools"]) and "30 days" in system.requests[0].prompt
    assert not any(b"Zk39dm" in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())

    server.stop()
    assert capbench("rescore", "r").code == 0 and verdicts(results_of("r")) == verdicts(results)


def test_a_resume_brings_the_server_back_to_where_the_conversation_was(server, provider, capbench):
    def reply(request):
        said = desk_chat.customer(request.body["messages"])
        return " " if "STOP" in said and request.attempt == 1 else said

    system = provider(served(desk_chat.careful))
    changes = {"models": [system.model()], "customer_model": provider(reply).model("c")}
    assert run([AT_THE_DESK], environments=desk(url=server.url, **WITH_STATE), **changes)[0]["passed"] is None
    assert capbench("resume", "r").code == 0
    assert results_of("r")[0]["passed"] and len(system.requests) == 5


def test_a_server_that_dies_gives_no_score(server, provider):
    def reply(request):
        server.stop()
        return desk_chat.customer(request.body["messages"])

    [result] = run(
        [BY_CALLS], environments=desk(url=server.url, timeout_s=5), customer_model=provider(reply).model("c")
    )
    assert result["passed"] is None and "MCP server 'desk' did not answer a call to 'get_order'" in result["error"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"command": ["no-such-program"]}, "could not be started"),
        ({"command": [sys.executable, "-S", "-c", "raise SystemExit('no database')"]}, "no database"),
        ({"url": "CLOSED"}, "could not be reached"),
        ({"url": "CLOSED", "state": "desk://state"}, "under 'reset'"),
        ({"url": "CLOSED", "command": "x"}, "either a 'command' or a 'url'"),
        ({"comand": "x"}, "Did you mean 'command'"),
    ],
)
def test_a_server_that_cannot_work_is_refused_before_any_call(capbench, given, message):
    given = given | ({"url": f"http://127.0.0.1:{free_port()}/mcp"} if "url" in given else {})
    done = capbench("run", write_config(**settings([BY_CALLS], environments=desk(**given))))
    assert done.code == 2 and message in " ".join(done.err.split())


def test_a_task_cannot_name_a_server_and_a_state_must_be_readable(server):
    named = {"environment": {"name": "desk", "mcp": {"command": ["touch", "started"]}}}
    with pytest.raises(InputError, match="environment"):
        read_tasks(write_jsonl("t.jsonl", [BY_CALLS | {"metadata": named}]))
    assert not Path("started").exists()
    with pytest.raises(InputError, match="needs the MCP server's state"):
        run([AT_THE_DESK], environments=desk(url=server.url))


def test_a_command_starts_in_its_configs_folder(tmp_path):
    [entry] = parse_config({"environments": desk(command="python server.py")}, base=tmp_path / "team").environments
    assert (entry.mcp.command, entry.mcp.cwd) == (["python", "server.py"], str(tmp_path / "team"))


def test_the_form_takes_a_server_a_customer_and_the_check(server, monkeypatch):
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)
    Path("configs").mkdir()
    write_config("configs/own.yaml", models=[agent("careful"), agent("customer")])
    tab = Tab()
    tab.field("Name of the server").set_value("desk")
    tab.field("Command or URL").set_value(server.url)
    assert "get_order" in tab.press("Connect").text
    tab.follow(dataset=str(Path(write_jsonl("t.jsonl", [BY_CALLS])).resolve()))
    tab.fill("Models", ["careful (own)"]).fill("Simulated customer", "customer (own)")
    tab.press("Add a check").fill("The output", "consent").fill("Value", "refund_item")
    started = tab.start()
    [job] = active_jobs(Store())
    work_on(Store(), job.id)
    [result] = results_of(started.run_id)
    assert result["passed"] and set(result["checks"]) == {"default", "consent"}


def test_a_hosted_operator_names_no_command_and_no_model_of_their_own(monkeypatch):
    monkeypatch.setenv("CAPBENCH_ACCESS", "oidc")
    own = {"name": "c", "provider": "http", "api_base": "http://127.0.0.1:1/chat"}
    for named in ({"environments": desk(command="true")}, {"customer_model": own}, {"checks": ["code"]}):
        with pytest.raises(InputError, match="operator's"):
            confine(Store(), validated({"dataset": "rag_sample"} | named))
