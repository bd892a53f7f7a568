import streamlit as st

from bench_core.ui import pages
from bench_core.ui.views.settings import show_configuration, show_defaults, show_how_to_connect

pages.header("settings")
show_defaults()
show_how_to_connect()
with st.expander("For the administrator: the settings in effect"):
    show_configuration()
