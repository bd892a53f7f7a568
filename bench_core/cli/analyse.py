"""Commands that answer questions about stored runs."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from bench_core.cli.options import CheckOption, JsonOption, RunArgument, WorkspaceOption, named_run, print_json
from bench_core.cli.terminal import print_table, say

app = typer.Typer()
System = Annotated[
    str, typer.Argument(metavar="RUN[:MODEL]", callback=named_run, help="A run, and the model if it has several.")
]


@app.command()
def compare(
    first: System,
    second: System,
    check: CheckOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Is the second system better than the first, on the tasks that both scored, and what does it cost?"""
    from bench_core import library
    from bench_core.analysis.wording import p_text

    comparison = library.compare(first, second, check=check, workspace=workspace)
    if as_json:
        print_json(asdict(comparison))
        return
    lines = [comparison.headline, " ".join(comparison.evidence), " ".join(comparison.expenses), comparison.caveat]
    for line in filter(None, [*lines, *comparison.warnings]):
        say(line)
    if comparison.p_value is not None:
        say(f"Method: {comparison.method}, {p_text(comparison.p_value)}.")


@app.command()
def agreement(
    run_id: RunArgument, check: CheckOption = None, workspace: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """Measure the grader's verdicts against the labels that came with recorded outputs."""
    from bench_core import library

    found = library.agreement(run_id, check=check, workspace=workspace)
    if as_json:
        print_json(found)
        return
    header = ["Model", "n", "Accuracy", "95% interval", "Balanced", "Kappa", "Grader passes", "Labels pass"]
    header += ["Wrong ones passed", "Unsure"]
    print_table(header, [_line(name, row) for name, row in [*found["per_model"].items(), ("All", found)]])


def _line(name: str, row: dict[str, Any]) -> list[str]:
    def shown(key: str, form: str = ".1%") -> str:
        return "" if row[key] is None else format(row[key], form)

    figures = [shown("accuracy"), f"{shown('ci_low')}–{shown('ci_high')}", shown("balanced_accuracy")]
    shares = map(shown, ("pass_rate", "label_pass_rate", "false_pass_rate", "unsure_share"))
    return [name, f"{row['n']:,}", *figures, shown("kappa", ".2f"), *shares]
