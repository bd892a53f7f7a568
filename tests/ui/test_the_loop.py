"""Repeating a run, reading it and improving its data, without a browser."""

import re
from pathlib import Path

import pandas as pd
import pytest

import bench_core
from bench_core.analysis.ranking.trend import standing_regressions
from bench_core.analysis.weak_spots.slices import slice_table
from bench_core.config.load import parse_config
from bench_core.errors import InputError
from bench_core.query.frames import frame
from bench_core.review.labels import subject_of
from bench_core.review.references import Correction, correct_reference
from bench_core.review.theme_names import name_theme
from bench_core.runs.plan.defaults import operators_models
from bench_core.store.database import Store
from bench_core.store.jobs import active_jobs
from bench_core.store.preferences import documents
from bench_core.store.runs import get_run, latest_fault
from bench_core.tasks import load_dataset, read_tasks, save_dataset
from bench_core.tasks.saved import saved_versions
from bench_core.ui import actions
from bench_core.ui.charts import _shortened
from bench_core.ui.data import scope_of
from bench_core.ui.draft import Draft
from bench_core.ui.tables import with_everything
from tests.provider import add
from tests.reviewing import record
from tests.support import graded, results_of, sums, wait_until
from tests.ui.test_pages import grade, opened, routed, text_of

MOCK = {"name": "m", "provider": "mock", "metadata": {"default_answer": "1001"}}


def test_a_second_click_is_the_same_run():
    config = parse_config({"dataset": sums(2), "models": [MOCK]})
    assert actions.launch(config.model_copy(update={"notes": "First."})).run_id == actions.launch(config).run_id
    wait_until(lambda: list(bench_core.list_runs()["status"]) == ["complete"])


def test_a_failing_endpoint_shows_its_cause_while_the_run_goes_on(provider):
    server = provider(lambda request: (503, "out of GPUs", {"Retry-After": 2}) if request.operands[0] else add(request))
    run = actions.launch(parse_config({"dataset": sums(2), "models": [server.model()], "max_attempts": 2}))
    wait_until(lambda: any("out of GPUs" in str(job.message) for job in active_jobs(Store(), run.run_id)))
    wait_until(lambda: get_run(Store(), run.run_id).status == "incomplete")
    assert "out of GPUs" in latest_fault(Store(), run.run_id) and "out of GPUs" in text_of(opened("runs"))


@pytest.mark.parametrize("name", ["mine", "rag_sample"])
def test_the_dataset_that_was_picked_is_run_whatever_folder_has_its_name(name):
    save_dataset("mine", read_tasks(sums(3)), Path("runs"))
    Path(name).mkdir()
    sums(1, f"{name}/other.jsonl")
    actions.save_model(MOCK | {"api_base": "", "api_key_env": ""})
    (source,) = Draft({"dataset": [name]}, ["m"]).config(operators_models(Store(), {})).dataset
    assert len(load_dataset(source, workspace=Path("runs")).tasks) > 1


def test_one_model_at_two_endpoints_and_no_pasted_key_is_stored():
    def model(name, port, key=""):
        return {
            "name": name,
            "provider": "openai",
            "model": "x",
            "api_base": f"http://127.0.0.1:{port}",
            "api_key_env": key,
        }

    names = [actions.save_model(model(name, port)) for name, port in (("here", 1), ("there", 2))]
    with pytest.raises(InputError):
        actions.save_model(model("pasted", 3, "sk-proj-abc123"))
    offered = operators_models(Store(), {})
    assert list(offered)[:2] == names == list(documents(Store(), "model"))
    assert Draft({"dataset": ["rag_sample"]}, names).config(offered).run_id == "rag_sample-here-vs-there"


def test_corrections_add_up_in_the_whole_dataset_and_make_no_call(provider):
    server = provider(lambda _: "7")
    bench_core.run(
        dataset=save_dataset("mine", read_tasks(sums(9)), Path("runs")),
        models=[server.model()],
        sample_size=3,
        run_id="r",
    )
    first, second, _ = (row["task_id"] for row in results_of("r"))
    correct_reference(Store(), Correction("r", first, ["7"], "Ada", "A typo."))
    correct_reference(Store(), Correction("r", second, ["1", "7"], "Bo", "Both are right."))
    assert [row["passed"] for row in results_of("r")] == [True, True, False] and len(server.requests) == 3
    tasks = load_dataset("mine", workspace=Path("runs")).tasks
    assert (len(tasks), sum("7" in task.accepted for task in tasks)) == (9, 2)
    assert [each.get("change", {}).get("by") for each in saved_versions(Path("runs"))["mine"]] == ["Bo", "Ada", None]
    assert "Ada changed" in text_of(opened("datasets"))
    saved = actions.save_tasks("hard", [("r", first), ("r", first), ("r", second)])
    assert len(load_dataset(saved, workspace=Path("runs")).tasks) == 2


