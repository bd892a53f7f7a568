"""Each type of check, through a whole graded run."""

import json
import re
import sys
from pathlib import Path

import pytest

import bench_core
from bench_core import InputError
from bench_core.checks import builtin as types
from bench_core.checks.registry import check_types
from tests.manual import text
from tests.support import graded, results_of, write_jsonl

SCHEMA = {"type": "object", "required": ["id"]}
ROW = {"expected_output": "Paris", "references": ["Lutetia"], "order": "A.1", "max_words": 2}


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"type": "equals"}, [" paris\n", "Lutetia"], ["Paris.", "It is Paris", ""]),
        ({"type": "equals", "case_sensitive": True}, ["Paris"], ["paris"]),
        ({"type": "equals", "value": 5}, ["5"], ["5.0", "Paris"]),
        ({"type": "equals", "value": ["a", "b"]}, ["b"], ["a b"]),
        ({"type": "contains"}, ["In PARIS.", "Lutetia then"], ["Lyon"]),
        ({"type": "contains", "value": "refund"}, ["It was refunded."], ["No."]),
        ({"type": "contains", "value": 5}, ["It is 5.", "$5, sir"], ["15", "5.2", "2.5", "5,000"]),
        ({"type": "contains", "value": ["a", "b"]}, ["b a"], ["a"]),
        ({"type": "contains", "value": ["sorry", "regret"], "not": True}, ["Fine."], ["Sorry.", "sorry, I regret"]),
        ({"type": "contains", "value": "{{ order }}"}, ["Order A.1 is here"], ["Order A.2", "{{ order }}"]),
        ({"type": "regex", "value": r"^\d{3}$"}, ["123\n"], ["1234"]),
        ({"type": "regex", "value": "^{{ order }}$"}, ["A.1"], ["AX1"]),
        ({"type": "regex", "value": "(?i)sorry", "not": True}, ["Fine."], ["Sorry."]),
        ({"type": "max_words", "value": 3}, ["one two three"], ["one two three four", ""]),
        ({"type": "max_words"}, ["one two"], ["one two three"]),
        ({"type": "min_words", "value": "{{ max_words }}"}, ["one two"], ["one"]),
        ({"type": "requires_json"}, ['{"a": 1}'], ["{a: 1}"]),
        ({"type": "json_schema", "value": SCHEMA}, ['{"id": 1}'], ['{"a": 1}']),
        ({"type": "must_include", "value": ["cat", "dog"]}, ["dog, cat"], ["dog category"]),
        ({"type": "must_not_include"}, ["Lyon"], ["Not Paris"]),
        ({"type": "instruction_id_list", "value": "punctuation:no_comma"}, ["a b"], ["a, b"]),
        ({"type": "default"}, ["The capital is Paris."], ["It is not Paris."]),
        ({"type": "default", "value": "Lyon"}, ["It is Lyon."], ["Paris"]),
        ({"type": "default", "not": True}, ["Lyon"], ["Paris"]),
    ],
    ids=lambda value: json.dumps(value)[:50] if isinstance(value, dict) else "",
)
def test_verdicts(check, passing, failing):
    results = graded([ROW | {"actual_output": output} for output in passing + failing], checks=[check | {"name": "c"}])
    assert [row["passed"] for row in results] == [True] * len(passing) + [False] * len(failing)
    assert all(row["checks"]["c"]["passed"] is row["passed"] and row["checks"]["c"]["reason"] for row in results)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"type": "contians"}, "Did you mean 'contains'"),
        ({"name": "x"}, "'x' has no type"),
        ({"type": "equals", "requierd": False}, "Did you mean 'required'"),
        ({"type": "max_words", "value": "few"}, "max_words"),
        ({"type": "min_words"}, "nothing to check"),
        ({"type": "regex", "value": "("}, "not a regular expression"),
        ({"type": "contains", "value": "{{ ordre }}"}, "Did you mean 'order'"),
        ({"type": "contains", "value": ""}, "no value"),
        ({"type": "rubric", "value": "It is polite."}, "judge_model"),
        ({"type": "label", "labels": ["Lyon", "Nice"]}, "'Paris' is not one of its labels"),
        ({"type": "equals", "turn": 2}, "a turn that no task has"),
        ({"type": "equals", "name": "a,b"}, "name"),
        ({"type": "python", "value": "nowhere.py:f"}, "cannot import"),
    ],
)
def test_a_check_that_cannot_work_is_refused_before_any_call(provider, check, message):
    server = provider(lambda _: "Paris")
    config = {"dataset": write_jsonl("t.jsonl", [{"question": "Capital?"} | ROW]), "models": [server.model()]}
    with pytest.raises(InputError, match=re.escape(message)):
        bench_core.run(config, checks=[check])
    assert not server.requests and bench_core.list_runs().empty


