"""Commands for release evidence: gates, reports and bundles; and the one that deletes it."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bench_core.cli.options import (
    CheckOption,
    ForceOption,
    JsonOption,
    RunArgument,
    WorkspaceOption,
    named_run,
    print_json,
)
from bench_core.cli.terminal import GATE_FAILED, INCOMPLETE, print_table, say, tell
from bench_core.errors import InputError

if TYPE_CHECKING:
    from bench_core.reports.bundle.verify import Verification
    from bench_core.store.database import Store
    from bench_core.store.tables import Run

app = typer.Typer()

OptionalRules = Annotated[Path | None, typer.Option("--rules", help="Include the answer of a gate with these rules.")]
Baseline = Annotated[
    str | None, typer.Option(metavar="RUN[:MODEL]", callback=named_run, help="What to look for regressions against.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]

_EXIT_CODES = {"pass": 0, "fail": GATE_FAILED, "inconclusive": INCOMPLETE}
_EXPORTS = ("metadata.json", "results.json", "results.csv", "summary.csv")
_SUFFIXES = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json", ".xml": "junit", ".txt": "text"}


@app.command()
def gate(
    run_id: RunArgument,
    rules: Annotated[Path, typer.Option(help="A YAML file of rules.")],
    baseline: Baseline = None,
    model: Annotated[str | None, typer.Option(help="Check this model alone. Default: every one.")] = None,
    check: CheckOption = None,
    form: Annotated[
        Literal["text", "markdown", "junit"] | None,
        typer.Option("--format", help="Default: by the suffix of --output, else text."),
    ] = None,
    output: Output = None,
    each_task: Annotated[bool, typer.Option("--each-task", help="In JUnit, list each task as a test too.")] = False,
    link: Annotated[str | None, typer.Option(metavar="URL", help="In Markdown, link to the full results here.")] = None,
    force: ForceOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Hold a run against release rules. Exits 0 on pass, 1 on fail, 3 if inconclusive."""
    from bench_core.reports.gate import gate_run, task_cases
    from bench_core.reports.gate_changes import gate_changes
    from bench_core.reports.gate_comment import gate_comment
    from bench_core.reports.gate_formats import gate_junit, gate_text
    from bench_core.reports.output import write_outputs
    from bench_core.reports.report import json_report
    from bench_core.store.database import Store

    if as_json and form and not output:
        raise InputError("--json and --format both print to stdout. Drop one, or add --output FILE.")
    store, chosen = Store(workspace), form or _SUFFIXES.get(output.suffix.lower() if output else "", "")
    if each_task and chosen != "junit":
        raise InputError("--each-task is for JUnit. Add --format junit, or --output FILE.xml.")
    if link and chosen != "markdown":
        raise InputError("--link is for Markdown. Add --format markdown, or --output FILE.md.")
    result = gate_run(store, run_id, rules, baseline, model, check=check)
    match chosen:
        case "markdown":
            text = gate_comment(result, gate_changes(store, result, check), link)
        case "junit":
            text = gate_junit(result, task_cases(store, result, check) if each_task else ())
        case "json":
            text = json_report(asdict(result))
        case _:
            text = gate_text(result)
    if output:
        write_outputs(store, {output: text.encode()}, force=force)
    if as_json:
        print_json(asdict(result))
    else:
        say((gate_text(result) if output else text).rstrip())
    raise typer.Exit(_EXIT_CODES[result.verdict])


