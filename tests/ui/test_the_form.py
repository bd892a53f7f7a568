"""The Launch form is the whole config: it runs what it shows, and loses nothing that was typed."""

import json
import os
import random
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

import bench_core
from bench_core.config.hosting import Visitor
from bench_core.config.load import load_config, validated
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.jobs.kinds import work_on
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs
from bench_core.store.runs import get_run, list_runs
from bench_core.tasks import read_tasks, save_dataset
from bench_core.tasks.saved import saved_versions
from bench_core.ui import actions
from bench_core.ui.draft import from_run, picked_as
from bench_core.ui.form_words import forms_words, title_of
from bench_core.ui.views.runs import config_text
from tests.provider import add
from tests.support import results_of, sums, write_config, write_jsonl
from tests.ui.form import Tab
from tests.ui.test_pages import grade, opened, routed, text_of

MOCK = {"name": "m", "provider": "mock", "metadata": {"default_answer": "1001"}}
ANSWERS = "question,answer,model,output\nCapital of Peru?,Lima,m,It is Lima\nCapital of Chad?,N'Djamena,m,It is Lima\n"
RICH = {
    "run_id": "rich",
    "notes": "From the preset.",
    "dataset": {"path": "sums.jsonl", "sample_size": 5},
    "models": [MOCK | {"temperature": 0.5}, MOCK | {"name": "n"}],
    "judge_model": MOCK | {"name": "j"},
    "prompts": [
        {"name": "shots", "user": "Q: {{ question }}", "examples": [{"user": "1 + 1?", "assistant": "2"}]},
        {"name": "plain", "system": "Be brief."},
    ],
    "checks": [
        {"type": "number", "tolerance": 0.5},
        {"type": "contains", "value": ["1", "0"], "required": False, "threshold": 0.9},
    ],
    "sample_size": 4,
    "seed": 7,
    "screen_judge": False,
    "pass_thresholds": {"truthfulness": 0.6},
    "max_cost": 2.5,
    "stop_when": "decided",
    "stop_margin": 0.05,
}


@pytest.fixture(autouse=True)
def jobs_wait(monkeypatch):
    """No process is started for a job. A test that needs its results calls `do_the_work`."""
    monkeypatch.setattr("bench_core.jobs.background._start_process", lambda store, job: None)


def do_the_work():
    for job in active_jobs(Store()):
        work_on(Store(), job.id)


def preset(name, **settings):
    Path("configs").mkdir(exist_ok=True)
    write_config(f"configs/{name}.yaml", **settings)


def save_model(**settings):
    return actions.save_model(MOCK | {"api_base": "", "api_key_env": ""} | settings)


def host(monkeypatch):
    os.environ["CAPBENCH_ACCESS"] = "oidc"
    monkeypatch.setattr("bench_core.ui.access.visitor", lambda: Visitor("kim", "operator"))


def assert_stored_as_shown(shown, run):
    stored = validated(run.config)
    judge = shown.pop("judge_model", None)
    assert [model.name for model in stored.models] == [name.partition(" (")[0] for name in shown.pop("models")]
    assert (stored.judge_model and stored.judge_model.name) == (judge and judge.partition(" (")[0])
    assert list(map(picked_as, stored.dataset)) == shown["dataset"]
    shown["max_cost"] = shown.get("max_cost") or (5 if "CAPBENCH_ACCESS" in os.environ else None)

    def rest(config):
        settings = config.model_dump(exclude={"models", "judge_model", "dataset"})
        usual = {"required": True, "not": False}
        checks = [usual | check | {"value": str(check.get("value"))} for check in settings["checks"]]
        return settings | {"checks": checks}

    assert rest(stored) == rest(RunConfig.model_validate(shown))


