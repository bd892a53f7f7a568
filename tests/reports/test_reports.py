import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bench_core.query.frames import frame
from bench_core.reports.markup import Table, markdown_table, markdown_text
from bench_core.reports.standards import DISCLAIMER, standards_table
from bench_core.store.database import Store
from tests.evidence import answers, graded
from tests.reviewing import drawn_for_audit, label_rows
from tests.support import ROOT, write_config


@pytest.mark.parametrize(
    ("wrong", "headline"),
    [
        ({"a": 20}, "a passes 80.0% of 100 scored results."),
        ({"a": 40, "b": 10}, "b is better than a, with a pass rate of 90.0%."),
        ({"a": 10, "b": 12}, "No clear winner: a cannot be told apart from b."),
        ({"a": 40, "b": 42, "c": 5}, "c is the best of 3 models, with a pass rate of 95.0%."),
    ],
)
def test_the_verdict_follows_the_data_in_all_three_reports(capbench, wrong, headline):
    scattered = [n * 37 % 100 for n in range(100)]
    graded("run", [row for name, count in wrong.items() for row in answers(100, scattered[:count].__contains__, name)])
    assert capbench("report", "run").code == 0
    assert json.loads(Path("runs/run/report.json").read_text())["verdict"]["headline"] == headline
    for name in ("report.html", "report.md"):
        text = Path("runs/run", name).read_text(encoding="utf-8")
        assert headline in text and "certifies nothing" in text and "100 independent tasks" in text


def test_slices_gate_audit_and_faults_are_reported(capbench):
    rows = answers(200, lambda n: n % 8 == 0)
    rows[-1] |= {"actual_output": "", "finish_reason": "length"}
    graded("run", rows, models=[{"name": "Assistant", "provider": "recorded", "scripted": True}])
    drawn = drawn_for_audit(frame(Store(), ["run"]), 24)["task_id"]
    label_rows({("run", "Assistant", task, 0): int(task[1:]) % 8 > 2 for task in drawn}, "audit")
    card = capbench("report", "run", "--rules", write_config(min_pass_rate=0.99), "--json").json()
    assert [found["slice"] for found in card["weak_slices"]] == ["category is billing"]
    assert card["audit"][0]["estimate"] < card["audit"][0]["grader_rate"]
    assert card["evidence"] == ["method", "rates", "slices", "reviews", "gate", "trail"]
    for name in ("report.html", "report.md"):
        text = Path("runs/run", name).read_text(encoding="utf-8")
        for words in ("category is billing", "The gate fails", "1 of 200 results could not be scored", "scripted"):
            assert words in text
        assert f"{card['audit'][0]['estimate']:.1%}" in text


def test_output_options(capbench):
    graded("run", answers(5))
    assert capbench("report", "run", "--output", "out/mine.md").code == 0
    assert capbench("report", "run", "--format", "markdown", "-o", "-").out == Path("out/mine.md").read_text("utf-8")
    assert capbench("report", "run", "--output", "mine.pdf").code == 2
    assert capbench("report", "run", "--output", "out/mine.md/x.html").code == 2
    assert capbench("report", "run", "--baseline", "run").code == 2


def test_the_html_report_requests_nothing_and_keeps_names_as_text(capbench, page):
    name = '<img src="a.png"><script>document.title = "ran"</script>'
    rows = answers(80, lambda n: n % 4 == 0, model=name) + answers(80, model="w" * 200)
    graded("run", [row | {"category": f"{row['category']} {name}"} for row in rows], notes=f"</style>{name}")
    capbench("report", "run", "--rules", write_config(min_pass_rate=0.9))
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))  # What the policy blocks is logged here.
    address = Path("runs/run/report.html").resolve().as_uri()
    page.goto(address, wait_until="networkidle")
    assert (requests, messages) == ([address], [])
    assert page.locator("img, script, a, iframe").count() == 0
    assert name in page.locator(".headline").inner_text()
    assert page.locator("svg rect").count() == 5
    assert page.evaluate("[...document.querySelectorAll('html, .wide')].every(e => e.scrollWidth <= e.clientWidth)")


@pytest.mark.parametrize(
    "text",
    [
        *("![a](b.png)", "<b>a</b>", "a | b", "`a`", "**a** _b_ snake_case __c__", "# a", "> a", "- a", "1. a", "---"),
        *("&amp; \\", "a\\|b", "~~a~~", "[a]: b", "+ a", "2) a"),
    ],
)
def test_markdown_shows_text_as_it_is(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    for source in (markdown_text(text), markdown_table(Table([text], []))):
        [inline] = [token for token in parser.parse(source) if token.type == "inline"]
        assert [(child.type, child.content) for child in inline.children] == [("text", text)]


def test_the_standards_page_shows_the_table_that_reports_use():
    page = (ROOT / "docs/reference/standards.md").read_text(encoding="utf-8")
    assert markdown_table(standards_table()) in page
    assert DISCLAIMER in " ".join(page.split())
