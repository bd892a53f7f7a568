"""What it costs to add a day to a monitor on day 2 and on day 365, and how long its page takes with a year behind it.

    python -m benchmarks.monitor [--chats 2750] [--workspace FOLDER] [--no-page]

The year is made by copying one graded day in SQL, as grading a million scripted chats would only take longer. The days
that are timed go through the product's own path, redaction included.
"""

import argparse
import random
import shutil
import statistics
import time
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright
from sqlalchemy import Connection

from bench_core.config.monitors import parse_monitor_config
from bench_core.demo.support_bot import fill_monitor
from bench_core.monitors.status import monitor_status
from bench_core.monitors.upkeep import add_conversations
from bench_core.store.database import Store
from bench_core.store.monitors import find_monitor
from benchmarks.harness import machine, require, scratch
from benchmarks.pages import click_to, dashboard, drawn, timed

NAME = "bot"
_CONFIG = {"checks": [{"name": "helps", "type": "must_not_include", "value": "cannot"}], "redact": {"names": False}}
_SHOWS = "document.body.innerText.includes('%s')"
_TIMED_CHATS, _ROUNDS, _YEAR = 500, 5, 365


def day_of(number: int) -> str:
    return (date(2025, 1, 1) + timedelta(days=number - 1)).isoformat()


def chats(number: int, size: int, broken: bool = False) -> list[dict[str, Any]]:
    rng, rows = random.Random(f"{number} {size}"), []
    for _ in range(size):
        topic, order = rng.randrange(16), rng.getrandbits(48)
        is_good = rng.random() < (0.3 if broken and topic == 0 else 0.92)
        reply = "It is on its way, and should be with you by the end of the week." if is_good else "I cannot find it."
        rows.append(
            {
                "conversation_id": f"chat-{order:x}",
                "timestamp": f"{day_of(number)}T12:00:00Z",
                "topic": f"topic {topic}",
                "channel": rng.choice(["web", "app", "phone", "shop"]),
                "latency_ms": rng.randrange(400, 2000),
                "cost": 0.002,
                "messages": [
                    {"role": "user", "content": f"Could you tell me where my order x{order:x} has got to?"},
                    {"role": "assistant", "content": reply},
                ],
            }
        )
    return rows


def _copy(connection: Connection, table: str, where: str, **changed: str) -> None:
    columns = [row.name for row in connection.exec_driver_sql(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
    connection.exec_driver_sql(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where}")


def copy_first_day(store: Store, number: int, size: int) -> None:
    """The first day's responses have the ids from 1 to `size`."""
    first, run_id, day = f"run_id = '{NAME}@{day_of(1)}'", f"'{NAME}@{day_of(number)}'", f"'{day_of(number)}'"
    theirs, moved = f"response_id BETWEEN 1 AND {size}", f"response_id + {size * (number - 1)}"
    new_hash = f"task_hash || '-{number}'"
    with store.write() as connection:
        _copy(connection, "runs", first, run_id=run_id, requested_id=run_id)
        _copy(connection, "tasks", f"rowid <= {size}", task_hash=new_hash, content_key=f"content_key || {number}")
        _copy(connection, "run_tasks", first, run_id=run_id, task_hash=new_hash)
        _copy(connection, "responses", first, id=f"id + {size * (number - 1)}", run_id=run_id)
        _copy(connection, "results", first, run_id=run_id, response_id=moved)
        _copy(connection, "result_notes", theirs, response_id=moved)
        _copy(connection, "verdicts", theirs, id="NULL", run_id=run_id, response_id=moved)
        _copy(connection, "monitor_conversations", theirs, key="lower(hex(randomblob(10)))", day=day, response_id=moved)
        _copy(connection, "monitor_days", first, day=day, run_id=run_id)


def seconds_to_add(store: Store, rows: list[dict[str, Any]]) -> float:
    """Return the CPU time, which other work on the machine changes less than it does the time on the clock."""
    started = time.process_time()
    add_conversations(store, NAME, [rows])
    return time.process_time() - started


def started(folder: Path, size: int) -> Store:
    store = Store(folder)
    add_conversations(store, NAME, [chats(1, size)], parse_monitor_config(_CONFIG))
    return store


def time_the_page(store: Store) -> None:
    with dashboard(store.workspace) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{url}/settings")
        drawn(page)
        clicks = []
        for _ in range(4):
            clicks.append(click_to(page, "monitor"))
            click_to(page, "settings")
        print(f"Monitor page: first click {clicks[0]:.2f} s, later clicks {statistics.median(clicks[1:]):.2f} s")
        click_to(page, "monitor")
        seconds = timed(page, page.get_by_role("button", name="See what failed").first.click, _SHOWS % "Why it failed")
        print(f"An alert's examples: {seconds:.2f} s")
        seconds = timed(page, page.get_by_role("link", name="Conversations").click, _SHOWS % "passed and")
        print(f"Its conversations on Rows: {seconds:.2f} s")


def time_adding(old: Store, folder: Path, size: int) -> None:
    started(old.workspace, size)
    for number in range(2, _YEAR):
        copy_first_day(old, number, size)
    early, late = [], []
    for round_ in range(_ROUNDS):
        young = started(folder / f"young-{round_}", _TIMED_CHATS)
        early.append(seconds_to_add(young, chats(2, _TIMED_CHATS)))
        late.append(seconds_to_add(old, chats(_YEAR + round_, _TIMED_CHATS)))
    last = _YEAR + _ROUNDS
    small = [seconds_to_add(old, chats(last, few)) for few in range(5, 10)]
    add_conversations(old, NAME, [chats(last, size, broken=True)])
    on_day_2, on_day_365 = statistics.median(early), statistics.median(late)
    print(f"A day of {_TIMED_CHATS}: {on_day_2:.3f} CPU s on day 2, {on_day_365:.3f} on day {_YEAR}")
    print(f"A batch of 5 to 9: {statistics.median(small):.3f} CPU s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--chats", type=int, default=2750, help="a day's conversations in the year that is copied")
    parser.add_argument("--workspace", type=Path, help="keep the store here. If it is filled, time the page alone")
    parser.add_argument("--no-page", action="store_true")
    given = parser.parse_args()
    with scratch() as folder:
        store = Store(given.workspace or folder / "old")
        if find_monitor(store, NAME) is None:
            time_adding(store, folder, given.chats)
        status = monitor_status(store, NAME)
        require(bool(status.standing), "the broken topic raised no alert")
        print(f"{sum(day.received for day in status.days):,} conversations; {machine()}", flush=True)
        if not given.no_page:
            fill_monitor(demo := Store(folder / "demo"))
            for title, timed_store in (("The demo's monitor", demo), ("A year", store)):
                print(title)
                time_the_page(timed_store)


if __name__ == "__main__":
    main()
