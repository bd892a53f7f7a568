"""What a task expects and what a system gave, as plain text that suits every kind of task."""

from bench_core.schema import Response, Task


def expected_text(task: Task) -> str:
    """Return what a task expects: its answers, its decision, or its tool calls. It is empty if the task has none."""
    if task.accepted:
        return " | ".join(task.accepted)
    if decision := task.settings.case.get("expected"):
        return " / ".join(filter(None, [decision["risk_level"], decision["expected_action_type"]]))
    if task.expected_calls is not None:
        return "; ".join(call.name for call in task.expected_calls) or "no tool call"
    return ""


def output_text(response: Response) -> str:
    """Return a reply's text, or the tools that it called if it has none."""
    return response.text or "; ".join(call.name for call in response.tool_calls)
