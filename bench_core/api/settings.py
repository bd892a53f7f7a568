"""Routes for the default system and judge."""

from fastapi import APIRouter, Depends

from bench_core.api.dependencies import CALLER, REFUSALS, OpenStore, may_read, may_write
from bench_core.api.shapes import Configuration, ConnectionRequest, ConnectionResult, RuntimeChange
from bench_core.config.environment import setting
from bench_core.runs.plan.defaults import change_defaults, current_defaults, try_backend
from bench_core.store.activity import CHANGED_DEFAULTS, describe_changes, record_activity
from bench_core.tasks.cases import DEFAULT_CRITERIA

router = APIRouter(prefix="/config", dependencies=[Depends(may_read)], responses=REFUSALS, tags=["Settings"])


@router.get("")
def configuration(store: OpenStore) -> Configuration:
    """The settings in effect. No secret is among them."""
    return Configuration(
        **current_defaults(store).in_effect().model_dump(),
        thresholds={
            name.removesuffix("_threshold"): value
            for name, value in DEFAULT_CRITERIA.items()
            if name != "consistency_runs"
        },
        has_openai_api_key=setting("OPENAI_API_KEY") is not None,
    )


@router.post("/runtime", dependencies=[Depends(may_write)])
def change_configuration(store: OpenStore, change: RuntimeChange) -> Configuration:
    """Stored in the workspace, so it outlives a restart and wins over the environment."""
    changes = change.model_dump(exclude_none=True)
    change_defaults(store, changes)
    record_activity(store, CALLER, CHANGED_DEFAULTS, detail=describe_changes(changes))
    return configuration(store)


@router.post("/test-connection", dependencies=[Depends(may_write)])
def try_connection(store: OpenStore, request: ConnectionRequest) -> ConnectionResult:
    """Make one real request to the system or the judge."""
    found = try_backend(store, "sut" if request.target == "sut" else "judge", request.backend, request.model or "")
    message = f"{found.name}: {found.message}"
    return ConnectionResult(ok=found.ok, target=request.target, backend=request.backend, message=message)
