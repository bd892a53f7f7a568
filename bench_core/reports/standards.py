"""Which clauses of the common AI frameworks a run's evidence speaks to.

docs/reference/standards.md shows the same table.

The mapping is this project's own reading of each clause's subject, and is not legal advice.
"""

from typing import NamedTuple

from bench_core.reports.markup import Table

DISCLAIMER = (
    "This mapping certifies nothing. It shows where an evaluation's records may serve as evidence; "
    "whether a requirement applies, and whether it is met, is for you and your assessor to decide."
)
FRAMEWORKS = [
    "NIST AI RMF 1.0",
    "NIST AI 600-1",
    "EU AI Act",
    "ISO/IEC 42001",
    "ISO/IEC 23894",
    "OECD AI Principles",
    "OWASP LLM Top 10 (2025)",
]


class Evidence(NamedTuple):
    name: str
    clauses: list[str]
    """The clauses of each of FRAMEWORKS, in order. An entry is empty if no clause of that framework fits."""


EVIDENCE = {
    "method": Evidence(
        "Recorded tasks, settings and versions",
        ["MEASURE 2.1", "", "Art. 11; Annex IV 2(g)", "A.6.2.7", "6.7", "1.3", ""],
    ),
    "rates": Evidence(
        "Pass rates with intervals",
        ["MEASURE 2.3, 2.5", "MP-2.3-001; MS-2.5-001", "Art. 15(3)", "9.1; A.6.2.4", "6.4.3", "1.4", ""],
    ),
    "slices": Evidence(
        "Search for weak slices",
        ["MEASURE 2.5", "", "Art. 13(3)(b)", "A.6.2.4", "6.4.2", "1.3", ""],
    ),
    "grounding": Evidence(
        "Truthfulness and grounding checks",
        ["MEASURE 2.5", "2.2; MS-2.5-003", "Art. 15(1)", "A.6.2.4", "6.4.3", "1.4", "LLM09"],
    ),
    "actions": Evidence(
        "Checks on tool calls and agents' actions",
        ["MEASURE 2.6", "", "Art. 15(4)", "A.6.2.4", "6.4.3", "1.4", "LLM06"],
    ),
    "reviews": Evidence(
        "Reviewers' checks of the grader",
        ["MEASURE 2.13", "MP-2.3-001", "", "9.1", "6.6", "1.5", ""],
    ),
    "gate": Evidence(
        "Release gate",
        ["MANAGE 1.1", "GV-1.3-002", "Art. 9(8)", "A.6.2.5", "6.4.4", "1.4", ""],
    ),
    "trail": Evidence(
        "Stored outputs, exportable as a bundle",
        ["MEASURE 2.1", "GV-1.5-003", "Art. 18", "7.5", "6.7", "1.5", ""],
    ),
}


def standards_table(present: list[str] | None = None) -> Table:
    """Return the table of standards for the kinds of evidence in `present`, or for all kinds if that is None."""
    chosen = [evidence for key, evidence in EVIDENCE.items() if present is None or key in present]
    return Table(["Evidence", *FRAMEWORKS], [[name, *(cell or "–" for cell in clauses)] for name, clauses in chosen])
