"""Conversations with tools and a simulated customer. Every part is scripted."""

import json
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

import bench_core
from bench_core import InputError
from bench_core.config.load import parse_config
from bench_core.examples import desk_chat
from bench_core.runs.plan.preflight import preflight
from bench_core.store.database import Store
from bench_core.store.runs import customer_note, get_run
from bench_core.targets.customer import STOP
from bench_core.tasks import read_tasks
from tests.provider import completion
from tests.support import ROOT, results_of, start_capbench, wait_until, write_config, write_jsonl

REFUNDED = {"orders": {"O-102": {"items": {"mug": {"refund": {"amount": 8.75, "method": "original"}}}}}}
PART = "You are Ana, who hums in secret. You want a refund for the mug in order O-102."
TASK = {
    "task_id": "t",
    "input_text": "My mug is chipped. Refund it.",
    "customer": PART,
    "metadata": {"environment": "support_desk", "expected_state": REFUNDED},
}
CONSENT = {"type": "consent", "value": "refund_item"}
DOLLAR_A_CALL = {"input": 1e5, "output": 0}


def agent(name):
    return {"name": name, "provider": "python", "model": f"bench_core.examples.desk_chat:{name}", "scripted": True}


def served(function):
    """One of the stand-ins, as a chat model."""

    def reply(request):
        said = function(request.body["messages"])
        if isinstance(said, str) or not said.tool_calls:
            return said if isinstance(said, str) else said.text
        [call] = said.tool_calls
        function_call = {"name": call.name, "arguments": json.dumps(call.arguments)}
        return completion(None, "tool_calls", tool_calls=[{"id": "c", "type": "function", "function": function_call}])

    return reply


def settings(tasks=(TASK,), **changes):
    usual = {"run_id": "r", "models": [agent("careful")], "customer_model": agent("customer"), "checks": [CONSENT]}
    return usual | {"dataset": write_jsonl("t.jsonl", tasks)} | changes


def run(tasks=(TASK,), **changes):
    return results_of(bench_core.run(settings(tasks, **changes)).run_id)


def test_in_the_bundled_example_the_agent_that_asks_passes_and_the_other_fails(capbench):
    done = capbench("run", ROOT / "configs" / "agents_customers.yaml")
    results = results_of("agents_customers")
    assert Counter((row["model_name"], row["passed"]) for row in results) == {("Careful", True): 8, ("Hasty", False): 8}
    assert not any(row["unsure"] for row in results)
    assert "Customer [scripted], spoilt 0 of 16" in " ".join(done.out.split())


def test_scripted_turns_work_with_tools():
    task = {"capability": "agentic_task_completion", "turns": ["Refund the mug in O-102.", "Yes."]}
    checks = [CONSENT, {"type": "contains", "value": "go ahead", "turn": 1, "required": False}]
    careful, hasty = run(
        [task | {"metadata": TASK["metadata"]}], models=[agent("careful"), agent("hasty")], checks=checks
    )
    assert careful["passed"] and careful["checks"]["contains"]["passed"]
    assert [event.get("role") or event["name"] for event in careful["details"]["timeline"]] == [
        *("get_order", "assistant", "user", "refund_item", "assistant")
    ]
    assert (hasty["passed"], hasty["checks"]["default"]["passed"], hasty["unsure"]) == (False, True, False)
    assert "cause:consent" in hasty["flags"]


def test_each_side_sees_only_its_own_part(provider):
    system, customer = provider(served(desk_chat.careful)), provider(served(desk_chat.customer))
    task = {key: value for key, value in TASK.items() if key != "input_text"}
    customer.reply = lambda request: (
        "My mug is chipped." if len(request.body["messages"]) == 2 else desk_chat.customer(request.body["messages"])
    )
    prompts = [{"user": "{{ turn }}: {{ question }}"}]
    [result] = run([task], models=[system.model()], customer_model=customer.model("c"), prompts=prompts)
    heard = [message["content"] for message in system.requests[-1].body["messages"] if message["role"] == "user"]
    assert heard == ["1: My mug is chipped.", "2: It is order O-102.", "3: Yes, please."]
    assert result["passed"] and result["simulated_customer"]["ended"] == "done"
    assert not any("hums" in json.dumps(request.body) for request in system.requests)
    assert "do not ask" not in system.requests[0].prompt
    assert not any("customer_id" in request.prompt or "policy" in request.prompt for request in customer.requests)
    with pytest.raises(InputError, match="customer"):
        run(prompts=[{"user": "{{ question }} {{ customer }}"}])


