"""A scorecard's figures as tables of text, for the HTML and the Markdown report alike."""

import json
from collections.abc import Iterable
from typing import Any

from bench_core.analysis.gates.gate import Check
from bench_core.analysis.trust.audit import FEWEST_LABELS
from bench_core.analysis.wording import counted
from bench_core.reports.gate_formats import gate_table
from bench_core.reports.markup import Table
from bench_core.reports.scorecard import Scorecard
from bench_core.schema import CAPABILITY_LABELS, shown_name
from bench_core.text import excerpt

Row = dict[str, Any]

ABOUT = {
    "ranking": "A model ranks below another only if the gap between them is too large to be chance. "
    "The capability rating follows from the pass rate and the mean score.",
    "reliability": "This says how far the figures can be trusted. It rates the measurement, and never the model.",
    "intervals": "A 95% interval is the range in which the true figure is likely to lie. It allows for the luck of "
    "which tasks were chosen, and for the grader's mistakes. Two models are compared by a paired test on the tasks "
    "that they share, and ranks are corrected for the number of comparisons. A typical time is the median.",
    "slices": "Groups of tasks that pass less often than the rest, over all models, by more than chance would explain.",
    "no_slices": "No group of tasks passes less often than the rest by more than chance would explain. "
    "A weakness in a small group can go unseen.",
    "audit": "The pass rate that reviewers would give if they read every result, estimated from a blind random sample.",
}


def subtitle(card: Scorecard) -> str:
    run = card["run"]
    sizes = [counted(len(card["provenance"]["models"]), "model"), counted(run["tasks"], "task")]
    by_check = [f"by the check {card['check']} alone"] if card["check"] else []
    started = f"started {run['created_at'][:16].replace('T', ' ')} UTC"
    return " · ".join([*sizes, counted(run["done"], "result"), run["status"], started, *by_check])


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def interval(row: Row) -> str:
    return "–" if row["ci_low"] is None else f"{100 * row['ci_low']:.1f}–{row['ci_high']:.1%}"


def model_label(card: Scorecard, name: str) -> str:
    scripted = (model for model in card["provenance"]["models"] if model["scripted"])
    return shown_name(name, any(name in (model["name"], model.get("base_model")) for model in scripted))


