"""tau-bench trajectories. Their reward compares a database that the file does not hold, so it is the verdict."""

import re
from pathlib import Path
from typing import Any

from bench_core.schema import RecordedOutput, Response, Task, ToolCall
from bench_core.schema.exchange import Simulation
from bench_core.tasks.logs.common import ImportedLog, as_text, number

TOOL = "tau-bench"
_DOMAIN = re.compile(r"[-_](airline|retail)$")

# Its runner ends a file's name with the range of tasks, the simulated user and the time.
_OF_ONE_LAUNCH = re.compile(
    r"_range_\d+--?\d+_user-.*|[-_](?:\d{10,14}|\d{8}[-_T]\d{4,6}|\d{4}-\d\d-\d\d[T_][\d:.-]+)$"
)


def recognises(rows: Any) -> bool:
    return isinstance(rows, list) and isinstance(next(iter(rows), None), dict) and {"reward", "traj"} <= rows[0].keys()


def read_document(rows: list[dict[str, Any]], path: Path) -> ImportedLog:
    """The file names neither the model nor the domain, except in its own name: `gpt-4o-airline.json`."""
    stem = _OF_ONE_LAUNCH.sub("", path.stem) or path.stem
    domain = _DOMAIN.search(stem)
    model, suite = _DOMAIN.sub("", stem), domain[1] if domain else "tau-bench"
    # A trial that crashed holds an error in place of its task.
    described = {row["task_id"]: row["info"]["task"] for row in rows if "task" in row["info"]}
    tasks = {row["task_id"]: _task(row["task_id"], described.get(row["task_id"], {}), suite) for row in rows}
    outputs = [
        RecordedOutput(
            tasks[row["task_id"]], model, _response(row), row.get("trial", 0), None, {"reward": float(row["reward"])}
        )
        for row in rows
    ]
    return ImportedLog(TOOL, f"tau-{stem}", outputs, [f"The model is named '{model}', after the file."])


def _task(task_id: int, described: dict[str, Any], suite: str) -> Task:
    return Task(
        task_id=f"{suite}/{task_id}",
        capability="agentic_task_completion",
        category=suite,
        input_text=described.get("instruction", f"tau-bench task {task_id}"),
        expected_calls=[ToolCall(name=call["name"], arguments=call["kwargs"]) for call in described.get("actions", [])],
        metadata={"verdict_from": "reward", "required_facts": described.get("outputs", [])},
    )


def _response(row: dict[str, Any]) -> Response:
    """`user_cost` is what the simulated customer cost, so the agent's cost stays unknown."""
    messages = row["traj"]
    replies = [as_text(m["content"]) for m in messages if m["role"] == "assistant" and m.get("content")]
    # The reward is worked out when the conversation ends, and its details stay null if the steps run out first.
    ran_out = row["info"].get("reward_info", {}) is None
    return Response(
        customer=Simulation(ended="turns" if ran_out else "done", cost=number(row["info"].get("user_cost"))),
        text=replies[-1] if replies else "",
        sent=[message for message in messages if message["role"] == "system"],
        trace=[message for message in messages if message["role"] != "system"],
        error=row["info"].get("error"),
    )