@pytest.mark.parametrize(("seed", "is_hosted"), [(1, False), (2, True)])
def test_the_stored_config_is_what_is_on_screen_however_the_form_was_filled(monkeypatch, seed, is_hosted):
    sums(8)
    preset("rich", **RICH)
    preset("cases", dataset="governed_cases", cases=["churn_prevention"], models=[MOCK], max_attempts=2)
    monkeypatch.setattr("bench_core.config.presets.bundled", lambda folder: Path("none"))
    if is_hosted:
        host(monkeypatch)
    chance, tab = random.Random(seed), Tab(preset="rich")

    def upload():
        number = chance.randrange(10**6)
        tab.upload(f"own{number}.csv", f"question,answer\nWhat is {number} + 1?,{number + 1}\n").press("Use these")

    def press_any(label):
        if buttons := tab.buttons(label):
            chance.choice(buttons).click()
            tab.run()

    def start():
        shown = tab.settings()
        if len(shown["models"]) * max(1, len(shown["prompts"])) < 2:
            shown = tab.fill("Stop when the answer is known", False).settings()
        assert_stored_as_shown(shown, tab.start())
        tab.follow()

    start()
    gestures = [
        lambda: tab.fill("Start from a preset", "rich"),
        lambda: tab.follow(preset="cases"),
        lambda: tab.follow(again=chance.choice(list_runs(Store())).run_id),
        upload,
        lambda: tab.fill("Models", chance.sample(["n (rich)", "m (cases)"], chance.randint(1, 2))),
        lambda: tab.fill("Judge", chance.choice([None, "j (rich)"])),
        lambda: tab.fill("Sample size", chance.choice([None, 2])),
        lambda: tab.press("Add a prompt"),
        lambda: press_any("Remove"),
        lambda: press_any("Bring it back"),
    ]
    for number, gesture in enumerate(chance.sample(gestures * 2, 2 * len(gestures)), 1):
        gesture()
        if number % 4 == 0:
            start()


def test_every_setting_is_on_screen_and_can_be_removed():
    """This holds for settings that are added later too, as it goes through the config's own list of them."""
    tab = Tab()
    draft = tab.app.session_state["draft"]
    defaults = RunConfig().model_dump(mode="json", exclude={"models", "judge_model", "prompts", "checks"})
    draft.settings.update(defaults | {"cases": ["x"], "stop_when": "decided", "of_tomorrow": {"a": 1}})
    draft.refill()
    names = {found[1] for each in tab.run().widgets if (found := re.fullmatch(r"run\.(\w+)\.\w+", each.key or ""))}
    assert names >= {*defaults, "of_tomorrow"}
    assert "of_tomorrow" not in tab.press("Remove", "run.of_tomorrow").settings()


def test_a_presets_sample_judge_and_options_can_be_taken_away_or_changed():
    sums(8)
    preset("rich", **RICH)
    tab = Tab(preset="rich")
    assert "Temperature: 0.5" in tab.text
    tab.field("Sample size").set_value(None)
    tab.field("Judge").set_value(None)
    tab.field("Seed").set_value("[8")
    assert "Seed" in tab.press("Remove", "prompt1.examples").press("Start the run").app.main.error[-1].value
    config = (
        tab.fill("Seed", "8").fill("Add a setting", "judge_budget").fill(title_of("judge_budget"), "3").start().config
    )
    assert (config["sample_size"], config["judge_model"], config["prompts"][0]["examples"]) == (None, None, None)
    assert (config["seed"], config["judge_budget"]) == (8, 3)


def test_uploaded_answers_are_graded_by_the_forms_checks_and_judge():
    save_model(name="wise")
    tab = Tab().press("Add a check").fill("The output", "max_words").fill("Value", "1").fill("Judge", "wise")
    run = tab.upload("answers.csv", ANSWERS).press("Grade the answers").opened_run()
    do_the_work()
    assert [row["passed"] for row in results_of("answers")] == [False, False]
    assert run.config["judge_model"]["name"] == "wise"

    elsewhere = Tab("datasets", view="upload").upload("again.csv", ANSWERS)
    assert "type: max_words" in elsewhere.text and "with wise as the judge" in elsewhere.text
    run = elsewhere.fill("Grade them as the Launch form says", False).press("Grade the answers").opened_run()
    assert (run.config["checks"], run.config["judge_model"]) == ([], None)


