"""Who is looking at the page, what they may do, and the sign-in that stands before every page."""

from urllib.parse import urlsplit
from urllib.request import urlopen

import streamlit as st

from bench_core.config.hosting import Role, Visitor, access, deciding_claims, identify, why_not
from bench_core.store.activity import record_activity
from bench_core.store.sign_ins import save_claims
from bench_core.ui import sign_in
from bench_core.ui.data import store
from bench_core.ui.site import CALLBACK, path_prefix, sign_in_settings
from bench_core.ui.text import md

_FAULTS = {
    "denied": "The sign-in was denied or cancelled at the provider. You can try again.",
    "failed": "The sign-in could not be completed. Try again; if it keeps failing, the server's log has the cause.",
}
_SIGN_IN_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_SECONDS_BETWEEN_CHECKS = 60
_UNNAMED = "The local user"


def visitor() -> Visitor:
    if access() == "oidc" and sign_in.claims_of(st.context.cookies) is not None:
        return identify(st.user.to_dict())
    return identify({})


def may(role: Role) -> bool:
    """Tell whether the visitor has this role, to show or hide a control. The action behind it calls `require`."""
    return visitor().may(role)


def require(role: Role) -> None:
    visitor().require(role)


def allows(role: Role) -> bool:
    """Tell whether the visitor has this role. If not, show the reason in place of the controls that need it."""
    if not may(role):
        st.info(why_not(role), icon=":material/lock:")
    return may(role)


def record(action: str, run_id: str | None = None, detail: str = "", typed_name: str = "") -> None:
    """Add what the visitor has just done to the record of activity. A signed-in name wins over a typed one."""
    record_activity(store(), visitor().name or typed_name or _UNNAMED, action, run_id, detail)


def admit() -> bool:
    """Tell whether the visitor may see data. If not, the page says what they can do about it."""
    found = visitor()
    if found.name:
        _note_claims()
    if found.role:
        return True
    with st.container(horizontal_alignment="center"), st.container(width=460):
        st.space("large")
        st.title("Sign in" if found.name is None else "No access", anchor=False)
        if problem := _wrong_setting():
            st.error(f"Sign-in is not set up: `[auth]` in `.streamlit/secrets.toml` {problem}.")
        elif store().read_only:
            st.error("Sign-in is not set up: the server cannot write to its workspace, where it keeps the sign-ins.")
        elif found.name is None:
            news = st.context.cookies.get(sign_in.NEWS_COOKIE, "")
            if news == "signed-out":
                st.success("You have signed out, in every tab and browser.")
            elif news in _FAULTS:
                st.warning(_FAULTS[news])
            st.write("Signing in brings you back to this page.")
            if st.button("Sign in", type="primary", icon=":material/login:"):
                _sign_in()
        else:
            st.warning(f"You are signed in as {md(found.name)}, and have no role here. Ask the operator for one.")
            if found.name.startswith("sub:"):
                st.caption("Your provider did not vouch for an e-mail address, so none is used.")
            st.button("Sign out", icon=":material/logout:", on_click=st.logout)
    return False


def _note_claims() -> None:
    """Store who this sign-in is, for the requests that come without a page, such as downloads."""
    claims, stored = deciding_claims(st.user.to_dict()), sign_in.claims_of(st.context.cookies)
    if stored != claims:
        save_claims(store(), sign_in.cookie_hash(st.context.cookies), claims)
    if stored == {}:
        record("Signed in")


def _wrong_setting() -> str | None:
    settings, callback = sign_in_settings(), path_prefix() + CALLBACK
    if missing := [name for name in _SIGN_IN_SETTINGS if not settings.get(name)]:
        return f"lacks `{'`, `'.join(missing)}`"
    if not urlsplit(settings["redirect_uri"]).path.endswith(callback):
        return f"needs a `redirect_uri` that ends in `{callback}`"
    return None


def _sign_in() -> None:
    """Start the sign-in if the provider answers. If it is down, Streamlit would end on a bare error page."""
    try:
        urlopen(sign_in_settings()["server_metadata_url"], timeout=10).close()
    except (OSError, ValueError):
        st.error("The sign-in provider is not answering. Try again in a moment, or tell the operator.")
    else:
        st.login()


@st.fragment(run_every=_SECONDS_BETWEEN_CHECKS)
def _notice_a_sign_out() -> None:
    """Clear an idle tab whose sign-in has ended.

    The server drops the tab's connection at once, but only a page with a timer is drawn again when it reconnects.
    """
    if visitor().name is None:
        st.rerun()


def show_visitor() -> None:
    found = visitor()
    if found.name:
        st.space("small")
        st.caption(f"{md(found.name)}  \n{found.role}")
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=st.logout)
        _notice_a_sign_out()
    elif access() == "read-only":
        st.space("small")
        st.caption(":material/lock: Read-only")