@app.command()
def baseline(
    run_id: RunArgument,
    unset: Annotated[bool, typer.Option("--unset", help="Take the mark off.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Mark a run as a baseline, which keeps it from being pruned."""
    from bench_core.store.baselines import set_baseline
    from bench_core.store.database import Store

    set_baseline(Store(workspace), run_id, not unset)
    say(f"Run '{run_id}' is {'not ' if unset else ''}a baseline.")


@app.command()
def report(
    run_id: RunArgument,
    form: Annotated[
        Literal["html", "markdown", "json"] | None,
        typer.Option("--format", help="Default: by the suffix of --output, else all three."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, a folder, or - for stdout.")] = None,
    rules: OptionalRules = None,
    baseline: Baseline = None,
    check: CheckOption = None,
    accepted_loss: Annotated[
        float | None,
        typer.Option(help="Recommend the cheapest model that is within this of the best. 0.03 is three points."),
    ] = None,
    mask_models: Annotated[bool, typer.Option("--mask-models", help="Call them Model 1, Model 2, and so on.")] = False,
    force: ForceOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run's reports, by default into its folder: executive (HTML), technical (Markdown) and JSON."""
    from bench_core.reports.gate import optional_gate
    from bench_core.reports.masking import masked
    from bench_core.reports.output import write_outputs
    from bench_core.reports.report import REPORT_FILES, render
    from bench_core.reports.scorecard import current_scorecard
    from bench_core.store.database import Store
    from bench_core.store.runs import get_run

    store = Store(workspace)
    run = get_run(store, run_id)
    if output is None or output.is_dir():
        folder = output or _usual_folder(store, run)
        paths = {each: folder / name for each, name in REPORT_FILES.items() if form in (None, each)}
    elif (chosen := form or _SUFFIXES.get(output.suffix.lower(), "")) in REPORT_FILES:
        paths = {chosen: output}
    else:
        raise InputError(f"{output}: cannot tell the format from the name. Add --format html, markdown or json.")
    card = current_scorecard(store, run_id, optional_gate(store, run_id, rules, baseline, check), check, accepted_loss)
    card = masked(store, card, run_id, baseline) if mask_models else card
    files = {path: render(card, each).encode() for each, path in paths.items() if str(path) != "-"}
    write_outputs(store, files, force=force)
    for each, path in paths.items():
        if path in files:
            (tell if as_json else say)(f"Wrote {path}")
        elif not as_json:
            print(render(card, each), end="")
    if as_json:
        print_json(card)


@app.command()
def bundle(
    run_id: RunArgument,
    output: Output = None,
    rules: OptionalRules = None,
    baseline: Baseline = None,
    force: ForceOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pack a run's whole trail into one zip, by default in its folder, for `verify` and `import`."""
    from bench_core.reports.bundle.write import write_bundle
    from bench_core.reports.gate import optional_gate
    from bench_core.store.database import Store
    from bench_core.store.runs import get_run

    store = Store(workspace)
    run = get_run(store, run_id)
    path = (
        output if output and not output.is_dir() else (output or _usual_folder(store, run)) / f"{run_id}-evidence.zip"
    )
    digest = write_bundle(store, run_id, path, optional_gate(store, run_id, rules, baseline), force=force)
    if as_json:
        print_json({"run_id": run_id, "path": path, "manifest_sha256": digest})
    else:
        say(f"Wrote {path}\nManifest SHA-256: {digest}\nKeep that digest apart from the bundle, for `verify --digest`.")


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A zip made by `capbench bundle`.")],
    digest: Annotated[str | None, typer.Option(help="The manifest's SHA-256, from a source that you trust.")] = None,
    # Unused, but accepted, so that a script can give it to every command.
    workspace: Annotated[Path | None, typer.Option("--workspace", "-w", hidden=True)] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a bundle's hashes, and recompute its scores and figures. Exits 1 if anything differs."""
    from bench_core.reports.bundle.verify import verify_bundle

    found = verify_bundle(path, digest)
    if as_json:
        print_json({"verified": not found.problems} | asdict(found))
    else:
        say("\n".join(_verification_lines(path, found)))
    raise typer.Exit(GATE_FAILED if found.problems else 0)


def _usual_folder(store: "Store", run: "Run") -> Path:
    from bench_core.store.runs import run_folder

    return Path.cwd() if store.read_only else run_folder(store, run)


def _verification_lines(path: Path, found: "Verification") -> list[str]:
    if found.problems:
        return [f"{path} is NOT verified:", *(f"  {problem}" for problem in found.problems)]
    lines = [
        f"{path} is verified: run '{found.run_id}'.",
        f"Every hash holds. Recomputed and equal: the scorecard's figures, and {found.recomputed:,} of its results.",
    ]
    if found.not_recomputed:
        lines += ["Not recomputed:", *(f"  {what}" for what in found.not_recomputed)]
    origin = (
        "That is the digest that you gave."
        if found.trusted
        else "This proves consistency, not origin: whoever changes a bundle can hash it again. "
        "Compare that digest with a copy that you trust (--digest)."
    )
    return [*lines, f"Manifest SHA-256: {found.manifest_sha256}", origin]


@app.command()
def prune(
    run_ids: Annotated[list[str] | None, typer.Argument(metavar="[RUN...]", help="Runs to delete.")] = None,
    older_than: Annotated[float | None, typer.Option(metavar="DAYS", min=0, help="Runs older than this.")] = None,
    keep: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="All that are older than the newest N complete runs.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Delete runs, after showing which. Baselines, and tagged, reviewed and active runs are spared."""
    from bench_core.reports.report import REPORT_FILES
    from bench_core.store.database import Store
    from bench_core.store.prune import compact, delete_run, select_runs

    store = Store(workspace)
    chosen = select_runs(store, run_ids or [], older_than, keep)
    if chosen:
        print_table(
            ["Run", "Started (UTC)", "Results", "Fate"],
            [
                [
                    c.run.run_id,
                    c.run.created_at[:10],
                    f"{c.run.done:,}",
                    f"spared: {c.spared}" if c.spared else "delete",
                ]
                for c in chosen
            ],
        )
    doomed = [candidate.run.run_id for candidate in chosen if not candidate.spared]
    if not doomed:
        say("Nothing to delete.")
    elif yes or (sys.stdin.isatty() and typer.confirm(f"Delete {len(doomed):,} of these for good?")):
        for run_id in doomed:
            delete_run(store, run_id, [*_EXPORTS, *REPORT_FILES.values()])
            say(f"Deleted '{run_id}'.")
        if not compact(store):
            say("The database could not be compacted now. Later runs will use the freed space.")
    else:
        say("Nothing was deleted. To delete without being asked, add --yes.")
