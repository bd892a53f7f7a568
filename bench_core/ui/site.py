"""Where this server is, as Streamlit's settings have it: its path prefix, and the address of its sign-in."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

CALLBACK = "/oauth2callback"
"""The route to which the sign-in provider sends people back."""


def path_prefix() -> str:
    """Return the path that every address of the server starts with, such as `/bench`, or an empty text."""
    name = (st.get_option("server.baseUrlPath") or "").strip("/")
    return f"/{name}" if name else ""


def sign_in_settings() -> Mapping[str, Any]:
    """Return `[auth]` of `secrets.toml`, which is empty if there is no such file."""
    try:
        settings: Mapping[str, Any] = st.secrets.get("auth", {})
    except FileNotFoundError:
        return {}
    return settings
