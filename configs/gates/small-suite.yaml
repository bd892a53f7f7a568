# For a suite of a few dozen tasks, which is too small to rule a drop out. Every key is explained in docs/reference/gates.md.
#   capbench gate RUN --rules configs/gates/small-suite.yaml --baseline LAST_RELEASE
max_shown_regression: 0     # fails when a drop is shown, and otherwise says how large a drop it could have missed
max_unscored_share: 0.05
