import json

import pytest

from tests.monitors.logs import CHECKS, TOPICS, add, chats, counts, day, status

BROKEN = {"refunds": 0.05}
KIND = {"name": "kind", "type": "rubric", "value": "It helps."}


def days(first, last, *arguments, **columns):
    return [row for number in range(first, last + 1) for row in chats(number, *arguments, **columns)]


@pytest.fixture
def webhook(provider, monkeypatch):
    server = provider(lambda request: (server.code, {}))
    server.code = 200
    monkeypatch.setenv("TEAM_HOOK", f"{server.origin}/hook")
    return server


def test_an_alert_is_sent_once_and_stands_until_it_recovers(webhook, capbench):
    add(days(1, 4), checks=CHECKS, notify="${TEAM_HOOK}", dashboard_url="https://bench.example.com/")
    webhook.code = 500
    [problem] = add(chats(5, 100, BROKEN)).problems
    assert "waits to be sent" in problem
    webhook.code, refused = 200, len(webhook.requests)
    assert add(chats(6, 100, BROKEN)).problems == add(chats(7, 100, BROKEN)).problems == []

    [sent] = [json.dumps(request.body) for request in webhook.requests[refused:]]
    assert (
        "In conversations where topic is refunds" in sent
        and "https://bench.example.com/monitor?monitor=bot&alert=1" in sent
    )
    assert "BAD" not in sent and "Help with" not in sent

    assert capbench("monitor", "acknowledge", "bot", 1, "--by", "Support").code == 0
    shown = capbench("monitor", "status", "bot", "--json")
    [alert] = shown.json()["alerts"]
    assert (shown.code, alert["acknowledged_by"], len(alert["examples"])) == (1, "Support", 3)

    add(days(9, 10))
    shown = capbench("monitor", "status", "bot", "--json")
    assert (shown.code, *map(shown.json()["alerts"][0].get, ("state", "ended_on"))) == (0, "recovered", day(9))
    assert len(webhook.requests) == refused + 1


def test_days_raise_the_same_alerts_together_apart_and_out_of_order():
    log = [*days(1, 3), *days(4, 5, 100, BROKEN)]
    add(log, "together", checks=CHECKS)
    for name, order in (("apart", (1, 2, 3, 4, 5)), ("late", (1, 2, 3, 5, 4))):
        for number in order:
            add([row for row in log if row["timestamp"].startswith(day(number))], name, checks=CHECKS)
    for name in ("together", "apart", "late"):
        assert [(each.day, each.slice) for each in status(name).standing] == [(day(4), ("topic", "refunds"))]


def test_an_accepted_drop_is_the_new_normal(capbench):
    add([*days(1, 3), *days(4, 5, 100, BROKEN)], checks=CHECKS)
    assert capbench("monitor", "acknowledge", "bot", 1, "--accept").code == 0
    add(days(6, 7, 100, BROKEN))
    assert [each.ending for each in status().alerts] == ["accepted"]


def test_a_harder_mix_is_a_change_and_a_worse_model_is_an_alert():
    hard = {"account": 0.5}
    add(days(1, 4, 100, hard, model="m1"), checks=CHECKS)
    add(days(5, 6, 100, hard, TOPICS | {"account": 2}, model="m1"))
    [change] = status().changes()
    assert (status().alerts, change["kind"], change["day"], change["slice"]) == (
        [],
        "mix",
        day(5),
        {"topic": "account"},
    )

    worse = chats(7, 100, dict.fromkeys(TOPICS, 0.3), model="m2")
    add([row | {"thumbs": "down" if "BAD" in str(row["messages"]) else "up"} for row in worse])
    assert [(each.day, each.slice) for each in status().standing] == [(day(7), None)]
    assert status().changes()[-1]["description"] == "The model changed from m1 to m2."


def test_a_rise_in_errors_is_an_alert_and_no_failed_check():
    failing = [row | {"error": "timeout"} if place % 2 else row for place, row in enumerate(chats(4, 60))]
    add([*days(1, 3, 60), *failing], checks=CHECKS)
    assert [each.check_name for each in status().standing] == ["(no error)"] and counts()[day(4)] == 30


def test_a_changed_check_is_not_compared_with_the_old_one_until_all_is_graded_again(capbench):
    add(days(1, 3, 40), checks=CHECKS)
    added = add(chats(4, 40), checks=[CHECKS[0] | {"value": "Done"}])
    assert "regrade" in added.received.notes[-1]
    assert status().alerts == [] and [each["kind"] for each in status().changes()] == ["check"]
    assert capbench("monitor", "regrade", "bot").code == 0
    assert status().changes() == [] and all(
        each["n"] == 40 and each["pass_rate"] < 0.3 for each in status().day_facts()
    )


@pytest.fixture
def judge(provider):
    """It fails a reply that says BAD and, once it is strict, any about shipping or billing."""

    def reply(request):
        if server.is_down:
            return 400, {"error": {"message": "Not now."}}
        is_picky = server.is_strict and ("with shipping" in request.prompt or "with billing" in request.prompt)
        return json.dumps({"reason": "So it is.", "score": int(not (is_picky or "BAD luck" in request.prompt))})

    server = provider(reply)
    server.is_down = server.is_strict = False
    return server


def test_the_judge_sees_a_sample_within_its_budget_and_rules_see_everything(judge):
    rows = chats(1, 200)
    add(rows[:120], checks=[*CHECKS, KIND], judge_model=judge.model(), judge_budget=40)
    add(rows[120:])
    [whole], [by_rule] = status().day_facts(), status().day_facts("helps")
    assert 25 <= len(judge.requests) == whole["n"] <= 40 and by_rule["n"] == whole["conversations"] == 200
    assert whole["ci_low"] < by_rule["ci_low"] < by_rule["pass_rate"] < whole["ci_high"]


def test_the_sample_waits_while_the_judge_is_down(judge, capbench):
    judge.is_down = True
    [problem] = add(chats(1, 6), checks=[KIND], judge_model=judge.model(), max_attempts=1).problems
    assert "waits to be graded" in problem and status().waiting == 6
    judge.is_down = False
    assert capbench("monitor", "add", "bot").code == 0 and counts() == {day(1): 6}


@pytest.mark.parametrize("culprit", ["judge", "system"])
def test_a_stricter_judge_is_told_from_a_worse_system(judge, culprit):
    add(days(1, 3, 25, label=True), checks=[KIND], judge_model=judge.model())
    judge.is_strict = culprit == "judge"
    rates = {"shipping": 0, "billing": 0} if culprit == "system" else None
    add(chats(4, 40, rates))
    add(chats(5, 25, rates))
    if culprit == "judge":
        [change] = status().changes()
        assert (status().alerts, change["kind"], change["day"]) == ([], "judge", day(4))
        assert "labels, and before with" in change["description"]
    else:
        assert status().changes() == [] and "the judge does not explain the drop" in status().standing[0].note
