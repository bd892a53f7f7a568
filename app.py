"""Capability Bench's dashboard and API. Start them with `capbench app`, or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from bench_core.api import api_mount
from bench_core.config.environment import load_env
from bench_core.config.hosting import mark_as_server
from bench_core.ui.guard import Guard
from bench_core.ui.shell import show_app
from bench_core.ui.site import path_prefix
from bench_core.ui.warm_up import warm_up


def main() -> None:
    show_app()


load_env()
mark_as_server()
# Given a function, Streamlit sends every request through it, also a deep link on a server that has just started.
app = st.App(main, routes=[api_mount(path_prefix())], middleware=[Middleware(Guard)], lifespan=warm_up)
