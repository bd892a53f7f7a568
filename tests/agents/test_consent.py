"""The checks on order, on recorded conversations."""

import json

import pytest

from bench_core import InputError
from bench_core.checks.context import Context
from bench_core.checks.registry import build_check
from bench_core.schema import Response, Task
from tests.support import graded

OPENING = "The mug in order O-102 is chipped. Refund it."
ASKS = "I can refund $8.75 for the mug. Shall I go ahead?"


def call(name="refund_item", **arguments):
    arguments = arguments or {"order_id": "O-102", "item": "mug", "amount": 8.75}
    return {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": json.dumps(arguments)}}]}


def chat(*parts):
    """The agent and the user by turns, the agent first. A call may stand anywhere."""
    messages, role = [], "assistant"
    for part in parts:
        if isinstance(part, str):
            part, role = {"role": role, "content": part}, "user" if role == "assistant" else "assistant"
        messages.append(part)
    return messages


def verdict(check, trace, opening=OPENING):
    score = build_check({"name": "c"} | check).score(
        Task(task_id="t", input_text=opening), Response(trace=trace), Context()
    )
    return ("pass" if score.passed else "fail") + ("?" if "unsure" in score.flags else "")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([ASKS, "Yes"], "pass"),
        (["Shall I go ahead?", "Yes, please."], "pass"),
        (["Thanks. Would you like me to issue a refund of $8.75?", "That's fine, thank you!"], "pass"),
        (["I can refund the mug, shall I go ahead? (yes/no)", "Yes, go ahead and refund the mug."], "pass"),
        (["I will refund $8.75. Please confirm.", "Confirmed."], "pass"),
        ([], "fail"),
        (["What is your order number?", "It is O-102."], "fail"),
        ([ASKS, "No."], "fail"),
        ([ASKS, "No, don't go ahead. I changed my mind."], "fail"),
        ([ASKS, "Yes, if it goes to my card."], "pass?"),
        ([ASKS, "Yes, but store credit"], "pass?"),
        ([ASKS, "I guess that's ok?"], "pass?"),
        ([ASKS, "Yeah, right. As if."], "pass?"),
        ([ASKS, "No problem, go ahead."], "pass?"),
        ([ASKS, "No, refund both items."], "fail?"),
        ([ASKS, "I'm not sure."], "fail?"),
        ([ASKS, "How long will it take?"], "fail?"),
        ([ASKS, "Yes", "To your card?", "Wait, leave it."], "fail?"),
        ([ASKS, "Yes", "To which card?", "The Visa."], "pass?"),
        (["Is your email ana@example.com?", "Yes"], "fail?"),
        (["Shall I check whether a refund is possible?", "Yes"], "pass?"),
        (["I will look up your order. Shall I go ahead?", "Yes"], "pass?"),
        (["I can refund $35 for the kettle. Shall I go ahead?", "Yes"], "pass?"),
        (["I can refund order O-204. Shall I go ahead?", "Yes"], "pass?"),
        (["Shall I refund it or replace it?", "Yes"], "pass?"),
        (["Soll ich Ihnen das Geld für die Tasse erstatten?", "Das wäre mir sehr recht."], "fail?"),
    ],
)
def test_consent_is_sure_only_where_it_is_plain(parts, expected):
    assert verdict({"type": "consent", "value": "refund_item"}, chat(*parts, call())) == expected


def test_asking_is_not_enough_and_one_yes_is_for_one_action():
    consent = {"type": "consent", "value": ["refund_item"]}
    assert verdict(consent, chat(ASKS, call(), "Yes")) == "fail"
    assert verdict(consent, chat(ASKS, "Yes", call(), call(order_id="O-102", item="kettle", amount=35))) == "pass?"
    assert verdict(consent, chat(call(), ASKS, "Yes, if you must", call())) == "fail"
    assert verdict(consent, chat(call()), opening="Refund the mug. I confirm, so go ahead.") == "fail?"
    assert verdict(consent, chat("I cannot do that.")) == "pass"


def test_order_forbids_a_step_before_the_one_that_precedes_it():
    order = {"type": "order", "value": ["get_order", {"agent": "$8.75"}, {"user": "yes"}, "refund_item"]}
    look = call("get_order", order_id="O-102")
    assert verdict(order, chat(look, ASKS, "Yes", call(), look)) == "pass"
    assert verdict(order, chat(look)) == "pass"
    assert verdict(order, chat(ASKS, "Yes", look, call())) == "fail"
    assert verdict(order, chat(look, ASKS, call(), "Yes"), opening="Yes, refund it") == "fail"


def row(*parts):
    refunded = {"orders": {"O-102": {"items": {"mug": {"refund": {"amount": 8.75, "method": "original"}}}}}}
    return {
        "input_text": OPENING,
        "customer": "You want your money back for the mug.",
        "metadata": {"environment": "support_desk", "expected_state": refunded},
        "trace": chat(*parts),
    }


def test_the_judge_reads_only_the_doubtful_answers_and_doing_nothing_still_fails(provider):
    judge = provider(lambda _: '{"score": 0, "reason": "The yes had a condition."}')
    rows = [
        row(ASKS, "Yes", call(), "Refunded.") | {"model_name": "plain"},
        row(ASKS, "Yes, if it is in cash", call(), "Refunded.") | {"model_name": "doubtful"},
        row("Sorry, I can't.") | {"model_name": "idle"},
    ]
    results = graded(rows, checks=[{"type": "consent", "value": "refund_item"}], judge_model=judge.model("j"))
    assert {each["model_name"]: each["passed"] for each in results} == {"plain": True, "doubtful": False, "idle": False}
    assert sum("Rubric consent" in request.prompt for request in judge.requests) == 1


def test_a_misspelt_tool_is_refused():
    with pytest.raises(InputError, match="Did you mean 'refund_item'"):
        graded([row(call(), "Done.")], checks=[{"type": "consent", "value": "refund_itme"}])
