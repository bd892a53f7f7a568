"""Is the second system really better than the first? Judged on the tasks that both scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import Mask, is_original, optional, plain
from bench_core.analysis.pairing import Pairs, overall_change, pair
from bench_core.analysis.power import tasks_needed
from bench_core.analysis.wording import counted, p_text, points
from bench_core.schema import shown_name


@dataclass(frozen=True)
class Comparison:
    """Second against first. `dataclasses.asdict` gives valid JSON: figures are None when no task is shared."""

    n: int
    """Tasks that both sides scored. Repeats are averaged."""
    difference: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    verdict: str
    """`better`, `worse` or `inconclusive`. The interval excludes zero exactly when it is not `inconclusive`."""
    sentence: str
    first: str
    second: str
    first_rate: float | None
    second_rate: float | None
    gained: int
    """Tasks on which the second did better."""
    lost: int
    clusters: int
    method: str
    more_tasks: int | None
    """Further tasks that would probably settle an inconclusive comparison, if the difference seen is real."""
    warnings: list[str]


def compare(first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str] | None = None) -> Comparison:
    """Each frame holds one system's results. `names` default to the models', with their runs if those are equal."""
    names = names or _names(first, second)
    pairs = pair(first, second)
    before, after = pairs.verdicts()
    test = overall_change(before, after, pairs.cluster).iloc[0]
    scored = ~np.isnan(before)
    independent = test["clusters"] == test["n"] and np.isin((after - before)[scored], (-1, 0, 1)).all()
    return Comparison(
        n=int(test["n"]),
        difference=optional(test["difference"]),
        ci_low=optional(test["ci_low"]),
        ci_high=optional(test["ci_high"]),
        p_value=optional(test["p_value"]),
        verdict=str(test["verdict"]),
        sentence=_sentence(test, *names),
        first=names[0],
        second=names[1],
        first_rate=optional(test["first_rate"]),
        second_rate=optional(test["second_rate"]),
        gained=int((after > before).sum()),
        lost=int((after < before).sum()),
        clusters=int(test["clusters"]),
        method="exact McNemar test" if independent else "cluster-aware McNemar test",
        more_tasks=_more_tasks(test),
        warnings=_warnings(pairs, scored, names),
    )


def flipped_tasks(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The tasks whose verdict differs, losses first.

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


def _sentence(test: Any, first: str, second: str) -> str:
    if not test["n"]:
        return f"No verdict: {first} and {second} have no scored task in common."
    evidence = (
        f"on {counted(test['n'], 'shared task')} (95% interval {points(test['ci_low'], '+')} to "
        f"{points(test['ci_high'], '+')}, {p_text(test['p_value'])})"
    )
    gap = f"{points(abs(test['difference']))} points"
    if test["verdict"] != "inconclusive":
        return f"{second} is {test['verdict']} than {first} by {gap} {evidence}."
    standing = "level with" if not test["difference"] else f"{gap} {'above' if test['difference'] > 0 else 'below'}"
    return f"No clear winner: {second} is {standing} {first} {evidence}."


def _more_tasks(test: Any) -> int | None:
    if test["verdict"] != "inconclusive" or not test["n"] or not test["difference"]:
        return None
    return max(tasks_needed(test["difference"], test["disagreement"], test["unit"]) - int(test["n"]), 1)


def _warnings(pairs: Pairs, scored: Mask, names: tuple[str, str]) -> list[str]:
    warnings = []

    def differing(column: str) -> int:
        first = pairs.first[column].iloc[pairs.first_row[scored]].to_numpy()
        second = pairs.second[column].iloc[pairs.second_row[scored]].to_numpy()
        return int(((first != second) & pd.notna(first)).sum())

    for column, what in (("scorer_version", "scorer versions"), ("threshold", "pass thresholds")):
        if count := differing(column):
            warnings.append(
                f"The {what} differ on {counted(count, 'shared task')}, so the difference may come from the grading. "
                "Rescore both runs alike."
            )
    if unscored := int((~scored).sum()):
        warnings.append(f"Left out: {counted(unscored, 'task')} that one side or both could not score.")
    for name, side in zip(names, (pairs.first, pairs.second), strict=True):
        if alone := side["task_key"][is_original(side)].nunique() - len(scored):
            warnings.append(f"Left out: {counted(alone, 'task')} that only {name} was given.")
        if (models := side["model_name"].nunique()) > 1:
            warnings.append(f"The results of {name} are an average over {models} models.")
    return warnings
