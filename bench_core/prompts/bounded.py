"""Jinja for a hosted server, where a template must not be able to use up the time or the memory that everyone shares.

Jinja's own sandbox keeps a template from running code, but not from asking for `"a" * 10**12`. Here each filling has
an allowance, counted in characters. Every value that the template reads or makes is charged by its size. An operation
whose result could be far larger than what it was given is charged before it runs, and one whose cost cannot be told
beforehand is not available. The count does not depend on the clock, so a template that passes when a run is checked
also passes while it runs.
"""

from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from contextvars import ContextVar
from functools import wraps
from types import BuiltinMethodType
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError
from jinja2.visitor import NodeTransformer

_BASE_ALLOWANCE = 2_000_000
_ALLOWANCE_PER_CHARACTER = 50
"""What each character of the task's variables adds to the allowance, so that a long document can be worked on."""
_STEP = 20
"""The least that one step, or one item of a list, is charged."""

_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign, nodes.AssignBlock, nodes.FilterBlock, nodes.With)
_FILTERS = {
    *("abs", "capitalize", "center", "count", "d", "default", "dictsort", "e", "escape", "first", "float", "indent"),
    *("int", "items", "join", "last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr"),
    *("replace", "reverse", "round", "safe", "select", "selectattr", "sort", "string", "title", "tojson", "trim"),
    *("truncate", "unique", "upper", "urlencode", "wordcount"),
}
_FILTERS_THAT_NEVER_MULTIPLY = {"d", "default", "truncate"}
_METHODS = {
    *("capitalize", "count", "endswith", "get", "items", "join", "keys", "lower", "lstrip", "replace", "rstrip"),
    *("split", "splitlines", "startswith", "strip", "title", "upper", "values"),
}

_left: ContextVar[int] = ContextVar("what is left of the allowance")


def _charge(amount: int) -> None:
    _left.set(_left.get() - amount)
    if _left.get() < 0:
        raise SecurityError("it needs more time or memory than this server gives a template")


def _sizes(value: Any) -> Iterator[int]:
    """Yield the size of each part of a value, so that the caller can stop early at a very large one."""
    if isinstance(value, str):
        yield len(value)
    elif isinstance(value, int):
        yield value.bit_length() ** 2  # Multiplying long numbers takes far more time than they take room.
    elif isinstance(value, dict | list | tuple | ItemsView | KeysView | ValuesView):
        for item in value.items() if isinstance(value, dict) else value:
            yield _STEP
            yield from _sizes(item)


def _charged(value: Any) -> Any:
    """Charge for a value, and return it. A filter's lazy result becomes a list, so that it can be measured."""
    if isinstance(value, Iterator) and not isinstance(value, LoopContext):
        value = list(value)
    _charge(_STEP)
    for size in _sizes(value):
        _charge(size)
    return value


def _charged_loop(items: Any, text_length: int) -> Any:
    """Charge for every turn of a loop, each of which may write the loop's own text."""
    _charge(len(items) * (_STEP + text_length))
    return items


def _charge_beforehand(subject: Any, arguments: list[Any]) -> None:
    """Charge for the worst that an operation can do, which is to repeat its arguments at each place of its subject."""
    weight = sum(abs(each) if isinstance(each, int) else sum(_sizes(each)) for each in arguments)
    _charge((1 + sum(_sizes(subject))) * weight)


def _bounded_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def bounded(*arguments: Any, **options: Any) -> Any:
        if name not in _FILTERS:
            raise SecurityError(f"the filter '{name}' is not available on this server")
        # Jinja gives some filters its own state as their first argument.
        subject, *others = arguments[1:] if hasattr(function, "jinja_pass_arg") else arguments
        _charge_beforehand(subject, [] if name in _FILTERS_THAT_NEVER_MULTIPLY else [*others, *options.values()])
        return function(*arguments, **options)

    return bounded


def _through(name: str, node: nodes.Node, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


class _Charging(NodeTransformer):
    """Rewrites a template so that each of its expressions and loops is charged for."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.Stmt) and not isinstance(node, _STATEMENTS):
            raise TemplateSyntaxError("On this server the tags are if, for, set, with, filter and raw.", node.lineno)
        # To take one part of a variable, as in `context[0]`, is not to read all of it.
        is_part = isinstance(node, nodes.Getitem | nodes.Getattr) and isinstance(node.node, nodes.Name)
        variable = getattr(node, "node", None) if is_part else None
        node = super().generic_visit(node)
        if variable is not None:
            node.node = variable  # type: ignore[attr-defined]
        if isinstance(node, nodes.For):
            text_length = sum(len(text.data) for text in node.find_all(nodes.TemplateData))
            node.iter = _through("_charged_loop", node.iter, nodes.Const(text_length))
        is_a_value = isinstance(node, nodes.Expr) and getattr(node, "ctx", "load") == "load"
        if is_a_value and not isinstance(node, nodes.TemplateData | nodes.Slice | nodes.NSRef):
            return _through("_charged", node)
        return node


class BoundedEnvironment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, **options: Any) -> None:
        super().__init__(optimized=False, **options)
        self.filters = {name: _bounded_filter(name, function) for name, function in self.filters.items()}
        self.filters |= {"_charged": _charged, "_charged_loop": _charged_loop}
        # Jinja's own use `%`, which would format a text.
        self.tests["odd"] = lambda value: int(value) % 2 == 1
        self.tests["even"] = lambda value: int(value) % 2 == 0
        self.tests["divisibleby"] = lambda value, number: int(value) % number == 0

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        are_numbers = isinstance(left, int | float) and isinstance(right, int | float)
        if operator == "**" or (operator == "%" and not are_numbers):
            raise SecurityError(f"this use of '{operator}' is not available on this server")
        if not are_numbers:
            repeated, times = (right, left) if isinstance(left, int) else (left, right)
            _charge_beforehand(repeated, [times])
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        name = function.__name__ if isinstance(function, BuiltinMethodType) else None
        if name not in _METHODS:
            raise SecurityError(
                f"on this server a template may call these methods alone: {', '.join(sorted(_METHODS))}"
            )
        # Those that start with an underscore are the variables of Jinja's loops and blocks.
        given = [value for key, value in options.items() if not key.startswith("_")]
        _charge_beforehand(function.__self__, [*arguments, *given])
        return super().call(context, function, *arguments, **options)

    def renderer(self, text: str) -> Callable[[Mapping[str, Any]], str]:
        """Compile a template, and return a function that fills it in within its allowance."""
        compiled = self.from_string(_Charging().visit(self.parse(text)).set_environment(self))

        def render(values: Mapping[str, Any]) -> str:
            token = _left.set(_BASE_ALLOWANCE + _ALLOWANCE_PER_CHARACTER * sum(_sizes(dict(values))))
            try:
                return compiled.render(values)
            finally:
                _left.reset(token)

        return render
