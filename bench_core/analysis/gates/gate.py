"""Hold a run's results against rules, and answer pass, fail or inconclusive."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import is_scored, originals
from bench_core.analysis.checks import check_names, for_check
from bench_core.analysis.columns import META
from bench_core.analysis.gates import limits
from bench_core.analysis.gates.limits import Finding, Verdict, undecided
from bench_core.analysis.gates.regressions import absent_from, incomparable, regression, shown_regression
from bench_core.analysis.gates.slice_regressions import slice_regression
from bench_core.analysis.weak_spots.slices import Condition, describe, field_name, slice_labels, slice_mask
from bench_core.analysis.wording import counted, points
from bench_core.config.gates import BASELINE_LIMITS, TASK_FIELDS, Rule, Rules
from bench_core.errors import InputError, suggest

MOST_GROUPS = 200
WORST_FIRST = ["fail", "inconclusive", "pass"]
_RESUME = "The run stopped early: resume it to finish."


@dataclass(frozen=True)
class Check:
    """One limit, held against one model's rows. The last seven fields are those of `Finding`."""

    model_name: str
    scripted: bool
    kind: str
    """The key in the rules file, or `finished` for the check that every gate makes."""
    rule: str
    """The limit and its rows, in words."""
    verdict: Verdict
    evidence: str
    n: int = 0
    value: float | None = None
    low: float | None = None
    high: float | None = None
    provisional: bool = False


