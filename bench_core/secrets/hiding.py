"""Find the secrets in a text or a JSON value, and put a mark in their place."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from bench_core.secrets import forms
from bench_core.secrets.signs import (
    SHORTEST_SECRET,
    is_ordinary_word,
    is_secret_field,
    is_secret_variable,
    without_scheme,
)

REDACTED = "[redacted]"


class _KnownValues:
    """The secrets that this process holds: those in its environment, and those that its configs have named."""

    def __init__(self) -> None:
        self.declared: set[str] = set()
        self.spellings: tuple[str, ...] = ()
        self.read()

    def read(self) -> None:
        values = {value for name, text in os.environ.items() for value in _secrets_of_variable(name, text.strip())}
        self.spellings = _spellings(frozenset(v for v in values | self.declared if not is_ordinary_word(v)))


def _secrets_of_variable(name: str, value: str) -> Iterator[str]:
    if is_secret_variable(name, value):
        yield value
    # A URL or a connection string holds a password among other things.
    for start, end in (*forms.unmistakable(value), *forms.named(value)):
        yield value[start:end]
        yield unquote(value[start:end])


@lru_cache(maxsize=64)
def _spellings(values: frozenset[str]) -> tuple[str, ...]:
    """Return each value as it is, in a URL, in JSON, and in JSON inside JSON (a stored raw reply)."""
    found = set()
    for value in {*values, *map(without_scheme, values)}:
        if len(value) >= SHORTEST_SECRET:
            in_json = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
            in_json |= {text.replace("/", "\\/") for text in in_json}
            found |= {value, quote(value, safe="", errors="replace"), *in_json}
            found |= {json.dumps(text)[1:-1] for text in in_json}
    # A header's whole value goes, but its scheme stays to be read: "Bearer [redacted]".
    return tuple(spelling for spelling in found if without_scheme(spelling) == spelling)


_known = _KnownValues()


def read_environment() -> None:
    """Look through the environment again. That takes too long to do for every text."""
    _known.read()


def declare(values: Iterable[str]) -> None:
    """Hide these values from now on, whatever the variables that hold them are called."""
    _known.declared.update(values)
    _known.read()


def _places(text: str, also: Collection[str]) -> list[forms.Span]:
    places = list(forms.unmistakable(text))
    for spelling in (*_known.spellings, *_spellings(frozenset(also))) if also else _known.spellings:
        start = text.find(spelling)
        while start >= 0:
            places.append((start, start + len(spelling)))
            start = text.find(spelling, start + len(spelling))
    return places


def _merged(places: Iterable[forms.Span]) -> list[forms.Span]:
    merged: list[forms.Span] = []
    for start, end in sorted(places):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _replaced(text: str, places: list[forms.Span]) -> str:
    if not places:
        return text
    parts, position = [], 0
    for start, end in _merged(places):
        parts += [text[position:start], REDACTED]
        position = end
    return "".join([*parts, text[position:]])


def locate(text: str, *, by_name: bool = False) -> list[forms.Span]:
    """Return the places that `hide` would remove from the text, or with `by_name`, that `hide_in_details` would."""
    return _merged([*_places(text, ()), *forms.named(text)] if by_name else _places(text, ()))


def find(text: str, *, by_name: bool = False) -> list[str]:
    """Return the secrets at the places that `locate` gives."""
    return [text[start:end] for start, end in locate(text, by_name=by_name)]


def hide(text: str, also: Collection[str] = ()) -> str:
    """Return the text without the secrets that this process knows, these others, and any of unmistakable form."""
    return _replaced(text, _places(text, also))


def hide_in(data: Any, also: Collection[str] = ()) -> Any:
    """Apply `hide` to every text of a JSON value, its keys included."""
    return _each_text(data, lambda name, text: hide(text, also))


def hide_in_details(data: Any, also: Collection[str] = ()) -> Any:
    """Do as `hide_in` does, and also hide every value that stands under the name of a credential."""

    def hidden(name: str, text: str) -> str:
        if is_secret_field(name, text):
            return REDACTED
        return _replaced(text, [*_places(text, also), *forms.named(text)])

    return _each_text(data, hidden)


def _each_text(data: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    if isinstance(data, str):
        return change(name, data)
    if isinstance(data, dict):
        return {_each_text(key, change): _each_text(item, change, str(key)) for key, item in data.items()}
    if isinstance(data, list):
        return [_each_text(item, change, name) for item in data]
    if isinstance(data, tuple):
        return tuple(_each_text(item, change, name) for item in data)
    return data
