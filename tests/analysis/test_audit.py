import json

import numpy as np
import pandas as pd
import pytest

from bench_core.analysis.trust.audit import audit_estimate
from bench_core.analysis.trust.audit_order import audit_sequence, in_audit_order
from bench_core.stats.intervals import wilson
from tests.frames import results, stack
from tests.reviewing import drawn_for_audit


def test_the_order_is_blind_and_stable():
    order = drawn_for_audit(results([1] * 50), 10)["task_id"].tolist()
    labels = [True if f"t{number}" in order[:3] else None for number in range(50)]
    assert drawn_for_audit(results([0] * 50, audit_passed=labels).iloc[::-1], 10)["task_id"].tolist() == order
    assert audit_sequence(results([1] * 50))["task_id"].tolist()[:10] == order, "a spreadsheet has the same order"


def test_a_task_brings_every_systems_answer_in_no_fixed_order():
    order = drawn_for_audit(stack(*(results([1] * 40, model_name=name) for name in "ab")), 80)
    tasks, models = (order[name].to_numpy().reshape(-1, 2) for name in ("task_id", "model_name"))
    assert (tasks[:, 0] == tasks[:, 1]).all() and 10 < (models[:, 0] == "a").sum() < 30


def test_doubtful_tasks_are_drawn_more_often_and_weighted_for_it():
    doubtful = np.arange(2000) < 500
    frame = results([1] * 2000, doubtful_task=doubtful)
    drawn = drawn_for_audit(frame, 200).index
    frame.loc[drawn, "audit_passed"] = ~doubtful[drawn]
    assert doubtful[drawn].sum() == pytest.approx(100, abs=2)
    assert audit_estimate(in_audit_order(frame)).at[0, "estimate"] == pytest.approx(0.75)


def test_labels_gathered_under_a_filter_count_for_that_part_alone():
    frame = results([1] * 400, category=["hard"] * 40 + ["easy"] * 360)
    hard = frame["category"] == "hard"
    frame.loc[drawn_for_audit(frame[hard], 30).index, "audit_passed"] = False
    assert audit_estimate(in_audit_order(frame[hard])).at[0, "audited"] == 30
    assert np.isnan(audit_estimate(in_audit_order(frame)).at[0, "estimate"])

    drawn = frame.loc[drawn_for_audit(frame, 60).index]
    frame.loc[drawn.index[drawn["audit_passed"].isna()], "audit_passed"] = True
    assert audit_estimate(in_audit_order(frame)).at[0, "estimate"] > 0.75


def test_hand_picked_reviews_never_feed_the_estimate():
    frame = results([1, 0] * 50, audit_passed=[True, False] * 10 + [None] * 80)
    assert audit_estimate(frame).equals(audit_estimate(frame.assign(passed=True, review_passed=True)))
    assert np.isnan(audit_estimate(frame.iloc[15:]).at[0, "estimate"])


def test_a_full_audit_is_the_reviewers_rate():
    row = audit_estimate(results([1, 0] * 20, audit_passed=np.arange(40) < 30)).iloc[0]
    assert (row.estimate, row.ci_low, row.ci_high) == pytest.approx((0.75, *wilson(0.75, 40)))


def test_a_model_with_more_labels_does_not_weigh_more():
    sparse = results([0] * 100, model_name="b", audit_passed=[False] * 5 + [None] * 95)
    assert audit_estimate(stack(results([1] * 100, audit_passed=True), sparse), []).at[0, "estimate"] == 0.5


def simulated_audits(rows, truth, audits):
    """Coverage of the true rate by audits of 150 rows, and how much narrower they are than the labels alone."""
    random, labels = np.random.default_rng(0), np.full((audits, len(rows)), np.nan)
    for audit in labels:
        chosen = random.choice(len(rows), 150, replace=False)
        audit[chosen] = truth[chosen]
    many = rows.iloc[np.tile(np.arange(len(rows)), audits)].reset_index(drop=True)
    many = many.assign(audit_passed=labels.ravel(), trial=pd.Categorical(np.repeat(np.arange(audits), len(rows))))
    found = audit_estimate(many, ["trial"])
    covered = ((found.ci_low <= truth.mean()) & (truth.mean() <= found.ci_high)).mean()
    return covered, 1 - (found.ci_high - found.ci_low).mean() / (found.labels_high - found.labels_low).mean()


@pytest.mark.parametrize("missed_passes", [0, 15, 40, 100])
def test_coverage_holds_when_disagreements_are_rare(missed_passes):
    covered, _ = simulated_audits(results(np.arange(2000) < 1400), np.arange(2000) < 1400 + missed_passes, 400)
    assert covered >= 0.93


def by_default_grader(rows, graded):
    key = ["model_name", "task_id"]
    found = graded("open_qa").set_index(key).loc[pd.MultiIndex.from_frame(rows[key])]
    return found["score"].to_numpy(), found["passed"].to_numpy(bool)


def by_substring(rows, _):
    texts = zip(rows["references"], rows["actual_output"], strict=True)
    found = np.array([any(each.lower() in output.lower() for each in references) for references, output in texts])
    return found.astype(float), found


# A substring test predicts people too poorly to save 20% on every system, but its interval must still cover.
@pytest.mark.parametrize(("grade", "least_narrowing"), [(by_default_grader, 0.2), (by_substring, 0.05)])
def test_150_labels_correct_open_qa(public_data, graded_in_public, grade, least_narrowing):
    rows = pd.DataFrame(map(json.loads, (public_data / "labelled" / "open_qa.jsonl").read_bytes().splitlines()))
    score, verdict = grade(rows, graded_in_public)
    frame = results(verdict, score=score, task_id=rows["task_id"], model_name=rows["model_name"])
    for name, part in [("pooled", frame), *frame.groupby("model_name")]:
        covered, narrower = simulated_audits(part, rows["label"].to_numpy()[part.index], 200)
        print(f"{grade.__name__} {name}: covers {covered:.1%}, {narrower:.1%} narrower")
        assert covered >= 0.93
        assert narrower >= least_narrowing
