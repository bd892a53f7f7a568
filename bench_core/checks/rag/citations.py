"""Whether what an answer cites bears out what it says."""

from collections.abc import Mapping, Sequence
from typing import Any

from bench_core.checks.grounding.claims import resolve
from bench_core.checks.grounding.sources import Sources
from bench_core.checks.grounding.terms import terms
from bench_core.checks.rag.retrieval import document_of
from bench_core.schema import Chunk

_COVERED = 0.6


def check_citations(
    claims: Sequence[Mapping[str, Any]], listed: Sequence[str], passages: Sequence[Chunk], sources: Sources
) -> list[dict[str, Any]]:
    """Return one entry for each citation: `{document_id, claim, exists, supports}`.

    `claim` is the index of the claim that carries the marker. A source listed beside the answer is paired with
    every claim it bears out, or once with None if there is none.
    """
    ids = [chunk.document_id for chunk in passages]
    held: dict[str, set[str]] = {name: set() for name in ids}
    for line in sources.lines:
        held[line.document_id] |= line.terms
    # To cite a document is to cite those of its passages that were retrieved.
    for name in ids:
        if (document := document_of(name)) not in ids:
            held[document] = held.get(document, set()) | held[name]
    known = set().union(*held.values())
    claimed = [terms(claim["text"]) & known for claim in claims]

    def entry(name: str, place: int | None) -> dict[str, Any]:
        supports = False
        if place is not None and name in held:
            evidence = [line["document_id"] for line in claims[place]["evidence"]]
            quoted = name in evidence or name in map(document_of, evidence)
            shared = len(claimed[place] & held[name]) / max(1, len(claimed[place]))
            # A claim that joins two sources owes only a part to each.
            supports = claims[place]["supported"] and shared >= (_COVERED / 2 if quoted else _COVERED)
        return {"document_id": name, "claim": place, "exists": name in held, "supports": supports}

    entries = [
        entry(name, place)
        for place, claim in enumerate(claims)
        for name in claim["cites"][:20]
        # A footnote mark that was copied from a passage is not the answer's own.
        if not any(f"[{name}]" in chunk.content for chunk in passages if name not in held)
    ]
    inline = {item["document_id"] for item in entries}
    for name in dict.fromkeys(resolve(marker, ids) or marker for marker in listed[:100]):
        if name not in inline:
            with_each_claim = (entry(name, place) for place in range(len(claims)))
            borne_out = [item for item in with_each_claim if item["supports"]]
            entries += borne_out or [entry(name, None)]
    return entries


def citation_metrics(citations: Sequence[Mapping[str, Any]], claim_count: int) -> dict[str, float]:
    """Return precision, the share of citations that hold, and recall, the share of claims with one that does."""
    if not claim_count:
        return {}
    holding = [item for item in citations if item["supports"]]
    metrics = {"citation_recall": len({item["claim"] for item in holding} - {None}) / claim_count}
    if citations:
        metrics["citation_precision"] = len(holding) / len(citations)
    return metrics
