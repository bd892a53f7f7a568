"""The part of a scorecard that a manager reads: the verdict, what to do, how sure that is, and where it fails."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from bench_core.analysis.arrays import optional, outcomes
from bench_core.analysis.compare.pairwise import Pairwise
from bench_core.analysis.gates.gate import Gate, worst
from bench_core.analysis.gates.limits import Verdict
from bench_core.analysis.ranking.findings import likely_range
from bench_core.analysis.ranking.frontier import frontier
from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.ranking.ratings import least_reliable, reliability_in_words
from bench_core.analysis.ranking.recommendation import candidates, recommend
from bench_core.analysis.systems import like_for_like
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.analysis.weak_spots.slices import is_about_a_blank, slice_mask
from bench_core.analysis.wording import counted
from bench_core.query.pairs import comparison_of, pairwise_of, preferences_under
from bench_core.reports.claims import Claim, Row, claim_of
from bench_core.reports.examples import telling_failures
from bench_core.schema import shown_name
from bench_core.store.database import Store
from bench_core.store.tables import Run

_EXPENSES = ["model_name", "cost_per_task", "median_latency_ms", "p95_latency_ms"]
# A weak slice belongs in the headline if it passes less often than this, or is this far below the other tasks.
_FAILING_RATE = 0.5
_FAILING_GAP = 0.2


def first_page(
    store: Store,
    run: Run,
    rows: pd.DataFrame,
    board: Leaderboard,
    gate: Gate | None,
    check: str | None,
    accepted_loss: float | None,
) -> dict[str, Any]:
    """Return the scorecard's `verdict`, `recommendation`, `cost_and_latency` and `pairwise`.

    The verdict has a `headline`, `advice`, and `details` on how sure it is; any `winner`, whether it is `provisional`,
    and the `comparison` of the top two; and its `subject`, with that system's `worst_slice` and two `failures`.
    """
    found, pairwise = candidates(rows), _pairwise(store, run)
    recommendation = None if accepted_loss is None else recommend(found, accepted_loss)
    claim = claim_of(board, found.systems, recommendation, pairwise)
    ranked = board.overall[board.overall["rank"].notna()].to_dict("records")
    figures = next((row for row in ranked if row["model_name"] == claim.subject), None)
    alike, _ = like_for_like(rows)
    own = alike[alike["model_name"] == claim.subject]
    weakest = _worst_slice(own) if figures else None
    if weakest:
        weakest["best_rival_rate"] = _best_rival_rate(alike, claim.subject, weakest)

    if recommendation and len(ranked) > 1:
        doubt, provisional = None, recommendation.provisional
    else:
        doubt = board.caveat
        provisional = bool(doubt) if ranked else bool(pairwise and pairwise.provisional)
    gate_verdict = _gate_verdict(gate, claim.subject)
    name = shown_name(claim.subject or "", bool(own["scripted"].any()))
    headline = claim.text + (_reservation(claim, name, figures, gate_verdict, weakest) or claim.price)
    has_winner = len(ranked) > 1 and not ranked[0]["tied_with"]
    measured = [figures, *[row for row in ranked if row is not figures][:1]] if figures else []
    is_rough = bool(measured) and least_reliable(measured)["reliability"] == "Low"
    verdict = {
        "headline": f"{headline} (provisional)." if provisional else f"{headline}.",
        "advice": _advice(run, claim, name, ranked, gate_verdict, weakest, provisional=provisional, is_rough=is_rough),
        "details": [
            *filter(None, [doubt, " ".join(claim.details)]),
            *(_how_sure(figures, measured, provisional) if figures else []),
        ],
        "winner": ranked[0]["model_name"] if has_winner else None,
        "provisional": provisional,
        "comparison": board.top_two and asdict(board.top_two),
        "subject": claim.subject,
        "worst_slice": weakest,
        "failures": telling_failures(store, own, slice_mask(own, weakest["conditions"] if weakest else []), check),
    }
    return {
        "verdict": verdict,
        "recommendation": recommendation and asdict(recommendation),
        "cost_and_latency": frontier(rows)[_EXPENSES].to_dict("records") if len(rows) else [],
        "pairwise": pairwise and _pairwise_figures(pairwise),
    }


def _pairwise(store: Store, run: Run) -> Pairwise | None:
    """Return the run's newest comparison in pairs, if the judge or anyone else has chosen between two answers."""
    return (
        pairwise_of(store, run.run_id) if preferences_under(store, run.run_id, comparison_of(run).criterion) else None
    )


