"""A judge's criterion: its scales and examples, its versions against labels, and its cost."""

import json
import re

import pytest

import bench_core
from bench_core.analysis.trust.provisional import rests_on_an_unchecked_criterion
from bench_core.query.frames import frame
from bench_core.review.tuning import tuning
from bench_core.runs.rescoring import rescore
from bench_core.store.database import Store
from tests.reviewing import label_rows
from tests.support import graded, results_of, sums, write_config

REPLIES = [{"actual_output": f"{'Please wait' if n % 2 else 'Go away'} ({n})."} for n in range(60)]


def part(request, name="response"):
    return re.search(rf"<<<BEGIN {name} \w+>>>\n(.*?)\n<<<END", request.body["messages"][-1]["content"], re.S)[1]


def strict_if_told(request):
    told = "please" in request.body["messages"][0]["content"]
    return json.dumps({"reason": "So.", "label": "fail" if told and "Please" not in part(request) else "pass"})


def polite(**more):
    return [{"name": "polite", "type": "rubric", "value": "It is polite.", "scale": "pass_fail"} | more]


@pytest.mark.parametrize(
    ("scale", "label", "passed"),
    [
        ({"scale": "1-5"}, 4, True),
        ({"scale": "1-5"}, "3", False),
        ({"scale": None, "labels": {"warm": 1, "cold": 0}}, "Cold", False),
    ],
)
def test_scales(provider, scale, label, passed):
    judge = provider(lambda _: json.dumps({"reason": "So.", "label": label}))
    (row,) = graded(REPLIES[:1], checks=polite(**scale), judge_model=judge.model("j"))
    assert row["passed"] is passed and f"Rated {str(label).lower()}." in row["reason"]


def test_a_criterion_is_revised_on_the_labelled_rows_and_every_version_is_kept(provider, capbench):
    judge = provider(strict_if_told)
    rows = graded(REPLIES, checks=polite(), judge_model=judge.model("j"))
    assert "unchecked" in capbench("tune", "r").out
    label_rows({("r", "r", row["task_id"], 0): bool(n % 2) for n, row in enumerate(rows[:50])})

    example = {"output": "Go away (0).", "rating": False, "why": "Rude."}
    revised = write_config(checks=polite(value="It says please.", examples=[example]), judge_model=judge.model("j"))
    found = capbench("tune", "r", "--config", revised, "--json").json()["polite"]
    figures = [(v["in_use"], v["n"], v["false_passes"], v["trust"]) for v in found["versions"]]
    assert figures == [(True, 50, 25, "no better than chance"), (False, 49, 0, "usable")]
    assert "Version 2 agrees more often than version 1: +49.0 points on 49 labels" in found["comparison"]
    assert len(judge.requests) == 60 + 50 and "Rating: fail" in part(judge.requests[-1], "example 1")
    assert all(row["grader_passed"] for row in results_of("r"))

    assert capbench("rescore", "r", "--config", revised).code == 0 and len(judge.requests) == 60 + 60
    kept = capbench("tune", "r", "--json").json()["polite"]["versions"]
    assert [(v["in_use"], v["false_passes"]) for v in kept] == [(False, 25), (True, 0)]
    assert capbench("bundle", "r", "-o", "b.zip").code == capbench("verify", "b.zip").code == 0


def test_a_reworded_criterion_is_tuned_on_the_first_labels_and_confirmed_by_one_more_audit(provider):
    judge = provider(strict_if_told).model("j")
    rows = graded(REPLIES, checks=polite(), judge_model=judge)
    labels = {("r", "r", row["task_id"], 0): bool(n % 2) for n, row in enumerate(rows[:50])}
    label_rows(labels, "audit", check="polite")

    rescore(Store(), "r", checks=polite(value="It says please."))
    assert tuning(Store(), "r", "polite").versions[-1].quality.trust == "usable"
    assert rests_on_an_unchecked_criterion(frame(Store(), ["r"]))
    label_rows(labels, "audit", check="polite")
    assert not rests_on_an_unchecked_criterion(frame(Store(), ["r"]))


def test_a_dry_run_counts_the_judge(provider, capbench):
    judge = provider(strict_if_told).model("j", price={"input": 100, "output": 1000})
    checks = [*polite(), *polite(name="brief", value="It is brief.")]
    config = write_config(
        dataset=sums(20), models=[{"name": "m", "provider": "mock"}], checks=checks, judge_model=judge
    )
    estimate = capbench("run", config, "--dry-run", "--json").json()
    assert (estimate["judge_calls"], estimate["cost"]) == (40, pytest.approx(bench_core.run(config).spent))


def test_sending_rows_to_the_judge_says_what_changed(provider, capbench):
    graded({"expected_output": "4", "actual_output": n} for n in (3, 4, 5))
    config = write_config(judge_model=provider(lambda _: '{"score": 1}').model("j"))
    assert (
        "3 rows: 2 went from fail to pass, 0 from pass to fail, and 1 stayed"
        in capbench("judge", "r", "--config", config).out
    )
