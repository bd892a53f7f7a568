"""Is the second system really better than the first? Judged on the tasks that both scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import is_original, is_sequential, optional, plain, stopping_notes
from bench_core.analysis.columns import ERROR_COLUMNS
from bench_core.analysis.compare.pairing import PAIRED, Pairs, pair
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import counted_both_ways
from bench_core.analysis.trust.audited import Audited, audited_difference
from bench_core.analysis.trust.provisional import INPUTS, caveat, verdict_of
from bench_core.analysis.wording import RESCORE_ALIKE, copies_note, counted, p_text, points, reuse_note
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
    test, sentence = _decided(pairs, observed, audit, names)
    doubt = caveat(pairs, observed, test["verdict"], audit) if observed["n"] and not graded_unlike(pairs) else None
    scored = ~np.isnan(before)
    if is_sequential(first, second):
        method = "sequential sign test"
    elif test["clusters"] == test["n"] and np.isin((after - before)[scored], (-1, 0, 1)).all():
        method = "exact McNemar test"
    else:
        method = "cluster-aware McNemar test"
    return Comparison(
        n=int(test["n"]),
        difference=optional(test["difference"]),
        ci_low=optional(test["ci_low"]),
        ci_high=optional(test["ci_high"]),
        p_value=optional(test["p_value"]),
        verdict=str(test["verdict"]),
        sentence=" ".join(filter(None, [sentence, doubt])),
        first=names[0],
        second=names[1],
        first_rate=optional(test["first_rate"]),
        second_rate=optional(test["second_rate"]),
        gained=int((after > before).sum()),
        lost=int((after < before).sum()),
        clusters=int(test["clusters"]),
        method=method,
        more_tasks=_more_tasks(test) if test["verdict"] == observed["verdict"] and not graded_unlike(pairs) else None,
        warnings=_warnings(pairs, scored, names),
        provisional=doubt is not None,
        caveat=doubt,
        audited=audit,
    )


def graded_unlike(pairs: Pairs) -> str | None:
    """Name what differs in the grading of the shared tasks, or return None if they were graded alike."""
    for column, setting in (("scorer_version", "scorer versions"), ("threshold", "pass thresholds")):
        first, second = pairs.first[column].array[pairs.first_row], pairs.second[column].array[pairs.second_row]
        if isinstance(first, pd.Categorical):  # Comparing codes is far quicker than comparing text.
            labels = first.categories.union(second.categories)
            first, second = first.set_categories(labels), second.set_categories(labels)
        if (first != second).any():
            return setting
    return None


def _decided(pairs: Pairs, observed: pd.Series, audit: Audited | None, names: tuple[str, str]) -> tuple[pd.Series, str]:
    """Return the test that stands, and its sentence.

    A decided audit overrules the observed test, and a winner must also win with truncated outputs as failures.
    """
    first, second = names
    if not observed["n"]:
        return observed, f"No verdict: {first} and {second} have no scored task in common."
    if setting := graded_unlike(pairs):
        sentence = f"No verdict: {first} and {second} were graded with different {setting}. {RESCORE_ALIKE}"
        return _changed(observed, verdict="inconclusive"), sentence
    test, sentence = observed, _sentence(observed, *names)
    if audit and audit.verdict != "inconclusive":
        by_people = _changed(observed, **vars(audit) | {"n": observed["n"], "p_value": np.nan})
        gap = f"{points(audit.difference, '+')} points ({_interval(by_people)}, {counted(audit.n, 'task')} labelled)"
        if audit.verdict == observed["verdict"]:
            sentence += f" A blind audit bears that out: {gap}."
        else:
            graded = f"The grader alone gave {points(observed['difference'], '+')}."
            test, sentence = by_people, f"By a blind audit, {second} is {audit.verdict} than {first}: {gap}. {graded}"
    first_countings, second_countings = counted_both_ways(pairs.first), counted_both_ways(pairs.second)
    has_truncated = len(first_countings) > 1 or len(second_countings) > 1
    if test["verdict"] != "inconclusive" and has_truncated:
        strict = pairs.change(*pairs.per_task(first_countings[-1], second_countings[-1])).iloc[0]
        audit_shift = test["difference"] - observed["difference"]
        if verdict_of(strict["ci_low"] + audit_shift, strict["ci_high"] + audit_shift) != test["verdict"]:
            return _covering_both(observed, strict), (
                f"No clear winner: {second} is {_standing(observed)} {first} on the {counted(observed['n'], 'task')} "
                f"that both scored, but {_standing(strict)} it with truncated outputs as failures "
                f"({_interval(strict)})."
            )
    return test, sentence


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


def _sentence(test: pd.Series, first: str, second: str) -> str:
    evidence = f"on {counted(test['n'], 'shared task')} ({_interval(test)}, {p_text(test['p_value'])})"
    if test["verdict"] != "inconclusive":
        return f"{second} is {test['verdict']} than {first} by {points(abs(test['difference']))} points {evidence}."
    return f"No clear winner: {second} is {_standing(test)} {first} {evidence}."


def _interval(test: pd.Series) -> str:
    return f"95% interval {points(test['ci_low'], '+')} to {points(test['ci_high'], '+')}"


def _standing(test: pd.Series) -> str:
    gap = test["difference"]
    if not gap:
        return "level with"
    return f"{points(abs(gap))} points {'above' if gap > 0 else 'below'}"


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
    if setting := graded_unlike(pairs):
        warnings.append(f"The {setting} differ, so the difference may come from the grading.")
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
