"""The first page's tables and sentences, for the HTML and the Markdown report alike."""

from bench_core.analysis.expenses import duration, per_thousand
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.wording import counted
from bench_core.reports.markup import Table
from bench_core.reports.scorecard import Scorecard
from bench_core.reports.tables import Row, interval, model_label, percent

_MOST_SYSTEMS = 5
_MOST_UNMET_CHECKS = 2
_FAULTS = {"truncated": "cut off for length", "provider_error": "not received", "judge_error": "not graded"}


def systems(card: Scorecard) -> list[Row]:
    """Return the leading systems and the verdict's subject, with their `cost` and `latency` as text."""
    expenses, subject = {row["model_name"]: row for row in card["cost_and_latency"]}, card["verdict"]["subject"]
    return [
        row
        | {
            "cost": per_thousand(expenses[row["model_name"]]["cost_per_task"]),
            "latency": duration(expenses[row["model_name"]]["median_latency_ms"]),
        }
        for place, row in enumerate(card["overall"])
        if place < _MOST_SYSTEMS or row["model_name"] == subject
    ]


def systems_table(card: Scorecard) -> Table:
    return Table(
        ["Model", "Pass rate", "95% interval", "Cost of 1,000 answers", "Typical time to answer"],
        [
            [
                model_label(card, row["model_name"]),
                percent(row["pass_rate"]),
                interval(row),
                row["cost"],
                row["latency"],
            ]
            for row in systems(card)
        ],
    )


def systems_note(card: Scorecard) -> str:
    left_out = len(card["overall"]) - len(systems(card))
    return f"The details have {counted(left_out, 'more model')}." if left_out else ""


def unscored_note(row: Row) -> str:
    """Say how many of a system's results are unscored, and why. The text is empty if none is."""
    if row["n"] == row["total"]:
        return ""
    causes = ", ".join(f"{row[fault]:,} {words}" for fault, words in _FAULTS.items() if row[fault])
    unscored = f"{row['total'] - row['n']:,} of {row['total']:,} unscored"
    return f"{unscored}: {causes}" if causes else unscored


def limits_of_the_advice(card: Scorecard) -> str:
    """Say what a reader could wrongly take the recommendation to mean."""
    said = []
    if any(row["scripted"] for row in systems(card)):
        said.append("A system that is marked [scripted] is simulated, so its figures say nothing about a real model.")
    if not card["gate"]:
        said.append(_without_a_gate(card))
    return " ".join(said)


def _without_a_gate(card: Scorecard) -> str:
    ranked = [row for row in card["overall"] if row["rank"]]
    own = next((row for row in ranked if row["model_name"] == card["verdict"]["subject"]), None)
    if own is None or len(ranked) == 1:
        return "No release rules were checked, so this does not say whether a model is good enough to release."
    rate = interval(own) if is_mostly_guessed(own) else percent(own["pass_rate"])
    return (
        "Being the best of those tested does not mean that a model meets your release rules. "
        f"{model_label(card, own['model_name'])} passes {rate}, and this report checked no rules. "
        "Before you release it, check them on the Release page, or with the command “capbench gate”."
    )


def unmet_checks(card: Scorecard) -> list[str]:
    """Return the evidence of the first checks that decided a gate which did not pass."""
    gate = card["gate"]
    deciding = [check for check in gate["checks"] if check["verdict"] == gate["verdict"] != "pass"]
    deciding.sort(key=lambda check: check["model_name"] != card["verdict"]["subject"])
    said = []
    for check in deciding[:_MOST_UNMET_CHECKS]:
        whose = (
            f" for {model_label(card, check['model_name'])}" if check["model_name"] and len(card["overall"]) > 1 else ""
        )
        outcome = "is not met" if check["verdict"] == "fail" else "cannot be decided"
        said.append(f"The rule “{check['rule']}” {outcome}{whose}. {check['evidence']}")
    return said


def weakness(card: Scorecard) -> str:
    """Describe the worst slice of the verdict's subject. The text is empty if that system has no pass rate."""
    verdict = card["verdict"]
    if not any(row["model_name"] == verdict["subject"] and row["rank"] for row in card["overall"]):
        return ""
    name, worst = model_label(card, verdict["subject"]), verdict["worst_slice"]
    if worst is None:
        return f"No group of tasks was found on which {name} does clearly worse than on the rest."
    said = (
        f"{name} is weakest where {worst['slice']}. It passes {percent(worst['pass_rate'])} of those "
        f"{counted(worst['n'], 'result')}, against {percent(worst['rest_rate'])} of the rest."
    )
    if worst["best_rival_rate"] is None:
        return said
    if worst["best_rival_rate"] <= worst["pass_rate"]:
        return f"{said} No other model that was tested scores higher there."
    return f"{said} The highest that another model scores there is {percent(worst['best_rival_rate'])}."


def failure_lines(failure: Row) -> list[tuple[str, str]]:
    """Return the label and the text of each part that a failure has."""
    parts = {"Asked": "input", "Expected": "expected", "Answered": "output", "Why it failed": "reason"}
    shown = failure | {"output": failure["output"] or "(no text)"}
    return [(label, shown[name]) for label, name in parts.items() if shown[name]]


def rating_warning(card: Scorecard) -> str:
    """Say that a rating is an average, if one of them would otherwise hide a slice that is failing badly."""
    worst = card["verdict"]["worst_slice"]
    if not (worst and worst["failing_badly"]):
        return ""
    name = model_label(card, card["verdict"]["subject"])
    return f"A rating is an average. That of {name} does not hold where {worst['slice']}."
