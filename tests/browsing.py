"""A real browser and a real server, and the few gestures that Streamlit's widgets need."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from tests.support import CAPBENCH, free_port, wait_until

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_NO_OPTIMISER = "--js-flags=--no-opt --no-maglev"
"""A test's tab does not live long enough to gain from JavaScript's optimising compilers."""
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The headless shell has no window or toolbar of its own to draw, and takes less CPU."""


def launch_browser(*arguments):
    names = (os.environ.get("CHROMIUM"), *_BROWSERS)
    path = next(filter(None, (shutil.which(name) for name in names if name)), None)
    if path is None:
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*_QUIET, _NO_OPTIMISER, *arguments])
        yield browser
        browser.close()


class Dashboard:
    def __init__(self, *arguments, workspace="runs", port=None, env=None, command=(*CAPBENCH, "app")):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(f"dashboard-{self.port}.log").resolve()
        options = ["--port", str(self.port), "--no-browser", "--workspace", str(workspace), *arguments]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen([*command, *options], stdout=log, stderr=log, env=os.environ | (env or {}))
        wait_until(self._is_up)

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return urlopen(f"{self.url}/_stcore/health", timeout=5).status == 200
        except (URLError, OSError):
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()


def settle(page):
    """Wait until the script has run and its charts and tables are drawn."""
    idle = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
        && document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
        && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
        && [...document.querySelectorAll('[data-testid=stVegaLiteChart]')].every(c => c.querySelector('svg, canvas'))"""
    for _ in range(2):  # A page that changes its own address runs again.
        page.wait_for_timeout(250)
        page.wait_for_function(idle, polling=50)
    assert not page.get_by_test_id("stException").count(), "the page raised an error"


def visit(page, url):
    page.goto(url)
    settle(page)


def choose(page, label, option, within=None):
    box = (within or page).get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)
    if page.get_by_role("listbox").count():  # A multiselect stays open. On a closed box, Escape clears the choice.
        page.keyboard.press("Escape")


def enter(page, label, text, within=None):
    field = (within or page).get_by_label(label, exact=True).first
    field.fill(str(text))
    field.press("Enter")
    settle(page)


def press(page, name, role="button"):
    page.get_by_test_id("stMain").get_by_role(role, name=name).first.click()
    settle(page)


def click_mark(page, description):
    """Click the topmost bar, cell or point whose accessible label holds this text."""
    marks = ", ".join(
        f'[aria-roledescription="{kind}"][aria-label*="{description}"]' for kind in ("bar", "rect mark", "circle")
    )
    page.locator(marks).last.click(position={"x": 4, "y": 4}, force=True)
    settle(page)


def open_row(page, number=0, table=0, row_height=33):
    """Click the button at the start of a table's row. The table is a canvas, so this goes by position."""
    grid = page.get_by_test_id("stDataFrame").nth(table)
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    x, y = box["x"] + 35, box["y"] + 33 + row_height * (number + 0.5)
    page.mouse.move(x, y)
    page.wait_for_timeout(200)
    page.mouse.click(x, y, delay=50)
    settle(page)
