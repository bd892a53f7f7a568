"""`code`: the Python in the output is run against the task's test, in a sandbox."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from bench_core.checks.base import PENDING, Check
from bench_core.checks.certainty import ruled
from bench_core.checks.code.meter import SandboxError
from bench_core.checks.code.sandbox import MAX_OUTPUT_BYTES, Ending, Program, require_sandbox, run_sandboxed
from bench_core.checks.code.source import head_of, program_of_test, solution_in, syntax_problem
from bench_core.checks.context import Context
from bench_core.checks.judge import RubricJudge
from bench_core.config.hosting import is_hosted
from bench_core.errors import InputError
from bench_core.schema import Response, Score, Task
from bench_core.targets.threads import in_thread
from bench_core.text import excerpt


class Code(Check):
    value: str | None = None
    """The test. By default it is the task's own."""
    timeout_s: float = Field(default=10, gt=0, le=600)
    """How long the solution and its test may run or sleep. Waiting for a processor does not count."""
    memory_mb: int = Field(default=512, ge=64, le=65_536)

    def admit(self, task: Task, context: Context) -> None:
        self._program(task)
        if is_hosted() and not any(check.get("type") == self.type for check in context.config.checks):
            raise InputError("on this server, code is run only where an operator's config has the check 'code'.")
        require_sandbox()

    def _program(self, task: Task) -> Program:
        test = self.value or task.test or task.columns.get("test")
        if not isinstance(test, str):
            raise InputError("it needs a test. Give the task a 'test' column with assert statements.")
        entry_point = task.entry_point or task.columns.get("entry_point")
        program = program_of_test(test, entry_point and str(entry_point))
        return replace(program, head=head_of(task.input_text, program.entry_point))

    def score(self, task: Task, response: Response, context: Context) -> Score:
        """Find the solution. `refine` runs it, unless it is not Python at all."""
        program = self._program(task)
        if not response.text.strip():
            return replace(ruled(False, "The output is empty."), flags=["empty_output"])
        solution = solution_in(response.text, program.head, program.entry_point)
        if problem := syntax_problem(solution):
            return replace(ruled(False, f"The output holds no valid Python: {problem}."), flags=["cause:not_python"])
        return replace(PENDING, details={"solution": solution})

    def waits(self, task: Task, context: Context) -> bool:
        return True

    async def refine(
        self, task: Task, response: Response, score: Score, context: Context, judge: RubricJudge | None
    ) -> Score:
        if "solution" not in score.details:
            return score
        program = replace(self._program(task), solution=score.details["solution"])
        try:
            ending = await in_thread(run_sandboxed, program, self.timeout_s, self.memory_mb)
        except SandboxError as error:
            raise InputError(f"{error}.") from None
        details = score.details | ({"printed": ending.printed} if ending.printed else {})
        failed = self._failure(ending)
        if failed is None:
            return replace(ruled(True, "The test passed."), details=details)
        cause, reason = failed
        return replace(ruled(False, reason), flags=[f"cause:{cause}"], details=details)

    def _failure(self, ending: Ending) -> tuple[str, str] | None:
        """Return the cause of a failure with its reason, or None for a pass."""
        raised = ending.failure or {}
        if ending.limit == "time":
            return "time_limit", f"It did not finish within {self.timeout_s:g} s (timeout_s)."
        if ending.limit == "memory" or raised.get("error") == "MemoryError":
            return "memory_limit", f"It needed more than {self.memory_mb} MB of memory (memory_mb)."
        if ending.limit == "output":
            return "output_limit", f"It printed more than {MAX_OUTPUT_BYTES // 2**20} MB."
        if not ending.finished:
            return "exited_early", f"It exited with code {ending.exit_code} before the test had finished."
        if raised.get("error") == "SystemExit":
            return "exited_early", "It called exit() before the test had finished."
        return _raised(raised) if raised else None

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        """Tell whether the reply was cut off in the words after its code."""
        fences, program = response.text.count("```"), self._program(task)
        if fences < 2 or fences % 2 or not program.entry_point:
            return False
        return f"def {program.entry_point}(" in response.text

    @property
    def reads_expected(self) -> bool:
        return False


def _raised(failure: dict[str, Any]) -> tuple[str, str]:
    statement, message = excerpt(failure["statement"], 200), excerpt(failure["message"], 120)
    if failure["error"] == "AssertionError" and failure["is_in_test"]:
        reason = statement
        if failure["returned"] is not None:
            reason += f" (it returned {excerpt(failure['returned'], 100)})"
        elif message and message not in statement:
            reason += f" ({message})"
        return "failed_assertion", reason
    reason = f"It raised {failure['error']}"
    if message:
        reason += f": {message}"
    return "exception", f"{reason}, in: {statement}" if statement else reason


TYPES = {"code": Code}
