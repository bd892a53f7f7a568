"""Who may use a server, as its operator has set in the environment."""

import ipaddress
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bench_core.config.environment import setting
from bench_core.errors import InputError

Access = Literal["local", "read-only", "oidc"]
"""`local` is the absence of a choice: one person on their own machine, who may do anything."""
Role = Literal["viewer", "reviewer", "operator"]
ROLES: tuple[Role, ...] = ("viewer", "reviewer", "operator")
"""Each may do all that the one before it may."""

DEFAULT_SPENDING_CAP = 5.0
_FULL_RUNS_A_DAY = 5
_SERVER_MARK = "CAPBENCH_IN_SERVER"
HOW_TO_CHOOSE = (
    "Set CAPBENCH_ACCESS=read-only to let everyone look and nobody change anything, or CAPBENCH_ACCESS=oidc for "
    "sign-in with roles (capbench app --access ...). See docs/reference/hosting.md."
)


@dataclass(frozen=True)
class Visitor:
    name: str | None
    """None unless they are signed in."""
    role: Role | None

    def may(self, needed: Role) -> bool:
        return self.role is not None and ROLES.index(self.role) >= ROLES.index(needed)

    def require(self, needed: Role) -> None:
        if not self.may(needed):
            raise InputError(why_not(needed))


def why_not(needed: Role) -> str:
    return "This server is read-only." if access() == "read-only" else f"This needs the {needed} role."


def access() -> Access:
    match (setting("CAPBENCH_ACCESS") or "").lower():
        case "":
            return "local"
        case "read-only":
            return "read-only"
        case "oidc":
            return "oidc"
    raise InputError(f"CAPBENCH_ACCESS has a value that is not known. {HOW_TO_CHOOSE}")


def is_hosted() -> bool:
    return access() != "local"


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def api_token() -> str | None:
    return setting("CAPBENCH_API_TOKEN")


def public_hosts() -> list[str]:
    """Return the host names that a hosted server answers to. If the list is empty, it answers to any."""
    return [host.lower() for host in _listed("CAPBENCH_HOSTS")]


def spending_cap() -> float | None:
    """Return the most that one run may cost, in US dollars, or None if the server is not hosted."""
    return (_dollars("CAPBENCH_MAX_COST") or DEFAULT_SPENDING_CAP) if is_hosted() else None


def mark_as_server() -> None:
    """Note that this process is a server. The mark is in the environment, so the jobs that it starts have it too."""
    os.environ[_SERVER_MARK] = "1"


def in_server() -> bool:
    """Tell a server and its jobs from a command or a program, which may read the same `.env`."""
    return setting(_SERVER_MARK) is not None


def daily_budget() -> float | None:
    """Return the most that the server may spend in a day, in US dollars, or None if this process has no such limit."""
    if not in_server():
        return None
    cap = spending_cap()
    return _dollars("CAPBENCH_DAILY_BUDGET") or (cap and _FULL_RUNS_A_DAY * cap)


def is_highest_cap(cap: float | None) -> bool:
    """Tell whether the server would refuse any cap above this one."""
    highest = spending_cap() if in_server() else None
    return cap is not None and highest is not None and cap >= highest


def _dollars(variable: str) -> float | None:
    given = setting(variable)
    if given is None:
        return None
    try:
        dollars = float(given)
    except ValueError:
        dollars = math.nan
    if not 0 < dollars < math.inf:
        raise InputError(f"{variable} must be a number of dollars above 0, such as 5.")
    return dollars


def deciding_claims(claims: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a sign-in's claims that `identify` reads."""
    names = ("is_logged_in", "sub", "email", "email_verified", setting("CAPBENCH_ROLES_CLAIM") or "")
    return {name: claims[name] for name in names if name in claims}


def identify(claims: Mapping[str, Any]) -> Visitor:
    """Return the visitor behind the claims of a sign-in, which are empty for someone who has not signed in."""
    mode = access()
    if mode != "oidc":
        return Visitor(None, "operator" if mode == "local" else "viewer")
    if claims.get("is_logged_in") is not True or not claims.get("sub"):
        return Visitor(None, None)
    # Many providers let people type any address, so one that is not verified proves nothing.
    verified = str(claims.get("email_verified")).lower() == "true"
    email = str(claims.get("email") or "") if verified else ""
    subject = f"sub:{claims['sub']}"
    granted = claims.get(setting("CAPBENCH_ROLES_CLAIM") or "") or []
    granted = granted if isinstance(granted, list | tuple) else [granted]
    roles = [role for role in ROLES if role in granted or _is_listed(role, subject, email)]
    return Visitor(email if "@" in email else subject, roles[-1] if roles else None)


def _is_listed(role: Role, subject: str, email: str) -> bool:
    entries = _listed(f"CAPBENCH_{role.upper()}S")
    # Unicode case folding would make some look-alike addresses equal.
    address = email.lower() if email.isascii() else email
    names = {address, f"@{address.rpartition('@')[2]}"} if "@" in address else set()
    return subject in entries or any(entry.lower() in names for entry in entries)


def _listed(variable: str) -> list[str]:
    return (setting(variable) or "").replace(",", " ").split()
