"""What the judge is shown of an answer, which rubrics a task calls for, and a second opinion on its verdict."""

import json
from typing import Any

from bench_core.checks.judge.client import RubricJudge
from bench_core.checks.judge.ratings import Rating
from bench_core.prompts.variables import Choices
from bench_core.schema import Response, Task, text_of


def required_rubrics(task: Task) -> list[str]:
    """Return the rubrics that a task must pass: those that it names, then those that its other settings imply."""
    given = task.settings
    implied = {"tone": given.tone, "audience": given.audience, "role": given.role, "refusal": given.must_refuse}
    return list(
        dict.fromkeys([*given.rubrics, *(name for name, value in implied.items() if value not in (None, False))])
    )


async def second_opinion(task: Task, response: Response, judge: RubricJudge) -> Rating:
    """Ask how likely the answer is to be right, with 0.5 as the line. The judge is not told the grader's verdict."""
    return await judge.rate(task.kind.second_opinion, material(task, response, show_references=True))


def material(task: Task, response: Response, show_references: bool) -> dict[str, str]:
    """Return the parts of a task and a response that the judge is shown, by name."""
    *earlier, asked = task.chat(response)
    sections: dict[str, Any] = {
        "conversation_so_far": [{"role": each["role"], "content": text_of(each.get("content"))} for each in earlier],
        "question": text_of(asked["content"]),
        "options": str(Choices(task.settings.choices)),
        "context": "\n\n".join(
            f"[{chunk.document_id}] {chunk.content}" for chunk in task.context or response.retrieved or []
        ),
        "tools": [tool.model_dump() for tool in task.tools],
    }
    if show_references:
        sections["what_the_customer_wants"] = task.customer
        sections["correct_references"] = task.accepted
        sections["incorrect_references"] = task.incorrect_references
        if task.expected_calls is not None:
            expected = [call.model_dump(exclude={"id"}) for call in task.expected_calls]
            sections["expected_calls"] = expected or "No tool should be called."
    sections["steps"] = response.trace
    sections["tool_calls"] = [call.model_dump(exclude={"id"}) for call in response.tool_calls]
    sections["reported_action"] = response.action
    return {name: _text(value) for name, value in sections.items() if value} | {"response": response.text}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
