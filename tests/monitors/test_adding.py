import csv
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import bench_core
from bench_core.errors import InputError
from bench_core.store.database import Store
from bench_core.store.runs import run_tasks
from bench_core.tasks.files.timestamps import read_moment
from tests.monitors.logs import CHECKS, add, chat, chats, counts, day, status
from tests.support import start_capbench, stored_bytes, wait_until, write_config, write_jsonl


def test_ten_days_with_refunds_broken_from_the_ninth_give_one_alert_that_names_them(capbench):
    rows = [row for number in range(1, 11) for row in chats(number, 500, {"refunds": 0.27} if number >= 9 else None)]
    config = write_config(checks=CHECKS, redact={"names": False})
    assert capbench("monitor", "add", "bot", write_jsonl("log.jsonl", rows), "--config", config).code == 0

    shown = capbench("monitor", "status", "bot", "--json")
    days, [alert] = shown.json()["days"], shown.json()["alerts"]
    assert shown.code == 1 and shown.json()["changes"] == []
    assert [(each["day"], each["n"]) for each in days] == [(day(number), 500) for number in range(1, 11)]
    passes = sum("BAD" not in row["messages"][1]["content"] for row in rows[:500])
    assert days[0]["ci_low"] < days[0]["pass_rate"] == passes / 500 < days[0]["ci_high"]
    assert (alert["day"], alert["check"], alert["slice"]) == (day(9), "helps", {"topic": "refunds"})
    assert alert["before"] == pytest.approx(0.92, abs=0.04) and alert["after"] == pytest.approx(0.27, abs=0.1)
    assert "In conversations where topic is refunds" in capbench("monitor", "status", "bot").out


def test_a_day_is_a_run_that_no_list_shows_and_that_only_its_monitor_changes(capbench):
    add(chats(1, 5), checks=CHECKS)
    run_id = f"bot@{day(1)}"
    assert len(bench_core.load_results(run_id)) == 5
    assert capbench("runs", "--json").json() == []
    assert "Nothing to delete" in capbench("prune", "--keep", 0, "--yes").out
    for command in ("rescore", "resume", "prune"):
        assert "is a day of the monitor 'bot'" in capbench(command, run_id).err


def test_rows_that_come_late_or_twice_count_once_on_their_own_day():
    add([*chats(2, 20), *chats(1, 20)[:10]], checks=CHECKS)
    received = add([*chats(1, 20), *chats(1, 20)[15:], *chats(2, 20)]).received
    assert (received.added, received.already_there, received.days) == (10, 35, [day(1)])
    assert counts() == {day(1): 20, day(2): 20}


def test_what_makes_two_rows_one_conversation():
    grown = chat("a", "2026-03-01T10:05:00Z")
    grown["messages"] += chat("", "", "BAD", "And now?")["messages"]
    add([chat("a", "2026-03-01T10:00:00Z"), grown], checks=CHECKS)
    assert status().day_facts()[0]["pass_rate"] == 0, "the longer log of a chat is the one that is kept"
    assert add([chat("a", "2026-03-02T10:00:00Z")]).received.added == 0
    assert add([chat("a", "2026-03-01T11:00:00Z", question="A later turn, logged alone.")]).received.added == 1

    exact, dated = chat(None, "2026-03-03T09:00:01Z"), chat(None, "2026-03-04")
    assert add([exact, exact, dated, dated]).received.added == 3
    assert add([exact, dated, dated]).received.added == 0
    assert counts() == {day(1): 2, day(3): 1, day(4): 2}


@pytest.mark.parametrize(
    "when",
    [
        *("2026-03-13T23:30:00Z", "2026-03-14 00:30:00", "2026-03-13T18:30:00-05:00", "14.03.2026 00:30"),
        *("3/14/2026 12:30 AM", "Fri, 13 Mar 2026 23:30:00 GMT", 1773444600, 1773444600123, "1773444600000000000"),
    ],
)
def test_a_day_is_that_of_the_timezone_however_the_time_is_written(when):
    add([chat("a", when)], timezone="Europe/Berlin")
    assert counts() == {"2026-03-14": 1}


