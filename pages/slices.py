from bench_core.ui import pages, url
from bench_core.ui.filters import choose_scope, narrow_to_slice
from bench_core.ui.views.slices import show_discovered, show_field
from bench_core.ui.views.themes import show_themes

pages.header("slices")
scope = narrow_to_slice(choose_scope(model=True))
if url.view({"slices": "By your columns", "themes": "By what the failures share"}) == "themes":
    show_themes(scope)
else:
    show_discovered(scope)
    show_field(scope)
