"""The table of pages, and links between them. Each name is a script in `pages/` and the page's address."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import streamlit as st

from bench_core.config.hosting import Role
from bench_core.config.paths import bundled
from bench_core.ui import access

Params = str | Sequence[str] | None


class PageInfo(NamedTuple):
    title: str
    icon: str
    section: str | None
    """Its place in the menu. None: it is reached from other pages."""
    question: str = ""
    tab_of: str | None = None
    """The page whose place in the menu it shares."""
    role: Role = "viewer"
    """The role that the page is of use to. Others are offered no link to it."""


PAGES = {
    "overview": PageInfo("Overview", "home", ""),
    "leaderboard": PageInfo("Leaderboard", "leaderboard", "Decide", "Which model is best?"),
    "compare": PageInfo("Compare", "compare_arrows", "Decide", "Is B really better than A?"),
    "pairwise": PageInfo("Pairwise", "thumbs_up_down", "Decide", "Whose answers are preferred?", "compare"),
    "slices": PageInfo("Slices", "grid_view", "Decide", "On which kinds of task does it fail?"),
    "release": PageInfo("Release", "verified", "Decide", "Is it good enough to ship?"),
    "monitor": PageInfo("Monitor", "monitor_heart", "Decide", "Is it getting worse in production?"),
    "disagreement": PageInfo(
        "Metric disagreement", "balance", "Look closer", "Is the model wrong, or is the automatic grading to blame?"
    ),
    "threshold": PageInfo("Near threshold", "tune", "Look closer", "Which answers only just passed or failed?"),
    "review": PageInfo(
        "Review", "rate_review", "Look closer", "Grade some answers yourself, to check the automatic grading."
    ),
    "judge": PageInfo(
        "Judge",
        "gavel",
        "Look closer",
        "Have a language model grade by your own criterion, and see if people agree.",
        "disagreement",
    ),
    "rows": PageInfo("Rows", "table_rows", "Look closer", "Every answer, and why it passed or failed."),
    "task": PageInfo("Task", "description", None),
    "launch": PageInfo(
        "Launch", "play_circle", "Run", "Start a new test of models on your questions.", role="operator"
    ),
    "runs": PageInfo("Runs", "history", "Run", "What has been run, and what is running?"),
    "activity": PageInfo("Activity", "badge", "Run", "Who launched, labelled or changed what?", "runs", "reviewer"),
    "datasets": PageInfo("Datasets", "dataset", "Run", "Public benchmarks, samples, and your own files."),
    "cases": PageInfo(
        "Cases", "policy", "Run", "Cases that an agent must decide by policy. The samples are from banking.", "datasets"
    ),
    "settings": PageInfo("Settings", "settings", "Run", "Connect the model and the judge that are used by default."),
}

ROW_FILTERS = ("search", "outcome", "failure", "flag")
_OF_THE_VIEW = ("capability", "check")
_OF_A_DRILL_DOWN = (*_OF_THE_VIEW, "model", "field", "is", "a", "b", *ROW_FILTERS)
_FOLLOWING = {
    **dict.fromkeys(["leaderboard", "disagreement", "threshold", "review"], _OF_THE_VIEW),
    **dict.fromkeys(["rows", "slices", "compare", "task"], _OF_A_DRILL_DOWN),
}
"""The choices that follow the reader to each page. A page that has no use for one keeps it for her way back."""


def script(name: str) -> str:
    return str(bundled(f"pages/{name}.py"))


def icon(name: str) -> str:
    return f":material/{PAGES[name].icon}:"


def _query(page: str, params: dict[str, Params]) -> dict[str, Any]:
    """Return the query of a link. The chosen runs and filters follow the reader, unless the link names other runs."""
    runs = st.query_params.get_all("run")
    following = _FOLLOWING.get(page, ()) if params.get("run", runs) == runs else ()
    kept = {name: st.query_params.get_all(name) for name in ("run", *following)}
    return {name: value for name, value in (kept | params).items() if value}


def is_offered(name: str) -> bool:
    return access.may(PAGES[name].role)


def link(name: str, label: str | None = None, **params: Params) -> None:
    if is_offered(name):
        st.page_link(script(name), label=label or PAGES[name].title, icon=icon(name), query_params=_query(name, params))


def go(name: str, **params: Params) -> NoReturn:
    st.session_state["jumps"] = st.session_state.get("jumps", 0) + 1
    st.switch_page(script(name), query_params=_query(name, params))


def header(name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(PAGES[name].title, anchor=False, width="content")
        st.caption(PAGES[name].question, width="stretch")
        home = PAGES[name].tab_of or name
        for other in (each for each, page in PAGES.items() if home in (each, page.tab_of) and each != name):
            link(other)