def _number(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def ranking(card: Scorecard, rows: Iterable[Row]) -> Table:
    header = ["Rank", "Model", "Passed", "Pass rate", "95% interval", "Mean score", "Unsure", "Unscored"]
    return Table(
        [*header, "Mean latency (ms)", "Capability rating", "Reliability of the measurement"],
        [
            [
                *(
                    _number(row["rank"], "d"),
                    model_label(card, row["model_name"]),
                    f"{row['passed']:,} of {row['n']:,}",
                ),
                *(percent(row["pass_rate"]), interval(row), _number(row["avg_score"], ".3f")),
                percent(row["unsure_share"]),
                *(f"{row['total'] - row['n']:,}", _number(row["avg_latency_ms"], ",.0f")),
                *(row["rating"], row["reliability"]),
            ]
            for row in rows
        ],
    )


def capabilities(card: Scorecard) -> dict[str, list[Row]]:
    """Return the ranked rows of each capability that the run has, keyed by its label."""
    rows = {label: [r for r in card["by_capability"] if r["capability"] == k] for k, label in CAPABILITY_LABELS.items()}
    return {label: own for label, own in rows.items() if own}


def reliability_groups(card: Scorecard) -> list[tuple[list[str], str, list[str]]]:
    """Return (models, level, reasons) for each group of models with the same reliability, to give its reasons once."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for row in card["overall"]:
        key = (row["reliability"], *row["reliability_reasons"])
        alike.setdefault(key, []).append(model_label(card, row["model_name"]))
    return [(models, level, reasons) for (level, *reasons), models in alike.items()]


def slices(card: Scorecard) -> Table:
    return Table(
        ["Slice", "Tasks", "Pass rate", "95% interval", "Other tasks", "Risk of a false find"],
        [
            [
                *(row["slice"], f"{row['tasks']:,}", percent(row["pass_rate"]), interval(row)),
                *(percent(row["rest_rate"]), f"{row['q_value']:.2g}"),
            ]
            for row in card["weak_slices"]
        ],
    )


def audit(card: Scorecard) -> Table:
    return Table(
        ["Model", "Tasks", "Audited", "Disagreed with the grader", "Grader's rate", "Corrected rate", "95% interval"],
        [
            [
                *(
                    model_label(card, row["model_name"]),
                    CAPABILITY_LABELS.get(row["capability"], "All"),
                    f"{row['audited']:,} of {row['n']:,}",
                ),
                *(f"{row['disagreements']:,}", percent(row["grader_rate"])),
                f"needs {FEWEST_LABELS} labels" if row["estimate"] is None else percent(row["estimate"]),
                interval(row),
            ]
            for row in card["audit"]
        ],
    )


def gate_checks(card: Scorecard, most_passes: int | None = None) -> Table:
    """Return the table of the gate's checks. If more than `most_passes` passed, only the others are listed."""
    checks = [Check(**check) for check in card["gate"]["checks"]]
    others = [check for check in checks if check.verdict != "pass"]
    return gate_table(others if most_passes is not None and len(checks) - len(others) > most_passes else checks)


def categories(card: Scorecard) -> Table:
    return Table(
        ["Model", "Capability", "Category", "Scored", "Pass rate", "95% interval", "Mean score"],
        [
            [
                *(model_label(card, row["model_name"]), CAPABILITY_LABELS[row["capability"]], row["category"]),
                *(f"{row['n']:,}", percent(row["pass_rate"]), interval(row), _number(row["avg_score"], ".3f")),
            ]
            for row in card["summary"]
        ],
    )


def failures(card: Scorecard) -> Table:
    return Table(
        ["Model", "Kind", "Results", "Share of all its results"],
        [
            [model_label(card, r["model_name"]), r["kind"].replace("_", " "), f"{r['rows']:,}", percent(r["share"])]
            for r in card["failures"]
        ],
    )


def metrics(card: Scorecard) -> Table:
    return Table(
        ["Model", "Capability", "Means over scored results"],
        [
            [
                *(model_label(card, row["model_name"]), CAPABILITY_LABELS[row["capability"]]),
                ", ".join(f"{name} {mean:.3f}" for name, mean in row["means"].items()),
            ]
            for row in card["metrics"]
            if row["means"]
        ],
    )


def examples(card: Scorecard) -> Table:
    fields = ("task_id", "input", "expected", "output", "reason")
    return Table(
        ["Model", "Task", "Input", "Expected", "Output", "The grader's reason"],
        [[model_label(card, row["model_name"]), *(row[name] for name in fields)] for row in card["examples"]],
    )


def method(card: Scorecard) -> Table:
    provenance = card["provenance"]
    judge, config = provenance["judge"], provenance.get("imported", card)["config"]
    rows = [
        *(["Dataset", f"{d['name']}: {d['tasks']:,} tasks, hash {d['hash']}"] for d in provenance["datasets"]),
        *(["Prompt", _as_written(prompt)] for prompt in config.get("prompts", [])),
        *(["Check", _as_written(check)] for check in config.get("checks", [])),
        ["Scorers", ", ".join(provenance["scorers"])],
        ["Judge", shown_name(f"{judge['name']} ({judge['provider']})", judge["scripted"]) if judge else "none"],
        ["Software", ", ".join(f"{name} {version}" for name, version in provenance["packages"].items())],
    ]
    return Table(["Item", "As recorded with the run"], rows)


def _as_written(settings: Row) -> str:
    return excerpt(
        json.dumps({key: value for key, value in settings.items() if value is not None}, ensure_ascii=False), 400
    )


def systems(card: Scorecard) -> Table:
    config = card["provenance"].get("imported", card)["config"]
    fields = ("provider", "model", "temperature", "max_tokens")
    return Table(
        ["Model", "Provider", "Provider's name", "Temperature", "Token limit"],
        [
            [model_label(card, m["name"]), *("–" if m.get(name) in (None, "") else str(m[name]) for name in fields)]
            for m in config["models"]
        ],
    )
