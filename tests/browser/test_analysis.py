"""The analyst's way through the app, in a real browser."""

import csv
import json

from playwright.sync_api import expect

import bench_core
from bench_core.review.labels import labels_by_row
from bench_core.store.database import Store
from bench_core.ui.pages import PAGES
from bench_core.ui.tables import WRAPPED_ROW_HEIGHT
from tests.browsing import choose, click_mark, enter, open_row, press, settle, visit
from tests.support import write_jsonl


def main(page):
    return page.get_by_test_id("stMain")


def test_from_the_leaderboard_to_a_slice_a_row_a_review_and_a_changed_figure(capitals, page, dashboard):
    app = dashboard()
    visit(page, f"{app.url}/leaderboard")
    expect(main(page)).to_contain_text("good is best, at 80.0%")

    press(page, "Where does it fail?", "link")
    expect(main(page)).to_contain_text("Where region is south, good passes 0.0%")
    click_mark(page, "region is south")
    expect(main(page)).to_contain_text("20 rows. 0 passed and 20 failed")
    rows_url = page.url

    open_row(page, row_height=WRAPPED_ROW_HEIGHT)
    expect(main(page)).to_contain_text("Task t00")
    enter(page, "Your name", "Ada")
    enter(page, "Note", "The reference is out of date.")
    press(page, "Pass")
    expect(main(page)).to_contain_text("the grader said fail")
    expect(main(page)).to_contain_text("Ada (reviewer): pass. The reference is out of date.")

    page.go_back()
    expect(main(page)).to_contain_text("20 rows. 1 passed and 19 failed")
    page.get_by_test_id("stSidebar").get_by_role("link", name="Leaderboard").click()
    expect(main(page)).to_contain_text("good is best, at 81.0%")

    app.stop()
    bench_core.grade("o.jsonl", run_id="newer")
    dashboard(port=app.port)
    visit(page.context.new_page(), rows_url)
    expect(main(page.context.pages[-1])).to_contain_text("20 rows. 1 passed and 19 failed")


def test_controls_are_in_the_url_and_tables_download(capitals, page, dashboard):
    app = dashboard()
    visit(page, f"{app.url}/compare")
    expect(main(page)).to_contain_text("good is better than poor by 30.0 points")
    press(page, "Would other grading change it?", "radio")
    choose(page, "A", "good (r)")
    choose(page, "B", "poor (r)")

    visit(page, page.url)
    expect(main(page)).to_contain_text("poor is worse than good by 30.0 points")
    expect(main(page)).to_contain_text("B is still worse than A under all")
    with page.expect_download() as download:
        press(page, "CSV")
    first, *_ = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (first["n"], first["difference"]) == ("100", "-0.3")


def test_a_blind_audit_by_keyboard_gives_a_corrected_rate(capitals, page, dashboard):
    visit(page, f"{dashboard().url}/review?model=poor")
    expect(main(page)).not_to_contain_text("score 0.")
    enter(page, "Your name", "Ada")
    page.get_by_role("heading", name="Review").click()
    for done in range(10):
        expect(main(page)).to_contain_text(f"{done} row")
        settle(page)
        page.keyboard.press("f" if "Atlantis" in main(page).inner_text() else "p")
    expect(main(page)).to_contain_text("what reviewers would give")

    labels = labels_by_row(Store(), ["r"])
    assert len(labels) == 10
    for (_, _, task_id, _), (label,) in labels.items():
        assert (label.queue, label.author, label.passed) == ("audit", "Ada", task_id >= "t50")


def test_a_box_on_the_scatter_leads_to_its_rows_and_survives_a_reload(capitals, page, dashboard):
    visit(page, f"{dashboard().url}/disagreement?view=scatter")
    plot = page.locator("[data-testid=stVegaLiteChart] .role-frame path.background").first.bounding_box()
    page.mouse.move(plot["x"] + plot["width"] / 2, plot["y"] + plot["height"] / 2)
    page.mouse.down()
    page.mouse.move(plot["x"] + plot["width"] - 1, plot["y"] + 1, steps=5)
    page.mouse.up()
    expect(main(page)).to_contain_text("130 rows in the box")
    visit(page, page.url)
    expect(main(page)).to_contain_text("130 rows in the box")


def test_html_and_markdown_in_any_field_stay_text_and_fetch_nothing(page, dashboard):
    app = dashboard()
    bait = f'![x]({app.url}/bait.png) <img src="{app.url}/bait.gif"> **bold**'
    task = {"input_text": bait, "expected_output": bait[:50], "category": bait, bait: bait}
    rows = [
        task | {"task_id": f"{n} {bait}", "model_name": f"{model} {bait}", "actual_output": f"{model * n} {bait}"}
        for model in "ab"
        for n in range(3)
    ]
    rows.append(rows[0] | {"task_id": "fault", "error": bait})
    tool = {
        "capability": "tool_use",
        "expected_calls": [],
        "tool_calls": [{"name": bait, "arguments": json.dumps({bait: bait})}],
    }
    rows.append(rows[0] | tool | {"task_id": "tool", "tools": [{"name": "f", "description": bait}]})
    rows.append(rows[0] | {"task_id": "rag", "capability": "rag", "context": [{"document_id": bait, "content": bait}]})
    bench_core.grade(write_jsonl("o.jsonl", rows), run_id="r", notes=bait)
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    for name in PAGES.keys() - {"overview", "task"}:
        visit(page, f"{app.url}/{name}")
    for number in range(6):
        page.get_by_test_id("stSidebar").get_by_role("link", name="Rows").click()
        settle(page)
        open_row(page, number, row_height=WRAPPED_ROW_HEIGHT)
        expect(main(page)).to_contain_text(bait)
        assert (
            main(page).locator("img").count()
            == main(page).locator("strong", has_text="bold").filter(has_not_text="**").count()
            == 0
        )
    assert [
        url for url in requests if "/bait." in url.partition("?")[0] or not url.startswith((app.url, "blob:", "data:"))
    ] == []
