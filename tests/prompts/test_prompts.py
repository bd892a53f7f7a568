"""What a system is sent is what the user wrote."""

import json
import re
from pathlib import Path

import pytest

import bench_core
from bench_core import InputError
from tests.support import results_of, write_config, write_jsonl

TICKETS = "question,answer,Customer Plan,category\nWhere is my card?,cards,pro,a\nWhy this fee?,fees,free,b\n"
TERSE = {"name": "terse", "user": "Route this {{ customer_plan }} ticket: {{ question }}"}


@pytest.fixture
def server(provider):
    Path("tickets.csv").write_text(TICKETS)
    return provider(lambda _: "cards")


def run(server, model=None, **settings):
    """The messages of each request, as (role, content) pairs."""
    config = {"run_id": "r", "dataset": "tickets.csv", "concurrency": 1, "models": [server.model(**model or {})]}
    bench_core.run(config | settings)
    return [[(each["role"], each["content"]) for each in request.body["messages"]] for request in server.requests]


def test_every_model_gets_every_prompt(server):
    prompts = [TERSE, {"name": "role", "system": "You route {{ category }}."}]
    sent = run(server, prompts=prompts, models=[server.model("a"), server.model("b")])
    assert len(sent) == 8 and sent.count([("user", "Route this pro ticket: Where is my card?")]) == 2
    assert sent.count([("system", "You route b."), ("user", "Why this fee?")]) == 2
    systems = {(row["model_name"], row["prompt_name"]) for row in results_of("r")}
    assert systems == {(f"{model}+{prompt}", prompt) for model in "ab" for prompt in ("terse", "role")}
    assert bench_core.compare("r:a+terse", "r:a+role").n == 2
    assert bench_core.prompt_grid("r").cells["n"].tolist() == [2] * 4


def test_a_runs_results_can_be_graded_again_as_the_same_systems(server):
    run(server, prompts=[TERSE, {"name": "plain"}])
    bench_core.grade("runs/r/results.csv", run_id="again")
    columns = ["model_name", "base_model", "prompt_name", "passed"]
    assert bench_core.prompt_grid("again").cells[columns].equals(bench_core.prompt_grid("r").cells[columns])
    assert bench_core.compare("r:m+terse", "again:m+terse").n == 2


def test_one_prompt_leaves_the_name_and_none_adds_no_words(server):
    assert run(server)[0] == [("user", "Where is my card?")]
    run(server, run_id="one", prompts=[TERSE])
    assert [(row["model_name"], row["prompt_name"]) for row in results_of("one") + results_of("r")][1:3] == [
        ("m", "terse"),
        ("m", None),
    ]


def test_a_models_own_messages_are_filled_in_and_sent(server):
    shots = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "other"}]
    model = {"system_prompt": "Plan: {{customer_plan}}", "parameters": {"messages": shots}}
    assert run(server, model, prompts=[{"name": "p", "system": "Route."}])[0] == [
        *[("system", "Plan: pro"), ("system", "Route.")],
        *[("user", "Hi"), ("assistant", "other"), ("user", "Where is my card?")],
    ]


def test_braces_that_name_no_variable_are_sent_as_they_are(server):
    literal = 'Reply as {{"team": {"name": "x"}}}'
    user = "{% raw %}{{ kept }}{% endraw %} {#id} {{ question }}"
    assert run(server, {"system_prompt": literal}, prompts=[{"user": user}])[0] == [
        ("system", literal),
        ("user", "{{ kept }} {#id} Where is my card?"),
    ]


def test_a_rows_text_is_never_a_template(server):
    text = "{{ 7*7 }} {% for x in plan %} ${HOME} {{ expected_output }}"
    write_jsonl("t.jsonl", [{"question": text, "answer": "secret", "plan": text}])
    prompt = {
        "system": "{{ plan }}",
        "user": "{{ question }}",
        "examples": [{"user": "{{ 1 }}", "assistant": "{{ 2 }}"}],
    }
    assert [said for _, said in run(server, dataset="t.jsonl", prompts=[prompt])[0]] == [
        text,
        "{{ 1 }}",
        "{{ 2 }}",
        text,
    ]


