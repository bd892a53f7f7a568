"""What surrounds every page: the sign-in, the menu, and errors as messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

import streamlit as st

from bench_core.config.paths import bundled
from bench_core.ui import access, pages, url
from bench_core.ui.text import errors_as_messages
from bench_core.ui.work_ahead import working_ahead_afterwards

# A table's own search sees one page of rows, and would report no match for the rest.
_NO_TABLE_SEARCH = "<style>[data-testid=stDataFrame] button[aria-label=Search] {display: none}</style>"
_OF_FIGURES = ("leaderboard", "compare", "slices", "disagreement", "threshold")


def show_app() -> None:
    st.set_page_config(page_icon=str(bundled("pages/icon.svg")), layout="wide", initial_sidebar_state=230)
    st.logo(str(bundled("pages/logo.svg")), size="large")
    listed = [
        st.Page(pages.script(name), title=page.title, icon=pages.icon(name), url_path=name, default=name == "overview")
        for name, page in pages.PAGES.items()
    ]
    # Streamlit's own menu drops the query string, and with it the chosen runs.
    current = st.navigation(listed, position="hidden")
    st.set_page_config(page_title=f"{current.title} · Capability Bench")
    is_admitted = False
    with errors_as_messages():
        is_admitted = access.admit()
    if not is_admitted:
        return
    with st.sidebar.container(gap="xxsmall"):
        for section, names in groupby(
            (name for name, page in pages.PAGES.items() if not page.tab_of), lambda name: pages.PAGES[name].section
        ):
            if section is None:
                continue
            if section:
                st.space("xsmall")
                st.caption(section)
            for name in names:
                pages.link(name)
                if current.url_path in pages.PAGES and pages.PAGES[current.url_path].tab_of == name:
                    pages.link(current.url_path)  # So that the menu shows where the reader is.
        access.show_visitor()
        url.mend_back_button()
        url.scroll_after_a_jump()
        st.html(_NO_TABLE_SEARCH)
    with errors_as_messages(), _loading_chart_code(current.url_path), working_ahead_afterwards():
        current.run()


@contextmanager
def _loading_chart_code(page: str) -> Iterator[None]:
    """Have the browser load its code for charts and tables while the server works out a visitor's first figures.

    The browser would otherwise start on it when the first chart arrives, and it takes about a second.
    """
    place = st.sidebar.empty()
    if page in _OF_FIGURES and not st.session_state.get("has_chart_code"):
        st.session_state["has_chart_code"] = True
        with place.container(height=1, border=False):
            st.vega_lite_chart(spec={"mark": "point"})
            st.dataframe([])
    try:
        yield
    finally:
        place.empty()
