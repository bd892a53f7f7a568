from bench_core.ui import access, pages
from bench_core.ui.views.activity import show_activity, show_daily_budget

pages.header("activity")
if access.allows("reviewer"):
    show_daily_budget()
    show_activity()
