"""Is the second system really better than the first? Judged on the tasks that both scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import is_original, is_sequential, optional, outcomes, plain, stopping_notes
from bench_core.analysis.columns import ERROR_COLUMNS
from bench_core.analysis.compare.pairing import PAIRED, Pairs, pair
from bench_core.analysis.compare.sentences import (
    Side,
    cost_and_speed,
    gap_headline,
    interval_text,
    level_headline,
    standing,
)
from bench_core.analysis.expenses import EXPENSE_INPUTS, expenses_of
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import counted_both_ways
from bench_core.analysis.trust.audited import Audited, audited_difference
from bench_core.analysis.trust.provisional import INPUTS, caveat, verdict_of
from bench_core.analysis.unlike_grading import THRESHOLDS, UnlikeGrading, unlike_versions
from bench_core.analysis.wording import copies_note, counted, points, reuse_note
from bench_core.schema import shown_name
from bench_core.stats.grouped import Mask
from bench_core.stats.power import tasks_needed

COMPARED = [
    *INPUTS,
    *ERROR_COLUMNS,
    "judge_passed",
    "capability",
    "scorer_version",
    "method",
    "by_rule",
    "silent",
    "run_id",
    "model_name",
    "task_key",
    "repeat",
    "cluster",
    "variant",
    "threshold",
    "score",
    "scripted",
    "reused",
    "is_copy",
    "doubtful_task",
    "output_mark",
    "stopping",
    *EXPENSE_INPUTS,
]
"""The columns that `compare` reads of two systems in one frame. For two frames it reads `PAIRED` too."""


@dataclass(frozen=True)
class Comparison:
    """How the second system did against the first.

    `dataclasses.asdict` turns it into valid JSON: the figures are None when no task is shared.
    """

    n: int
    """How many tasks both sides scored. Repeats are averaged."""
    difference: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    verdict: str
    """`better`, `worse` or `inconclusive`. For results that were graded alike, the interval excludes zero exactly when
    it is not `inconclusive`."""
    sentence: str
    """The headline, the evidence, the expenses and the caveat, as one paragraph."""
    first: str
    second: str
    first_rate: float | None
    second_rate: float | None
    gained: int
    """On how many tasks the second did better."""
    lost: int
    clusters: int
    method: str
    more_tasks: int | None
    """How many more tasks would probably settle an inconclusive comparison, if the difference seen is real."""
    warnings: list[str]
    headline: str
    """The verdict in one sentence, with what it costs."""
    evidence: list[str]
    """The sentences that say how sure the headline is."""
    expenses: list[str]
    """The sentences that give both sides' cost and latency."""
    worst_loss: float | None
    """How far the second may be below the first, with every unscored result counted against it. It is at least 0."""
    first_cost: float | None
    """US dollars for one answer to a shared task. None is unknown, and not free."""
    second_cost: float | None
    first_latency_ms: float | None
    """The median time for one answer to a shared task."""
    second_latency_ms: float | None
    provisional: bool = False
    """The grader's own error, or unscored rows, could undo the verdict."""
    caveat: str | None = None
    """Why it is provisional, and how to settle it. The sentence ends with this."""
    audited: Audited | None = None
    """The difference by blind labels. Where it is decided and the grader differs, it gives the verdict and figures."""


@reads(*COMPARED, *PAIRED, stored=True)
def compare(first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str] | None = None) -> Comparison:
    """Compare two systems by a paired test. Each frame holds one system's results.

    `names` default to the models' names, with their runs added if the names are equal.
    """
    names = names or _names(first, second)
    pairs = pair(first, second)
    before, after = pairs.verdicts()
    observed = pairs.change(before, after).iloc[0]
    audit = audited_difference(pairs)
    one, two = _sides(pairs, observed, names)
    test, headline, evidence = _decided(pairs, observed, audit, one, two)
    doubt = caveat(pairs, observed, test["verdict"], audit) if observed["n"] and not graded_unlike(pairs) else None
    scored = ~np.isnan(before)
    if is_sequential(first, second):
        method = "sequential sign test"
    elif test["clusters"] == test["n"] and np.isin((after - before)[scored], (-1, 0, 1)).all():
        method = "exact McNemar test"
    else:
        method = "cluster-aware McNemar test"
    is_as_observed = test["verdict"] == observed["verdict"] and not graded_unlike(pairs)
    more_tasks = _more_tasks(test) if is_as_observed else None
    # Where one of two level systems is cheaper or faster, there is a decision to make without more tasks.
    if more_tasks and not (one.saves_on(two) or two.saves_on(one)):
        evidence.append(f"If the gap is real, about {counted(more_tasks, 'more task')} would show it.")
    worst_loss = np.maximum(two.worst_loss, -test["ci_low"])
    expenses = cost_and_speed(one, two) if observed["n"] else []
    return Comparison(
        n=int(test["n"]),
        difference=optional(test["difference"]),
        ci_low=optional(test["ci_low"]),
        ci_high=optional(test["ci_high"]),
        p_value=optional(test["p_value"]),
        verdict=str(test["verdict"]),
        sentence=" ".join(filter(None, [headline, *evidence, *expenses, doubt])),
        first=names[0],
        second=names[1],
        first_rate=optional(test["first_rate"]),
        second_rate=optional(test["second_rate"]),
        gained=int((after > before).sum()),
        lost=int((after < before).sum()),
        clusters=int(test["clusters"]),
        method=method,
        more_tasks=more_tasks,
        warnings=_warnings(pairs, scored, names),
        headline=headline,
        evidence=evidence,
        expenses=expenses,
        worst_loss=None if graded_unlike(pairs) else optional(worst_loss),
        first_cost=one.expenses.cost,
        second_cost=two.expenses.cost,
        first_latency_ms=one.expenses.latency_ms,
        second_latency_ms=two.expenses.latency_ms,
        provisional=doubt is not None,
        caveat=doubt,
        audited=audit,
    )