def _pairwise_figures(found: Pairwise) -> dict[str, Any]:
    systems = found.systems[["model_name", "rank", "n", "win_rate", "ci_low", "ci_high"]].to_dict("records")
    return {
        "criterion": found.criterion,
        "sentence": found.sentence,
        "provisional": found.provisional,
        "systems": systems,
    }


def _worst_slice(own: pd.DataFrame) -> Row | None:
    """Return the weak slice that costs the system the most passes, of those that fail badly if any do."""

    def priority(row: Row) -> tuple[bool, bool, float]:
        passes_lost = (row["rest_rate"] - row["pass_rate"]) * row["n"]
        return row["failing_badly"], not is_about_a_blank(row["conditions"]), passes_lost

    found = weak_slices(own).to_dict("records")
    for row in found:
        is_low = row["pass_rate"] < max(_FAILING_RATE, row["rest_rate"] - _FAILING_GAP)
        # The interval allows for the grader's error, so a slice that is low by guesses alone heads no report.
        row["failing_badly"] = bool(is_low and row["ci_high"] < row["rest_rate"])
    return max(found, key=priority, default=None)


def _best_rival_rate(rows: pd.DataFrame, subject: str | None, weakest: Row) -> float | None:
    """Return the highest pass rate that any other system has in this slice, or None if none was scored there."""
    rivals = rows[slice_mask(rows, weakest["conditions"]) & (rows["model_name"] != subject).to_numpy()]
    return optional(pd.Series(outcomes(rivals)).groupby(rivals["model_name"].to_numpy()).mean().max())


def _gate_verdict(gate: Gate | None, subject: str | None) -> Verdict | None:
    """Return the gate's verdict on this system alone, or None if no gate was held against it."""
    if gate is None or not any(check.model_name == subject for check in gate.checks):
        return None
    return worst(check.verdict for check in gate.checks if check.model_name in ("", subject))


def _reservation(
    claim: Claim, name: str, figures: Row | None, gate_verdict: Verdict | None, weakest: Row | None
) -> str:
    """Return the clause that keeps a good average from heading the page alone, or an empty text."""
    clauses = []
    if weakest and weakest["failing_badly"]:
        share = f"only {weakest['pass_rate']:.1%}" if weakest["pass_rate"] else "none of the tasks"
        clauses.append(f"passes {share} where {weakest['slice']}")
    if gate_verdict == "fail":
        clauses.append("fails the release gate")
    if not clauses:
        return ""
    link = "but" if figures and figures["pass_rate"] >= _FAILING_RATE else "and"
    return f", {link} {'it' if claim.text.startswith(name) else name} {', and '.join(clauses)}"


def _advice(
    run: Run,
    claim: Claim,
    name: str,
    ranked: list[Row],
    gate_verdict: Verdict | None,
    weakest: Row | None,
    *,
    provisional: bool,
    is_rough: bool,
) -> str:
    if gate_verdict == "fail":
        return f"Do not release {name} until it meets the rules of the gate."
    if run.done < run.total:
        return "Finish the run before you decide."
    if gate_verdict == "inconclusive":
        return f"Do not release {name} yet, as the release gate could not be decided."
    advice = claim.advice
    if provisional:
        advice = "Settle the doubt that is described below before you choose."
    elif gate_verdict == "pass" and len(ranked) == 1:
        advice = "It can be released, as it meets every rule of the release gate."
    if is_rough and not provisional:
        advice += " Confirm this first, as the test has low reliability."
    if len(ranked) > 1 and ranked[0]["ci_high"] < _FAILING_RATE:
        advice += " Bear in mind that even the best of these systems fails most of the tasks."
    if weakest and weakest["failing_badly"]:
        advice += f" Do not rely on {name} where {weakest['slice']}."
    return advice


def _how_sure(row: Row, measured: list[Row], provisional: bool) -> list[str]:
    """Return the paragraphs on the subject's own pass rate, and on the measurement."""
    rate = likely_range(row)
    if unscored := row["total"] - row["n"]:
        rate += f" That leaves out {counted(unscored, 'result')} that could not be scored."
    return [rate, *filter(None, [" ".join(reliability_in_words(measured, provisional=provisional))])]