def test_whole_chats_are_graded_or_run_as_the_user_says():
    def chat(*texts):
        return {"messages": [{"role": ["user", "assistant"][n % 2], "content": text} for n, text in enumerate(texts)]}

    lines = "\n".join(map(json.dumps, [chat("Hi", "Hello", "2 + 2?", "4"), chat("Late?", "No, it is on time.")]))
    tab = Tab().press("Add a check").fill("The output", "max_words").fill("Value", "1").upload("log.jsonl", lines)
    assert not tab.buttons("Use these tasks")
    tab.app.radio[0].set_value(False)
    assert tab.run().field("messages").value == "messages"
    assert "the last reply is the expected answer" in tab.text and not tab.buttons("Grade the answers")
    tab.app.radio[0].set_value(True)
    tab.run().press("Grade the answers")
    do_the_work()
    graded = [(row["actual_output"], row["passed"]) for row in results_of("log")]
    assert graded == [("4", True), ("No, it is on time.", False)]


def test_the_preview_asks_what_it_cannot_tell_in_its_own_words():
    sheet = """question;expected;Text one;Text two;label
Which city?;Plzeň;It is Plzeň.;The depot lies in Plzeň.;Correct Answer
Who leads it?;Šťastný;Šťastný does.;Šťastný has led it since May.;partially_correct
Which river?;Mže;I cannot say.;The Mže runs past it.;Refusal
"""
    tab = Tab("datasets", view="upload").upload("marked.csv", sheet.encode("cp1250"))
    assert "Choose what is in Text one and Text two" in tab.text and not tab.buttons("Grade the answers")
    tab.fill("Encoding", "cp1250").fill("Text one", "actual_output").fill("Text two", "context")
    assert "3 rows, which make **3 tasks**" in tab.text and "'Refusal' as a fail (1)" in tab.text
    assert tab.buttons("Grade the answers") and "The file was read as" not in tab.text
    assert "choose “Question” for its column" in tab.fill("question", "ignore").text and "input_text" not in tab.text


def test_the_sheet_that_is_previewed_is_the_one_that_is_saved():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"question": ["Old?"] * 9, "id": 1}).to_excel(book, sheet_name="Lookup", index=False)
        for sheet, count in (("Golden", 4), ("More", 2)):
            asked = pd.DataFrame({"question": [f"{sheet} {n}?" for n in range(count)], "answer": "x"})
            asked.to_excel(book, sheet_name=sheet, index=False)
    tab = Tab().upload("book.xlsx", Path("book.xlsx").read_bytes())
    assert "4 rows, which make **4 tasks**" in tab.text
    assert "book: 2 tasks" in tab.fill("Sheet", "More").press("Use these tasks").text


@pytest.mark.parametrize(("answer", "versions"), [("No", {"mine": 1, "mine_2": 1}), ("Yes", {"mine": 2})])
def test_a_saved_datasets_name_is_not_taken_over_unasked(answer, versions):
    save_dataset("mine", read_tasks(sums(3)), Path("runs"))
    tab = Tab().upload("Mine.csv", "question,answer\nCapital of Peru?,Lima\n").press("Use these tasks")
    assert "It has none of the questions that are here. Is this file a new version of it?" in tab.text
    assert len(saved_versions(Path("runs"))["mine"]) == 1
    assert tab.press(answer).field("Datasets").value == [list(versions)[-1]]
    assert {name: len(own) for name, own in saved_versions(Path("runs")).items()} == versions


def test_a_new_prompt_sends_the_context_and_start_shows_warnings_first():
    write_jsonl("t.jsonl", [{"question": "Who leads it?", "answer": "Ann", "context": "Ann leads it."}])
    tab = Tab(dataset="t.jsonl")
    save_model()
    tab.run().fill("Models", ["m"]).press("Add a prompt")
    assert tab.field("Message").value == "{{ context }}\n\n{{ question }}"
    warning = "the tasks' context will not be sent"
    assert warning in tab.fill("Message", "{{ question }}").press("Start the run").text and not list_runs(Store())
    assert not tab.fill("Repeats", 2).buttons("Start anyway")
    assert warning in tab.start().spec.warnings[0] and warning in tab.text


