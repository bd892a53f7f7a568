"""The widgets of the Launch form. Each shows one setting of the draft, and changes it.

The form is the whole config. A block of settings, such as the run's own or one check's, is drawn through one `Fields`,
which notes the settings that have been given a field. `Fields.others` then shows all the rest, so none can be carried
unseen. To give a setting a field, add one line such as `fields.toggle("reuse")`, and its title to `form_words.TITLES`.
On a hosted server, an operator can change the setting only once it is on a list in `runs/plan/hosted.py`.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import streamlit as st
import yaml
from pydantic import BaseModel

from bench_core.errors import InputError
from bench_core.safe_yaml import load_yaml
from bench_core.ui.draft import Draft
from bench_core.ui.form_words import EXAMPLES, title_of
from bench_core.ui.kept_drafts import change
from bench_core.ui.text import errors_as_messages, md

Convert = Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


def bound(draft: Draft, name: str, widget: Callable[..., Any], take: Callable[[Any], object], **options: Any) -> None:
    """Draw a widget, and have `take` put its value into the draft. `take` must do nothing if it is already there."""
    key = widget_key(draft, name)
    take(widget(key=key, on_change=lambda: change(draft, take, st.session_state[key]), **options))


def widget_key(draft: Draft, name: str) -> str:
    return f"{name}.{draft.edition}"


def prefill(key: str, value: Any) -> None:
    """Give a widget its first value. One that got it as an argument could never be emptied again."""
    if key not in st.session_state:
        st.session_state[key] = value


def button(draft: Draft, label: str, edit: Callable[[], object], **options: Any) -> None:
    """Draw a button that edits the draft, after which every widget is filled in afresh."""

    def edit_and_refill() -> None:
        edit()
        draft.refill()

    st.button(label, on_click=change, args=(draft, edit_and_refill), **options)


class Fields:
    """The fields of one block of settings. `values` is part of the draft, and `schema` gives the defaults."""

    def __init__(self, draft: Draft, values: dict[str, Any], schema: type[BaseModel], block: str) -> None:
        self.draft, self.values, self._block = draft, values, block
        self._defaults = {
            field.alias or name: None if field.is_required() else field.get_default(call_default_factory=True)
            for name, field in schema.model_fields.items()
        }
        self._shown: set[str] = set()

    def get(self, name: str) -> Any:
        return self.values.get(name, self._defaults.get(name))

    def put(self, name: str, value: Any) -> None:
        if value is None or value == self._defaults.get(name):
            self.values.pop(name, None)
        else:
            self.values[name] = value

    def shown_elsewhere(self, *names: str) -> None:
        """Note that these settings have widgets which were not drawn through this object."""
        self._shown.update(names)

    def bind(self, name: str, widget: Callable[..., Any], shown: Any, read: Convert = _same, **options: Any) -> None:
        """Give a setting any widget. `shown` is its value as the widget has it, and `read` turns such a value back."""

        def take(value: Any) -> None:
            nonlocal shown
            if value != shown:
                shown = value
                self.put(name, read(value))

        self._shown.add(name)
        options.setdefault("label", title_of(name))
        bound(self.draft, f"{self._block}.{name}", widget, take, **options)

    def text(self, name: str, *, read: Convert = _same, is_long: bool = False, **options: Any) -> None:
        """Draw a field for text. A value of another kind, such as a list, is left to `others`."""
        value = self.get(name)
        if isinstance(value, list | dict):
            return
        shown = "" if value is None else str(value)
        widget = st.text_area if is_long or "\n" in shown else st.text_input
        self.bind(name, widget, shown, lambda text: read(text) if text.strip() else None, value=shown, **options)

    def number(self, name: str, low: float, high: float | None = None, *, scale: float = 1, **options: Any) -> None:
        """Draw a field for a whole number or, if `low` is a float, for any. It shows the setting times `scale`."""
        kind, value = type(low), self.get(name)
        shown = None if value is None else kind(round(value * scale, 9))
        if shown is not None and (within := min(max(shown, low), high or shown)) != shown:
            shown = within
            self.put(name, kind(shown) if scale == 1 else shown / scale)

        def read(typed: float | None) -> float | None:
            return typed if typed is None or scale == 1 else round(typed / scale, 9)

        prefill(widget_key(self.draft, f"{self._block}.{name}"), shown)
        limits = {"min_value": low, "max_value": high, "format": "%g" if kind is float else None}
        options.setdefault("placeholder", str(self._defaults.get(name)))
        self.bind(name, st.number_input, shown, read, value=None, **limits, **options)

    def toggle(self, name: str, widget: Callable[..., Any] = st.toggle, **options: Any) -> None:
        shown = bool(self.get(name))
        self.bind(name, widget, shown, value=shown, **options)

    def several(self, name: str, choices: Sequence[str], **options: Any) -> None:
        shown = list(dict.fromkeys(self.get(name) or []))
        choices = list(dict.fromkeys([*choices, *shown]))
        self.bind(name, st.multiselect, shown, options=choices, default=shown, select_all=False, **options)

    def others(self, noun: str, allowed: Collection[str] | None = None) -> None:
        """Show each setting that has had no field, to edit or remove, and offer to add any other that is `allowed`."""
        for name in [name for name in self.values if name not in self._shown]:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                self._other(name)
                key = widget_key(self.draft, f"{self._block}.{name}.remove")
                remove = partial(self.values.pop, name, None)
                button(self.draft, "Remove", remove, key=key, type="tertiary", icon=":material/close:")
        unused = [name for name in self._defaults if name not in self._shown and (allowed is None or name in allowed)]
        if unused:
            key = widget_key(self.draft, f"{self._block}.add")
            st.selectbox(
                f"Add {noun}",
                sorted(unused, key=title_of),
                None,
                title_of,
                key=key,
                on_change=lambda: change(self.draft, self._add, st.session_state[key]),
                placeholder=f"Add {noun}",
                label_visibility="collapsed",
                width=280,
            )

    def _add(self, name: str | None) -> None:
        if name:
            self.values[name] = self._defaults[name]
            self.draft.refill()

    def _other(self, name: str) -> None:
        """Draw a setting as it is written in a config. It stays on the form until it is removed, even if emptied."""
        value = self.values[name]
        shown = value if isinstance(value, bool) else written(value)

        def take(typed: bool | str) -> None:
            nonlocal shown
            if typed != shown:
                shown = typed
                self.values[name] = typed if isinstance(typed, bool) else _read_or_keep(typed)

        self._shown.add(name)
        options = {"label": md(title_of(name)), "value": shown, "help": md(f"In a config, this is {name}.")}
        if isinstance(shown, bool):
            bound(self.draft, f"{self._block}.{name}", st.toggle, take, **options)
            return
        with st.container():
            widget = st.text_input if isinstance(value, int | float) else partial(st.text_area, height="content")
            bound(self.draft, f"{self._block}.{name}", widget, take, placeholder=EXAMPLES.get(name), **options)
            with errors_as_messages():
                _read(str(shown), title_of(name))


def written(value: Any) -> str:
    """Return a setting's value as the text that stands for it in a config."""
    if value is None:
        return ""
    if isinstance(value, str) and _read_or_keep(value) == value:
        return value
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=200).removesuffix("...\n").strip()


def _read(text: str, title: str) -> Any:
    return load_yaml(text, title, keep_text=False)


def _read_or_keep(text: str) -> Any:
    """Return the value that this text stands for. Text that is no YAML is kept as it is, so that it can be mended."""
    try:
        return _read(text, "")
    except InputError:
        return text
