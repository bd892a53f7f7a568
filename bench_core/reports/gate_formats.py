"""A gate's answer as a table, as plain text, and as JUnit XML for a CI server."""

from collections.abc import Sequence
from xml.etree import ElementTree

from bench_core.analysis.gates.gate import WORST_FIRST, Check, Gate
from bench_core.reports.markup import Table, printable
from bench_core.schema import shown_name

# Inconclusive is not `skipped`, which a CI server would show as green.
_JUNIT_TAGS = {"fail": "failure", "inconclusive": "error"}


def gate_title(gate: Gate) -> str:
    return f"Release gate for {gate.run_id}" + (f" against {gate.baseline}" if gate.baseline else "")


def gate_table(checks: list[Check]) -> Table:
    """Return the gate's checks as a table, with the failures first."""
    ordered = sorted(checks, key=lambda check: WORST_FIRST.index(check.verdict))
    rows = [[c.verdict.upper(), shown_name(c.model_name, c.scripted), c.rule, c.evidence] for c in ordered]
    return Table(["Verdict", "Model", "Rule", "Evidence"], rows)


def gate_text(gate: Gate) -> str:
    lines = [gate_title(gate), ""]
    for verdict, model, rule, evidence in gate_table(gate.checks).rows:
        lines += [f"{verdict:<13} {model}{': ' if model else ''}{rule}", f"{'':<13} {evidence}"]
    # A line break in a name must not start a line of its own, which a CI log could take for a command.
    return "".join(printable(" ".join(line.splitlines())) + "\n" for line in [*lines, "", gate.sentence])


def gate_junit(gate: Gate, tasks: Sequence[Check] = ()) -> str:
    """Return the gate as JUnit XML. The tasks are a separate suite, as a gate may pass while some of them fail."""
    root = ElementTree.Element("testsuites", _totals([*gate.checks, *tasks], gate_title(gate)))
    suites: list[tuple[str, Sequence[Check]]] = [(gate_title(gate), gate.checks)]
    if tasks:
        suites.append((f"Tasks of {gate.run_id}", tasks))
    for title, checks in suites:
        suite = ElementTree.SubElement(root, "testsuite", _totals(checks, title), skipped="0")
        for check in checks:
            owner = printable(shown_name(check.model_name, check.scripted) or gate.run_id)
            case = ElementTree.SubElement(suite, "testcase", classname=owner, name=printable(check.rule))
            if tag := _JUNIT_TAGS.get(check.verdict):
                ElementTree.SubElement(case, tag, type=check.verdict, message=printable(check.evidence))
            ElementTree.SubElement(case, "system-out").text = printable(check.evidence)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _totals(checks: Sequence[Check], title: str) -> dict[str, str]:
    verdicts = [check.verdict for check in checks]
    totals = {"tests": len(verdicts), "failures": verdicts.count("fail"), "errors": verdicts.count("inconclusive")}
    return {name: str(count) for name, count in totals.items()} | {"name": printable(title)}