def graded_unlike(pairs: Pairs) -> UnlikeGrading | None:
    """Return what differs in the grading of the shared tasks, or None if they were graded alike."""
    for column in ("scorer_version", "threshold"):
        first, second = pairs.first[column].array[pairs.first_row], pairs.second[column].array[pairs.second_row]
        if isinstance(first, pd.Categorical):  # Comparing codes is far quicker than comparing text.
            labels = first.categories.union(second.categories)
            first, second = first.set_categories(labels), second.set_categories(labels)
        if (differs := np.asarray(first != second)).any():
            place = int(differs.argmax())
            return THRESHOLDS if column == "threshold" else unlike_versions(first[place], second[place])
    return None


def _sides(pairs: Pairs, observed: pd.Series, names: tuple[str, str]) -> tuple[Side, Side]:
    """Return each side's expenses on the shared tasks, and how far it may be below the other."""
    first_is_shared, second_is_shared = pairs.first_task < len(pairs.cluster), pairs.second_task < len(pairs.cluster)
    first, second = outcomes(pairs.first), outcomes(pairs.second)
    low, high = observed["ci_low"], observed["ci_high"]
    unscored = int(np.isnan(first[first_is_shared]).sum() + np.isnan(second[second_is_shared]).sum())
    if unscored and observed["n"]:  # Failing to answer the hard tasks must not make a system look safe.
        at_worst, at_best = pairs.extremes
        low, high = min(low, at_worst["ci_low"]), max(high, at_best["ci_high"])
    return (
        Side(names[0], expenses_of(pairs.first, first_is_shared), float(np.maximum(high, 0)), unscored),
        Side(names[1], expenses_of(pairs.second, second_is_shared), float(np.maximum(-low, 0)), unscored),
    )


def _decided(
    pairs: Pairs, observed: pd.Series, audit: Audited | None, one: Side, two: Side
) -> tuple[pd.Series, str, list[str]]:
    """Return the test that stands, its headline, and the sentences that say how sure that is.

    A decided audit overrules the observed test, and a winner must also win with truncated outputs as failures.
    """
    first, second = one.name, two.name
    if not observed["n"]:
        return observed, f"No verdict: {first} and {second} have no scored task in common.", []
    if unlike := graded_unlike(pairs):
        headline = f"No verdict: {first} and {second} were graded with different {unlike.setting}."
        return _changed(observed, verdict="inconclusive"), headline, [unlike.fix]
    test = observed
    if observed["verdict"] == "inconclusive":
        headline, evidence = level_headline(observed, one, two)
    else:
        headline, evidence = gap_headline(observed, one, two)
    if audit and audit.verdict != "inconclusive":
        by_people = _changed(observed, **vars(audit) | {"n": observed["n"], "p_value": np.nan})
        labelled = f"blind audit of {counted(audit.n, 'task')}"
        if audit.verdict == observed["verdict"]:
            evidence.append(f"A {labelled} bears that out, and puts the gap at {points(audit.difference, '+')}.")
        else:
            test = by_people
            headline, evidence = gap_headline(by_people, one, two)
            evidence.append(f"That is by a {labelled}. The grader alone gave {points(observed['difference'], '+')}.")
    first_countings, second_countings = counted_both_ways(pairs.first), counted_both_ways(pairs.second)
    has_truncated = len(first_countings) > 1 or len(second_countings) > 1
    if test["verdict"] != "inconclusive" and has_truncated:
        strict = pairs.change(*pairs.per_task(first_countings[-1], second_countings[-1])).iloc[0]
        audit_shift = test["difference"] - observed["difference"]
        if verdict_of(strict["ci_low"] + audit_shift, strict["ci_high"] + audit_shift) != test["verdict"]:
            test = _covering_both(observed, strict)
            headline = (
                f"No clear winner: {second} is {standing(observed['difference'])} {first} on the "
                f"{counted(observed['n'], 'task')} that both scored, but {standing(strict['difference'])} it "
                "with truncated outputs as failures."
            )
            evidence = [f"Whether truncated outputs are left out or fail, the gap has a {interval_text(test)}."]
    return test, headline, evidence


