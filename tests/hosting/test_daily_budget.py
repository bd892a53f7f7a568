"""The server's daily budget bounds the provider's bill, however the money is spent."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

import bench_core
from bench_core.api import api_mount
from bench_core.config import hosting
from bench_core.config.hosting import Visitor
from bench_core.config.load import load_config
from bench_core.config.pairwise import PairwiseConfig
from bench_core.errors import InputError, Stopped
from bench_core.jobs.kinds import work_on
from bench_core.store import spending
from bench_core.store.activity import list_activity
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs
from bench_core.store.runs import get_run, list_runs
from bench_core.ui import actions
from tests.provider import completion
from tests.serving import BEARER, TOKEN, every_backend_at
from tests.support import sums, write_config, write_jsonl
from tests.ui.test_pages import opened, text_of

PRICE = {"input": 0, "output": 5000}
CALL = 0.01
"""What the provider charges for each reply, which has two tokens."""
USED_UP = "daily budget is used up"


@pytest.fixture
def server(monkeypatch, provider):
    """A server with a budget for ten calls, whose jobs wait for `work`. Gives the provider."""
    paid = provider(lambda request: '{"score": 1, "winner": "tie", "reason": "Fine."}')
    paid.judge = paid.model("judge", price=PRICE)
    Path("configs").mkdir()
    write_config("configs/own.yaml", dataset=sums(30), models=[paid.model(price=PRICE)], judge_model=None)
    write_config("configs/judged.yaml", dataset="sums.jsonl", models=[paid.model(price=PRICE)], judge_model=paid.judge)
    os.environ.update(CAPBENCH_ACCESS="oidc", CAPBENCH_DAILY_BUDGET="0.1")
    hosting.mark_as_server()
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)
    monkeypatch.setattr("bench_core.ui.access.visitor", lambda: Visitor("olga@example.com", "operator"))
    monkeypatch.setattr("bench_core.ui.access._note_claims", lambda: None)
    return paid


def work():
    """Carry out all waiting jobs at once. Like processes, they share nothing but the database."""
    jobs = active_jobs(Store())
    with ThreadPoolExecutor(len(jobs)) as threads:
        return list(threads.map(lambda job: work_on(Store(), job.id), jobs))


def own(**changes):
    return load_config("configs/own.yaml").model_copy(update=changes)


def buttons(app):
    return [button.label for button in app.main.button]


def test_the_budget_is_on_by_default_for_a_hosted_server_and_cannot_be_switched_off():
    os.environ["CAPBENCH_ACCESS"] = "oidc"
    assert hosting.daily_budget() is None  # A command beside the server.
    hosting.mark_as_server()
    assert hosting.daily_budget() == 25
    for value in ("0", "-1", "inf", "nan", "off"):
        os.environ["CAPBENCH_DAILY_BUDGET"] = value
        with pytest.raises(InputError, match="CAPBENCH_DAILY_BUDGET"):
            hosting.daily_budget()


def test_runs_at_once_share_it_and_go_on_the_next_day(server, monkeypatch):
    write_config("configs/own.yaml", dataset="sums.jsonl", models=[server.model(price=PRICE, max_tokens=2)])
    for number in range(4):
        actions.launch(own(run_id=f"r{number}", concurrency=8))
    work()
    assert len(server.requests) == 10 and spending.balance(Store()).spent == pytest.approx(10 * CALL)
    assert all(USED_UP in run.message and "higher" not in run.message for run in list_runs(Store()))

    for again in (lambda: actions.launch(own()), lambda: actions.try_out(own(), 1), lambda: actions.resume("r0")):
        with pytest.raises(InputError, match=USED_UP):
            again()
    assert USED_UP in actions.check(own()).connections[0].message
    assert (len(server.requests), len(list_runs(Store()))) == (10, 4)

    monkeypatch.setattr(spending, "today", lambda: "2999-01-01")
    actions.resume("r0")
    work()
    assert len(server.requests) == 20


@pytest.mark.parametrize(
    "ask",
    [
        lambda judge: actions.judge_unsure("r", judge),
        lambda judge: actions.use_criterion("r", {"name": "polite", "value": "It is polite."}, judge, whole_run=True),
        lambda judge: actions.judge_pairs("r", PairwiseConfig(), judge),
    ],
    ids=["opinions", "rescoring", "pairs"],
)
def test_the_judges_work_is_bounded(server, ask):
    rows = [
        {"input_text": f"Why is the sky blue over town {n}?", "model_name": model, "actual_output": answer}
        | {"expected_output": "Because molecules of air scatter the short wavelengths of sunlight more than the long."}
        for n in range(15)
        for model, answer in {
            "a": "Sunlight is scattered by the air, blue most.",
            "b": "Air bends the sunlight.",
        }.items()
    ]
    bench_core.grade(write_jsonl("o.jsonl", rows), run_id="r")
    ask(server.judge)
    try:
        said = work()[0].message
    except Stopped as stopped:
        said = str(stopped)
    assert len(server.requests) == 10 and USED_UP in said and "higher" not in said


def test_a_graders_embeddings_are_bounded(server):
    server.reply = lambda request: {
        "data": [{"index": n, "embedding": [1.0]} for n in range(len(request.body["input"]))]
    }
    embedder = server.model("embedder", price={"input": 2000, "output": 0})
    settings = {"semantic_similarity": "provider", "embedding_model": embedder, "judge_model": None}
    write_config("configs/own.yaml", dataset="sums.jsonl", models=[{"name": "m", "provider": "mock"}], **settings)
    os.environ["CAPBENCH_DAILY_BUDGET"] = "0.02"
    run = actions.launch(own())
    work()
    assert 0 < len(server.requests) < 10 and 0 < spending.balance(Store()).spent <= 0.02
    assert get_run(Store(), run.run_id).status == "incomplete"


def test_checks_of_a_form_are_paid_from_it(server):
    for _ in range(7):
        actions.check(load_config("configs/judged.yaml"))
    assert len(server.requests) == 10


def test_the_api_is_bounded_and_on_the_record(server):
    os.environ.update(every_backend_at(server), CAPBENCH_API_TOKEN=TOKEN)
    api = TestClient(Starlette(routes=[api_mount()]), "http://127.0.0.1/api", headers=BEARER)
    run_id = api.post("/benchmark/run", json={"config": "own"}).json()["run_id"]
    work()
    refused = api.post("/benchmark/run", json={"config": "own"})
    assert refused.status_code == 400 and USED_UP in refused.json()["detail"]
    assert USED_UP in api.post("/config/test-connection", json={"target": "sut", "backend": "api"}).json()["message"]
    assert len(server.requests) == 10
    api.post("/config/runtime", json={"sut_backend": "ollama"})
    assert [(each.person, each.run_id, each.detail) for each in list_activity(Store())] == [
        ("The API", None, "sut_backend: ollama"),
        ("The API", run_id, "m"),
    ]


def test_pruning_a_run_gives_no_money_back_and_a_mock_still_runs(server, capbench):
    write_config("configs/free.yaml", run_id="free", dataset="sums.jsonl", models=[{"name": "m", "provider": "mock"}])
    actions.launch(own(run_id="paid"))
    work()
    assert capbench("prune", "paid", "--yes").code == 0
    with pytest.raises(InputError, match=USED_UP):
        actions.launch(own())
    actions.launch(load_config("configs/free.yaml"))
    assert work()[0].status == "done"


def test_replies_that_do_not_say_what_they_used_and_billed_faults_count(server, quick_retries):
    server.reply = lambda request: completion("12345678") | {"usage": None} if request.attempt > 1 else completion(None)
    actions.launch(own(concurrency=1))
    work()
    assert len(server.requests) == 10


def test_what_a_killed_process_had_set_aside_counts_as_spent():
    store = Store()
    spending.reserve(store, 1, "m", most=0.75, seconds=60)
    assert spending.reserve(store, 1, "m", most=0.5, seconds=60) is None
    spending.reserve(store, 1, "m", most=0.25, seconds=-1)
    assert spending.balance(store) == spending.Balance(spent=0.25, in_flight=0.75, dearest_call=0)


@pytest.mark.parametrize(
    ("servers_cap", "own_cap", "offers_a_higher_cap", "offers_to_resume"),
    [("0.03", None, False, False), ("5", 0.03, True, True), ("5", None, False, True)],
    ids=["the server's cap", "the run's own cap", "the daily budget"],
)
def test_a_stopped_run_offers_what_the_server_allows(
    server, monkeypatch, servers_cap, own_cap, offers_a_higher_cap, offers_to_resume
):
    os.environ["CAPBENCH_MAX_COST"] = servers_cap
    actions.launch(own(run_id="r", max_cost=own_cap))
    work()
    page = opened("runs", run="r")
    assert get_run(Store(), "r").status == "stopped"
    assert ("higher" in text_of(page)) == bool(page.main.number_input) == offers_a_higher_cap
    assert ("Resume" in buttons(page)) == offers_to_resume
    assert "Launched by: olga@example.com" in text_of(page)
    monkeypatch.setattr("bench_core.ui.access.visitor", lambda: Visitor("vera@example.com", "viewer"))
    assert "higher" not in text_of(opened("runs", run="r"))
