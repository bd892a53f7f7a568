import json
from collections import Counter

import pytest

from bench_core.analysis.compare.sensitivity import config_diff
from bench_core.analysis.flags import has_flag
from bench_core.analysis.ranking.repeats import pass_at_k
from bench_core.analysis.weak_spots.discovery import regressed_slices
from bench_core.analysis.weak_spots.failures import failure_kinds, suspect_references
from bench_core.checks.grader import Grader
from bench_core.checks.preflight.self_test import self_test
from bench_core.config.load import load_config
from bench_core.config.paths import bundled
from bench_core.config.run import RunConfig
from bench_core.demo import fill_demo, runs
from bench_core.demo.recordings import read_recording, write_recording
from bench_core.library import check_rates, pairwise, prompt_grid, recommend, run
from bench_core.query.frames import frame
from bench_core.schema import CAPABILITY_LABELS, Response, Task
from bench_core.store.database import Store
from bench_core.store.runs import get_run, list_runs, scripted_models
from bench_core.tasks import load_dataset
from scripts.record_demo import export
from tests.manual import blocks, follow

RELEASES = ["demo-release-1", "demo-release-2", "demo-release-3"]
RUN_IDS = ["demo-governed", "demo-agents", "demo-costs", "demo-tickets", *RELEASES, "demo"]
REAL_MODELS = ["SmolLM2-135M", "SmolLM2-360M", "SmolLM2-1.7B"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Filled from another folder, with one interruption on the way."""
    store = Store(tmp_path_factory.mktemp("demo"))
    execute = runs.execute

    def interrupt_the_baseline(store, run_id, plan, progress):
        if run_id == runs.BASELINE:
            raise KeyboardInterrupt
        return execute(store, run_id, plan, progress)

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        with patch.context() as interrupted, pytest.raises(KeyboardInterrupt):
            interrupted.setattr(runs, "execute", interrupt_the_baseline)
            fill_demo(store)
        fill_demo(store)
    return store


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    return load_dataset("demo", workspace=tmp_path_factory.mktemp("empty")).tasks


def test_an_interrupted_fill_is_finished_without_a_duplicate(store):
    stored = list_runs(store)[::-1]
    assert [(each.run_id, each.status) for each in stored] == [(run_id, "complete") for run_id in RUN_IDS]
    assert [each.run_id for each in stored if each.baseline] == ["demo-release-1"]


def test_a_second_fill_changes_nothing(store):
    before = [each.model_dump() for each in list_runs(store)]
    assert [each.run_id for each in fill_demo(store)] == RUN_IDS
    assert [each.model_dump() for each in list_runs(store)] == before


def test_a_users_run_of_the_same_id_is_not_taken_for_the_demos(tmp_path, monkeypatch):
    own = run(bundled("configs/core_demo.yaml"), workspace=tmp_path, run_id=runs.BASELINE)
    baseline = [each for each in runs._demo_runs() if each[0] == runs.BASELINE]
    monkeypatch.setattr(runs, "_demo_runs", lambda: baseline)
    store = Store(tmp_path)
    assert [each.run_id for each in (*fill_demo(store), *fill_demo(store))] == ["demo-release-1-2"] * 2
    assert get_run(store, own.run_id).model_dump() == own.model_dump()


def test_every_system_but_the_real_models_is_labelled_scripted(store):
    for each in list_runs(store):
        unlabelled = set(each.spec.system_names) - set(scripted_models(each))
        real = {"demo": REAL_MODELS, "demo-tickets": ["SmolLM2-1.7B+examples", "SmolLM2-1.7B+plain"]}
        assert unlabelled == set(real.get(each.run_id, []))
        assert (
            each.kind == "run" or not scripted_models(each) or "latency and cost are simulated" in each.config["notes"]
        )


def test_three_real_models_answer_the_same_tasks_of_all_seven_capabilities(store):
    rows = frame(store, ["demo"])
    assert set(rows["capability"]) == CAPABILITY_LABELS.keys() - {"governed_workflow"}
    assert set(Counter(rows["task_id"]).values()) == {3}
    assert rows["cost"].isna().all()
    assert (rows["status"] == "truncated").mean() < 0.03
    assert rows["review_passed"].isna().all()


def test_the_guides_gate_passes_one_release_and_fails_the_other(store, capbench, monkeypatch):
    monkeypatch.setenv("CAPBENCH_WORKSPACE", str(store.workspace))
    assert "arithmetic" in follow(capbench, blocks("docs/guides/try-the-demo.md", "sh")[1])


def test_the_cheap_system_is_recommended_at_the_drop_that_the_guide_gives(store):
    assert "Budget" in recommend("demo-costs", accepted_loss=0.1, workspace=store.workspace).headline


def test_discovery_finds_the_regression_and_compare_shows_a_changed_setting(store):
    first, good, bad = (frame(store, [f"demo-release-{number}"]) for number in (1, 2, 3))
    assert regressed_slices(first, good).empty
    assert regressed_slices(first, bad)["slice"][0] == "category is arithmetic"
    changed = config_diff(*(get_run(store, f"demo-release-{number}").config for number in (2, 3)))
    assert "models[0].parameters.reasoning_effort" in set(changed["setting"])


def test_the_planted_reference_that_all_models_contradict_is_suspected(store, tasks):
    rows = frame(store, ["demo"])
    planted = {task.task_id for task in tasks if "planted" in task.metadata}
    assert len(planted) == 3
    assert planted & set(rows["task_id"][suspect_references(rows)]) == {"accuracy-039"}


def test_the_diagnostic_pages_have_something_to_show(store):
    rows = frame(store, ["demo"])
    assert {"wrong", "format_miss", "truncated"} <= set(failure_kinds(rows).dropna())
    assert has_flag(rows, "near_threshold").sum() >= 5
    assert has_flag(rows, "metric_disagreement").sum() >= 10


def test_only_the_erratic_agent_loses_ground_over_repeats(store):
    curves = pass_at_k(frame(store, ["demo-agents"])).set_index(["model_name", "k"])["pass_hat_k"]
    assert curves["Patchy", 4] == pytest.approx(curves["Patchy", 1])
    assert curves["Erratic", 4] < curves["Erratic", 1] - 0.3


def test_the_tasks_are_distinct_and_pass_the_graders_self_test(tasks):
    assert len({task.input_text for task in tasks}) == len(tasks) == 400
    probes = self_test(Grader(RunConfig()), tasks)
    assert [probe.tried for probe in probes[:3]] == [400] * 3 and [probe.missed for probe in probes] == [[]] * 4


@pytest.mark.parametrize("model", REAL_MODELS)
def test_every_recorded_answer_is_to_todays_prompt(model, tmp_path):
    keys = load_config(bundled(runs.RECORDED_WITH)).dataset
    asked = [task for key in keys for task in load_dataset(key, workspace=tmp_path).tasks]
    path = bundled(runs.RECORDINGS) / f"{model}.jsonl"
    recorded = {json.loads(line)["task_id"] for line in path.read_bytes().splitlines()}
    assert read_recording(path, asked).keys() == recorded, "a prompt changed: record again, with scripts/record_demo.py"


def test_an_answer_is_not_passed_off_as_one_to_a_reworded_task(tmp_path):
    task = Task(task_id="t", input_text="Which river runs through Cairo?", expected_output="Nile")
    write_recording(tmp_path / "m.jsonl", [(task, Response(text="The Nile"))])
    assert read_recording(tmp_path / "m.jsonl", [task.model_copy(update={"expected_output": "the Nile"})])
    assert not read_recording(tmp_path / "m.jsonl", [task.model_copy(update={"input_text": "And through Rome?"})])


def test_exporting_the_demo_run_gives_back_its_recordings(store, tmp_path):
    export(store, "demo", tmp_path)
    for name in (f"{model}.jsonl" for model in REAL_MODELS):
        exported, shipped = ((folder / name).read_bytes() for folder in (tmp_path, bundled(runs.RECORDINGS)))
        assert sorted(exported.splitlines()) == sorted(shipped.splitlines())


def test_prompts_checks_and_pairs(store):
    where = {"workspace": store.workspace}
    assert len(prompt_grid("demo-tickets", **where).cells) == 2
    assert set(check_rates("demo-tickets", **where)["check"]) == {"team", "short"}
    assert "the criterion “It is brief”" in pairwise("demo-tickets", **where).sentence
