"""People at the keyboard: what is stored is what they meant, on the row that they saw."""

import json
import re

from playwright.sync_api import expect

from bench_core.review.labels import labels_by_row
from bench_core.store.database import Store
from bench_core.store.pairs import list_preferences
from tests.browsing import enter, press, settle, visit
from tests.evidence import answers, graded
from tests.reviewing import history, label
from tests.runs.test_criteria import REPLIES, polite, strict_if_told
from tests.runs.test_pairwise import fair, stories
from tests.support import graded as graded_replies


def main(page):
    return page.get_by_test_id("stMain")


def on_screen(page):
    """Each output here names its own row."""
    task, model = re.search(r"reply (\d+) of (\w+)", main(page).inner_text()).groups()
    return "r", model, f"t{task}", 0


def key(page, letter):
    before = on_screen(page)
    page.keyboard.press(letter)
    expect(main(page)).not_to_contain_text(f"reply {before[2][1:]} of {before[1]}")
    expect(page.locator(".bar[aria-busy]")).to_have_count(0)
    return before


def stored():
    labels = labels_by_row(Store(), ["r"])
    return sorted((row, each.author, each.passed, each.reason) for row, given in labels.items() for each in given)


def replies():
    rows = [row for model in ("one", "two") for row in answers(60, model=model)]
    graded("r", [row | {"actual_output": f"reply {row['task_id'][1:]} of {row['model_name']}"} for row in rows])


def test_two_reviewers_give_twelve_verdicts_each(browser, dashboard):
    replies()
    url, tabs, meant = f"{dashboard().url}/review?overlap=0.4", {}, []
    for name in ("Philippa Ford", "Jeff Pope"):
        tabs[name] = page = browser.new_context().new_page()
        visit(page, url)
        page.keyboard.press("p")
        expect(main(page)).to_contain_text("Enter your name first")
        page.keyboard.type(name)
        page.keyboard.press("Tab")
        page.keyboard.type("off topic, perhaps", delay=40)
        page.keyboard.press("Enter")
    for number in range(12):
        for name, page in tabs.items():
            note = "off topic, perhaps" if number % 10 == 0 else ""
            if note and number:
                page.get_by_label("Note").click()
                page.keyboard.type(f"{note}\n")
            if number == 7:
                mistaken = key(page, "p")
                key(page, "u")
                assert on_screen(page) == mistaken
            meant.append((key(page, "pf"[number % 2]), name, number % 2 == 0, note))
    assert stored() == sorted(meant)
    assert 12 < len({row for row, *_ in meant}) < 24
    expect(main(page)).to_contain_text("Reviewers agree on")


def test_a_held_key_a_double_click_a_reload_and_a_restart(page, dashboard):
    replies()
    app = dashboard()
    visit(page, f"{app.url}/review")
    enter(page, "Your name", "Ada")
    seen = [on_screen(page)]
    for _ in range(15):
        page.keyboard.down("f")
        page.wait_for_timeout(100)
    page.keyboard.up("f")
    settle(page)
    seen.append(on_screen(page))
    main(page).get_by_role("button", name="Fail").dblclick(delay=400)
    settle(page)
    visit(page, page.url)
    expect(page.get_by_label("Your name")).to_have_value("Ada")
    app.stop()
    dashboard(port=app.port)
    seen.append(key(page, "f"))
    assert stored() == sorted((row, "Ada", False, "") for row in seen)


def test_a_criterion_is_written_revised_and_compared_in_the_app(page, dashboard, provider):
    rows = [row | {"label": "Please" in row["actual_output"]} for row in REPLIES]
    graded_replies(rows, checks=polite(), judge_model=provider(strict_if_told).model("j"))
    visit(page, f"{dashboard().url}/judge")
    expect(main(page)).to_contain_text("The judge is no better than chance")
    press(page, "Add as an example")
    page.get_by_label("What a good answer does").fill("It says please.")
    page.keyboard.press("Control+Enter")
    settle(page)
    press(page, "Try it on the labelled rows")
    expect(main(page)).to_contain_text("Version 2 agrees more often than version 1: +49.2 points on 59 labels")


def test_the_judge_and_a_person_pick_between_answers(page, dashboard, provider):
    graded_replies(
        stories({"poor": 1, "fine": 2}, 12),
        judge_model=provider(lambda r: fair(r) if "answer A" in r.prompt else json.dumps({"score": 1})).model("j"),
    )
    visit(page, f"{dashboard().url}/pairwise?view=judge")
    press(page, "Judge the pairs")
    expect(main(page)).to_contain_text("fine is preferred: it wins 100.0% of 12 pairs")
    press(page, "Pick the better answer", "radio")
    expect(main(page)).not_to_contain_text("fine")
    enter(page, "Your name", "Ada")
    first_is_fine = re.search(r"Quality (\d)", main(page).inner_text())[1] == "2"
    page.keyboard.press("a")
    expect(main(page)).to_contain_text("Recorded.")
    (pick,) = [each for each in list_preferences(Store(), "r") if each.source == "person"]
    assert (pick.first == "fine", pick.winner, pick.author) == (first_is_fine, "first", "Ada")


def test_undo_in_the_audit_leaves_an_overrule_alone(page, dashboard):
    replies()
    label(("r", "one", "t59", 0), False, queue="task", reviewer="Ada")
    visit(page, f"{dashboard().url}/review")
    enter(page, "Your name", "Ada")
    expect(main(page).get_by_role("button", name="Undo")).to_be_disabled()
    key(page, "p")
    key(page, "u")
    expect(main(page).get_by_role("button", name="Undo")).to_be_disabled()
    assert [(each.queue, bool(each.withdrawn_at)) for each in history("r")] == [("task", False), ("audit", True)]
