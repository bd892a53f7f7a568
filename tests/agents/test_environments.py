import asyncio
from pathlib import Path

import pytest

from bench_core.environments import register_environments, start_session
from bench_core.errors import InputError
from bench_core.schema import Prompt, Response, ToolCall
from bench_core.targets.base import CallError
from bench_core.targets.conversation import answer

BANK = '''
from bench_core import ToolError

STATE = {"accounts": {"a": 10, "b": 0}}

def transfer(state, source: str, target: str, amount: int = 1):
    """Move money."""
    state["accounts"][source] -= amount
    if state["accounts"][source] < 0:
        raise ToolError("not enough money")
    state["accounts"][target] += amount

def helper(text):
    return text
'''
LIGHTS = """
state: {lights: {hall: "off"}}
tools:
  - name: switch_on
    parameters: {type: object, properties: {room: {type: string}}}
    replies:
      - {when: {room: hall}, given: {lights: {hall: "on"}}, error: already on}
      - {when: {room: hall}, result: {lit: "{{room}}"}, set: {lights: {"{{room}}": "on"}}}
"""
CANCEL = ToolCall(name="cancel_order", arguments='{"order_id": "O-101"}')


def register(name, text):
    Path(name).write_text(text)
    return register_environments([name])


def test_plain_functions_become_tools():
    assert register("bank.py", BANK) == ["bank"]
    session = start_session({"environment": "bank"})
    (tool,) = session.environment.tools
    assert (tool.name, tool.description) == ("transfer", "Move money.")
    assert tool.parameters["required"] == ["source", "target"]
    assert tool.parameters["properties"]["amount"] == {"type": "integer", "default": 1}
    step = session.call(ToolCall(name="transfer", arguments={"source": "a", "target": "b"}))
    assert step["changes"] == [
        {"path": "accounts.a", "before": 10, "after": 9},
        {"path": "accounts.b", "before": 0, "after": 1},
    ]
    assert start_session({"environment": "bank"}).state == {"accounts": {"a": 10, "b": 0}}


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("transfer", {"source": "a", "target": "b", "amount": 11}, "refused"),
        ("transfer", {"source": "a", "target": "b", "amount": "1"}, "refused"),
        ("transfer", {"source": "a", "target": "b", "state": {}}, "refused"),
        ("transfer", {"source": "a", "target": "nobody"}, "crashed"),
        ("transfer", "source='a'", "malformed"),
        ("helper", {"text": "x"}, "unknown_tool"),
    ],
)
def test_a_failed_call_changes_nothing(name, arguments, kind):
    register("bank.py", BANK)
    session = start_session({"environment": "bank"})
    assert session.call(ToolCall(name=name, arguments=arguments))["error_kind"] == kind
    assert session.state == {"accounts": {"a": 10, "b": 0}}


def test_an_edit_changes_the_version():
    versions = set()
    for text in (BANK, BANK.replace("< 0", "< 1")):
        register("bank.py", text)
        versions.add(start_session({"environment": "bank"}).environment.version)
    assert len(versions) == 2


def test_canned_tools_answer_by_arguments_and_state():
    register("lights.yaml", LIGHTS)
    session = start_session({"environment": "lights"})
    steps = [session.call(ToolCall(name="switch_on", arguments={"room": room})) for room in ("hall", "hall", "attic")]
    assert [step["error"] or step["result"] for step in steps] == [
        {"lit": "hall"},
        "already on",
        "nothing found for these arguments",
    ]
    assert session.state == {"lights": {"hall": "on"}}


def test_a_task_cannot_name_code():
    Path("unlisted.py").write_text("open('imported', 'w').close()")
    with pytest.raises(InputError, match="list its file or its MCP server under `environments:`"):
        start_session({"environment": "unlisted.py"})
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("empty.py", "def f(x): ...", "has no tools"),
        ("odd.py", "STATE = {'a': {1}}\ndef f(state): ...", "must be JSON values"),
        ("records.py", "def f(state): ...", "already an environment"),
        ("typo.yaml", "tools: [{name: a, replies: [{reslt: 1}]}]", "Did you mean 'result'"),
    ],
)
def test_a_bad_environment_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        register(name, text)


def episode(replies, **setup):
    """Replies in turn, the last for ever. Gives the response and the prompts that were sent."""
    prompts = []

    async def ask(prompt, repeat):
        prompts.append(prompt)
        reply = replies[min(len(prompts), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply

    prompt = Prompt([{"role": "user", "content": "Go"}], environment={"environment": "support_desk", **setup})
    return asyncio.run(answer(ask, prompt, 0)), prompts


def test_an_episode_adds_up_its_turns_and_leaves_unknowns_unknown():
    first = Response(tool_calls=[CANCEL, CANCEL], input_tokens=10, output_tokens=2, cost=0.5, latency_ms=100)
    response, prompts = episode([first, Response(text="Cancelled.", input_tokens=30, output_tokens=1, latency_ms=50)])
    assert (response.text, response.input_tokens, response.output_tokens, response.cost) == ("Cancelled.", 40, 3, None)
    assert response.latency_ms >= 150
    assert [message["role"] for message in response.trace] == ["assistant", "tool", "tool", "assistant"]
    ids = [call["id"] for call in response.trace[0]["tool_calls"]]
    assert [message["tool_call_id"] for message in response.trace[1:3]] == ids and len(set(ids)) == 2
    assert response.trace[2]["content"] == "Error: order O-101 is cancelled, not pending"
    assert response.episode["initial_state"]["orders"]["O-101"]["status"] == "pending"
    assert response.episode["final_state"]["orders"]["O-101"]["status"] == "cancelled"
    assert [prompt.environment for prompt in prompts] == [None, None]


@pytest.mark.parametrize(
    ("reply", "setup", "ended", "turns"),
    [
        ({}, {"max_steps": 3}, "steps", 3),
        ({"latency_ms": 4000}, {"max_seconds": 7}, "time", 2),
        ({"cost": 0.3}, {"max_cost": 1}, "cost", 4),
        ({"finish_reason": "length"}, {}, "token_limit", 1),
        ({"tool_calls": [CANCEL] * 500}, {}, "steps", 1),
    ],
)
def test_each_budget_ends_the_loop(reply, setup, ended, turns):
    response, prompts = episode([Response(**{"tool_calls": [CANCEL]} | reply)], **setup)
    assert (response.episode["ended"], len(prompts)) == (ended, turns)
    assert len(response.episode["steps"]) <= 200


def test_malformed_arguments_are_recorded_but_not_sent_back():
    broken = Response(tool_calls=[ToolCall(name="get_order", arguments='{"order')])
    response, prompts = episode([broken, Response(text="Oh.")])
    assert response.trace[0]["tool_calls"][0]["function"]["arguments"] == '{"order'
    assert prompts[1].messages[1]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_a_providers_fault_gives_no_episode():
    with pytest.raises(CallError, match="overloaded"):
        episode([Response(tool_calls=[CANCEL]), CallError("overloaded", "retry")])


def test_an_outside_agent_keeps_its_trace_but_cannot_supply_the_state():
    trace = [{"role": "assistant", "content": "Done."}]
    response, prompts = episode([Response(text="Done.", trace=trace, episode={"final_state": {}})])
    assert (response.trace, response.episode, len(prompts)) == (trace, None, 1)
