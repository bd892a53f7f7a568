"""Every page and view, run without a browser on stores of every shape."""

import threading
from pathlib import Path
from unittest.mock import patch

import pytest
from streamlit.testing.v1 import AppTest

import bench_core
from bench_core.query.frames import frame
from bench_core.store.database import Store
from bench_core.store.jobs import get_job
from bench_core.store.tables import ACTIVE
from bench_core.ui.pages import PAGES, script
from tests.support import ROOT, wait_until, write_jsonl

VIEWS = {
    "leaderboard": ["ranking", "checks", "labels", "ratings", "frontier", "stability"],
    "compare": ["flips", "slices", "sensitivity", "config"],
    "disagreement": ["ledger", "matrix", "scatter", "opinions"],
    "review": ["audit", "doubtful", "close", "disputed", "sheet"],
    "pairwise": ["results", "pick", "judge"],
    "slices": ["slices", "themes"],
    "rows": ["table", "grid"],
    "datasets": ["browse", "upload", "write", "review"],
}
EVERY_VIEW = [(name, view) for name in PAGES for view in VIEWS.get(name, [""])]


@pytest.fixture(autouse=True)
def valid_charts(monkeypatch):
    monkeypatch.setattr("bench_core.ui.charts.CHECK_SCHEMA", True)


def opened(name, **params):
    app = AppTest.from_string("from bench_core.ui.shell import show_app; show_app()", default_timeout=120)
    app.switch_page(script(name))
    app.query_params.update({key: value for key, value in params.items() if value})
    # Or each would read the metadata of every installed package, in search of components that the app does not use.
    with patch("streamlit.components.v2.manifest_scanner.scan_component_manifests", return_value=[]):
        app.run()
    assert not app.exception, (name, params, app.exception[0].value, app.exception[0].stack_trace)
    return app


def finish(job):
    """Wait for a job that a page has started, and return it as it ended."""
    wait_until(lambda: get_job(Store(), job.id).status not in ACTIVE)
    return get_job(Store(), job.id)


def text_of(app):
    kinds = [getattr(app.main, kind) for kind in ("subheader", "markdown", "caption", "info", "warning", "success")]
    return " ".join(element.value for kind in kinds for element in kind).replace("\\", "")


def grade(models, run_id="r", **more):
    answers = ["Paris", "Lyon", "It is Paris, I think.", "I don't know."]
    rows = [
        {"task_id": n, "input_text": f"Capital of France ({n})?", "expected_output": "Paris", "category": f"c{n % 2}"}
        | {"model_name": model, "actual_output": answers[(n + number) % 4]}
        | more
        for number, model in enumerate(models)
        for n in range(6)
    ]
    bench_core.grade(write_jsonl("o.jsonl", rows), run_id=run_id)


