"""Everything that a report says about a run, as one JSON value. The three reports and the bundle are made from it."""

import json
import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from bench_core import __version__
from bench_core.analysis.arrays import groups, originals, outcomes
from bench_core.analysis.columns import METRIC
from bench_core.analysis.gates.gate import Gate
from bench_core.analysis.ranking.leaderboard import OVERALL, leaderboard
from bench_core.analysis.summary import summary
from bench_core.analysis.trust.audit import audit_estimate
from bench_core.analysis.trust.audit_order import in_audit_order
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.analysis.weak_spots.failures import failure_ledger
from bench_core.query.frames import checks_frame, frame
from bench_core.reports.caveats import caveats
from bench_core.reports.check_figures import check_figures, prompt_figures
from bench_core.reports.examples import lowest_failures
from bench_core.reports.first_page import first_page
from bench_core.reports.gate import gate_again
from bench_core.schema import FIELD, capabilities_with
from bench_core.stats.grouped import means
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from bench_core.store.tables import Run

Scorecard = dict[str, Any]

SCORECARD_FORMAT = 1
_CAPABILITIES_OF = {"grounding": capabilities_with("truth", "sources"), "actions": capabilities_with("actions")}


def current_scorecard(
    store: Store, run_id: str, gate: Gate | None = None, check: str | None = None, accepted_loss: float | None = None
) -> Scorecard:
    """Return the scorecard as of one moment, the gate's answer included, whoever is reviewing meanwhile."""
    with store.snapshot() as still:
        return scorecard(still, get_run(still, run_id), gate and gate_again(still, gate), check, accepted_loss)


def scorecard(
    store: Store, run: Run, gate: Gate | None = None, check: str | None = None, accepted_loss: float | None = None
) -> Scorecard:
    """Return the scorecard, with `check` by that check alone. The same evidence always gives the same one.

    With an `accepted_loss`, it recommends the cheapest system that is shown to be within that of the best.
    """
    whole = frame(store, [run.run_id])
    rows = whole if check is None else frame(store, [run.run_id], check)
    ranked, board = originals(rows), leaderboard(rows)
    facts = run.model_dump(include={"run_id", "kind", "status", "message", "created_at", "total", "done", "spent"})
    card = {
        "format": SCORECARD_FORMAT,
        "capbench": __version__,
        "run": facts | {"notes": run.config.get("notes"), "tasks": int(ranked["task_key"].nunique())},
        "check": check,
        **first_page(store, run, rows, board, gate, check, accepted_loss),
        "overall": _records(board.overall),
        "by_capability": _records(board.by_capability),
        "prompts": prompt_figures(rows),
        **check_figures(whole, checks_frame(store, [run])),
        "weak_slices": _records(weak_slices(ranked)) if ranked["passed"].notna().any() else [],
        "audit": _audit(rows),
        "gate": gate and asdict(gate),
        "caveats": caveats(run, rows, board),
        "summary": _records(summary(rows)),
        "failures": _records(failure_ledger(rows).drop(columns="unsure")),
        "metrics": _metric_means(ranked),
        "examples": lowest_failures(store, ranked, check),
        "evidence": _evidence(rows, gate),
        "config": run.config,
        "provenance": run.spec.changed(judge_labels_elsewhere={}).as_json(),
    }
    # Through JSON, so that it equals what is read back from a file. An unknown number becomes null.
    plain: Scorecard = json.loads(json.dumps(card), parse_constant=lambda _: None)
    return plain


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _audit(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return the pass rates that the audit's labels give, for each model that has any.

    The estimate is for the whole run if the labels are a random sample of it, and otherwise for each capability.
    """
    if rows["audit_passed"].isna().all():
        return []
    whole = audit_estimate(in_audit_order(rows)).assign(capability=OVERALL)
    found, lacking = [whole[whole["estimate"].notna()]], whole["model_name"][whole["estimate"].isna()]
    for name, own in rows[rows["model_name"].isin(lacking)].groupby("capability", observed=True):
        part = audit_estimate(in_audit_order(own))
        found.append(part.assign(capability=name if rows["capability"].nunique() > 1 else OVERALL))
    return [row for table in found for row in _records(table) if row["audited"]]


def _metric_means(rows: pd.DataFrame) -> list[dict[str, Any]]:
    group, keys = groups(rows, ["model_name", "capability"])
    names = sorted(name for name in rows if name.startswith(METRIC) and f".{FIELD}" not in name)
    columns = {name.removeprefix(METRIC): means(outcomes(rows, name), group, len(keys)) for name in names}
    return [
        key | {"means": {name: float(found[place]) for name, found in columns.items() if not math.isnan(found[place])}}
        for place, key in enumerate(_records(keys))
    ]


def _evidence(rows: pd.DataFrame, gate: Gate | None) -> list[str]:
    """Return the keys of `standards.EVIDENCE` that this run has something for."""
    measured = set(rows["capability"][rows["passed"].notna()].unique())
    has = {"method": True, "rates": bool(measured), "slices": bool(measured)}
    has |= {key: not measured.isdisjoint(capabilities) for key, capabilities in _CAPABILITIES_OF.items()}
    has |= {"reviews": bool(rows["review_passed"].notna().any()), "gate": gate is not None, "trail": len(rows) > 0}
    return [key for key, present in has.items() if present]