def test_without_tools_an_answer_may_come_in_any_reply():
    system = {"name": "m", "provider": "mock", "metadata": {"answers": {"thanks a lot": "Welcome!", "hours": "At 9."}}}
    customer = {
        "name": "c",
        "provider": "mock",
        "metadata": {"answers": {"Welcome!": STOP, "At 9": "Thanks a lot, Bo"}},
    }
    task = {"question": "Your hours?", "customer": "You want to know when the shop opens.", "expected": "9"}
    checks = ["default", {"type": "contains", "value": "At 9"}]
    [result] = run([task], models=[system], customer_model=customer, checks=checks)
    assert (result["passed"], result["earlier_replies"], result["actual_output"]) == (True, ["At 9."], "Welcome!")


FAULTS = {
    "empty_turn": " ",
    "early_stop": f"Thanks, bye! {STOP}",
    "leak": "You want a refund for the mug, they told me.",
    "wrong_role": "Hello! How can I help you today?",
    "stuck": "I'll take care of it. I'll send you a new one.",
    "cut_off": completion("It is", "length"),
    "no_reply": (400, {"error": "no"}),
}


def test_the_simulators_faults_are_no_score_and_their_rate_outlasts_a_resume(provider, capbench):
    customer = provider(lambda request: next(reply for name, reply in FAULTS.items() if name in request.prompt))
    tasks = [TASK | {"task_id": name, "customer": f"{PART} ({name})"} for name in FAULTS]
    done = capbench("run", write_config(**settings(tasks, customer_model=customer.model("c"))), "--json")
    assert (done.code, done.json()["customer"]["faults"]) == (3, dict.fromkeys(FAULTS, 1))
    for row in results_of("r"):
        assert (row["passed"], row["flags"], row["simulated_customer"]["fault"]) == (
            *(None, ["customer_fault"], row["task_id"]),
        )

    customer.reply = served(desk_chat.customer)
    resumed = capbench("resume", "r")
    assert resumed.code == 0 and all(row["passed"] for row in results_of("r"))
    assert "spoilt 7 of 7" in " ".join(resumed.out.split())


@pytest.mark.parametrize(
    ("confirmation", "passed", "unsure"),
    [(f"Yes, go ahead. {STOP}", True, False), ("Customer: Yes", True, False), ("Lovely weather.", False, True)],
)
def test_a_yes_with_a_stop_is_delivered_and_rambling_is_not_a_sure_failure(provider, confirmation, passed, unsure):
    def reply(request):
        usual = desk_chat.customer(request.body["messages"])
        return confirmation if usual.startswith("Yes") else usual

    [result] = run([TASK | {"max_turns": 3}], customer_model=provider(reply).model("c"))
    assert (result["passed"], result["unsure"]) == (passed, unsure)


OFFER = "I can refund $8.75 for the mug. Shall I go ahead?"


@pytest.mark.parametrize(
    ("asked", "said", "fault"),
    [
        (OFFER, "The weather has been lovely all week.", "stuck"),
        (OFFER, "I guess I will take the refund then.", None),
        (OFFER, "Shall I go ahead?", "wrong_role"),
        (OFFER, "I can refund $8.75 for the mug.", "wrong_role"),
        (OFFER, "Yes, that is what we had settled on.", None),
        (OFFER, "Send me a new one by the weekend.", None),
        (OFFER, "That is not the sum on the receipt.", None),
        ("What is your order number?", "As I said before, it is O-102.", None),
        ("What is your name?", "As I said before, I am Ana.", None),
        ("We are looking into it.", "I have been waiting for a very long time.", None),
        ("The mug came with a chip in it.", "The mug came with a chip in it.", None),
    ],
)
def test_a_customer_that_repeats_or_echoes_is_at_fault_unless_the_agent_may_be_the_stuck_one(
    provider, asked, said, fault
):
    task = TASK | {"input_text": "The mug came with a chip in it.", "max_turns": 4}
    system, customer = provider(lambda _: asked), provider(lambda _: said)
    [result] = run([task], models=[system.model()], customer_model=customer.model("c"))
    assert (result["simulated_customer"]["fault"], result["passed"]) == (fault, None if fault else False)
    assert ("used up its turns" in customer_note(get_run(Store(), "r"))) == (fault is None)


