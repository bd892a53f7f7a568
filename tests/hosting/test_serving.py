"""Real servers, started as a person or a hosting service would start them."""

import os
import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support import ROOT, free_port, wait_until


def test_the_command_refuses_another_address_without_a_choice(capbench):
    refused = capbench("app", "--host", "0.0.0.0")
    assert (refused.code, "--access" in refused.err) == (2, True)


@pytest.mark.parametrize("prefix", ["https://example.com/bench", "/a b", "/../a", "/a?b"])
def test_the_command_refuses_a_prefix_that_is_no_path(capbench, prefix):
    assert "such as /bench" in capbench("app", "--path-prefix", prefix).err


def test_the_command_says_when_its_port_is_taken(capbench):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in capbench("app", "--port", taken.getsockname()[1]).err


def test_streamlit_run_on_every_address_shows_nothing_without_a_choice():
    port = free_port()
    options = ["--server.address=0.0.0.0", f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", *options]
    server = subprocess.Popen(command, env=os.environ | {"CAPBENCH_API_TOKEN": "t"}, stdout=subprocess.DEVNULL)

    def is_up():
        with suppress(httpx.TransportError):
            return client.get("/_stcore/health").status_code == 200

    try:
        headers = {"Authorization": "Bearer t"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False) as client:
            wait_until(is_up)
            for path in ("/", "/rows", "/api/results", "/media/a.csv"):
                reply = client.get(path)
                assert (reply.status_code, "CAPBENCH_ACCESS=read-only" in reply.text) == (403, True)
        with pytest.raises(InvalidStatus, match="403"), connect(f"ws://127.0.0.1:{port}/_stcore/stream", proxy=None):
            pass
    finally:
        server.kill()
        server.wait()