SCORERS = """
import asyncio
from bench_core import Score

waiting = []

def longer(task, response, least, unit="characters"):
    return Score(min(1, len(response.text) / least), f"in {unit}, plan {task.metadata['plan']}", metrics={"size": 1})

def bagged(task, response, options):
    return response.text == options["text"]

async def together(task, response, rows):
    waiting.append(task)
    while len(waiting) < rows:
        await asyncio.sleep(0.001)
    return response.text == "abcd"

async def hangs(task, response):
    await asyncio.sleep(60)

def picky(task, response):
    return None if response.text == "a" else 1 / 0
"""


@pytest.fixture
def outputs():
    Path("own.py").write_text(SCORERS)
    return [{"actual_output": text, "expected_output": "a", "plan": "pro"} for text in ("a", "abcd")]


def test_a_python_check_takes_options_and_its_own_threshold(outputs):
    checks = [
        {"name": "long", "type": "python", "value": "own.py:longer", "options": {"least": 5}, "threshold": 0.8},
        {"type": "python", "value": "own.py:bagged", "options": {"text": "a"}, "required": False},
    ]
    short, long = graded(outputs, checks=checks)
    assert short["checks"]["long"] == {"score": 0.2, "passed": False, "reason": "in characters, plan pro"}
    assert (long["passed"], long["metrics"]["long.size"], long["checks"]["python"]["passed"]) == (True, 1, False)
    with pytest.raises(InputError, match="least"):
        graded(outputs, checks=[{"type": "python", "value": "own.py:longer"}])


def test_async_checks_wait_side_by_side_and_time_out(outputs):
    check = {"type": "python", "value": "own.py:together", "options": {"rows": 2}, "timeout_s": 30}
    assert [row["passed"] for row in graded(outputs, checks=[check])] == [False, True]
    late = graded(outputs, "late", checks=[{"type": "python", "value": "own.py:hangs", "timeout_s": 0.05}])
    assert {(row["status"], "within 0.05 s" in row["reason"]) for row in late} == {("judge_error", True)}


def test_a_check_that_breaks_or_stands_aside_never_passes_a_row(outputs):
    picky = {"type": "python", "value": "own.py:picky"}
    aside, broken = graded(outputs, checks=[picky])
    assert (aside["status"], broken["status"]) == ("judge_error", "judge_error")
    assert "no required check" in aside["reason"] and "ZeroDivisionError" in broken["reason"]

    aside, broken = graded(outputs, "optional", checks=["equals", picky | {"required": False}])
    assert (aside["passed"], list(aside["checks"])) == (True, ["equals"])
    assert (broken["passed"], broken["checks"]["python"]["passed"]) == (False, None)
    assert "check_failed" in broken["flags"]


def test_a_task_file_runs_no_code_and_no_template():
    Path("own.py").write_text("open('ran', 'w')\ndef f(task, response): return True")
    with pytest.raises(InputError, match="row 1: a python check runs code"):
        graded([{"actual_output": "a", "checks": [{"type": "python", "value": "own.py:f"}]}])
    assert not Path("ran").exists()
    own = [{"type": "equals", "value": "{{ 7 * 7 }}"}]
    assert [r["passed"] for r in graded([{"actual_output": a, "checks": own} for a in ("49", "{{ 7 * 7 }}")])] == [
        False,
        True,
    ]


def test_a_rubric_in_plain_words_is_rated_once_a_row_and_rescored_for_free(provider, capbench):
    judge = provider(lambda request: json.dumps({"score": float("Please" in request.prompt), "reason": "Tone."}))
    checks = [{"name": "polite", "type": "rubric", "value": "It is polite to {{ who }}."}]
    rows = [{"actual_output": said, "who": "Ann"} for said in ("Please wait.", "Wait.")]
    assert [row["passed"] for row in graded(rows, checks=checks, judge_model=judge.model("j"))] == [True, False]
    assert capbench("rescore", "r").code == 0 and results_of("r")[1]["checks"]["polite"]["score"] == 0
    assert len(judge.requests) == 2 and "It is polite to Ann." in judge.requests[0].body["messages"][0]["content"]


def test_the_manuals_new_type_is_one_file(monkeypatch, tmp_path, request):
    (tmp_path / "starts_with.py").write_text(text("docs/extending.md").split("```py\n")[1].split("```")[0])
    monkeypatch.setattr(types, "__path__", [*types.__path__, str(tmp_path)])
    request.addfinalizer(check_types.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop(f"{types.__name__}.starts_with"))
    check_types.cache_clear()
    rows = [{"actual_output": said} for said in ("Dear Ann", "Hi")]
    assert [row["passed"] for row in graded(rows, checks=[{"type": "starts_with", "value": "Dear"}])] == [True, False]


def test_the_manual_lists_every_type():
    assert [name for name in check_types() if f"`{name}`" not in text("docs/reference/checks.md")] == []
