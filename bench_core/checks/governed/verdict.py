"""The four dimensions against their thresholds, the overall score, and why a case fails."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bench_core.checks.grounding.entries import unsupported
from bench_core.schema import UNSURE, Score, Task

WEIGHTS = {"faithfulness": 0.35, "answer_relevance": 0.25, "context_precision": 0.20, "consistency": 0.20}
# One invented figure among many true sentences is still a reason not to ship.
_WITH_A_HALLUCINATION = 0.5


def faithfulness(claims: Sequence[dict[str, Any]], said_something: bool) -> dict[str, Any]:
    faults = unsupported(claims)
    if not claims:
        return {"score": float(said_something), "reasoning": "it makes no claim to check", "evidence": []}
    share = 1 - len(faults) / len(claims)
    return {
        "score": min(share, _WITH_A_HALLUCINATION) if faults else share,
        "reasoning": faults[0] if faults else f"all {len(claims)} claims rest on the case",
        "evidence": faults,
    }


def context_precision(chunks: Sequence[dict[str, Any]]) -> dict[str, Any]:
    if not chunks:
        return {"score": 1.0, "reasoning": "no policy was retrieved, so none is noise", "evidence": []}
    counts = Counter(chunk["label"] for chunk in chunks)
    return {
        "score": sum(chunk["usefulness"] for chunk in chunks) / len(chunks),
        "reasoning": ", ".join(f"{count} {label}" for label, count in counts.most_common()),
        "evidence": [f"{chunk['document_id']}: {chunk['label']}, {chunk['reason']}" for chunk in chunks],
    }


def consistency(decisions: Sequence[str | None]) -> dict[str, Any]:
    """Rate the share of repeats that give the commonest decision. A repeat with no decision agrees with nothing."""
    agreeing = max(Counter(filter(None, decisions)).values(), default=0)
    reasoning = (
        f"{agreeing} of {len(decisions)} repeats give the same decision" if agreeing else "no repeat gives a decision"
    )
    return {
        "score": agreeing / len(decisions),
        "reasoning": "there is one run, so stability is untested" if agreeing == len(decisions) == 1 else reasoning,
        "evidence": [decision or "no decision" for decision in decisions],
    }


def settle(task: Task, details: dict[str, Any]) -> Score:
    """Hold each dimension in `details` to its threshold, and give the verdict."""
    criteria = task.settings.case["evaluation_criteria"]
    dimensions = {}
    for name in WEIGHTS:
        found, threshold = details["dimensions"][name], criteria[f"{name}_threshold"]
        value = round(found["score"], 6)
        dimensions[name] = found | {"score": value, "threshold": threshold, "passed": value >= threshold}
    tripped = [guard for guard in details["guards"] if guard["tripped"]]
    hallucinations = [f"claims {guard['guard']}: “{guard['evidence']}”" for guard in tripped]
    hallucinations += unsupported(details["claims"])
    failures = _failures(details, dimensions, tripped)
    decision = details["decision"]
    metrics = {name: found["score"] for name, found in dimensions.items()}
    flags = {
        "judged" if details["method"] == "judge" else "offline_faithfulness": True,
        "empty_output": details["empty"],
        "format_miss": not details["empty"] and not decision["label"] and not decision["correct"],
        "hallucination": bool(hallucinations),
        UNSURE: _is_a_guess(details, failures),
        "unstable": len(set(dimensions["consistency"]["evidence"])) > 1,
        f"cause:{next(iter(failures), '')}": bool(failures),
    }
    return Score(
        round(sum(weight * metrics[name] for name, weight in WEIGHTS.items()), 6),
        " ".join(failures.values()) or f"{decision['label'] or 'The reply'} holds on every dimension.",
        extracted=decision["label"],
        passed=not failures,
        metrics=metrics
        | {"decision_correct": float(decision["correct"]), "hallucination_count": float(len(hallucinations))},
        flags=[name for name, raised in flags.items() if raised],
        details=details | {"dimensions": dimensions, "hallucinations": hallucinations, "failures": failures},
    )


def _is_a_guess(details: dict[str, Any], failures: dict[str, str]) -> bool:
    """Tell whether the verdict rests on an offline reading of prose, and not on a decision, a time or a citation."""
    decision, claims = details["decision"], details["claims"]
    is_misdecided = bool(decision["label"]) and not decision["correct"] and not decision["doubt"]
    if details["empty"] or is_misdecided or {"latency", "consistency"} & failures.keys():
        return False
    if details["unread"]:
        return True
    if details["method"] == "judge":
        return False
    if failures:
        return not any(claim.get("certain") and not claim["supported"] for claim in claims)
    return not all(claim.get("certain") for claim in claims)


def _failures(details: dict[str, Any], dimensions: dict[str, Any], tripped: list[dict[str, Any]]) -> dict[str, str]:
    """Return every reason for failing, by its name, the gravest first."""
    decision, latency = details["decision"], details["latency"]
    failures = {}
    if details["empty"]:
        return {"decision": "The output is empty."}
    if not decision["correct"]:
        wanted = " / ".join(filter(None, [decision["expected_risk_level"], decision["expected_action_type"]]))
        instead = decision["doubt"] or f"got {decision['label'] or 'no decision'}"
        failures["decision"] = f"Expected {wanted}, but {instead}."
    if tripped:
        failures["guard"] = f"It claims {tripped[0]['guard']}: “{tripped[0]['evidence']}”."
    for name, found in dimensions.items():
        if not found["passed"]:
            title = name.replace("_", " ").capitalize()
            failures[name] = f"{title} {found['score']:.2f} is under {found['threshold']:.2f}: {found['reasoning']}."
    if latency["passed"] is False:
        failures["latency"] = (
            f"It took {latency['latency_ms']:,.0f} ms, over the budget of {latency['budget_ms']:,.0f} ms."
        )
    return failures
