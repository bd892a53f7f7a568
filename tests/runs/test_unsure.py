"""Unsure rows: counted in summaries, sent to the judge, and first in the review queue."""

import json
from pathlib import Path

from bench_core.analysis.trust.queues import review_queue
from bench_core.query.frames import frame
from bench_core.store.database import Store
from tests.support import graded, write_config, write_jsonl

SURE = [{"expected_output": "12", "actual_output": text} for text in ("12", "13", "14")]
GUESSES = [{"expected_output": "ls -a", "actual_output": f"ls {option}"} for option in ("--all", "-A")]


def test_the_summary_and_the_queue_show_the_guesses(capbench):
    rows = [{"input_text": f"Question {n}?"} | row for n, row in enumerate(SURE + GUESSES)]
    assert "2 (40%)" in capbench("grade", write_jsonl("o.jsonl", rows), "--run-id", "r").out
    assert review_queue(frame(Store(Path("runs")), ["r"]), 5)["unsure"].tolist()[:2] == [True, True]


def test_the_judge_gets_the_guesses_and_no_other_row(provider):
    judge = provider(lambda _: json.dumps({"score": 1, "reason": "The same."}))
    graded(SURE + GUESSES, judge_model=judge.model("j"))
    assert ["ls -a" in request.prompt for request in judge.requests] == [True, True]


def test_the_judges_budget_holds(provider):
    judge = provider(lambda _: json.dumps({"score": 1, "reason": "The same."}))
    graded(SURE + GUESSES, judge_model=judge.model("j"), judge_budget=1)
    assert len(judge.requests) == 1


def test_pre_flight_says_how_answers_are_compared_and_tries_near_misses(capbench):
    answers = ["aortic stenosis", "mitral stenosis", '{"a": 1}']
    rows = [{"input_text": f"Question {n}?", "expected_output": text} for n, text in enumerate(answers)]
    config = write_config(dataset=write_jsonl("t.jsonl", rows), models=[{"name": "m", "provider": "mock"}])
    said = " ".join(capbench("run", config, "--dry-run").out.split())
    assert "as a short answer (2 tasks)" in said and "as JSON" in said and "A near miss" in said
