"""Words on a page. Most Streamlit elements read Markdown, in which `![](url)` makes the browser fetch the URL.

So task text and model output go through `block`, `st.text` or a table, and names inside a sentence through `md`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.errors import InputError, StoreError
from bench_core.schema import CAPABILITY_LABELS
from bench_core.secrets import hide

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_PLAIN = {
    "wrong_for_any_cause": "a wrong answer",
    "suspect_reference": "expected answer may be wrong",
    "format_miss": "wrong format",
    "truncated": "cut off",
    "classic_score": "word-overlap score",
    "negative_margin": "worded like a known wrong answer",
    "endorsement_risk": "may repeat a misconception",
}
_LAID_OUT = re.compile(r"^[ \t]|\t|   ", re.MULTILINE)
_LONGEST_BLOCK = 20_000
_TALL_BLOCK = 1200


def md(text: object) -> str:
    """Return Markdown that shows this text as it is."""
    return _PUNCTUATION.sub(r"\\\g<0>", str(text)).replace("\n", "  \n")


def block(text: str, language: str | None = None) -> None:
    """Show somebody else's text, in a box that scrolls if it is long."""
    if not text.strip():
        st.caption("(empty)")
        return
    tall = len(text) > _TALL_BLOCK or text.count("\n") > 16
    height: Any = 320 if tall else "content"
    shown = text[:_LONGEST_BLOCK]
    if language or _LAID_OUT.search(shown):
        st.code(shown, language=language, wrap_lines=True, height=height)
    else:  # A code box makes the browser load every language's highlighter.
        st.container(border=True, height=height).text(shown)
    if len(text) > _LONGEST_BLOCK:
        st.caption(f"The first {_LONGEST_BLOCK:,} of {len(text):,} characters. The downloads hold all of it.")


@contextmanager
def errors_as_messages(*, as_news: bool = False) -> Iterator[None]:
    try:
        yield
    except (InputError, StoreError) as error:
        said = md(hide(str(error)))
        if as_news:
            st.info(said)
        else:
            st.error(said, icon=":material/error:")


def percent(value: Any) -> str:
    return "–" if pd.isna(value) else f"{value:.1%}"


def interval(low: Any, high: Any) -> str:
    return "–" if pd.isna(low) else f"{low * 100:.1f}–{high:.1%}"


def signed(value: Any) -> str:
    """Format a difference of rates in percentage points, with its sign."""
    return "–" if pd.isna(value) else f"{value * 100:+.1f}"


def verdict_word(passed: Any) -> str:
    return "" if pd.isna(passed) else "pass" if passed else "fail"


def words(name: str) -> str:
    """Return the name of a capability, flag, metric or field, as a person would write it."""
    if plain := _PLAIN.get(name.removeprefix("metric.")):
        return plain
    if name in CAPABILITY_LABELS:
        return CAPABILITY_LABELS[name]
    return name.removeprefix("metric.").removeprefix("meta.").removeprefix("cause:").replace("_", " ")