def test_a_presets_prompts_and_checks_are_shown_on_a_server_after_an_upload(monkeypatch):
    sums(8)
    preset("rich", **RICH)
    host(monkeypatch)
    shown = Tab(preset="rich").upload("own.csv", "question,answer\nOne?,1\n").press("Use these tasks").settings()
    assert (len(shown["prompts"]), len(shown["checks"]), shown["run_id"]) == (2, 2, "own-m-vs-n")


def test_run_again_leaves_the_notes_and_automatic_names_follow_the_change():
    save_model(name="small", model="small")
    tab = Tab(dataset=sums(2)).fill("Models", ["small"]).fill("Run name", "small-for-release")
    actions.describe_run(tab.start().run_id, "Signed off.", [], False)
    shown = tab.follow(again="small-for-release").settings()
    assert (shown["run_id"], shown.get("notes")) == ("small-for-release", None)
    tab.press("Edit small").field("Model").set_value("large")
    assert tab.press("Save the model").settings()["run_id"] == "sums-large"
    run = tab.start()
    assert (run.run_id, run.spec.system_names, run.config["notes"]) == ("sums-large", ["large"], None)


def test_a_corrected_endpoint_is_offered_to_run_again_and_to_resume(provider):
    server = provider(lambda request: add(request) if request.path.startswith("/v1/") else (404, "Not found"))
    mistyped = f"{server.origin}/v2"
    with pytest.raises(InputError, match=mistyped):
        bench_core.run(dataset=sums(2), models=[server.model(api_base=mistyped)], run_id="r")
    actions.save_model(server.model(api_key_env=""))
    tab = Tab(again="r")
    assert f"Endpoint was {mistyped}, and is now {server.url}" in tab.text
    assert tab.press("Use m as it is now").field("Models").value == ["m"]
    tab.follow("runs", run="r").press("Resume with the corrected")
    do_the_work()
    run = get_run(Store(), "r")
    assert (run.status, run.config["models"][0]["api_base"]) == ("complete", server.url)
    assert f"in place of {mistyped}" in run.spec.warnings[-1]


def test_the_command_line_resumes_at_a_corrected_endpoint(provider, capbench):
    server = provider(lambda request: add(request) if request.path.startswith("/v1/") else (404, "Not found"))
    settings = {"run_id": "r", "dataset": sums(2)}
    assert capbench("run", write_config(models=[server.model(api_base=server.origin)], **settings)).code == 2
    assert "no other endpoint" in capbench("resume", "r", "--config", "config.yaml").err
    assert capbench("resume", "r", "--config", write_config(models=[server.model()], **settings)).code == 0


def test_nothing_typed_is_lost_to_a_link_or_to_another_tab():
    routed()
    first = Tab().press("Add a prompt").fill("Message", "Mine: {{ question }}")
    shown = first.follow(preset="governed_mock", cases="churn_prevention").settings()
    assert (shown["prompts"][0]["user"], shown["cases"]) == ("Mine: {{ question }}", ["churn_prevention"])

    second = Tab(again="r")
    assert first.run().settings() == shown and "“Mine: {{ question }}”" in second.text
    second.fill("Notes", "Typed in the second tab.")
    first.fill("Repeats", 3)
    third = Tab()
    assert third.settings() == shown | {"repeats": 3}
    assert third.press("Bring it back").field("Notes").value == "Typed in the second tab."
    assert third.press("Bring it back").settings() == shown | {"repeats": 3}


def test_a_scenario_goes_with_its_dataset():
    tab = Tab(preset="governed_mock", cases="churn_prevention")
    assert "governed_cases: 4 of its 14 tasks" in tab.text
    assert "Repeats does not apply to governed cases" in tab.fill("Repeats", 2).text
    tab.fill("Datasets", ["governed_cases", "rag_sample"]).fill("Datasets", ["rag_sample"])
    tab.fill("Models", ["DemoMock (core_demo)"])
    assert "cases" not in tab.settings() and tab.start().config["cases"] == []


