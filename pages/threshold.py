import streamlit as st

from bench_core.analysis.trust.thresholds import stands_at
from bench_core.ui import pages
from bench_core.ui.filters import choose_scope
from bench_core.ui.views.threshold import choose_threshold, show_finding, show_queue, show_ranks, show_scores

pages.header("threshold")
scope = choose_scope()
finding = st.container()
threshold, band = choose_threshold(scope)
moved = scope if scope.figure(stands_at, threshold) else scope.narrowed(threshold=threshold)
with finding:
    show_finding(scope, moved, threshold, band)
show_scores(scope, threshold, band)
show_ranks(scope, moved, threshold)
show_queue(moved, band)
