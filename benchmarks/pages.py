"""How long each page takes in a real browser with a million results in the store.

    python -m benchmarks.pages [--results 1000000] [--runs 1] [--workspace FOLDER]

The results are synthetic: ten scripted systems whose answers are drawn from a few dozen that the real grader scored.
Cold is a page's first visit, in a new tab, on a server that has just started. Warm is a later one: by a click in an
open tab, or in a new tab, which has to start Streamlit's scripts again.
"""

import argparse
import random
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from playwright.sync_api import BrowserContext, Page, sync_playwright

from bench_core.checks.base import Survey
from bench_core.config.load import parse_config
from bench_core.runner.plan import equip
from bench_core.runner.provenance import new_run
from bench_core.schema import Response, Task
from bench_core.store.bulk import batches
from bench_core.store.database import Store
from bench_core.store.frames import frame
from bench_core.store.prune import delete_run
from bench_core.store.responses import Answer, insert_answers
from bench_core.store.results import save_results
from bench_core.store.runs import create_run, list_runs, update_run
from bench_core.ui.pages import PAGES
from benchmarks.harness import CAPBENCH, environment, fake_provider, machine, process, require, run_command, scratch

MODELS = 10
VIEWERS = 10
_CITIES = ["Paris", "Lima", "New Delhi", "Buenos Aires", "Addis Ababa", "Oslo"]
_RIGHT = ["{}", "It is {}.", "The capital is {}, a large city.", "Probably {} or near it"]
_WRONG = ["Atlantis", "I don't know.", "It is not {}.", "New Atlantis, I think."]
_DRAWN = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && document.querySelector('[data-testid=stMain] h1')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && [...document.querySelectorAll('[data-testid=stVegaLiteChart]')].every(c => c.querySelector('svg, canvas'))"""


def fill(store: Store, run_id: str, count: int) -> None:
    draw = random.Random(run_id)
    tasks = [
        Task(
            task_id=f"t{n}",
            input_text=f"What is the capital of country {n}?" + " Be brief." * (n % 5),
            expected_output=_CITIES[n % len(_CITIES)],
            capability="answer_accuracy" if n % 4 else "reasoning_logic",
            category=f"topic {n % 23}",
            metadata={"difficulty": n % 7, "region": f"region {n % 11}"},
        )
        for n in range(count // MODELS)
    ]
    models = [{"name": f"model {number}", "provider": "mock"} for number in range(MODELS)]
    plan = equip(
        parse_config({"run_id": run_id, "models": models}),
        [("synthetic", t) for t in tasks],
        lambda _: Survey(),
        systems=False,
    )
    create_run(store, new_run(plan, "grade", len(tasks) * MODELS), plan.tasks)
    graded = {}
    for number, model in enumerate(models):
        for batch in batches(tasks, 20_000):
            answers, results = [], []
            for task in batch:
                right = draw.random() < 0.6 + 0.02 * number - 0.03 * task.metadata["difficulty"]
                text = draw.choice(_RIGHT if right else _WRONG).format(task.expected_output)
                response = Response(text=text, latency_ms=draw.uniform(200, 400 + 90 * number), cost=1e-5 * number)
                if (kind := (task.capability, task.expected_output, text)) not in graded:
                    attempt = (0, response, plan.grader.assess(task, response, {}))
                    graded[kind] = plan.grader.conclude(task, "", [attempt])[0]
                answers.append(Answer(model["name"], task.task_id, 0, response))
                results.append(replace(graded[kind], task_id=task.task_id, model_name=model["name"]))
            with store.write() as connection:
                insert_answers(connection, run_id, answers)
                save_results(connection, run_id, [(a.id, r) for a, r in zip(answers, results, strict=True)])
    update_run(store, run_id, status="complete")
    frame(store, [run_id])  # As the end of a run does.


@contextmanager
def dashboard(workspace: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [*CAPBENCH, "app", "--no-browser", "--port", str(port), "--workspace", str(workspace)]
    with process(command, env=environment(), stdout=subprocess.DEVNULL):
        for _ in range(600):
            try:
                urlopen(f"http://127.0.0.1:{port}/_stcore/health").close()
                break
            except OSError:
                time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"


def drawn(page: Page) -> None:
    page.wait_for_function(_DRAWN, polling=20)
    failed = page.locator("[data-testid=stException], [data-testid=stAlertContentError]", has_not_text="Fail.")
    require(not failed.count(), f"{page.url} shows an error")


def visit(context: BrowserContext, url: str) -> float:
    with context.new_page() as page:
        started = time.perf_counter()
        page.goto(url, wait_until="commit")
        drawn(page)
        return time.perf_counter() - started


def change(page: Page, gesture: Any, then_shown: str) -> float:
    started = time.perf_counter()
    gesture()
    page.wait_for_function(f"() => document.body.innerText.includes({then_shown!r})", polling=20)
    drawn(page)
    return time.perf_counter() - started


def come_back(page: Page) -> float:
    """Leave by the menu, and time the way back: by the menu too, or for a task by the Back button."""
    title, menu = page.locator("[data-testid=stMain] h1").inner_text(), page.get_by_test_id("stSidebar")
    other, words = ("Datasets", "All datasets") if title == "Settings" else ("Settings", "In effect")
    change(page, menu.get_by_role("link", name=other).click, words)
    link = menu.get_by_role("link", name="Overview" if title == "Capability Bench" else title)
    gesture = link.click if link.count() else page.go_back
    started = time.perf_counter()
    gesture()
    page.wait_for_function(
        f"() => document.querySelector('[data-testid=stMain] h1')?.innerText == {title!r}", polling=20
    )
    drawn(page)
    return time.perf_counter() - started


def time_pages(context: BrowserContext, store: Store) -> None:
    task = frame(store, [list_runs(store)[0].run_id])["task_hash"].iloc[0]
    with dashboard(store.workspace) as url:
        visit(context, f"{url}/cases")  # So that the first page does not pay for starting the browser.
    print("| Page | Cold s | Warm, by a click s | Warm, in a new tab s |\n|---|---|---|---|")
    for name in PAGES:
        path = {"overview": "", "task": f"task?task={task}"}.get(name, name)
        colds = []
        for _ in range(2):
            with dashboard(store.workspace) as url:
                colds.append(visit(context, f"{url}/{path}"))
        with dashboard(store.workspace) as url:
            cold = statistics.median([*colds, visit(context, f"{url}/{path}")])
            new_tab = statistics.median(visit(context, f"{url}/{path}") for _ in range(3))
            with context.new_page() as page:
                page.goto(f"{url}/{path}")
                drawn(page)
                clicked = statistics.median(come_back(page) for _ in range(3))
        print(f"| {PAGES[name].title} | {cold:.2f} | {clicked:.2f} | {new_tab:.2f} |", flush=True)


def time_changes(context: BrowserContext, store: Store) -> None:
    """Each to a value that the server has not seen."""
    with dashboard(store.workspace) as url, context.new_page() as page:
        page.goto(f"{url}/threshold")
        drawn(page)
        slider = page.get_by_role("slider").first
        moves = [change(page, lambda: slider.press("ArrowRight"), f"Ranks at 0.5{step}") for step in range(1, 6)]
        print(f"Threshold change: {statistics.median(moves):.2f} s")
        for name, label, option, shown in (
            (
                "leaderboard",
                "Capability",
                "Answer accuracy",
                f"n = {len(frame(store, ['run-0'])) // MODELS * 3 // 4:,}",
            ),
            ("slices", "Model", "model 3 [scripted]", "model 3 [scripted] passes"),
            ("rows", "Outcome", "failed", "rows. 0 of"),
        ):
            page.goto(f"{url}/{name}")
            drawn(page)
            page.get_by_role("combobox", name=label).click()
            (choice := page.get_by_role("option", name=option)).hover()  # Waits for the list to finish opening.
            seconds = change(page, choice.click, shown)
            print(f"{label} filter on {PAGES[name].title}: {seconds:.2f} s")


def watch_live_run(context: BrowserContext, store: Store) -> None:
    with scratch() as folder, fake_provider("--latency-ms", 200) as provider, dashboard(store.workspace) as url:
        run_id = f"live-{int(time.time())}"
        command = [*run_command(folder, 5000, provider.model, concurrency=8, reuse=False)[:-1], str(store.workspace)]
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
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=1, help="spread them over this many runs; pages open on the newest")
    parser.add_argument("--workspace", type=Path, help="keep the store here, and use it again if it is filled")
    parser.add_argument("--only", choices=["pages", "changes", "live"])
    arguments = parser.parse_args()
    with scratch() as folder, sync_playwright() as playwright:
        store = Store(arguments.workspace or folder)
        for number in range(len(list_runs(store)), arguments.runs):
            fill(store, f"run-{number}", arguments.results // arguments.runs)
        print(f"{sum(run.done for run in list_runs(store)):,} results; {machine()}")
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.set_default_timeout(120_000)
        for name, step in {"pages": time_pages, "changes": time_changes, "live": watch_live_run}.items():
            if arguments.only in (None, name):
                step(context, store)


if __name__ == "__main__":
    main()
