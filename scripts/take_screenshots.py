"""Take the manual's screenshots from a fresh demo workspace. It needs Chromium and the dev tools.

python -m scripts.take_screenshots [NAME ...] [--workspace FOLDER] [--folder docs/images]
"""

import argparse
import shutil
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from bench_core.config.paths import bundled
from bench_core.demo import fill_demo
from bench_core.query.frames import frame
from bench_core.reports.report import html_report
from bench_core.reports.scorecard import current_scorecard
from bench_core.store.database import Store
from benchmarks.harness import scratch
from benchmarks.pages import dashboard, drawn

_RELEASES = {"a": "demo-release-1:Assistant", "b": "demo-release-3:Assistant"}
_PAGES = {
    "leaderboard": ("leaderboard", {"run": "demo"}),
    "cheapest": ("leaderboard", {"run": "demo-costs", "loss": "10", "view": "frontier"}),
    "prompt-grid": ("leaderboard", {"run": "demo-tickets"}),
    "compare": ("compare", _RELEASES | {"view": "slices"}),
    "slices": ("slices", {"run": "demo-release-3"}),
    "themes": ("slices", {"run": "demo-release-3", "view": "themes"}),
    "disagreement": ("disagreement", {"run": "demo"}),
    "threshold": ("threshold", {"run": "demo"}),
    "review": ("review", {"run": "demo"}),
    "judge": ("judge", {"run": "demo-tickets"}),
    "release": ("release", {"run": "demo-release-3", "baseline": "demo-release-1"}),
    "monitor": ("monitor", {"monitor": "demo-support"}),
}


def _failed_task(store: Store, run_id: str, capability: str) -> dict[str, str]:
    """Return the parameters of the task page for a failure of the run's last system."""
    rows = frame(store, [run_id])
    row = rows[(rows["capability"] == capability) & ~rows["passed"].fillna(True)].iloc[-1]
    answer = f"{run_id}:{row['model_name']}"
    return {"run": run_id, "task": row["task_hash"], "answer": answer, "repeat": str(row["repeat"])}


def _addresses(store: Store, url: str, report: Path) -> dict[str, str]:
    pages = _PAGES | {
        "task": ("task", _failed_task(store, "demo-agents", "agentic_task_completion")),
        "rag": ("task", _failed_task(store, "demo", "rag")),
    }
    addresses = {name: f"{url}/{page}?{urlencode(parameters)}" for name, (page, parameters) in pages.items()}
    return addresses | {"report": report.as_uri()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="take these alone")
    parser.add_argument("--workspace", type=Path, help="keep the demo here, and use it again if it is filled")
    parser.add_argument("--folder", type=Path, default=bundled("docs/images"))
    arguments = parser.parse_args()
    with scratch() as folder:
        store = Store(arguments.workspace or folder)
        fill_demo(store)
        report = folder / "report.html"
        report.write_text(html_report(current_scorecard(store, "demo")), encoding="utf-8")
        with dashboard(store.workspace) as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            page = browser.new_page(viewport={"width": 1360, "height": 900})
            addresses = _addresses(store, url, report)
            for name in arguments.names or addresses:
                page.goto(addresses[name])
                if name != "report":
                    drawn(page)
                page.wait_for_timeout(1000)  # Tables are painted on a canvas, which gives no sign when it is done.
                page.screenshot(path=arguments.folder / f"{name}.png")


if __name__ == "__main__":
    main()
