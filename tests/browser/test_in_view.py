"""On a laptop, what a click opens is on the screen, and Back returns."""

from playwright.sync_api import expect

from bench_core.ui.tables import WRAPPED_ROW_HEIGHT
from tests.browsing import click_mark, open_row, press, settle, visit
from tests.support import graded


def test_links_land_in_view_and_back_returns(page, dashboard):
    for run_id in ("before", "after"):
        rows = [
            {"model_name": "m", "capability": ["answer_accuracy", "reasoning_logic"][n % 2], "category": f"c{n % 3}"}
            | {"expected_output": "4", "actual_output": "5" if run_id == "after" and n % 3 == 0 else "4"}
            for n in range(90)
        ]
        graded(rows, run_id)
    page.set_viewport_size({"width": 1366, "height": 680})
    app, main = dashboard(), page.get_by_test_id("stMain")
    visit(page, app.url)
    press(page, "See where", "link")
    expect(main.get_by_test_id("stVegaLiteChart")).to_be_in_viewport()
    open_row(page)
    expect(main).to_contain_text("category is c0")
    with page.expect_download() as download:
        main.get_by_role("button", name="CSV").click()
    assert download.value.suggested_filename == "after-before-m-m-category-is-c0-flipped_tasks.csv"
    assert {"Question", "category", "A: Output", "B: Output"} <= set(
        download.value.path().read_text().splitlines()[0].lstrip("\ufeff").split(",")
    )

    visit(page, f"{app.url}/compare?a=before:m&b=after:m")
    whole = page.url
    click_mark(page, "Reasoning")
    assert "capability=reasoning_logic" in page.url
    page.go_back()
    settle(page)
    assert page.url == whole and main.get_by_text("on 90 shared tasks").count()

    for name, row_height in (("runs", 33), ("datasets", 33), ("cases", WRAPPED_ROW_HEIGHT)):
        visit(page, f"{app.url}/{name}")
        open_row(page, 1, -1, row_height)
        expect(main.get_by_role("combobox").first).to_be_in_viewport()
