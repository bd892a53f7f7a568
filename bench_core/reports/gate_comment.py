"""A gate's answer as Markdown, written to be a comment on a pull request."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from bench_core.analysis.compare.verdict import Comparison
from bench_core.analysis.expenses import Expenses, cost_in_words, duration, per_thousand, speed_in_words
from bench_core.analysis.gates.gate import Check, Gate
from bench_core.analysis.wording import counted, points
from bench_core.errors import InputError
from bench_core.reports.gate_changes import Change, Flip
from bench_core.reports.gate_formats import gate_table, gate_title
from bench_core.reports.markup import Table, markdown_table, markdown_text, printable
from bench_core.schema import Response, shown_name
from bench_core.text import excerpt

MARKER = "<!-- capbench-gate -->"
"""Every comment ends with this, so that a workflow can find its earlier one and update it."""

_SIGNS = {"pass": "✅", "fail": "❌", "inconclusive": "⚠️"}
# These keep a comment within the 65,536 characters that GitHub takes.
_MOST_SPELT_OUT = 5
_MOST_CHECKS = 40
_LONGEST_EVIDENCE = 600
_LONGEST_QUOTE = 240


def gate_comment(gate: Gate, changes: Sequence[Change] = (), link: str | None = None) -> str:
    """Return the verdict, why, what changed with examples, and every check. `link` leads to the full results."""
    blocks = [f"## {_text(gate_title(gate))}", f"{_SIGNS[gate.verdict]} **{_text(gate.sentence)}**"]
    blocks += _reasons(gate)
    for change in changes:
        whose = f" for {_text(change.comparison.second)}" if len(gate.models_worst_first) > 1 else ""
        blocks += [f"### What changed{whose}", *_change(change)]
    blocks += _all_checks(gate)
    if link:
        blocks.append(f"[Open the full results]({link_target(link)})")
    return "\n\n".join([*blocks, MARKER]) + "\n"


def link_target(link: str) -> str:
    """Return a web address in a form that cannot end a Markdown link early. Anything else is an InputError."""
    if not link.lower().startswith(("http://", "https://")):
        raise InputError(f"--link: '{excerpt(link)}' is not a web address. It must begin with https:// or http://.")
    return quote(link, safe="%/:?&=#+,;@[]")


def _text(text: str) -> str:
    return markdown_text(_without_mentions(text))


def _without_mentions(text: str) -> str:
    """GitHub looks for @names and #numbers after it has read the Markdown, so a backslash does not stop it."""
    return text.replace("@", "@\u200b").replace("#", "#\u200b")


def _reasons(gate: Gate) -> Iterator[str]:
    """Yield the list of the checks that were not met, or of what a gate that passed could have missed."""
    checks = [check for verdict in ("fail", "inconclusive") for check in gate.checks if check.verdict == verdict]
    checks = checks or gate.regression_checks
    if checks:
        yield "\n".join(_reason(check, len(gate.models_worst_first) > 1) for check in checks[:_MOST_SPELT_OUT])


def _reason(check: Check, with_model: bool) -> str:
    whose = f" ({_text(shown_name(check.model_name, check.scripted))})" if with_model and check.model_name else ""
    return (
        f"- {_SIGNS[check.verdict]} **{_text(check.rule)}**{whose}: {_text(excerpt(check.evidence, _LONGEST_EVIDENCE))}"
    )


def _change(change: Change) -> Iterator[str]:
    found = change.comparison
    tasks = counted(found.n, "shared task")
    yield markdown_table(_figures(found))
    if not (found.lost or found.gained):
        yield f"No verdict changed on {tasks}."
        return
    yield f"Of {tasks}, {found.lost:,} got worse and {found.gained:,} got better. For example:"
    yield from map(_flip, change.flips)


def _figures(found: Comparison) -> Table:
    before, after = (
        Expenses(found.first_cost, found.first_latency_ms),
        Expenses(found.second_cost, found.second_latency_ms),
    )
    assert found.first_rate is not None and found.second_rate is not None, "they share a scored task"
    gap = f"{points(found.second_rate - found.first_rate, '+')} points"
    cost_change = "unknown" if None in (before.cost, after.cost) else cost_in_words(after, before)
    speed_change = "unknown" if None in (before.latency_ms, after.latency_ms) else speed_in_words(after, before)
    return Table(
        ["On the shared tasks", "Baseline", "This run", "Change"],
        [
            ["Pass rate", f"{found.first_rate:.1%}", f"{found.second_rate:.1%}", gap],
            [
                "Cost of 1,000 answers",
                per_thousand(before.cost),
                per_thousand(after.cost),
                cost_change or "about the same",
            ],
            [
                "Typical time to answer",
                duration(before.latency_ms),
                duration(after.latency_ms),
                speed_change or "about the same",
            ],
        ],
    )


def _flip(flip: Flip) -> str:
    """Return one example as a code block, in which nothing is a link, an image or a mention.

    Each text is on one line, behind a label of ours, so that none can close the block.
    """
    task = flip.after.task
    lines = {
        "Got worse:" if flip.is_loss else "Got better:": task.input_text,
        "Expected:": task.expected_output,
        "Before:": _answer(flip.before.response),
        "Now:": _answer(flip.after.response),
        "Why:": flip.reason if flip.is_loss else "",
    }
    shown = (f"{label:<11} {printable(excerpt(text, _LONGEST_QUOTE))}" for label, text in lines.items() if text)
    return "\n".join(["```text", *shown, "```"])


def _answer(response: Response) -> str:
    calls = ", ".join(f"{call.name}({call.arguments})" for call in response.tool_calls)
    return response.text.strip() or calls or "(no text)"


def _all_checks(gate: Gate) -> Iterator[str]:
    table = gate_table(gate.checks)
    rows = [[_without_mentions(excerpt(cell, _LONGEST_EVIDENCE)) for cell in row] for row in table.rows[:_MOST_CHECKS]]
    title = (
        f"All {len(rows)} rules"
        if len(rows) == len(table.rows)
        else f"The first {len(rows)} of {len(table.rows):,} rules"
    )
    yield f"<details><summary>{title}</summary>"
    yield markdown_table(Table(table.header, rows))
    yield "</details>"