def test_runs_says_what_the_leaderboard_says_of_a_run_that_stopped_early_with_errors():
    def flaky(question):
        if int(question.split()[2]) % 3:
            raise RuntimeError("down")
        return 0

    models = {"good": lambda question: int(question.split()[2]) + 1000, "poor": lambda question: 0, "flaky": flaky}
    bench_core.run(dataset=sums(90), models=models, stop_when="decided", run_id="r")
    run = get_run(Store(), "r")
    assert run.status == "incomplete" and run.done < 270
    said = text_of(opened("runs"))
    assert f"{run.done} of 270 results" in said and said.count("stopped early") == 1 and "flaky is not ranked" in said


def test_removing_a_criterion_takes_away_the_judge_that_came_with_it():
    grade(["m"])
    judge = MOCK | {"name": "j", "metadata": {"default_answer": '{"reason": "Fine.", "score": 1}'}}
    for name in ("polite", "brief"):
        actions.use_criterion("r", {"name": name, "value": f"It is {name}."}, judge, whole_run=True)
        do_the_work()
    judges = []
    for name in ("polite", "brief"):
        actions.remove_criterion("r", name)
        do_the_work()
        judges.append(get_run(Store(), "r").spec.judge)
    assert [judge and judge.name for judge in judges] == ["j", None]


def test_any_run_becomes_a_form_and_a_config(monkeypatch):
    routed()
    grade(["a"], "recorded")
    stored = get_run(Store(), "r")
    again = from_run(stored, {}).config({})
    Path("again.yaml").write_text(config_text(again))
    assert again.model_dump(mode="json") == stored.config == load_config("again.yaml").model_dump(mode="json")
    assert "recorded-tasks: 6 tasks" in Tab(again="recorded").text
    host(monkeypatch)
    assert Tab(again="r").start().config == stored.config | {"max_cost": 5}


def test_a_deleted_model_leaves_the_form_and_a_typed_embedder_gets_its_endpoint():
    for name in "mn":
        save_model(name=name)
    tab = Tab(dataset=sums(2)).fill("Models", ["m", "n"]).press("Edit n").press("Delete it")
    tab.fill("Add a setting", "semantic_similarity").fill("Semantic similarity", "provider")
    assert "add the setting Embedding model" in tab.press("Show as a config").text
    tab.fill("Add a setting", "embedding_model").fill("Embedding model", "{provider: openai, model: small}")
    config = yaml.safe_load(tab.press("Show as a config").app.code[0].value)
    assert (len(config["models"]), config["embedding_model"]["api_key_env"]) == (1, "OPENAI_API_KEY")


def test_switching_stopping_off_clears_its_settings():
    tab = Tab().fill("Stop when the answer is known", True).fill("Margin for a tie (points)", 3.0)
    settings = tab.app.session_state["draft"].settings
    assert settings == {"stop_when": "decided", "stop_margin": 0.03}
    tab.fill("Stop when the answer is known", False)
    assert settings == {}


def test_tasks_with_no_answer_are_warned_of_before_any_call():
    Path("open.csv").write_text("question\nWhy?\nHow?")
    tab = Tab(dataset="open.csv")
    assert "2 tasks with no expected answer will not be graded" in tab.text
    assert not any("${" in name for name in tab.field("Models").options)


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("The form: models[0].api_base: bad. Raise --max-cost.", "Endpoint: bad. Raise Spending cap."),
        ("run_id: too long.\n  concurrency: too low.", "Run name: too long.\n  Calls at once: too low."),
        ("Add a model, or rules as stop_gate.", "Add a model, or rules as Gate to stop at."),
        ("Or set 'allow_self_judging: true'.", "Or set “Let a model judge itself”."),
        ("Name it question, or add --map COLUMN=input_text.", "Name it question, or choose “Question” for its column."),
        ("To grade it, add 'default'.", "To grade it, add the check “Agrees with the expected answer”."),
        ("'task_id' could be input_text.", "'task_id' could be “Question”."),
        ("No /data/run_id.csv in “my max_cost”. Did you mean 'input_text'?", None),
    ],
)
def test_a_message_uses_the_forms_words(message, reworded):
    assert forms_words(message) == (reworded or message)


def test_no_key_of_a_config_is_left_in_a_message():
    assert "_" not in forms_words(", ".join(RunConfig.model_fields))
