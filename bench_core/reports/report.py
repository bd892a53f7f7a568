"""A run's reports, as text or as files: executive in HTML, technical in Markdown, and the scorecard in JSON."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bench_core import palette
from bench_core.reports import check_tables, first_page_text, tables
from bench_core.reports.markdown import markdown_report
from bench_core.reports.markup import printable
from bench_core.reports.scorecard import Scorecard
from bench_core.reports.standards import DISCLAIMER, standards_table

REPORT_FILES = {"html": "report.html", "markdown": "report.md", "json": "report.json"}


def html_report(card: Scorecard) -> str:
    """Return the report as one HTML file, with no script and nothing to fetch."""
    page = _template().render(
        card=card,
        tables=tables,
        first_page=first_page_text,
        check_tables=check_tables,
        palette=palette,
        colours=palette.model_colours(model["name"] for model in card["provenance"]["models"]),
        standards=standards_table(card["evidence"]),
        disclaimer=DISCLAIMER,
    )
    return printable(page)


def json_report(card: Scorecard) -> str:
    return json.dumps(card, indent=2) + "\n"


def render(card: Scorecard, form: str) -> str:
    """Return the report in this form, which is a key of REPORT_FILES."""
    return {"html": html_report, "markdown": markdown_report, "json": json_report}[form](card)


def _position(share: Any) -> str:
    """Format a share as an SVG length."""
    return f"{100 * float(share):.2f}%"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("bench_core.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"position": _position, "percent": tables.percent, "grouped": "{:,}".format}
    return environment.get_template("report.html.jinja")
