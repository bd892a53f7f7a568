"""The record of who did what, and pages that offer each visitor only what the server allows them."""

import os
from types import SimpleNamespace

import pytest

from bench_core.config.hosting import Visitor
from bench_core.config.load import parse_config
from bench_core.errors import InputError
from bench_core.review.labels import subject_of
from bench_core.store.activity import launched_by, list_activity
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs
from bench_core.store.prune import delete_run
from bench_core.store.runs import get_run, update_run
from bench_core.ui import access, actions, sign_in
from bench_core.ui.pages import PAGES
from tests.reviewing import history, record
from tests.support import graded, sums
from tests.ui.test_pages import opened, text_of

ANSWER = {"task_id": "t", "model_name": "m", "expected_output": "4", "actual_output": "5"}
ROW = ("r", "m", "t", 0)


@pytest.fixture
def act_as(monkeypatch):
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)

    def become(name, role):
        monkeypatch.setattr("bench_core.ui.access.visitor", lambda: Visitor(name, role))

    return become


def launch(run_id):
    return actions.launch(
        parse_config({"run_id": run_id, "dataset": sums(1), "models": [{"name": "m", "provider": "mock"}]})
    )


def test_each_change_is_recorded_once_under_its_author_and_a_refused_one_is_not(act_as):
    graded([ANSWER])
    act_as("olga", "operator")
    launch("new")
    launch("new")  # A double click.
    actions.cancel(active_jobs(Store(), "new")[0].id)
    actions.describe_run("r", "Signed off", ["v2"], archived=False)
    actions.set_defaults({"sut_backend": "ollama"})
    actions.save_tasks("hard", [("r", "t")])
    with pytest.raises(InputError):
        actions.resume("missing")
    act_as("rui", "reviewer")
    actions.review(subject_of(record(ROW)), "audit", True, "Somebody Else", "")
    actions.undo_review(ROW, history("r")[0].id, "")
    with pytest.raises(InputError):
        launch("refused")

    assert [(each.person, each.action, each.run_id) for each in reversed(list_activity(Store()))] == [
        ("olga", "Launched a run", "new"),
        ("olga", "Cancelled a job", "new"),
        ("olga", "Changed the notes, tags or archiving", "r"),
        ("olga", "Changed the default system or judge", None),
        ("olga", "Saved a dataset", None),
        ("rui", "Labelled an answer", "r"),
        ("rui", "Withdrew a label", "r"),
    ]
    shown = opened("activity", person="olga", of="r").main.dataframe[0].value
    assert shown["Detail"].tolist() == ["notes: Signed off; tags: v2; archived: no"]


def test_the_record_outlives_a_run_and_does_not_pass_to_its_namesake(act_as):
    act_as("olga", "operator")
    assert launched_by(Store(), launch("r")) == "olga"
    update_run(Store(), "r", status="cancelled")
    delete_run(Store(), "r", [])
    graded([ANSWER])
    assert launched_by(Store(), get_run(Store(), "r")) is None and len(list_activity(Store(), "olga", "r")) == 1


def test_no_page_shows_anything_to_somebody_who_is_signed_out():
    graded([ANSWER])
    os.environ["CAPBENCH_ACCESS"] = "oidc"
    for name in PAGES:
        page = opened(name, run="r")
        assert [title.value for title in page.title] == ["Sign in"] and not text_of(page) and not page.dataframe


@pytest.mark.parametrize(
    ("name", "news", "prefix", "said"),
    [
        (None, "denied", "", "was denied"),
        (None, "failed", "", "could not be completed"),
        ("sub:1", "", "", "have no role here"),
        (None, "", "/bench", "ends in `/bench/oauth2callback`"),
    ],
)
def test_somebody_who_is_kept_out_is_told_why(act_as, monkeypatch, name, news, prefix, said):
    settings = dict.fromkeys(access._SIGN_IN_SETTINGS, "http://localhost/oauth2callback")
    monkeypatch.setattr(access, "sign_in_settings", lambda: settings)
    monkeypatch.setattr(access, "path_prefix", lambda: prefix)
    monkeypatch.setattr("streamlit.context", SimpleNamespace(cookies={sign_in.NEWS_COOKIE: news}))
    act_as(name, None)
    page = opened("rows")
    (message,) = [*page.warning, *page.error]
    assert said in message.value


@pytest.mark.parametrize(("name", "needed"), [("launch", "operator"), ("review", "reviewer"), ("activity", "reviewer")])
def test_a_viewer_is_told_which_role_a_page_needs(act_as, name, needed):
    graded([ANSWER])
    act_as("vera", "viewer")
    assert f"needs the {needed} role" in text_of(opened(name, run="r"))


@pytest.mark.parametrize("has_results", [False, True])
def test_a_read_only_server_offers_no_upload_or_launch_and_names_nobody(has_results):
    if has_results:
        graded([ANSWER])
        actions.describe_run("r", "", [], archived=False)
    os.environ["CAPBENCH_ACCESS"] = "read-only"
    for name in ("overview", "compare", "datasets", "cases", "runs", "activity"):
        page = opened(name, view="upload" if name == "datasets" else None)
        assert not {link.proto.page for link in page.get("page_link")} & {"launch", "activity"}
        assert "upload" not in text_of(page).lower() and "capbench demo" not in text_of(page)
        assert not page.get("file_uploader")
    assert not page.main.dataframe
