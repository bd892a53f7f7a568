from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import bench_core
from bench_core.review.references import Correction, correct_reference
from bench_core.review.regression_sets import save_tasks
from bench_core.store.database import Store
from bench_core.store.runs import run_tasks
from bench_core.tasks.saved import load_saved, save_dataset
from tests.monitors.logs import CHECKS, add, chat, chats, counts, day, status
from tests.support import results_of, stored_bytes, write_config

MOCK = {"name": "m", "provider": "mock", "metadata": {"answers": {"zebra": "BAD again", "": "Done."}}}
JUDGE = {"name": "j", "provider": "mock", "metadata": {"answers": {"": '{"score": 1, "reason": "Fine."}'}}}
JUDGED = {"checks": [*CHECKS, {"name": "kind", "type": "rubric", "value": "It is kind."}], "judge_model": JUDGE}


def files_holding(text):
    return [path for path in Path("runs").rglob("*") if path.is_file() and text.encode() in stored_bytes(path)]


def test_old_conversations_leave_every_file_and_their_figures_stay(capbench):
    recent = (datetime.now(UTC) - timedelta(days=2)).isoformat()
    old = [
        *chats(1, 30),
        chat("z", day(1), "BAD zebra", "My zebra is ill.", pet="zebra"),
        chat("new", recent, "A yak."),
    ]
    add(old, **JUDGED)
    bench_core.load_results(f"bot@{day(1)}")
    assert capbench("report", f"bot@{day(1)}").code == 0 and len(files_holding("zebra")) > 2
    before = status().day_facts()[0]

    add([], keep_days=7, **JUDGED)
    assert files_holding("zebra") == [] and files_holding("A yak")
    assert status().day_facts()[0] == before | {"run_id": None}
    assert add([*old, chat("late", day(1), "A zebra.")]).received.added == 1
    assert counts()[day(1)] == 32 and files_holding("zebra") == []


def test_a_regression_set_keeps_its_checks_and_an_erased_customer_leaves_it_too(capbench):
    theirs = [chat(f"z{n}", day(n), "BAD zebra", f"My zebra is ill ({n}).", customer_id="4242") for n in (1, 2)]
    namesake = chat("other", day(1), "BAD yak", "My yak is ill.", customer_id="17", order_id="4242")
    log = [*chats(1, 5, dict.fromkeys(["refunds", "shipping", "billing", "account"], 1)), *theirs, namesake]
    add(log, redact={"columns": ["customer_id"], "names": False}, **JUDGED)
    assert capbench("monitor", "save-failures", "bot", "pets").code == 0
    assert capbench("run", write_config(run_id="r", dataset="pets", models=[MOCK], judge_model=JUDGE)).code == 0
    assert sorted(row["checks"]["helps"]["passed"] for row in results_of("r")) == [False, False, True]

    assert capbench("monitor", "erase", "bot", "4242").code == 2 and files_holding("zebra is")
    assert "Erased 2 conversations" in capbench("monitor", "erase", "bot", "4242", "--yes").out
    assert files_holding("zebra is") == files_holding("BAD zebra") == []
    assert [row["task_id"] for row in results_of("r")] == ["other"] and capbench("bundle", "r").code == 0
    assert add(log).received.added == 0 and counts() == {day(1): 6, day(2): 0}

    assert capbench("monitor", "delete", "bot", "--yes").code == 0
    assert capbench("monitor", "list", "--json").json() == [] and files_holding("Help with") == []


def test_a_customer_is_erased_by_an_email_address_wherever_it_stands(capbench):
    rows = [chat("a", day(1), question="Write to kim@shop.example about my zebra."), chat("b", day(1))]
    add(rows, redact={"names": False})
    assert "Erased 1 conversation" in capbench("monitor", "erase", "bot", "Kim@Shop.example", "--yes").out
    assert files_holding("zebra") == [] and counts() == {day(1): 1}


def test_a_runs_own_check_takes_the_place_of_one_that_the_set_kept(capbench):
    add([chat("a", day(1), "BAD", plan="pro")], checks=[*CHECKS, {"type": "contains", "value": "{{ plan }}"}])
    capbench("monitor", "save-failures", "bot", "set")
    config = write_config(run_id="r", dataset="set", models=[MOCK], checks=[CHECKS[0] | {"value": "Done"}])
    assert capbench("run", config).code == 0
    assert results_of("r")[0]["checks"]["helps"]["passed"] is False
    assert run_tasks(Store(), "r")[0][1].checks == [{"type": "contains", "value": "pro", "name": "contains"}]


@pytest.mark.parametrize(
    ("theirs", "anothers", "arguments"),
    [
        ({"user": {"id": "u7"}}, {"order": {"id": "u7"}}, ["u7"]),
        ({"user_id": 4242.0}, {"user_id": 42420}, ["4242"]),
        ({"customer_name": "Émile Öz"}, {"customer_name": "Émile Özil"}, ["émile öz"]),
        ({"Kunden Nr": "991"}, {"user_id": "991"}, ["991", "--column", "kunden_nr"]),
        (
            {"note": "Write to\nkim@shop.example."},
            {"note": "joakim@shop.example, jo.kim@shop.example or kim@shop.example.org"},
            ["kim@shop.example"],
        ),
    ],
)
def test_erasing_finds_the_customer_and_nobody_else(capbench, theirs, anothers, arguments):
    add([chat("a", day(1), "A zebra.", **theirs), chat("b", day(1), "A yak.", **anothers)], checks=CHECKS)
    assert "Erased 1 conversation" in capbench("monitor", "erase", "bot", *arguments, "--yes").out
    assert files_holding("A zebra") == [] and files_holding("A yak")


def test_erasing_reaches_a_corrected_set_and_one_that_was_saved_from_a_sets_run(capbench):
    theirs = chat("a", day(1), "BAD", "My zebra is ill.", user_id="u7", expected_output="Rest.")
    add([theirs, chat("b", day(1), "BAD", "My yak is ill.", expected_output="Rest.")], checks=CHECKS)
    capbench("monitor", "save-failures", "bot", "pets")
    assert capbench("run", write_config(run_id="r", dataset="pets", models=[MOCK])).code == 0
    correct_reference(Store(), Correction("r", "b", ["Hay."], "Ada", "A typo."))
    save_tasks(Store(), "still-failing", [("r", "a"), ("r", "b")])

    assert capbench("monitor", "erase", "bot", "u7", "--yes").code == 0
    assert files_holding("zebra is") == []
    assert [task.accepted for task in load_saved("pets", Path("runs")).tasks] == [["Hay."]]
    assert capbench("monitor", "save-failures", "bot", "pets").code == 0


def test_a_regression_set_gets_new_versions_but_takes_no_other_datasets_name(capbench):
    add([chat("a", day(1), "BAD", "One?")], checks=CHECKS)
    add([chat("a", day(1), "BAD", "Two?")], "other", checks=CHECKS)
    golden = save_dataset("golden", [task for _, task in run_tasks(Store(), f"other@{day(1)}")], Path("runs"))
    refused = capbench("monitor", "save-failures", "bot", "Golden")
    assert refused.code == 2 and "such as golden_2" in refused.err
    assert golden.endswith(load_saved("golden", Path("runs")).version)

    assert capbench("monitor", "save-failures", "bot", "set").code == 0
    add([chat("b", day(2), "BAD", "Three?")])
    assert capbench("monitor", "save-failures", "bot", "set").code == 0
    assert capbench("monitor", "save-failures", "other", "set").code == 2
    assert len(load_saved("set", Path("runs")).tasks) == 2