def test_a_row_without_a_time_has_its_neighbours_or_else_that_of_its_arrival():
    add([chat("a", "2026-03-01T10:00:00Z"), chat("b", None)], checks=CHECKS)
    notes = add([chat("c", None)]).received.notes
    assert counts() == {day(1): 2, datetime.now(UTC).date().isoformat(): 1}
    assert notes == ["1 conversation had no timestamp, and got the time of arrival."]


@pytest.mark.parametrize(
    ("rows", "settings", "said"),
    [
        ([chat("a", "2026-03-01"), chat("b", "soon")], {}, "row 2: timestamp: 'soon' is not a time"),
        ([chat("a", "10:30")], {}, "is not a time"),
        ([chat("a", "03/04/2026")], {}, "could have the day or the month first. Say which with --date-order"),
        ([chat("a", "03/14/2026")], {"date_order": "day-first"}, "row 1: .* does not have the day first"),
        ([chat("a", "03/14/2026"), chat("b", "15/03/2026")], {}, "row 2: .* does not have the month first"),
        ([chat("a", "2026-03-01"), chat("b", "2191-03-01")], {}, "row 2: timestamp: '2191-03-01' is in the future"),
        ([{"timestamp": "2026-03-01", "question": "Why?"}], {}, r"system's output \(found 'question'\)"),
        ([], {"timezone": "Europe/Berln"}, "Did you mean 'Europe/Berlin'"),
        ([], {"keep_day": 3}, "Did you mean 'keep_days'"),
        ([], {"notify": "https://example.com/hook"}, "name of an environment variable"),
        ([chat("a", "2026-03-01")], {"checks": [{"type": "rubric", "value": "Kind."}]}, "judge_model"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_monitor(rows, settings, said, capbench):
    with pytest.raises(InputError, match=said):
        add(rows, **{"checks": CHECKS} | settings)
    assert capbench("monitor", "status", "bot").code == 2


def test_the_order_of_day_and_month_can_be_stated_for_a_monitor_or_for_one_log(capbench):
    add([chat("a", "03/04/2026"), chat("b", "2026/04/05 10:00")], date_order="day-first")
    log = write_jsonl("log.jsonl", [chat("c", "03/04/2026")])
    assert capbench("monitor", "add", "bot", log, "--date-order", "month-first").code == 0
    add([chat("d", "03/04/2026")])
    assert counts() == {"2026-03-04": 1, "2026-04-03": 2, "2026-04-05": 1}


@pytest.mark.parametrize(
    ("days_ago", "is_silent"), [([2, 1], False), ([4, 3], True), ([7, 6, 3], False), ([90, 9], True)]
)
def test_a_log_that_has_stopped_for_longer_than_usual_is_reported(capbench, days_ago, is_silent):
    dates = [(datetime.now(UTC) - timedelta(days=number)).date().isoformat() for number in days_ago]
    add([chat(each, each) for each in dates], checks=CHECKS)
    said = f"The last conversation is from {dates[-1]}, {days_ago[-1]} day"
    assert (said in capbench("monitor", "status", "bot").out) == is_silent


def test_a_spreadsheet_with_no_config_is_redacted_and_watched_for_missing_answers(capbench):
    with Path("log.csv").open("w", newline="") as file:
        table = csv.writer(file, delimiter=";")
        table.writerow(["Created At", "Session ID", "Question", "Response", "Model", "latency_ms", "cost"])
        table.writerow(["2026-03-01 09:00", "s1", "Charge 4111 1111 1111 1111", "It is charged.", "m1", 800, 0.25])
        table.writerow(["2026-03-01 09:05", "s2", "Where is my parcel?", "I don't know.", "m1", 800, 0.25])
        table.writerow(["2026-03-02 09:05", "s3", "Where is my parcel?", "It comes today.", "m2", 900, 0.5])
    added = capbench("monitor", "add", "bot", "log.csv")
    assert added.code == 0 and "no checks of its own" in added.err

    shown = capbench("monitor", "status", "bot", "--json").json()
    assert [(each["pass_rate"], each["cost"]) for each in shown["days"]] == [(0.5, 0.5), (1, 0.5)]
    assert shown["days"][0]["median_latency_ms"] == pytest.approx(800, rel=0.03)
    assert [(each["kind"], each["day"], each["after"]) for each in shown["changes"]] == [("model", day(2), "m2")]
    assert not any(b"4111 1111" in stored_bytes(path) for path in Path("runs").rglob("*") if path.is_file())


def test_importers_at_once_count_nothing_twice():
    rows = [*chats(1, 60), *chats(2, 60)]
    add([], checks=CHECKS)
    with ThreadPoolExecutor(3) as threads:
        added = list(threads.map(add, [rows, rows[30:], rows[::-1]]))
    assert sum(each.received.added for each in added) == 120
    assert counts() == {day(1): 60, day(2): 60}


def test_after_kill_9_the_same_command_finishes_the_import(capbench):
    """The check holds the process still on the second day, when the first is graded and the third is not."""
    Path("slow.py").write_text(
        "import pathlib, time\n"
        "def check(task, response):\n"
        "    if task.task_id == '2-20' and not pathlib.Path('reached').exists():\n"
        "        pathlib.Path('reached').touch()\n"
        "        time.sleep(600)\n"
        "    return 'BAD' not in response.text\n"
    )
    rows = [row for number in (1, 2, 3) for row in chats(number, 40)]
    config = write_config(checks=[{"type": "python", "value": "slow.py:check"}], redact=False)
    command = ("monitor", "add", "bot", write_jsonl("log.jsonl", rows), "--config", config)
    process = start_capbench(*command)
    try:
        wait_until(Path("reached").exists)
    finally:
        process.kill()
        process.communicate()
    assert counts() == {day(1): 40, day(2): 0, day(3): 0} and status().waiting == 80

    assert json.loads(capbench(*command, "--json").out)["already_there"] == 120
    assert counts() == {day(1): 40, day(2): 40, day(3): 40}
    passes = sum(facts["pass_rate"] * 40 for facts in status().day_facts())
    assert passes == pytest.approx(sum("BAD" not in row["messages"][1]["content"] for row in rows))
    with closing(sqlite3.connect("runs/capbench.db")) as connection:
        assert connection.execute("SELECT count(*) FROM responses").fetchone() == (120,)


@pytest.mark.parametrize("when", [None, "2026-03-01", "01.03.2026 09:15"])
def test_turns_that_share_an_id_are_all_kept_however_coarse_their_time_is(when):
    turns = [chat("a", when, question=f"Turn {number}.") for number in range(3)]
    assert add(turns, checks=CHECKS).received.added == 3
    assert add(turns).received.added == 0


@pytest.mark.parametrize("when", [None, "2026-03-01"])
def test_logs_that_each_number_their_rows_from_one_lose_none(when):
    add([chat("1", when, question="Where is my parcel?")], checks=CHECKS)
    assert add([chat("1", when, question="Cancel my order.")]).received.added == 1


def test_a_log_that_is_redacted_differently_is_not_added_again_and_the_change_is_told():
    rows = [chat("a", "2026-03-01T10:00:00Z", question="I am cust-9001.", customer_id="cust-9001")]
    add(rows, redact={"columns": ["customer_id"], "names": False})
    received = add(rows, redact={"names": False}).received
    assert received.added == 0 and "no longer marks these columns as personal: customer_id" in received.notes[-1]


@pytest.mark.parametrize(
    "columns", [{"Answer": "BAD"}, {"Antwort": "BAD"}, {"Answer": "BAD", "Bot reply": "It is not that: BAD."}]
)
def test_a_logs_lone_answer_is_the_reply(columns):
    add([{"Timestamp": day(1), "Question": "Where is it?", **columns}], checks=CHECKS)
    [(_, task)] = run_tasks(Store(), f"bot@{day(1)}")
    assert task.accepted == ([] if len(columns) == 1 else ["BAD"])
    assert status().day_facts()[0]["pass_rate"] == 0


def test_a_zones_abbreviation_is_read_or_refused_and_never_ignored():
    assert read_moment("Mar 4 2026 18:00 PST", False).when == read_moment("2026-03-05T02:00:00Z", False).when
    assert read_moment("Mar 4 2026 18:00 UTC", False).when == read_moment("2026-03-04T18:00:00Z", False).when
    assert read_moment("Mar 4 2026 18:00", False).when.tzinfo is None
    with pytest.raises(InputError, match="IST"):
        read_moment("Mar 4 2026 18:00 IST", False)
