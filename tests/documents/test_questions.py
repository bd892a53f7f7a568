"""Writing a test set from documents. The writer and the checker are scripted, and their questions model-written."""

import json
import re
from pathlib import Path

import pytest

import bench_core
from bench_core.errors import InputError
from bench_core.questions.reviewing import accept_question, reject_question, save_questions
from bench_core.questions.screening import Originals, fault_of, supporting_facts
from bench_core.questions.sets import Question
from bench_core.questions.storage import load_set, set_names
from bench_core.questions.wording import read_question
from bench_core.schema import Chunk, Response
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs, recent_jobs, request_cancel
from bench_core.tasks import load_dataset, read_dataset
from tests.documents.files import write_handbook
from tests.support import results_of, write_config

# By a phrase of the passage: a question, its answer, and the phrases that a reader needs to give that answer.
ONE = {
    "paid leave": ("How long does parental leave last?", "16 weeks", ["Parental leave"]),
    "car park": ("When does the car park close on weekdays?", "9 pm", ["car park"]),
    "canteen": ("Who is the canteen's head chef?", "Ingrid Falk", ["head chef"]),
    "Flights": ("What are hotel costs capped at?", "140 euros", ["capped"]),
    "Laptops": ("How often are laptops replaced?", "every four years", ["replaced"]),
}
TWO = ("What is issued by the person to whom a lost laptop is reported?", "Parking permits", ["lost laptop", "permits"])


def writer(request):
    asked = request.body["messages"][-1]["content"]
    if "from the text alone" in asked:
        text, _, question = asked.rpartition("Question: ")
        known = [
            answer for own, answer, needs in (*ONE.values(), TWO) if own == question and all(n in text for n in needs)
        ]
        return known[0] if known else "Not stated."
    subject = next(phrase for phrase in ONE if phrase in asked)
    if "does not answer" in asked:
        return f"Question: Which insurer covers the {subject}?"
    question, answer, _ = TWO if "each of the two" in asked else ONE[subject]
    return f"Question: {question}\nAnswer: {answer}"


@pytest.fixture
def generate(capbench, provider):
    write_handbook()

    def call(*options, reply=writer, output="questions.jsonl", **settings):
        server = call.server = provider(reply)
        config = write_config("c.yaml", models=[server.model(price={"input": 1000, "output": 0})], **settings)
        return capbench("datasets", "generate", "docs", "--config", config, "--output", output, *options)

    return call


@pytest.mark.parametrize("output", ["q.jsonl", "q.csv", "q.xlsx"])
def test_the_file_holds_every_kind_with_its_facts_and_its_mark(generate, output):
    done = generate("--size", 6, "--two-passages", 0.17, "--unanswerable", 0.17, output=output)
    assert done.code == 0, done.out + done.err
    tasks = read_dataset(Path(output)).tasks
    stored = load_set(Store(), "docs-questions").tasks(with_unreviewed=True)
    assert [task.content_key() for task in tasks] == [task.content_key() for task in stored]
    assert {(task.capability, task.metadata["origin"], len(task.context)) for task in tasks} == {
        ("rag", "model-written", 0)
    }
    by_kind = {task.metadata["kind"]: task.settings for task in tasks}
    assert by_kind["unanswerable"].answerable is False and len(by_kind["one_passage"].supporting_facts) == 1
    assert set(by_kind["two_passages"].supporting_facts) == {
        "A lost laptop must be reported to Omar Haddad.",
        "Parking permits are issued by Omar Haddad.",
    }
    assert len({task.category for task in tasks if task.metadata["kind"] == "one_passage"}) == 4


def test_reviewed_questions_are_run_and_stay_marked(generate, capbench, provider):
    generate("--size", 4, "--two-passages", 0, "--unanswerable", 0)
    store, name = Store(), "docs-questions"
    first, second, third, _ = load_set(store, name).kept
    with pytest.raises(InputError, match="No question has been accepted"):
        save_questions(store, name, with_unreviewed=False)
    accept_question(store, name, first.task_id, first.text, first.answer)
    accept_question(store, name, second.task_id, f"Tell me: {second.text}", second.answer)
    reject_question(store, name, third.task_id)
    saved = save_questions(store, name, with_unreviewed=False)
    reviews = {
        task.task_id: task.metadata["review_status"] for task in load_dataset(saved, workspace=store.workspace).tasks
    }
    assert reviews == {first.task_id: "accepted", second.task_id: "edited"}

    models = [{"name": name, "provider": "mock", "corpus": "docs"} for name in "ab"]
    config = write_config("run.yaml", run_id="r", dataset=save_questions(store, name, True), models=models)
    ran = capbench("run", config)
    note = "Model-written tasks: 3, 1 of them unreviewed."
    assert note in ran.out and note in capbench("compare", "r:a", "r:b").out and "note:" not in ran.err
    assert note in json.dumps(bench_core.scorecard("r"))
    assert {(row["metadata"]["origin"], "cause:generation" in row["flags"]) for row in results_of("r")} == {
        ("model-written", True)
    }

    leaking = write_config("leak.yaml", dataset=name, models=models, prompts=[{"user": "{{ written_from }}"}])
    assert "unknown variable 'written_from'" in capbench("run", leaking).err

    generate("--size", 1)
    assert set_names(store) == ["docs-questions-2", name] and load_set(store, name).kept[0].review == "accepted"


def test_an_answer_that_is_in_the_passage_but_is_not_the_answer_is_dropped(generate):
    def careless(request):
        return writer(request).replace("Answer: 16 weeks", "Answer: 25 days")

    done = generate("--size", 5, "--two-passages", 0, "--unanswerable", 0, "--json", reply=careless)
    assert done.code == 3 and "4 of 5" in done.err and len(read_dataset(Path("questions.jsonl")).tasks) == 4
    assert done.json()["dropped"].keys() == {
        "the checker read another answer in its passage",
        "it is a near copy of another",
    }


