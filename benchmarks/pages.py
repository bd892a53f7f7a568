"""How long each page takes in a real browser: on the demo, and on large views of `benchmarks.workspace`.

    python -m benchmarks.pages [--workspace FOLDER] [--rounds 3] [--only PART ...]

There are two views of a million results (one large run, and 111 small ones), and one of ten million (990 runs). Each
view gets a server that has just started. No figure is stored but those that the large run works out as it ends.
"""

import argparse
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from playwright.sync_api import BrowserContext, Page, sync_playwright

from bench_core.demo import fill_demo
from bench_core.query.ahead import store_figures_ahead
from bench_core.query.engine import Engine
from bench_core.review.labels import labels_by_row
from bench_core.store.database import Store
from bench_core.store.derived import figures_folder
from bench_core.store.prune import delete_run
from bench_core.store.runs import get_run, list_runs
from bench_core.store.verdicts import withdraw_verdicts
from bench_core.ui.pages import PAGES
from benchmarks.harness import CAPBENCH, environment, fake_provider, machine, process, require, run_command, scratch
from benchmarks.workspace import LARGE_RUN, ROUNDS, build, round_of

VIEWERS = 10
DEMO = "demo"
_MOST_RUNS = 990
"""Streamlit ignores an address with over 1,000 parameters, and the filters need a few. This is 9.9 million results."""
VIEWS = {
    DEMO: ["demo"],
    "one-run": [LARGE_RUN],
    "111-runs": round_of(0),
    "990-runs": [LARGE_RUN, *(run_id for number in range(ROUNDS) for run_id in round_of(number))][:_MOST_RUNS],
}
FILTERS = (("leaderboard", "Capability", "Answer accuracy"), ("slices", "Model", ""), ("rows", "Outcome", "failed"))
"""Each page, with the label of a filter on it and the option to choose. An empty option is the first."""
LABELS = 11
"""One more than the step in which the audit's figures move."""
TOUR = (
    "leaderboard",
    "compare",
    "slices",
    "release",
    "disagreement",
    "threshold",
    "review",
    "rows",
    "runs",
    "overview",
)
_DRAWN = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && document.querySelector('[data-testid=stMain] h1')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && [...document.querySelectorAll('[data-testid=stVegaLiteChart]')].every(c => c.querySelector('svg, canvas'))"""


@contextmanager
def dashboard(workspace: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [*CAPBENCH, "app", "--no-browser", "--port", str(port), "--workspace", str(workspace)]
    with process(command, env=environment(), stdout=subprocess.DEVNULL) as server:
        for _ in range(600):
            try:
                urlopen(f"http://127.0.0.1:{port}/_stcore/health").close()
                break
            except OSError:
                time.sleep(0.1)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
            print(f"The server's peak: {int(peak) / 1024:,.0f} MB", flush=True)


def drawn(page: Page) -> None:
    page.wait_for_function(_DRAWN, polling=20)
    # A red box without the error icon holds a finding, such as a failed gate.
    errors = page.get_by_test_id("stAlertContentError").filter(has=page.get_by_text("error", exact=True))
    require(not errors.count() and not page.get_by_test_id("stException").count(), f"{page.url} shows an error")


def timed(page: Page, gesture: Callable[[], object], then_true: str) -> float:
    """Time a gesture until this JavaScript is true and the page is drawn."""
    started = time.perf_counter()
    gesture()
    page.wait_for_function(then_true, polling=20)
    drawn(page)
    return time.perf_counter() - started


def click_to(page: Page, name: str) -> float:
    title = PAGES[name].title
    heading = "Capability Bench" if name == "overview" else title
    link = page.get_by_role("link", name=title).first.element_handle()  # Finding it is no part of the time.
    return timed(page, link.click, f"document.querySelector('[data-testid=stMain] h1')?.innerText == {heading!r}")


def address(url: str, name: str, runs: list[str]) -> str:
    return f"{url}/{'' if name == 'overview' else name}?{urlencode({'run': runs}, doseq=True)}"


def time_view(context: BrowserContext, store: Store, runs: list[str], rounds: int) -> Iterator[tuple[str, float]]:
    """Yield each action with the seconds that it takes on these runs."""
    shutil.rmtree(figures_folder(store), ignore_errors=True)
    if runs == [LARGE_RUN]:
        store_figures_ahead(Engine(store), [get_run(store, LARGE_RUN)])
    with dashboard(store.workspace) as url, context.new_page() as page:

        def visit(name: str) -> None:
            page.goto(address(url, name, runs))
            drawn(page)

        visit("settings")
        for name in TOUR:
            yield f"First click: {PAGES[name].title}", click_to(page, name)
        later = [[click_to(page, name) for name in TOUR] for _ in range(rounds)]
        for name, *seconds in zip(TOUR, *later, strict=True):
            yield f"Later click: {PAGES[name].title}", statistics.median(seconds)
        for name, label, option in FILTERS:
            visit(name)
            yield f"Filter: {label.lower()}, on {PAGES[name].title}", time_filter(page, label, option)
        visit("threshold")
        yield "Filter: threshold, on Near threshold", time_threshold(page)
        click_to(page, "review")
        next_rows = time_labels(page)
        yield "Next row on Review, median", statistics.median(next_rows)
        yield "Next row on Review, slowest", max(next_rows)
    labels = labels_by_row(store, runs).values()
    withdraw_verdicts(store, [label for given in labels for label in given])


def time_filter(page: Page, label: str, option: str) -> float:
    """Time the choice of a value that the server has not seen."""
    page.get_by_role("combobox", name=label).click()
    choice = page.get_by_role("option", name=option or None).first
    choice.hover()  # This waits for the list to finish opening.
    # The server puts the choice in the address as the page's script starts.
    return timed(page, choice.click, f"new URLSearchParams(location.search).has({label.lower()!r})")


def time_threshold(page: Page) -> float:
    heading, times = "document.body.innerText.match(/Ranks at .*/)?.[0]", []
    move = partial(page.get_by_role("slider").first.press, "ArrowRight")
    for _ in range(3):
        times.append(timed(page, move, f"{heading} != {page.evaluate(heading)!r}"))
    return statistics.median(times)


def time_labels(page: Page) -> list[float]:
    """Give blind labels, and time each from the key to the moment at which the next row can be labelled."""
    page.get_by_label("Your name").fill("benchmark")
    page.keyboard.press("Enter")
    page.wait_for_timeout(1000)
    drawn(page)
    times = []
    for _ in range(LABELS):
        started = time.perf_counter()
        page.keyboard.press("p")
        while page.locator(".bar[aria-busy]").count():
            page.wait_for_timeout(20)
        times.append(time.perf_counter() - started)
        drawn(page)
        require("Recorded" in page.locator(".bar").inner_text(), "a label was not recorded")
    return times


def time_views(context: BrowserContext, store: Store, views: list[str], rounds: int) -> None:
    """Print each action's seconds on each view, and how much more that is than on the demo."""
    demo = Store(store.workspace / ".demo")
    fill_demo(demo)
    with dashboard(demo.workspace) as url, context.new_page() as page:
        page.goto(f"{url}/leaderboard")  # So that the first view does not pay for starting the browser.
        drawn(page)
    times: dict[str, dict[str, float]] = {}
    for view in dict.fromkeys([DEMO, *views]):
        print(f"\n| {view} | Seconds | More than on the demo |", flush=True)
        own = times[view] = {}
        for action, seconds in time_view(context, demo if view == DEMO else store, VIEWS[view], rounds):
            own[action] = seconds
            print(f"| {action} | {seconds:.2f} | {seconds - times[DEMO][action]:+.2f} |", flush=True)