def routed(run_id="r", **settings):
    """Two mocks under two prompts, on questions and a conversation, with a label check and a length check."""
    rows = [{"question": f"Ticket {n}", "answer": ["billing", "bug"][n % 2]} for n in range(6)]
    rows.append(
        {
            "turns": ["Hello", [{"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}]],
            "answer": "bug",
        }
    )
    models = [
        {"name": name, "provider": "mock", "metadata": {"answers": {"Route": name}}} for name in ("billing", "bug")
    ]
    prompts = [{"name": "route", "user": "Route {{ question }}"}, {"name": "plain"}]
    checks = [
        {"name": "intent", "type": "label"},
        {"name": "short", "type": "max_words", "value": 1, "required": False},
    ]
    config = {"dataset": write_jsonl("t.jsonl", rows), "models": models, "prompts": prompts, "checks": checks}
    bench_core.run(config | settings, run_id=run_id)


STORES = {
    "prompts and checks": routed,
    "empty": lambda: None,
    "one model": lambda: grade(["m"]),
    "nothing scored": lambda: grade(["a", "b"], error="HTTP 500"),
    "the same model twice": lambda: (grade(["m"], "first"), grade(["m"], latency_ms=5, cost=0.1)),
    "twenty long names": lambda: grade([f"an-organisation/a-very-long-model-name-instruct-{n}" for n in range(20)]),
}


@pytest.mark.parametrize("shape", STORES)
def test_every_view_opens(shape):
    STORES[shape]()
    runs = list(bench_core.list_runs().get("run_id", []))
    task = next(iter(frame(Store(), runs)["task_hash"]), "")
    for name, view in EVERY_VIEW:
        app = opened(name, view=view, task=task, run=runs)
        errors = [error.value for error in app.error if "Do not ship" not in error.value]
        assert text_of(app).strip() and not errors, (name, view, errors)


def test_a_check_can_be_chosen_on_every_page_that_has_a_verdict():
    routed()
    assert "passes 0.0%" not in text_of(opened("leaderboard")) and "Prompt by model" in text_of(opened("leaderboard"))
    assert "at 100.0%" not in text_of(opened("leaderboard")) and "100.0%" in text_of(
        opened("leaderboard", check="short")
    )
    for name in ("leaderboard", "compare", "slices", "threshold", "disagreement", "rows"):
        for view in VIEWS.get(name, [""]):
            app = opened(name, view=view, check="short")
            assert not app.error and [box.value for box in app.selectbox if box.label == "Check"] == ["short"], name
        assert "no check 'gone'" in opened(name, check="gone").error[0].value.replace("\\", "")
    assert "14 passed and 14 failed" in text_of(opened("rows", check="short"))


def test_a_conversation_is_shown_as_a_chat_and_fetches_nothing():
    routed()
    rows = frame(Store(), ["r"])
    app = opened("task", task=rows["task_hash"][rows["input_length"] == len("(no text)")].iloc[0])
    assert [caption.value.split()[-1] for caption in app.main.caption[2:5]] == ["User", "Assistant", "User"]
    assert "[image_url] https://example.org/a.png" in [text.value for text in app.text] and not app.get("imgs")


@pytest.mark.parametrize(("output", "element"), [("It is **Paris**.\n\nSurely.", "text"), ("  if x:\n    y", "code")])
def test_an_output_keeps_its_layout(output, element):
    grade(["m"], actual_output=output)
    app = opened("task", task=frame(Store(), ["r"])["task_hash"][0])
    assert output in [each.value for each in app.get(element)]


def test_a_link_with_nonsense_in_it_still_opens():
    grade(["a", "b"])
    nonsense = dict.fromkeys(
        ["run", "model", "view", "page", "threshold", "band", "budget", "a", "by", "skip", "x0"], "nan"
    )
    for name in PAGES:
        assert text_of(opened(name, **nonsense | {"run": None, "a": None})).strip(), name


def test_a_mock_is_labelled_wherever_it_has_a_number():
    bench_core.run({"dataset": "answer_accuracy_sample", "models": [{"name": "Echo", "provider": "mock"}]})
    for name, view in EVERY_VIEW:
        app = opened(name, view=view)
        shown = text_of(app) + " ".join(table.value.to_csv() for table in app.dataframe)
        assert shown.count("Echo") == shown.count("Echo [scripted]"), name


def test_runs_that_gave_other_models_the_same_tasks_open_together():
    grade(["a"], "first")
    grade(["b"], "second")
    grade(["b"], "third")
    assert opened("leaderboard").multiselect[0].value == ["third", "first"]


def test_moving_the_threshold_changes_the_figures_and_not_the_store():
    grade(["m"])
    rates = [opened("threshold", threshold=value).dataframe[0].value["Pass rate"][0] for value in ("0.5", "0")]
    assert rates[0] == "50.0%" and float(rates[1].rstrip("%")) > 50
    assert bench_core.load_results("r")["passed"].mean() == 0.5


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("governed_mock", ["Dimensions", "Claims", "Passages", "The repeats"]),
        ("agents_demo", ["What the model did", "The repeats"]),
    ],
)
def test_a_failed_row_shows_the_graders_working(preset, expected):
    run = bench_core.run(ROOT / "configs" / f"{preset}.yaml", sample_size=6)
    rows = frame(Store(), [run.run_id])
    row = rows[rows["passed"].eq(False)].iloc[0]
    app = opened("task", task=row["task_hash"], model=f"{row['model_name']} [scripted]", repeat=str(row["repeat"]))
    assert set(expected) <= {heading.value for heading in app.subheader}
    assert "Passed every time" in opened("leaderboard", view="stability").dataframe[0].value


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("compare", {"a": "gone:a", "b": "r:b"}),
        ("compare", {"run": "gone"}),
        ("release", {"run": "gone"}),
        ("release", {"run": "r", "baseline": "gone"}),
        ("release", {"run": "r", "rules": "gone"}),
        ("runs", {"run": "gone"}),
        ("leaderboard", {"run": "gone"}),
        ("task", {"run": "gone"}),
    ],
)
def test_nothing_stands_in_for_what_a_link_names(name, params):
    grade(["a", "b"])
    app = opened(name, **params)
    assert "gone" in app.error[0].value and not (app.dataframe or app.metric or app.success)


def test_a_large_view_has_its_other_figures_worked_out_while_one_page_is_read(monkeypatch):
    def stored_after_opening(name, **params):
        opened(name, **params)
        wait_until(lambda: all(thread.name != "work ahead" for thread in threading.enumerate()))
        return len(list(Path("runs/.cache/figures").glob("*")))

    grade(["a"], "one")
    grade(["b"], "two")
    monkeypatch.setattr("bench_core.ui.work_ahead.LARGE_RUN_RESULTS", 12)
    assert stored_after_opening("settings", run="one") == 0
    assert stored_after_opening("settings", run=["two", "one"]) == 4
    with patch("bench_core.analysis.weak_spots.discovery.search", side_effect=AssertionError("searched again")):
        opened("slices", run=["two", "one"])


def test_compare_offers_the_newest_systems_and_any_older_one_that_is_named(monkeypatch):
    for name in ("oldest", "old", "new"):
        grade(["a", "b"], name)
    monkeypatch.setattr("bench_core.ui.views.compare._NEWEST_OFFERED", 2)
    box = opened("compare", a="oldest:a", b="new:a").selectbox[0]
    assert box.value == "oldest:a" and box.options == ["a (new)", "b (new)", "a (oldest)", "b (oldest)"]
