"""From documents to a run that compares chunk sizes, on the pages. The model is scripted."""

import os
from pathlib import Path

import pytest

from bench_core.config.hosting import Visitor
from bench_core.config.load import parse_config
from bench_core.errors import InputError
from bench_core.jobs.kinds import work_on
from bench_core.questions.sets import Order
from bench_core.runs.plan.hosted import confine
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs
from bench_core.ui import actions
from tests.documents.files import write_handbook
from tests.documents.test_questions import writer
from tests.support import write_config
from tests.ui.form import Tab
from tests.ui.test_pages import opened, text_of


@pytest.fixture(autouse=True)
def jobs_wait(monkeypatch):
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)


def test_questions_are_written_reviewed_and_launched_with_two_chunk_sizes(provider):
    folder = write_handbook()
    server = provider(writer)
    actions.save_model(server.model("m", api_key_env=""))
    files = [(path.name, path.read_bytes()) for path in folder.rglob("*.*")]
    corpus = actions.keep_documents("Handbook", [*files, ("empty.md", b"")])

    tab = Tab("datasets", view="write").fill("Documents", corpus)
    for label, value in {"Writer": "m", "Questions": 3}.items():
        tab.field(label).set_value(value)
    tab.press("Write the questions")
    work_on(Store(), active_jobs(Store())[0].id)

    tab = Tab("datasets", view="review")
    assert "empty.md was left out" in tab.text and tab.text.count("model-written") == 3
    tab.field("Question").set_value("A question in my own words?")
    tab.press("Accept").press("Reject").press("Accept")
    assert "0 to review, 2 accepted and 1 rejected" in tab.text
    assert "saved as the dataset handbook-questions" in tab.press("Save 2 questions").text

    tab.follow("launch", dataset="handbook-questions", questions="handbook-questions")
    assert "2 tasks. Model-written tasks: 2, all of them reviewed" in tab.text.replace("\\", "")
    run = tab.fill("Models", ["m"]).fill("Words in a passage", ["50", "200"]).start()
    searches = {model["name"]: (model["corpus"], model["chunk_words"]) for model in run.config["models"]}
    assert searches == {"m, 50 words": (corpus, 50), "m, 200 words": (corpus, 200)}
    assert run.spec.origin_note.startswith("Model-written tasks: 2, all of them reviewed")

    server.reply = lambda request: "16 weeks"
    work_on(Store(), active_jobs(Store())[0].id)
    short, long = (f"{run.run_id}:{name}" for name in searches)
    assert "What differs: the chunk size." in text_of(opened("compare", a=short, b=long))


def test_a_hosted_operator_searches_uploads_and_names_no_path(monkeypatch):
    folder = str(write_handbook().resolve())
    Path("configs").mkdir()
    model = {"name": "m", "provider": "mock"}
    write_config("configs/own.yaml", dataset="rag_sample", models=[model])
    os.environ["CAPBENCH_ACCESS"] = "oidc"
    monkeypatch.setattr("bench_core.ui.access.visitor", lambda: Visitor("kim@example.com", "operator"))
    key = "sk-proj-4f9Xk2LmQ8vT7bNc1RzW6yHs3JdPa0Ue5GiKo"
    uploaded = actions.keep_documents("notes", [("../a.md", f"The key of the billing service is {key}.".encode())])
    assert key not in Path(uploaded).read_text() and Path(uploaded).is_relative_to(Store().workspace)

    def config(**settings):
        return parse_config({"dataset": "rag_sample", "models": [model | settings]})

    assert confine(Store(), config(name="m, 50 words", corpus=uploaded, chunk_words=50))
    for refused in ({"corpus": folder}, {"corpus": uploaded, "temperature": 1}):
        with pytest.raises(InputError, match="operator's"):
            confine(Store(), config(**refused))
    with pytest.raises(InputError, match="operator's"):
        actions.write_questions(config(), Order(corpus=folder))
    assert actions.write_questions(config(), Order(corpus=uploaded)).arguments["config"]["max_cost"] == 5
