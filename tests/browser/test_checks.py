"""From the grid and the confusion matrix to the rows behind them."""

from playwright.sync_api import expect

import bench_core
from bench_core.ui.tables import WRAPPED_ROW_HEIGHT
from tests.browsing import choose, click_mark, open_row, press, visit
from tests.support import write_jsonl


def test_prompts_checks_and_labels(page, dashboard):
    tickets = [
        {"question": f"Ticket {n} about {topic}", "answer": topic} for n, topic in enumerate(["fees", "cards"] * 20)
    ]
    answers = {"Route: Ticket 0 ": "cards", "about fees?": "fees", "about cards?": "cards"}
    mock = {"provider": "mock", "metadata": {"answers": answers, "default_answer": "It is hard to say."}}
    config = {
        "dataset": write_jsonl("t.jsonl", tickets),
        "models": [mock | {"name": name} for name in "ab"],
        "prompts": [{"name": "route", "user": "Route: {{ question }}?"}, {"name": "plain"}],
        "checks": [
            {"name": "intent", "type": "label"},
            {"name": "long", "type": "min_words", "value": 3, "required": False},
        ],
    }
    bench_core.run(config, run_id="r")
    server, main = dashboard(), page.get_by_test_id("stMain")

    visit(page, f"{server.url}/leaderboard")
    expect(main).to_contain_text("The prompt made the difference. The prompt “route” is 97.5 points above “plain”")
    press(page, "Compare the top two prompts of a", role="link")
    expect(main).to_contain_text("a+route [scripted] is better than a+plain [scripted] by 97.5 points")
    choose(page, "Check", "long")
    expect(main).to_contain_text("is worse than a+plain [scripted] by 100.0 points")

    visit(page, f"{server.url}/leaderboard?view=labels")
    expect(main).to_contain_text("Macro-F1 97.5%")
    click_mark(page, "Expected: fees; Given: cards")
    expect(main).to_contain_text("1 row.")
    open_row(page, row_height=WRAPPED_ROW_HEIGHT)
    expect(main).to_contain_text("Names cards, not fees.")
