"""The HTTP API, which `app.py` mounts at `/api`. Importing it imports FastAPI, so the command line never does."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.routing import Mount

from bench_core import __version__
from bench_core.api import benchmarks, monitors, settings
from bench_core.errors import InputError, StoreError
from bench_core.secrets import hide

MAX_REQUEST_BYTES = 64 * 1024


def api_mount(path_prefix: str = "") -> Mount:
    return Mount(f"{path_prefix}/api", app=create_api(), max_body_size=MAX_REQUEST_BYTES)


def create_api() -> FastAPI:
    api = FastAPIOffline(
        title="Capability Bench",
        version=__version__,
        description="Start runs, follow them and read their reports. Writes need `CAPBENCH_API_TOKEN` as a bearer "
        "token. Once it is set, reads need it too.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={InputError: _refuse, StoreError: _refuse, RequestValidationError: _refuse_shape},
    )
    api.include_router(benchmarks.router)
    api.include_router(monitors.router)
    api.include_router(settings.router)
    return api


async def _refuse(_request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": hide(str(error))}, 400 if isinstance(error, InputError) else 503)


async def _refuse_shape(_request: Request, error: RequestValidationError) -> JSONResponse:
    """Reply 422 to a malformed request. FastAPI's own reply repeats the input, and a misplaced value may be a key."""
    problems = [{name: problem[name] for name in ("loc", "msg", "type")} for problem in error.errors()]
    return JSONResponse({"detail": problems}, 422)