def _changed(test: pd.Series, **figures: Any) -> pd.Series:
    return pd.Series(test.to_dict() | figures)


def _covering_both(observed: pd.Series, strict: pd.Series) -> pd.Series:
    """Return an inconclusive test whose interval and p-value allow for both ways of counting truncated outputs."""
    low, high = min(observed["ci_low"], strict["ci_low"]), max(observed["ci_high"], strict["ci_high"])
    same_direction = observed["difference"] * strict["difference"] > 0
    p_value = max(observed["p_value"], strict["p_value"]) if same_direction else 1.0
    return _changed(observed, ci_low=low, ci_high=high, p_value=p_value, verdict="inconclusive")


@reads(*PAIRED, "task_hash", "capability", "category", "answer")
def flipped_tasks(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return the tasks whose verdict differs between the two systems, losses first.

    Columns: `task_id`, `task_hash`, `capability`, `category`, `change` (`gained` or `lost`), `first_rate` and
    `second_rate` (the share of repeats passed), and `first_answer` and `second_answer` (of the first repeat). The task
    is as the second has it; `first_hash` is its `task_hash` in the first, where its id and labels may differ.
    """
    pairs = pair(first, second)
    before, after = pairs.verdicts()
    flipped = np.flatnonzero(np.abs(after - before) > 0)
    flipped = flipped[np.argsort((after - before)[flipped], kind="stable")]
    table = second[["task_id", "task_hash", "capability", "category"]].iloc[pairs.second_row[flipped]]
    return plain(
        table.assign(
            change=np.where(after[flipped] > before[flipped], "gained", "lost"),
            first_rate=before[flipped],
            second_rate=after[flipped],
            first_answer=first["answer"].array[pairs.first_row[flipped]],
            second_answer=second["answer"].array[pairs.second_row[flipped]],
            first_hash=first["task_hash"].array[pairs.first_row[flipped]],
        )
    )


def _names(first: pd.DataFrame, second: pd.DataFrame) -> tuple[str, str]:
    def joined(side: pd.DataFrame, column: str) -> str:
        return " + ".join(side[column].unique())

    one, two = joined(first, "model_name") or "the first", joined(second, "model_name") or "the second"
    if one == two:
        one, two = f"{one} ({joined(first, 'run_id')})", f"{two} ({joined(second, 'run_id')})"
    return shown_name(one, bool(first["scripted"].any())), shown_name(two, bool(second["scripted"].any()))


def _more_tasks(test: Any) -> int | None:
    if test["verdict"] != "inconclusive" or not test["n"] or not test["difference"]:
        return None
    bias = test["bias_over"] if test["difference"] > 0 else test["bias_under"]
    if bias >= abs(test["difference"]):  # No number of tasks would lift the gap out of the grader's error.
        return None
    beyond_bias = np.sqrt(test["difference"] ** 2 - bias**2)
    return max(tasks_needed(beyond_bias, test["disagreement"], test["unit"]) - int(test["n"]), 1)


def _warnings(pairs: Pairs, scored: Mask, names: tuple[str, str]) -> list[str]:
    warnings = stopping_notes(pairs.first, pairs.second)
    if unlike := graded_unlike(pairs):
        warnings.append(f"The {unlike.setting} differ, so the difference may come from the grading.")
    if copies := int(pairs.first["is_copy"].to_numpy()[pairs.first_row].sum()):
        warnings.append(copies_note(copies))
    if unscored := int((~scored).sum()):
        warnings.append(f"Left out: {counted(unscored, 'task')} that one side or both could not score.")
    for name, side in zip(names, (pairs.first, pairs.second), strict=True):
        if alone := side["task_key"][is_original(side)].nunique() - len(scored):
            warnings.append(f"Left out: {counted(alone, 'task')} that only {name} was given.")
        if reused := int(side["reused"].sum()):
            warnings.append(f"{name}: {reuse_note(reused, len(side))}")
        if (models := side["model_name"].nunique()) > 1:
            warnings.append(f"The results of {name} are an average over {models} models.")
    return warnings
