from bench_core.ui import pages, url
from bench_core.ui.filters import choose_scope
from bench_core.ui.views.review import QUEUES, show_estimate, show_next_row

pages.header("review")
scope = choose_scope(model=True, check=False)
show_next_row(scope, url.view(QUEUES))
show_estimate(scope)
