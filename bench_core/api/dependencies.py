"""What every route needs: the store, and permission to read or to write."""

import hmac
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from bench_core.api.shapes import Problem
from bench_core.config.hosting import access, api_token
from bench_core.config.paths import workspace_path
from bench_core.errors import InputError
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from bench_core.store.tables import Run

CALLER = "The API"
"""Who the record of activity names for a request. There is one token, so it cannot tell its holders apart."""
_SET_A_TOKEN = (
    "Set CAPBENCH_API_TOKEN to a long random value in the server's environment or .env, restart it, "
    "and send 'Authorization: Bearer <that value>'."
)
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]

REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "Something named in the request, or in the server's settings, cannot be used.",
        401: "The bearer token is missing or wrong.",
        403: "The server's settings do not allow this.",
        404: "There is no such run or case.",
    }.items()
}


def may_read(credentials: _Bearer) -> None:
    if token := api_token():
        # Headers arrive as Latin-1, so this gives back the bytes that were sent.
        given = credentials.credentials.encode("latin-1") if credentials else b""
        if not hmac.compare_digest(given, token.encode()):
            message = "Send the server's CAPBENCH_API_TOKEN as 'Authorization: Bearer <token>'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    elif access() == "oidc":
        raise HTTPException(403, f"This server needs sign-in, so its API needs a token. {_SET_A_TOKEN}")


def may_write() -> None:
    """Refuse a write that the server does not allow. It runs after `may_read`, which has checked any token."""
    if access() == "read-only":
        raise HTTPException(403, "This server is read-only.")
    if not api_token():
        raise HTTPException(403, f"Writes need a token, and the server has none. {_SET_A_TOKEN}")


@cache
def _open(workspace: Path) -> Store:
    return Store(workspace)


def _store() -> Store:
    return _open(workspace_path())


OpenStore = Annotated[Store, Depends(_store)]


def _run(run_id: str, store: OpenStore) -> Run:
    try:
        return get_run(store, run_id)
    except InputError:
        raise HTTPException(404, "There is no such run. GET /api/results lists them.") from None


StoredRun = Annotated[Run, Depends(_run)]
