from bench_core.ui import access, pages, url
from bench_core.ui.views.datasets import show_registry
from bench_core.ui.views.review_questions import show_review
from bench_core.ui.views.upload import show_upload
from bench_core.ui.views.write_questions import show_writing

pages.header("datasets")
views = {"browse": "Browse"}
if access.may("operator"):
    views |= {"upload": "Upload a file", "write": "Write questions"}
views["review"] = "Review questions"
{"browse": show_registry, "upload": show_upload, "write": show_writing, "review": show_review}[url.view(views)]()
