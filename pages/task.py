from bench_core.ui.data import scope_of
from bench_core.ui.filters import chosen_runs, runs_with_results
from bench_core.ui.views.task import show_task

show_task(scope_of(chosen_runs(runs_with_results())))
