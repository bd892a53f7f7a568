from bench_core.ui import pages, url
from bench_core.ui.filters import say_scripted
from bench_core.ui.views import compare
from bench_core.ui.views.flips import show_flips

pages.header("compare")
a, b = compare.choose_sides()
say_scripted([a.run, b.run])
found = compare.show_verdict(a, b)
match url.view(
    {
        "flips": "Tasks that differ",
        "slices": "Where B loses",
        "sensitivity": "Would other grading change it?",
        "config": "Set-up",
    }
):
    case "flips":
        if not url.get("field"):
            compare.show_figures(a, b, found)
        show_flips(a, b)
    case "slices":
        compare.show_regressions(a, b)
    case "sensitivity":
        compare.show_sensitivity(a, b)
    case "config":
        compare.show_settings(a, b)