def test_a_question_that_another_document_answers_is_not_kept_as_unanswerable(generate):
    def unaware(request):
        return re.sub(r"Which insurer.*", "Who is the canteen's head chef at the car park?", writer(request))

    def reads_on(request):
        is_checking = "from the text alone" in request.prompt
        return (
            "Ingrid Falk"
            if is_checking and "Ingrid" in request.prompt and "park?" in request.prompt
            else unaware(request)
        )

    found = generate("--size", 2, "--two-passages", 0, "--unanswerable", 1, "--json", reply=reads_on).json()
    assert found["kinds"] == {"one_passage": 2}
    assert found["dropped"]["it was meant to have no answer, but the checker gave one"] >= 2


def test_the_judge_checks_what_the_model_wrote(generate, provider):
    judge = provider(writer)
    assert generate("--size", 2, judge_model=judge.model("j")).code == 0
    assert all("text alone" in request.prompt for request in judge.requests) and judge.requests
    assert not any("text alone" in request.prompt for request in generate.server.requests)


def test_the_cap_is_kept_and_so_is_what_was_paid_for(generate):
    done = generate("--size", 4, "--two-passages", 0, "--unanswerable", 0, "--max-cost", 0.055, "--json", concurrency=1)
    assert done.code == 3 and "spending cap" in done.err
    assert (done.json()["kept"], len(generate.server.requests)) == (2, 5) and done.json()["spent"] <= 0.055


def test_a_cancelled_job_keeps_its_questions(generate):
    def cancelling(request):
        if len(generate.server.requests) == 5:
            request_cancel(Store(), active_jobs(Store())[0].id)
        return writer(request) if len(generate.server.requests) < 5 else (503, "busy")

    assert generate("--size", 4, "--two-passages", 0, "--unanswerable", 0, reply=cancelling, concurrency=1).code == 3
    assert recent_jobs(Store())[0].status == "cancelled" and len(load_set(Store(), "docs-questions").kept) == 2


@pytest.mark.parametrize(
    ("options", "output", "message"),
    [
        ([], "mine.csv", "did not write"),
        ([], "q.pdf", "end the file's name"),
        (["--size", 0], "q.jsonl", "size"),
        (["--two-passages", 0.7, "--unanswerable", 0.7], "q.jsonl", "add up"),
        (["--model", "absent"], "q.jsonl", "no model 'absent'"),
    ],
)
def test_a_bad_order_is_refused_before_any_call(generate, options, output, message):
    Path("mine.csv").write_text("question,answer\n")
    done = generate(*options, output=output)
    assert done.code == 2 and message in done.err and not generate.server.requests


def test_a_bad_key_leaves_no_set_and_no_file(generate):
    done = generate(reply=lambda request: (401, "bad key"))
    assert done.code == 2 and "cannot be used" in done.err
    assert not set_names(Store()) and not Path("questions.jsonl").exists()


PASSAGE = Chunk(document_id="d#1", content="The Kestrel oven costs 400 euros. It has a warranty of 24 months.")


def question(text, answer):
    return Question(kind="one_passage", passages=[PASSAGE], text=text, answer=answer)


@pytest.mark.parametrize(
    ("text", "answer", "fault"),
    [
        ("How long is the Kestrel oven's warranty?", "twenty-four months", None),
        ("How long is the Kestrel oven's warranty?", "36 months", "does not bear out"),
        ("Who built the Skerry Point lighthouse?", "Anna Brandt", "not about its passage"),
        ("What does the lighthouse's oven cost?", "400 euros", "not about its passage"),
        ("What does the oven in the passage cost?", "400 euros", "no sense without"),
        ("Does the Kestrel oven have a warranty?", "Yes", "a yes or a no"),
        ("Which oven is the Kestrel oven?", "The Kestrel oven", "gives its answer away"),
        ("What does the Kestrel oven cost?", "", "not in the form"),
    ],
)
def test_the_checks_that_need_no_model(text, answer, fault):
    found = fault_of(question(text, answer))
    assert found is None if fault is None else fault in found


def test_the_supporting_fact_is_the_sentence_with_the_answer():
    assert supporting_facts(question("How long is the Kestrel oven covered?", "24 months")) == [
        "It has a warranty of 24 months."
    ]


def test_alike_questions_with_other_answers_are_no_copies():
    originals = Originals()
    originals.add(question("What is the list price of the large Kestrel oven?", "400 euros"))
    assert originals.has_near_copy(question("The large Kestrel oven has what price?", "400"))
    assert not originals.has_near_copy(question("What is the list price of the small Kestrel oven?", "300 euros"))


@pytest.mark.parametrize(
    "reply",
    [
        "Question: Who cooks?\nAnswer: Ingrid",
        "Sure! Here it is.\n\n**Question:** Who cooks?\n\n**Answer:**\n“Ingrid”\n\nQuestion: Who eats?\nAnswer: All",
        "1. Q: Who cooks?\n   A: Ingrid",
        '```json\n{"Question": "Who cooks?", "answer": "Ingrid"}\n```',
        "Who cooks?\nAnswer: Ingrid",
        "Question: Who cooks? Answer: Ingrid",
    ],
)
def test_a_reply_is_read_in_the_forms_that_models_give(reply):
    assert read_question(Response(text=reply)) == ("Who cooks?", "Ingrid")


def test_an_answer_that_was_cut_off_is_not_taken():
    assert read_question(Response(text="Question: Who cooks?\nAnswer: Ing", finish_reason="length"))[1] == ""
