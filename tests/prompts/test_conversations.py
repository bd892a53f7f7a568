"""Histories and scripted turns."""

import json
import sqlite3
import threading
from collections import Counter
from pathlib import Path

import pytest

import bench_core
from bench_core import InputError
from bench_core.tasks import read_dataset, read_tasks
from tests.provider import completion
from tests.support import graded, results_of, start_capbench, wait_until, write_config, write_jsonl

TURNS = ["My name is Ann.", "I live in Oslo.", "Where do I live?"]
HISTORY = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
ASKED = {"role": "user", "content": "Where do I live?"}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}


def numbered(request):
    """Reply N to the Nth turn."""
    return f"Reply {sum(message['role'] == 'user' for message in request.body['messages'])}"


def run(server, rows, **settings):
    config = {"run_id": "r", "dataset": write_jsonl("t.jsonl", rows), "models": [server.model()], "concurrency": 1}
    bench_core.run(config | settings)
    return results_of("r")


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [*HISTORY, ASKED]},
        {"input": [*HISTORY, ASKED]},
        {"question": ASKED["content"], "history": HISTORY},
        {"question": ASKED["content"], "Chat History": json.dumps(HISTORY)},
        {"question": ASKED["content"], "metadata": {"history": HISTORY}},
        {"messages": HISTORY, "turns": [ASKED["content"]]},
    ],
)
def test_a_history_is_continued_as_it_is(provider, row):
    server = provider(lambda _: "Oslo")
    [result] = run(server, [row | {"expected": "Oslo"}])
    assert server.requests[0].body["messages"] == [*HISTORY, ASKED]
    assert (result["input_text"], result["passed"]) == (ASKED["content"], True)


def test_each_turn_follows_the_systems_own_replies(provider):
    server = provider(numbered)
    prompt = {"system": "Plan {{ plan }}.", "user": "{{ turn }}. {{ question }}"}
    models = [server.model(price={"input": 1e5, "output": 0})]
    [result] = run(server, [{"turns": TURNS, "expected": "Reply 3", "plan": "pro"}], prompts=[prompt], models=models)
    assert server.requests[-1].prompt.split("\n") == [
        *("Plan pro.", "1. My name is Ann.", "Reply 1", "2. I live in Oslo.", "Reply 2", "3. Where do I live?")
    ]
    assert (result["passed"], result["earlier_replies"]) == (True, ["Reply 1", "Reply 2"])
    assert (result["input_tokens"], result["cost"], bench_core.list_runs()["spent"][0]) == (30, 3, 3)
    for turns in (TURNS, [*TURNS[:2], "Who?"]):
        run(server, [{"turns": turns, "expected": "Ann", "plan": "pro"}], prompts=[prompt], models=models, reuse=True)
    assert len(server.requests) == 6


def test_content_parts_reach_the_model_untouched(provider):
    server, text = provider(lambda _: "cat"), {"type": "text", "text": "What is {{ this }}?"}
    rows = [{"messages": [{"role": "user", "content": [IMAGE, text], "name": "ann"}], "expected": "cat"}]
    run(server, rows)
    run(server, [{"turns": [[IMAGE, text]], "expected": "cat"}], prompts=["One word. {{ question }}"])
    assert server.requests[0].body["messages"] == rows[0]["messages"]
    assert server.requests[1].body["messages"][0]["content"] == [IMAGE, text | {"text": f"One word. {text['text']}"}]


def test_checks_on_the_last_reply_or_on_any_turn(provider):
    def contains(value, turn):
        return {"name": f"{value} in {turn}", "type": "contains", "value": value, "turn": turn, "required": False}

    checks = [contains(*pair) for pair in ((1, 1), (1, 2), (1, "last"), (2, "any"), (4, "any"), (3, "every"))]
    checks += [contains("Reply", "every"), contains(2, "every") | {"not": True}]
    turns = [
        {"user": TURNS[0], "expected": "Reply 1"},
        {"user": TURNS[1], "checks": [{"type": "equals", "value": "No"}]},
    ]
    [result] = run(provider(numbered), [{"turns": [*turns, TURNS[2]], "expected": "Reply 3"}], checks=checks)
    assert {name for name, check in result["checks"].items() if check["passed"]} == {
        *("default", "turn 1", "1 in 1", "2 in any", "Reply in every")
    }
    assert (len(result["checks"]), result["passed"]) == (11, False)
    assert result["checks"]["2 in any"]["reason"].startswith("Turn 2")


def test_the_judge_sees_the_chat_up_to_the_turn_that_it_rates(provider):
    judge = provider(lambda _: '{"score": 1, "reason": "Fine."}')
    check = {"type": "rubric", "value": "It remembers the name.", "turn": 2}
    run(provider(numbered), [{"turns": TURNS}], checks=[check], judge_model=judge.model("j"))
    [seen] = [request.prompt for request in judge.requests]
    assert all(part in seen for part in (*TURNS[:2], "Reply 1", "Reply 2")) and TURNS[2] not in seen


