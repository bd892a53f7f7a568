"""Widgets whose one source of truth is the URL, so that any view can be copied, reloaded or gone back to.

Streamlit's own binding stores a choice's label and hides its default. Here the URL holds the value itself.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from bench_core.errors import InputError
from bench_core.ui.text import md

_ONE_ENTRY_PER_GESTURE = """<script>
if (!window.capbenchHistory) {
    window.capbenchHistory = true;
    let fresh = false;
    for (const gesture of ["pointerdown", "keydown"]) addEventListener(gesture, () => { fresh = true; }, true);
    const push = history.pushState;
    history.pushState = (...entry) => {
        (fresh ? push : history.replaceState).apply(history, entry);
        fresh = false;
    };
}
</script>"""

_TO_THE_TOP = """<script>
if (window.capbenchJumps !== JUMPS) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
window.capbenchJumps = JUMPS;
</script>"""

_RESET_BY = {"run": ("a", "b"), "answer": ("repeat",), "by": ("as", "find")}
"""The choices that no longer hold once the reader changes another."""


def mend_back_button() -> None:
    """Add a script that keeps one history entry for each click.

    Streamlit changes a page's query and its path in two steps, so Back would otherwise land on a mix of two views.
    """
    st.html(_ONE_ENTRY_PER_GESTURE, unsafe_allow_javascript=True)


def scroll_after_a_jump() -> None:
    """Scroll to the top after a link within the page.

    Streamlit would keep the scroll position, which leaves what was opened out of sight.
    """
    if jumps := st.session_state.get("jumps"):
        st.html(_TO_THE_TOP.replace("JUMPS", str(int(jumps))), unsafe_allow_javascript=True)


def get(name: str) -> str | None:
    return st.query_params.get(name) or None


def put(name: str, value: str | Sequence[str] | None) -> None:
    if value:
        st.query_params[name] = value
    elif name in st.query_params:
        del st.query_params[name]


def change(name: str, value: str | Sequence[str] | None) -> None:
    """Store a choice that the reader has made. Any list that it changes starts again from its first page."""
    for stale in ("page", *_RESET_BY.get(name, ())):
        put(stale, None)
    put(name, value)


def _bound(name: str, value: Any, write: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    key = f"url.{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(name, write(st.session_state[key]))}


def select(label: str, name: str, options: Sequence[str], default: str | None = None, **settings: Any) -> str:
    value = next(choice for choice in (get(name), default, options[0]) if choice in options)
    return str(st.selectbox(label, options, **_bound(name, value), **settings))


def named(label: str, name: str, options: Sequence[str], default: str | None = None, **settings: Any) -> str:
    """Offer a choice of what the page is about. If the link names a missing option, raise InputError to say so."""
    if (wanted := get(name)) in (None, *options):
        return select(label, name, options, default, **settings)
    st.selectbox(label, options, index=None, **_bound(name, None), **settings)
    raise InputError(f"This link names '{wanted}', which is not here: it may have been pruned. Choose another.")


def optional(label: str, name: str, options: Sequence[str], everything: str, **settings: Any) -> str | None:
    """Offer a filter, and return its value. Left empty, it shows the text `everything` and returns None."""
    value = get(name) if get(name) in options else None
    if value != get(name):
        st.warning(md(f"'{get(name)}' is not among these results, so this shows {everything.lower()}."))
    return st.selectbox(label, options, index=None, placeholder=everything, **_bound(name, value), **settings)


def several(label: str, name: str, options: Sequence[str], default: Sequence[str] = (), **settings: Any) -> list[str]:
    value = [choice for choice in dict.fromkeys(st.query_params.get_all(name)) if choice in options] or list(default)
    return st.multiselect(label, options, **_bound(name, value), **settings)


def view(views: Mapping[str, str], name: str = "view") -> str:
    """Show tabs and return the chosen one, so that no other is computed. The labels are Markdown, so must be ours."""
    value = get(name) if get(name) in views else next(iter(views))
    settings = {"format_func": views.__getitem__, "required": True, "label_visibility": "collapsed"}
    return str(st.segmented_control("View", list(views), **_bound(name, value), **settings))  # type: ignore[call-overload]


def text(label: str, name: str, **settings: Any) -> str:
    return st.text_input(label, **_bound(name, get(name) or "", str.strip), **settings) or ""


def number(name: str, default: float, low: float, high: float) -> float:
    try:
        value = float(get(name) or default)
    except ValueError:
        return default
    return min(max(value, low), high) if math.isfinite(value) else default


def slider(label: str, name: str, default: float, low: float, high: float, step: float, **settings: Any) -> float:
    value = float(number(name, default, low, high))
    return st.slider(label, low, high, step=step, **_bound(name, value, "{:g}".format), **settings)


def decimal(label: str, name: str, most: float, *, scale: float = 1, **settings: Any) -> float | None:
    """Ask for an optional number from 0 to `most`. The URL holds that number times `scale`."""
    value = number(name, math.nan, 0, most * scale) / scale
    bound = _bound(
        name, None if math.isnan(value) else float(value), lambda typed: None if typed is None else f"{typed * scale:g}"
    )
    return st.number_input(label, 0.0, float(most), value=None, step=0.5, format="%g", **bound, **settings)


def page_of(total: int, size: int) -> slice:
    """Show the control for paging through a long list, and return the slice of the list to show."""
    last = max(1, math.ceil(total / size))
    page = int(number("page", 1, 1, last))
    if last > 1:
        page = st.pagination(last, **_bound("page", page, str))
    return slice((page - 1) * size, page * size)
