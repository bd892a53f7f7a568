"""Retrieval metrics, defined as trec_eval defines them, and whether the passages hold what the question needs."""

import math
from collections.abc import Mapping, Sequence

from bench_core.documents.formats import READERS
from bench_core.language.folding import tokens
from bench_core.schema import Chunk, Task

CUTOFFS = (1, 3, 5, 10)


def relevance_grades(task: Task) -> dict[str, float]:
    """Return the grade of each relevant document.

    `relevant_ids` is a list, or maps ids to grades where 0 is not relevant.
    """
    relevant = task.settings.relevant_ids
    grades = relevant if isinstance(relevant, dict) else dict.fromkeys(relevant, 1.0)
    return {name: grade for name, grade in grades.items() if grade > 0}


def document_of(passage_id: str) -> str:
    """`manual#3` is a passage of `manual`."""
    return passage_id.rpartition("#")[0] or passage_id


def document_names(document_id: str) -> list[str]:
    """Return the names that a document goes by. `hr/leave.pdf` is also `hr/leave`, `leave.pdf` and `leave`."""
    stem, dot, suffix = document_id.rpartition(".")
    if dot + suffix.lower() not in READERS:
        return [document_id]
    return [document_id, stem, document_id.rpartition("/")[2], stem.rpartition("/")[2]]


def graded_as(passage_id: str, grades: Mapping[str, float]) -> str:
    """Return the name under which a passage is relevant, or else the id of its document."""
    document = document_of(passage_id)
    names = [*document_names(passage_id), *document_names(document), passage_id.partition("#")[0]]
    return next((name for name in names if name in grades), document)


def ranking_metrics(ranking: Sequence[str], grades: Mapping[str, float]) -> dict[str, float]:
    """Return the metrics of a ranking. A document counts once, at the rank of its best passage."""
    documents = list(dict.fromkeys(graded_as(name, grades) for name in ranking))
    gains = [grades.get(name, 0.0) for name in documents]
    ranks = [rank for rank, gain in enumerate(gains, 1) if gain]
    return {
        "hit_rate": float(bool(ranks)),
        **{f"recall_at_{k}": sum(rank <= k for rank in ranks) / len(grades) for k in CUTOFFS},
        "mrr": 1 / ranks[0] if ranks else 0.0,
        "ndcg_at_10": _discounted(gains) / _discounted(sorted(grades.values(), reverse=True)),
        "source_coverage": len(ranks) / len(grades),
    }


def _discounted(gains: Sequence[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains[:10], 1))


def share_found(texts: Sequence[str], passages: Sequence[Chunk]) -> float:
    """Return the share of the texts that the passages hold word for word."""
    return sum(holds_text(text, passages) for text in texts) / len(texts)


def holds_text(text: str, passages: Sequence[Chunk], *, may_be_cut: bool = True) -> bool:
    """Tell whether the passages hold the text word for word. If it `may_be_cut`, it can run on from one to another."""
    wanted = tokens(text)
    held = [_spaced(tokens(passage.content)) for passage in passages]
    if any(_spaced(wanted) in each for each in held):
        return True
    if not may_be_cut:
        return False
    # One passage ends with the text's opening, and others go on from there.
    cuts = [cut for cut in range(1, len(wanted)) if any(each.endswith(_spaced(wanted[:cut])) for each in held)]
    for cut in cuts:
        rest = _spaced(wanted[cut:])
        if any(each.startswith(rest) for each in held):
            return True
        further = (cut + len(each.split()) for each in held if rest.startswith(each))
        cuts += [place for place in further if place not in cuts]
    return False


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
