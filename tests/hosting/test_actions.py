"""Actions check the role and the operator's choices themselves, whatever the page has shown."""

import inspect
import os
from pathlib import Path

import pytest

import bench_core
from bench_core.config.hosting import Visitor
from bench_core.config.load import load_config, parse_config
from bench_core.config.presets import list_presets
from bench_core.config.usual_models import SMALL_OPENAI
from bench_core.errors import InputError
from bench_core.review.labels import subject_of
from bench_core.runs.plan.hosted import confine
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs, update_job
from bench_core.store.runs import get_run, list_runs, update_run
from bench_core.ui import actions
from tests.reviewing import history, record
from tests.runs.test_default_judge import reads_well
from tests.serving import every_backend_at
from tests.support import sums, write_config, write_jsonl
from tests.ui.test_pages import finish

ACTIONS = {
    name: function
    for name, function in inspect.getmembers(actions, inspect.isfunction)
    if function.__module__ == actions.__name__ and not name.startswith("_")
}
MOCK = {"name": "m", "provider": "mock"}
ROW = ("r", "m", "t", 0)


@pytest.fixture
def sign_in(monkeypatch):
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)

    def as_role(role):
        os.environ["CAPBENCH_ACCESS"] = "oidc"
        monkeypatch.setattr("bench_core.ui.access.visitor", lambda: Visitor("kim@example.com", role))

    return as_role


@pytest.fixture
def graded():
    row = {"task_id": "t", "model_name": "m", "input_text": "2 + 2?", "expected_output": "4", "actual_output": "5"}
    bench_core.grade(write_jsonl("o.jsonl", [row]), run_id="r")


@pytest.fixture
def own_config():
    Path("configs").mkdir()
    return load_config(write_config("configs/own.yaml", dataset=sums(2), models=[MOCK]))


@pytest.mark.parametrize("role", [None, "viewer", "reviewer"])
@pytest.mark.parametrize("name", ACTIONS)
def test_every_action_refuses_before_it_looks_at_its_arguments(sign_in, role, name):
    reviewing = ("review", "undo_review", "import_labels", "pick", "undo_pick", "accept_question", "reject_question")
    if role == "reviewer" and name in reviewing:
        role = "viewer"
    sign_in(role)
    with pytest.raises(InputError, match=r"needs the \w+ role"):
        ACTIONS[name](*[None] * len(inspect.signature(ACTIONS[name]).parameters))


def test_a_review_is_signed_by_the_identity_not_by_what_was_typed(sign_in, graded):
    sign_in("reviewer")
    actions.review(subject_of(record(ROW)), "task", True, "Somebody Else", "")
    assert [label.author for label in history("r")] == ["kim@example.com"]


@pytest.mark.parametrize(
    "change",
    [
        {"models": [MOCK | {"provider": "openai_compatible", "model": "m", "api_base": "http://127.0.0.1:9/v1"}]},
        {"models": [MOCK | {"provider": "python", "model": "json:dumps"}]},
        {"models": [MOCK | {"api_key_env": "HOME"}]},
        {"models": [MOCK | {"corpus": "sums.jsonl"}]},
        {"judge_model": MOCK | {"name": "another"}},
        {"embedding_model": MOCK},
        {"dataset": "other.jsonl"},
        {"dataset": "${PRIVATE}"},
        {"grader": "json:dumps"},
        {"scorers": ["json:dumps"]},
        {"evaluate_metrics": ["accuracy"]},
        {"environments": ["json"]},
        {"rubrics": ["other.jsonl"]},
        {"output_dir": "elsewhere"},
    ],
    ids=str,
)
@pytest.mark.parametrize("action", [actions.launch, actions.check])
def test_a_hosted_run_names_no_address_path_or_code_of_its_own(sign_in, own_config, action, change):
    os.environ["PRIVATE"] = "the-servers-own"
    sums(1, "other.jsonl")
    sign_in("operator")
    with pytest.raises(InputError, match="operator's") as refusal:
        action(parse_config({"dataset": "sums.jsonl", "models": [MOCK]} | change))
    assert "the-servers-own" not in str(refusal.value) and not list_runs(Store())


def test_each_of_the_operators_configs_is_allowed(sign_in, provider):
    os.environ.update(every_backend_at(provider()))
    sign_in("operator")
    for preset in list_presets()[0].values():
        config = preset.part(**preset.settings)
        again = parse_config(config.model_dump(mode="json"))  # As the form builds it.
        assert confine(Store(), config).max_cost == confine(Store(), again).max_cost == min(5, config.max_cost or 5)


def test_every_hosted_run_has_a_cap_also_when_it_is_resumed(sign_in, own_config):
    uncapped = actions.launch(own_config)
    sign_in("operator")
    caps = [actions.launch(own_config.model_copy(update={"max_cost": cap})).config["max_cost"] for cap in (None, 1, 99)]
    assert (uncapped.config["max_cost"], caps) == (None, [5, 1, 5])
    for asked in (None, 99):
        update_run(Store(), uncapped.run_id, status="cancelled")
        for job in active_jobs(Store()):
            update_job(Store(), job.id, status="cancelled")
        actions.resume(uncapped.run_id, asked)
        assert get_run(Store(), uncapped.run_id).config["max_cost"] == 5


def test_hosted_settings_take_the_operators_models_alone(sign_in, provider):
    server = provider(lambda request: "OK")
    os.environ.update(every_backend_at(server))
    sign_in("operator")
    with pytest.raises(InputError, match="operator's models"):
        actions.set_defaults({"sut_backend": "api", "sut_model": "the-dearest"})
    assert not actions.try_backend("sut", "api", "the-dearest").ok and not server.requests
    assert actions.try_backend("sut", "api", SMALL_OPENAI).ok


def test_a_run_without_a_judge_gets_the_default_one(graded, provider):
    server = provider(reads_well)
    os.environ.update(every_backend_at(server))
    with pytest.raises(InputError, match="Settings"):
        actions.send_to_judge([ROW])
    actions.set_defaults({"eval_judge_backend": "ollama", "eval_judge_model": "wise"})
    finish(*actions.send_to_judge([ROW]))
    assert [(opinion.author, opinion.passed) for opinion in history("r")] == [("wise", False)]
    assert {request.body["model"] for request in server.requests} == {"wise"}
