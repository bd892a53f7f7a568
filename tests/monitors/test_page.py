"""The Monitor page on the demo's monitor, and the walk-through that uses it."""

import json
from pathlib import Path

import pytest

from bench_core.demo import support_bot
from bench_core.errors import InputError
from bench_core.monitors.status import monitor_status
from bench_core.store.database import Store
from bench_core.ui import monitor_actions
from tests.manual import blocks, follow
from tests.monitors.logs import chats, counts, day
from tests.support import results_of, write_jsonl
from tests.test_guides import save_files
from tests.ui.test_pages import finish, opened, text_of

WALKTHROUGH = "docs/guides/watch-production.md"


def test_the_demo_has_one_drop_and_one_harmless_shift_which_lead_to_a_regression_set(capbench, provider, monkeypatch):
    monkeypatch.setattr("bench_core.ui.charts.CHECK_SCHEMA", True)
    support_bot.fill_monitor(Store())
    found = monitor_status(Store(), support_bot.NAME)
    days = [each.day for each in found.days]
    [alert] = found.alerts
    assert (alert.day, alert.slice) == (days[support_bot.DROP_DAY - 1], ("topic", "refunds"))
    changes = [(each["kind"], each["day"]) for each in found.changes()]
    assert changes == [("mix", days[support_bot.SHIFT_DAY - 1]), ("prompt", alert.day)]

    assert "demo-support [scripted]** In conversations where topic" in text_of(opened("overview"))
    page = opened("monitor", alert=str(alert.id))
    assert "I am unable to find a refund policy" in " ".join(each.value for each in page.text)
    view = {"run": found.runs_of(alert), "check": "resolves", "field": "meta.topic", "is": "refunds"}
    assert f"{alert.after:.1%}" in text_of(opened("rows", **view))
    for name in ("slices", "review", "runs"):
        assert not opened(name, run=found.runs_of(alert)).error

    save_files(WALKTHROUGH)
    Path("monday.jsonl").write_text(json.dumps(json.loads(blocks(WALKTHROUGH, "json")[0])))
    judge = provider(lambda request: json.dumps({"reason": "It answers the question.", "label": "pass"}))
    monkeypatch.setenv("OPENAI_BASE_URL", judge.url)
    follow(capbench, *blocks(WALKTHROUGH, "sh")[1:])
    assert len(judge.requests) == 1
    assert {row["passed"] for row in results_of("refund-fix")} == {True}
    assert monitor_status(Store(), support_bot.NAME).standing[0].acknowledged_by


def test_an_upload_is_graded_by_a_job_and_needs_the_operator(monkeypatch):
    log = [Path(write_jsonl("log.jsonl", chats(1, 4)))]
    with pytest.raises(InputError, match="needs a judge"):
        monitor_actions.add_logs("bot", log, "It is kind.", None)
    Path("config.yaml").write_text("redact: false")
    received, job = monitor_actions.add_logs("bot", log, "", Path("config.yaml"))
    assert (received.added, finish(job).status, counts()) == (4, "done", {day(1): 4})
    assert "no checks of its own" in text_of(opened("monitor", day=day(1)))

    monkeypatch.setenv("CAPBENCH_ACCESS", "read-only")
    with pytest.raises(InputError, match="read-only"):
        monitor_actions.add_logs("bot", log, "", None)