def test_search_reaches_later_pages():
    graded([{"expected_output": "x", "actual_output": "ÉCLAIR" if n == 230 else "x"} for n in range(250)])
    assert "1 row." in text_of(opened("rows", search="éclair"))


def test_exact_values_tags_and_downloads():
    rows = [
        {"version": ["1.1", "1.10"][n % 2], "store": 100 + n % 8, "vip": ["TRUE", "true", "false"][n % 3]}
        for n in range(24)
    ]
    first = graded([row | {"expected_output": "x", "actual_output": "y"} for row in rows])[0]
    actions.review(subject_of(record(("r", "r", first["task_id"], 0))), "task", False, "Ada", "Too curt. #Tone")
    found = scope_of([get_run(Store(), "r")]).rows(["*"])
    labels = {name: list(slice_table(found, f"meta.{name}", exact=True)["label"]) for name in [*rows[0], "#tone"]}
    assert labels == {
        "version": ["1.1", "1.10"],
        "store": list(map(str, range(100, 108))),
        "vip": ["false", "TRUE", "true"],
        "#tone": ["not tagged", "tagged"],
    }
    assert {"Question", "version", "store"} <= set(with_everything(found.assign(stored_model="r"), None))


def test_compare_says_what_changed_and_opens_both_answers():
    routed("old")
    routed("new", prompts=[{"name": "route", "user": "Sort {{ question }}"}, {"name": "plain"}])
    assert "What differs: the prompt." in text_of(opened("compare", a="old:bug+route", b="new:bug+route"))
    task = frame(Store(), ["new"])["task_hash"][0]
    shown = text_of(opened("task", run=["old", "new"], task=task, system=["old:bug+route", "new:billing+plain"]))
    assert "A: bug+route" in shown and "B: billing+plain" in shown


def test_an_archived_run_is_kept_and_out_of_the_way():
    grade(["kept"], "first")
    grade(["hidden"], "second")
    actions.describe_run("second", "A bad idea.", ["draft"], True)
    assert "kept" in text_of(opened("leaderboard")) and "hidden" in text_of(opened("leaderboard", run="second"))
    assert set(bench_core.load_results("latest")["model_name"]) == {"kept"}
    assert bench_core.list_runs()["notes"][0] == "A bad idea."


def test_a_regression_that_was_won_back_has_no_banner():
    def standing(*changes):
        found = pd.DataFrame({"model_name": "m", "change": [None, *changes]}, dtype=object).astype({"change": float})
        return len(standing_regressions(found.assign(chain=0, regression=found["change"] < -0.1)))

    assert (standing(-0.3), standing(-0.3, 0.02), standing(-0.3, 0.29)) == (1, 1, 0)


def test_the_judge_names_a_theme(provider):
    judge = provider(lambda _: "Confuses cities")
    grade(["m"])
    examples = [("r", "m", "1", 0)]
    assert (
        name_theme(Store(), "r", examples, judge_model=judge.model(price={"input": 1e5, "output": 0}))
        == "Confuses cities"
    )
    assert "Lyon" in judge.requests[0].prompt and get_run(Store(), "r").spent == 1


@pytest.mark.parametrize("form", ["html", "markdown", "json"])
def test_masked_reports(capbench, form):
    grade(["acme/zephyr-7b", "borealis"], "zephyr-vs-borealis")
    report = capbench("report", "latest", "--mask-models", "--format", form, "-o", "-").out
    assert "Model 2" in report and "zephyr" not in report and "borealis" not in report


def test_long_names_stay_apart():
    expression = _shortened([f"an-organisation/the-model-{size}-instruct-quantised-v2" for size in ("7b", "70b")])
    assert "model-7b" in expression and "odel-70b" in expression


def test_release_gates_one_model_and_shows_the_bundles_digest():
    grade(["first-model", "second-model"])
    app = opened("release", system="second-model")
    assert set(app.table[0].value["Model"]) == {"", r"second\-model"}
    next(button for button in app.button if button.label == "Make the evidence bundle").click().run()
    assert re.fullmatch("[0-9a-f]{64}", app.code[0].value)


@pytest.mark.parametrize("page", ["leaderboard", "slices", "threshold", "disagreement", "review", "rows", "compare"])
def test_each_page_says_once_that_its_run_stopped_early(page):
    models = {"good": lambda question: int(question.split()[2]) + 1000, "poor": lambda question: 0}
    bench_core.run(dataset=sums(60), models=models, stop_when="decided")
    assert text_of(opened(page)).count("stopped early") == 1
