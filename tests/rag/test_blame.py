"""The passages and answers here are model-written and model-labelled, but for XQuAD's."""

from pathlib import Path

import pytest

import bench_core
from bench_core.checks.context import Context
from bench_core.checks.rag.grounded_answer import GroundedAnswer
from bench_core.schema import Chunk, Response, Task
from scripts.measure_blame import write_xquad
from tests.support import results_of, write_jsonl

WARRANTY = ("How long is the warranty on the Kestrel oven?", "24 months")
FACT = "The warranty on the Kestrel oven lasts 24 months."
DAMAGE = ("What happens to a parcel that is damaged in transit?", "it is replaced for free")
CLEANING = "Clean the Kestrel oven with a damp cloth."


def grade(asked, texts, answer="I cannot answer that from the passages.", **settings):
    task = Task(task_id="t", capability="rag", input_text=asked[0], expected_output=asked[1], metadata=settings)
    passages = texts and [Chunk(document_id=f"shop/ovens.pdf#{n}", content=text) for n, text in enumerate(texts, 1)]
    return GroundedAnswer().score(task, Response(text=answer, retrieved=passages), Context())


@pytest.mark.parametrize("settings", [{}, {"relevant_ids": ["ovens"]}])
@pytest.mark.parametrize(
    ("asked", "texts", "cause"),
    [
        (WARRANTY, [CLEANING], "retrieval"),
        (WARRANTY, [], "retrieval"),
        (WARRANTY, [CLEANING, FACT], "generation"),
        (WARRANTY, ["The Kestrel oven has a 24-month warranty."], "generation"),
        (WARRANTY, ["The warranty on the Kestrel oven lasts two years."], "generation"),
        (WARRANTY, [CLEANING, "Staff stay in their first post for 24 months."], "cannot_tell"),
        (WARRANTY, ["", ""], "cannot_tell"),
        (WARRANTY, None, "cannot_tell"),
        (
            DAMAGE,
            ["Whatever happens, we send a new one at no charge if a parcel is damaged in transit."],
            "cannot_tell",
        ),
        (DAMAGE, ["Parcels leave the warehouse at noon."], "retrieval"),
        (("Is the Kestrel oven self-cleaning?", "No"), [FACT], "cannot_tell"),
        (("Is the Kestrel oven self-cleaning?", "No"), ["The Kestrel oven is not self-cleaning."], "generation"),
        (("Is the Kestrel oven self-cleaning?", "No"), ["Parcels leave the warehouse at noon."], "retrieval"),
    ],
)
def test_the_text_decides_and_not_the_documents_name(asked, texts, cause, settings):
    score = grade(asked, texts, **settings)
    assert f"cause:{cause}" in score.flags, score.details["cause_reason"]


@pytest.mark.parametrize(
    ("texts", "facts", "cause"),
    [
        (["oven lasts 24 months.", "Ovens. The warranty on the Kestrel"], [FACT], "generation"),
        (["The Kestrel oven's warranty lasts for 24 months."], [FACT], "generation"),
        (["Ovens. The warranty on the Kestrel"], [FACT], "retrieval"),
        (
            ["A warranty of 24 months comes with every Series B appliance."],
            ["Kestrel is a Series B oven from Bremen."],
            "retrieval",
        ),
    ],
)
def test_a_supporting_fact_may_be_cut_or_reworded(texts, facts, cause):
    assert grade(WARRANTY, texts, supporting_facts=facts).details["cause"] == cause


def test_ids_alone_show_a_miss_of_every_relevant_document():
    assert grade(WARRANTY, [""], relevant_ids=["fridges"]).details["cause"] == "retrieval"


@pytest.mark.parametrize("name", ["shop/ovens.pdf", "shop/ovens", "ovens.pdf", "ovens", "shop/ovens.pdf#1"])
def test_a_document_may_be_named_without_its_folder_or_ending(name):
    assert grade(WARRANTY, [FACT], relevant_ids=[name]).metrics["mrr"] == 1


def test_a_citation_may_name_the_document_of_a_passage():
    task = Task(task_id="t", capability="rag", input_text=WARRANTY[0], expected_output=WARRANTY[1])
    passages = [Chunk(document_id=f"oven_guide.pdf#{n}", content=text) for n, text in enumerate([CLEANING, FACT])]
    score = GroundedAnswer().score(task, Response(text=f"{FACT} [oven_guide.pdf]", retrieved=passages), Context())
    assert (score.details["cause"], score.metrics["citation_precision"]) == (None, 1)


READERS = """
import json
ANSWERS = json.load(open("answers.json"))

def holds(question, context):
    return any(ANSWERS[question].lower() in passage["content"].lower() for passage in context)

def faithful(question, context):
    return ANSWERS[question] if holds(question, context) else "I cannot answer that from the passages."

def careless(question, context):
    return "Zorvath quillibet."
"""


def test_blame_on_xquads_articles(public_data):
    Path("docs").mkdir()
    tasks = write_xquad(public_data / "benchmarks/squad_xquad_en/xquad.en.json", Path("docs"))[::10]
    write_jsonl("answers.json", [{task.input_text: task.expected_output for task in tasks}])
    Path("readers.py").write_text(READERS)
    rows = [task.model_dump() | {"metadata": {"relevant_ids": task.metadata["relevant_ids"]}} for task in tasks]
    searching = {"provider": "python", "corpus": "docs", "chunk_words": 50, "top_k": 1, "scripted": True}
    models = [searching | {"name": name, "model": f"readers.py:{name}"} for name in ("faithful", "careless")]
    bench_core.run({"run_id": "r", "dataset": str(write_jsonl("tasks.jsonl", rows)), "models": models})
    rows = results_of("r")
    missed = {row["task_id"] for row in rows if row["actual_output"].startswith("I cannot")}
    starved = [row["flags"] for row in rows if row["model_name"] == "faithful" and row["passed"] is False]
    served = [row["flags"] for row in rows if row["model_name"] == "careless" and row["task_id"] not in missed]
    for failures, cause in ((starved, "cause:retrieval"), (served, "cause:generation")):
        assert len(failures) > 20 and sum(cause in flags for flags in failures) >= 0.95 * len(failures)
