"""`answered`: the reply is not empty, a refusal or "I don't know". It needs no reference, so it suits any log."""

from bench_core.checks.base import Check
from bench_core.checks.certainty import ruled
from bench_core.checks.context import Context
from bench_core.checks.refusals import abstention
from bench_core.schema import Response, Score, Task

_REASONS = {
    "empty_output": "The reply is empty.",
    "refusal": "The reply is a refusal.",
    "non_answer": "The reply gives no answer.",
}


class Answered(Check):
    def score(self, task: Task, response: Response, context: Context) -> Score:
        silence = None if response.tool_calls else abstention(response.text, task.input_text)
        return ruled(silence is None, _REASONS[silence] if silence else "The reply gives an answer.")

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        return abstention(response.text, task.input_text) is None

    def reference_answer(self, task: Task) -> Response | None:
        return None

    @property
    def reads_expected(self) -> bool:
        return False


TYPES = {"answered": Answered}
