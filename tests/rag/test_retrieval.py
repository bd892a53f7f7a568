import json
import random

import pytest

import bench_core
from bench_core.checks.rag.retrieval import ranking_metrics
from bench_core.documents.corpus import read_corpus
from bench_core.errors import InputError
from scripts.measure_retrieval import compare, rank
from tests.support import results_of, write_jsonl


def test_the_metrics_equal_trec_evals_on_graded_rankings():
    rng = random.Random(0)
    names = [f"d{number}" for number in range(30)]
    rankings = {str(query): rng.sample(names, rng.randint(1, 25)) for query in range(100)}
    judgements = {query: {name: rng.randint(0, 3) for name in rng.sample(names, 14)} | {"d0": 1} for query in rankings}
    assert max(gap for _, gap in compare(rankings, judgements).values()) < 1e-9


def test_chunks_of_one_document_count_once():
    metrics = ranking_metrics(["x#1", "x#2", "a#1", "a#2"], {"a": 1, "b": 1})
    assert (metrics["mrr"], metrics["source_coverage"]) == (0.5, 0.5)


def test_bm25_on_scifact(public_data):
    mean, gap = compare(*rank(public_data / "benchmarks" / "scifact"))["ndcg_at_10"]
    assert 0.66 <= mean <= 0.70
    assert gap < 1e-9


@pytest.fixture
def beir(tmp_path):
    texts = {"1": "Owls hunt at night.", "2": "Bees dance to share where flowers are.", "3": "Night trains run late."}
    (tmp_path / "corpus.jsonl").write_text(
        "\n".join(json.dumps({"_id": name, "text": text}) for name, text in texts.items())
    )
    return str(tmp_path)


def ask(model, questions, relevant):
    rows = [{"task_id": text, "question": text, "capability": "rag", "relevant_ids": [relevant]} for text in questions]
    bench_core.run({"run_id": "r", "dataset": str(write_jsonl("t.jsonl", rows)), "models": [{"name": "m"} | model]})
    return {row["task_id"]: row for row in results_of("r")}


def test_the_model_is_given_what_bm25_found(beir):
    model = {"provider": "mock", "corpus": beir, "metadata": {"answers": {"bees dance": "They dance."}}}
    [row] = ask(model, ["How do bees share?"], "2").values()
    assert (row["actual_output"], row["metrics"]["mrr"], row["passed"]) == ("They dance.", 1, True)


def test_a_retriever_alone_is_graded_on_its_ranking(beir):
    expected = {"hunting at night": (0.5, True), "zebras": (0, False), "the": (0, False)}
    rows = ask({"provider": "bm25", "corpus": beir}, expected, "3")
    assert {question: (row["metrics"]["mrr"], row["passed"]) for question, row in rows.items()} == expected


def test_a_faulty_corpus_is_refused_by_line(tmp_path):
    (tmp_path / "corpus.jsonl").write_text('{"_id": "1", "text": "a"}\n{"id": "2"}')
    with pytest.raises(InputError, match="line 2"):
        read_corpus(tmp_path)
