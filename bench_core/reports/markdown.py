"""The technical report: the first page, and then every table of the scorecard, as Markdown."""

from collections.abc import Iterator

from bench_core.reports import check_tables, first_page_text, tables
from bench_core.reports.markup import Table, markdown_list, markdown_table, markdown_text
from bench_core.reports.scorecard import Scorecard
from bench_core.reports.standards import DISCLAIMER, standards_table

_MOST_ROWS = 200


def markdown_report(card: Scorecard) -> str:
    return "\n\n".join([*_first_page(card), *_details(card), *_appendix(card)]) + "\n"


def _first_page(card: Scorecard) -> Iterator[str]:
    run, verdict = card["run"], card["verdict"]
    yield f"# Evaluation report: {markdown_text(run['run_id'])}"
    yield markdown_text(tables.subtitle(card))
    if run["notes"]:
        yield markdown_text(run["notes"])
    yield f"## Recommendation\n\n**{markdown_text(verdict['headline'])}**\n\n{markdown_text(verdict['advice'])}"
    if limits := first_page_text.limits_of_the_advice(card):
        yield markdown_text(limits)
    if card["gate"]:
        yield markdown_list([card["gate"]["sentence"], *first_page_text.unmet_checks(card)])
    if verdict["details"]:
        yield f"## How sure this is\n\n{markdown_list(verdict['details'])}"
    yield from _section(
        "Quality, cost and speed", first_page_text.systems_table(card), first_page_text.systems_note(card)
    )
    if card["pairwise"]:
        yield "## Whose answers are preferred"
        yield markdown_text(card["pairwise"]["sentence"])
    if weakness := first_page_text.weakness(card):
        yield f"## Where it fails\n\n{markdown_text(weakness)}"
    for number, failure in enumerate(verdict["failures"], 1):
        lines = (f"{label}: {text}" for label, text in first_page_text.failure_lines(failure))
        yield f"Example {number}:\n\n{markdown_list(lines)}"


def _details(card: Scorecard) -> Iterator[str]:
    yield "# Details"
    if card["gate"]:
        yield from _section("Release gate", tables.gate_checks(card), card["gate"]["sentence"])
    yield from _section(
        "Ranking",
        tables.ranking(card, card["overall"]),
        f"{tables.ABOUT['ranking']} {first_page_text.rating_warning(card)}",
    )
    if len(by_capability := tables.capabilities(card)) > 1:
        for label, rows in by_capability.items():
            yield f"### {label}\n\n{markdown_table(tables.ranking(card, rows))}"
    if card["prompts"]:
        yield from _section("Prompt by model", check_tables.grid(card), card["prompts"]["sentence"])
    yield from _section("Checks", check_tables.rates(card), check_tables.ABOUT_CHECKS)
    yield from _section("Labels", check_tables.labels(card), check_tables.ABOUT_LABELS)
    yield from _section("JSON fields", check_tables.fields(card), check_tables.ABOUT_FIELDS)
    if card["overall"]:
        yield f"## Reliability of the measurement\n\n{tables.ABOUT['reliability']}"
    for models, level, reasons in tables.reliability_groups(card):
        names = markdown_text(", ".join(models))
        yield f"**{markdown_text(level)}** for the measurement of {names}:\n\n{markdown_list(reasons)}"
    if card["weak_slices"]:
        yield from _section("Weak slices", tables.slices(card), tables.ABOUT["slices"])
    elif "slices" in card["evidence"]:
        yield f"## Weak slices\n\n{tables.ABOUT['no_slices']}"
    yield from _section("Audit-corrected pass rate", tables.audit(card), tables.ABOUT["audit"])
    yield f"## Caveats\n\n{markdown_list(card['caveats'])}"
    yield from _section("By category", tables.categories(card), "As in summary.csv.")
    yield from _section("By label", check_tables.classes(card))
    yield from _section("Kinds of failure", tables.failures(card))
    yield from _section("Lowest-scoring failures", tables.examples(card))


def _appendix(card: Scorecard) -> Iterator[str]:
    yield "# Appendix"
    yield from _section("Metrics", tables.metrics(card))
    yield from _section("Systems", tables.systems(card))
    yield from _section("Method", tables.method(card), tables.ABOUT["intervals"])
    yield from _section("Standards", standards_table(card["evidence"]), DISCLAIMER)


def _section(title: str, table: Table, introduction: str = "") -> Iterator[str]:
    """Yield the blocks of a section that shows this table, or nothing if the table has no rows."""
    if not table.rows:
        return
    yield f"## {title}"
    if introduction:
        yield markdown_text(introduction)
    yield markdown_table(Table(table.header, table.rows[:_MOST_ROWS]))
    if len(table.rows) > _MOST_ROWS:
        yield f"These are {_MOST_ROWS} of {len(table.rows):,} rows. The JSON report has them all."
