"""The Leaderboard's findings as sentences. Each function is given a finished table, with a row for each system."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from bench_core.analysis.expenses import duration, per_thousand
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.wording import counted, listed, points
from bench_core.schema import CAPABILITY_LABELS, shown_name

Row = Mapping[Any, Any]


def _name(row: Row) -> str:
    return shown_name(row["model_name"], row.get("scripted", False))


def ranking_headline(ranked: Sequence[Row]) -> str:
    """Say which of the ranked systems is best. A pass rate that is mostly guessed is left to `likely_range`."""
    best = ranked[0]
    name, is_guessed = _name(best), is_mostly_guessed(best)
    if len(ranked) == 1:
        if is_guessed:
            return f"The pass rate of {name} is known only roughly."
        return f"{name} passes {best['pass_rate']:.1%} of {counted(best['n'], 'scored result')}."
    if tied := [row for row in ranked if row["model_name"] in best["tied_with"]]:
        # A rate beside only one of the names would be read as the gap.
        shown = _name if any(map(is_mostly_guessed, [best, *tied])) else _with_its_rate
        rivals = listed([shown(row) for row in tied], 2)
        return f"No clear winner on pass rate: these results cannot tell {shown(best)} apart from {rivals}."
    rate = "" if is_guessed else f" at {best['pass_rate']:.1%},"
    return f"{name} is best,{rate} and is clearly ahead of {_with_its_rate(ranked[1])}."


def _with_its_rate(row: Row) -> str:
    return _name(row) if is_mostly_guessed(row) else f"{_name(row)} ({row['pass_rate']:.1%})"


def likely_range(row: Row) -> str:
    """Say where a system's true pass rate lies."""
    if is_mostly_guessed(row):
        return (
            f"The automatic grader passed {row['pass_rate']:.0%} of the answers of {_name(row)}, but "
            f"{row['unsure_share']:.0%} of its verdicts on them were guesses. The true pass rate could be "
            f"anywhere from {row['ci_low']:.0%} to {row['ci_high']:.0%}."
        )
    return f"The true pass rate of {_name(row)} is likely to lie between {row['ci_low']:.1%} and {row['ci_high']:.1%}."


def rating_finding(overall: pd.DataFrame, by_capability: pd.DataFrame) -> str:
    """Give the first system's rating, and its best and worst capability among those that are rated."""
    if overall.empty:
        return "No model can be rated on these results."
    first = overall.to_dict("records")[0]
    if first["rating"] == "Not rated":
        return f"{_name(first)} has no overall rating, as too many of its results are guessed or unscored."
    said = f"{_name(first)} is rated {first['rating']} overall."
    own = by_capability[(by_capability["model_name"] == first["model_name"]) & (by_capability["rating"] != "Not rated")]
    if own["pass_rate"].nunique() > 1:
        worst, *_, best = (
            f"{CAPABILITY_LABELS.get(row['capability'], row['capability'])} ({row['pass_rate']:.1%})"
            for row in own.sort_values("pass_rate").to_dict("records")
        )
        said += f" Of its rated capabilities, it scores highest on {best} and lowest on {worst}."
    return said


def expense_findings(systems: pd.DataFrame) -> list[str]:
    """Name the cheapest and the fastest system of a `frontier` table, beside the one with the highest pass rate."""
    ranked = systems[systems["unranked"].isna()]
    said = []
    for column, merit, comparative, noun, figure in (
        ("cost_per_task", "cheapest", "cheaper", "price", lambda cost: f"{per_thousand(cost)} for 1,000 answers"),
        ("median_latency_ms", "fastest", "faster", "time", lambda latency: f"{duration(latency)} for a typical answer"),
    ):
        known = ranked.dropna(subset=column).to_dict("records")
        if not known:
            continue
        top, least = known[0], min(known, key=lambda row: row[column])
        among = "" if len(known) == len(ranked) else f" of the models whose {noun} is known"
        if len(known) == 1:
            said.append(f"{_name(top)} needs {figure(top[column])}.")
        elif least is top:
            said.append(
                f"{_name(top)} has the highest pass rate{among}, and none is {comparative}. "
                f"It needs {figure(top[column])}."
            )
        else:
            said.append(
                f"{_name(least)} is the {merit}{among}, at {figure(least[column])}, and it passes "
                f"{least['pass_rate']:.1%} against {top['pass_rate']:.1%} for {_name(top)}."
            )
    return said


def repeats_finding(curve: pd.DataFrame) -> str:
    """Say which system of a `pass_at_k` table most often passes every try. Some system must have a second try."""
    tries = curve[curve["k"] > 1].groupby("model_name", observed=True)["k"].max().min()
    first, *others = curve[curve["k"] == tries].sort_values("pass_hat_k", ascending=False).to_dict("records")
    share = f"{first['pass_hat_k']:.0%} of the tasks"
    said = f"When a task is asked {tries} times, {_name(first)} passes every time on {share}"
    if not others:
        return f"{said}."
    second = others[0]
    said += f", and {_name(second)} on {second['pass_hat_k']:.0%}."
    if first["hat_low"] <= second["hat_high"]:
        return f"{said} Their intervals overlap, so do not choose on this alone."
    said += f" So {_name(first)} is the more dependable"
    said += "." if first["pass_hat_k"] == 1 else ", but it will not do if every answer has to be right."
    with_retries = max(others, key=lambda row: row["pass_at_k"])
    if with_retries["at_low"] > first["at_high"]:
        said += (
            f" {_name(with_retries)} passes more tasks at least once, "
            "so prefer it if you can spot a failure and try again."
        )
    return said


def variants_finding(changes: pd.DataFrame) -> str:
    """Name the largest drop that a `robustness` table shows to be real."""
    drops = changes[changes["verdict"] == "worse"].sort_values("difference").to_dict("records")
    if not drops:
        return "No model is shown to do worse when the tasks are asked differently."
    worst = drops[0]
    return (
        f"The largest clear drop is that of {_name(worst)}, which loses {points(-worst['difference'])} points "
        f"on the variant “{worst['variant']}”."
    )
