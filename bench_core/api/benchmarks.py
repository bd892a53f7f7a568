"""Routes for runs: start one, follow it, read its report, and see the cases that it can be given."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException
from sse_starlette import EventSourceResponse, ServerSentEvent

from bench_core.api.dependencies import CALLER, REFUSALS, OpenStore, StoredRun, may_read, may_write
from bench_core.api.events import follow
from bench_core.api.report import failure_of, listing, report, status_of
from bench_core.api.shapes import Failed, GovernedCase, Listing, Report, Running, RunRequest, Started
from bench_core.config.presets import list_presets
from bench_core.config.run import RunConfig
from bench_core.errors import InputError, suggest
from bench_core.jobs import background
from bench_core.runs.plan.defaults import GOVERNED_CASES, backend_run
from bench_core.runs.plan.hosted import capped
from bench_core.schema import Task
from bench_core.store.activity import LAUNCHED, record_activity
from bench_core.store.database import Store
from bench_core.store.runs import ACTIVE, list_runs, model_labels
from bench_core.tasks import load_dataset

router = APIRouter(dependencies=[Depends(may_read)], responses=REFUSALS)
_EVENT_ON_THE_WIRE = {"type": "object", "properties": {name: {"type": "string"} for name in ("id", "event", "data")}}


@router.post("/benchmark/run", dependencies=[Depends(may_write)], tags=["Runs"])
def start_run(store: OpenStore, request: RunRequest | None = None) -> Started:
    """Run the governed cases on a backend, or run an operator's config. The run gets a process of its own."""
    config = _requested(store, request or RunRequest())
    run = background.launch(store, config.model_copy(update={"max_cost": capped(config.max_cost)}))
    record_activity(store, CALLER, LAUNCHED, run.run_id, model_labels(run))
    return Started(run_id=run.run_id)


def _requested(store: Store, request: RunRequest) -> RunConfig:
    selectors = [request.cases] if isinstance(request.cases, str) else request.cases or []
    cases = [name for name in selectors if name.strip() not in ("", "all")]
    if request.config is None:
        return backend_run(store, request.backend, cases)
    if request.backend:
        raise InputError("give 'backend' or 'config', not both: a config names its own models.")
    presets, _ = list_presets()
    if request.config not in presets:
        raise InputError(f"'config' takes the name of an operator's config. {suggest(request.config, presets)}")
    preset = presets[request.config]
    config = preset.part(**preset.settings)
    return config.model_copy(update={"cases": cases or config.cases})


@router.get(
    "/benchmark/events/{run_id}",
    response_class=EventSourceResponse,
    responses={200: {"content": {"text/event-stream": {"schema": _EVENT_ON_THE_WIRE}}}},
    tags=["Runs"],
)
def follow_run(store: OpenStore, run: StoredRun, last_event_id: Annotated[str, Header()] = "") -> EventSourceResponse:
    """Server-sent events whose data is `{run_id, event, timestamp, data}`: the history first, then each new one."""
    seen = int(last_event_id) if last_event_id.isdecimal() and len(last_event_id) < 20 else 0
    events = (
        ServerSentEvent(event.model_dump_json(), event=event.event, id=str(number), sep="\n")
        async for number, event in follow(store, run, seen)
    )
    return EventSourceResponse(events, sep="\n")


@router.get("/benchmark/{run_id}", tags=["Runs"])
def run_status(store: OpenStore, run: StoredRun) -> Report | Failed | Running:
    """`running`; `failed` with its error; or `done` with the fields of its report."""
    if status_of(run) == "running":
        return Running(run_id=run.run_id, status="running")
    if status_of(run) == "failed":
        return Failed(run_id=run.run_id, status="failed", error=failure_of(run))
    return report(store, run)


@router.get("/results", tags=["Results"])
def list_results(store: OpenStore) -> list[Listing]:
    """The runs that have ended and have results, newest first."""
    return [listing(store, run) for run in list_runs(store) if run.done and run.status not in ACTIVE]


@router.get("/results/{run_id}", tags=["Results"])
def run_report(store: OpenStore, run: StoredRun) -> Report:
    """For a run that is not `done`, this holds the cases that have been graded."""
    return report(store, run)


@router.get("/cases", tags=["Cases"])
def list_cases(store: OpenStore) -> list[GovernedCase]:
    return [_as_written(task) for task in load_dataset(GOVERNED_CASES, workspace=store.workspace).tasks]


@router.get("/cases/{case_id}", tags=["Cases"])
def one_case(store: OpenStore, case_id: str) -> GovernedCase:
    for case in list_cases(store):
        if case.case_id == case_id:
            return case
    raise HTTPException(404, "There is no such case. GET /api/cases lists them.")


def _as_written(task: Task) -> GovernedCase:
    case = task.settings.case
    chunks = [chunk.model_dump(exclude_none=True) for chunk in task.context]
    given = case | {"retrieved_policy_chunks": chunks, "scenario_context": task.input_text}
    return GovernedCase.model_validate(case | {"case_id": task.task_id, "input": given})
