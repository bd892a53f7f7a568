"""Gate a stored run."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bench_core.analysis.arrays import keep
from bench_core.analysis.checks import require_check
from bench_core.analysis.columns import DTYPES, META, METRIC
from bench_core.analysis.gates.decisions import NO_BASELINE, conclusion
from bench_core.analysis.gates.gate import Check, Gate, check_model, worst
from bench_core.analysis.gates.limits import Verdict
from bench_core.analysis.wording import counted
from bench_core.config.gates import Rules, load_rules
from bench_core.errors import InputError, suggest
from bench_core.query.engine import Engine
from bench_core.query.frames import checks_frame, frame, system_frame
from bench_core.reports.exports import result_rows
from bench_core.store.baselines import mark_as_gates_baseline
from bench_core.store.database import Store
from bench_core.store.runs import get_run, planned_tasks, reused_judge_replies, scripted_models, stopping_note
from bench_core.store.tables import Run
from bench_core.text import excerpt

_NEVER_GATED = ("task_hash", "answer", "review_priority", "input_tokens", "output_tokens")


def gate_run(
    store: Store,
    run_id: str,
    rules: str | Path | Rules,
    baseline: str | None = None,
    model: str | None = None,
    *,
    mark_baseline: bool = True,
    check: str | None = None,
    engine: Engine | None = None,
) -> Gate:
    """Check every model of the run, or the one named. `baseline` is `RUN` or `RUN:MODEL`.

    With `check`, the rules that name no check of their own are held against that one.
    The baseline's run is marked, which keeps it from being pruned. A viewer who may not write turns that off.
    A page passes its `engine`, which already holds most of the run's columns.
    """
    rules = rules if isinstance(rules, Rules) else load_rules(rules)
    with store.snapshot() as still:
        gate = _gate(still, run_id, rules, baseline, model, check, engine)
    if baseline and mark_baseline and not store.read_only:
        mark_as_gates_baseline(store, baseline.partition(":")[0], run_id)
    return gate


def gate_again(store: Store, gate: Gate) -> Gate:
    """Ask the same question of the store as it is now."""
    return gate_run(
        store, gate.run_id, Rules.model_validate(gate.rules), gate.baseline, gate.model, mark_baseline=False
    )


def _gate(
    store: Store,
    run_id: str,
    rules: Rules,
    baseline: str | None,
    model: str | None,
    check: str | None,
    engine: Engine | None,
) -> Gate:
    run = get_run(store, run_id)
    names = run.spec.system_names
    if model is not None and model not in names:
        raise InputError(f"run '{run_id}' has no model '{model}'. {suggest(model, names)}")
    if baseline and not rules.compares_with_baseline:
        raise InputError("a baseline was given, but no rule compares with it. Add 'max_regression: 0.05' to the rules.")
    names = names if model is None else [model]
    earlier = _baselines(store, run, names, baseline)
    results, checks = frame(store, [run_id], columns=_columns_for(rules), engine=engine), [_finished(run, rules)]
    compared = dict.fromkeys(filter(None, [run_id, baseline and baseline.partition(":")[0]]))
    named = None
    if check is not None or any(rule.check for rule in rules.every_rule):
        named = checks_frame(store, [get_run(store, each) for each in compared])
        if check is not None:
            require_check(results, named, check, f"run '{run_id}'")
            rules = rules.on_check(check)
    for name in names:
        rows = keep(results, (results["model_name"] == name).to_numpy())
        if rows.empty:
            evidence = "The model has no results."
            checks.append(
                Check(name, name in scripted_models(run), "finished", "The model has results", "inconclusive", evidence)
            )
        else:
            is_part = run.spec.stopping is not None and len(rows) * len(run.spec.models) < run.spec.stopping.planned
            planned = planned_tasks(store, run_id) if is_part else []
            is_sample = _is_sample(run, len(planned) or rows["task_id"].nunique())
            checks += check_model(rows, rules, earlier[name], named, is_sample=is_sample, planned=planned)
    reused = int(results["reused"][results["model_name"].isin(names)].sum())
    verdict = worst(check.verdict for check in checks)
    stated = rules.model_dump(mode="json", exclude_defaults=True)
    return Gate(run_id, baseline, model, verdict, gate_sentence(run, checks, reused), checks, stated, reused)


def gate_sentence(run: Run, checks: list[Check], reused: int) -> str:
    """Return the gate's conclusion, followed by what a reader must know of the run."""
    return " ".join([conclusion(checks), *gate_notes(run, reused)])


