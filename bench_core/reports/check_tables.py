"""A scorecard's prompts, checks and labels as tables of text, for the HTML and the Markdown report alike."""

from bench_core.reports.markup import Table
from bench_core.reports.scorecard import Scorecard
from bench_core.reports.tables import Row, interval, model_label, percent
from bench_core.schema import shown_name

ABOUT_CHECKS = "A result passes when every required check does. Each rate is over the results that the check scored."
ABOUT_LABELS = "A reply that names no label, or several, is a miss for its class, and counts against no other."
ABOUT_FIELDS = "The share of JSON answers that have each field right, the worst field first."
_MOST_CONFUSIONS = 5


def grid(card: Scorecard) -> Table:
    cells = {(row["base_model"], row["prompt_name"]): row for row in card["prompts"]["cells"]}
    models = {row["base_model"]: shown_name(row["base_model"], row["scripted"]) for row in cells.values()}

    def figure(row: Row | None) -> str:
        return f"{percent(row['pass_rate'])} ({interval(row)}, n = {row['n']:,})" if row else "–"

    prompts = dict.fromkeys(prompt for _, prompt in cells)
    return Table(["Prompt", *models.values()], [[p, *(figure(cells.get((m, p))) for m in models)] for p in prompts])


def rates(card: Scorecard) -> Table:
    return Table(
        ["Check", "Required", "Model", "Passed", "Pass rate", "95% interval", "Unscored"],
        [
            [
                *(row["check"], "yes" if row["required"] else "no", model_label(card, row["model_name"])),
                *(f"{row['passed']:,} of {row['n']:,}", percent(row["pass_rate"]), interval(row)),
                f"{row['total'] - row['n']:,}",
            ]
            for row in card["checks"]
        ],
    )


def fields(card: Scorecard) -> Table:
    return Table(
        ["Field", "Model", "n", "Right", "95% interval"],
        [
            [
                row["field"],
                model_label(card, row["model_name"]),
                f"{row['n']:,}",
                percent(row["accuracy"]),
                interval(row),
            ]
            for row in card["fields"]
        ],
    )


def labels(card: Scorecard) -> Table:
    def confusions(row: Row) -> str:
        wrong = [cell for cell in row["confusion"] if cell["expected"] != cell["given"]][:_MOST_CONFUSIONS]
        return "; ".join(f"{cell['expected']} as {cell['given']} ({cell['rows']:,})" for cell in wrong)

    return Table(
        ["Check", "Model", "n", "Macro-F1", "95% interval", "No label", "Several labels", "Commonest mistakes"],
        [
            [
                *(row["check"], model_label(card, row["model_name"]), f"{row['n']:,}", percent(row["macro_f1"])),
                *(interval(row), f"{row['no_label']:,}", f"{row['several_labels']:,}", confusions(row)),
            ]
            for row in card["labels"]
        ],
    )


def classes(card: Scorecard) -> Table:
    return Table(
        ["Check", "Model", "Label", "Expected", "Given", "Precision", "Recall", "F1"],
        [
            [
                *(row["check"], model_label(card, row["model_name"]), own["label"]),
                *(f"{own['expected']:,}", f"{own['given']:,}"),
                *(percent(own[name]) for name in ("precision", "recall", "f1")),
            ]
            for row in card["labels"]
            for own in row["classes"]
        ],
    )
