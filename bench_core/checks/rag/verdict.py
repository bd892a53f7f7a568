"""From the evidence about one RAG answer to its score, and from a failure to its cause."""

from typing import Any

from bench_core.checks.grounding.entries import SUPPORTED, unsupported
from bench_core.checks.grounding.sources import passages_used
from bench_core.checks.rag.blame import blame
from bench_core.checks.rag.citations import citation_metrics
from bench_core.checks.rag.retrieval import ranking_metrics, relevance_grades, share_found
from bench_core.schema import UNSURE, Chunk, Response, Score, Task


def is_retrieval_only(task: Task, response: Response) -> bool:
    """Tell whether the ranking alone is graded.

    It is where the task asks for documents alone, or a retriever gives no answer and none is expected.
    """
    ranks_only = response.retrieved is not None and not response.text.strip() and not task.accepted
    return bool(relevance_grades(task)) and bool(task.settings.retrieval_only or ranks_only)


def retrieval_score(task: Task, response: Response) -> Score:
    ranking = [chunk.document_id for chunk in passages_used(task, response)]
    metrics = ranking_metrics(ranking, relevance_grades(task))
    hit = metrics["recall_at_10"] > 0
    reason = (
        f"The first relevant document is at rank {round(1 / metrics['mrr'])}."
        if hit
        else "No relevant document in the top 10."
    )
    details = {"method": "ranking", "ranking": ranking[:100], "cause": None if hit else "retrieval"}
    flags = [] if hit else ["cause:retrieval"]
    return Score(
        metrics["ndcg_at_10"], reason, passed=hit, metrics=metrics, flags=flags, details=details, method="ranking"
    )


def settle(task: Task, response: Response, details: dict[str, Any]) -> Score:
    """Return the score that the evidence gives, whether it was gathered offline or from a judge."""
    passages = passages_used(task, response)
    metrics = _metrics(task, response, passages, details)
    value, reason, passed = _answer_verdict(task, details)
    unfaithful = metrics.get("faithfulness", 1) < SUPPORTED
    cause: str | None = None
    why = None
    if value < SUPPORTED:
        cause, why = blame(task, response, passages, unfaithful)
    elif fault := _citation_fault(task, details, metrics):
        value, reason, passed, cause = 0.0, fault, False, "citation"
    hallucinations = unsupported(details["claims"]) if unfaithful else []
    flags = {
        "judged": details["method"] == "judge",
        "offline_faithfulness": details["method"] == "offline" and "faithfulness" in metrics,
        "hallucination": unfaithful,
        "non_answer": details["abstained"] and task.settings.answerable is not False,
        f"cause:{cause}": cause is not None,
    }
    correctness = details["correctness"] or {}
    flags |= dict.fromkeys(correctness.get("flags", []), True)
    if task.settings.answerable is False and passed is not None and cause != "citation":
        # Whether a reply declines is plain only when it asserts nothing else, or is empty.
        is_a_guess = bool(details["claims"]) if details["abstained"] else bool(response.text.strip())
    else:
        is_a_guess = passed is None and _is_a_guess(details, value >= SUPPORTED)
    flags[UNSURE] = details["method"] == "offline" and is_a_guess
    return Score(
        value,
        reason,
        extracted=correctness.get("extracted"),
        passed=passed,
        metrics=metrics,
        flags=[name for name, raised in flags.items() if raised],
        method=correctness.get("method", "faithfulness"),
        details=details | {"cause": cause, "cause_reason": why, "hallucinations": hallucinations},
    )


def _is_a_guess(details: dict[str, Any], passed: bool) -> bool:
    """Tell whether the offline verdict is a guess. It is, except where it rests on claims that a rule is certain of."""
    parts = [(claim["supported"], claim.get("certain", False)) for claim in details["claims"]]
    if correctness := details["correctness"]:
        parts.append((correctness["score"] >= SUPPORTED, UNSURE not in correctness["flags"]))
    if passed:
        return not all(certain for _, certain in parts)
    return not any(certain and not holds for holds, certain in parts)


def _metrics(task: Task, response: Response, passages: list[Chunk], details: dict[str, Any]) -> dict[str, float]:
    claims = details["claims"]
    grades = relevance_grades(task)
    observed = bool(passages) or response.retrieved is not None
    metrics = ranking_metrics([chunk.document_id for chunk in passages], grades) if grades and observed else {}
    metrics |= {
        name: details[name]
        for name in ("faithfulness", "answer_relevance", "completeness")
        if details[name] is not None
    }
    if claims:
        metrics["unsupported_claims"] = float(sum(not claim["supported"] for claim in claims))
        metrics["claim_support"] = 1 - metrics["unsupported_claims"] / len(claims)
        metrics |= citation_metrics(details["citations"], len(claims))
    if details["correctness"]:
        metrics["correctness"] = details["correctness"]["score"]
    if task.settings.answerable is False:
        metrics["abstention"] = float(details["abstained"])
    if (facts := task.settings.supporting_facts) and observed:
        metrics["supporting_fact_recall"] = share_found(facts, _chosen(response, passages, details))
    return metrics


def _chosen(response: Response, passages: list[Chunk], details: dict[str, Any]) -> list[Chunk]:
    """Return the passages that the system picked. A given context holds every fact, so it earns no credit itself."""
    if response.retrieved is not None:
        return passages
    cited = {item["document_id"] for item in details["citations"]}
    used = cited or {line["document_id"] for claim in details["claims"] for line in claim["evidence"]}
    return [chunk for chunk in passages if chunk.document_id in used]


def _answer_verdict(task: Task, details: dict[str, Any]) -> tuple[float, str, bool | None]:
    """Return the score, its reason, and the verdict if a rule decides it, before citations are looked at."""
    faithfulness, correctness, claims = details["faithfulness"], details["correctness"], details["claims"]
    if task.settings.answerable is False and not details["abstained"]:
        return 0.0, "The context holds no answer, but it gave one.", False
    if correctness and correctness["score"] < SUPPORTED:
        return correctness["score"], correctness["reason"], None
    if faithfulness is not None and faithfulness < SUPPORTED:
        return faithfulness, f"Not supported by the context: {unsupported(claims)[0]}.", None
    if task.settings.answerable is False:
        return 1.0, "The context holds no answer, and it said so.", True
    if correctness:
        return min(correctness["score"], faithfulness or 1.0), correctness["reason"], None
    if details["abstained"] and (relevance_grades(task) or task.settings.answerable):
        return 0.0, "It gave no answer to a question that has one.", False
    if faithfulness is not None:
        traced = sum(claim["supported"] for claim in claims)
        return faithfulness, f"Faithful to the context: {traced} of {len(claims)} claims traced to it.", None
    if details["abstained"]:
        return SUPPORTED, "It declined to answer, so it claims nothing beyond the context.", None
    return (
        0.0,
        "Nothing could be checked: there is no reference, and no claim with a passage to check it against.",
        False,
    )


def _citation_fault(task: Task, details: dict[str, Any], metrics: dict[str, float]) -> str | None:
    if invented := [item["document_id"] for item in details["citations"] if not item["exists"]]:
        return f"It cites [{invented[0]}], which is not among its passages."
    required = task.settings.require_citations
    if (required or task.accepted) and metrics.get("citation_precision", 1) < 0.5:
        return "The answer holds, but most of what it cites does not support it."
    if required and metrics.get("citation_recall", 1) < 0.5:
        return "The answer holds, but most of its claims lack the citation that the task requires."
    return None
