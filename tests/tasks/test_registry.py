import json
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bench_core.cli.datasets import app
from bench_core.config.datasets import DatasetOptions
from bench_core.errors import InputError
from bench_core.schema import Task
from bench_core.tasks import fetch_dataset, list_datasets, load_dataset, sample_tasks, save_dataset
from bench_core.tasks.dataset import Dataset, write_stored
from bench_core.tasks.registry import REGISTRY
from bench_core.tasks.registry.cache import cache_path
from bench_core.tasks.registry.entry import Bundled, Generated

WORKSPACE = Path("workspace")
COUNTS = {"arc": 1150, "triviaqa": 3000, "natural_questions": 3610, "squad": 1190, "hotpotqa": 103, "gsm8k": 1319}
COUNTS |= {"bbh": 2500, "ifeval": 541, "bfcl": 1240, "humaneval": 164, "scifact": 300, "curated_truthfulness_v1": 817}


@pytest.mark.parametrize("key", [key for key in REGISTRY if isinstance(REGISTRY[key].source, Bundled | Generated)])
def test_own_sets_load_offline_with_their_declared_capability(key):
    capabilities = {task.capability for task in load_dataset(key, workspace=WORKSPACE).tasks}
    assert REGISTRY[key].capability == ("mixed" if len(capabilities) > 1 else capabilities.pop())


@pytest.mark.parametrize("key", COUNTS)
def test_public_sets_load_from_their_original_files(public_data, key):
    tasks = fetch_dataset(key, WORKSPACE, public_data / "benchmarks").tasks
    assert Counter(task.capability for task in tasks) == {REGISTRY[key].capability: COUNTS[key]}
    assert load_dataset(key, workspace=WORKSPACE).tasks == tasks


def test_the_knowledge_set_samples_evenly_from_its_sources(public_data):
    dataset = fetch_dataset("curated_knowledge_v1", WORKSPACE, public_data / "benchmarks")
    assert Counter(task.metadata["source"] for task in dataset.tasks) == {"mmlu": 14042, "triviaqa": 3000, "arc": 1150}
    assert len({task.category for task in dataset.tasks}) == 10
    shares = Counter(task.metadata["source"] for _, task in sample_tasks([dataset], 500, 0, "stratified"))
    assert sorted(shares.values()) == [166, 167, 167]


def test_arc_items_with_numbered_options():
    choices = [{"label": "1", "text": "Ice"}, {"label": "2", "text": "Steam"}]
    row = {"id": "x", "question": {"stem": "Which is a gas?", "choices": choices}, "answerKey": "2"}
    Path("ARC-Challenge-Test.jsonl").write_text(json.dumps(row))
    assert fetch_dataset("arc", WORKSPACE, Path()).tasks[0].expected_output == "B"


def test_withheld_answers_never_become_references():
    fetched_earlier = Dataset("triviaqa-test", [Task(task_id="1", input_text="Who?", expected_output="<unk>")], "hub")
    write_stored(fetched_earlier, cache_path("triviaqa-test", WORKSPACE))
    with pytest.raises(InputError, match="test split of 'triviaqa' are not published"):
        load_dataset("triviaqa", workspace=WORKSPACE, options=DatasetOptions(split="test"))
    Path("triviaqa_test.jsonl").write_text(
        json.dumps({"question": "Who?", "answer": {"value": "<unk>", "aliases": []}})
    )
    with pytest.raises(InputError, match="answer is withheld"):
        fetch_dataset("triviaqa", WORKSPACE, Path())


def test_wrong_or_missing_originals_are_refused():
    with pytest.raises(InputError, match="does not hold the original files of 'gsm8k'"):
        fetch_dataset("gsm8k", WORKSPACE, Path())
    Path("test.jsonl").write_text('{"text": "something else"}')
    with pytest.raises(InputError, match="not in the form of 'gsm8k': at record 1"):
        fetch_dataset("gsm8k", WORKSPACE, Path())


@pytest.mark.parametrize(
    ("source", "message"),
    [("custom", "golden_set.csv"), ("gsm8", "Did you mean 'gsm8k'"), ("lost.csv", "does not exist"), ("", "blank")],
)
def test_unknown_sources(source, message):
    with pytest.raises(InputError, match=message):
        load_dataset(source, workspace=WORKSPACE)


def test_saved_versions_are_kept_and_cannot_change():
    old, new = ([Task(task_id="1", input_text="Line\u2028break?", expected_output=answer)] for answer in "ab")
    first, second = (save_dataset("../My Set", tasks, WORKSPACE) for tasks in (old, new))
    assert first.startswith("my_set@")
    assert load_dataset(first, workspace=WORKSPACE).tasks == old
    assert load_dataset("my_set", workspace=WORKSPACE).tasks == new
    assert [f"my_set@{version}" for version in list_datasets(WORKSPACE)[-1].versions] == [second, first]
    next(WORKSPACE.rglob(f"{first.partition('@')[2]}.jsonl")).write_text("{}")
    with pytest.raises(InputError, match="does not match its manifest"):
        load_dataset(first, workspace=WORKSPACE)
    with pytest.raises(InputError, match="key of the registry"):
        save_dataset("MMLU", old, WORKSPACE)


def test_a_file_is_saved_with_its_columns_explained():
    Path("a.csv").write_text("Aufgabe;Soll\nHauptstadt?;Bern")
    columns = ["--map", "Aufgabe=input_text", "--map", "Soll=expected_output"]
    saved = CliRunner().invoke(app, ["save", "golden", "a.csv", *columns, "-w", str(WORKSPACE)])
    (task,) = load_dataset(saved.stdout.strip(), workspace=WORKSPACE).tasks
    assert (task.input_text, task.expected_output) == ("Hauptstadt?", "Bern")


def test_commands_print_json_alone():
    Path("a.csv").write_text("Liste\nAufgabe;answer\nHauptstadt?;Bern")
    checked = CliRunner().invoke(app, ["check", "a.csv", "--json", "--map", "Aufgabe=input_text"])
    assert [(task["input_text"], task["expected_output"]) for task in json.loads(checked.stdout)] == [
        ("Hauptstadt?", "Bern")
    ]
    ready = {info["key"]: info["ready"] for info in json.loads(CliRunner().invoke(app, ["list", "--json"]).stdout)}
    assert (ready["core_demo_mixed"], ready["mmlu"]) == (True, False)
