"""Schemathesis makes valid and invalid requests from the OpenAPI document.

For a longer pass, set SCHEMATHESIS_EFFORT="--max-examples 100".
"""

import os
import subprocess
import sys
import threading

import pytest
import uvicorn
from starlette.applications import Starlette

import bench_core
from bench_core.api import api_mount
from bench_core.store.runs import update_run
from tests.serving import DECISION, TOKEN, every_backend_at
from tests.support import ROOT, free_port, wait_until

CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance,ignored_auth"


@pytest.fixture
def server(provider, monkeypatch):
    """Whatever is generated, it can call nothing but a loopback mock."""
    os.environ.update(every_backend_at(provider(lambda request: DECISION)), CAPBENCH_API_TOKEN=TOKEN)
    # Configs name endpoints of their own, so none is on offer.
    monkeypatch.setattr("bench_core.api.benchmarks.list_presets", lambda: ({}, []))
    # Runs are checked and stored, but dozens of processes would swamp the machine.
    monkeypatch.setattr(
        "bench_core.jobs.background._start_process",
        lambda store, job: update_run(store, job.run_id, status="cancelled"),
    )
    port = free_port()
    running = uvicorn.Server(uvicorn.Config(Starlette(routes=[api_mount()]), "127.0.0.1", port, log_level="error"))
    thread = threading.Thread(target=running.run)
    thread.start()
    wait_until(lambda: running.started)
    yield f"http://127.0.0.1:{port}/api"
    running.should_exit = True
    thread.join()


def test_no_request_causes_a_server_error(server):
    bench_core.run(ROOT / "configs/governed_mock.yaml", cases=["PR-001"])
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server}/openapi.json", "--url", server]
    options = ["--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--seed", "1", "--no-color"]
    effort = os.environ.get("SCHEMATHESIS_EFFORT", "--phases fuzzing --max-examples 15").split()
    done = subprocess.run([*command, *options, *effort], capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert "Tested: 12" in done.stdout