def gate_notes(run: Run, reused: int) -> list[str]:
    """Return what a reader of the gate's verdict must know of the run."""
    notes = [reused_judge_replies(run), stopping_note(run), run.spec.origin_note]
    if reused:
        notes.insert(
            0, f"The gate rests on {counted(reused, 'answer')} reused from earlier runs; --no-reuse asks again."
        )
    return [note for note in notes if note]


def _columns_for(rules: Rules) -> list[str]:
    """Return the columns that these rules may read. The others are about half of a large run's bytes."""
    columns = [*(name for name in DTYPES if name not in _NEVER_GATED), f"{META}*"]
    if any({"min_metrics", "max_hallucinations"} & rule.limits.keys() for rule in rules.every_rule):
        columns.append(f"{METRIC}*")
    return columns


def task_cases(store: Store, gate: Gate, check: str | None = None) -> list[Check]:
    """Return each result of the gated models, with its standing verdict. One that was not scored is inconclusive."""
    cases = []
    for row in result_rows(store, get_run(store, gate.run_id)):
        own = row if check is None else row["checks"].get(check)
        if gate.model in (None, row["model_name"]) and own is not None:
            verdict: Verdict = "inconclusive" if own["passed"] is None else "pass" if own["passed"] else "fail"
            name = row["task_id"] + (f" (repeat {row['repeat']})" if row["repeat"] else "")
            evidence = (
                f"{own['reason']} Asked: {excerpt(row['input_text'], 300)} Output: {excerpt(row['actual_output'], 300)}"
            )
            cases.append(Check(row["model_name"], row["scripted"], "task", name, verdict, evidence))
    return cases


def optional_gate(
    store: Store, run_id: str, rules: str | Path | None, baseline: str | None, check: str | None = None
) -> Gate | None:
    if baseline and not rules:
        raise InputError("a baseline is for a gate. Name a file of rules too.")
    return gate_run(store, run_id, rules, baseline, check=check) if rules else None


def _is_sample(run: Run, tasks: int) -> bool:
    """Tell whether the run was declared to be a sample, and is as large as declared."""
    config = run.config_as_run
    if config.get("cases") or any(each["sample_size"] for each in config.get("dataset_options", {}).values()):
        return run.kind == "run" or bool(config.get("cases"))
    return 0 < (config.get("sample_size") or 0) <= tasks


def _reached_its_end(run: Run) -> bool:
    return run.status in ("complete", "incomplete") and 0 < run.total <= run.done


def _finished(run: Run, rules: Rules) -> Check:
    """Return the gate's check that the run is finished.

    A run that ended with faults counts as finished only under rules that say how many faults they accept.
    """
    accepts_faults = any(rule.max_unscored_share is not None and not rule.is_scoped for rule in rules.every_rule)
    evidence = f"The run is {run.status}, with {run.done:,} of {run.total:,} results. {run.message or ''}".strip()
    verdict: Verdict = "pass" if _reached_its_end(run) else "inconclusive"
    if verdict == "pass" and run.status == "incomplete" and not accepts_faults:
        verdict, evidence = "inconclusive", f"{evidence} Resume it, or set max_unscored_share."
    return Check("", False, "finished", "The run is finished", verdict, evidence, run.total, run.done)


def baseline_system(baseline: str, theirs: Sequence[str], gated: Sequence[str], name: str) -> str | None:
    """Return the `RUN:MODEL` to hold this model against, or None if the baseline has no partner for it.

    `baseline` is `RUN` or `RUN:MODEL`, and `theirs` are that run's models. Unless it names one, models meet by name,
    or whatever their names if there is just one on each side.
    """
    run_id, _, chosen = baseline.partition(":")
    if chosen:
        return baseline
    if len(gated) == len(theirs) == 1:
        return f"{run_id}:{theirs[0]}"
    return f"{run_id}:{name}" if name in theirs else None


def _baselines(store: Store, run: Run, names: list[str], baseline: str | None) -> dict[str, pd.DataFrame | str]:
    """Return, for each model, the rows to compare it with, or why there are none."""
    if not baseline:
        return dict.fromkeys(names, NO_BASELINE)
    run_id = baseline.partition(":")[0]
    earlier = get_run(store, run_id)
    found: dict[str, pd.DataFrame | str] = {}
    for name in names:
        partner = baseline_system(baseline, earlier.spec.system_names, names, name)
        if partner == f"{run.run_id}:{name}":
            raise InputError(f"'{name}' in run '{run_id}' cannot be its own baseline. Name another run or model.")
        if not _reached_its_end(earlier):
            found[name] = f"The baseline '{run_id}' is not finished."
        elif partner:
            found[name] = system_frame(store, partner)
        else:
            found[name] = f"The baseline has no model of this name. Choose one with --baseline {run_id}:MODEL."
    return found
