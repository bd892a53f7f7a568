"""The upload form's choice to remove personal data."""

import json
from pathlib import Path

from bench_core.store.database import Store
from bench_core.store.runs import run_tasks
from bench_core.ui.draft import from_run
from tests.personal_data.planted import CARD, files_with_the_card, holds_the_card, logged_chat
from tests.ui.form import Tab
from tests.ui.test_the_form import do_the_work

LOG = "\n".join(json.dumps(logged_chat(number, customer="Priya Raman")) for number in range(2))


def uploaded_log(*, as_answers):
    tab = Tab("datasets", view="upload").upload("log.jsonl", LOG)
    tab.app.radio[0].set_value(as_answers)
    return tab.run()


def test_a_log_is_redacted_before_it_is_graded():
    tab = uploaded_log(as_answers=True)
    assert tab.field("Remove personal data").value
    run = tab.fill("Columns that identify a customer", ["customer"]).press("Grade the answers").opened_run()
    do_the_work()
    assert all(task.metadata["customer"].startswith("[PERSONAL_") for _, task in run_tasks(Store(), run.run_id))
    assert "redact" not in from_run(run, {}).settings  # A run of its tasks would refuse that.
    assert files_with_the_card() == []


def test_a_log_is_redacted_before_it_is_saved_as_tasks():
    uploaded_log(as_answers=False).press("Use these tasks")
    assert any("[CARD_" in path.read_text() for path in Path("runs").rglob("*.jsonl"))
    assert files_with_the_card() == []


def test_a_test_set_stays_as_it_is():
    tab = Tab("datasets", view="upload").upload(
        "set.csv", f"question,answer,model,output\nIs {CARD} valid?,yes,m,yes\n"
    )
    assert not tab.field("Remove personal data").value
    run = tab.press("Grade the answers").opened_run()
    assert holds_the_card(run_tasks(Store(), run.run_id))
