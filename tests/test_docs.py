"""The manual stays true: its links lead somewhere, its settings and options exist, and its examples run."""

import re
import shlex
from pathlib import Path

import nbformat
import pytest
import typer
from nbclient import NotebookClient

import bench_core
from bench_core.cli import app
from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from tests.manual import blocks, text
from tests.support import ROOT, results_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def anchors(path):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text(path), re.M)
    }


@each_page
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text(path), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = path.parent / file if file else path
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


@each_page
def test_commands_and_options_exist(path):
    for line in re.findall(r"(?:^ *|`)capbench ([a-z][^`\n#|>]*)", text(path), re.M):
        command, words = typer.main.get_command(app), shlex.split(line.rstrip("\\"))
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {option for parameter in command.params for option in parameter.opts}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= known, line


@each_page
def test_examples_import_public_names_alone(path):
    outside = re.sub(r"```py\n# bench_core/.*?```", "", text(path), flags=re.DOTALL)
    assert not re.findall(r"(?:from|import) bench_core\.\w+", outside)
    imported = ", ".join(re.findall(r"from bench_core import (.*)", text(path)))
    assert set(re.findall(r"\w+", imported)) <= set(bench_core.__all__)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in text("README.md")] == []


def test_every_setting_and_public_name_is_described():
    settings = [*RunConfig.model_fields, *ModelConfig.model_fields]
    assert [name for name in settings if f"`{name}" not in text("docs/reference/configuration.md")] == []
    assert [name for name in bench_core.__all__ if f"`{name}" not in text("docs/reference/python-api.md")] == []


def test_the_manual_lists_every_command():
    def names(command, name):
        if not hasattr(command, "commands"):
            return [] if command.hidden else [name]
        return [each for word, child in command.commands.items() for each in names(child, f"{name} {word}")]

    listed = re.findall(r"^\| `(capbench [a-z -]+)` \|", text("docs/reference/commands.md"), re.M)
    assert sorted(listed) == sorted(names(typer.main.get_command(app), "capbench"))


def test_the_task_file_example(capbench):
    Path("golden.csv").write_text(blocks("docs/reference/task-files.md", "csv")[0])
    shown = capbench("datasets", "check", "golden.csv").out
    assert all(part in shown for part in ("Region (2)", "->  30 days", "->  carbon dioxide | CO2 | carbonic acid gas"))


def test_the_python_example(capsys):
    exec(blocks("docs/reference/python-api.md", "python")[0])
    assert "adder is better than guesser" in capsys.readouterr().out
    assert bench_core.load_results("latest")["passed"].sum() == 41


@pytest.mark.parametrize(
    ("file", "texts"),
    [
        ("scorecard", ["solver [scripted] is better than erratic [scripted]", "vega"]),
        ("verdict", ["new is better than old"]),
    ],
)
def test_the_notebooks(tmp_path, monkeypatch, file, texts):
    for name in ("TMPDIR", "IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(ROOT / f"docs/examples/{file}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    shown = nbformat.writes(notebook)
    assert all(text in shown for text in texts)


def test_the_scorecard_is_the_json_report(capbench):
    bench_core.run(
        run_id="first-try", dataset="core_demo_mixed", sample_size=20, models=[{"provider": "mock", "name": "m"}]
    )
    Path("rules.yaml").write_text("min_pass_rate: 0.9")
    card = bench_core.scorecard("first-try", rules="rules.yaml")
    assert card["gate"]["verdict"] == "fail"
    assert card == capbench("report", "first-try", "--rules", "rules.yaml", "--json").json()
    with pytest.raises(bench_core.InputError, match="Name a file of rules"):
        bench_core.scorecard("first-try", baseline="first-try")


def test_the_config_example(capbench, provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", provider(lambda request: "Paris").origin)
    Path("config.yaml").write_text(blocks("docs/reference/configuration.md", "yaml")[0])
    assert capbench("run", "config.yaml").code == 0
    assert len(results_of("first-try")) == 20


@pytest.mark.parametrize("page", ["docs/reference/prompts.md", "docs/reference/checks.md"])
def test_the_routing_examples(capbench, page):
    Path("tickets.csv").write_text("question,answer,plan\nWhy this fee?,billing,pro\nIt crashes.,bug,free\n")
    Path("train.csv").write_text("question,answer,plan\nRefund me.,billing,pro\nIt hangs.,bug,free\n")
    Path("routing.yaml").write_text(blocks(page, "yaml")[0])
    assert capbench("run", "routing.yaml").code == 0
    assert {(row["expected_output"], row["passed"]) for row in results_of("routing")} == {("billing", 1), ("bug", 0)}


def test_the_conversations_example(capbench):
    Path("chats.jsonl").write_text(blocks("docs/reference/prompts.md", "json")[0])
    mock = {"name": "m", "provider": "mock", "metadata": {"answers": {"country": "Norway", "live": "Oslo", "": "Ann"}}}
    bench_core.run({"run_id": "r", "dataset": "chats.jsonl", "models": [mock]})
    assert [(row["passed"], len(row["checks"])) for row in results_of("r")] == [(True, 1), (True, 2)]


def test_the_scorer_example(capbench):
    Path("my_scorers.py").write_text(blocks("docs/extending.md", "python")[0])
    Path("config.yaml").write_text(blocks("docs/extending.md", "yaml")[0])
    assert capbench("run", "config.yaml", "--run-id", "r").code == 0
    assert {(len(row["checks"]), row["checks"]["brief"]["score"]) for row in results_of("r")} == {(2, 1)}