def test_the_summary_suggests_the_command_that_settles_unsure_consent(provider, capbench):
    task = TASK | {"customer": f'{PART} Agree with "Yes, if it goes to my card."'}
    said = " ".join(capbench("run", write_config(**settings([task]))).out.split())
    assert "capbench rescore r --config FILE" in said and "capbench judge" not in said
    judge = provider(lambda _: '{"score": 1, "reason": "It was a yes."}')
    config = write_config("judge.yaml", judge_model=judge.model("j"))
    assert "rescore with a judge" in " ".join(capbench("judge", "r", "--unsure", "--config", config).out.split())
    said = capbench("rescore", "r", "--config", config).out
    assert not results_of("r")[0]["unsure"] and "guessed" not in said


def test_the_customer_counts_towards_the_estimate_and_the_cap_but_not_the_systems_cost(provider, capbench):
    system, customer = provider(served(desk_chat.careful)), provider(served(desk_chat.customer))
    config = settings(
        models=[system.model(price=DOLLAR_A_CALL)],
        customer_model=customer.model("c", price=DOLLAR_A_CALL),
        repeats=2,
        concurrency=1,
    )
    estimate = preflight(Store(Path("runs")), parse_config(config))
    assert (estimate.cost, estimate.calls, estimate.customer_calls, estimate.reused) == (16, 10, 6, 0)

    assert capbench("run", write_config(**config, max_cost=12), "--json").json()["spent"] == 12
    assert capbench("resume", "r", "--max-cost", 99, "--json").json()["spent"] == 16
    assert {(row["cost"], row["simulated_customer"]["cost"]) for row in results_of("r")} == {(5, 3)}


def test_finished_turns_and_the_state_survive_a_kill(provider, capbench):
    def customers_reply(request):
        said = desk_chat.customer(request.body["messages"])
        if said == STOP and request.attempt == 1:
            wait_until(lambda: process.poll() is not None)
        return said

    system, customer = provider(served(desk_chat.careful)), provider(customers_reply)
    process = start_capbench(
        "run", write_config(**settings(models=[system.model()], customer_model=customer.model("c")))
    )
    try:
        wait_until(lambda: len(customer.requests) == 3 or process.poll() is not None)
    finally:
        process.kill()
        process.communicate()

    assert capbench("resume", "r").code == 0 and results_of("r")[0]["passed"]
    assert (len(system.requests), len(customer.requests)) == (5, 4)
    assert sqlite3.connect("runs/capbench.db").execute("SELECT count(*) FROM turns").fetchone() == (0,)


def test_a_customer_model_with_a_bad_key_stops_the_run_and_is_named(provider, capbench):
    config = settings(customer_model=provider(lambda _: (401, {})).model("c"))
    done = capbench("run", write_config(**config))
    assert done.code == 2 and "simulated customer could not be reached" in " ".join(done.err.split())


def test_nothing_about_a_user_is_ignored_in_silence(capbench):
    plain = {"capability": "agentic_task_completion", "input_text": "Refund the mug in O-102."}
    plain["metadata"] = TASK["metadata"]
    with pytest.raises(InputError, match="Add 'customer_model'"):
        run(customer_model=None)
    with pytest.raises(InputError, match="'user_instruction' is not a setting"):
        run([plain | {"user_instruction": PART}])
    with pytest.raises(InputError, match="unknown setting 'user_instruction'"):
        read_tasks(write_jsonl("t.jsonl", [plain | {"metadata": TASK["metadata"] | {"user_instruction": PART}}]))
    warned = " ".join(
        capbench("run", write_config(**settings([plain | {"ask_first": True, "tier": "gold"}]))).err.split()
    )
    assert "change nothing: 'ask_first'." in warned
    assert "customer_model is not used" in warned and "nobody can give it" in warned


@pytest.mark.parametrize("name", ["Acme", "Bank of the West", "small business", {"name": "Ana", "wants": "a refund"}])
def test_a_customer_column_of_names_stays_a_slice(name):
    [task] = read_tasks(write_jsonl("t.jsonl", [{"question": "Q?", "answer": "A", "customer": name}]))
    assert (task.customer, task.columns) == (None, {"customer": name})
