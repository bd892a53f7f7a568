"""Every analysis gives its usual columns, without a warning, on the frames that a page meets first."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from bench_core.analysis.compare.sensitivity import sensitivity
from bench_core.analysis.compare.verdict import compare, flipped_tasks
from bench_core.analysis.ranking.frontier import frontier
from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.ranking.repeats import pass_at_k
from bench_core.analysis.ranking.robustness import robustness
from bench_core.analysis.ranking.trend import trend
from bench_core.analysis.summary import pass_rates, summary
from bench_core.analysis.trust import audit, disagreement, queues, thresholds
from bench_core.analysis.trust.agreement import agreement
from bench_core.analysis.weak_spots import discovery, failures, slices
from tests.frames import of_model, repeated, results, stack
from tests.reviewing import drawn_for_audit

pytestmark = pytest.mark.filterwarnings("error")

ANALYSES = {
    "summary": summary,
    "pooled": lambda frame: pass_rates(frame, []),
    "agreement": lambda frame: pd.DataFrame([agreement(frame)]),
    "compare": lambda frame: pd.DataFrame([asdict(compare(frame, of_model(frame, "model")))]),
    "flipped": lambda frame: flipped_tasks(frame, frame),
    "sensitivity": lambda frame: sensitivity(frame, frame),
    "overall": lambda frame: leaderboard(frame).overall,
    "frontier": frontier,
    "slice": lambda frame: slices.slice_table(frame, "input_length"),
    "weak": discovery.weak_slices,
    "regressed": lambda frame: discovery.regressed_slices(frame, frame),
    "matrix": disagreement.agreement_matrix,
    "verdicts": disagreement.verdict_table,
    "ledger": failures.failure_ledger,
    "curve": thresholds.threshold_curve,
    "histogram": thresholds.score_histogram,
    "close": lambda frame: queues.close_calls(frame, 0.5).filter(["task_id", "effect"]),
    "review": lambda frame: queues.review_queue(frame, 3).filter(["task_id"]),
    "audit order": lambda frame: drawn_for_audit(frame, 3).filter(["task_id", "turn"]),
    "audit": audit.audit_estimate,
    "trend": lambda frame: trend(frame, ["run", "later"]),
    "robustness": robustness,
    "repeats": pass_at_k,
}
ORDINARY = stack(
    repeated(np.eye(12)[:, :2], category=["a", "b"] * 12, metrics={"token_f1": 0.4}),
    results([1, 0, "truncated"], model_name="other", run_id="later", capability="rag", judge_passed=True),
)
AWKWARD = {
    "empty": results([]),
    "filtered to nothing": ORDINARY.iloc[:0],
    "filtered": ORDINARY.iloc[::-2],
    "one row": results([1]),
    "nothing scored": results(["provider_error", "truncated", "judge_error"], category=["a", "b", "b"]),
    "only variants": results([1, 0], variant="reworded", variant_of="gone"),
    "one cluster": results([1, 0] * 8, cluster="source", category=["a", "b"] * 8),
    "missing values": results([1, 0], score=np.nan, flags=None, metrics={"bleu": np.nan}, meta={"size": [np.inf, 1]}),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_columns_do_not_depend_on_the_rows(name):
    expected = list(ANALYSES[name](ORDINARY))
    for description, frame in AWKWARD.items():
        before = frame.copy()
        assert list(ANALYSES[name](frame)) == expected, description
        assert frame.equals(before)
