"""The three walk-throughs, followed as they are written, against scripted systems on loopback."""

import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect

from bench_core.checks.judge.library import load_rubrics
from bench_core.config.load import parse_config
from bench_core.ui.tables import WRAPPED_ROW_HEIGHT
from tests.browsing import choose, click_mark, enter, open_row, press, visit
from tests.manual import blocks, follow, text
from tests.support import results_of

CHOOSE = "docs/guides/choose-a-model.md"
GATE = "docs/guides/gate-a-service.md"
AUDIT = "docs/guides/audit-a-result.md"
ALWAYS_LOST, HALF_THE_SPARES = range(0, 300, 25), range(280, 300)


def save_files(page):
    for block in blocks(page, "yaml"):
        path = Path(block.splitlines()[0].removeprefix("# "))
        path.parent.mkdir(exist_ok=True)
        path.write_text(block)


def assert_quoted(page, printed):
    for block in blocks(page, "text"):
        for line in block.splitlines():
            assert " ".join(line.split()) in " ".join(printed.split()), printed


@pytest.fixture
def which_model(capbench, provider, monkeypatch):
    """The analyst's job. Both models fail every return in the EU, and the small one slips more often elsewhere."""
    topics, regions = ["returns", "billing", "shipping", "accounts"], ["EU", "US"]
    rows = [
        (f"How many days does a customer have to act on order {n}?", f"{n + 18} days", topics[n % 4], regions[n // 100])
        for n in range(200)
    ]
    pd.DataFrame(rows, columns=["Question", "Answer", "Topic", "Region"]).to_excel("questions.xlsx", index=False)

    def reply(request):
        n = int(re.search(r"order (\d+)", request.prompt)[1])
        slips = n % 5 == 1 if request.body["model"] == "gpt-5.6-luna" else n % 11 == 3
        return f"They have {n + 18 + (slips or rows[n][2:] == ('returns', 'EU'))} days."

    monkeypatch.setenv("OPENAI_BASE_URL", provider(reply).url)
    save_files(CHOOSE)
    return follow(capbench, *blocks(CHOOSE, "sh"))


def test_choosing_a_model(which_model):
    assert_quoted(CHOOSE, which_model)
    assert " | ".join(pd.read_excel("questions.xlsx").iloc[12]) in text(CHOOSE)
    assert "but it passes none of the tasks where category is returns and Region is EU" in Path(
        "which-model.html"
    ).read_text(encoding="utf-8")


@pytest.fixture
def service(provider, monkeypatch):
    """The guide's files and its service. Gives a function that starts a version which misses the `lost` documents."""

    def start(lost):
        def reply(request):
            assert request.headers["authorization"] == "Bearer a-bot-token"
            n = int(re.search(r"model (\d+)", request.body["query"])[1])
            found = n + 1 if n in lost else n
            passage = f"Model {found} has a {found + 17}-month warranty."
            hits = [{"id": f"doc-{found}", "text": passage}]
            return {"answer": f"It has a {found + 17}-month warranty.", "hits": hits}

        monkeypatch.setenv("BOT_URL", provider(reply).origin)

    monkeypatch.setenv("BOT_TOKEN", "a-bot-token")
    save_files(GATE)
    header, example = blocks(GATE, "csv")[0].splitlines()
    rows = [
        f"How long is the warranty on model {n}?,{n + 17} months,rag,doc-{n},{'warranty' if n < 260 else 'spares'}"
        for n in range(300)
    ]
    assert example in rows
    Path("evals/questions.csv").write_text("\n".join([header, *rows]))
    start(lost=ALWAYS_LOST)
    return start


def test_gating_a_service_judges_the_newest_change(capbench, service):
    record_a_baseline, gate_a_change = blocks(GATE, "sh")
    follow(capbench, record_a_baseline)
    follow(capbench, gate_a_change.replace("# exits 1", ""))
    service(lost=[*ALWAYS_LOST, *HALF_THE_SPARES])
    assert_quoted(GATE, follow(capbench, gate_a_change))


def test_a_second_attempt_of_the_workflow_gates_its_own_run(capbench, service, monkeypatch):
    """The workflow's commands run twice in one folder, which still has what the first attempt stored."""
    header, *questions = Path("evals/questions.csv").read_text().splitlines()
    Path("evals/questions.csv").write_text("\n".join([header, *questions[-24:]]))
    Path("evals/rules.yaml").write_text("max_shown_regression: 0\nmin_metrics: {recall_at_5: 0.5}")
    follow(capbench, blocks(GATE, "sh")[0])

    job = yaml.safe_load(text("docs/examples/release-gate.yml"))["jobs"]["gate"]
    [evaluation] = [step for step in job["steps"] if "capbench run" in step.get("run", "")]
    assert set(evaluation["env"]) == set(re.findall(r"BOT_[A-Z]+", blocks(GATE, "yaml")[0]))
    lines = [line for step in job["steps"] for line in step.get("run", "").splitlines()]
    commands = "\n".join(line.partition(" || ")[0] for line in lines if line.startswith("capbench "))
    workspace = job["env"]["CAPBENCH_WORKSPACE"].replace("${{ github.run_id }}", "7")
    monkeypatch.setenv("RUN_URL", "https://example.com/runs/7")

    monkeypatch.setenv("CAPBENCH_WORKSPACE", workspace.replace("${{ github.run_attempt }}", "1"))
    follow(capbench, commands)
    service(lost=[*ALWAYS_LOST, *HALF_THE_SPARES])
    monkeypatch.setenv("CAPBENCH_WORKSPACE", workspace.replace("${{ github.run_attempt }}", "2"))
    follow(capbench, f"{commands} # exits 1")
    assert "warranty on model 2" in Path("comment.md").read_text(encoding="utf-8")


def test_a_run_whose_name_was_taken_says_what_it_is_called(capbench):
    Path("answers.csv").write_text("question,answer,actual_output\nWhat is 2 + 2?,4,4\n")
    first, second = (capbench("grade", "answers.csv", "--run-id", "candidate") for _ in range(2))
    assert "was taken" not in first.err and "Call this run 'candidate-2'" in second.err


def test_the_judges_examples(capbench, provider):
    """The rubric and the criteria load, and the opening example grades an answer that has no reference."""
    opening, criteria, rubric = blocks("docs/reference/judge.md", "yaml")
    Path("complaint_reply.yaml").write_text(rubric)
    assert load_rubrics([Path("complaint_reply.yaml")])["complaint_reply"].combine == "min"
    assert len(parse_config(yaml.safe_load(criteria)).checks) == 2

    judge = provider(lambda request: json.dumps({"reason": "It blames the customer.", "label": "fail"}))
    Path("judge.yaml").write_text(yaml.safe_dump(yaml.safe_load(opening) | {"judge_model": judge.model("judge")}))
    Path("replies.csv").write_text("question,model_name,actual_output\nWhere is my order?,bot,You typed it wrong.\n")
    follow(capbench, "capbench grade replies.csv --config judge.yaml --run-id replies")
    assert [row["passed"] for row in results_of("replies")] == [False]


def test_auditing_a_result(page, which_model, capbench, dashboard, monkeypatch):
    send, verify, copy, hand_back = blocks(AUDIT, "sh")
    monkeypatch.setenv("DIGEST", re.search(r"[0-9a-f]{64}", follow(capbench, send))[0])
    follow(capbench, verify, copy)

    main = page.get_by_test_id("stMain")
    visit(page, f"{dashboard(workspace='audit').url}/leaderboard")
    expect(main).to_contain_text("large is best, at 79.5%")
    click_mark(page, "large")
    expect(main).to_contain_text("159 passed and 41 failed")
    choose(page, "Outcome", "failed")
    expect(main).to_contain_text("0 passed and 41 failed")
    open_row(page, row_height=WRAPPED_ROW_HEIGHT)
    main.get_by_text("Raw reply").click()
    expect(main).to_contain_text('"object": "chat.completion"')
    enter(page, "Your name", "Reviewer")
    enter(page, "Note", "The sheet is out of date.")
    press(page, "Pass")
    expect(main).to_contain_text("the grader said fail")

    follow(capbench, hand_back)
    with zipfile.ZipFile("reviewed.zip") as bundle:
        assert json.loads(bundle.read("reviews.jsonl"))["verdict"]["reason"] == "The sheet is out of date."
        assert json.loads(bundle.read("scorecard.json"))["overall"][0]["pass_rate"] == 160 / 200


def test_the_readmes_example(capbench, provider, monkeypatch):
    rows = [(f"What is {n} + 1?", n + 1) for n in range(12)]
    pd.DataFrame(rows, columns=["Question", "Answer"]).to_excel("golden_set.xlsx", index=False)

    def reply(request):
        n = int(re.search(r"is (\d+)", request.prompt)[1])
        return str(n + 1 if request.body["model"] == "gpt-5.6-luna" else n)

    server = provider(reply)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OLLAMA_BASE_URL", server.origin)
    Path("which-model.yaml").write_text(blocks("README.md", "yaml")[0])
    assert "luna is better than llama" in follow(capbench, blocks("README.md", "sh")[-1])
    assert list(Path("runs/which-model").glob("*.html"))