def watch_live_run(context: BrowserContext, store: Store) -> None:
    with scratch() as folder, fake_provider("--latency-ms", 200) as provider, dashboard(store.workspace) as url:
        run_id = f"live-{int(time.time())}"
        command = [*run_command(folder, 5000, provider.model, concurrency=8)[:-1], str(store.workspace)]
        with process([*command, "--run-id", run_id], env=environment(), stdout=subprocess.DEVNULL) as run:
            while not any(each.run_id == run_id and each.done for each in list_runs(store)):
                time.sleep(0.5)
            tabs, views = [context.new_page() for _ in range(VIEWERS)], 0
            names = ["runs", "leaderboard", "rows", "slices", "disagreement"]
            while run.poll() is None:
                for number, tab in enumerate(tabs):
                    tab.goto(f"{url}/{names[number % len(names)]}?run={run_id}", wait_until="commit")
                for tab in tabs:
                    drawn(tab)
                views += VIEWERS
            require(run.returncode == 0, "the live run did not complete")
        print(f"{VIEWERS} viewers loaded {views} pages during a run of 5,000 tasks, with no error")
        delete_run(store, run_id, ())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workspace", type=Path, help="keep the store here, and use it again if it is filled")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[*VIEWS, "live"], default=[*VIEWS, "live"], metavar="PART")
    arguments = parser.parse_args()
    views = [part for part in arguments.only if part in VIEWS]
    with scratch() as folder, sync_playwright() as playwright:
        build(store := Store(arguments.workspace or folder), ROUNDS if "990-runs" in views else 1)
        runs = list_runs(store)
        print(f"{len(runs):,} runs, {sum(run.done for run in runs):,} results; {machine()}")
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.set_default_timeout(120_000)
        if views:
            time_views(context, store, views, arguments.rounds)
        if "live" in arguments.only:
            watch_live_run(context, store)


if __name__ == "__main__":
    main()
