import gc
import json
import os
import subprocess
import sys
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
from hypothesis import settings

from tests.provider import Provider, add
from tests.support import ROOT

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Collect garbage as seldom as the command does, and leave the imported modules out of the search."""
    gc.set_threshold(50_000)
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path):
    """No test sees the developer's keys, endpoints, `.env` or workspace."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "OLLAMA_", "SUT_", "EVAL_JUDGE_", "BANKING_", "CAPBENCH_", "AZURE_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(autouse=True)
def judges_are_not_screened(request, monkeypatch):
    """Most tests script a judge that gives one fixed reply, and count its calls. It stays an unchecked judge."""

    async def allows(self, judging):
        return True

    if not request.node.get_closest_marker("screens_judges"):
        monkeypatch.setattr("bench_core.runs.execute.judge_screening.JudgeScreening.allows", allows)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public benchmarks and labelled outputs, which is not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def graded_in_public(public_data, tmp_path_factory):
    """The results frame of a labelled file. It is graded once, for all tests and workers."""
    import bench_core
    from bench_core.query.frames import frame
    from bench_core.store.database import Store

    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def results(name):
        store = Store(shared / f"graded-{name}")
        with store.lock(".test"):
            if bench_core.list_runs(workspace=store.workspace).empty:
                bench_core.grade(public_data / "labelled" / f"{name}.jsonl", run_id=name, workspace=store.workspace)
        return frame(store, [name])

    return results


@pytest.fixture
def fake_openai():
    """Start the fake provider with the given flags; gives its `url` and `stats()`."""
    servers = []

    def start(*flags):
        command = [sys.executable, str(ROOT / "tests" / "fake_openai.py"), *map(str, flags)]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        origin = f"http://127.0.0.1:{int(servers[-1].stdout.readline())}"
        return SimpleNamespace(url=f"{origin}/v1", stats=lambda: json.load(urlopen(f"{origin}/stats")))

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def provider():
    """Start a scripted provider (see `tests/provider.py`); by default it adds two numbers."""
    servers = []

    def start(reply=add):
        servers.append(Provider(reply))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("bench_core.targets.throttle._FIRST_BACKOFF_S", 0.001)


@pytest.fixture
def capbench(capsys, monkeypatch):
    """Run the command line in this process; gives `code`, `out`, `err` and `json()`."""
    from bench_core.cli import main

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["capbench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit_.value.code or 0, out=out, err=err, json=lambda: json.loads(out))

    return call


@pytest.fixture
def browser():
    """One for each test: while Playwright is open, its event loop stops `asyncio.run` in this thread."""
    from tests.browsing import launch_browser

    yield from launch_browser()


@pytest.fixture
def page(browser):
    """A tab in headless Chromium, 1440 pixels wide."""
    context = browser.new_context(viewport={"width": 1440, "height": 1400}, reduced_motion="reduce")
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def dashboard():
    """Start the app on a workspace (default `runs`), with more arguments or variables; gives `url` and `stop()`."""
    from tests.browsing import Dashboard

    servers = []

    def start(*arguments, **settings):
        servers.append(Dashboard(*arguments, **settings))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
