from bench_core.ui import pages, url
from bench_core.ui.filters import choose_scope
from bench_core.ui.views.audit import show_estimate
from bench_core.ui.views.review import VIEWS, choose_systems, show_next_row, show_sheets

pages.header("review")
scope = choose_systems(choose_scope(model=bool(url.get("model"))))
if (view := url.view(VIEWS)) == "sheet":
    show_sheets(scope)
else:
    show_next_row(scope, view)
show_estimate(scope)