@dataclass(frozen=True)
class Gate:
    """The outcome of holding one run against its rules. `dataclasses.asdict` turns it into valid JSON."""

    run_id: str
    baseline: str | None
    model: str | None
    """The model of the run that was singled out, if one was."""
    verdict: Verdict
    sentence: str
    checks: list[Check]
    rules: dict[str, Any]
    reused: int = 0
    """How many answers were taken from earlier runs, and so say nothing new of the system."""

    @property
    def models_worst_first(self) -> list[str]:
        """The models that were checked: first those that fail, then those that are inconclusive."""
        in_order = sorted(self.checks, key=lambda check: WORST_FIRST.index(check.verdict))
        return list(dict.fromkeys(check.model_name for check in in_order if check.model_name))

    @property
    def regression_checks(self) -> list[Check]:
        """The checks on the drop from the baseline, whose evidence says how large a drop could have been missed."""
        return [check for check in self.checks if check.kind in ("max_regression", "max_shown_regression")]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.checks), columns=[field.name for field in fields(Check)])


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Return `fail` if any verdict is a fail, `pass` if there are only passes, and otherwise `inconclusive`."""
    seen = set(verdicts)
    if "fail" in seen:
        return "fail"
    return "pass" if seen == {"pass"} else "inconclusive"


def check_model(
    results: pd.DataFrame,
    rules: Rules,
    baseline: pd.DataFrame | str,
    named: pd.DataFrame | None = None,
    *,
    is_sample: bool = False,
    planned: Collection[str] = (),
) -> list[Check]:
    """Check one model's rows. `baseline` holds one model's rows too, or says why there are none to compare with.

    `named` is the checks frame of both, for the rules that name a check. A sample need not have all the baseline's
    tasks. Where the run stopped before this model had met all of its tasks, `planned` has their content keys.
    """
    name, scripted = str(results["model_name"].iloc[0]), bool(results["scripted"].any())
    checks, is_part = [], bool(planned)
    for check in dict.fromkeys(rule.check for rule in rules.every_rule):
        run_rows = _seen_by(results, named, check, "The run")
        baseline_rows = _seen_by(baseline, named, check, "The baseline")
        if is_sample or isinstance(run_rows, str) or isinstance(baseline_rows, str):
            missing = results[:0]
        else:
            missing = absent_from(run_rows, baseline_rows)
        missing = missing[~missing["content_key"].isin(planned)] if is_part else missing
        on_check = f", on the check {check}" if check else ""
        title = f"Independent tasks ≥ {rules.fewest_tasks:,}{on_check}"
        checks.append(Check(name, scripted, "min_tasks", title, **asdict(_enough_tasks(run_rows, rules.fewest_tasks))))
        for rule in (rule for rule in rules.every_rule if rule.check == check):
            scopes = [([], run_rows)] if isinstance(run_rows, str) else list(_scopes(run_rows, rule))
            each = [conditions for conditions, _ in scopes] if rule.each else []
            for conditions, rows in scopes:
                where = f", where {describe(conditions, as_typed=True)}" if conditions else ""
                for kind, metric, limit in _limits(rule):
                    if isinstance(rows, str):
                        finding = undecided(rows)
                    elif kind in BASELINE_LIMITS:
                        absent = _absent_in_scope(missing, conditions, each)
                        finding = _against_baseline(
                            baseline_rows, originals(rows), conditions, kind, limit, rules.fewest_tasks, absent
                        )
                    else:
                        finding = _measure(rows, rule, kind, metric, limit, is_part)
                    if is_part and not _holds_for_the_rest(finding, rule, kind):
                        finding = replace(finding, verdict="inconclusive", evidence=f"{finding.evidence} {_RESUME}")
                    if finding.provisional and rules.require_settled:
                        finding = replace(finding, verdict="inconclusive")
                    title = _title(rule, kind, metric, limit) + on_check + where
                    checks.append(Check(name, scripted, kind, title, **asdict(finding)))
    return checks


def _enough_tasks(rows: pd.DataFrame | str, fewest: int) -> Finding:
    """Hold the number of independent scored tasks against the least that the rules accept."""
    tasks = 0 if isinstance(rows, str) else int(originals(rows[is_scored(rows)])["cluster"].nunique())
    evidence = f"{counted(tasks, 'independent task')} {'was' if tasks == 1 else 'were'} scored."
    if tasks >= fewest:
        return Finding("pass", evidence, tasks, tasks)
    return Finding("inconclusive", f"{evidence} Add tasks, or lower min_tasks.", tasks, tasks)


def _holds_for_the_rest(finding: Finding, rule: Rule, kind: str) -> bool:
    """Tell whether a finding on part of a run stands: the other tasks cannot turn it, or its interval allows for them.

    A count or a total can only grow, a mean cost may move either way, and `each` may have values still to come.
    A drop that has not been shown yet may be shown by the rest.
    """
    if finding.verdict == "pass":
        return finding.low is not None and rule.each is None and kind != "max_shown_regression"
    return finding.verdict == "inconclusive" or kind != "max_cost_per_task"


def _seen_by(rows: pd.DataFrame | str, named: pd.DataFrame | None, check: str | None, whose: str) -> pd.DataFrame | str:
    """Return the rows with the verdicts of the named check, or a sentence that says why there are none."""
    if isinstance(rows, str):
        return rows
    if check is None or named is None:
        return rows
    if check not in (known := check_names(rows, named)):
        return f"{whose} has no check '{check}'. {suggest(check, known)}"
    return for_check(rows, named, check)


def _limits(rule: Rule) -> Iterator[tuple[str, str, float]]:
    """Yield the kind, the metric (empty for most kinds) and the value of each limit in the rule."""
    for kind, stated in rule.limits.items():
        for metric, limit in stated.items() if isinstance(stated, dict) else [("", stated)]:
            yield kind, metric, limit


def _title(rule: Rule, kind: str, metric: str, limit: float) -> str:
    over_the_limit = f" of over {points(limit)} points" if limit else ""
    return {
        "min_pass_rate": f"Pass rate ≥ {100 * limit:g}%",
        "min_metrics": f"Mean {metric} ≥ {limit:g}",
        "max_regression": f"Drop from the baseline ≤ {points(limit)} points",
        "max_shown_regression": f"No drop{over_the_limit} from the baseline is shown",
        "max_slice_regression": f"No slice shown to drop by over {points(limit)} points",
        "max_failures": f"Failures ≤ {limit:,}",
        "max_hallucinations": f"Hallucination flags ≤ {limit:,}",
        "max_unscored_share": f"Unscored share ≤ {100 * limit:g}%",
        "max_latency_ms": f"{rule.latency_percentile:g}% of calls within {limit:,g} ms",
        "max_cost": f"Cost ≤ ${limit:,g}",
        "max_cost_per_task": f"Cost per task ≤ ${limit:,g}",
    }[kind]


def _measure(with_variants: pd.DataFrame, rule: Rule, kind: str, metric: str, limit: float, is_part: bool) -> Finding:
    """Hold the rows against one limit that needs no baseline. Robustness variants count towards the cost alone."""
    rows = originals(with_variants)
    match kind:
        case "min_pass_rate":
            return limits.pass_rate(rows, limit)
        case "min_metrics":
            return limits.metric_mean(rows, metric, limit)
        case "max_failures":
            return limits.failures(rows, int(limit))
        case "max_hallucinations":
            return limits.hallucinations(rows, int(limit))
        case "max_unscored_share":
            return limits.unscored_share(rows, limit, is_part)
        case "max_latency_ms":
            return limits.latency(rows, limit, rule.latency_percentile)
        case _:
            return limits.cost(with_variants, limit, per_task=kind == "max_cost_per_task")


def _against_baseline(
    baseline: pd.DataFrame | str,
    rows: pd.DataFrame,
    scope: list[Condition],
    kind: str,
    margin: float,
    fewest: int,
    absent: pd.DataFrame,
) -> Finding:
    """Hold the rows against one limit on their drop from the baseline."""
    if isinstance(baseline, str):
        return undecided(baseline)
    if scope:
        baseline = baseline[baseline["content_key"].isin(rows["content_key"].unique())]
    if reason := incomparable(baseline, rows):
        return undecided(reason)
    if kind == "max_regression":
        return regression(baseline, rows, margin, fewest, absent)
    if kind == "max_shown_regression":
        return shown_regression(baseline, rows, margin, fewest, absent)
    return slice_regression(baseline, rows, margin, fewest, absent)


def _absent_in_scope(absent: pd.DataFrame, scope: list[Condition], each: list[list[Condition]]) -> pd.DataFrame:
    """Return the baseline's rows that the run lacks and that fall in this scope, by the baseline's labels.

    `each` lists every scope of a rule that has `each`. A value that the run lacks altogether counts against them all.
    """
    if absent.empty or any(field not in absent for field, _ in scope):
        return absent
    mask = slice_mask(absent, scope, any_spelling=True)
    if each:
        in_any_scope = np.any([slice_mask(absent, other, any_spelling=True) for other in each], axis=0)
        mask |= slice_mask(absent, scope[:-1], any_spelling=True) & ~in_any_scope
    return absent[mask]


def _scopes(results: pd.DataFrame, rule: Rule) -> Iterator[tuple[list[Condition], pd.DataFrame | str]]:
    """Yield the conditions of each set of rows that the rule is about, with those rows or why there are none."""
    columns = {name.removeprefix(META): name for name in results if name.startswith(META)}
    columns |= {name: name for name in TASK_FIELDS}
    stated = list(rule.slice.items())
    if rule.capability:
        stated.insert(0, ("capability", rule.capability))
    named_fields = [*rule.slice, rule.each] if rule.each else list(rule.slice)
    for name in named_fields:
        if name not in columns:
            yield stated, f"No task has the field '{name}'. {suggest(name, columns)}"
            return
    conditions = [(columns[name], label) for name, label in stated]
    rows = results[slice_mask(results, conditions, any_spelling=True)] if conditions else results
    if originals(rows).empty:
        yield conditions, _no_match(results, conditions)
    elif rule.each is None:
        yield conditions, rows
    else:
        labels = slice_labels(originals(rows), columns[rule.each]).remove_unused_categories().categories
        if len(labels) > MOST_GROUPS:
            raise InputError(f"each: '{rule.each}' has over {MOST_GROUPS} values. Choose a field that groups tasks.")
        for label in labels:
            condition = (columns[rule.each], label)
            yield [*conditions, condition], rows[slice_mask(rows, [condition])]


def _no_match(results: pd.DataFrame, conditions: list[Condition]) -> str:
    for field, label in conditions:
        if not slice_mask(results, [(field, label)], any_spelling=True).any():
            known = slice_labels(results, field).remove_unused_categories().categories
            return f"No result matches: no {field_name(field)} is '{label}'. {suggest(label, known)}"
    return "No result matches."
