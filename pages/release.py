from bench_core.ui import pages
from bench_core.ui.filters import runs_with_results
from bench_core.ui.views.release import choose_gate, offer_report, show_evidence, show_gate

pages.header("release")
run, gate = choose_gate(runs_with_results())
options = offer_report(run, gate)
show_gate(run, gate)
show_evidence(run, gate, options)
