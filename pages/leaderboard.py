from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.weak_spots.fields import field_columns
from bench_core.ui import pages, url
from bench_core.ui.filters import choose_scope
from bench_core.ui.views.checks import show_checks, show_labels
from bench_core.ui.views.fields import show_fields
from bench_core.ui.views.leaderboard import show_ranking, show_reliability, show_verdict
from bench_core.ui.views.tradeoffs import show_frontier, show_stability
from bench_core.ui.views.unsure import offer_a_judge

pages.header("leaderboard")
scope = choose_scope(notes=False)
board = scope.figure(leaderboard)
show_verdict(scope, board)
offer_a_judge(scope)
views = {"ranking": "Ranking"}
views |= {"checks": "Checks"} if scope.check_names() else {}
views |= {"labels": "What gets mixed up"} if scope.label_checks() else {}
views |= {"fields": "JSON fields"} if scope.figure(field_columns) else {}
match url.view(views | {"ratings": "Ratings", "frontier": "Cost and latency", "stability": "Stability"}):
    case "ranking":
        show_ranking(scope, board)
    case "checks":
        show_checks(scope)
    case "labels":
        show_labels(scope, board)
    case "fields":
        show_fields(scope)
    case "ratings":
        show_reliability(board)
    case "frontier":
        show_frontier(scope)
    case "stability":
        show_stability(scope)
