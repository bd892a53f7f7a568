"""The program that runs inside the sandbox. It is passed as source, so it imports nothing of this package.

It reads a job as JSON from the descriptor that is its argument, and writes lines of JSON to the job's `report`
descriptor: one when its limits are in force, and one when the test has ended. The second holds the job's token, so that
a solution which prints a success or exits early leaves no verdict.
"""

import __future__

import ast
import json
import os
import random
import re
import resource
import sys
import types
from collections.abc import Callable
from typing import Any

TEST, SOLUTION = "<test>", "<solution>"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
LONGEST_TEXT = 300


def confine(job: dict[str, Any]) -> None:
    os.setsid()  # The solution must not be able to signal the process group that ends the sandbox.
    if job["user"] is not None:  # The kernel does not hold root to a limit on processes.
        os.setgroups([])
        os.setgid(job["user"])
        os.setuid(job["user"])
    for name, (soft, hard) in job["limits"].items():
        resource.setrlimit(getattr(resource, name), (soft, hard))


def watched(function: Callable[..., Any], last_call: dict[str, Any]) -> Callable[..., Any]:
    """Wrap the function under test, to note what it last returned."""

    def candidate(*arguments: Any, **named: Any) -> Any:
        last_call.clear()
        value = function(*arguments, **named)
        if (value == object()) is True:
            raise TypeError("the function returned an object that claims to equal anything")
        last_call["returned"] = value
        return value

    return candidate


def run_named_test(test: Any) -> None:
    """Run a test function, or the tests of a class, as pytest or unittest would."""
    unittest = sys.modules.get("unittest")
    if not isinstance(test, type):
        outcome = test()
        if isinstance(outcome, types.CoroutineType):
            import asyncio

            asyncio.run(outcome)
        return
    names = [name for name in dir(test) if name.startswith("test") and callable(getattr(test, name))]
    if unittest and issubclass(test, unittest.TestCase):
        wanted = [name for name in names if not getattr(getattr(test, name), "__unittest_skip__", False)]
        unittest.TestSuite(map(test, wanted)).debug()
    else:
        for name in names:
            run_named_test(getattr(test(), name))


def load_solution(source: str, names: dict[str, Any]) -> dict[str, BaseException]:
    """Run the solution's statements one by one, and return the errors of those that failed, by each word in them.

    After its first definition, a reply often tries its own code out. The task's test decides, so the reply's asserts
    and prints are skipped, and an error in any other statement there does not stop it.
    """
    flags = compile(source, SOLUTION, "exec").co_flags & __future__.annotations.compiler_flag
    errors: dict[str, BaseException] = {}
    has_defined = False
    for statement in ast.parse(source).body:
        if has_defined and only_shows(statement):
            continue
        try:
            exec(compile(ast.Module([statement], []), SOLUTION, "exec", flags), names)
        except BaseException as error:
            if not has_defined:
                raise
            errors = dict.fromkeys(re.findall(r"\w+", ast.unparse(statement)), error) | errors
        has_defined = has_defined or any(isinstance(node, DEFINITIONS) for node in ast.walk(statement))
    return errors


def only_shows(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert() | ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def run(job: dict[str, Any], last_call: dict[str, Any]) -> None:
    module = sys.modules["solution"] = types.ModuleType("solution")
    names = vars(module)
    test = compile(job["test"], TEST, "exec")
    if "unittest" in job["test"]:
        import unittest

        vars(unittest)["main"] = lambda *_, **__: None  # It would exit. Its cases are among the named tests.
    random.seed(0)  # A test that draws its cases then gives the same verdict each time.
    exec(compile(job["head"], "<head>", "exec"), names)
    errors = load_solution(job["solution"], names)
    try:
        run_test(test, job, names, last_call)
    except NameError as error:
        # The cause to report is the error that left the name undefined.
        raise errors.get(error.name or "", error) from None


def run_test(test: types.CodeType, job: dict[str, Any], names: dict[str, Any], last_call: dict[str, Any]) -> None:
    function = names.get(job["entry_point"])
    if job["entry_point"] and function is None:
        raise NameError(f"the solution does not define '{job['entry_point']}'", name=job["entry_point"])
    names["__name__"] = "__main__"  # Only now, so that a solution's own demonstration is not run.
    exec(test, names)
    if job["calls_check"]:
        names["check"](watched(function, last_call) if isinstance(function, types.FunctionType) else function)
    for name in job["named_tests"]:
        run_named_test(names[name])


def described(error: BaseException, test: str, last_call: dict[str, Any]) -> dict[str, Any]:
    """Return the error, with the innermost statement of the test that it passed through."""
    line, is_in_test, frame = None, False, error.__traceback__
    while frame:
        file = frame.tb_frame.f_code.co_filename
        if file == TEST:
            line = frame.tb_lineno
        if file in (TEST, "<head>", SOLUTION):
            is_in_test = file == TEST
        frame = frame.tb_next
    statements = [node for node in ast.walk(ast.parse(test)) if isinstance(node, ast.stmt)]
    around = [node for node in statements if line and node.lineno <= line <= (node.end_lineno or 0)]
    return {
        "error": type(error).__name__,
        "message": shown(str, error),
        "statement": (ast.get_source_segment(test, around[-1]) or "")[:LONGEST_TEXT] if around else "",
        "is_in_test": is_in_test,
        "returned": shown(repr, last_call["returned"]) if last_call else None,
    }


def shown(as_text: Callable[[Any], str], value: Any) -> str:
    try:
        return as_text(value)[:LONGEST_TEXT]
    except Exception:
        return f"a {type(value).__name__}"


def main() -> None:
    with os.fdopen(int(sys.argv.pop()), "rb") as file:
        job = json.load(file)
    token, own_id, write, leave, dumps = job.pop("token"), os.getpid(), os.write, os._exit, json.dumps
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path += job["packages"]
    confine(job)
    write(job["report"], b'{"started": true}\n')
    last_call: dict[str, Any] = {}
    spare = bytearray(2**21)  # Room to write a report in, if the solution has filled the memory.
    try:
        run(job, last_call)
        failure = None
    except BaseException as error:
        del spare
        failure = described(error, job["test"], last_call)
    if os.getpid() == own_id:
        write(job["report"], f"\n{dumps({'token': token, 'failure': failure})}\n".encode())
    leave(0)  # Without waiting for any threads that the solution has left running.


if __name__ == "__main__":
    main()
