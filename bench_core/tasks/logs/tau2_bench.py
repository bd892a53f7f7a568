"""tau2-bench results. As with tau-bench, the reward is the verdict."""

import json
from pathlib import Path
from typing import Any

from bench_core.errors import InputError
from bench_core.schema import Message, RecordedOutput, Response, Task, ToolCall
from bench_core.schema.exchange import Simulation
from bench_core.tasks.logs.common import ImportedLog, as_text, number, secrets_in

TOOL = "tau2-bench"
_NOT_THE_AGENTS_DOING = ("infrastructure_error", "unexpected_error")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and {"info", "tasks"} <= document.keys() and "agent_info" in document["info"]


def read_document(document: dict[str, Any], path: Path) -> ImportedLog:
    info = document["info"]
    model = info["agent_info"].get("llm") or info["agent_info"]["implementation"]
    domain = info["environment_info"]["domain_name"]
    if not document.get("simulations"):
        raise InputError(f"{path.name} holds no simulations. Save the results in tau2-bench's single-file format.")
    tasks = {each["id"]: _task(each, domain) for each in document["tasks"]}
    log = ImportedLog(
        TOOL, f"tau2-{model}-{domain}", [], secrets=set(secrets_in([info["agent_info"], info.get("user_info")]))
    )
    for run in document["simulations"]:
        response = _response(run)
        scores = {} if response.error else {"reward": _reward(run)}
        log.outputs.append(RecordedOutput(tasks[run["task_id"]], model, response, run.get("trial") or 0, None, scores))
    if count := sum(run.get("termination_reason") == "user_error" for run in document["simulations"]):
        log.notes.append(
            f"{count:,} simulation(s) ended by the simulated user's error. As in tau2-bench, they score 0."
        )
    return log


def _reward(run: dict[str, Any]) -> float:
    return 0.0 if run.get("termination_reason") == "user_error" else float(run["reward_info"]["reward"])


def _task(task: dict[str, Any], domain: str) -> Task:
    scenario, criteria = task["user_scenario"]["instructions"], task.get("evaluation_criteria") or {}
    parts = (
        [scenario.get(key) for key in ("reason_for_call", "known_info", "task_instructions")]
        if isinstance(scenario, dict)
        else [scenario]
    )
    actions = [each for each in criteria.get("actions") or [] if each.get("requestor", "assistant") == "assistant"]
    return Task(
        task_id=f"{domain}/{task['id']}",
        capability="agentic_task_completion",
        category=domain,
        input_text="\n\n".join(filter(None, parts)),
        expected_calls=[ToolCall(name=each["name"], arguments=each["arguments"]) for each in actions],
        metadata={"verdict_from": "reward", "required_facts": criteria.get("communicate_info") or []},
    )


def _response(run: dict[str, Any]) -> Response:
    """The simulated user has tools too. Its calls and their results are not the agent's."""
    logged = (each for message in run.get("messages") or [] for each in message.get("tool_messages") or [message])
    trace = [
        _message(each)
        for each in logged
        if each.get("requestor") != "user" and (each["role"] != "user" or each.get("content"))
    ]
    replies = [each["content"] for each in trace if each["role"] == "assistant" and each["content"]]
    ending = run.get("termination_reason")
    customer = Simulation(ended="turns" if ending == "max_steps" else "done", cost=number(run.get("user_cost")))
    return Response(
        customer=None if ending == "user_error" else customer,
        text=replies[-1] if replies else "",
        trace=trace,
        cost=number(run.get("agent_cost")),
        error=f"the simulation ended with {ending}"
        if ending in _NOT_THE_AGENTS_DOING or not (run.get("reward_info") or ending == "user_error")
        else None,
    )


def _message(logged: dict[str, Any]) -> Message:
    message: Message = {"role": logged["role"], "content": as_text(logged.get("content"))}
    if logged["role"] == "tool":
        message["tool_call_id"] = logged.get("id")
    elif logged["role"] == "assistant" and logged.get("tool_calls"):
        message["tool_calls"] = [
            {
                "id": call.get("id"),
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["arguments"])},
            }
            for call in logged["tool_calls"]
        ]
    return message
