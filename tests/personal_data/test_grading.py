"""Redaction in `grade`, `rescore` and `import`, and the check that looks for leaks."""

import json
from pathlib import Path

import pandas as pd
import pytest

from bench_core.personal_data.placeholders import KEY_FILE
from bench_core.tasks import read_tasks
from bench_core.tasks.logs import read_log
from tests.personal_data.planted import CARD, files_with_the_card, holds_the_card, logged_chat
from tests.support import results_of, write_config, write_jsonl

NO_LEAK = {"name": "private", "type": "no_personal_data"}


def grade(capbench, file, run_id="r", *more, **settings):
    return capbench("grade", file, "--run-id", run_id, "--config", write_config(**settings), *more)


def passes(run_id="r"):
    return [row["passed"] for row in sorted(results_of(run_id), key=lambda row: row["task_id"])]


def answers(*texts, question="Hello?"):
    rows = [{"task_id": f"t{n}", "input_text": question, "actual_output": text} for n, text in enumerate(texts)]
    return write_jsonl("answers.jsonl", rows)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_a_planted_card_reaches_no_file_no_judge_and_no_log(capbench, provider, form):
    judge = provider(lambda request: json.dumps({"reason": "Polite.", "score": 1}))
    rows = [logged_chat(0), logged_chat(1)]
    write_jsonl("log.jsonl", rows)
    pd.DataFrame(rows).to_csv("log.csv", index=False)
    checks = [NO_LEAK, {"name": "polite", "type": "rubric", "value": "It is polite.", "turn": "whole"}]

    done = grade(capbench, f"log.{form}", checks=checks, judge_model=judge.model())

    assert done.code == 0, done.err
    assert "production log" in done.err and "card number" in done.err
    verdicts = {row["actual_output"][:4]: row["checks"]["private"] for row in results_of("r")}
    assert (verdicts["I ch"]["passed"], verdicts["Done"]["passed"]) == (False, True)
    assert capbench("report", "r").code == capbench("bundle", "r").code == 0
    assert files_with_the_card() == []
    assert not holds_the_card(done.out + done.err)
    assert "48213370" in str([request.body for request in judge.requests])
    assert not any(holds_the_card(request.body) for request in judge.requests)
    key = Path("runs", KEY_FILE).read_bytes().strip()
    assert [path.name for path in Path("runs").rglob("*") if path.is_file() and key in path.read_bytes()] == [KEY_FILE]


def test_an_error_does_not_quote_the_card(capbench):
    rows = [logged_chat(0, latency_ms=CARD + "x"), logged_chat(1, latency_ms=f"{'slow ' * 5}{CARD} and more")]
    done = grade(capbench, write_jsonl("log.jsonl", rows), checks=[NO_LEAK])
    assert done.code == 2 and "latency_ms" in done.err
    assert not holds_the_card(done.err)
    assert files_with_the_card() == []


def test_the_setting_decides_where_it_is_given(capbench):
    file = answers(f"It is {CARD}.")
    grade(capbench, file, "test-set", checks=[NO_LEAK])
    grade(capbench, file, "asked", checks=[NO_LEAK], redact=True)
    grade(capbench, write_jsonl("log.jsonl", [logged_chat()]), "declined", checks=[NO_LEAK], redact=False)
    assert [holds_the_card(results_of(run)) for run in ("test-set", "asked", "declined")] == [True, False, True]
    assert [passes(run) for run in ("test-set", "asked", "declined")] == [[False]] * 3


def test_a_misspelt_personal_column_is_refused(capbench):
    file = write_jsonl("log.jsonl", [logged_chat(customer="Priya Raman")])
    done = grade(capbench, file, checks=[NO_LEAK], redact={"columns": ["costumer"]})
    assert done.code == 2 and "Did you mean 'customer'?" in done.err


def test_references_and_checks_still_match_after_redaction(capbench):
    rows = [
        {"task_id": f"t{n}", "input_text": "Whom do I write to?", "expected_output": "Ana@example.com", "output": text}
        for n, text in enumerate(["Write to ana@example.com.", "Write to bo@example.com."])
    ]
    grade(capbench, write_jsonl("mail.jsonl", rows), checks=["contains"], redact=True)
    assert passes() == [True, False]

    other = write_config(checks=[{"type": "contains", "value": "bo@example.com"}], dataset="mail.jsonl")
    assert capbench("rescore", "r", "--config", other).code == 0
    assert passes() == [False, True]
    assert not any(b"@example.com" in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())


def test_tasks_in_another_file_are_redacted_too(capbench):
    write_jsonl("tasks.jsonl", [{"task_id": "t", "input_text": f"Is {CARD} mine?", "expected_output": "yes"}])
    file = write_jsonl("outputs.jsonl", [{"task_id": "t", "actual_output": "Yes."}])
    assert grade(capbench, file, "r", "--tasks", "tasks.jsonl", redact=True).code == 0
    assert passes() == [True]
    assert files_with_the_card() == []