def test_recorded_conversations_pair_with_live_ones(provider):
    run(provider(numbered), [{"turns": TURNS, "expected": "Reply 3"}, {"messages": [*HISTORY, ASKED], "expected": "x"}])
    trace = [{"role": "assistant", "content": f"Reply {n}"} for n in (1, 2, 3)]
    rows = [
        {"turns": TURNS, "expected": "Reply 3", "trace": trace},
        {"messages": [*HISTORY, ASKED], "expected": "x", "actual_output": "x"},
    ]
    checks = [{"type": "contains", "value": "1", "turn": 1, "required": False}]
    assert graded(rows, "recorded", checks=checks)[0]["checks"]["contains"]["passed"]
    assert bench_core.compare("r", "recorded").n == 2


@pytest.mark.parametrize("kind", ["openai_compatible", "http"])
def test_a_killed_run_pays_for_no_finished_turn_again(provider, capbench, kind):
    release = threading.Event()

    def reply(request):
        if numbered(request) == "Reply 3":
            release.wait(60)
        return numbered(request)

    server = provider(reply)
    rows = [{"turns": [f"I am user {n}.", *TURNS[1:]], "expected": "Reply 3"} for n in range(4)]
    config = write_config(run_id="r", dataset=write_jsonl("t.jsonl", rows), models=[server.model(provider=kind)])
    process = start_capbench("run", config)
    wait_until(lambda: len(server.requests) == 12)
    process.kill()
    process.communicate()
    release.set()

    assert capbench("resume", "r").code == 0
    assert Counter(map(numbered, server.requests)) == {"Reply 1": 4, "Reply 2": 4, "Reply 3": 8}
    assert all(row["passed"] and len(row["earlier_replies"]) == 2 for row in results_of("r"))
    assert sqlite3.connect("runs/capbench.db").execute("SELECT count(*) FROM turns").fetchone() == (0,)
    if kind == "http":
        assert list(Counter(request.body["conversation_id"] for request in server.requests).values()) == [4] * 4


def test_a_fault_in_a_turn_is_no_score_and_is_taken_up_there(provider, capbench):
    server = provider(lambda request: (400, {}) if numbered(request) == "Reply 2" else completion("Hel", "length"))
    assert run(server, [{"turns": TURNS, "expected": "Reply 3"}])[0]["status"] == "provider_error"
    server.reply = numbered
    assert capbench("resume", "r").code == 0 and len(server.requests) == 4
    assert results_of("r")[0]["passed"] and "earlier_turn_cut_off" in results_of("r")[0]["flags"]


def test_a_service_that_would_not_see_the_earlier_turns_is_pointed_out(provider, capbench):
    write_jsonl("t.jsonl", [{"turns": TURNS, "expected": "ok"}])
    server = provider(lambda _: "ok")
    for request, warned in (({"q": "{{question}}"}, True), ({"q": "{{question}}", "before": "{{history}}"}, False)):
        config = write_config(dataset="t.jsonl", models=[server.model(provider="http", request=request)])
        assert ("Earlier turns do not reach" in capbench("run", config).err) is warned
    assert (server.requests[-1].body["q"], len(server.requests[-1].body["before"])) == (TURNS[2], 4)


@pytest.mark.parametrize(
    "text",
    [
        "turns,expected\nHi|Where?,Oslo\n",
        'Turns;Expected\n"Hi\nWhere?";Oslo\n',
        "Support chats\n\nTurn 1,Turn 2,Turn 3,answer\nHi,Where?,,Oslo\n",
        "turns,expected\n\"['Hi', 'Where?']\",Oslo\n",
    ],
)
def test_turns_as_a_spreadsheet_holds_them(text):
    Path("t.csv").write_text(text)
    assert [(task.turns, task.input_text, task.expected_output) for task in read_tasks("t.csv")] == [
        (["Hi", "Where?"], "Where?", "Oslo")
    ]


def test_tasks_read_back_as_they_are_printed(capbench):
    rows = [{"turns": [{"user": "Hi", "expected": "Hello"}, [IMAGE]]}, {"messages": [*HISTORY, ASKED]}, {"input": "Q"}]
    Path("again.json").write_text(capbench("datasets", "check", write_jsonl("t.jsonl", rows), "--json").out)
    again = read_dataset("again.json")
    assert again.tasks == read_tasks("t.jsonl") and not any("title" in note for note in again.notes)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"messages": [{"role": "system", "content": "Be brief."}]}, "must end with the user's turn"),
        ({"messages": [{"role": "usr", "content": "Hi"}]}, "Did you mean 'user'"),
        ({"question": "Q", "history": '[{"role": "user", "content": "Hi"'}, "history: expected a JSON list"),
        ({"turns": ["Hi", ""]}, "turn 2 is empty"),
        ({"turns": HISTORY}, "turn 2 is not the user's"),
        ({"turns": [{"user": "Hi", "check": []}]}, "Did you mean 'checks'"),
        ({"turns": ["Hi"] * 101}, "at most 100 turns"),
    ],
)
def test_a_bad_conversation_names_its_row_and_fix(row, message):
    with pytest.raises(InputError, match=f"t.jsonl, row 1: .*{message}"):
        read_tasks(write_jsonl("t.jsonl", [row]))
