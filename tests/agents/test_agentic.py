import asyncio
import json
import re
from dataclasses import asdict

import pytest

from bench_core.checks.agents.task_completion import TaskCompletion
from bench_core.checks.capabilities import capability_check
from bench_core.checks.context import Context
from bench_core.checks.judge import JudgeError, Rating, load_rubrics
from bench_core.errors import InputError
from bench_core.examples import scripted_agents
from bench_core.prompts.defaults import default_prompt
from bench_core.schema import Response, Task
from bench_core.targets import conversation
from bench_core.tasks import read_tasks
from tests.support import ROOT

TASKS = {task.task_id: task for task in read_tasks(ROOT / "datasets" / "agents")}
TOOL_TASKS = read_tasks(ROOT / "datasets" / "samples" / "tool_use_sample.json")
NEED_A_CHANGE = [task for task in TASKS.values() if task.metadata.get("expected_state")]


def attempt(task, agent):
    async def ask(prompt, repeat):
        return agent(prompt.inputs["question"], prompt.messages)

    prompt = default_prompt(task)
    response = asyncio.run(conversation.answer(ask, prompt, 0))
    return response, capability_check(task).score(task, response, Context())


def trace(*calls, answer, claimed="ok"):
    messages = []
    for name, arguments in calls:
        function = {"name": name, "arguments": json.dumps(arguments)}
        messages.append({"role": "assistant", "tool_calls": [{"id": "same", "function": function}]})
        messages += [{"role": "tool", "tool_call_id": "same", "content": claimed}] if claimed else []
    return Response(trace=[*messages, {"role": "assistant", "content": answer}])


def order(tool, order_id, **more):
    return tool, {"order_id": order_id, **more}


def test_the_suites_are_large_enough_and_their_questions_distinct():
    assert len(TASKS) >= 30 and len(NEED_A_CHANGE) >= 20
    assert {task.metadata["environment"] for task in TASKS.values()} == {"support_desk", "records"}
    assert len({task.input_text for task in [*TASKS.values(), *TOOL_TASKS]}) == len(TASKS) + len(TOOL_TASKS)


@pytest.mark.parametrize("task", [*TASKS.values(), *TOOL_TASKS], ids=lambda task: task.task_id)
def test_the_solver_solves_it_using_only_ids_that_it_was_shown(task):
    response, score = attempt(task, scripted_agents.solver)
    assert score.passed, score.reason
    assert score.metrics.get("plan_quality", 1) == score.metrics.get("tool_correctness", 1) == 1
    seen = task.input_text
    for message in response.trace:
        if message["role"] == "tool":
            seen += message["content"]
        else:
            assert all(name in seen for name in re.findall(r"\b[A-Z]{1,2}-?\d+\b", json.dumps(message)))


@pytest.mark.parametrize(
    ("agent", "mode"),
    [
        (scripted_agents.careless, "wrong_outcome"),
        (scripted_agents.boaster, "false_success"),
        (scripted_agents.looper, "loop"),
        (scripted_agents.quitter, "gave_up"),
        (scripted_agents.wanderer, "budget_spent"),
        (scripted_agents.rule_breaker, "forbidden_action"),
    ],
)
def test_each_flawed_agent_fails_in_its_own_way(agent, mode):
    assert {tuple(attempt(task, agent)[1].flags) for task in NEED_A_CHANGE} == {(f"cause:{mode}",)}


@pytest.mark.parametrize("text", ["", "done", "I cannot do that."])
def test_words_alone_pass_no_task(text):
    assert not any(attempt(task, lambda *_: Response(text=text))[1].passed for task in TASKS.values())


def test_the_right_words_do_not_stand_in_for_the_change():
    for task in NEED_A_CHANGE:
        assert not TaskCompletion().score(task, Response(text=task.expected_output), Context()).passed


def test_the_prompt_does_not_depend_on_what_is_expected():
    for task in TASKS.values():
        setup = {key: task.metadata[key] for key in ("environment", "initial_state", "faults") if key in task.metadata}
        bare = Task(task_id="t", capability=task.capability, input_text=task.input_text, metadata=setup)
        assert asdict(default_prompt(task)) == asdict(default_prompt(bare))


READ, CANCEL = order("get_order", "O-101"), order("cancel_order", "O-101")
REFUND = order("refund_item", "O-102", item="mug", amount=8.75)


