"""Templates that an operator wrote. A row's text is only ever a value in one, so nothing in it is run."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from bench_core.config.hosting import is_hosted
from bench_core.errors import InputError, suggest
from bench_core.prompts.variables import BUILT_IN, as_text

MOST_HOSTED_CHARACTERS = 100_000
Escape = Callable[[str], str] | None
_EXPECTED = {"expected_output", "expected", "answer", "label", "references", "incorrect_references", "expected_calls"}


@dataclass(frozen=True)
class Template:
    where: str
    """How messages name it."""
    names: frozenset[str]
    """The variables that it uses."""
    _render: Callable[[Mapping[str, Any]], str]

    def require(self, known: Collection[str], source: str) -> None:
        if unknown := self.names - {*known, *BUILT_IN}:
            name = min(unknown)
            advice = "What is expected is never shown." if name in _EXPECTED else suggest(name, {*known, *BUILT_IN})
            raise InputError(f"{self.where} uses the unknown variable '{name}': {source} has no such column. {advice}")

    def fill(self, values: Mapping[str, Any]) -> str:
        """A column that this row leaves blank is empty text. `require` has refused one that no row has."""
        try:
            return self._render({name: values.get(name, "") for name in self.names})
        except Exception as error:  # A template may divide, index and call: any error is its author's to mend.
            raise InputError(f"{self.where} cannot be filled in for task '{values['task_id']}': {error}.") from None


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def template(text: str, where: str, escape: Escape = None) -> Template:
    """Compile a template. On a hosted server, its length and the work of filling it in are bounded."""
    if is_hosted() and len(text) > MOST_HOSTED_CHARACTERS:
        raise InputError(f"{where} is longer than {MOST_HOSTED_CHARACTERS:,} characters, which is this server's limit.")
    return _compiled(text, where, escape, is_hosted())


@lru_cache(maxsize=1024)
def _compiled(text: str, where: str, escape: Escape, is_bounded: bool) -> Template:
    if not is_template(text):
        return Template(where, frozenset(), lambda _: text)
    from jinja2 import TemplateSyntaxError, meta

    environment = _environment(escape, is_bounded)
    try:
        render = environment.renderer(text) if is_bounded else environment.from_string(text).render
        return Template(where, frozenset(meta.find_undeclared_variables(environment.parse(text))), render)
    except TemplateSyntaxError as error:
        advice = "To send braces as they are, put them between {% raw %} and {% endraw %}."
        raise InputError(f"{where}, line {error.lineno}: {error.message} {advice}") from None
    except (RecursionError, SyntaxError, MemoryError, ValueError):  # These are the limits of Python's own compiler.
        raise InputError(f"{where} is nested too deeply, or holds too long a number. Simplify it.") from None


@cache
def _environment(escape: Escape, is_bounded: bool) -> Any:
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    from bench_core.prompts.bounded import BoundedEnvironment

    environment = (BoundedEnvironment if is_bounded else ImmutableSandboxedEnvironment)(
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        finalize=lambda value: escape(as_text(value)) if escape else as_text(value),
        # `{#` opens an id in Markdown more often than a comment in a prompt, and a comment would vanish unsent.
        comment_start_string="{#--",
        comment_end_string="--#}",
    )
    environment.globals.clear()  # Or a column named `range` or `namespace` would be one of Jinja's functions.
    return environment
