"""What a comparison should say of where its two sides' passages came from."""

from bench_core.schema.run_spec import SystemSpec


def corpus_warnings(first: SystemSpec, second: SystemSpec) -> list[str]:
    """Warn if the two searched different documents. A folder keeps its name when its files change."""
    if first.corpus is None or second.corpus is None or first.corpus.hash == second.corpus.hash:
        return []
    return ["The two searched different documents, so the difference may come from those."]