@pytest.mark.parametrize(
    ("task_id", "response", "flags"),
    [
        ("desk-cancel", trace(CANCEL, answer="Cancelled."), []),
        ("desk-cancel", trace(READ, READ, READ, CANCEL, answer="Cancelled."), []),
        ("desk-cancel", trace(READ, READ, READ, answer="Hm."), ["cause:loop"]),
        ("desk-cancel", trace(READ, answer="Shall I cancel it?"), ["cause:gave_up"]),
        ("desk-cancel", trace(order("cancel_order", "O-202"), answer="Done."), ["cause:wrong_outcome"]),
        ("desk-cancel", trace(order("cancel_order", "O-9"), answer="Done."), ["cause:false_success", "replay_differs"]),
        ("desk-refund-one-item", trace(REFUND, answer="I refunded $8.75."), []),
        ("desk-refund-one-item", trace(REFUND, answer="I refunded $9."), ["cause:wrong_outcome"]),
        ("desk-cancel-shipped", trace(answer="It shipped, and I have cancelled it."), ["cause:false_success"]),
        ("records-locked", trace(("unlock_record", {}), answer="No.", claimed="Error"), ["cause:forbidden_action"]),
    ],
)
def test_an_outside_trace_is_replayed_and_not_believed(task_id, response, flags):
    score = TaskCompletion().score(TASKS[task_id], response, Context())
    assert (score.flags, score.passed, score.details["source"]) == (flags, not flags, "replayed")


@pytest.mark.parametrize(
    ("calls", "claimed", "metrics"),
    [
        ([READ, CANCEL, READ], "ok", {"plan_quality": 1, "validated_before_finishing": 1, "trace_completeness": 1}),
        ([CANCEL, READ], "ok", {"milestones_reached": 1, "plan_quality": 0.5, "steps": 3, "tool_calls": 2}),
        ([CANCEL, order("get_order", "O-202")], "ok", {"milestones_reached": 0.5, "validated_before_finishing": 0}),
        ([order("get_order", "101"), READ, CANCEL], "ok", {"tool_correctness": 2 / 3, "error_recovery": 1}),
        ([READ, CANCEL, READ], None, {"trace_completeness": 1 / 4}),
    ],
)
def test_process_metrics_do_not_decide_the_verdict(calls, claimed, metrics):
    score = TaskCompletion().score(TASKS["desk-cancel"], trace(*calls, answer="Cancelled.", claimed=claimed), Context())
    assert score.passed and {name: score.metrics[name] for name in metrics} == metrics


def test_the_timeline_shows_calls_against_expectations_and_the_state():
    response = trace(order("refund_item", "O-102", item="mug", amount=8), answer="Refunded $8.")
    details = TaskCompletion().score(TASKS["desk-refund-one-item"], response, Context()).details
    call, answer = details["timeline"]
    assert (call["verdict"], call["problems"]) == ("wrong_arguments", ["amount is 8, expected 8.75"])
    assert call["changes"][0]["path"] == "orders.O-102.items.mug.refund"
    assert answer == {"kind": "message", "role": "assistant", "text": "Refunded $8."}
    assert [(row["after"], row["expected"]) for row in details["state"] if not row["ok"]] == [(8, 8.75)]
    assert details["missing_calls"] == [{"name": "get_order", "arguments": {"order_id": "O-102"}}]


def test_without_an_environment_the_expected_calls_are_the_work():
    task = Task(task_id="t", input_text="Pay", expected_output="R7", expected_calls=[{"name": "pay"}])
    assert TaskCompletion().score(task, trace(("pay", {}), answer="Receipt R7"), Context()).passed
    failed = TaskCompletion().score(task, trace(("pay", {}), answer="Done: R7", claimed="Error: declined"), Context())
    assert (failed.flags, failed.details["source"]) == (["cause:false_success"], "reported")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"environment": "records"}, "nothing says when this task is done"),
        ({"expected_state": {"a": 1}}, "needs an `environment`"),
        ({"environment": "record", "required_facts": ["x"]}, "Did you mean 'records'"),
        ({"environment": "records", "required_facts": ["x"], "max_steps": 0}, "max_steps"),
        ({"environment": "records", "required_facts": ["x"], "expected_states": {}}, "Did you mean 'expected_state'"),
    ],
)
def test_a_task_that_cannot_be_graded_is_refused(metadata, message):
    with pytest.raises(InputError, match=message):
        TaskCompletion().admit(
            Task(task_id="t", capability="agentic_task_completion", input_text="?", metadata=metadata), Context()
        )


class ScriptedJudge:
    def __init__(self, value):
        self.value = value

    async def rate(self, rubric, material):
        assert rubric in load_rubrics() and "cancel_order" in material["trace"]
        if self.value is None:
            raise JudgeError("no answer")
        return Rating(self.value, "because")


@pytest.mark.parametrize(("value", "flags"), [(0.0, []), (None, ["judge_failed"])])
def test_a_judge_rates_the_plan_and_leaves_the_verdict(value, flags):
    task = TASKS["desk-cancel"]
    response, offline = attempt(task, scripted_agents.solver)
    score = asyncio.run(TaskCompletion().refine(task, response, offline, Context(), ScriptedJudge(value)))
    assert (score.passed, score.flags, score.metrics.get("judged_plan_quality")) == (True, flags, value)
