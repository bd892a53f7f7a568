from bench_core.ui import access, pages, url
from bench_core.ui.views.datasets import show_registry
from bench_core.ui.views.upload import show_upload

pages.header("datasets")
if not access.may("operator") or url.view({"browse": "Browse", "upload": "Upload a file"}) == "browse":
    show_registry()
else:
    show_upload()
