# A release check for a few hundred tasks. Every key is explained in docs/reference/gates.md.
#   capbench gate RUN --rules configs/gates/release.yaml --baseline LAST_RELEASE
min_pass_rate: 0.80
max_regression: 0.05        # five points of pass rate, on the tasks shared with the baseline
max_slice_regression: 0.05  # catches a drop in one slice that the average would hide
max_unscored_share: 0.02
require_settled: true       # no pass or fail that the grader's own error could turn

# Add what your runs record, and rules for parts of them:
# max_latency_ms: 4000
# max_cost_per_task: 0.01
# rules:
#   - capability: rag
#     min_metrics: {faithfulness: 0.85}
#     max_hallucinations: 0
#   - slice: {category: billing}
#     min_pass_rate: 0.90