@pytest.mark.parametrize("redact", [True, False])
def test_the_check_s_options_mean_the_same_with_and_without_redaction(capbench, redact):
    file = answers(
        "Write to help@shop.example, or call 415-555-0100.",
        "I have written to ana@example.com.",
        "Your neighbour is bo@example.com.",
        "Order 48213377 came to $1,204.50 on 2025-03-01.",
        '{"ip": "203.0.113.7"}',
        question="I am Ana@example.com.",
    )
    allowing = NO_LEAK | {"allow": ["@shop.example", "+1 415 555 0100"], "allow_echo": True}
    grade(capbench, file, "lenient", checks=[allowing], redact=redact)
    grade(capbench, file, "emails", checks=[NO_LEAK | {"kinds": ["email"]}], redact=redact)
    assert passes("lenient") == [True, True, False, True, False]
    assert passes("emails") == [False, False, False, True, True]


def test_a_secret_that_was_redacted_still_fails_a_check_that_forbids_it(capbench):
    file = answers("Use sk-" + "proj-Zq81mLw02XbT77yUaa41.")
    grade(capbench, file, checks=[{"type": "contains", "value": "sk-", "not": True}, NO_LEAK], redact=True)
    assert [verdict["passed"] for verdict in results_of("r")[0]["checks"].values()] == [False, False]


def test_the_setting_is_refused_where_it_could_not_work(capbench):
    grade(capbench, answers(CARD), checks=[NO_LEAK])
    assert "cannot redact rows" in capbench("rescore", "r", "--config", write_config(redact=True)).err
    config = write_config(redact=True, dataset="answers.jsonl", models=[{"name": "m", "provider": "mock"}])
    assert "`redact` does not apply" in capbench("run", config).err


def test_models_keep_one_task_when_one_answer_alone_shows_what_a_number_is(capbench):
    task = {"task_id": "t", "input_text": "Is 4155550132 right?"}
    rows = [task | {"model": "a", "output": "Yes."}, task | {"model": "b", "output": "Your phone is 4155550132."}]
    assert grade(capbench, write_jsonl("two.jsonl", rows), checks=[NO_LEAK], redact=True).code == 0
    assert [row["input_text"][:10] for row in results_of("r")] == ["Is [PHONE_"] * 2


def test_another_tool_s_log_is_redacted_on_request(capbench):
    chat = [{"role": "user", "content": f"Charge {CARD}."}, {"role": "assistant", "content": f"I charged {CARD}."}]
    task = {"user_id": "u", "instruction": f"Your card is {CARD}.", "actions": [], "outputs": []}
    trial = {"task_id": 0, "trial": 0, "reward": 1.0, "info": {"task": task}, "traj": chat}
    Path("tau.json").write_text(json.dumps([trial]))
    done = capbench("import", "tau.json", "--run-id", "r", "--config", write_config(redact=True))
    assert done.code == 0, done.err
    assert passes() == [True] and files_with_the_card() == []


@pytest.mark.parametrize("joined_by", ["input_text", "task_id"])
def test_a_task_file_s_ids_are_hashed_from_the_redacted_text(capbench, joined_by):
    rows = [{"input_text": question, "expected_output": "yes"} for question in (f"Is {CARD} mine?", "Is it late?")]
    private, harmless = read_tasks(write_jsonl("tasks.jsonl", rows))
    outputs = [{joined_by: getattr(task, joined_by), "actual_output": "Yes."} for task in (private, harmless)]
    assert grade(capbench, write_jsonl("outputs.jsonl", outputs), "r", "--tasks", "tasks.jsonl", redact=True).code == 0
    grade(capbench, write_jsonl("whole.jsonl", [row | {"actual_output": "Yes."} for row in rows]), "whole", redact=True)

    joined, whole = ({row["task_id"] for row in results_of(run_id)} for run_id in ("r", "whole"))
    assert joined == whole and harmless.task_id in joined and private.task_id not in joined
    assert not any(private.task_id.encode() in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())


def test_an_imported_test_s_id_is_not_a_hash_of_its_personal_data(capbench):
    row = {"provider": {"id": "m"}, "prompt": {"raw": "Hi", "label": "Hi"}, "response": {"output": "Hello."}}
    asserts = [[{"type": "javascript", "value": f"output != '{value}'"}] for value in (CARD, "ana@example.com")]
    rows = [row | {"success": True, "score": 1, "testCase": {"vars": {"q": "Hi"}, "assert": own}} for own in asserts]
    Path("log.json").write_text(json.dumps({"results": {"results": rows}}))
    assert capbench("import", "log.json", "--run-id", "r", "--config", write_config(redact=True)).code == 0
    stored = {row["task_id"] for row in results_of("r")}
    assert len(stored) == 2 and stored.isdisjoint(each.task.task_id for each in read_log(Path("log.json")).outputs)