def test_context_choices_and_blanks(server, capbench):
    rows = [
        {
            "question": "Q1",
            "answer": "A",
            "choices": ["x", "y"],
            "context": ["One.", "Two."],
            "tags": ["a"],
            "vip": True,
        },
        {"question": "Q2", "answer": "x"},
    ]
    user = "{{ context }}|{{ choices }}|{% for c in context %}{{ c.document_id }}{% endfor %}|{{ tags }}|{{ vip }}"
    sent = run(server, dataset=write_jsonl("t.jsonl", rows), prompts=[{"user": user}])
    assert sent == [[("user", 'One.\n\nTwo.|A. x\nB. y|12|["a"]|true')], [("user", "||||")]]
    config = write_config(dataset="t.jsonl", models=[server.model()], prompts=["{{ question }} {{ vip }}"])
    said = capbench("run", config).err
    assert "context will not be sent" in said and "choices will not be sent" in said and "'vip' is blank in 1" in said


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prompts": [{"user": "{{ customer_pln }}"}]}, "Did you mean 'customer_plan'"),
        ({"prompts": [{"user": "{{ question }} {{ expected_output }}"}]}, "expected is never shown"),
        ({"prompts": [{"user": "{% if 0 %}{{ answer }}{% endif %}"}]}, "expected is never shown"),
        ({"prompts": [{"user": "{{ question"}]}, "line 1"),
        ({"prompts": [{"user": "{{ question.nothing }}"}]}, "cannot be filled in for task"),
        ({"prompts": [{"user": "{{ question.__class__.__mro__ }}"}]}, "unsafe"),
        ({"prompts": [{"user": "terse.txt"}]}, "file://"),
        ({"prompts": ["terse.txt"]}, "no file 'terse.txt'"),
        ({"prompts": [{"usr": "x"}]}, "Did you mean 'user'"),
        ({"prompts": [TERSE, TERSE]}, "two prompts are named"),
        ({"prompts": [{"examples": {"dataset": "tickets.csv", "count": 3}}]}, "there are 2"),
        ({"prompts": [TERSE | {"examples": [{"question": "Q", "answer": "A"}]}]}, "examples of prompt 'terse'"),
        ({"model": {"system_prompt": "{{ plan }}"}}, "system_prompt of 'm'"),
        ({"model": {"parameters": {"messages": "Hi"}}}, "parameters.messages"),
        ({"model": {"provider": "http", "request": {"q": "{{plna}}"}}}, "unknown variable 'plna'"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused_before_any_call(server, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run(server, **settings)
    assert not server.requests and bench_core.list_runs().empty


def test_prompts_from_files_are_kept_with_the_run(server, capbench):
    Path("p").mkdir()
    Path("p/short.txt").write_bytes("\ufeffShort: {{ question }}\r\n".encode())
    Path("p/system.md").write_text("Be kind.\n")
    Path("p/train.csv").write_text("text,intent\nLost it,cards\n")
    Path("p/full.yaml").write_text(
        "system: file://system.md\nexamples: {dataset: train.csv, columns: {intent: expected_output}}"
    )
    config = write_config(
        "p/c.yaml",
        run_id="r",
        dataset="../tickets.csv",
        prompts=["short.txt", "full.yaml"],
        models=[server.model()],
        max_attempts=1,
    )
    server.reply = lambda _: (500, {})
    assert capbench("run", config).code == 3
    for path in Path("p").iterdir():
        path.unlink()
    server.reply, server.requests[:] = lambda _: "cards", []
    assert capbench("resume", "r").code == 0
    assert {"Short: Why this fee?", "Be kind.\nLost it\ncards\nWhy this fee?"} < {
        each.prompt for each in server.requests
    }
    assert {row["model_name"] for row in results_of("r")} == {"m+short", "m+full"}


def test_examples_are_varied_the_same_for_all_and_never_the_task(server):
    rows = [{"question": f"Ticket {n}?", "answer": "abc"[min(n, 2)]} for n in range(12)]
    write_jsonl("train.jsonl", [row | {"question": row["question"].upper()[:-1]} for row in rows] * 2)
    prompt = {"user": "Q: {{ question }}", "examples": {"dataset": "train.jsonl", "count": 3}}
    sent = run(server, dataset=write_jsonl("t.jsonl", rows), prompts=[prompt], robustness="distractor")
    assert len(sent) == 24
    for messages in sent:
        *shots, own = (re.findall(r"\d+", text)[-1] for role, text in messages if role == "user")
        assert [role for role, _ in messages] == ["user", "assistant"] * 3 + ["user"]
        assert own not in shots and len(set(shots)) == 3
    usual = max((messages[:-1] for messages in sent), key=[messages[:-1] for messages in sent].count)
    assert sum(messages[:-1] == usual for messages in sent) == 18
    assert {text for role, text in usual if role == "assistant"} == set("abc")


def test_http_and_python_systems_get_the_variables(server):
    Path("app.py").write_text(
        "def named(question, customer_plan): return f'{customer_plan}: {question}'\n"
        "def alone(category): return category\n"
        "def whole(request): return ' '.join(sorted(request))\n"
    )
    http = {"provider": "http", "api_base": server.url}
    models = [
        http
        | {"name": "template", "request": {"plan": "{{customer_plan}}", "group": "in {{category}}", "q": "{{prompt}}"}},
        http | {"name": "plain"},
        *({"name": name, "provider": "python", "model": f"app.py:{name}"} for name in ("named", "alone", "whole")),
    ]
    bench_core.run({"run_id": "r", "dataset": "tickets.csv", "models": models, "prompts": [TERSE], "concurrency": 1})
    asked = "Route this pro ticket: Where is my card?"
    template, plain = (request.body for request in server.requests[:2])
    assert template == {"plan": "pro", "group": "in a", "q": asked}
    assert (plain["customer_plan"], plain["prompt"], "category" in plain) == ("pro", asked, False)
    said = {row["model_name"]: row["actual_output"] for row in reversed(results_of("r"))}
    assert (said["named"], said["alone"]) == ("pro: Where is my card?", asked) and "customer_plan" in said["whole"]
    assert "cards" not in json.dumps([request.body for request in server.requests])


def test_preflight_shows_the_messages_that_are_then_sent(server, capbench):
    Path("app.py").write_text("def f(question): return 'x'")
    models = [server.model(system_prompt="For {{ customer_plan }}."), {"provider": "python", "model": "app.py:f"}]
    config = write_config(dataset="tickets.csv", models=models, prompts=[TERSE, {"name": "plain"}], checks="label")
    found = capbench("run", config, "--dry-run", "--json").json()
    assert (found["calls"], len(server.requests), len(found["samples"])) == (8, 1, 4)
    assert found["samples"][0]["messages"] == server.requests[0].body["messages"]
    assert found["warnings"] == [w for w in found["warnings"] if "do not reach 'app.py:f'" in w] != []
    assert [(probe["tried"], probe["missed"]) for probe in found["probes"]] == [(2, [])] * 4
    assert "[system]\n    For pro.\n\n    [user]\n    Route this pro" in capbench("run", config, "--dry-run").out
