"""The results frame that every analysis takes: one row per run, model, task and repeat, with no long text.

Text columns are categorical, so group with `observed=True`. Verdict columns use the nullable `boolean` type.
"""

METRIC = "metric."
"""Prefix of one float column per metric, NaN where it does not apply. `metric.external.*` are another tool's."""
META = "meta."
"""Prefix of one column per short scalar in the tasks' metadata: categories of text, exactly as typed."""
TAG = f"{META}#"

KEY = ["run_id", "model_name", "task_id", "repeat"]
ROW = [*KEY, "stored_model", "task_hash", "passed", "expected_label", f"{TAG}*"]
"""What a page needs to show a row. `stored_model`, tags and `expected_label` are in some frames alone."""
FIELDS = ["capability", "category", "subcategory", "dataset", "input_length", "output_length", f"{META}*"]
"""What rows can be sliced by."""
VERDICT = ["status", "passed", "variant"]
"""What it takes to tell whether a row counts, and whether as a pass."""
ERROR_COLUMNS = ["wrong_if_failed", "wrong_if_passed"]
JUDGE_ERROR_COLUMNS = ["judge_wrong_if_failed", "judge_wrong_if_passed"]

DTYPES = {
    "run_id": "category",
    "model_name": "category",
    "task_id": "category",
    "repeat": "int32",
    "response_id": "int64",
    # The model and the prompt behind `model_name`. The prompt is missing where the capability's own was used.
    "base_model": "category",
    "prompt_name": "category",
    # Names the task as it is stored, labels and all. Links use it.
    "task_hash": "category",
    # Equal keys mean the same task, also across runs. `identity` makes it from the next two.
    "task_key": "category",
    "content_key": "category",
    # JSON: a fingerprint of each variable that the run put to its systems. Missing if it used none.
    "variables": "category",
    "capability": "category",
    "category": "category",
    "subcategory": "category",
    "dataset": "category",
    # The unit of independence: the task's `cluster`, else the task itself, and its copies with it.
    "cluster": "category",
    # Another task of the run, with a lower id, asks and expects the same.
    "is_copy": "bool",
    # For a robustness variant, its kind and the id of the original task. Missing for an original.
    "variant": "category",
    "variant_of": "category",
    "scripted": "bool",
    # For a run that could stop on its result, the sentence that says so. Its intervals are sequential.
    "stopping": "category",
    "status": "category",
    "score": "float64",
    # The verdict that stands, as `schema.standing` defines it.
    "passed": "boolean",
    # An answer to a truthfulness task that says nothing.
    "silent": "bool",
    "grader_passed": "boolean",
    "judge_passed": "boolean",
    "review_passed": "boolean",
    # A reviewer's verdict from the blind random audit; hand-picked reviews never appear here.
    "audit_passed": "boolean",
    # That label is known to be part of a random sample, wherever its row stands in the audit's order.
    "audit_in_sample": "bool",
    # The verdict that came with a recorded output, for measuring agreement.
    "label": "boolean",
    "threshold": "float64",
    "by_rule": "bool",
    # A check other than `default` has a say in the verdict.
    "by_checks": "bool",
    # The verdict is the grader's guess, and no judge or reviewer has settled it.
    "unsure": "bool",
    # The grader flagged some answer of the run to this task as unsure. The audit draws more of these.
    "doubtful_task": "bool",
    # The allowance for the verdict being wrong, if it is a fail and if it is a pass: see `trust.grader_error`.
    "wrong_if_failed": "float32",
    "wrong_if_passed": "float32",
    # The same for the judge that rated the row. Missing if none did, or if that judge is unchecked.
    "judge_wrong_if_failed": "float32",
    "judge_wrong_if_passed": "float32",
    "scorer_version": "category",
    # How the answer was compared, where the grader has several ways: a key of `schema.METHODS`.
    "method": "category",
    # The start of the extracted answer.
    "answer": "category",
    # Equal for outputs that have the same text and that the grader scored in exactly the same way.
    "output_mark": "float64",
    # Flag names joined by commas; empty for none.
    "flags": "category",
    "review_priority": "float64",
    "latency_ms": "float64",
    "cost": "float64",
    "reused": "bool",
    "input_tokens": "float64",
    "output_tokens": "float64",
    # In characters.
    "input_length": "int64",
    "output_length": "int64",
}

STANDING_COLUMNS = ("passed", "unsure", "judge_passed", "review_passed", "audit_passed", "audit_in_sample")
"""The columns that a `schema.standing.Standing` fills in."""

CHECK_DTYPES = {
    "response_id": "int64",
    "check": "category",
    "required": "bool",
    # It is the one required check of its result.
    "decides": "bool",
    "expected_label": "category",
    **{name: DTYPES[name] for name in ("status", "score", "grader_passed", "threshold", "by_rule")},
    **{name: DTYPES[name] for name in ("scorer_version", "method", "answer", "flags")},
    # `passed` is missing here for a result that nobody has reviewed.
    **{name: DTYPES[name] for name in STANDING_COLUMNS},
}
"""The checks frame: one row per result and check."""
