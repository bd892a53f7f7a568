"""Runs whose models search a folder of documents."""

import json
import zlib
from pathlib import Path

import pytest

import bench_core
from bench_core.errors import InputError
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from tests.documents.files import write_handbook
from tests.support import results_of, write_config, write_jsonl

QUESTIONS = {
    "What are hotel costs capped at?": "140 euros",
    "Who is the head chef?": "Ingrid Falk",
    "How long does parental leave last?": "16 weeks",
}


def read(request):
    if request.path.endswith("/embeddings"):
        return {"data": [{"index": n, "embedding": bag(text)} for n, text in enumerate(request.body["input"])]}
    asked = next(question for question in QUESTIONS if question in request.prompt)
    return QUESTIONS[asked] if QUESTIONS[asked] in request.prompt else "I cannot answer that from the passages."


def bag(text, salt=b""):
    places = [zlib.crc32(word.strip(".?").encode() + salt) % 512 for word in text.lower().split()]
    return [places.count(place) for place in range(512)]


@pytest.fixture
def tasks():
    write_handbook()
    rows = [{"question": question, "answer": answer, "capability": "rag"} for question, answer in QUESTIONS.items()]
    return str(write_jsonl("tasks.jsonl", rows))


def test_chunk_sizes_are_compared_under_the_teams_own_prompts(tasks, provider, capbench):
    server = provider(read)
    config = write_config(
        "c.yaml",
        run_id="r",
        dataset=tasks,
        models=[server.model(f"w{size}", corpus="docs", chunk_words=size, top_k=1) for size in (3, 50)],
        prompts=[{"name": "own", "user": "NOTES {{ context }} ASKED {{ question }}"}],
    )
    assert "NOTES Travel policy" in capbench("run", config, "--dry-run").out
    assert capbench("run", config).code == 0
    chef = (
        "NOTES Canteen\nThe canteen serves lunch from noon. Its head chef is Ingrid Falk. ASKED Who is the head chef?"
    )
    assert chef in [request.prompt for request in server.requests]
    outcomes = {(row["model_name"], row["passed"], "cause:retrieval" in row["flags"]) for row in results_of("r")}
    assert outcomes == {("w3", False, True), ("w50", True, False)}
    assert bench_core.compare("r:w3", "r:w50").difference == 1


def test_a_history_is_searched_by_its_last_message(tasks, provider):
    said = [("user", "Where do I park?"), ("assistant", "Outside."), ("user", "Who is the head chef?")]
    row = {"messages": [{"role": r, "content": c} for r, c in said], "answer": "Ingrid Falk", "capability": "rag"}
    model = provider(read).model(corpus="docs", top_k=1)
    bench_core.run({"run_id": "r", "dataset": str(write_jsonl("chat.jsonl", [row])), "models": [model]})
    assert results_of("r")[0]["passed"]


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ({"corpus": "docs"}, {"prompts": [{"user": "{{ question }}"}]}, "leaves its passages out"),
        ({"chunk_words": 50}, {}, "how to search a 'corpus'"),
        ({"corpus": "absent"}, {}, "the corpus of 'm': there is no folder"),
        ({}, {"judge_model": {"name": "j", "provider": "mock", "corpus": "docs"}}, "a judge searches none"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(tasks, model, settings, message):
    with pytest.raises(InputError, match=message):
        bench_core.run({"dataset": tasks, "models": [{"name": "m", "provider": "mock"} | model]} | settings)


def test_tasks_that_do_not_fit_the_folder_are_pointed_out(tasks, capbench):
    stale = {"relevant_ids": ["travels.pdf"], "supporting_facts": ["Hotel costs are capped at 90 euros."]}
    rows = [
        {"question": "Hotel cap?", "answer": "90", "capability": "rag"} | stale,
        {"question": "Chef?", "answer": "Ann"},
    ]
    Path("docs/empty.md").touch()
    model = {"name": "m", "provider": "mock", "corpus": "docs"}
    said = capbench("run", write_config("c.yaml", dataset=str(write_jsonl("t.jsonl", rows)), models=[model])).err
    for warning in ("empty.md was left out", "Did you mean 'travel.pdf'?", "may have changed", "not `rag` in 1 task"):
        assert warning in said


def test_a_changed_folder_is_not_taken_for_the_one_that_a_run_began_with(tasks, provider, capbench):
    down = {"chef"}
    server = provider(lambda request: (400, "no") if any(word in request.prompt for word in down) else read(request))
    settings = {"dataset": tasks, "models": [server.model(corpus="docs", top_k=1)], "reuse": True}
    assert capbench("run", write_config("c.yaml", run_id="old", **settings)).code == 3
    down.clear()
    leave = Path("docs/hr/leave.md")
    before = leave.read_text()
    leave.write_text(before.replace("16 weeks", "20 weeks"))
    refused = capbench("resume", "old")
    assert refused.code == 2 and "have changed since run 'old' began" in refused.err
    assert capbench("rescore", "old").code == 3

    bench_core.run(settings | {"run_id": "new"})
    reused = {row["expected_output"]: (row["reused"], row["passed"]) for row in results_of("new")}
    assert reused == {"140 euros": (True, True), "Ingrid Falk": (False, True), "16 weeks": (False, False)}
    assert "searched different documents" in capbench("compare", "old", "new").out

    leave.write_text(before)
    assert capbench("resume", "old").code == 0


def embedded(server):
    return [text for request in server.requests if "input" in request.body for text in request.body["input"]]


def test_embeddings_are_paid_for_once_unless_the_model_changes(tasks, provider):
    server = provider(read)
    settings = {
        "dataset": tasks,
        "models": [server.model(corpus="docs", top_k=1, retriever="provider_embeddings")],
        "embedding_model": server.model("e", price={"input": 1000, "output": 0}),
    }
    bench_core.run(settings | {"run_id": "r"})
    assert all(row["passed"] for row in results_of("r"))
    assert get_run(Store(), "r").spent == pytest.approx(sum(map(len, embedded(server))) / 4 / 1000)
    first = len(embedded(server))
    bench_core.run(settings)
    assert len(embedded(server)) == first + 1

    def another(request):
        if "input" not in request.body:
            return read(request)
        return {"data": [{"index": n, "embedding": bag(text, b"x")} for n, text in enumerate(request.body["input"])]}

    server.reply = another
    bench_core.run(settings | {"run_id": "other"})
    assert len(embedded(server)) == 2 * first + 1 and all(row["passed"] for row in results_of("other"))


def test_a_failing_embedder_or_the_cap_stops_the_run_before_any_answer(tasks, provider, capbench):
    server = provider(lambda request: (401, json.dumps({"error": "bad key"})))
    config = write_config(
        "c.yaml",
        run_id="r",
        dataset=tasks,
        models=[server.model(corpus="docs", retriever="provider_embeddings")],
        embedding_model=server.model("e", price={"input": 1000, "output": 0}),
        max_cost=0.05,
    )
    failed = capbench("run", config)
    assert failed.code == 2 and "cannot be searched: the embedding model failed" in failed.err
    server.reply = read
    assert "spending cap" in capbench("resume", "r").err and get_run(Store(), "r").done == 0
    assert capbench("resume", "r", "--max-cost", 5).code == 0
