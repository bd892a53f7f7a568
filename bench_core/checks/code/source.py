"""Read a task's test, and find the solution in a reply. Code is only parsed here, and never run."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from textwrap import dedent, indent

from bench_core.checks.code.sandbox import PACKAGES, Program
from bench_core.errors import InputError

MAX_CHARACTERS = 200_000
_BLOCK = re.compile(r"^[ \t]*```+[ \t]*([\w+#-]*)[^\n`]*\n(.*?)(?:^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE)
_PYTHON_TAGS = ("", "python", "python3", "py", "py3")
_STARTS_CODE = re.compile(r"^(?:def |async def |class |import \w|from [\w.]+ import |@\w)", re.MULTILINE)
_UNINDENTED_LINE = re.compile(r"^\S", re.MULTILINE)
_MOST_BLOCKS = 20
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


def syntax_problem(code: str) -> str | None:
    """Say why the code is not a Python module, or return None if it is one."""
    if len(code) > MAX_CHARACTERS:
        return f"it is over {MAX_CHARACTERS:,} characters long"
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<code>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"{error.msg} on line {error.lineno}"
    except (ValueError, RecursionError, MemoryError) as error:
        return type(error).__name__
    return None


def _statements(code: str) -> list[ast.stmt]:
    """Return the code's top-level statements, or none if it is not Python."""
    if syntax_problem(code):
        return []
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code).body


def _defined(code: str) -> set[str]:
    statements = _statements(code)
    assigned = [target for each in statements if isinstance(each, ast.Assign) for target in each.targets]
    names = {target.id for target in assigned if isinstance(target, ast.Name)}
    return names | {each.name for each in statements if isinstance(each, _DEFINITIONS)}


def _nodes(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def program_of_test(test: str, entry_point: str | None) -> Program:
    """Return the program that runs this test, as yet with no solution. Raise InputError if it could not fail one."""
    if problem := syntax_problem(test):
        raise InputError(f"the test is not valid Python: {problem}.")
    if entry_point and not entry_point.isidentifier():
        raise InputError(f"the entry_point '{entry_point}' is not the name of a function.")
    statements = _statements(test)
    _refuse_absent_modules(statements)
    called = {
        node.func.id for node in _nodes(statements) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    uncalled = [each for each in statements if isinstance(each, _DEFINITIONS) and each.name not in called]
    named_tests = [each for each in uncalled if _is_named_test(each)]
    for each in named_tests:
        if isinstance(each, _FUNCTIONS) and len(each.args.args) > len(each.args.defaults):
            raise InputError(
                f"the test's function '{each.name}' takes arguments, and there are no fixtures to give it."
            )
    has_check = any(each.name == "check" for each in uncalled)
    if has_check and not entry_point:
        raise InputError("the test defines check() and never calls it. Give the function's name as 'entry_point'.")
    at_top_level = _nodes([each for each in statements if not isinstance(each, _DEFINITIONS)])
    if not (
        has_check or named_tests or any(isinstance(node, ast.Assert | ast.Call | ast.Raise) for node in at_top_level)
    ):
        raise InputError("the test asserts nothing, so any solution would pass. Write assert statements in it.")
    return Program(
        test=test, entry_point=entry_point, calls_check=has_check, named_tests=[each.name for each in named_tests]
    )


def _is_named_test(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    functions = definition.body if isinstance(definition, ast.ClassDef) else [definition]
    return any(isinstance(each, _FUNCTIONS) and each.name.startswith("test") for each in functions)


def _refuse_absent_modules(statements: list[ast.stmt]) -> None:
    imported = set()
    for node in _nodes(statements):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add((node.module or ".").partition(".")[0])
    absent = imported - {*sys.stdlib_module_names, *PACKAGES, "solution"}
    if absent:
        raise InputError(
            f"the test imports '{min(absent)}', and the sandbox has only the standard library and NumPy. "
            "The solution's own names need no import."
        )


def head_of(question: str, entry_point: str | None) -> str:
    """Return the question if it is Python that defines the function, as in HumanEval, and else an empty text."""
    for head in (question, f"{question}\n    pass"):
        if entry_point in _defined(head):
            return head
    return ""


def solution_in(output: str, head: str, entry_point: str | None) -> str:
    """Return the Python in a reply, completed with the function's head if it is only the body.

    Where the reply holds no valid Python, the result is its likeliest part, so that the error can be named.
    """
    output = output.replace("\r\n", "\n")[: MAX_CHARACTERS + 1]
    blocks = _blocks(output)
    modules = [dedent(block) for block in blocks]
    if whole := _joined(modules, entry_point):
        return whole
    if head:
        for code in (code for block in blocks for code in _as_a_body(head, block)):
            if not syntax_problem(code):
                return code
    if start := _STARTS_CODE.search(blocks[0]):
        return _without_closing_words(blocks[0][start.start() :])
    return f"{head}\n{blocks[0]}" if head else modules[0]


def _blocks(output: str) -> list[str]:
    """Return the parts of a reply that may be Python: its code blocks, or else all of it."""
    if _statements(output):  # Valid code may have a fence inside one of its strings.
        return [output]
    before, _, after = output.partition("\n```\n")
    if "```" not in before + after and before.lstrip("\n")[:1].isspace():  # A body that closes the prompt's block.
        return [before]
    fenced = [code for tag, code in _BLOCK.findall(output) if tag.lower() in _PYTHON_TAGS and code.strip()]
    return fenced[:_MOST_BLOCKS] or [output.partition("\n```")[0]]


def _joined(blocks: list[str], entry_point: str | None) -> str:
    """Join the blocks that make up the solution, leaving out those that only show how to use it."""
    kept: list[str] = []
    for block in blocks:
        statements, defined = _statements(block), _defined(block)
        if not kept or not _is_solved(kept, entry_point):
            only_prepares = all(isinstance(each, (*_IMPORTS, ast.Assign)) for each in statements)
            is_part = bool(statements) and (only_prepares or any(isinstance(each, _DEFINITIONS) for each in statements))
        else:
            so_far = "\n".join(kept)
            used = {node.id for node in _nodes(_statements(so_far)) if isinstance(node, ast.Name)}
            new = {each.name for each in statements if isinstance(each, _DEFINITIONS)}
            is_wanted = entry_point is None and any(not name.lower().startswith(("test", "main")) for name in new)
            is_part = is_wanted or entry_point in defined or not new.isdisjoint(used)
        if is_part or (entry_point in defined and statements):
            kept.append(block)
    return "\n\n".join(kept) if _is_solved(kept, entry_point) else ""


def _is_solved(blocks: list[str], entry_point: str | None) -> bool:
    if entry_point:
        return any(entry_point in _defined(block) for block in blocks)
    return any(isinstance(each, _DEFINITIONS) for block in blocks for each in _statements(block))


def _as_a_body(head: str, block: str) -> list[str]:
    """Return the ways in which a block may continue the head: as it is, indented, or trimmed at its start."""
    body = block.strip("\n")
    if _STARTS_CODE.match(body) and not syntax_problem(body):
        return []
    bodies = [indent(dedent(body), "    "), f"    {body.lstrip()}"]
    if body[:1].isspace():
        bodies.insert(0, body)
    return [f"{head}\n{each}" for each in bodies]


def _without_closing_words(code: str) -> str:
    """Return unfenced code without the sentences that follow it."""
    starts = [line.start() for line in _UNINDENTED_LINE.finditer(code)]
    for end in [len(code), *reversed(starts[1:][-_MOST_BLOCKS:])]:
        if not syntax_problem(code[:end]):
            return code[:end]
    return code
