"""The corpora that a form offers. On a hosted server, no other may be named."""

from pathlib import Path

from bench_core.config.hosting import is_hosted
from bench_core.config.paths import locate
from bench_core.config.presets import list_presets, saved_models
from bench_core.documents.uploads import uploaded_corpora
from bench_core.errors import InputError
from bench_core.store.database import Store


def offered_corpora(store: Store) -> list[str]:
    """Return the paths of the uploaded documents, and then of those that the operator's configs name."""
    paths: list[Path | None] = [*uploaded_corpora(store.workspace)]
    for preset, model in saved_models(list_presets()[0]).values():
        if isinstance(model.get("corpus"), str):
            paths.append(locate(model["corpus"], preset.path.parent))
    return list(dict.fromkeys(str(path) for path in paths if path))


def require_offered(store: Store, corpus: str) -> None:
    if is_hosted() and corpus not in offered_corpora(store):
        raise InputError("On this server the documents are uploaded, or chosen among the operator's.")
