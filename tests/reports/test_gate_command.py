from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from bench_core import library
from bench_core.config.gates import load_rules
from bench_core.config.load import parse_config
from bench_core.reports.gate import gate_run
from bench_core.runs.plan.plan import plan_run
from bench_core.runs.plan.spec import new_run
from bench_core.store.database import Store
from bench_core.store.runs import create_run, get_run, update_run
from tests.evidence import RELEASE_RULES, answers, graded
from tests.support import ROOT, sums, write_config

SCRIPTED = {"models": [{"name": "Assistant", "provider": "recorded", "scripted": True}]}


def test_a_good_release_passes_a_regressed_one_fails_and_ten_tasks_are_inconclusive(capbench):
    def usual(n):
        return n % 25 < 3

    graded("first", answers(400, usual), **SCRIPTED)
    graded("good", answers(400, lambda n: usual(n + (n < 200))), **SCRIPTED)
    graded("regressed", answers(400, lambda n: usual(n) or (n % 4 == 0 and n < 180)), **SCRIPTED)
    graded("ten", answers(10), **SCRIPTED)
    good, regressed, ten = (
        capbench("gate", run, "--rules", RELEASE_RULES, "--baseline", "first") for run in ("good", "regressed", "ten")
    )
    assert (good.code, regressed.code, ten.code) == (0, 1, 3)
    assert "category is billing" in regressed.out
    assert "Assistant [scripted]" in good.out
    assert get_run(Store(), "first").baseline
    assert capbench("gate", "good", "--rules", RELEASE_RULES).code == 3
    assert capbench("baseline", "first", "--unset").code == 0
    assert gate_run(Store(), "good", RELEASE_RULES, "first", mark_baseline=False).table["verdict"].eq("pass").all()
    assert not get_run(Store(), "first").baseline


@pytest.mark.parametrize(
    ("state", "rules", "code"),
    [
        ({}, {}, 0),
        ({"status": "cancelled"}, {}, 3),
        ({"status": "running"}, {}, 3),
        ({"status": "incomplete", "total": 61}, {"max_unscored_share": 1}, 3),
        ({"status": "incomplete"}, {}, 3),
        ({"status": "incomplete"}, {"max_unscored_share": 0.05}, 0),
    ],
)
def test_an_unfinished_run_never_passes(capbench, state, rules, code):
    graded("run", answers(60))
    update_run(Store(), "run", **state)
    assert capbench("gate", "run", "--rules", write_config(min_pass_rate=0.5, **rules)).code == code


def test_an_empty_run_is_inconclusive_and_can_be_reported(capbench):
    config = parse_config({"run_id": "empty", "dataset": sums(3), "models": [{"name": "m", "provider": "mock"}]})
    plan = plan_run(config, Store().workspace)
    create_run(Store(), new_run(plan, "run", plan.calls), plan.tasks)
    assert capbench("gate", "empty", "--rules", write_config(max_unscored_share=1)).code == 3
    assert capbench("report", "empty", "--json").json()["verdict"]["headline"] == "No verdict: nothing was scored."
    assert capbench("bundle", "empty").code == 2


def test_models_meet_their_baseline_by_name_or_one_against_one(capbench):
    graded("old", answers(100, model="a") + answers(100, lambda n: n < 50, model="b"))
    graded("new", answers(100, lambda n: n < 50, model="b") + answers(100, model="c"))
    graded("single", answers(100, model="d"))
    rules = write_config(max_regression=0.05)

    def code(*arguments):
        return capbench("gate", "new", "--rules", rules, *arguments).code

    assert code("--baseline", "old") == 3
    assert code("--baseline", "old", "--model", "b") == 0
    assert code("--baseline", "old:a") == 1
    assert code("--baseline", "single", "--model", "c") == 0
    assert code("--baseline", "new") == code("--baseline", "gone") == code("--model", "z") == 2
    update_run(Store(), "single", status="cancelled")
    assert code("--baseline", "single", "--model", "c") == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_pas_rate: 0.8", "Did you mean 'min_pass_rate'?"),
        ("rules: [{capability: rag, max_halucinations: 0}]", "Did you mean 'max_hallucinations'?"),
        ("{capability: ragg, min_pass_rate: 0.8}", "Did you mean 'rag'?"),
        ("min_pass_rate: 80", "less than or equal to 1"),
        ("min_pass_rate: .nan", "min_pass_rate"),
        ("min_pass_rate: true", "give a number"),
        ("min_pass_rate:", "has no value"),
        ("rules: []", "sets no limit"),
        ("rules: [{capability: rag}]", "rules[0] sets no limit"),
        ("{min_pass_rate: 0.5, latency_percentile: 50}", "needs max_latency_ms"),
        ("", "expected settings"),
    ],
)
def test_bad_rules_are_refused(capbench, text, message):
    Path("rules.yaml").write_text(text)
    refused = capbench("gate", "run", "--rules", "rules.yaml")
    assert refused.code == 2
    assert "rules.yaml" in refused.err and message in refused.err


def test_every_format_gives_the_same_answer_and_keeps_names_as_text(capbench):
    name = "<b>a|b</b> ![x](y) \x1b[0m"
    graded("run", answers(60, lambda n: n < 30, model=name))
    command = ["gate", "run", "--rules", write_config(min_pass_rate=0.9, max_cost=1)]
    both = capbench(*command, "--output", "out/gate.xml", "--json")
    assert (both.code, both.json()["verdict"]) == (1, "fail")
    suite = ElementTree.parse("out/gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "1", "1")
    assert suite.find("testcase[failure]").get("classname") == name.replace("\x1b", "\ufffd")
    assert r"| FAIL | \<b\>a\|b\</b\> !\[x\](y)" in capbench(*command, "--format", "markdown").out
    assert "\x1b" not in capbench(*command).out


def test_the_shipped_rules_and_those_in_the_docs_load():
    assert len([load_rules(path) for path in (ROOT / "configs" / "gates").glob("*.yaml")]) >= 2
    example = (ROOT / "docs/reference/gates.md").read_text(encoding="utf-8").split("```yaml\n")[1].split("```")[0]
    assert load_rules(write_config(**yaml.safe_load(example))).rules


def test_the_governed_rules_tell_the_careful_agent_from_the_flawed_one():
    run = library.run(ROOT / "configs" / "governed_mock.yaml", output_dir=str(Path("out").resolve()))
    checks = gate_run(Store(), run.run_id, ROOT / "configs" / "gates" / "governed.yaml").table
    unmet = checks[checks["verdict"] != "pass"]
    assert set(unmet["model_name"]) == {"Flawed demo agent"}
    assert set(unmet["kind"]) == {"max_failures", "max_hallucinations"}
